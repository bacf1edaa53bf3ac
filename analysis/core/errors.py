"""The two ways in which a request can fail without a fault in the program, and their wording."""

from collections.abc import Iterable

LONGEST_QUOTED = 80


class InputError(ValueError):
    """A user's mistake. The message names the cause and the remedy."""


class NotEstimableError(InputError):
    """The data cannot support a number. The message names the cause and the items at fault."""


def listed(values: Iterable[object], most: int = 12) -> str:
    """The first few values for a message, and a count of the rest. Quotes make spaces show."""
    values = list(values)
    shown = ", ".join(map(_quoted, values[:most]))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def _quoted(value: object) -> str:
    text = str(value)
    if len(text) > LONGEST_QUOTED:
        text = text[: LONGEST_QUOTED - 3] + "..."
    return repr(text) if isinstance(value, str) else text
