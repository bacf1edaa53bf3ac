"""CSV and TSV, which Arrow parses.

Of the parsers that keep ids as text, Arrow is the quickest to a DataFrame, and pandas has already
loaded it. It is lenient about quotes, so they are checked here, and it wants rows of one width, so
the csv module splits the first lines and any row of another width.
"""

import csv
import io
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice, product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from analysis.core.errors import InputError
from analysis.reading.cells import as_text
from analysis.reading.grid import (
    ROWS_SEARCHED_FOR_HEADER,
    Header,
    Table,
    check_rows,
    filled,
    frame_of_rows,
)
from analysis.reading.sources import BLOCK_BYTES, MAX_LINE_BYTES, Source

SAMPLE_CHARACTERS = 1 << 16
_QUOTED = re.compile(r'(?<![^\s,;|])"[^"]*+(?:""[^"]*+)*+"?')
_BLANKS = str.maketrans("\t;,| \r\n", "_______")
_PADDING = r"(?<![^ \r\n]) +| +(?![^\r\n])"
_HINT = re.compile(r"\Asep=.(?=[\r\n])", re.IGNORECASE)


def read_delimited(source: Source, header: Header) -> Table:
    """Read a UTF-8 source."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE_BYTES))
    start = next(source.blocks(), ((), ""))[1]
    # Without the marks and line breaks inside quotes, those that are left shape the table.
    outline = _QUOTED.sub(lambda cell: cell[0].translate(_BLANKS), start[:SAMPLE_CHARACTERS])
    delimiter = _delimiter(outline, header)
    if delimiter == " " or f'{delimiter} "' in outline or _HINT.match(start):
        # Arrow would take spaces that pad a cell for text or for cells, and sep= for a row.
        padding = _PADDING if delimiter == " " else f'(?<=[{delimiter}]) +(?=")'
        start = _HINT.sub("", source.text())
        start = re.sub(f"({_QUOTED.pattern})|{padding}", r"\1", start)
        source = Source(source.name, start.encode())
    lines, last_line = 0, ""
    for numbers, text in source.blocks():
        lines, last_line = numbers[-1], text[text.rfind("\n", 0, -1) + 1 :]
        check_rows(source.name, 0 if '"' in start else lines)

    reader = csv.reader(io.StringIO(start, newline=""), delimiter=delimiter, skipinitialspace=True)
    head = [(row, reader.line_num) for row in islice(reader, ROWS_SEARCHED_FOR_HEADER)]
    rows = [row for row, _ in head]
    if delimiter in " \t" and header.present and _labels_its_rows(rows):
        rows[0].insert(0, "")
    above, names = header.find(source.name, rows)
    positions = header.positions(source.name, names)
    skipped = head[above - 1][1] if above else 0
    # A block must hold a whole row, and Arrow keeps dozens of blocks in memory.
    for block_bytes in (BLOCK_BYTES, MAX_LINE_BYTES):
        with suppress(pa.ArrowInvalid):
            cells, ragged = _parse(source, delimiter, skipped, len(names), positions, block_bytes)
            break
    else:
        _check_quotes(source, delimiter)
        if len(head) > above:
            raise source.too_long()
        cells, ragged = pd.DataFrame(columns=positions, dtype="str"), {}
    if above + len(cells) + len(ragged) != lines or last_line.count('"') % 2:
        _check_quotes(source, delimiter)
    cells.index += above + 1
    table = Table(source.name, cells, names, escaped=True, delimiter=delimiter)
    if ragged:
        _add_ragged_rows(table, {n - skipped + above: row for n, row in ragged.items()}, header)
    table.cells.columns = pd.Index([names[position] for position in table.cells])
    cut_off = not (last_line.endswith(("\n", "\r")) or source.compressed)
    if cut_off and header.present and len(names) - 1 in positions and len(table.cells) > 1:
        _check_last_cell(table)
    return table


def _delimiter(text: str, header: Header) -> str:
    """The one mark that occurs, or that gives a known header; failing that, CleverCSV's choice."""
    lines = text.splitlines()[:ROWS_SEARCHED_FOR_HEADER] or [""]
    sample = _QUOTED.sub('"x"', "\n".join(lines))
    seen = [mark for mark in "\t;,|" if mark in sample] or [" " if header.present else ","]
    for line, mark in product(lines, seen):
        if len(seen) == 1 or header.recognised([line.replace('"', "").split(mark)]) is not None:
            return mark
    from clevercsv import Sniffer  # Loading it takes 0.2 s, which most files can be spared.

    return getattr(Sniffer().sniff(sample, seen), "delimiter", "") or max(seen, key=sample.count)


def _labels_its_rows(rows: list[list[str]]) -> bool:
    """R's write.table begins each row with a label that has no heading."""
    width = len(rows[0]) if len(rows) > 1 else 0
    return width > 2 and all(len(row) == width + 1 and row[-1] for row in rows[1:])


def _parse(
    source: Source, delimiter: str, skipped: int, width: int, positions: list[int], block_bytes: int
) -> tuple[pd.DataFrame, dict[int, list[str]]]:
    """The rows of the header's width, and each other row under its number."""
    ragged = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number] = next(
            csv.reader([row.text], delimiter=delimiter, skipinitialspace=True)
        )
        return "skip"

    content = source.content
    stored = pa.py_buffer(content) if isinstance(content, bytes) else content
    types = {str(position): pa.large_string() for position in positions}
    reader = pyarrow.csv.open_csv(
        pa.input_stream(stored, "gzip" if source.compressed else None),
        pyarrow.csv.ReadOptions(
            use_threads=False,
            block_size=block_bytes,
            skip_rows=skipped,
            column_names=list(map(str, range(width))),
        ),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            check_utf8=False,
            column_types=types,
            include_columns=list(types),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    columns: list[list[pa.Array]] = [[] for _ in positions]
    rows, repetitive, jobs = 0, list[bool](), []
    with ThreadPoolExecutor(1) as pool:  # One block is encoded while the next is parsed.
        for block in reader:
            check_rows(source.name, (rows := rows + len(block)) + len(ragged))
            # Each distinct id is kept once. Columns such as times, where little repeats, are not.
            repetitive = repetitive or [3 * len(c.unique()) <= len(c) for c in block]
            jobs.append(pool.submit(_append, columns, block, repetitive))
    for job in jobs:
        job.result()
    return pd.DataFrame({n: _join(columns.pop(0)) for n in positions}, copy=False), ragged


def _append(columns: list[list[pa.Array]], block: pa.RecordBatch, repetitive: list[bool]) -> None:
    for column, cells, coded in zip(columns, block, repetitive, strict=True):
        if coded and len((cells := cells.dictionary_encode()).dictionary) < 128:
            cells = cells.cast(pa.dictionary(pa.int8(), pa.large_string()))  # to save memory
        column.append(cells)


def _join(pieces: list[pa.Array]) -> pd.Series:
    if pieces and pa.types.is_dictionary(pieces[0].type):
        pieces = [piece.cast(pa.dictionary(pa.int32(), pa.large_string())) for piece in pieces]
    return pa.chunked_array(pieces, None if pieces else pa.string()).to_pandas()


def _add_ragged_rows(table: Table, rows: dict[int, list[str]], header: Header) -> None:
    """Put rows with more or fewer cells than the header back in their places."""
    names, first = table.headings, table.cells.index.start
    if not header.present:
        names += [str(n + 1) for n in range(len(names), max(map(len, rows.values())))]
    positions = table.cells.columns if header.present else range(len(names))
    extra = frame_of_rows(table.name, rows, len(names), positions)
    table.cells.index = pd.RangeIndex(first, first + len(table.cells) + len(rows)).drop(extra.index)
    table.cells = pd.concat([table.cells.astype("str"), extra]).sort_index()
    width = max((n + 1 for n, name in enumerate(names) if name and header.present), default=0)
    short = [number for number, row in rows.items() if len(row) < width and filled(row)]
    if len(short) == 1 and not filled(table.cells.loc[short[0] + 1 :].fillna("").to_numpy().flat):
        raise InputError(
            f"{table.name}, row {short[0]}: the last line has too few cells, so the file seems to "
            "be truncated. Copy or export it again, or delete that line."
        )
    message = "took the cells missing at the end of {rows} as empty."
    table.note(table.cells.index.isin(short), "short_rows", message)


def _check_quotes(source: Source, delimiter: str) -> None:
    """Refuse a stray quote, which would swallow the rows up to the next one."""
    edge = f"{delimiter}\r\n"
    # Text outside quotes, or a quoted cell, or a quote within a cell, as in 5" disk.
    sound = re.compile(
        rf'(?:[^"]++|(?<![^{edge}])"[^"]*+(?:""[^"]*+)*+"(?= *(?:[{edge}]|\Z))|(?<=[^{edge}])")*+'
    )
    unchecked, checked = "", 0
    for _, text in source.blocks():
        unchecked += text
        end = match.end() if (match := sound.match(unchecked)) else 0
        unchecked, checked = unchecked[end:], checked + end
        if len(unchecked) > MAX_LINE_BYTES:
            break
    if unchecked:
        before = source.read(4 * checked + 4).decode("utf-8-sig", "ignore")[:checked]
        row = len(re.findall("\r\n?|\n", _QUOTED.sub("", before))) + 1
        raise InputError(
            f"{source.name}, row {row}: a quotation mark is not closed where its cell ends. If "
            "the file is truncated, copy it again; otherwise close the quotation, and double any "
            "quotation mark inside it."
        )


def _check_last_cell(table: Table) -> None:
    """A file that was cut inside its last cell still has a whole number of cells."""
    last, earlier = as_text(table.cells.iloc[:, -1]), table.cells.iloc[:-1]
    value = last[-1] if last.codes[-1] >= 0 else ""
    longer = last.categories[last.categories.str.startswith(value) & (last.categories != value)]
    if longer.empty or np.count_nonzero(last.codes == last.codes[-1]) > 1:
        return
    if (earlier == value).any(axis=None) if value else table.cells.iloc[-1].isna().all():
        return
    doubt = (
        f"the file ends without a line break in {value!r}, which no other row has and could be "
        f"the start of {longer[0]!r}. If it is truncated, copy it again; if not, add a line break."
    )
    if not (value and longer[0][0].isdigit()):  # Most numbers are the start of another.
        raise InputError(f"{table.name}, row {table.cells.index[-1]}: {doubt}")
    table.tell("maybe_truncated", doubt, "caveat")
