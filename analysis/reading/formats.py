"""Each file format as a `Table`. The format is told from the content, not from the name."""

import io
import json
import re
from contextlib import suppress
from itertools import chain
from typing import Any

import pandas as pd
import pyarrow as pa

from analysis.core.errors import InputError, listed
from analysis.reading.cells import keyword, spell
from analysis.reading.delimited import read_delimited
from analysis.reading.grid import HEAD_ROWS, Header, Table, check_size
from analysis.reading.sources import Source

_JSON_TYPES = {str: pa.large_string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
_IN_R = "In R, load it and save the table with write.csv(table, 'answers.csv', row.names = FALSE)."
_IN_PANDAS = "Load it with pandas, and save the table with to_csv."
_IN_SPREADSHEET = "If it is a table, open it in a spreadsheet and save it as xlsx or CSV."
# How each format that is not read begins, what it is, and the way to convert it.
_NOT_READ = {
    rb"RD[XAB][23]\n|[XAB]\n\0\0\0|A\n[23]\n\d{6}\n": ("an R data file", _IN_R),
    rb"BZh\d1AY|\xfd7zXZ": ("bzip2 or xz, as R data files often are", f"Unpack it. {_IN_R}"),
    rb"\$FL[23]": ("an SPSS file", "In SPSS, choose File, Export, CSV Data."),
    rb"<stata_dta>|[i-s][\1\2]\x01\0": ("a Stata file", "In Stata, run export delimited."),
    rb"\0{12}\xc2\xea|HEADER RECORD\*": ("a SAS file", "In SAS, run PROC EXPORT with DBMS=CSV."),
    rb"MATLAB \d": ("a MATLAB file", "In MATLAB, save the table as CSV with writetable."),
    rb"\t[\0\2\4\b][\4\6\b\x10]\0": ("an old Excel file", _IN_SPREADSHEET),
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|html|!doctype|table)": ("a web page or XML", _IN_SPREADSHEET),
    rb"ARROW1|\x80[\2-\5]|SQLite format": ("a Feather, pickle or SQLite file", _IN_PANDAS),
}


def load_table(source: Source, header: Header, sheet: str | None) -> Table:
    with source.open() as file:
        start = file.read(64)
    for signature, (kind, remedy) in _NOT_READ.items():
        if re.match(signature, start):
            raise InputError(f"{source.name} is {kind}, which pairbias does not read. {remedy}")
    if start.startswith(b"PAR1"):
        table = _read_parquet(source, header)
    elif start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        table = _read_workbook(source, header, sheet)
    else:
        table = _read_text(source, header)
    check_size(source.name, *table.cells.shape)
    pa.default_memory_pool().release_unused()
    table.drop_empty_rows()
    if len(table.cells.columns) > 1 and header.present:
        repeats = table.rows_where(lambda name, text: keyword(text) == keyword(name))
        # Qualtrics follows the header with a row of the questions' texts and a row of their ids.
        repeats[:2] |= any('{"ImportId":' in spell(cell) for cell in table.cells.iloc[1:2, 0])
        table.drop(repeats, "repeated_header", "skipped {rows} where the header is repeated.")
    return table


def _read_text(source: Source, header: Header) -> Table:
    named, start = source.encoding, next(source.blocks(4096), "")
    if start.count("\0", 0, 64) > 3:
        raise InputError(
            f"{source.name} is not text in a usual encoding. Save it as UTF-8 CSV, or name its "
            "encoding with --encoding (utf-16-le, say)."
        )
    if opening := re.match(r'\s*(\[)?\s*\{\s*"', start):
        table = _read_json(source, header, is_array=bool(opening[1]))
    else:
        table = read_delimited(source, next(source.blocks(1 << 19), ""), header)
    if not named and not (found := str(source.encoding)).startswith("utf"):
        table.tell("encoding", f"decoded as {found}. If names look garbled, give --encoding.")
    return table


def _read_json(source: Source, header: Header, *, is_array: bool) -> Table:
    """One array of objects, or one object a line, in which case each block is made an array."""
    headings, pieces, first = dict[str, None](), [], 1
    for text in source.blocks(-1 if is_array else None):
        numbers = []
        if not is_array:
            lines = dict(enumerate(io.StringIO(text, newline=None), first))
            numbers, first = [n for n in lines if not lines[n].isspace()], first + len(lines)
            text = "[" + ",".join(map(lines.__getitem__, numbers)) + "]"
        try:
            records = json.loads(text)
            rows = dict(zip(numbers or range(1, len(records) + 1), records, strict=True))
        except (ValueError, RecursionError) as error:
            line = getattr(error, "lineno", 1)
            raise InputError(
                f"{source.name}, line {numbers[:line][-1] if numbers else line}: the text from "
                "about here is not valid JSON. If the file is truncated, copy it again."
            ) from error
        if other := next((n for n in rows if not isinstance(rows[n], dict)), None):
            raise InputError(f"{source.name}, row {other} is not a JSON object, as each must be.")
        # A key may be left out where its value is empty, so any block can bring a new one.
        headings |= dict.fromkeys(chain.from_iterable(records))
        wanted = header.wanted(list(headings)).values()
        columns = {name: _json_column([each.get(name) for each in records]) for name in wanted}
        pieces.append(pd.DataFrame(columns, list(rows)))
        check_size(source.name, first - 1)
    return Table(source.name, pd.concat(pieces), list(headings))


def _json_column(values: list[Any]) -> Any:
    """Values of one plain type keep it. Any others become text."""
    with suppress(ValueError, KeyError, OverflowError):
        (kind,) = {*map(type, values)} - {type(None)}
        return pa.array(values, _JSON_TYPES[kind]).to_pandas(types_mapper=_NULLABLE.get).array
    return pd.array([value if value is None else spell(value) for value in values], "str")


def _read_parquet(source: Source, header: Header) -> Table:
    import pyarrow.parquet as pq

    with source.open(whole=source.compressed) as stored:
        file = io.BytesIO(stored.read()) if source.compressed else stored
        try:
            check_size(source.name, pq.read_metadata(file).num_rows)
            fields = [f for f in pq.read_schema(file) if not f.name.startswith("__index_level_")]
            names = [field.name for field in fields]
            flat = [field.name for field in fields if not pa.types.is_nested(field.type)]
            parsed = pq.ParquetFile(file, read_dictionary=flat).read(header.wanted(names).values())
        except (pa.ArrowException, OSError) as error:
            raise InputError(
                f"{source.name} is a damaged or truncated Parquet file ({error}). Copy it again."
            ) from error
    cells = parsed.to_pandas(ignore_metadata=True, split_blocks=True, integer_object_nulls=True)
    return Table(source.name, cells.set_axis(range(1, len(cells) + 1)), names)


def _read_workbook(source: Source, header: Header, sheet: str | None) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with source.open(whole=True) as file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(False)
            for name in book.sheet_names
            if sheet in (None, name)
        }
    except CalamineError as error:
        raise InputError(
            f"{source.name} is not a workbook that can be read ({error}). If it is a zip archive, "
            "unpack it. If it is an old Excel file (xls) or has a password, save it as xlsx or CSV."
        ) from error
    if not sheets:
        raise InputError(f"{source.name} has no sheet {sheet!r}, only {listed(book.sheet_names)}.")
    heads = {name: [list(map(spell, row)) for row in sheets[name][:HEAD_ROWS]] for name in sheets}
    known = (name for name, head in heads.items() if any(map(header.recognise, head)))
    chosen = next(known, max(sheets, key=lambda name: len(sheets[name])))
    above, names = header.find(source.name, heads[chosen])
    wanted, rows = header.wanted(names), sheets[chosen][above:]
    cells = pd.DataFrame(rows, range(above + 1, above + 1 + len(rows)), dtype=object)
    cells = cells.reindex(columns=wanted).map(spell).astype("str")
    table = Table(source.name, cells.set_axis(list(wanted.values()), axis=1), names, escaped=True)
    if others := [name for name in sheets if sheets[name] and name != chosen]:
        table.tell("sheet", f"read the sheet {chosen!r}, not {listed(others)}; see --sheet.")
    return table
