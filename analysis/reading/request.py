"""What the user said about how to read a file, checked before any file is opened."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from analysis.core.errors import InputError
from analysis.reading.cells import keyword, plain_name
from analysis.reading.layouts import COUNTS, ROLES, SCORES, hint

_WAYS = (COUNTS, SCORES, ["chosen"], ["winner", "loser"])


@dataclass(frozen=True)
class Request:
    """The keywords of `read_responses` that apply to each file by itself."""

    named: Mapping[str, str] = field(default_factory=dict)
    words: Mapping[str, int] | None = None
    sides: bool | None = None
    # The left and right column of each cue and covariate, under its kind and its name.
    pairs: dict[tuple[Any, str], Sequence[str]] = field(default_factory=dict)
    length: bool = False  # The covariate called length is to be measured.
    attributes: Sequence[str] | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark is '.' or ',', not {self.decimal!r}.")
        for (kind, name), pair in self.pairs.items():
            if not name or isinstance(pair, str) or not len(pair) == len(set(pair)) == 2:
                raise InputError(f"{name or kind} needs a name and two columns, left and right.")
        for role in self.named.keys() - set(ROLES):
            raise InputError(f"{role!r} is not a column's role.{hint(role, ROLES, 'The roles')}")
        given = {role: keyword(name) for role, name in self.named.items() if name}
        ways = sum(bool(given.keys() & way) for way in _WAYS)
        if ways > 1 or ("loser" in given and given.keys() & {"left", "right", "chosen_swapped"}):
            raise InputError(
                "Say who won in one way: winner and loser, or else left and right with one of "
                "chosen, the columns of counts, or those of scores."
            )
        if len(set(given.values())) < len(given):
            raise InputError("One column is named for two roles. Give each role its own column.")


def word_meanings(groups: Sequence[str | Sequence[str]]) -> dict[str, int]:
    """Each winner word, with the place of its group: left, right, a tie, or no answer."""
    entries = {
        (plain_name(str(word)), place)
        for place, group in enumerate(groups)
        for word in (group if isinstance(group, list | tuple) else str(group).split("|"))
        if str(word).strip()
    }
    meanings = dict(entries)
    if len(groups) > 4 or len(entries) > len(meanings) or not {0, 1} <= {*meanings.values()}:
        raise InputError(
            "Give different winner words for left and right, then any for a tie and for no "
            "answer, as in 1,2,0,skip. Put | between words that mean the same."
        )
    return meanings
