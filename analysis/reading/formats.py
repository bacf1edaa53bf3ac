"""Each file format as a `Table`. The format is told from the content, not from the name."""

import codecs
import io
import re

import pandas as pd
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
    frame_of_rows,
)
from analysis.reading.sources import Source

_JSON = re.compile(rb'(?:\xef\xbb\xbf)?\s*(\[)?\s*\{\s*"')
_IN_R = "In R, load it and save the table with write.csv(table, 'answers.csv', row.names = FALSE)."
# How each format that is not read begins, what it is, and the way to convert it.
_NOT_READ = {
    rb"RD[XAB][23]\n|[XAB]\n\0\0\0|A\n[23]\n\d{6}\n": ("an R data file", _IN_R),
    rb"BZh\d1AY|\xfd7zXZ": ("bzip2 or xz, as R data files often are", f"Unpack it. {_IN_R}"),
    rb"\$FL[23]": ("an SPSS file", "In SPSS, choose File, Export, CSV Data."),
    rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01\0": (
        "a Stata file",
        "In Stata, run export delimited.",
    ),
    rb"\0{12}\xc2\xea|HEADER RECORD\*": ("a SAS file", "In SAS, run PROC EXPORT with DBMS=CSV."),
    rb"MATLAB \d": ("a MATLAB file", "In MATLAB, save the table as CSV with writetable."),
    rb"\t[\0\2\4\x08][\4\6\x08\x10]\0": ("an old Excel file", "Save it from Excel as xlsx or CSV."),
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|html|!doctype|table)": (
        "a web page or XML",
        "If it is a table, open it in a spreadsheet and save it as CSV; if not, download it again.",
    ),
    rb"ARROW1|\x80[\2-\5]|SQLite format": (
        "a Feather, pickle or SQLite file",
        "Load it with pandas, and save the table with to_csv.",
    ),
}


def read_any_format(
    source: Source, header: Header, encoding: str | None, sheet: str | None
) -> Table:
    start = source.read(64)
    if start.startswith(b"PAR1"):
        return _read_parquet(source, header)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _read_workbook(source, header, sheet)
    for signature, (kind, remedy) in _NOT_READ.items():
        if re.match(signature, start):
            raise InputError(f"{source.name} is {kind}, which pairbias does not read. {remedy}")
    if (found := encoding or source.encoding()) != "utf_8":
        source = Source(source.name, source.text(found).encode(errors="replace"))
    if (start := source.read(4096)).count(0, 0, 64) > 3:
        raise InputError(
            f"{source.name} is not text in a usual encoding. Save it as UTF-8 CSV, or name its "
            "encoding with --encoding (utf-16-le, say)."
        )
    if opening := _JSON.match(start):
        from analysis.reading.json_records import read_json

        table = read_json(source, header, is_array=bool(opening[1]))
    else:
        table = read_delimited(source, header)
    if not encoding and not codecs.lookup(found).name.startswith("utf"):
        table.tell("encoding", f"decoded as {found}. If names look garbled, give --encoding.")
    return table


def _read_parquet(source: Source, header: Header) -> Table:
    import pyarrow.parquet as pq

    stored = source.read() if source.compressed else source.content
    content = pa.py_buffer(stored) if isinstance(stored, bytes) else stored
    try:
        file = pq.ParquetFile(content)
        check_rows(source.name, file.metadata.num_rows)
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        wanted = [names[position] for position in header.positions(source.name, names)]
        flat = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
        parsed = pq.ParquetFile(content, read_dictionary=flat).read(wanted)
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{source.name} is a damaged or truncated Parquet file ({error}). Copy it again."
        ) from error
    cells = parsed.to_pandas(ignore_metadata=True, split_blocks=True, integer_object_nulls=True)
    return Table(source.name, cells.set_axis(range(1, len(cells) + 1)), names)


def _read_workbook(source: Source, header: Header, sheet: str | None) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.read()))
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(
                f"{source.name} has no sheet {sheet!r}. Its sheets: {listed(book.sheet_names)}."
            )
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(False)
            for name in (book.sheet_names if sheet is None else [sheet])
        }
    except CalamineError as error:
        raise InputError(
            f"{source.name} is not a workbook that can be read ({error}). If it is a zip archive, "
            "unpack it. If it is an old Excel file (xls) or has a password, save it as xlsx or CSV."
        ) from error
    heads = {
        name: [list(map(spell, row)) for row in rows[:ROWS_SEARCHED_FOR_HEADER]]
        for name, rows in sheets.items()
    }
    used = [name for name, head in heads.items() if any(map(filled, head))] or list(heads)[:1]
    known = [name for name in used if header.recognised(heads[name]) is not None]
    chosen = known[0] if known else max(used, key=lambda name: len(sheets[name]))
    above, names = header.find(source.name, heads[chosen])
    positions = header.positions(source.name, names)
    rows = {n: list(map(spell, row)) for n, row in enumerate(sheets[chosen][above:], above + 1)}
    cells = frame_of_rows(source.name, rows, len(names), positions)
    cells.columns = pd.Index([names[position] for position in positions])
    table = Table(source.name, cells, names, escaped=True)
    if others := [name for name in used if name != chosen]:
        table.tell("sheet", f"read the sheet {chosen!r}, not {listed(others)}; see --sheet.")
    return table
