"""What the user said about how to read a file, checked before any file is opened."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from analysis.core.errors import InputError

Pair = Sequence[str]


@dataclass(frozen=True)
class Request:
    """The keywords of `read_responses` that apply to each file by itself."""

    named: Mapping[str, str] = field(default_factory=dict)
    winner_words: Sequence[str] | None = None
    cues: Mapping[str, Pair] = field(default_factory=dict)
    covariates: Mapping[str, Pair] = field(default_factory=dict)
    length: Pair | None = None
    attributes: Sequence[str] | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        words = self.winner_words
        if words is not None and not 2 <= len(set(words)) == len(words) <= 3:
            raise InputError("Give two or three different winner words: for left, right and a tie.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark is '.' or ',', not {self.decimal!r}.")
        lengths = [] if self.length is None else [("length", self.length)]
        for name, pair in (*self.cues.items(), *self.covariates.items(), *lengths):
            if not name or isinstance(pair, str) or not len(pair) == len(set(pair)) == 2:
                raise InputError(
                    f"{name or 'A cue or covariate'} needs a name and two different columns, the "
                    "left option's and then the right's."
                )
