"""Any table that a user brings, as a DataFrame."""

import zlib
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.core.errors import InputError, listed
from analysis.core.notes import distinct
from analysis.core.words import counted
from analysis.reading.cells import as_text, per_row, per_text
from analysis.reading.formats import read_any_format
from analysis.reading.grid import Header, Table, keyword
from analysis.reading.numbers import NumberColumn, narrowed
from analysis.reading.sources import Source


def read_table(
    path: str | Path,
    encoding: str | None = None,
    *,
    sheet: str | None = None,
    header: bool = True,
    names: Sequence[str] | None = None,
    ignore: Collection[str] = (),
    numbers: bool = False,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read CSV, TSV, JSON Lines, Parquet or a workbook as trimmed text; `-` is standard input.

    The index holds each row's number in the file. `names` names the columns of a file that has no
    header. With `header=False` every row is data, and the columns are called 1, 2 and so on.
    A heading may be repeated over the same cells, or if it is in `ignore`; its first column is
    returned. `numbers=True` applies `type_numbers`.
    """
    source = Source.at(path)
    table = load_table(source, Header(header, names), encoding, sheet)
    cells = table.cells.loc[:, table.cells.columns != ""]
    if header and names is None and table.escaped:
        _check_has_header(table.name, cells)
    texts: dict[str, pd.api.extensions.ExtensionArray] = {}
    for name, column in cells.items():
        coded = as_text(column, table.escaped)
        text = coded.categories.array.take(coded.codes, allow_fill=True, fill_value="")
        first = texts.setdefault(name, text)
        if (
            first is not text
            and not first.equals(text)
            and keyword(name) not in map(keyword, ignore)
        ):
            raise InputError(
                f"{table.name} has two different columns called {name!r}. Rename or delete one, "
                "or have both ignored."
            )
    frame = pd.DataFrame(texts, cells.index)
    sources = [{"name": source.name, "sha256": source.sha256()}]
    frame.attrs = {"notes": table.notes, "sources": sources, "delimiter": table.delimiter}
    frame = type_numbers(frame, decimal) if numbers else frame
    frame.attrs["fingerprint"] = fingerprint(frame)
    return frame


def type_numbers(frame: pd.DataFrame, decimal: str | None = None) -> pd.DataFrame:
    """Turn the columns of a `read_table` result that hold only numbers into numbers.

    In those columns an empty cell, `?` and `NA` are missing. Codes such as 007 stay text.
    """
    table = table_from_frame(frame)
    numeric = []
    for column in (NumberColumn(table, name) for name in frame):
        if column.cells.categories.str.match(r"0[0-9]").any():
            continue
        unread = per_row(column.cells, np.logical_and(*column.unread.values()), False)
        read = per_row(column.cells, ~np.logical_and(*map(np.isnan, column.readings.values())), 0)
        if read.any() and not unread.any():
            numeric.append(column)
        elif read.sum() > 20 * unread.sum():
            message = f"kept {column.name} as text, since it is not a number in {{rows}}."
            table.note(unread, "not_numbers", message)
    # Columns that can be read in only one way settle the decimal mark of the others.
    marks = {column.possible[0] for column in numeric if len(column.possible) == 1}
    usual = marks.pop() if len(marks) == 1 else None
    typed = frame.copy(deep=False)
    for column in numeric:
        typed[column.name] = narrowed(column.values(decimal, usual))
    typed.attrs["notes"] = table.notes
    return typed


def load_table(source: Source, header: Header, encoding: str | None, sheet: str | None) -> Table:
    table = read_any_format(source, header, encoding, sheet)
    pa.default_memory_pool().release_unused()
    drop_empty_rows(table)
    if len(table.cells.columns) > 1 and header.present:
        repeats = _rows_matching(table.cells, lambda name, text: keyword(text) == keyword(name))
        table.drop(repeats, "repeated_header", "skipped {rows} where the header is repeated.")
    return table


def table_from_frame(frame: pd.DataFrame) -> Table:
    """A DataFrame under the name of the file that it came from, with what its `attrs` say."""
    attrs, sources = frame.attrs, frame.attrs.get("sources", [])
    # After set_index("participant"), the index is a column like any other.
    if levels := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(levels)
    return Table(
        sources[0]["name"] if len(sources) == 1 and "delimiter" in attrs else "The table",
        frame.rename(columns=str),
        list(map(str, frame.columns)),
        distinct(attrs.get("notes", [])),
        delimiter=attrs.get("delimiter"),
        roles=dict(attrs.get("roles", {})),
        attributes=list(attrs.get("attributes", [])),
    )


def fingerprint(frame: pd.DataFrame) -> int:
    """A checksum of the cells. pandas carries `attrs` through any change, so they cannot tell."""
    checksum = zlib.crc32(repr([len(frame), *frame.columns]).encode())
    for _, column in frame.items():
        coded = isinstance(column.dtype, pd.CategoricalDtype)
        for part in (column.cat.codes, column.cat.categories) if coded else (column,):
            try:
                array = pa.array(part)
            except (pa.ArrowException, TypeError, OverflowError):
                array = pa.array(list(map(repr, part)))
            for chunk in getattr(array, "chunks", [array]):
                for buffer in filter(None, chunk.buffers()):
                    checksum = zlib.crc32(buffer, checksum)
    return checksum


def drop_empty_rows(table: Table) -> None:
    empty = _rows_matching(table.cells, lambda name, text: not text)
    if empty.any():
        table.cells = table.cells[~empty]
        table.tell("empty_rows", f"skipped {counted(int(empty.sum()), 'empty row')}.")


def _rows_matching(cells: pd.DataFrame, test: Callable[[str, str], bool]) -> np.ndarray:
    """Flag the rows whose every cell passes. Few rows survive the first column that is tried."""
    # Whole columns are cheap to test if they are categorical with few categories.
    sizes = [len(getattr(dtype, "categories", cells)) or len(cells) for dtype in cells.dtypes]
    rows = np.ones(len(cells), dtype=bool)
    for position in np.argsort(sizes, kind="stable"):
        name, whole = cells.columns[position], cells.iloc[:, position]
        if rows.all():
            rows = per_text(as_text(whole), partial(test, name), bool)
        elif rows.any():
            rest = as_text(whole[rows]).remove_unused_categories()
            rows[rows.copy()] = per_text(rest, partial(test, name), bool)
    return rows


def _check_has_header(file: str, cells: pd.DataFrame) -> None:
    """Refuse a first row that reads like the rows below it; it would be lost as a header."""
    names = list(cells.columns)
    if names == [str(number) for number in range(len(names))]:  # as pandas numbers its columns
        return
    numbers = pd.to_numeric(pd.Series(names, dtype="str").str.replace(",", "."), errors="coerce")
    like_data = numbers.notna() | np.array([n in as_text(c).categories for n, c in cells.items()])
    if like_data.sum() - numbers.between(1900, 2100).sum() > len(names) / 2:
        raise InputError(
            f"{file} seems to have no header: its first row ({listed(names, 5)}) looks like data. "
            f"Add a header line, or name the {len(names)} columns with --names a,b,c."
        )
