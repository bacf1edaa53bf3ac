"""Least squares of the choice on features of the display, optionally within strata of displays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from analysis.core.comparisons import Comparisons, dense_codes
from analysis.core.graph import Laplacian
from analysis.effects.uncertainty import Estimate, participant_scores

# In answers per item. It keeps rarely shown items, and disconnected ones, near the middle.
SCORE_RIDGE = 1.0


@dataclass(frozen=True)
class Strata:
    """Groups of displays that ask the same question. Arrays have one entry per display."""

    index: NDArray
    mirrored: NDArray
    """−1 where the display shows its stratum's items the other way round, otherwise +1."""
    totals: NDArray
    """Answers; zero for displays that take no part."""

    @classmethod
    def of(cls, keys: NDArray, totals: NDArray, mirrored: NDArray | int = 1) -> "Strata":
        return cls(dense_codes(keys)[0], np.asarray(mirrored, np.int8), totals)

    @cached_property
    def ways(self) -> NDArray:
        """Per stratum, how many of its displays were shown."""
        return np.bincount(self.index, self.totals > 0).astype(np.int8)

    @cached_property
    def matched(self) -> NDArray:
        """The displays that have another in their stratum to be compared with."""
        return (self.totals > 0) & (self.ways[self.index] > 1)

    def mean(self, values: NDArray) -> NDArray:
        """Per display, its stratum's mean of a quantity that changes sign in the mirror."""
        sums = np.bincount(self.index, self.totals * self.mirrored * values)
        sizes = np.maximum(np.bincount(self.index, self.totals), 1)
        return self.mirrored * (sums / sizes)[self.index]

    def centre(self, values: NDArray) -> NDArray:
        return np.where(self.matched, values - self.mean(values), 0)


def lean(answers: Comparisons) -> NDArray:
    """Per display, the share of answers for the left item, less one half."""
    return (answers.wins - answers.totals / 2) / np.maximum(answers.totals, 1)


def regress(answers: Comparisons, features: NDArray, strata: Strata | None) -> list[Estimate]:
    """One coefficient per row of `features`; missing where the others explain that feature."""
    baseline, parameters = np.full(len(answers.displays), 0.5), 0
    if strata is not None:
        features = np.array([strata.centre(feature) for feature in features])
        baseline += strata.mean(lean(answers))
        parameters = int((strata.ways > 1).sum())
    information = (features * answers.totals) @ features.T
    inverse = np.linalg.pinv(information, rtol=1e-12, hermitian=True)
    identified = np.diag(inverse @ information)
    parameters += round(identified.sum())
    sensitivities = inverse @ features
    coefficients = sensitivities @ (answers.totals * lean(answers))
    fitted = baseline + coefficients @ features
    return [
        Estimate.from_scores(value, *participant_scores(answers, sensitivity, fitted, parameters))
        if known
        else Estimate.missing(answers.people)
        for value, sensitivity, known in zip(
            coefficients, sensitivities, np.isclose(identified, 1), strict=True
        )
    ]


def cue_features(answers: Comparisons) -> NDArray:
    """A row for position and a row for the badge, each +1 where it favours the left item."""
    return np.array([np.ones_like(answers.displays.badge), answers.displays.badge])


def item_scores(answers: Comparisons, values: NDArray) -> NDArray:
    """Scores whose differences, left less right, come closest to one value per display."""
    displays, ridge = answers.displays, np.full(len(answers.items), SCORE_RIDGE)
    graph = Laplacian(displays.left, displays.right, answers.totals, ridge)
    return graph.solve(answers.totals * values)


def popularity(answers: Comparisons) -> NDArray:
    """Rough item scores on the probability scale, once the cues' average pull is taken out."""
    cues, root = cue_features(answers), np.sqrt(answers.totals)
    pull = np.linalg.lstsq((cues * root).T, lean(answers) * root)[0]
    return item_scores(answers, lean(answers) - pull @ cues)


def gaps(answers: Comparisons, scores: NDArray) -> NDArray:
    return scores[answers.displays.left] - scores[answers.displays.right]


def cue_order(answers: Comparisons, cued: NDArray) -> tuple[NDArray, float]:
    """The order of items that the cue tends to follow, and the share of it that this explains.

    The share is near 0 for a cue drawn at random, and about ⅔ for one that always goes to the
    higher item.
    """
    scores = item_scores(answers, cued)
    explained = answers.totals @ (gaps(answers, scores) * cued) / (answers.totals @ cued**2)
    by_chance = len(answers.items) * (answers.totals @ answers.totals) / len(answers) ** 2
    return scores, float(explained - by_chance)
