"""The discretisation of Calders and Verwer: numbers into quartiles, rare categories pooled."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from analysis.core.errors import InputError
from analysis.learners.features import Features, Schema, Table, as_table, column, column_names
from analysis.learners.sensitive import Sensitive, locate

POOLED = "(rare)"
MAX_NUMERIC_LEVELS = 20
"""Numbers with no more distinct values than this can serve as categories without cutting."""


def tally(values: np.ndarray, weight: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values in order, NaN left out, and the weight on each."""
    codes, distinct = pd.factorize(values, sort=True)
    return distinct, np.bincount(codes + 1, weight, minlength=1)[1:]


def quartile_cuts(distinct: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The sorted values at positions ⌊n·k/4⌋, less any that would leave a bin empty."""
    positions = counts.sum() * np.array([0.25, 0.5, 0.75])
    at = np.unique(np.searchsorted(counts.cumsum(), positions, side="right"))
    return distinct[at[at < len(distinct) - 1]]


def bin_codes(values: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Each value's bin, the lower one for a value on a cut; -1 where missing."""
    return np.where(np.isnan(values), -1, np.searchsorted(cuts, values))


class CaldersVerwerDiscretizer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Cut numeric columns at their quartiles, and pool levels of at most `rare` rows.

    A DataFrame comes back as a DataFrame of categories, and an array as level numbers. Missing
    values stay missing. An unseen level joins the pool, or is missing if nothing was pooled.

    Parameters
    ----------
    rare : int, default=50
        Levels with at most this many rows are pooled into one.
    sensitive : str, int or a list of them, optional
        Columns to leave as they are, by name or position, so that no group is merged away.

    Attributes
    ----------
    cuts_ : list of arrays
        Where each numeric column is cut.
    """

    def __init__(self, *, rare: int = 50, sensitive: Sensitive | None = None) -> None:
        self.rare = rare
        self.sensitive = sensitive

    def fit(self, X: Any, y: Any = None) -> Self:
        table = self._dense_table(X, reset=True)
        names = column_names(table)
        self._positions = [] if self.sensitive is None else locate(names, self.sensitive)
        self._schema, features = Schema.learn(table, skip=self._positions)
        self.cuts_ = [quartile_cuts(*tally(values)) for values in features.numbers.T]
        self._common = [np.bincount(codes + 1)[1:] > self.rare for codes in features.codes]
        return self

    def transform(self, X: Any) -> pd.DataFrame | np.ndarray:
        check_is_fitted(self)
        table = self._dense_table(X, reset=False)
        columns = self._categories(table, self._schema.read(table))
        if not isinstance(X, pd.DataFrame):
            columns = {at: np.where(c.codes < 0, np.nan, c.codes) for at, c in columns.items()}
        columns |= {at: pd.Series(column(table, at)).array for at in self._positions}
        frame = pd.DataFrame(dict(sorted(columns.items())))
        if not isinstance(X, pd.DataFrame):
            return frame.to_numpy()
        return frame.set_axis(X.columns, axis="columns").set_axis(X.index)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _dense_table(self, X: Any, reset: bool) -> Table:
        table = as_table(X)
        validate_data(self, table, reset=reset, skip_check_array=True)
        if not isinstance(table, pd.DataFrame | np.ndarray):
            raise InputError("The discretiser does not take sparse input. Pass X.toarray().")
        return table

    def _categories(self, table: Table, features: Features) -> dict[int, Any]:
        columns = {}
        numeric = zip(self._schema.numeric, features.numbers.T, self.cuts_, strict=True)
        for at, values, cuts in numeric:
            labels = [f"<= {cut}" for cut in cuts] + [f"> {cuts[-1]}" if len(cuts) else "all"]
            columns[at] = pd.Categorical.from_codes(bin_codes(values, cuts), labels)
        categorical = zip(self._schema.levels.items(), features.codes, self._common, strict=True)
        for (at, levels), codes, common in categorical:
            common = common & np.array([level != POOLED for level in levels], dtype=bool)
            labels = [level for level, keep in zip(levels, common, strict=True) if keep]
            pool = -1 if common.all() else len(labels)
            pooled = np.append(np.where(common, common.cumsum() - 1, pool), pool)[codes]
            pooled[np.asarray(pd.isna(column(table, at)))] = -1
            columns[at] = pd.Categorical.from_codes(pooled, labels + [POOLED] * (pool >= 0))
        return columns
