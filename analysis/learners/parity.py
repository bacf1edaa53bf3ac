"""Thresholds that give every group the same rate of positive decisions."""

import numpy as np
from scipy.special import expit

from analysis.learners.objective import Sample

_RATES = np.linspace(0, 1, 2001)
_TOLERANCE = 0.005


class _Ranking:
    """Every threshold that parts one group's rows differently, from accepting none to all.

    Beside each are the rate that it accepts, and the correct decisions that the model expects to
    gain over accepting none. Counting correct labels instead would fit the thresholds to noise.
    """

    def __init__(self, scores: np.ndarray, weight: np.ndarray) -> None:
        order = np.argsort(-scores)
        ranked, weight = scores[order], weight[order]
        # Scores that differ only by rounding are one score: no threshold can part them reliably.
        ends = np.append(np.flatnonzero(ranked[:-1] - ranked[1:] > 1e-9), len(ranked) - 1)
        between = (ranked[ends[:-1]] + ranked[ends[:-1] + 1]) / 2
        top, bottom = max(ranked[0] + 1, 0), min(ranked[-1] - 1, 0)
        self.thresholds = np.concatenate([[top], between, [bottom]])
        self.rates = np.append(0, weight.cumsum()[ends]) / weight.sum()
        self.gains = np.append(0, (weight * (2 * expit(ranked) - 1)).cumsum()[ends])

    def nearest(self, rates: np.ndarray) -> np.ndarray:
        """For each rate, the index of the threshold that comes closest to it."""
        return np.searchsorted((self.rates[:-1] + self.rates[1:]) / 2, rates)


def parity_thresholds(scores: np.ndarray, sample: Sample) -> np.ndarray:
    """The thresholds, one a group, with a common rate of acceptance and the best expected accuracy.

    Rates count as equal within half a point, or within one row of the smallest group.
    """
    members = [sample.group == group for group in range(len(sample.sizes))]
    rankings = [_Ranking(scores[rows], sample.weight[rows]) for rows in members]
    cuts = [(ranking, ranking.nearest(_RATES)) for ranking in rankings]
    gaps = np.ptp([ranking.rates[at] for ranking, at in cuts], axis=0)
    gains = np.sum([ranking.gains[at] for ranking, at in cuts], axis=0)
    one_row = min(sample.weight.min(), 1) / sample.sizes.min()
    best = np.where(gaps <= max(_TOLERANCE, one_row), gains, -np.inf).argmax()
    return np.array([ranking.thresholds[at[best]] for ranking, at in cuts])
