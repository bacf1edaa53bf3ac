"""The pieces that findings are written with, so that a figure reads the same wherever it stands."""

from collections.abc import Iterable


def in_points(effect: float, fine: bool = False) -> str:
    """A difference of chances in percentage points. `fine` keeps two digits of a tiny one, as an
    effect for each vote or each cent needs."""
    size = round(100 * effect, 12) + 0.0
    return f"{size:+.2g}" if fine and 0 < abs(size) < 1 else f"{size:+.1f}"


def points(effect: float) -> str:
    return f"{in_points(effect, fine=abs(effect) < 0.0005)} points"


def with_interval(effect: float, low: float, high: float, brief: bool = False) -> str:
    size, start, end = (in_points(each, fine=high - low < 0.002) for each in (effect, low, high))
    return (
        f"{size} ({start} to {end})" if brief else f"{size} points (95% interval {start} to {end})"
    )


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def joined(names: Iterable[str], word: str = "and", most: int = 10) -> str:
    """As a sentence lists them: "a, b and c"."""
    names = list(names)
    *first, last = names
    if len(names) > most:
        first, last = names[: most - 1], f"{len(names) - most + 1:,} others"
    return f"{', '.join(first)} {word} {last}" if first else last
