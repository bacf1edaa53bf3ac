"""From rows of cells to a table: finding the header, and naming the row in a message."""

import re
import statistics
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.core.errors import InputError, listed
from analysis.core.notes import Level, Note
from analysis.core.spreadsheet import unescape_cell

MAX_ROWS = 50_000_000
MAX_COLUMNS = 20_000
ROWS_SEARCHED_FOR_HEADER = 100

T = TypeVar("T")


@dataclass
class Table:
    """Cells as the file had them. The index holds the row numbers that a spreadsheet shows."""

    name: str
    cells: pd.DataFrame
    notes: list[Note] = field(default_factory=list)
    # The format is one that spreadsheets open, so cells may carry `escape_cell`'s apostrophe.
    escaped: bool = False
    delimiter: str | None = None
    # It came from `read_responses`, so what had to be asked of the user has been settled.
    read_before: bool = False
    # It is a user's DataFrame, whose columns have the types that they were meant to have.
    typed: bool = False
    # Every column of the file, loaded or not, and the name under which a column is returned.
    headings: list[str] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict)
    attributes: list[str] = field(default_factory=list)

    def column(self, name: str) -> str:
        """The header's own spelling of a name that the user gave."""
        spellings = [other for other in self.headings if keyword(other) == keyword(name)]
        if not spellings:
            raise InputError(
                f"{self.name} has no column {name!r}. Its columns: {listed(self.headings, 40)}."
            )
        return name if name in spellings else spellings[0]

    def tell(self, code: str, message: str, level: Level = "info", **about: Any) -> None:
        self.notes.append(Note(code, f"{self.name}: {message}", level, file=self.name, **about))

    def error(self, rows: Any, message: str) -> InputError:
        """An error about the first of the flagged rows."""
        others = int(np.count_nonzero(rows)) - 1
        more = f" (and {count(others, 'more row')})" if others else ""
        return InputError(f"{self.name}, row {self.first(rows)}{more}: {message}")

    def note(self, rows: Any, code: str, message: str) -> None:
        """Count the flagged rows in a note, if there are any. `{rows}` stands for the count."""
        if number := int(np.count_nonzero(rows)):
            where = f"row {self.first(rows)}"
            counted = f"{count(number, 'row')} ({where if number == 1 else 'first: ' + where})"
            self.tell(code, message.replace("{rows}", counted, 1), rows=number)

    def drop(self, rows: np.ndarray, code: str, message: str) -> None:
        """The only way in which a row that holds anything is dropped: with a note."""
        self.note(rows, code, message)
        if rows.any():
            self.cells = self.cells[~rows]

    def first(self, rows: Any) -> Any:
        return self.cells.index[int(np.argmax(rows))]


@dataclass(frozen=True)
class Header:
    """What the caller knows about the header.

    `recognise` takes a row and returns the columns worth reading, or nothing if the row is not
    the header. `names` stands in for the header of a file that has none.
    """

    present: bool = True
    names: Sequence[str] | None = None
    recognise: Callable[[Sequence[str]], Collection[str]] = lambda row: ()
    seen: dict[str, None] = field(default_factory=dict)

    def find(self, rows: Sequence[Sequence[str]]) -> tuple[int, list[str]]:
        """The number of rows above the data, and the columns' names."""
        if not self.present:
            return 0, []
        if self.names is not None:
            return _first_full_row(rows), list(self.names)
        position = self.recognised(rows)
        if position is None:
            position = _first_full_row(rows)
        return position + 1, _names(rows[position])

    def recognised(self, rows: Sequence[Sequence[str]]) -> int | None:
        return next((n for n, row in enumerate(rows) if self.recognise(_names(row))), None)

    def positions(self, name: str, names: Sequence[str]) -> list[int]:
        """Which columns to read. Those without a name, such as row labels, are passed over."""
        if len(names) > MAX_COLUMNS:
            raise InputError(f"{name} has more than {MAX_COLUMNS:,} columns, which is the limit.")
        self.seen.update(dict.fromkeys(filter(None, names)))
        wanted = set(self.recognise(names) or names)
        return [n for n, column in enumerate(names) if column and column in wanted]


def table_from_rows(
    name: str, rows: Iterable[list[str]], header: Header, above: int, names: list[str]
) -> Table:
    """A table from the rows below the header, which may differ in length."""
    if not header.present:
        rows = list(rows)
        names = [str(n + 1) for n in range(max(map(len, rows)))]
    positions = header.positions(name, names)
    width, named = len(names), max(positions, default=-1) + 1
    chunks: list[list[pa.Array]] = [[] for _ in positions]
    short: list[int] = []
    number = last_filled = above
    for batch in batches(rows):
        for row in batch:
            number += 1
            if len(row) == width:
                last_filled = number if any(row) else last_filled
                continue
            if filled(row[width:]):
                raise InputError(
                    f"{name}, row {number}: {len(row)} cells under a header of {width}; the extra "
                    f"ones are {listed(row[width:])}. Put quotes around a cell that holds the "
                    "separator."
                )
            if filled(row):
                last_filled = number
                if len(row) < named and header.present:
                    short.append(number)
            row[:] = (row + [""] * width)[:width]
        check_rows(name, number - above)
        for chunk, position in zip(chunks, positions, strict=True):
            chunk.append(pa.array([row[position] for row in batch], pa.string()))
    if short == [last_filled]:
        raise InputError(
            f"{name}, row {last_filled}: the last line has too few cells, so the file seems to be "
            "truncated. Copy or export it again, or delete that line."
        )
    columns = [pa.chunked_array(chunk, pa.string()) for chunk in chunks]
    cells = to_frame(pa.table(columns, names=[names[n] for n in positions]), above + 1)
    table = Table(name, cells, escaped=True)
    table.note(
        cells.index.isin(short),
        "short_rows",
        "took the cells missing at the end of {rows} as empty.",
    )
    return table


def to_frame(table: pa.Table, first_row: int) -> pd.DataFrame:
    frame = table.to_pandas(ignore_metadata=True, split_blocks=True)
    frame.index = pd.RangeIndex(first_row, first_row + len(frame))
    return frame


def check_rows(name: str, rows: float) -> None:
    if rows > MAX_ROWS:
        raise InputError(
            f"{name} holds more than {MAX_ROWS:,} rows, which is the limit. Analyse a sample of "
            "its participants."
        )


def batches(things: Iterable[T], size: int = 20_000) -> Iterator[list[T]]:
    remaining = iter(things)
    while batch := list(islice(remaining, size)):
        yield batch


def keyword(text: str) -> str:
    """A header or a word from a fixed list, without its case, width, spaces and punctuation."""
    return re.sub(r"[\s_.()\-\u200b\ufeff]+", "", unicodedata.normalize("NFKC", text).casefold())


def filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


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
