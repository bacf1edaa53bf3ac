"""What every learner shares: its inputs, its checks, and predictions from log-odds."""

import warnings
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from analysis.core.errors import InputError, listed
from analysis.learners.features import (
    Features,
    Schema,
    Sensitive,
    Table,
    checked_table,
    checked_weights,
    column,
    column_names,
    encode,
    factorize,
    locate,
)
from analysis.learners.objective import Sample

MAX_GROUPS = 100


class Learner(ClassifierMixin, BaseEstimator, ABC):
    """A binary classifier whose sensitive feature is a column of X."""

    sensitive: Sensitive
    _is_baseline = False

    @abstractmethod
    def _fit(self, features: Features, sample: Sample) -> None: ...

    @abstractmethod
    def _log_odds(self, features: Features, group: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _check_parameters(self) -> None: ...

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a DataFrame, array or sparse matrix. A weight of 2 counts a row twice."""
        self._check_parameters()
        table = checked_table(self, X, reset=True)
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None.")
        y = y if isinstance(y, pd.Series) else column_or_1d(y, warn=True)
        check_consistent_length(table, y)
        weight = checked_weights(sample_weight, len(y))
        if not weight.all():
            kept = weight > 0
            table, y, weight = table[kept], y[kept], weight[kept]
        labels = self._learn_classes(y)
        group = self._learn_groups(table)
        self._schema, features = Schema.learn(table, skip=self._position)
        self._fit(features, Sample(labels, weight, group))
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The log-odds of `classes_[1]`."""
        check_is_fitted(self)
        table = checked_table(self, X, reset=False)
        return self._log_odds(self._schema.read(table), self._read_groups(table))

    def predict_proba(self, X: Any) -> np.ndarray:
        log_odds = self.decision_function(X)
        return expit(np.column_stack([-log_odds, log_odds]))

    def predict(self, X: Any) -> np.ndarray:
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = True
        return tags

    @property
    def _ignores_groups(self) -> bool:
        return self._position is None

    def _learn_classes(self, y: Any) -> np.ndarray:
        codes, classes = pd.factorize(y)
        if (codes < 0).any():
            raise InputError(f"y is missing (NaN) in {(codes < 0).sum():,} rows. Drop those rows.")
        classes = np.asarray(classes)
        if classes.dtype == object and not isinstance(classes[0], str):
            classes = np.array(classes.tolist())
        if len(classes) == 1:
            raise InputError(f"y has only one class, {listed(classes.tolist())}; two are needed.")
        if len(classes) > 2:
            check_classification_targets(np.asarray(y))
            raise InputError(
                f"Only binary classification is supported, and y has {len(classes)} classes: "
                f"{listed(classes.tolist())}. Merge them into two."
            )
        self.classes_, ranks = np.unique(classes, return_inverse=True)
        return ranks[codes].astype(float)

    def _learn_groups(self, table: Table) -> np.ndarray:
        names = column_names(table)
        self._position = None if self.sensitive is None else locate(names, self.sensitive)
        if self.sensitive is None and not self._is_baseline:
            self._object_to_no_sensitive()
        if self._ignores_groups:
            self.groups_ = np.array([None])
            return np.zeros(table.shape[0], dtype=np.intp)
        assert self._position is not None
        group, levels = factorize(column(table, self._position))
        subject = f"The sensitive column {names[self._position]!r}"
        _refuse_missing_groups(subject, group < 0)
        if np.inf in levels or -np.inf in levels:
            raise InputError(f"{subject} holds inf, which is not a group. Mend those rows.")
        if len(levels) == 1 and not self._is_baseline:
            raise InputError(
                f"{subject} has only one group, {listed(levels)}, so there is no gap to close. "
                "Train on rows from at least two groups."
            )
        if len(levels) > MAX_GROUPS:
            raise InputError(
                f"{subject} has {len(levels):,} distinct values, and the limit is {MAX_GROUPS} "
                "groups. Cut it into a few groups first, with pandas.cut for example."
            )
        self.groups_ = np.array(levels, dtype=object)
        return group

    def _object_to_no_sensitive(self) -> None:
        message = f"{type(self).__name__} needs sensitive=, the name or position of a column of X"
        if hasattr(self, "feature_names_in_"):
            raise InputError(f"{message}: one of {listed(self.feature_names_in_.tolist())}.")
        # scikit-learn requires that an estimator built with no arguments can fit a bare array.
        warnings.warn(f"{message}. Without it, this fit removes no bias.", stacklevel=4)

    def _read_groups(self, table: Table) -> np.ndarray:
        if self._ignores_groups:
            return np.zeros(table.shape[0], dtype=np.intp)
        assert self._position is not None
        values = column(table, self._position)
        group = encode(values, self.groups_.tolist())
        if (group < 0).any():
            subject = f"The sensitive column {self._schema.names[self._position]!r}"
            _refuse_missing_groups(subject, pd.isna(values))
            raise InputError(
                f"{subject} has groups unseen in training: "
                f"{listed(factorize(values[group < 0])[1])}. The model knows "
                f"{listed(self.groups_.tolist())}. Train on every group, or merge the rare ones."
            )
        return group


def _refuse_missing_groups(subject: str, missing: np.ndarray) -> None:
    if missing.any():
        raise InputError(
            f"{subject} is missing (NaN) in {missing.sum():,} rows. Drop those rows, or give them "
            "a group of their own."
        )
