"""Naive Bayes as counts, and Calders and Verwer's way to parity (equation 10, Figure 2)."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from analysis.learners.objective import Sample

DELTA = 0.01  # the step of Figure 2
_CLASS_PRIOR = 0.5
_SMALLEST_SHIFT, _LARGEST_SHIFT = 0.002, 0.25
_SHORTEST_STRIDE = 0.02
_ROUNDING = 1e-9
EVERY_ROW = slice(None)


class Category(NamedTuple):
    """A feature's level in `rows` (-1 where missing). Any other row has the level `elsewhere`."""

    codes: np.ndarray
    levels: int
    rows: np.ndarray | slice = EVERY_ROW
    elsewhere: int | None = None


class Counts:
    """Naive Bayes on coded features, with one set of feature tables for all groups or for each.

    `prior` holds each group's log-odds, and `tables` each feature's log-likelihood ratios by set
    and level, followed by a zero for a missing value.
    """

    def __init__(self, categories: Iterable[Category], sample: Sample, per_group: bool) -> None:
        self._per_group = per_group
        weights = sample.weight * np.array([1 - sample.y, sample.y])
        self.classes = np.array([np.bincount(sample.group, weight) for weight in weights])
        totals = self.classes if per_group else self.classes.sum(axis=1, keepdims=True)
        self.tables = [self._table(feature, sample, weights, totals) for feature in categories]
        if per_group:
            self.prior = _log_ratio(self.classes + _CLASS_PRIOR)
        else:
            # The group is then one more feature.
            self.prior = _log_ratio(totals + _CLASS_PRIOR) + _smoothed_log_ratio(self.classes)

    def evidence(self, categories: Iterable[Category], group: np.ndarray) -> np.ndarray:
        """What the features add to each row's prior log-odds."""
        sets = group if self._per_group else np.zeros_like(group)
        evidence, common = np.zeros(len(group)), np.zeros(len(self.prior))
        for (codes, _, rows, elsewhere), table in zip(categories, self.tables, strict=True):
            if elsewhere is not None:
                common += table[:, elsewhere]
                table = table - table[:, [elsewhere]]
            evidence[rows] += table[sets[rows], codes]
        return evidence + common[group]

    def _table(
        self, feature: Category, sample: Sample, weights: np.ndarray, totals: np.ndarray
    ) -> np.ndarray:
        codes, levels, rows, elsewhere = feature
        sets, width = totals.shape[1], levels + 1
        cells = codes % width + (sample.group[rows] * width if self._per_group else 0)
        counts = np.array([np.bincount(cells, w[rows], sets * width) for w in weights], dtype=float)
        counts = counts.reshape(2, sets, width)
        if elsewhere is not None:
            counts[..., elsewhere] += np.maximum(totals - counts.sum(axis=2), 0)
        table = np.zeros((sets, width))
        if levels:
            table[:, :-1] = _smoothed_log_ratio(counts[..., :-1])
        return table


def _log_ratio(by_class: np.ndarray) -> np.ndarray:
    return np.log(by_class[1]) - np.log(by_class[0])


def _smoothed_log_ratio(counts: np.ndarray) -> np.ndarray:
    """ln Pr[level | 1] / Pr[level | 0], from counts by class with 1/levels added to each."""
    counts = counts + 1 / counts.shape[-1]
    return _log_ratio(counts / counts.sum(axis=-1, keepdims=True))


class _Group:
    """One group's prior log-odds during Figure 2, and the decisions that follow from them."""

    def __init__(self, prior: float, evidence: np.ndarray, weight: np.ndarray) -> None:
        order = evidence.argsort()
        self.size = float(weight.sum())
        self._evidence = evidence[order].tolist()
        self._above = [*weight[order[::-1]].cumsum()[::-1].tolist(), 0.0]
        self.decide(float(prior))

    def decide(self, prior: float) -> None:
        self.prior = prior
        self.accepted = self._above[bisect_right(self._evidence, -prior)]
        self.rate = self.accepted / self.size

    def count(self, sign: int) -> float:
        """N(Y, S) for this group, with Y = 1 if the sign is positive."""
        share = (1 + math.tanh(sign * self.prior / 2)) / 2
        return (self.size + 2 * _CLASS_PRIOR) * share - _CLASS_PRIOR

    def shift(self, sign: int, moved: float) -> float:
        """The change in log-odds, toward the class with this sign, from moving counts to it.

        It is kept within bounds, so no count turns negative and every move makes headway.
        """
        gaining, losing = self.count(sign) + _CLASS_PRIOR, self.count(-sign) + _CLASS_PRIOR
        shift = _LARGEST_SHIFT
        if moved < losing and gaining > 0:
            shift = math.log1p(moved / gaining) - math.log1p(-moved / losing)
        return min(max(shift, _SMALLEST_SHIFT), _LARGEST_SHIFT)


def _equalise(groups: list[_Group], positives: float, delta: float) -> None:
    """Figure 2: move counts between the classes until the favoured group is favoured no more.

    A step that would fling a small group well past parity is taken back and shortened.
    """
    low, high = sorted(groups, key=lambda group: group.rate)
    total, stride = low.size + high.size, 1.0
    while (gap := high.rate - low.rate) > _ROUNDING:
        excess = (low.accepted + high.accepted - positives) / total
        if abs(excess) <= _ROUNDING:
            # The figure settles a tie against class 1; settle it against the rarer class, which
            # does not depend on the coding. If neither is rarer, both groups move.
            excess = 0.5 - positives / total
        up = low.shift(1, delta * max(high.count(-1), 0)) if excess <= _ROUNDING else 0
        down = high.shift(-1, delta * max(low.count(1), 0)) if excess >= -_ROUNDING else 0
        before = low.prior, high.prior
        low.decide(low.prior + stride * up)
        high.decide(high.prior - stride * down)
        overshoot = low.rate - high.rate
        finest = stride < _SHORTEST_STRIDE
        if overshoot > max(delta / 2, gap + _ROUNDING if finest else 0):
            low.decide(before[0])
            high.decide(before[1])
            if finest:
                return  # tied rows jump together, and this side of the jump is nearer to parity
            stride /= 2


def equalised_counts(categories: Sequence[Category], sample: Sample, delta: float) -> Counts:
    """CV2NB: a model for each group, with the priors of two groups moved to parity."""
    counts = Counts(categories, sample, per_group=True)
    if len(sample.sizes) == 2:
        evidence = counts.evidence(categories, sample.group)
        groups = [
            _Group(prior, evidence[sample.group == at], sample.weight[sample.group == at])
            for at, prior in enumerate(counts.prior)
        ]
        _equalise(groups, float(counts.classes[1].sum()), delta)
        counts.prior = np.array([group.prior for group in groups])
    return counts
