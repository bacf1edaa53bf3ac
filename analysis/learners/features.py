"""Any X as numeric columns and categorical columns."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import check_array

from analysis.core.errors import InputError

Table: TypeAlias = pd.DataFrame | np.ndarray | sparse.csc_array

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean"}
_TIMES = {"datetime64", "datetime", "date", "timedelta64", "timedelta", "period", "time"}


def as_table(X: Any) -> Table:
    """A DataFrame if X is one or holds text, otherwise a dense or sparse matrix of numbers."""
    if hasattr(X, "to_pandas"):  # Polars and Arrow
        X = X.to_pandas()
    if isinstance(X, pd.DataFrame):
        if X.empty:
            raise InputError(f"X is empty: it has {len(X)} rows and {X.shape[1]} columns.")
        return X
    if isinstance(X, list | tuple):
        X = np.array(X, dtype=object)
    X = check_array(X, accept_sparse="csc", dtype=None, ensure_all_finite=False, input_name="X")
    if sparse.issparse(X):
        X = sparse.csc_array(X, dtype=float, copy=True)
        X.sum_duplicates()
        return X
    if X.dtype.kind in "biuf":
        return X
    frame = pd.DataFrame(X)
    # Beside a column of text, NumPy turns numbers into text too.
    frame.attrs["all_text"] = X.dtype.kind == "U"
    return frame


def column_names(table: Table) -> list[Hashable]:
    return list(table.columns if isinstance(table, pd.DataFrame) else range(table.shape[1]))


def column(table: Table, position: int) -> Any:
    if isinstance(table, pd.DataFrame):
        return table.iloc[:, position]
    if isinstance(table, np.ndarray):
        return table[:, position]
    return table[:, [position]].toarray().ravel()


def factorize(values: Any) -> tuple[np.ndarray, list[Any]]:
    """Codes (-1 where missing) and the sorted levels that they stand for."""
    if not hasattr(values, "dtype"):
        values = pd.Series(values)
    codes, levels = pd.factorize(values, sort=True)
    return codes, levels.tolist()


def checked_weights(sample_weight: Any, rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(rows)
    weight = np.asarray(sample_weight, dtype=float)
    if weight.ndim == 0:
        weight = np.full(rows, weight)
    if weight.shape != (rows,):
        raise InputError(
            f"sample_weight has shape {weight.shape}; give one for each of {rows} rows."
        )
    if not (np.isfinite(weight) & (weight >= 0)).all():
        raise InputError("sample_weight has negative, missing or infinite values. Mend them.")
    if not weight.any():
        raise InputError("Every sample weight is zero, so no row counts.")
    return weight


def encode(values: Any, levels: Sequence[Any]) -> np.ndarray:
    """The position of each value among `levels`; -1 if it is missing or not among them."""
    codes, present = pd.factorize(values)
    positions = {level: position for position, level in enumerate(levels)}
    return np.array([*(positions.get(level, -1) for level in present.tolist()), -1])[codes]


@dataclass(frozen=True)
class Features:
    numbers: np.ndarray | sparse.csc_array
    """The numeric columns, NaN where missing. A private copy, free to be overwritten."""
    codes: list[np.ndarray]
    """Each categorical column's levels by number, -1 where missing or unseen."""


@dataclass(frozen=True)
class Schema:
    """Which columns of the training table were numbers, and the levels of the others."""

    names: list[Hashable]
    numeric: list[int]
    levels: dict[int, list[Any]]

    @classmethod
    def learn(cls, table: Table, skip: Sequence[int]) -> tuple["Schema", Features]:
        """The schema of every column but those in `skip`, and the table read by it."""
        names = column_names(table)
        numeric, levels, codes = [], {}, []
        for position, name in enumerate(names):
            if position in skip:
                continue
            if not isinstance(table, pd.DataFrame) or _is_numeric(column(table, position), name):
                numeric.append(position)
            else:
                coded, levels[position] = factorize(column(table, position))
                codes.append(coded.astype(np.int32))
        schema = cls(names, numeric, levels)
        return schema, Features(schema._numbers(table), codes)

    def read(self, table: Table) -> Features:
        codes = []
        for position, levels in self.levels.items():
            values = column(table, position)
            codes.append(encode(values, levels))
            # An unseen level is skipped, but a whole column of them may just have changed type.
            if (
                codes[-1].max() < 0
                and _are_numbers(values)
                and isinstance(levels[0] if levels else 0, str)
            ):
                raise InputError(
                    f"Column {self.names[position]!r} held text in training and now holds numbers. "
                    "Give it the same type in both."
                )
        return Features(self._numbers(table), codes)

    def _numbers(self, table: Table) -> np.ndarray | sparse.csc_array:
        if isinstance(table, np.ndarray):
            return table.take(self.numeric, axis=1).astype(float, copy=False)
        if not isinstance(table, pd.DataFrame):
            return table[:, self.numeric]
        numbers = np.empty((len(table), len(self.numeric)), order="F")
        for index, position in enumerate(self.numeric):
            try:
                numbers[:, index] = column(table, position).to_numpy(float, na_value=np.nan)
            except ValueError as error:
                raise InputError(
                    f"Column {self.names[position]!r} held numbers in training and now does not "
                    f"({error}). Give it the same type in both."
                ) from error
        return numbers


def _are_numbers(values: Any) -> bool:
    return pd.api.types.is_numeric_dtype(values) and not pd.isna(values).all()


def _is_numeric(values: pd.Series, name: Hashable) -> bool:
    kind = pd.api.types.infer_dtype(values, skipna=True)
    if kind in _TIMES or kind == "complex":
        raise InputError(
            f"Column {name!r} holds {kind} values. Turn it into real numbers or text, or drop it."
        )
    if kind.startswith("mixed") and not all(map(pd.api.types.is_hashable, values)):
        raise TypeError(
            f"Column {name!r} holds lists or the like: each argument must be a string or a number."
        )
    if values.attrs.get("all_text"):
        return pd.to_numeric(values[values != "nan"], errors="coerce").notna().all()
    return kind in _NUMBERS
