"""95% intervals for accuracy, the gap and the equalized-odds difference.

Each measure is a function of a few rates, whose errors are close to normal. A gap is the largest of
several differences, though, so noise alone inflates it, and an interval of so many standard errors
would miss a true gap of zero. We invert a test instead, much as Chernozhukov, Lee and Rosen do for
intersection bounds. Its statistic is the largest of (difference - gap) / standard error, and its
critical value is simulated from the likeliest rates that have that gap.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri, stdtrit

from analysis.core.codes import joint_codes
from analysis.core.errors import InputError
from analysis.learners.metrics import Outcomes

_LEVEL = 0.95
_NORMAL = ndtri((1 + _LEVEL) / 2)
_DRAWS = 4000
_ROUNDS = 3
_OUT_OF_REACH = 5  # standard errors; a difference this far below the largest never overtakes it
_PAIRS_AT_ONCE = 64
_NO_INTERVAL = (np.nan, np.nan)


class Unit(NamedTuple):
    """A way in which rows belong together, such as being one person's."""

    codes: np.ndarray  # per row, by number
    strata: np.ndarray | None = None  # per unit; the design fixed how many each stratum has


class _Rates(NamedTuple):
    values: np.ndarray
    covariance: np.ndarray
    freedom: np.ndarray  # the degrees of freedom of each rate's variance

    def widening(self, terms: np.ndarray) -> np.ndarray:
        """Student's t over the normal quantile, for differences of the rates in `terms`' columns.

        The degrees of freedom are Welch's.
        """
        variances = self.covariance.diagonal().clip(min=1e-18)[terms]
        with np.errstate(divide="ignore"):
            freedom = variances.sum(axis=0) ** 2 / (variances**2 / self.freedom[terms]).sum(axis=0)
        return stdtrit(freedom.clip(1, 1e9), (1 + _LEVEL) / 2) / _NORMAL


def fairness_intervals(
    y_true: Any,
    y_pred: Any,
    groups: Any,
    *,
    participants: Any = None,
    contexts: Any = None,
    favoured: Any = None,
    positive: Any = None,
    sample_weight: Any = None,
    seed: int = 0,
) -> pd.DataFrame:
    """The `estimate`, `low` and `high` of accuracy, cv_score and equalized_odds, a row for each.

    The 95% intervals say how these decisions would do on other people from the same population,
    so pass decisions that were held out. Other arguments are those of the measures themselves.

    Parameters
    ----------
    participants : array-like, optional
        Whose each row is. One person's rows then count as one observation. A rate that rests on a
        single person leaves its measure without an interval.
    contexts : array-like, optional
        A second way in which rows resemble each other, such as the prompt that they were about.
    seed : int, default=0
        Fixes the simulated errors from which an unsigned gap's interval is found.
    """
    outcomes = Outcomes(y_true, y_pred, groups, sample_weight)
    units = [pd.factorize(pd.Series(ids))[0] for ids in (participants, contexts) if ids is not None]
    if any(len(unit) != len(outcomes.cells) or unit.min() < 0 for unit in units):
        raise InputError("participants and contexts must say whose each row is, with none missing.")
    intervals = outcome_intervals(outcomes, list(map(Unit, units)), favoured, positive, seed)
    return pd.DataFrame.from_dict(intervals, "index", columns=["estimate", "low", "high"])


def outcome_intervals(
    outcomes: Outcomes, units: Sequence[Unit], favoured: Any, positive: Any, seed: int
) -> dict[str, tuple[float, float, float]]:
    """`fairness_intervals` of rows that are grouped by up to two sampling units."""
    tallies = _CrossedTallies(outcomes, *units) if len(units) == 2 else _Tallies(outcomes, *units)
    rng = np.random.default_rng(seed)
    true, predicted, group = np.indices(outcomes.counts.shape).reshape(3, -1)
    accepted = predicted == outcomes.positive_class(positive)
    members = group == np.arange(len(outcomes.groups))[:, None]

    accuracy = tallies.rates(true == predicted, np.ones((1, len(true)), dtype=bool))
    intervals = {"accuracy": (outcomes.accuracy(), *_around(accuracy, np.ones(1), least=0))}

    gap = outcomes.cv_score(favoured, positive)
    present = members @ outcomes.counts.ravel() > 0
    decisions = tallies.rates(accepted, members[present])
    if favoured is None:
        ends = _spread_interval(decisions, [present.sum()], rng)
    elif present.sum() == 2:
        signs = np.where(np.flatnonzero(present) == outcomes.groups.index(favoured), 1, -1)
        ends = _around(decisions, signs, least=-1)
    else:
        raise InputError("A signed gap has an interval only for two groups. Leave favoured out.")
    intervals["cv_score"] = gap, *ends

    by_label = [members & (true == label) for label in (0, 1)]
    by_label = [among[among @ outcomes.counts.ravel() > 0] for among in by_label]
    ends = _NO_INTERVAL
    if by_label := [among for among in by_label if len(among) > 1]:
        errors = tallies.rates(accepted, np.vstack(by_label))
        ends = _spread_interval(errors, [len(among) for among in by_label], rng)
    intervals["equalized_odds"] = outcomes.equalized_odds(), *ends
    return intervals


class _Tallies:
    """Each independent unit's weight in each cell of the table of label, decision and group."""

    def __init__(self, outcomes: Outcomes, unit: Unit | None = None) -> None:
        cells = outcomes.counts.size
        self._clustered, self._strata = unit is not None, unit and unit.strata
        if unit is None:
            # Rows in one cell are all alike, so one unit stands for them, many times over.
            self._units, self._times = sparse.eye_array(cells).tocsr(), outcomes.counts.ravel()
            return
        self._times = np.ones(unit.codes.max() + 1)
        entries = outcomes.weight, (unit.codes, outcomes.cells)
        self._units = sparse.csr_array(entries, shape=(len(self._times), cells))

    def rates(self, counted: np.ndarray, among: np.ndarray) -> _Rates:
        """For each row of `among`, a mask of cells, the share that is in the `counted` cells."""
        sizes = self._units @ sparse.csr_array(among.T, dtype=float)
        hits = self._units @ sparse.csr_array((among & counted).T, dtype=float)
        totals = self._times @ sizes
        values = self._times @ hits / totals
        shares = sizes @ sparse.diags_array(1 / totals)
        # The effective number of units, which is smaller where a few of them hold most rows.
        units = 1 / (self._times @ shares.power(2))
        if self._clustered and (units < 1 + 1e-9).any():
            return _Rates(values, np.full((len(values),) * 2, np.nan), units - 1)
        influence = hits @ sparse.diags_array(1 / totals) - shares @ sparse.diags_array(values)
        covariance = (influence.T @ sparse.diags_array(self._times) @ influence).toarray()
        if self._strata is not None:
            members = sparse.csr_array(
                self._strata == np.unique(self._strata)[:, None], dtype=float
            )
            sums = (members @ influence).toarray()
            covariance -= sums.T / members.sum(axis=1) @ sums
        # As in Agresti and Caffo's interval, a rate of 0 or 1 is not taken to be free of error.
        adjusted = (values * totals + 1) / (totals + 2)
        covariance += np.diag((adjusted * (1 - adjusted) - values * (1 - values)) / (totals + 2))
        if not self._clustered:
            return _Rates(values, covariance, np.full(len(values), np.inf))
        unbiased = np.sqrt(units / (units - 1))
        return _Rates(values, covariance * unbiased * unbiased[:, None], units - 1)


class _CrossedTallies:
    """Two sampling units: the variance over each, less that over the rows that share both."""

    def __init__(self, outcomes: Outcomes, first: Unit, second: Unit) -> None:
        units = Unit(joint_codes(first.codes, [second.codes])), first, second
        self._tallies = [_Tallies(outcomes, unit) for unit in units]

    def rates(self, counted: np.ndarray, among: np.ndarray) -> _Rates:
        both, *each = (tallies.rates(counted, among) for tallies in self._tallies)
        if unknown := [rates for rates in each if np.isnan(rates.covariance).any()]:
            return unknown[0]
        covariance, doubt = both.covariance.copy(), np.zeros(len(both.values))
        for rates in each:
            # Only what a unit adds is kept, so the total is no smaller than either unit's own.
            sizes, directions = np.linalg.eigh(rates.covariance - both.covariance)
            covariance += directions * sizes.clip(min=0) @ directions.T
            doubt += rates.covariance.diagonal() ** 2 / rates.freedom
        fewest = np.minimum(*(rates.freedom for rates in each))
        freedom = np.maximum(covariance.diagonal() ** 2 / doubt.clip(min=1e-300), fewest)
        return _Rates(both.values, covariance, freedom)


def _around(rates: _Rates, signs: np.ndarray, least: float) -> tuple[float, float]:
    """The interval of a signed sum of rates."""
    reach = _NORMAL * np.sqrt(signs @ rates.covariance @ signs)
    reach *= rates.widening(np.arange(len(signs)))
    low, high = np.clip(signs @ rates.values + np.array([-reach, reach]), least, 1)
    return float(low), float(high)


def _spread_interval(
    rates: _Rates, sizes: list[int], rng: np.random.Generator
) -> tuple[float, float]:
    """The interval of the largest difference within a family. The families have these sizes."""
    if np.isnan(rates.covariance).any():
        return _NO_INTERVAL
    family = np.repeat(np.arange(len(sizes)), sizes)
    higher, lower = np.nonzero((family[:, None] == family) & ~np.eye(len(family), dtype=bool))
    variances = rates.covariance.diagonal().clip(min=1e-18)
    shared = rates.covariance[higher, lower]
    errors = np.sqrt((variances[higher] + variances[lower] - 2 * shared).clip(min=1e-18))
    differences = rates.values[higher] - rates.values[lower]
    margins = errors * rates.widening(np.array([higher, lower]))
    noise = rng.multivariate_normal(
        np.zeros(len(family)), rates.covariance, _DRAWS, method="eigh", check_valid="ignore"
    )
    noise = np.ascontiguousarray(noise.T, dtype=np.float32)

    def critical_value(truth: np.ndarray, gap: float) -> float:
        """How far the statistic strays, in one sample of twenty, if these rates are the truth."""
        slack = (truth[higher] - truth[lower] - gap) / errors
        statistic = np.full(_DRAWS, -np.inf)
        close = np.flatnonzero(slack > -_OUT_OF_REACH)
        for pairs in np.array_split(close, 1 + len(close) // _PAIRS_AT_ONCE):
            drawn = (noise[higher[pairs]] - noise[lower[pairs]]) / errors[pairs, None]
            drawn += slack[pairs, None]
            statistic = np.maximum(statistic, drawn.max(axis=0, initial=-np.inf))
        return float(np.quantile(np.abs(statistic), _LEVEL))

    # An end depends on its critical value and that, weakly, on the end, so a few rounds settle it.
    low, high = 0.0, float(np.max(differences + _NORMAL * margins))
    for _ in range(_ROUNDS):
        squeezed = [
            _squeezed(rates.values[family == at], variances[family == at], low)
            for at in range(len(sizes))
        ]
        critical = critical_value(np.concatenate(squeezed), low)
        low = float(np.max(differences - critical * margins, initial=0))
        if low == 0:
            break
    pair = np.argmax(differences + _NORMAL * margins)
    ends = [higher[pair], lower[pair]]
    stretched = rates.values.copy()
    stretched[ends] += (
        (high - differences[pair]) * variances[ends] * [1, -1] / variances[ends].sum()
    )
    critical = critical_value(stretched, np.max(stretched[higher] - stretched[lower]))
    return low, min(float(np.max(differences + critical * margins)), 1)


def _squeezed(values: np.ndarray, variances: np.ndarray, width: float) -> np.ndarray:
    """The likeliest true rates that lie within `width` of one another."""
    if np.ptp(values) <= width:
        return values
    floors = np.linspace(values.min(), values.max() - width, 201)[:, None]
    candidates = values.clip(floors, floors + width)
    return candidates[((candidates - values) ** 2 / variances).sum(axis=1).argmin()]
