"""Whether a DataFrame is still the table that was read from its `attrs["sources"]`.

pandas carries `attrs` through filters and assignments, so they alone cannot tell.
"""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa


def fingerprint(frame: pd.DataFrame) -> int:
    checksum = zlib.crc32(repr([len(frame), *frame.columns]).encode())
    for _, column in frame.items():
        for buffer in _buffers(column.array):
            checksum = zlib.crc32(buffer, checksum)
    return checksum


def _buffers(values: Any) -> Iterator[Any]:
    if isinstance(values, pd.Categorical):
        yield np.ascontiguousarray(values.codes)
        values = values.categories.array
    try:
        array = pa.array(values)
    except (pa.ArrowException, TypeError, OverflowError):
        array = pa.array(list(map(repr, values)))
    for chunk in getattr(array, "chunks", [array]):
        yield from filter(None, chunk.buffers())
