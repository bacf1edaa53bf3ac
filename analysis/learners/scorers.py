"""The measures as scikit-learn scorers, which find the groups in X."""

from dataclasses import dataclass
from typing import Any

from sklearn.pipeline import Pipeline

from analysis.core.errors import InputError, listed
from analysis.learners.features import as_table, column, column_names, locate
from analysis.learners.metrics import Outcomes, potential_prejudice

_GAINS = ("accuracy", "nmi")
_LOSSES = ("pi", "npi", "uei", "cv_score", "pi_over_mi", "potential_prejudice")


@dataclass(frozen=True)
class _Scorer:
    metric: str
    sensitive: str | int

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        table = as_table(X)
        groups = column(table, locate(column_names(table), self.sensitive))
        if self.metric == "potential_prejudice":
            if isinstance(estimator, Pipeline) and len(estimator) > 1:
                X = estimator[:-1].transform(X)
            return -float(potential_prejudice(X, self.sensitive).max())
        value = getattr(Outcomes(y, estimator.predict(X), groups, sample_weight), self.metric)()
        return value if self.metric in _GAINS else -value


def fairness_scorer(metric: str, sensitive: str | int) -> _Scorer:
    """A scorer for `scoring=`. Greater is better, so all but accuracy and nmi are negated.

    `potential_prejudice` scores the most telling feature that a Pipeline hands to its last step.
    """
    if metric not in _GAINS + _LOSSES:
        raise InputError(f"There is no metric {metric!r}. Choose from {listed(_GAINS + _LOSSES)}.")
    return _Scorer(metric, sensitive)
