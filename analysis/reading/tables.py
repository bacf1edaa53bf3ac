"""Any table that a user brings, as a DataFrame."""

import zlib
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.core.errors import InputError, listed
from analysis.core.notes import distinct
from analysis.reading.cells import as_text, keyword
from analysis.reading.formats import load_table
from analysis.reading.grid import Header, Table
from analysis.reading.sources import Source
from analysis.reading.values import as_numbers, decimal_marks, has_codes, narrowed, readings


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
    source = Source(path, encoding)
    table = load_table(source, Header(header, names), sheet)
    cells = table.cells.drop(columns="", errors="ignore")
    if header and names is None and table.escaped:
        _check_has_header(table.name, cells)
    texts: dict[str, pd.api.extensions.ExtensionArray] = {}
    for name, column in cells.items():
        coded = as_text(column, table.escaped)
        text = coded.categories.array.take(coded.codes, allow_fill=True, fill_value="")
        if not (texts.setdefault(name, text).equals(text) or keyword(name) in map(keyword, ignore)):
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
    table, marks = replace(table_from_frame(frame), decimal=decimal), {}
    for name in (name for name in frame if not has_codes(frame[name])):
        found = readings(table, name)
        unread, read = np.isinf([*found.values()]).all(0), np.isfinite([*found.values()]).any(0)
        if read.any() and not unread.any():
            marks[name] = decimal_marks(found)
        elif read.sum() > 20 * unread.sum():
            message = f"kept {name} as text, since it is not a number in {{rows}}."
            table.note(unread, "not_numbers", message)
    # Columns that can be read in only one way settle the decimal mark of the others.
    certain = {*marks.values()} & {".", ","}
    usual = certain.pop() if len(certain) == 1 else ""
    typed = frame.copy(deep=False)
    for name in marks:
        typed[name] = narrowed(as_numbers(table, name, usual))
    typed.attrs["notes"] = table.notes
    return typed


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
        delimiter=attrs.get("delimiter"),
        notes=distinct(attrs.get("notes", [])),
        typed="delimiter" not in attrs,
        roles=dict(attrs.get("roles", {})),
        attributes=list(attrs.get("attributes", [])),
    )


def fingerprint(frame: pd.DataFrame) -> int:
    """A checksum of the cells. pandas carries `attrs` through any change, so they cannot tell."""
    checksum = zlib.crc32(repr([len(frame), *frame.columns]).encode())
    for _, column in frame.items():
        coded = isinstance(column.dtype, pd.CategoricalDtype)
        for part in (column.array.codes, column.array.categories) if coded else (column,):
            try:
                array = pa.array(part)
            except (pa.ArrowException, TypeError, OverflowError):
                array = pa.array(list(map(repr, part)))
            for chunk in getattr(array, "chunks", [array]):
                for buffer in filter(None, chunk.buffers()):
                    checksum = zlib.crc32(buffer, checksum)
    return checksum


def _check_has_header(file: str, cells: pd.DataFrame) -> None:
    """Refuse a first row that reads like the rows below it; it would be lost as a header."""
    names = list(cells.columns)
    if names == [str(number) for number in range(len(names))]:  # as pandas numbers its columns
        return
    numbers = pd.to_numeric(pd.Series(names, dtype="str").str.replace(",", "."), errors="coerce")
    like_data = numbers.notna() | np.array([n in as_text(c) for n, c in cells.items()])
    if like_data.sum() - numbers.between(1900, 2100).sum() > len(names) / 2:
        raise InputError(
            f"{file} seems to have no header: its first row ({listed(names, 5)}) looks like data. "
            f"Add a header line, or name the {len(names)} columns with --names a,b,c."
        )
