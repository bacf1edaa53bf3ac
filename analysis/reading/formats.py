"""Each file format as a `Table`. The format is told from the content, not from the name."""

import codecs
import io
import re

import pyarrow as pa

from analysis.core.errors import InputError, listed
from analysis.reading.cells import spell
from analysis.reading.delimited import read_delimited
from analysis.reading.grid import (
    ROWS_SEARCHED_FOR_HEADER,
    Header,
    Table,
    check_rows,
    filled,
    table_from_rows,
    to_frame,
)
from analysis.reading.json_records import read_json
from analysis.reading.sources import Source, decode, find_encoding

_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON = re.compile(rb'(?:\xef\xbb\xbf)?\s*(\[)?\s*\{\s*"')


def read_any_format(
    source: Source, header: Header, encoding: str | None, sheet: str | None
) -> Table:
    signature = source.head(4)
    if signature == _PARQUET:
        return _read_parquet(source, header)
    if signature in _WORKBOOKS:
        return _read_workbook(source, header, sheet)
    found = encoding or find_encoding(source)
    if found != "utf_8":
        source = Source(source.name, decode(source, found).encode(errors="replace"))
    if start := _JSON.match(source.head(4096)):
        table = read_json(source, header, is_array=bool(start[1]))
    else:
        table = read_delimited(source, header)
    if not encoding and not codecs.lookup(found).name.startswith("utf"):
        table.tell(
            "encoding",
            f"decoded as {found}. If names look garbled, give --encoding (cp932 is "
            "Shift_JIS, and cp1252 is Western).",
        )
    return table


def _read_parquet(source: Source, header: Header) -> Table:
    import pyarrow.parquet as pq

    content = pa.py_buffer(source.read())
    try:
        file = pq.ParquetFile(content)
        check_rows(source.name, file.metadata.num_rows)
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        wanted = [names[position] for position in header.positions(source.name, names)]
        table = pq.ParquetFile(content, read_dictionary=file.schema.names).read(wanted)
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{source.name} is a damaged or truncated Parquet file ({error}). Copy it again."
        ) from error
    return Table(source.name, to_frame(table, 1))


def _read_workbook(source: Source, header: Header, sheet: str | None) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.read()))
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(
                f"{source.name} has no sheet {sheet!r}. Its sheets: {listed(book.sheet_names)}."
            )
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in (book.sheet_names if sheet is None else [sheet])
        }
    except CalamineError as error:
        raise InputError(
            f"{source.name} is not a workbook that can be read ({error}). If it is a zip archive, "
            "unpack it; otherwise save it again as xlsx or CSV, without a password."
        ) from error
    heads = {
        name: [list(map(spell, row)) for row in rows[:ROWS_SEARCHED_FOR_HEADER]]
        for name, rows in sheets.items()
    }
    used = [name for name, head in heads.items() if any(map(filled, head))]
    if not used:
        raise InputError(f"{source.name} is empty, or begins with no table. Check the file.")
    candidates = [name for name in used if header.recognised(heads[name]) is not None]
    chosen = candidates[0] if candidates else max(used, key=lambda name: len(sheets[name]))
    above, names = header.find(heads[chosen])
    rows = (list(map(spell, row)) for row in sheets[chosen][above:])
    table = table_from_rows(source.name, rows, header, above, names)
    if others := [name for name in used if name != chosen]:
        table.tell(
            "sheet", f"read the sheet {chosen!r} and not {listed(others)}; --sheet chooses another."
        )
    return table
