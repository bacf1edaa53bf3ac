"""A file's cells as a table: finding the header, and naming the row in a message."""

import re
import statistics
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.errors import InputError, listed
from analysis.core.notes import Level, Note
from analysis.core.spreadsheet import unescape_cell
from analysis.core.words import counted
from analysis.reading.cells import as_text, keyword, per_text, spell

MAX_ROWS = 50_000_000
MAX_COLUMNS = 20_000
MAX_ITEMS = 25_000
HEAD_ROWS = 100  # The header is looked for among these.


@dataclass
class Table:
    """Cells as the file had them. The index holds the row numbers that a spreadsheet shows."""

    name: str
    cells: pd.DataFrame
    headings: list[str]  # every column of the file, loaded or not
    # The format is one that spreadsheets open, so cells may carry `escape_cell`'s apostrophe.
    escaped: bool = False
    delimiter: str | None = None
    notes: list[Note] = field(default_factory=list)
    typed: bool = False  # A user's DataFrame, whose attributes keep the types that they have.
    decimal: str | None = None  # the mark that the user named
    # The file's headings of columns that are held under their roles, for messages.
    labels: dict[str, str] = field(default_factory=dict)
    # The file's columns that are returned under another name, and those that have no role.
    roles: dict[str, str] = field(default_factory=dict)
    attributes: list[str] = field(default_factory=list)

    def text(self, name: str) -> pd.Categorical:
        return as_text(self.cells[name], self.escaped)

    def saying(self, name: str, *words: str) -> np.ndarray:
        """Flag the rows in which a column, if there is one, holds one of these keywords."""
        if name not in self.cells:
            return np.zeros(len(self.cells), bool)
        return per_text(self.text(name), lambda text: keyword(text) in words)

    def rows_where(self, test: Callable[[str, str], bool]) -> np.ndarray:
        """Flag the rows in which every heading and its cell pass the test."""
        rows, cells = np.ones(len(self.cells), bool), self.cells
        # Few rows survive the first column, and one with few categories is the quickest to test.
        sizes = [len(getattr(dtype, "categories", ())) or len(cells) for dtype in cells.dtypes]
        for position in np.argsort(sizes):
            if rows.any():
                column = cells.iloc[slice(None) if rows.all() else rows, position]
                rows[rows.copy()] = per_text(as_text(column), partial(test, column.name))
        return rows

    def error(self, rows: Any, message: str, name: str = "") -> InputError:
        """An error about the first flagged row, which begins with its cell in a named column."""
        others = int(np.count_nonzero(rows)) - 1
        more = f" (and {counted(others, 'more row')})" if others else ""
        cell = f"{self.labels.get(name, name)} is {self._cell(rows, name)}. " if name else ""
        row = self.cells.index[np.argmax(rows)]
        return InputError(f"{self.name}, row {row}{more}: {cell}{self._fill(rows, message)}")

    def refuse(self, rows: Any, message: str, name: str = "") -> None:
        if np.any(rows):
            raise self.error(rows, message, name)

    def tell(self, code: str, message: str, level: Level = "info", **about: Any) -> None:
        text = f"{PurePath(self.name).name}: {message}"
        self.notes.append(Note(code, text, level, file=self.name, **about))

    def note(self, rows: Any, code: str, message: str, level: Level = "info") -> None:
        """Count the flagged rows in a note, if there are any. `{rows}` stands for the count."""
        if number := int(np.count_nonzero(rows)):
            where = f"{'first: ' if number > 1 else ''}row {self.cells.index[np.argmax(rows)]}"
            how_many = f"{counted(number, 'row')} ({where})"
            self.tell(
                code, self._fill(rows, message.replace("{rows}", how_many)), level, rows=number
            )

    def drop(self, rows: np.ndarray, code: str, message: str) -> None:
        """The only way in which a row is dropped: with a note."""
        if rows.any():
            self.note(rows, code, message)
            self.cells = self.cells[~rows]

    def drop_empty_rows(self) -> None:
        empty = self.rows_where(lambda _, text: not text)
        self.drop(empty, "empty_rows", "skipped {rows} left empty.")

    def _fill(self, rows: Any, message: str) -> str:
        """Put the first flagged row's cells in place of such marks as `{left}`."""
        return re.sub(r"\{(left|right|participant)\}", lambda m: self._cell(rows, m[1]), message)

    def _cell(self, rows: Any, name: str) -> str:
        text = spell(self.cells[name].iloc[np.argmax(rows)])
        return listed([text]) if text else "empty"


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
        rows = [[cell.strip() for cell in row] for row in rows]
        if not any(map(any, rows)):
            raise InputError(f"{file} is empty, or begins with no table. Check the file.")
        if not self.present:
            return 0, [str(number + 1) for number in range(max(map(len, rows)))]
        if self.names is not None:
            return _first_full_row(rows), list(self.names)
        known = (number for number, row in enumerate(rows) if self.recognise(row))
        position = next(known, _first_full_row(rows))
        return position + 1, list(map(unescape_cell, rows[position]))

    def wanted(self, names: Sequence[str]) -> dict[int, str]:
        """The columns to read, under their positions."""
        wanted = set(self.recognise(names) or names)
        return {position: name for position, name in enumerate(names) if name in wanted}


def check_size(file: str, rows: int = 0, columns: int = 0, items: int = 0) -> None:
    for size, most, remedy in (
        (rows, MAX_ROWS, "rows. Analyse a sample of its participants."),
        (columns, MAX_COLUMNS, "columns. Check that it is a table with one row a line."),
        (items, MAX_ITEMS, "items. Check that left and right hold ids that recur between rows."),
    ):
        if size > most:
            raise InputError(f"{file} is past a limit: it holds more than {most:,} {remedy}")


def _first_full_row(rows: Sequence[Sequence[str]]) -> int:
    """A title fills fewer cells than the data does; a header may leave its first cell empty."""
    filled = [sum(map(bool, row)) for row in rows]
    counts = list(filter(None, filled))
    usual = max(statistics.median_high(counts[len(counts) // 2 :]), min(max(counts), 2))
    return next(
        position
        for position, count in enumerate(filled)
        if count >= usual or (count == usual - 1 >= 2 and not rows[position][0])
    )
