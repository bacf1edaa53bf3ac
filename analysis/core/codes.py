"""Integer codes for the values of a column, which follow from the values and not from row order."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def dense_codes(keys: NDArray) -> tuple[NDArray, NDArray]:
    """Renumber non-negative keys from 0, in sorted order. Also gives the distinct keys."""
    span = int(keys.max(initial=0)) + 1
    if span > 16 * len(keys):
        distinct, codes = np.unique(keys, return_inverse=True)
        return codes.astype(np.int32), distinct
    seen, code = np.zeros(span, dtype=bool), np.empty(span, dtype=np.int32)
    seen[keys] = True
    distinct = np.flatnonzero(seen)
    code[distinct] = np.arange(len(distinct), dtype=np.int32)
    return code.take(keys), distinct


def joint_codes(first: NDArray, others: Iterable[NDArray]) -> NDArray:
    """One code for each distinct combination of several non-negative keys."""
    keys = first.astype(np.int64)
    for other in others:
        span = int(other.max(initial=0)) + 1
        if int(keys.max(initial=0)) * span >= 2**62:
            keys = dense_codes(keys)[0].astype(np.int64)
        keys *= span
        keys += other
    return dense_codes(keys)[0]


def text_codes(table: pd.DataFrame, column: str, blank: str = "") -> tuple[NDArray, list[str]]:
    """Codes of a text column in the order of its sorted values. Empty cells read as `blank`."""
    if column not in table:
        return np.zeros(len(table), dtype=np.int8), [blank]
    cells = table[column]
    if isinstance(cells.dtype, pd.CategoricalDtype):
        codes, values = cells.array.codes, cells.cat.categories
    else:
        codes, values = pd.factorize(cells)
    # An empty cell has the code -1, which picks the last of these.
    texts = np.append(values.astype(str).to_numpy(object), blank)
    used = np.zeros(len(texts), dtype=bool)
    used[codes] = True
    recoded = np.zeros(len(texts), dtype=np.int32)
    recoded[used], names = pd.factorize(texts[used], sort=True)
    return recoded[codes], list(names)


def an_example(codes: NDArray) -> NDArray:
    """For each code from 0 up, one position at which it stands."""
    example = np.zeros(int(codes.max(initial=-1)) + 1, dtype=np.intp)
    example[codes] = np.arange(len(codes))
    return example
