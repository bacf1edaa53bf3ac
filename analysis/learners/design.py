"""The design matrix of the logistic learners, dense or sparse as suits its shape."""

import numpy as np
from scipy import sparse

from analysis.learners.objective import Matrix

_SMALL = 2**16  # cells; below this, a sparse product costs more to start than to finish


def design_matrix(
    numbers: np.ndarray | sparse.sparray,
    categories: list[tuple[np.ndarray, int]],
    group: np.ndarray,
    groups: int,
    intercept: bool,
) -> Matrix:
    """Columns for the numbers, each (codes, levels) category, the groups and the intercept.

    A code of -1 has no column. One group has no indicator, two share one, and more get one each.
    Beside an unpenalised intercept, neither coding favours a group.
    """
    rows = len(group)
    categories = [*categories, (group, groups) if groups > 2 else (group - 1, groups - 1)]
    if intercept:
        categories.append((np.zeros(rows, dtype=np.int8), 1))
    categories = [(codes, levels) for codes, levels in categories if levels]
    cells = rows * (numbers.shape[1] + sum(levels for _, levels in categories))
    is_dense = cells <= _SMALL or 2 * (numbers.size + rows * len(categories)) > cells
    if isinstance(numbers, np.ndarray) and not is_dense:
        return _side_by_side(numbers, categories)
    indicators = _side_by_side(np.empty((rows, 0)), categories)
    if not is_dense:
        return sparse.hstack([sparse.csr_array(numbers), indicators], format="csr")
    dense = numbers if isinstance(numbers, np.ndarray) else numbers.toarray()
    return np.hstack([dense, indicators.toarray()])


def _side_by_side(
    numbers: np.ndarray, categories: list[tuple[np.ndarray, int]]
) -> sparse.csr_array:
    """Every row has one entry per feature, so the sparse arrays can be filled in directly."""
    rows, numeric = numbers.shape
    width = numeric + len(categories)
    index_type: type = np.int32 if rows * width < 2**31 else np.int64
    values, columns = np.empty((rows, width)), np.empty((rows, width), dtype=index_type)
    values[:, :numeric], columns[:, :numeric] = numbers, np.arange(numeric)
    starts: np.ndarray = np.cumsum(
        [numeric, *(levels for _, levels in categories)], dtype=index_type
    )
    codes: np.ndarray = np.array([codes for codes, _ in categories], index_type).reshape(-1, rows).T
    values[:, numeric:] = codes >= 0
    np.add(codes.clip(min=0, out=codes), starts[:-1], out=columns[:, numeric:])
    pointers = np.arange(rows + 1, dtype=index_type) * width
    return sparse.csr_array((values.ravel(), columns.ravel(), pointers), shape=(rows, starts[-1]))
