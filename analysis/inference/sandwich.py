"""Sandwich errors over the sampling units, honest also when those are few.

With equally informative units the error is statsmodels' clustered one. Otherwise each unit's score
is corrected for its leverage, and the degrees of freedom come from the effective number of units,
(Σ weight)² / Σ weight².
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.core.codes import an_example, dense_codes
from analysis.core.comparisons import Comparisons, Grouping
from analysis.inference.units import NO_VARIATION, Spread, effective_number, overall, summarise

# Three participants pass even if their answers differ a little in number; two never do.
FEWEST_PARTICIPANTS = 2.5
# A statistic that rests almost wholly on one context can only describe that context.
FEWEST_CONTEXTS = 1.5


@dataclass(frozen=True)
class Scores:
    """What each unit of one kind adds to a statistic's error."""

    codes: NDArray
    values: NDArray
    """Their squares sum to the variance."""
    weights: NDArray
    """What each would add to the variance if all answers were equally noisy."""
    copies: NDArray | None = None

    @classmethod
    def of(cls, units: Grouping, values: NDArray, weights: NDArray) -> "Scores":
        """From one value and one weight per unit."""
        if units.copies is not None:
            values = values / np.sqrt(units.copies)
        return cls(units.codes, values, weights, units.copies)

    @cached_property
    def number(self) -> float:
        """The effective number of units."""
        return effective_number(self.weights, self.copies)

    @property
    def count(self) -> float:
        used = self.weights > 0
        return float(used.sum() if self.copies is None else self.copies[used].sum())

    @property
    def variance(self) -> float:
        return float(self.values @ self.values)

    def corrected(self) -> "Scores":
        """A unit pulls the fit toward itself, which makes its own residuals too small."""
        each = self.weights if self.copies is None else self.weights / self.copies
        return replace(self, values=self.values / np.sqrt(1 - each / self.weights.sum()))


@dataclass(frozen=True)
class Estimate:
    """A number, with the scores of each kind of unit. It has none if the units are too few."""

    value: float
    scores: Mapping[str, Scores]

    @classmethod
    def missing(cls) -> "Estimate":
        return cls(np.nan, {})

    @classmethod
    def of(cls, value: float, scores: Mapping[str, Scores]) -> "Estimate":
        if any(each.number < fewest_units(unit) for unit, each in scores.items()):
            return cls(value, {})
        return cls(value, {unit: each.corrected() for unit, each in scores.items()})

    @cached_property
    def spread(self) -> Spread:
        if not self.scores:
            return Spread(np.nan, np.nan)
        return overall(
            {unit: Spread(each.variance, each.number - 1) for unit, each in self.scores.items()}
        )

    @property
    def error(self) -> float:
        return float(np.sqrt(self.spread.variance))

    def summary(self, bound: float = np.inf) -> dict[str, Any]:
        columns = summarise(self.value, self.spread, bound)
        return {name: float(value) for name, value in columns.items()}

    def widened(self, factor: float) -> "Estimate":
        scores = self.scores.items()
        return Estimate(self.value, {u: replace(s, values=s.values * factor) for u, s in scores})


def fewest_units(unit: str) -> float:
    return FEWEST_PARTICIPANTS if unit in ("participants", "answers") else FEWEST_CONTEXTS


def combine(terms: Sequence[Estimate], slopes: Sequence[float]) -> Estimate:
    """A weighted sum of estimates; it keeps track of the people and contexts that they share."""
    pairs = list(zip(terms, slopes, strict=True))
    value = sum(slope * term.value for term, slope in pairs)
    if not all(term.scores for term in terms):
        return Estimate(value, {})
    units = dict.fromkeys(unit for term in terms for unit in term.scores)
    return Estimate(
        value,
        {
            unit: _add([(term.scores[unit], slope) for term, slope in pairs if unit in term.scores])
            for unit in units
        },
    )


def _add(parts: list[tuple[Scores, float]]) -> Scores:
    index, codes = dense_codes(np.concatenate([each.codes for each, _ in parts]))
    values = np.concatenate([slope * each.values for each, slope in parts])
    weights = np.concatenate([slope**2 * each.weights for each, slope in parts])
    copies = [each.copies for each, _ in parts if each.copies is not None]
    return Scores(
        codes,
        np.bincount(index, values),
        np.bincount(index, weights),
        np.concatenate(copies)[an_example(index)] if len(copies) == len(parts) else None,
    )


def unit_scores(
    answers: Comparisons, sensitivity: NDArray, fitted: NDArray, parameters: int
) -> dict[str, Scores]:
    """The scores of a statistic that one left win in a display moves by `sensitivity`."""
    allowance = fitting_allowance(answers.totals.sum(where=sensitivity != 0), parameters)
    display = answers.display.astype(np.intp)
    values, moved = answers.won - fitted.take(display), sensitivity.take(display)
    values *= moved
    values, weights = answers.weighted(values), answers.weighted(np.square(moved, out=moved))

    def by(units: Grouping) -> Scores:
        return Scores.of(units, units.total(values) * allowance, units.total(weights))

    scores = {unit: by(grouping) for unit, grouping in answers.groupings.items()}
    # A judge who agrees with themselves in both orders of every prompt leaves no variation there.
    contexts = scores.get("contexts")
    if contexts and (contexts.number < FEWEST_CONTEXTS or contexts.variance < NO_VARIATION**2):
        return {"participants" if answers.clustered else "answers": by(answers.persons)}
    return scores


def plain_error(scores: Mapping[str, Scores], parameters: int) -> float:
    """The standard error as statsmodels gives it, with no correction for leverage."""
    variances = {}
    for unit, each in scores.items():
        # statsmodels corrects for the sample's size only where there are clusters.
        correction = each.count / (each.count - 1)
        if unit == "answers":
            correction = 1 / float(fitting_allowance(each.count, parameters)) ** 2
        variances[unit] = each.variance * correction
    cells = variances.pop("cells", 0)
    # With few clusters the difference can be negative, and statsmodels then has no error to give.
    variance = sum(variances.values()) - cells
    return float(np.sqrt(variance if variance > 0 else max(variances.values())))


def fitting_allowance(answers: ArrayLike, parameters: ArrayLike) -> NDArray:
    """Residuals are too small by this factor, since the fit has bent toward them."""
    spare = np.subtract(answers, parameters)
    return np.sqrt(np.maximum(np.subtract(answers, 1), 0) / np.where(spare > 0, spare, np.nan))
