"""JSON records. Arrow parses lines whose keys each keep one type; the json module, the rest."""

import io
import json
from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.json

from analysis.core.errors import InputError, listed
from analysis.reading.cells import spell
from analysis.reading.grid import Header, Table, check_rows
from analysis.reading.sources import Source


def read_json(source: Source, header: Header, *, is_array: bool) -> Table:
    """Read a UTF-8 source: one object a line, or one array of objects."""
    headings: dict[str, None] = {}
    pieces = []
    for block in _blocks(source, is_array):
        # A key may be left out where its value is empty, so any block can bring a new one.
        names = list(headings := headings | dict.fromkeys(block.columns))
        wanted = block.filter(
            [names[position] for position in header.positions(source.name, names)]
        )
        for name in wanted.columns[wanted.dtypes == "object"]:
            wanted[name] = wanted[name].map(spell, na_action="ignore").astype("str")
        pieces.append(wanted)
        check_rows(source.name, block.index[-1] if len(block) else 0)
    return Table(source.name, pd.concat(pieces), list(headings))


def _blocks(source: Source, is_array: bool) -> Iterator[pd.DataFrame]:
    if is_array:
        yield _frame(source, dict(enumerate(_decode(source, 1, source.read()), 1)))
        return
    for numbers, text in source.blocks():
        if (regular := _regular(text, numbers)) is not None:
            yield regular
        else:
            lines = enumerate(io.StringIO(text, newline=None), numbers.start)
            yield _frame(
                source, {n: _decode(source, n, line.rstrip()) for n, line in lines if line.strip()}
            )


def _regular(text: str, numbers: range) -> pd.DataFrame | None:
    # Left to itself, Arrow would take an id such as 2025-01-31 for a date, and round a long number.
    types = {str: pa.large_string(), int: pa.int64()}
    try:
        first = json.loads(text.partition("\n")[0]).items()
        known = pa.schema({key: types[type(value)] for key, value in first if type(value) in types})
        options = pyarrow.json.ParseOptions(explicit_schema=known)
        parsed = pyarrow.json.read_json(pa.BufferReader(text.encode()), parse_options=options)
        parsed.validate(full=True)
    except (ValueError, AttributeError, RecursionError, pa.ArrowException):
        return None
    if len(parsed) != len(numbers) or any(map(pa.types.is_timestamp, parsed.schema.types)):
        return None
    return parsed.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get).set_axis(numbers)


def _frame(source: Source, records: dict[int, Any]) -> pd.DataFrame:
    for number, record in records.items():
        if not isinstance(record, dict):
            raise InputError(
                f"{source.name}, row {number}: {listed([record])} is not a JSON object. Give one "
                "object for each row."
            )
    return pd.DataFrame(list(records.values()), list(records), dtype=object)


def _decode(source: Source, line: int, text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{source.name}, line {line + getattr(error, 'lineno', 1) - 1}: not valid JSON "
            f"({getattr(error, 'msg', error)}). Give one whole object on each line; if the file "
            "is truncated, copy it again."
        ) from error
