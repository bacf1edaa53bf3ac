"""The learners fitted to a procedure's counts, and how each fit moves when the wins do.

These are the estimators of `analysis.learners` on `pair_design`, reached through their solvers, so
that a display's answers are one weighted row and scikit-learn need not be loaded. In each of them,
given the cue, the log-odds that an item wins is a term for the item plus a term for the other.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import expit

from analysis.debiasing.pairs import summing
from analysis.learners.counts import DELTA, Category, Counts, equalised_counts
from analysis.learners.design import design_matrix
from analysis.learners.objective import Objective, Sample, Term
from analysis.learners.pairs import Sides
from analysis.learners.penalties import MutualInformation, Unfairness
from analysis.learners.solver import minimise

_MAX_ITER = 1000


@dataclass(frozen=True)
class Mirrored:
    """Each display's wins and answers, from its left item's side and then from its right item's."""

    sides: Sides
    items: int
    wins: np.ndarray
    totals: np.ndarray

    def sample(self, cue: np.ndarray) -> Sample:
        """The rows, in groups by `cue`. A kind of display that has no answers is no group."""
        weight = np.tile(self.totals, 2)
        y = np.concatenate([self.wins, self.totals - self.wins]) / np.where(weight > 0, weight, 1)
        present = np.bincount(cue, weight) > 0
        return Sample(y, weight, np.maximum(present.cumsum() - 1, 0)[cue])


@dataclass(frozen=True)
class Fit:
    shares: np.ndarray
    """Pr[S=s]."""
    terms: np.ndarray
    """Indexed by role (the item, then the other), by s, and by item."""
    respond: Callable[[np.ndarray], np.ndarray]
    """From changes in the left wins (displays by draws) to changes in `terms`, draws last."""
    converged: bool = True


class Logistic:
    """A utility for each item and an intercept for each s, fitted with a penalty or without."""

    def __init__(
        self, data: Mirrored, penalty: Callable[[Sample], Term] | None = None, eta: float = 0
    ) -> None:
        self._items, self._hate = data.items, eta if penalty is Unfairness else 0
        self._sample = sample = data.sample(data.sides.cue + 1)
        groups = len(sample.sizes)
        self._design = design_matrix(data.sides.signed(data.items), [], sample.group, groups, True)
        self._by_group = design_matrix(np.empty((groups, 0)), [], np.arange(groups), groups, True)
        ridge = np.append(np.ones(self._design.shape[1] - 1), 0)
        objective = Objective(self._design, sample, ridge, penalty and penalty(sample), eta)
        self._weights, _, self._converged = minimise(objective, np.zeros(len(ridge)), _MAX_ITER)
        self._inverse = np.linalg.pinv(objective.hessian(self._weights), hermitian=True)

    def fit(self) -> Fit:
        sample, rows = self._sample, sparse.csr_array(self._design)
        # By the implicit function theorem, the weights move by the inverse Hessian times the change
        # in the gradient. A win adds its row to the gradient, and takes its mirror image's away.
        pull = _less_mirror(rows)
        # The hater's penalty depends on the labels too, through each group's rate of wins.
        members = summing(sample.group, len(sample.sizes), np.ones(len(sample.y)))
        mean_rows = (members * sample.weight @ rows).toarray() / sample.sizes[:, None]
        group_wins = _less_mirror(members.T).T

        def respond(noise: np.ndarray) -> np.ndarray:
            change = pull.T @ noise - self._hate * mean_rows.T @ (group_wins @ noise)
            return self._terms(self._inverse @ change)

        terms = self._terms(self._weights[:, None])[..., 0]
        return Fit(sample.sizes / sample.sizes.sum(), terms, respond, self._converged)

    def expected(self) -> tuple[np.ndarray, np.ndarray]:
        """Per display, the chance that the left item wins, and the leverage of one answer."""
        shown = len(self._sample.y) // 2
        chance = expit(self._design[:shown] @ self._weights)
        rows, leverage = sparse.csr_array(self._design), np.empty(shown)
        own, pull = rows[:shown], _less_mirror(rows)
        for start in range(0, shown, 4096):
            some = slice(start, start + 4096)
            leverage[some] = (own[some] * (pull[some] @ self._inverse)).sum(axis=1)
        return chance, leverage * chance * (1 - chance)

    def _terms(self, weights: np.ndarray) -> np.ndarray:
        utilities, intercepts = weights[: self._items], self._by_group @ weights[self._items :]
        item = utilities + intercepts[:, None]
        return np.stack([item, np.broadcast_to(-utilities, item.shape)])


def naive_bayes(data: Mirrored, per_group: bool) -> Fit:
    """NB, or with a model `per_group`, CV2NB."""
    sides, items = data.sides, data.items
    sample = data.sample(sides.has_cue())
    features = [Category(sides.item, items), Category(sides.other, items)]
    counts = (
        equalised_counts(features, sample, DELTA) if per_group else Counts(features, sample, False)
    )
    groups = len(sample.sizes)
    sets = groups if per_group else 1
    terms = np.array([np.broadcast_to(table[:, :-1], (groups, items)) for table in counts.tables])
    terms[0] += counts.prior[:, None]

    def log_ratio_slope(cell: np.ndarray, cells: int, levels: int) -> sparse.csr_array:
        """How the log of each cell's smoothed wins over its losses moves with the left wins."""
        wins, losses = (
            np.bincount(cell, sample.weight * share, cells) + 1 / levels
            for share in (sample.y, 1 - sample.y)
        )
        # At a count of zero the logarithm is far steeper than its rise to a count of one.
        slope = np.minimum(1 / np.array([wins, losses]), np.log1p(levels)).sum(axis=0)
        return _less_mirror(summing(cell, cells, slope[cell]).T).T

    offset = sample.group * items * per_group
    slopes = [log_ratio_slope(offset + codes, sets * items, items) for codes, *_ in features]
    group_slope = log_ratio_slope(sample.group, groups, groups)
    met = np.array(
        [
            np.bincount(sample.group * items + codes, sample.weight, groups * items)
            for codes, *_ in features
        ]
    ).reshape(2, groups, items)

    def respond(noise: np.ndarray) -> np.ndarray:
        change = np.array([slope @ noise for slope in slopes]).reshape(2, sets, items, -1)
        change = change.repeat(groups // sets, axis=1)
        if per_group:
            # Parity holds each group's median log-odds near zero, in steps that have no derivative.
            # Holding its mean still does the same smoothly.
            prior = -np.einsum("rgi,rgid->gd", met, change) / sample.sizes[:, None]
        else:
            prior = group_slope @ noise
        change[0] += prior[:, None]
        return change

    return Fit(sample.sizes / sample.sizes.sum(), terms, respond)


def _less_mirror(rows: sparse.sparray) -> sparse.csr_array:
    """Each display's row from the left item's side, less its row from the right item's."""
    rows, shown = sparse.csr_array(rows), rows.shape[0] // 2
    return rows[:shown] - rows[shown:]


CLASSIFIERS: dict[str, Callable[[Mirrored], Fit]] = {
    "pr": lambda data: Logistic(data, MutualInformation, 30).fit(),
    # At its default η of 0.01 the hater could not be told from its control, lr.
    "uh": lambda data: Logistic(data, Unfairness, 0.1).fit(),
    "cv2nb": partial(naive_bayes, per_group=True),
    "lr": lambda data: Logistic(data).fit(),
    "nb": partial(naive_bayes, per_group=False),
}
