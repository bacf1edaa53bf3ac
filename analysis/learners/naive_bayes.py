"""Naive Bayes, and the two-naive-Bayes method of Calders and Verwer (equation 10, Figure 2)."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from numbers import Real
from typing import NamedTuple

import numpy as np
from sklearn.utils import Tags

from analysis.core.errors import InputError, listed
from analysis.learners.base import Learner
from analysis.learners.discretizer import MAX_NUMERIC_LEVELS, bin_codes, quartile_cuts, tally
from analysis.learners.features import Features, Sensitive
from analysis.learners.objective import Sample

_CLASS_PRIOR = 0.5
_SMALLEST_SHIFT, _LARGEST_SHIFT = 0.002, 0.25
_SHORTEST_STRIDE = 0.02
_ROUNDING = 1e-9
_EVERY_ROW = slice(None)


class Category(NamedTuple):
    """A feature's level in `rows` (-1 where missing). Any other row has the level `elsewhere`."""

    codes: np.ndarray
    levels: int
    rows: np.ndarray | slice = _EVERY_ROW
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


class NaiveBayesLearner(Learner):
    def solve(self, categories: list[Category], sample: Sample) -> Counts:
        """This learner's model of features that are already coded."""
        return Counts(categories, sample, per_group=False)

    def _check_parameters(self) -> None:
        pass

    def _fit(self, features: Features, sample: Sample) -> None:
        self._cuts = []
        total = sample.weight.sum()
        for rows, values in _numeric_columns(features):
            weight = sample.weight[rows]
            if len(values) < len(sample.y):
                values, weight = np.append(values, 0), np.append(weight, total - weight.sum())
            distinct, counts = tally(values, weight)
            self._cuts.append(_cuts(distinct, counts))
        self._counts = self.solve(list(self._categories(features)), sample)

    def _log_odds(self, features: Features, group: np.ndarray) -> np.ndarray:
        return self._counts.prior[group] + self._counts.evidence(self._categories(features), group)

    def _categories(self, features: Features) -> Iterator[Category]:
        for (rows, values), cuts in zip(_numeric_columns(features), self._cuts, strict=True):
            zero = None if isinstance(rows, slice) else int(np.searchsorted(cuts, 0))
            yield Category(bin_codes(values, cuts), len(cuts) + 1, rows, zero)
        for codes, levels in zip(features.codes, self._schema.levels.values(), strict=True):
            yield Category(codes, len(levels))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _cuts(distinct: np.ndarray, counts: np.ndarray) -> np.ndarray:
    if len(distinct) > MAX_NUMERIC_LEVELS:
        return quartile_cuts(distinct, counts)
    return (distinct[:-1] + distinct[1:]) / 2


def _numeric_columns(features: Features) -> Iterator[tuple[np.ndarray | slice, np.ndarray]]:
    """Each column's stored rows and their values. A sparse column's other rows are zero."""
    numbers = features.numbers
    if isinstance(numbers, np.ndarray):
        yield from ((_EVERY_ROW, values) for values in numbers.T)
    else:
        for start, end in zip(numbers.indptr[:-1], numbers.indptr[1:], strict=True):
            yield numbers.indices[start:end], numbers.data[start:end]


class NaiveBayesBaseline(NaiveBayesLearner):
    """The paper's NB, or with `drop_sensitive=True` its NBns. Features as in `TwoNaiveBayes`."""

    _is_baseline = True

    def __init__(self, *, sensitive: Sensitive = None, drop_sensitive: bool = False) -> None:
        self.sensitive = sensitive
        self.drop_sensitive = drop_sensitive

    @property
    def _ignores_groups(self) -> bool:
        return self.drop_sensitive or super()._ignores_groups


class TwoNaiveBayes(NaiveBayesLearner):
    """CV2NB: naive Bayes in each of two groups, with priors moved until their decisions match.

    Text and categorical columns are categories, as are numeric columns of up to 20 values; other
    numeric columns are cut at their quartiles. Missing values and unseen levels are skipped.

    Parameters
    ----------
    sensitive : str or int
        The column of X that holds the two groups, by name or position.
    delta : float, default=0.01
        The step Δ of the paper's Figure 2.

    Attributes
    ----------
    classes_, groups_ : the two labels and the two groups, sorted.
    """

    def __init__(self, *, sensitive: Sensitive = None, delta: float = 0.01) -> None:
        self.sensitive = sensitive
        self.delta = delta

    def _check_parameters(self) -> None:
        if not (isinstance(self.delta, Real) and 0 < self.delta < 1):
            raise InputError(f"delta must lie between 0 and 1, not {self.delta!r}.")

    def _fit(self, features: Features, sample: Sample) -> None:
        if len(self.groups_) > 2:
            raise InputError(
                f"TwoNaiveBayes needs exactly two groups, and the sensitive column has "
                f"{len(self.groups_)}: {listed(self.groups_.tolist())}. Merge them into two, or "
                "use PrejudiceRemover, which takes more."
            )
        super()._fit(features, sample)

    def solve(self, categories: list[Category], sample: Sample) -> Counts:
        counts = Counts(categories, sample, per_group=True)
        if len(sample.sizes) == 2:
            evidence = counts.evidence(categories, sample.group)
            groups = [
                _Group(prior, evidence[sample.group == at], sample.weight[sample.group == at])
                for at, prior in enumerate(counts.prior)
            ]
            _equalise(groups, float(counts.classes[1].sum()), self.delta)
            counts.prior = np.array([group.prior for group in groups])
        return counts
