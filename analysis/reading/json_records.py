"""JSON records. Arrow parses regular JSON Lines; the json module takes the rest."""

import json
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.json

from analysis.core.errors import InputError, listed
from analysis.reading.cells import spell
from analysis.reading.delimited import BLOCK_BYTES
from analysis.reading.grid import Header, Table, batches, check_rows, to_frame
from analysis.reading.sources import Source


def read_json(source: Source, header: Header, *, is_array: bool) -> Table:
    """Read a UTF-8 source: one object a line, or one array of objects."""
    table = None if is_array else _read_regular(source, header)
    return table or _read_one_by_one(source, header, is_array)


def _read_regular(source: Source, header: Header) -> Table | None:
    """None unless each line is a record, and each key keeps one type."""
    _, first = next(_records(source, is_array=False, parse=json.loads))
    # Left to itself, Arrow would take an id such as 2025-01-31 for a date, and round a long number.
    types = {str: pa.large_string(), int: pa.int64()}
    blocks: list[pa.Table] = []
    try:
        known = {key: types[type(value)] for key, value in first.items() if type(value) in types}
        options = pyarrow.json.ParseOptions(explicit_schema=pa.schema(known))
        with source.open() as file:
            while block := file.read(BLOCK_BYTES) + file.readline():
                parsed = pyarrow.json.read_json(pa.BufferReader(block), parse_options=options)
                parsed.validate(full=True)
                dated = any(map(pa.types.is_timestamp, parsed.schema.types))
                if dated or len(parsed) != block.rstrip().count(b"\n") + 1:
                    return None
                blocks.append(parsed.select(header.positions(source.name, parsed.column_names)))
                check_rows(source.name, sum(map(len, blocks)))
        return Table(source.name, to_frame(pa.concat_tables(blocks, promote_options="default"), 1))
    except (pa.ArrowException, UnicodeError):
        return None


def _read_one_by_one(source: Source, header: Header, is_array: bool) -> Table:
    # Whole numbers are kept as they are spelt, since they may be ids too long for a float.
    parse = json.JSONDecoder(parse_int=str).decode
    chunks, numbers = [], []
    for batch in batches(_records(source, is_array, parse)):
        records = [record for _, record in batch]
        numbers += [number for number, _ in batch]
        check_rows(source.name, len(numbers))
        # A key may be left out where its value is empty, so any batch can bring a new one.
        names = [*records[0], *sorted(set().union(*records) - records[0].keys())]
        wanted = [names[position] for position in header.positions(source.name, names)]
        chunks.append(
            pa.table({name: _json_cells([row.get(name) for row in records]) for name in wanted})
        )
    cells = to_frame(pa.concat_tables(chunks, promote_options="default"), 1)
    return Table(source.name, cells.set_axis(pd.Index(numbers)))


def _json_cells(values: list[Any]) -> pa.Array:
    try:
        return pa.array(values, pa.string())
    except (pa.ArrowException, UnicodeError):
        return pa.array([spell(value).encode(errors="replace") for value in values], pa.string())


def _records(
    source: Source, is_array: bool, parse: Callable[[str], Any]
) -> Iterator[tuple[int, dict[str, Any]]]:
    number = 1
    try:
        with source.lines() as lines:
            for number, entry in enumerate(parse(lines.read()) if is_array else lines, 1):
                if not is_array and entry.isspace():
                    continue
                record = entry if is_array else parse(entry)
                if not isinstance(record, dict):
                    raise InputError(
                        f"{source.name}, row {number}: {listed([record])} is not a JSON object. "
                        "Give one object for each row."
                    )
                yield number, record
    except (json.JSONDecodeError, RecursionError) as error:
        line = getattr(error, "lineno", 1) if is_array else number
        raise InputError(
            f"{source.name}, line {line}: not valid JSON ({getattr(error, 'msg', 'too deep')}). "
            "Give one whole object on each line; if the file is truncated, copy it again."
        ) from error
