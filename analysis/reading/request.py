"""What the user said about how to read a file, checked before any file is opened."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from analysis.core.errors import InputError
from analysis.reading.items import plain_name


@dataclass(frozen=True)
class Request:
    """The keywords of `read_responses` that apply to each file by itself."""

    named: Mapping[str, str] = field(default_factory=dict)
    words: Mapping[str, int] | None = None
    sides: bool | None = None
    cues: Mapping[str, Sequence[str]] = field(default_factory=dict)
    covariates: Mapping[str, Sequence[str]] = field(default_factory=dict)
    length: Sequence[str] | None = None
    attributes: Sequence[str] | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark is '.' or ',', not {self.decimal!r}.")
        lengths = [] if self.length is None else [("length", self.length)]
        for name, pair in (*self.cues.items(), *self.covariates.items(), *lengths):
            if not name or isinstance(pair, str) or not len(pair) == len(set(pair)) == 2:
                raise InputError(
                    f"{name or 'A cue or covariate'} needs a name and two different columns, the "
                    "left option's and then the right's."
                )


def word_meanings(groups: Sequence[str | Sequence[str]]) -> dict[str, int]:
    """Each winner word, with the place of its group: left, right, a tie, or no answer."""
    entries = [
        (plain_name(str(word)), place)
        for place, group in enumerate(groups)
        for word in (group if isinstance(group, list | tuple) else str(group).split("|"))
        if str(word).strip()
    ]
    meanings = dict(entries)
    if len(groups) > 4 or len(set(entries)) > len(meanings) or not {0, 1} <= {*meanings.values()}:
        raise InputError(
            "Give different winner words for left and right, then any for a tie and for no "
            "answer, as in 1,2,0,skip. Put | between words that mean the same."
        )
    return meanings
