"""Least squares of the choice on features of the display, optionally within strata of displays."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from analysis.core.codes import joint_codes
from analysis.core.comparisons import Comparisons, Displays
from analysis.core.cues import Cue
from analysis.inference.least_squares import Edges, NormalEquations
from analysis.inference.sandwich import Estimate, unit_scores

# In answers per item. It keeps rarely shown items, and disconnected ones, near the middle.
SCORE_RIDGE = 1.0


@dataclass(frozen=True)
class Strata:
    """Groups of displays that ask the same question. Arrays have one entry per display."""

    index: NDArray
    mirrored: NDArray
    """−1 where the display shows its stratum's items the other way round, otherwise +1. It is 0
    for an item against itself, whose chance without cues is known to be one half."""
    totals: NDArray
    """Answers; zero for displays that take no part."""
    feature: NDArray
    """What is compared within each stratum."""

    @classmethod
    def holding(
        cls, fixed: Iterable[Cue], displays: Displays, totals: NDArray, feature: NDArray
    ) -> "Strata":
        """Displays of the same pair, with each of the `fixed` cues on the same item."""
        mirrored = np.sign(displays.right - displays.left).astype(np.int8)
        keys = [
            np.where(mirrored < 0, other, one) + 1
            for cue in fixed
            for one, other in ((cue.left, cue.right), (cue.right, cue.left))
        ]
        index = joint_codes(displays.pair, keys) if keys else displays.pair
        return cls(index, mirrored, totals, feature)

    @cached_property
    def sizes(self) -> NDArray:
        return np.bincount(self.index, self.totals)

    @cached_property
    def varies(self) -> NDArray:
        """Per stratum, whether it holds displays that differ in the feature."""
        shown = self.totals > 0
        index, oriented = self.index[shown], (self.mirrored * self.feature)[shown]
        one_value = np.zeros(len(self.sizes), dtype=oriented.dtype)
        one_value[index] = oriented
        varies = np.zeros(len(self.sizes), dtype=bool)
        varies[index[(oriented != one_value[index]) | (self.mirrored[shown] == 0)]] = True
        return varies

    @cached_property
    def matched(self) -> NDArray:
        """The displays that have another in their stratum to be compared with."""
        return (self.totals > 0) & self.varies[self.index]

    @property
    def parameters(self) -> int:
        """How many strata have a mean that must be fitted."""
        return int(self.varies.sum()) - len(np.unique(self.index[self.matched & ~self.paired]))

    @property
    def paired(self) -> NDArray:
        return self.mirrored != 0

    def mean(self, values: NDArray) -> NDArray:
        """Per display, its stratum's mean of a quantity that changes sign in the mirror."""
        sums = np.bincount(self.index, self.totals * self.mirrored * values)
        return self.mirrored * (sums / np.maximum(self.sizes, 1))[self.index]

    def centre(self, values: NDArray) -> NDArray:
        return np.where(self.matched, values - self.mean(values), 0)


def lean(answers: Comparisons) -> NDArray:
    """Per display, the share of answers for the left item, less one half."""
    return (answers.wins - answers.totals / 2) / np.maximum(answers.totals, 1)


class Regression:
    """One coefficient for each row of `features`. It is NaN where the other rows explain that."""

    def __init__(self, answers: Comparisons, features: NDArray, strata: Strata | None) -> None:
        baseline, parameters, outcome = 0.5, 0, lean(answers)
        if strata is not None:
            features = np.array([strata.centre(feature) for feature in features])
            baseline, parameters = 0.5 + strata.mean(outcome), strata.parameters
        weighted = features * answers.totals
        information = weighted @ features.T
        # Features may be in any units, such as votes beside a badge, so they are put on one scale.
        scale = np.sqrt(np.where(information.diagonal() > 1e-12, information.diagonal(), np.inf))
        scales = np.outer(scale, scale)
        inverse = np.linalg.pinv(information / scales, rtol=1e-10, hermitian=True)
        identified = np.diag(inverse @ (information / scales))
        self._answers, self._features, self._inverse = answers, features, inverse / scales
        self._baseline, self._parameters = baseline, parameters + round(identified.sum())
        self._solution = self._inverse @ (weighted @ outcome)
        self.coefficients = np.where(np.isclose(identified, 1), self._solution, np.nan)

    def estimate(self, row: int = 0) -> Estimate:
        """A coefficient with its error, which costs far more than the fit."""
        if np.isnan(self.coefficients[row]):
            return Estimate.missing()
        sensitivity = np.dot(self._inverse[row], self._features)
        fitted = self._baseline + np.dot(self._solution, self._features)
        scores = unit_scores(self._answers, sensitivity, fitted, self._parameters)
        return Estimate.of(self.coefficients[row], scores)


def item_scores(answers: Comparisons, values: NDArray) -> NDArray:
    """Scores whose differences, left less right, come closest to one value per display."""
    displays = answers.displays
    edges = Edges(displays.left, displays.right, len(answers.items))
    equations = NormalEquations(edges, answers.totals, displays.design[:0], ridge=SCORE_RIDGE)
    return equations.solve(answers.totals * values, tolerance=1e-4)[0]


def popularity(answers: Comparisons) -> NDArray:
    """Rough item scores on the probability scale, once the cues' average pull is taken out."""
    design, outcome = answers.displays.design, lean(answers)
    weighted = design * answers.totals
    pull = np.linalg.pinv(weighted @ design.T, hermitian=True) @ (weighted @ outcome)
    return item_scores(answers, outcome - np.dot(pull, design))


def gaps(answers: Comparisons, scores: NDArray) -> NDArray:
    return scores[answers.displays.left] - scores[answers.displays.right]


def cue_order(answers: Comparisons, cued: NDArray) -> tuple[NDArray, float]:
    """The order of items that the cue tends to follow, and the share of it that this explains.

    The share is near 0 for a cue drawn at random, and about ⅔ for one that always goes to the
    higher item.
    """
    scores, totals = item_scores(answers, cued), answers.totals
    if not (shown := totals @ np.abs(cued)):
        return scores, 0.0
    explained = totals @ (gaps(answers, scores) * cued) / shown
    items = np.count_nonzero(scores) or len(scores)
    return scores, float(explained - items * (totals @ totals) / answers.size**2)
