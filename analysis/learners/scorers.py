"""The measures as scikit-learn scorers, which find the groups in X."""

from typing import Any, Self

from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest

from analysis.core.errors import InputError, listed
from analysis.learners.features import as_table, column_names
from analysis.learners.metrics import Outcomes, potential_prejudice
from analysis.learners.sensitive import Sensitive, locate, read_groups

_GAINS = ("accuracy", "nmi")
_LOSSES = ("pi", "npi", "uei", "cv_score", "equalized_odds", "pi_over_mi", "potential_prejudice")


class FairnessScorer:
    """What `fairness_scorer` returns.

    scikit-learn has no public base class for a scorer that reads X. The names here that begin with
    an underscore are those that its searches and its threshold tuner look for on any scorer.
    """

    def __init__(self, metric: str, sensitive: Sensitive) -> None:
        self.metric, self.sensitive = metric, sensitive
        self._sign = 1 if metric in _GAINS else -1
        self._kwargs: dict[str, Any] = {}
        self._weight_request: bool | str | None = True

    def __repr__(self) -> str:
        return f"fairness_scorer({self.metric!r}, {self.sensitive!r})"

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        table = as_table(X)
        groups, _ = read_groups(table, locate(column_names(table), self.sensitive))
        if self.metric == "potential_prejudice":
            if isinstance(estimator, Pipeline) and len(estimator) > 1:
                X = estimator[:-1].transform(X)
            return -float(potential_prejudice(X, self.sensitive, sample_weight=sample_weight).max())
        outcomes = Outcomes(y, estimator.predict(X), groups, sample_weight)
        return self._sign * getattr(outcomes, self.metric)()

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Under metadata routing, take the weights (the default), leave them, or use an alias."""
        self._weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=self._weight_request)
        return request

    def _accept_sample_weight(self) -> bool:
        return True

    def _score_func(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> float:
        if self.metric not in _GAINS:
            raise InputError(
                f"{self!r} reads the groups from X, and TunedThresholdClassifierCV gives a scorer "
                "only the labels. Tune the threshold for 'accuracy' or 'nmi', or use "
                "PrejudiceRemover(parity=True), which sets thresholds that close the gap."
            )
        return getattr(Outcomes(y_true, y_pred, None, sample_weight), self.metric)()


def fairness_scorer(metric: str, sensitive: Sensitive) -> FairnessScorer:
    """A scorer for `scoring=`. Greater is better, so all but accuracy and nmi are negated.

    It uses any sample weights that a search passes on, with or without metadata routing.

    Parameters
    ----------
    metric : str
        One of accuracy, nmi, pi, npi, uei, cv_score, equalized_odds, pi_over_mi, or
        potential_prejudice, which scores the most telling feature that a Pipeline hands to its
        last step.
    sensitive : str, int or a list of them
        The columns of X that hold the groups, as for `Learner`.
    """
    if metric not in _GAINS + _LOSSES:
        raise InputError(f"There is no metric {metric!r}. Choose from {listed(_GAINS + _LOSSES)}.")
    return FairnessScorer(metric, sensitive)
