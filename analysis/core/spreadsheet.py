"""CSV files whose text stays text when a spreadsheet opens them.

The web app imports this module, so it loads nothing heavy until a table is written.
"""

from __future__ import annotations

import codecs
import csv
import gzip
import io
import re
import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, cast

from analysis.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

# Apostrophes that the text begins with are looked through, so that escaping can be undone.
_AT_RISK = re.compile(
    r"""'*(?:
        [\t\r\n] | \s*[-=+@－＝＋＠]                # would be run as a formula
      | (?!(?:0|[1-9][0-9]{0,14})\Z)                # a plain whole number is kept as it is, but
        \.?[0-9][0-9.,:/-]*(?:[eE][-+]?[0-9]+|%)?\Z # 007, 1e3, 1.10 and 1/2 would be respelt
    )""",
    re.VERBOSE,
)


def escape_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula or respell.

    Use it on ids and on what people typed, not on numbers or times. Our readers undo it.
    """
    return "'" + text if _AT_RISK.match(text) else text


def unescape_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and _AT_RISK.match(text) else text


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write a DataFrame, without its index, as UTF-8 CSV; `-` is standard output.

    A name that ends in .gz is compressed, and one that ends in .parquet gets that format.
    """
    import pyarrow as pa
    import pyarrow.csv

    suffix = Path(path).suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".tsv"):
        raise InputError(f"{path} would be CSV under another format's name. End it with .csv.")
    if suffix == ".parquet":
        frame.to_parquet(path, index=False)
        return
    names = [escape_cell(str(name)) for name in frame.columns]
    columns = [_cells(column) for _, column in frame.items()]
    texts = "".join(
        text
        for column in columns
        if pa.types.is_dictionary(column.type)
        for text in column.dictionary.to_pylist()
    )
    header = io.StringIO()
    csv.writer(header).writerow(names)
    # Arrow quotes every text cell or none.
    quoting = "needed" if re.search(r'[",;\t\r\n]', texts) else "none"
    with _opened(path) as file:
        if not (texts + header.getvalue()).isascii():
            file.write(codecs.BOM_UTF8)  # without it, Excel assumes the system's code page
        file.write(header.getvalue().removesuffix("\r\n").encode() + b"\n")
        pyarrow.csv.write_csv(
            pa.table(columns, names=names),
            file,
            pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting),
        )


def _opened(path: str | Path) -> AbstractContextManager[BinaryIO]:
    if str(path) == "-":
        return nullcontext(sys.stdout.buffer)
    if Path(path).suffix.lower() == ".gz":
        # Without a time in it, the same table has the same checksum.
        return cast(BinaryIO, gzip.GzipFile(path, "wb", mtime=0))
    return Path(path).open("wb")


def _cells(column: pd.Series) -> pa.Array:
    import pandas as pd
    import pyarrow as pa
    import pyarrow.compute as pc

    if column.dtype == object:
        column = column.convert_dtypes()
    if pd.api.types.is_datetime64_any_dtype(column):
        times = pa.array(pd.to_datetime(column, utc=True).dt.tz_localize(None).dt.as_unit("ms"))
        spaced = pc.binary_join_element_wise(times.cast(pa.string()), "Z", "")
        return pc.replace_substring(spaced, " ", "T")
    if pd.api.types.is_numeric_dtype(column):
        return pa.array(column)
    codes, values = pd.factorize(column)
    escaped = pa.array([escape_cell(str(value)) for value in values], pa.string())
    return pa.DictionaryArray.from_arrays(pa.array(codes, pa.int32(), mask=codes < 0), escaped)
