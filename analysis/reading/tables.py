"""Any table that a user brings, as a DataFrame."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.core.errors import InputError, listed
from analysis.core.notes import distinct
from analysis.reading.cells import as_text, per_row
from analysis.reading.formats import read_any_format
from analysis.reading.grid import Header, Table, count, keyword
from analysis.reading.numbers import NumberColumn, usual_decimal
from analysis.reading.provenance import fingerprint
from analysis.reading.sources import Source


def read_table(
    path: str | Path,
    encoding: str | None = None,
    *,
    sheet: str | None = None,
    header: bool = True,
    names: Sequence[str] | None = None,
    numbers: bool = False,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read CSV, TSV, JSON Lines, Parquet or a workbook as trimmed text; `-` is standard input.

    The index holds each row's number in the file. `names` names the columns of a file that has no
    header. With `header=False` every row is data, and the columns are called 1, 2 and so on.
    `numbers=True` applies `type_numbers`.
    """
    source = Source.at(path)
    table = load_table(source, Header(header, names), encoding, sheet)
    if header and names is None and table.escaped:
        _check_has_header(table)
    _check_distinct_columns(table)
    texts = {name: as_text(column, table.escaped) for name, column in table.cells.items()}
    frame = pd.DataFrame(
        {
            name: cells.categories.array.take(cells.codes, allow_fill=True, fill_value="")
            for name, cells in texts.items()
        },
        index=table.cells.index,
    )
    frame.attrs = {
        "notes": table.notes,
        "sources": [{"name": source.name, "sha256": source.sha256()}],
        "delimiter": table.delimiter,
    }
    if numbers:
        frame = type_numbers(frame, decimal)
    frame.attrs["fingerprint"] = fingerprint(frame)
    return frame


def type_numbers(frame: pd.DataFrame, decimal: str | None = None) -> pd.DataFrame:
    """Turn the columns of a `read_table` result that hold only numbers into numbers.

    In those columns an empty cell, `?` and `NA` are missing. Codes such as 007 stay text.
    """
    table = table_from_frame(frame)
    numeric = {}
    for name in frame:
        column = NumberColumn(table, name)
        if column.cells.categories.str.match(r"0[0-9]").any():
            continue
        unread = per_row(column.cells, np.logical_and(*column.unread.values()), False)
        read = per_row(column.cells, ~np.logical_and(*map(np.isnan, column.readings.values())), 0)
        if read.any() and not unread.any():
            numeric[name] = column
        elif read.sum() > 20 * unread.sum():
            table.note(
                unread, "not_numbers", f"kept {name} as text, since it is not a number in {{rows}}."
            )
    usual = usual_decimal(numeric.values())
    typed = frame.copy(deep=False)
    for name, column in numeric.items():
        typed[name] = column.typed(decimal, usual)
    typed.attrs["notes"] = table.notes
    return typed


def load_table(source: Source, header: Header, encoding: str | None, sheet: str | None) -> Table:
    header.seen.clear()
    table = read_any_format(source, header, encoding, sheet)
    table.headings = list(header.seen)
    drop_empty_rows(table)
    if len(table.cells.columns) > 1 and header.present:
        repeats = _rows_matching(table.cells, lambda name, text: keyword(text) == keyword(name))
        table.drop(repeats, "repeated_header", "skipped {rows} where the header is repeated.")
    return table


def table_from_frame(frame: pd.DataFrame) -> Table:
    """A DataFrame under the name of the file that it came from, with the notes that it carries."""
    sources = frame.attrs.get("sources", [])
    # After set_index("participant"), the index is a column like any other.
    if levels := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(levels)
    return Table(
        sources[0]["name"] if len(sources) == 1 and "delimiter" in frame.attrs else "The table",
        frame.rename(columns=str),
        distinct(frame.attrs.get("notes", [])),
        delimiter=frame.attrs.get("delimiter"),
        read_before=frame.attrs.get("read", False),
        typed="delimiter" not in frame.attrs,
        headings=list(map(str, frame.columns)),
        roles=dict(frame.attrs.get("roles", {})),
        attributes=list(frame.attrs.get("attributes", ())),
    )


def _check_distinct_columns(table: Table) -> None:
    names = list(table.cells.columns)
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise InputError(
            f"{table.name} has more than one column called {listed(repeated[:1])}. Rename or "
            "delete one."
        )


def drop_empty_rows(table: Table) -> None:
    empty = _rows_matching(table.cells, lambda name, text: not text)
    if empty.any():
        table.cells = table.cells[~empty]
        table.tell("empty_rows", f"skipped {count(int(empty.sum()), 'empty row')}.")


def _rows_matching(cells: pd.DataFrame, test: Callable[[str, str], bool]) -> np.ndarray:
    """Flag the rows whose every cell passes. Few rows survive the first column that is tried."""

    # Whole columns are cheap to test if they are categorical with few categories.
    sizes = [len(getattr(dtype, "categories", cells)) for dtype in cells.dtypes]
    rows = np.ones(len(cells), dtype=bool)
    for position in np.argsort(sizes, kind="stable"):
        name, whole = cells.columns[position], cells.iloc[:, position]
        column = as_text(whole) if rows.all() else as_text(whole[rows]).remove_unused_categories()
        passed = [test(name, text) for text in column.categories.tolist()]
        if not any(passed) and not column.isna().any():
            return np.zeros(len(cells), dtype=bool)
        rows[rows.copy()] = per_row(column, np.array(passed, dtype=bool), test(name, ""))
        if not rows.any():
            break
    return rows


def _check_has_header(table: Table) -> None:
    """Refuse a first row that reads like the rows below it; it would be lost as a header."""
    names = list(table.cells.columns)
    if names == [str(number) for number in range(len(names))]:  # as pandas numbers its columns
        return
    numbers = pd.to_numeric(pd.Series(names, dtype="str").str.replace(",", "."), errors="coerce")
    like_data = [
        pd.notna(number) or title in as_text(cells).categories
        for (title, cells), number in zip(table.cells.items(), numbers, strict=True)
    ]
    years = numbers.between(1900, 2100).sum()
    if sum(like_data) - years > len(names) / 2:
        raise InputError(
            f"{table.name} seems to have no header: its first row ({listed(names, 5)}) looks "
            f"like data. Add a header line, or name the {len(names)} columns with --names a,b,c."
        )
