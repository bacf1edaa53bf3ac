"""A file's cells as a table: finding the header, and naming the row in a message."""

import re
import statistics
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.errors import InputError, listed
from analysis.core.notes import Level, Note
from analysis.core.spreadsheet import unescape_cell
from analysis.core.words import counted

MAX_ROWS = 50_000_000
MAX_COLUMNS = 20_000
ROWS_SEARCHED_FOR_HEADER = 100


@dataclass
class Table:
    """Cells as the file had them. The index holds the row numbers that a spreadsheet shows."""

    name: str
    cells: pd.DataFrame
    headings: list[str]  # every column of the file, loaded or not
    notes: list[Note] = field(default_factory=list)
    # The format is one that spreadsheets open, so cells may carry `escape_cell`'s apostrophe.
    escaped: bool = False
    delimiter: str | None = None
    # The file's columns that are returned under another name, and those that have no role.
    roles: dict[str, str] = field(default_factory=dict)
    attributes: list[str] = field(default_factory=list)

    def error(self, rows: Any, message: str) -> InputError:
        """An error about the first of the flagged rows."""
        others = int(np.count_nonzero(rows)) - 1
        more = f" (and {counted(others, 'more row')})" if others else ""
        return InputError(f"{self.name}, row {self.cells.index[np.argmax(rows)]}{more}: {message}")

    def tell(self, code: str, message: str, level: Level = "info", **about: Any) -> None:
        text = f"{PurePath(self.name).name}: {message}"
        self.notes.append(Note(code, text, level, file=self.name, **about))

    def note(self, rows: Any, code: str, message: str, level: Level = "info") -> None:
        """Count the flagged rows in a note, if there are any. `{rows}` stands for the count."""
        if number := int(np.count_nonzero(rows)):
            where = f"{'first: ' if number > 1 else ''}row {self.cells.index[np.argmax(rows)]}"
            how_many = f"{counted(number, 'row')} ({where})"
            self.tell(code, message.replace("{rows}", how_many, 1), level, rows=number)

    def drop(self, rows: np.ndarray, code: str, message: str) -> None:
        """The only way in which a row that holds anything is dropped: with a note."""
        if rows.any():
            self.note(rows, code, message)
            self.cells = self.cells[~rows]


@dataclass(frozen=True)
class Header:
    """What the caller knows about the header.

    `recognise` takes a row and returns the columns worth reading, or nothing if the row is not
    the header. `names` stands in for the header of a file that has none.
    """

    present: bool = True
    names: Sequence[str] | None = None
    recognise: Callable[[Sequence[str]], Collection[str]] = lambda row: ()

    def find(self, file: str, rows: Sequence[Sequence[str]]) -> tuple[int, list[str]]:
        """The number of rows above the data, and the columns' names."""
        if not any(map(filled, rows)):
            raise InputError(f"{file} is empty, or begins with no table. Check the file.")
        if not self.present:
            return 0, [str(number + 1) for number in range(max(map(len, rows)))]
        if self.names is not None:
            return _first_full_row(rows), list(self.names)
        position = self.recognised(rows)
        position = _first_full_row(rows) if position is None else position
        return position + 1, _names(rows[position])

    def recognised(self, rows: Sequence[Sequence[str]]) -> int | None:
        return next((n for n, row in enumerate(rows) if self.recognise(_names(row))), None)

    def positions(self, file: str, names: Sequence[str]) -> list[int]:
        """Which columns to read."""
        if len(names) > MAX_COLUMNS:
            raise InputError(f"{file} has more than {MAX_COLUMNS:,} columns, which is the limit.")
        wanted = set(self.recognise(names) or names)
        return [position for position, name in enumerate(names) if name in wanted]


def frame_of_rows(
    file: str, rows: Mapping[int, Sequence[str]], width: int, positions: Iterable[int]
) -> pd.DataFrame:
    """Some columns of numbered rows, which may be shorter than the header but hold no more."""
    for number, row in rows.items():
        if "".join(row[width:]).strip():
            raise InputError(
                f"{file}, row {number}: {len(row)} cells under a header of {width}; the extra ones "
                f"are {listed(row[width:])}. Put quotes around a cell that holds the separator."
            )
    columns = {n: [row[n] if n < len(row) else "" for row in rows.values()] for n in positions}
    return pd.DataFrame(columns, list(rows), dtype="str")


def check_rows(file: str, rows: float) -> None:
    if rows > MAX_ROWS:
        raise InputError(
            f"{file} holds more than {MAX_ROWS:,} rows, which is the limit. Analyse a sample of "
            "its participants."
        )


@lru_cache(4096)
def keyword(text: str) -> str:
    """A header or a word from a fixed list, without its case, width, spaces and punctuation."""
    plain = unicodedata.normalize("NFKC", text).casefold()
    return re.sub(r"[\s_.()\[\]'\-\u200b\ufeff]+", "", plain)


def filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def _names(row: Sequence[str]) -> list[str]:
    return [unescape_cell(cell.strip().removeprefix("\ufeff")) for cell in row]


def _first_full_row(rows: Sequence[Sequence[str]]) -> int:
    """A title fills fewer cells than the data does; a header may leave its first cell empty."""
    counts = [number for row in rows if (number := filled(row))]
    usual = max(statistics.median_high(counts[len(counts) // 2 :]), min(max(counts), 2))
    return next(
        position
        for position, row in enumerate(rows)
        if filled(row) >= usual or (filled(row) == usual - 1 >= 2 and not row[0].strip())
    )
