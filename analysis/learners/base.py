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
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from analysis.core.errors import InputError, listed
from analysis.learners.features import (
    Features,
    Schema,
    Table,
    as_table,
    checked_weights,
    column_names,
)
from analysis.learners.objective import Sample
from analysis.learners.sensitive import (
    MAX_GROUPS,
    Sensitive,
    locate,
    read_groups,
    subject,
    with_placeholders,
)


class Learner(ClassifierMixin, BaseEstimator, ABC):
    """A binary classifier whose sensitive features are columns of X.

    Every learner takes these parameters, and has these attributes once it is fitted.

    Parameters
    ----------
    sensitive : str, int or a list of them
        The column of X that holds the groups, by name or position. Several columns are crossed:
        each combination of their values is a group. There may be up to 100 groups.
    blind : bool, default=False
        Use the sensitive columns only to fit. Predictions then do not depend on them, and X may
        come with or without them. A method that cannot be blind raises an error when fitted.
    nonlinear : bool, default=False
        Give each numeric feature a fitted shape. The logistic learners add a smooth curve and
        steps to its straight line, and naive Bayes cuts it at those steps as well as its quartiles.

    Attributes
    ----------
    classes_ : array
        The two labels, sorted.
    groups_ : array
        The groups, sorted. With several sensitive columns, each group is a tuple.
    """

    sensitive: Sensitive | None
    blind: bool
    nonlinear: bool
    _is_baseline = False

    @abstractmethod
    def _fit(self, features: Features, sample: Sample) -> None: ...

    @abstractmethod
    def _log_odds(self, features: Features, group: np.ndarray) -> np.ndarray: ...

    def _check_parameters(self) -> None:
        for name in ("blind", "nonlinear"):
            if not isinstance(value := getattr(self, name), bool | np.bool_):
                raise InputError(f"{name} must be True or False, not {value!r}.")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a DataFrame, array or sparse matrix. A weight of 2 counts a row twice."""
        self._check_parameters()
        table = as_table(X)
        validate_data(self, table, skip_check_array=True)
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
        self._schema, features = Schema.learn(table, skip=self._positions)
        self._fit(features, Sample(labels, weight, group))
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The log-odds of `classes_[1]`."""
        check_is_fitted(self)
        table = as_table(X)
        if not self._decides_by_group:
            table = with_placeholders(table, self._schema.names, self._positions)
        validate_data(self, table, reset=False, skip_check_array=True)
        return self._log_odds(self._schema.read(table), self._read_groups(table))

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, in the order of `classes_`."""
        log_odds = self.decision_function(X)
        return expit(np.column_stack([-log_odds, log_odds]))

    def predict(self, X: Any) -> np.ndarray:
        """The more probable class."""
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = True
        return tags

    @property
    def _ignores_groups(self) -> bool:
        """Whether even the fit takes no notice of the groups."""
        return not self._positions

    @property
    def _decides_by_group(self) -> bool:
        return not (self.blind or self._ignores_groups)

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
        self._positions = [] if self.sensitive is None else locate(names, self.sensitive)
        if self.sensitive is None and not self._is_baseline:
            self._object_to_no_sensitive()
        if self._ignores_groups:
            self.groups_ = np.array([None])
            return np.zeros(table.shape[0], dtype=np.intp)
        group, levels = read_groups(table, self._positions)
        columns = subject(table, self._positions)
        if np.inf in levels or -np.inf in levels:
            raise InputError(f"{columns} holds inf, which is not a group. Mend those rows.")
        if len(levels) == 1 and not self._is_baseline:
            raise InputError(
                f"{columns} has only one group, {listed(levels)}, so there is no gap to close. "
                "Train on rows from at least two groups."
            )
        if len(levels) > MAX_GROUPS:
            raise InputError(
                f"{columns} has {len(levels):,} distinct values, and the limit is {MAX_GROUPS} "
                "groups. Cut it into a few groups first, with pandas.cut for example."
            )
        self.groups_ = np.fromiter(levels, dtype=object)
        return group

    def _object_to_no_sensitive(self) -> None:
        message = f"{type(self).__name__} needs sensitive=, the name or position of a column of X"
        if hasattr(self, "feature_names_in_"):
            raise InputError(f"{message}: one of {listed(self.feature_names_in_.tolist())}.")
        # scikit-learn requires that an estimator built with no arguments can fit a bare array.
        warnings.warn(f"{message}. Without it, this fit removes no bias.", stacklevel=4)

    def _read_groups(self, table: Table) -> np.ndarray:
        if not self._decides_by_group:
            return np.zeros(table.shape[0], dtype=np.intp)
        group, levels = read_groups(table, self._positions)
        known = {level: number for number, level in enumerate(self.groups_)}
        if unseen := [level for level in levels if level not in known]:
            raise InputError(
                f"{subject(table, self._positions)} has groups unseen in training: "
                f"{listed(unseen)}. The model knows {listed(known)}. Train on every group, or "
                "merge the rare ones."
            )
        return np.array([known[level] for level in levels])[group]
