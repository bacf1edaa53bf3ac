"""Sandwich errors with participants as the sampling unit, honest also when they are few.

With equally informative participants the error is statsmodels' clustered one. Otherwise each
participant's score is corrected for their leverage, and Student's t takes its degrees of freedom
from the effective number of participants, (Σ weight)² / Σ weight².
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtr, stdtrit

from analysis.core.comparisons import Comparisons

LEVEL = 0.95
# Three participants pass even if their answers differ a little in number; two never do.
FEWEST_PARTICIPANTS = 2.5
NO_VARIATION = 1e-9


@dataclass(frozen=True)
class Estimate:
    """A number, with what each participant adds to its error."""

    value: float
    scores: NDArray
    """Their squares sum to the variance; NaN where the participants are too few to tell."""
    weights: NDArray
    """What each participant would add to the variance if all answers were equally noisy."""

    @classmethod
    def missing(cls, people: int) -> "Estimate":
        return cls(np.nan, np.full(people, np.nan), np.zeros(people))

    @classmethod
    def from_scores(cls, value: float, scores: NDArray, weights: NDArray) -> "Estimate":
        if not effective_number(weights) >= FEWEST_PARTICIPANTS:
            return cls(value, np.full(len(scores), np.nan), weights)
        return cls(value, scores / np.sqrt(1 - weights / weights.sum()), weights)

    @property
    def error(self) -> float:
        return float(np.sqrt(self.scores @ self.scores))

    def summary(self, bound: float = np.inf) -> dict[str, float]:
        columns = summarise(self.value, self.error, effective_number(self.weights), bound)
        return {name: float(value) for name, value in columns.items()}

    def among(self, participant: NDArray, everyone: int) -> "Estimate":
        """The same estimate, indexed by participant codes that hold across procedures."""
        scores, weights = np.zeros((2, everyone))
        scores[participant], weights[participant] = self.scores, self.weights
        return Estimate(self.value, scores, weights)


def combine(terms: Sequence[Estimate], slopes: Sequence[float]) -> Estimate:
    """A weighted sum of estimates; it keeps track of the participants that they share."""
    pairs = list(zip(terms, slopes, strict=True))
    return Estimate(
        sum(slope * term.value for term, slope in pairs),
        np.sum([slope * term.scores for term, slope in pairs], axis=0),
        np.sum([slope**2 * term.weights for term, slope in pairs], axis=0),
    )


def participant_scores(
    answers: Comparisons, sensitivity: NDArray, fitted: NDArray, parameters: int
) -> tuple[NDArray, NDArray]:
    """Scores and weights of a statistic that one left win in a display moves by `sensitivity`."""
    moved = sensitivity[answers.display]
    residuals = answers.won - fitted[answers.display]
    scores = np.bincount(answers.person, moved * residuals, answers.people)
    used = answers.totals[sensitivity != 0].sum()
    weights = np.bincount(answers.person, moved**2, answers.people)
    return scores * fitting_allowance(used, parameters), weights


def fitting_allowance(answers: ArrayLike, parameters: ArrayLike) -> NDArray:
    """Residuals are too small by this factor, since the fit has bent toward them."""
    spare = np.subtract(answers, parameters)
    return np.sqrt(np.maximum(np.subtract(answers, 1), 0) / np.where(spare > 0, spare, np.nan))


def effective_number(weights: NDArray) -> float:
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0


def summarise(
    value: ArrayLike, error: ArrayLike, participants: ArrayLike, bound: float
) -> dict[str, NDArray]:
    """The 95% interval, kept within ±`bound`, and the two-sided p-value for zero."""
    enough = np.greater_equal(participants, FEWEST_PARTICIPANTS)
    # Answers that all agree give an error of zero, which no finite sample can justify.
    error = np.where(enough & np.greater(error, NO_VARIATION), error, np.nan)
    freedom = np.where(enough, np.subtract(participants, 1), np.nan)
    margin = stdtrit(freedom, (1 + LEVEL) / 2) * error
    return {
        "estimate": np.asarray(value),
        "ci_low": np.maximum(value - margin, -bound),
        "ci_high": np.minimum(value + margin, bound),
        "se": error,
        "p_value": 2 * stdtr(freedom, -np.abs(value / error)),
    }


def holm(p_values: ArrayLike) -> NDArray:
    """Correct a family of p-values for multiplicity, passing over the missing ones."""
    # Imported here because it loads scipy.stats, which the headline figures do not need.
    from statsmodels.stats.multitest import multipletests

    adjusted = np.array(p_values, dtype=float)
    tested = np.isfinite(adjusted)
    if tested.any():
        adjusted[tested] = multipletests(adjusted[tested], method="holm")[1]
    return adjusted
