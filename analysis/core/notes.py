"""Notes: what a reader should know about a result, as data that is also its own sentence."""

from collections.abc import Iterable
from typing import Any, Literal, Self

# The name of the one procedure of a table that names none.
SOLE_PROCEDURE = "all"

Level = Literal["info", "caveat", "warning"]


class Note(str):
    """A sentence with a code, a level, and the things that it concerns.

    A note prints and compares as its text. Programs should test `code`, since wording can change.
    `info` says what was done, a `caveat` limits a figure or says why it is missing, and a
    `warning` says that a figure may be wrong. `about` names a procedure, cue, file or items.
    """

    code: str
    level: Level
    about: dict[str, Any]

    def __new__(cls, code: str, text: str, level: Level = "info", **about: Any) -> Self:
        note = super().__new__(cls, text)
        note.code, note.level, note.about = code, level, about
        return note

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.code, self.text

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # pandas copies `attrs` deeply at every operation, and a note never changes.
        return self

    @property
    def text(self) -> str:
        return str.__str__(self)

    def within(self, column: str, value: str) -> "Note":
        """The same note, about the comparisons that have one value in a column."""
        text = f"Where {column} is '{value}': {self}"
        return Note(self.code, text, self.level, **self.about, by=value)

    def to_dict(self) -> dict[str, Any]:
        return {"code": self.code, "level": self.level, "about": self.about, "text": self.text}


def distinct(notes: Iterable[str]) -> list[Note]:
    """Each note once. Plain sentences, as a table saved to Parquet brings back, become notes."""
    return [note if isinstance(note, Note) else Note("note", note) for note in dict.fromkeys(notes)]


def in_procedure(procedure: str, code: str, text: str, level: Level = "info", **about: Any) -> Note:
    """A note on one procedure, headed with its name if the table names any."""
    heading = "" if procedure == SOLE_PROCEDURE else f"{procedure}: "
    return Note(code, heading + text, level, procedure=procedure, **about)


def where(procedure: str) -> str:
    """The words that place a sentence in a procedure; none if the table names no procedures."""
    return "" if procedure == SOLE_PROCEDURE else f" in '{procedure}'"
