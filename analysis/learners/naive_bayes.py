"""Naive Bayes, and the two-naive-Bayes method of Calders and Verwer (equation 10, Figure 2)."""

from collections.abc import Iterator
from numbers import Real

import numpy as np
from sklearn.utils import Tags

from analysis.core.errors import InputError, listed
from analysis.learners.base import Learner
from analysis.learners.counts import DELTA, EVERY_ROW, Category, Counts, equalised_counts
from analysis.learners.discretizer import MAX_NUMERIC_LEVELS, bin_codes, quartile_cuts, tally
from analysis.learners.features import Features
from analysis.learners.objective import Sample
from analysis.learners.sensitive import Sensitive
from analysis.learners.shapes import step_cuts


class NaiveBayesLearner(Learner):
    """A learner that counts the levels of each feature in each class.

    Text and categorical columns are categories, as are numeric columns of up to 20 values. Other
    numeric columns are cut at their quartiles. Missing values and unseen levels are skipped.
    """

    def _count(self, categories: list[Category], sample: Sample) -> Counts:
        """This learner's model of features that are already coded."""
        return Counts(categories, sample, per_group=False)

    def _fit(self, features: Features, sample: Sample) -> None:
        self._cuts = []
        by_class = sample.weight * np.array([1 - sample.y, sample.y])
        totals = by_class.sum(axis=1, keepdims=True)
        for rows, values in _numeric_columns(features):
            weights = by_class[:, rows]
            if len(values) < len(sample.y):
                values = np.append(values, 0)
                weights = np.hstack([weights, totals - weights.sum(axis=1, keepdims=True)])
            self._cuts.append(self._cut(values, weights))
        self._counts = self._count(list(self._categories(features)), sample)

    def _cut(self, values: np.ndarray, by_class: np.ndarray) -> np.ndarray:
        distinct, counts = tally(values, by_class.sum(axis=0))
        if len(distinct) <= MAX_NUMERIC_LEVELS:
            return (distinct[:-1] + distinct[1:]) / 2
        cuts = quartile_cuts(distinct, counts)
        if not self.nonlinear:
            return cuts
        steps = step_cuts(distinct, counts, tally(values, by_class[1])[1])
        # A quartile is a value and a step lies between two, so both may part the same rows.
        both = np.union1d(cuts, steps)
        return both[np.unique(np.searchsorted(distinct, both, "right"), return_index=True)[1]]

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


def _numeric_columns(features: Features) -> Iterator[tuple[np.ndarray | slice, np.ndarray]]:
    """Each column's stored rows and their values. A sparse column's other rows are zero."""
    numbers = features.numbers
    if isinstance(numbers, np.ndarray):
        yield from ((EVERY_ROW, values) for values in numbers.T)
    else:
        for start, end in zip(numbers.indptr[:-1], numbers.indptr[1:], strict=True):
            yield numbers.indices[start:end], numbers.data[start:end]


class NaiveBayesBaseline(NaiveBayesLearner):
    """Naive Bayes with no regard for fairness: the NB of Kamishima and Akaho.

    `Learner` describes the other parameters and the attributes.

    Parameters
    ----------
    drop_sensitive : bool, default=False
        Never read the sensitive columns, which gives their NBns. `blind=True` does the same.
    """

    _is_baseline = True

    def __init__(
        self,
        *,
        sensitive: Sensitive | None = None,
        blind: bool = False,
        nonlinear: bool = False,
        drop_sensitive: bool = False,
    ) -> None:
        self.sensitive = sensitive
        self.blind = blind
        self.nonlinear = nonlinear
        self.drop_sensitive = drop_sensitive

    @property
    def _ignores_groups(self) -> bool:
        return self.drop_sensitive or self.blind or super()._ignores_groups


class TwoNaiveBayes(NaiveBayesLearner):
    """CV2NB: naive Bayes in each of two groups, with priors moved until their decisions match.

    It takes exactly two groups and cannot be `blind`. `Learner` describes the other parameters and
    the attributes.

    Parameters
    ----------
    delta : float, default=0.01
        The step Δ of Figure 2 in Kamishima and Akaho.
    """

    def __init__(
        self,
        *,
        sensitive: Sensitive | None = None,
        blind: bool = False,
        nonlinear: bool = False,
        delta: float = DELTA,
    ) -> None:
        self.sensitive = sensitive
        self.blind = blind
        self.nonlinear = nonlinear
        self.delta = delta

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.blind:
            raise InputError(
                "TwoNaiveBayes cannot be blind: it decides with a separate model for each group. "
                "Use PrejudiceRemover(blind=True)."
            )
        if not (isinstance(self.delta, Real) and 0 < self.delta < 1):
            raise InputError(f"delta must lie between 0 and 1, not {self.delta!r}.")

    def _fit(self, features: Features, sample: Sample) -> None:
        if len(self.groups_) > 2:
            raise InputError(
                f"TwoNaiveBayes needs exactly two groups, and there are "
                f"{len(self.groups_)}: {listed(self.groups_.tolist())}. Merge them into two, or "
                "use PrejudiceRemover, which takes more."
            )
        super()._fit(features, sample)

    def _count(self, categories: list[Category], sample: Sample) -> Counts:
        return equalised_counts(categories, sample, self.delta)
