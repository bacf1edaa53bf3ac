"""The learners as debiasing methods: from counts per display to a preference matrix.

A matrix is equation 2 of the stability paper applied to a learner's predictions,
Σ Pr[S=s]·Pr[Y=1|X, s], averaged with its mirror image so that M + Mᵀ = 1. Resampling refits it
hundreds of times, so the design is built once and handed straight to the learner's `solve`.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from analysis.core.comparisons import Displays
from analysis.core.errors import NotEstimableError
from analysis.core.graph import components
from analysis.learners.counts import Category
from analysis.learners.design import design_matrix
from analysis.learners.logistic import (
    LogisticBaseline,
    LogisticLearner,
    PrejudiceRemover,
    UnfairnessHater,
)
from analysis.learners.naive_bayes import (
    NaiveBayesBaseline,
    NaiveBayesLearner,
    TwoNaiveBayes,
)
from analysis.learners.objective import Sample
from analysis.learners.pairs import Sides

MAX_ITEMS = 500
LEARNERS: dict[str, Callable[..., Any]] = {
    "pr": PrejudiceRemover,
    # At its default η of 0.01 it could not be told from its control, lr.
    "uh": partial(UnfairnessHater, 0.1),
    "cv2nb": TwoNaiveBayes,
    "lr": LogisticBaseline,
    "nb": NaiveBayesBaseline,
}


def matrix_fitter(
    method: str, displays: Displays
) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """A function from left wins and answers per display to Pr(row preferred to column).

    It gives NaN for an item with no answers, and for two items that no chain of displays links.
    """
    items = len(displays.items)
    shown, codes = np.unique([displays.left, displays.right], return_inverse=True)
    if len(shown) > MAX_ITEMS:
        raise NotEstimableError(
            f"The method {method} takes up to {MAX_ITEMS} items, and there are {len(shown):,}. "
            "Use the method model."
        )
    left, right = codes.reshape(2, -1)
    sides = Sides.of(
        Displays(tuple(displays.items[at] for at in shown), left, right, displays.cues)
    )
    component = components(left, right, len(shown), strong=False)
    linked = component[:, None] == component
    learner = LEARNERS[method]()
    model_type = _LogisticModel if isinstance(learner, LogisticLearner) else _NaiveBayesModel
    cue = sides.cue + 1 if model_type is _LogisticModel else sides.has_cue()
    models: dict[bytes, _LogisticModel | _NaiveBayesModel] = {}

    def fit(wins: np.ndarray, totals: np.ndarray) -> np.ndarray:
        matrix = np.where(np.eye(items), 0.5, np.nan)
        if not totals.any():
            return matrix
        weight = np.concatenate([totals, totals])
        y = np.concatenate([wins, totals - wins]) / np.where(weight > 0, weight, 1)
        # A resample may lack a whole kind of display. Its rows weigh nothing in any group.
        present = np.bincount(cue, weight) > 0
        sample = Sample(y, weight, np.maximum(present.cumsum() - 1, 0)[cue])
        if (key := present.tobytes()) not in models:
            models[key] = model_type(learner, sides, len(shown), sample)
        shares = sample.sizes / sample.sizes.sum()
        preferred = np.tensordot(shares, expit(models[key].log_odds(sample)), axes=1)
        answered = np.bincount(sides.item, weight) > 0
        known = linked & answered & answered[:, None]
        matrix[shown[:, None], shown] = np.where(known, (1 + preferred - preferred.T) / 2, np.nan)
        np.fill_diagonal(matrix, 0.5)
        return matrix

    return fit


class _LogisticModel:
    def __init__(self, learner: LogisticLearner, sides: Sides, items: int, sample: Sample) -> None:
        groups = len(sample.sizes)
        self._learner, self._items = learner, items
        self._design = design_matrix(sides.signed(items), [], sample.group, groups, intercept=True)
        self._by_group = design_matrix(np.empty((groups, 0)), [], np.arange(groups), groups, True)
        self._start: np.ndarray | None = None

    def log_odds(self, sample: Sample) -> np.ndarray:
        """Indexed by group, item and other item."""
        weights = self._learner.solve(self._design, sample, self._start)
        if self._start is None:
            self._start = weights
        utilities, rest = weights[: self._items], weights[self._items :]
        return (self._by_group @ rest)[:, None, None] + (utilities[:, None] - utilities)


class _NaiveBayesModel:
    def __init__(self, learner: NaiveBayesLearner, sides: Sides, items: int, _: Sample) -> None:
        self._learner = learner
        self._features = [Category(sides.item, items), Category(sides.other, items)]

    def log_odds(self, sample: Sample) -> np.ndarray:
        """Indexed by group, item and other item."""
        counts = self._learner.solve(self._features, sample)
        item, other = (table[:, :-1] for table in counts.tables)
        return counts.prior[:, None, None] + item[:, :, None] + other[:, None, :]
