"""CSV and TSV. Arrow parses files with one row a line; the csv module takes irregular ones."""

import codecs
import csv
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from analysis.core.errors import InputError
from analysis.core.notes import Note
from analysis.reading.cells import as_text
from analysis.reading.grid import (
    ROWS_SEARCHED_FOR_HEADER,
    Header,
    Table,
    check_rows,
    filled,
    table_from_rows,
)
from analysis.reading.sources import Source

DELIMITERS = "\t;,|"
BLOCK_BYTES = 16 << 20
MAX_CELL_CHARACTERS = 16 << 20


def read_delimited(source: Source, header: Header) -> Table:
    """Read a UTF-8 source."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    delimiter, head = _find_delimiter(source, header)
    above, names = header.find(head)
    table = _read_regular(source, delimiter, header, above, names) if header.present else None
    if table is None:
        rows = islice(_rows(source, delimiter, strict=True), above, None)
        table = table_from_rows(source.name, rows, header, above, names)
    table.delimiter = delimiter
    if header.present and source.may_be_cut_off() and names[-1] in table.cells:
        _check_last_cell(table)
    return table


def _rows(source: Source, delimiter: str, *, strict: bool) -> Iterator[list[str]]:
    number = 0
    with source.lines() as lines:
        try:
            for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict):
                number += 1
                # Excel's hint at the separator is no row of the table, with or without a header.
                hint = number == 1 and delimiter.join(row)[:-1].lower() == "sep="
                yield [] if hint else row
        except csv.Error as error:
            if strict:
                raise InputError(
                    f"{source.name}, row {number + 1}: a quotation mark is not closed where its "
                    f"cell ends ({error}). If the file is truncated, copy it again; otherwise "
                    "close the quotation, and double any quotation mark inside it."
                ) from error


def _find_delimiter(source: Source, header: Header) -> tuple[str, list[list[str]]]:
    heads = {
        delimiter: list(islice(_rows(source, delimiter, strict=False), ROWS_SEARCHED_FOR_HEADER))
        for delimiter in DELIMITERS
    }
    heads = {delimiter: head for delimiter, head in heads.items() if any(map(filled, head))}
    if not heads:
        raise InputError(f"{source.name} is empty, or begins with no table. Check the file.")

    def evidence(delimiter: str) -> tuple[bool, int, bool]:
        widths = [len(row) for row in heads[delimiter] if filled(row)]
        usual = Counter(widths[len(widths) // 2 :]).most_common(1)[0][0]
        if max(widths) > 1 and header.recognised(heads[delimiter]) is not None:
            return True, 0, False
        return (False, widths.count(usual), False) if usual > 1 else (False, 0, delimiter == ",")

    best = max(heads, key=evidence)
    return best, heads[best]


def _read_regular(
    source: Source, delimiter: str, header: Header, above: int, names: list[str]
) -> Table | None:
    """None unless every line is one whole row. Arrow would let a stray quote swallow rows."""
    positions = [str(position) for position in header.positions(source.name, names)]
    types = dict.fromkeys(positions, pa.large_string())
    pieces: dict[str, list[pd.Series]] = {position: [] for position in positions}
    rows = 0
    with source.open() as file:
        if file.read(3) != codecs.BOM_UTF8:
            file.seek(0)
        skipped = [file.readline() for _ in range(above)]
        if any(line.count(b'"') % 2 or b"\r" in line.rstrip(b"\r\n") for line in skipped):
            return None
        while block := file.read(BLOCK_BYTES) + file.readline():
            last_line = block[block.rfind(b"\n", 0, -1) + 1 :]
            if last_line.count(b'"') % 2 or (b'"' in block and f'{delimiter} "'.encode() in block):
                return None
            try:
                parsed = _parse(block, delimiter, len(names), types)
            except pa.ArrowInvalid:
                return None
            line_breaks = np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))
            if len(parsed) != line_breaks + (not block.endswith(b"\n")):
                return None
            if not rows and len(block) >= BLOCK_BYTES:
                parsed = _encode_repetitive(parsed)
                types = dict(zip(positions, parsed.schema.types, strict=True))
            for position in positions:
                pieces[position].append(parsed[position].to_pandas())
            rows += len(parsed)
            check_rows(source.name, rows)
    if not rows or not positions:
        return None
    cells = pd.DataFrame({n: _join(pieces.pop(n)) for n in positions}, copy=False)
    cells.columns = pd.Index([names[int(position)] for position in positions])
    cells.index += above + 1
    return Table(source.name, cells, escaped=True)


def _join(pieces: list[pd.Series]) -> pd.api.extensions.ExtensionArray:
    if isinstance(pieces[0].dtype, pd.CategoricalDtype):
        return pd.api.types.union_categoricals(pieces)
    return pd.concat(pieces, ignore_index=True).array


def _parse(block: bytes, delimiter: str, width: int, types: dict[str, pa.DataType]) -> pa.Table:
    return pyarrow.csv.read_csv(
        pa.BufferReader(block),
        pyarrow.csv.ReadOptions(column_names=[str(n) for n in range(width)], block_size=4 << 20),
        pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types=types, include_columns=list(types)),
    )


def _encode_repetitive(block: pa.Table) -> pa.Table:
    """Keep each distinct id once. Columns such as times, where little repeats, stay plain."""
    encoded = (column.dictionary_encode() for column in block.columns)
    columns = [
        coded if len(coded.chunks[-1].dictionary) * 3 < len(plain) else plain
        for plain, coded in zip(block.columns, encoded, strict=True)
    ]
    return pa.table(columns, names=block.column_names)


def _check_last_cell(table: Table) -> None:
    """A file that was cut inside its last cell still has a whole number of cells."""
    if len(table.cells) < 2:
        return
    last = as_text(table.cells.iloc[:, -1])
    value = last[-1] if last.codes[-1] >= 0 else ""
    if np.count_nonzero(last.codes == last.codes[-1]) > 1:
        return
    longer = [text for text in last.categories if text.startswith(value) and text != value]
    earlier = table.cells.iloc[:-1]
    if not longer or (value and any((column == value).any() for _, column in earlier.items())):
        return
    if not value and not filled(list(table.cells.iloc[-1])):
        return
    doubt = (
        f"{table.name}, row {table.cells.index[-1]}: the file ends without a line break in "
        f"{value!r}, which no other row has and could be the start of {longer[0]!r}."
    )
    if longer[0][0].isdigit() and value:  # most numbers are the start of another
        table.notes.append(
            Note("maybe_truncated", f"{doubt} Check that the file is whole.", "caveat")
        )
    else:
        raise InputError(
            f"{doubt} If the file is truncated, copy it again; if the row is right, add a line "
            "break after it."
        )
