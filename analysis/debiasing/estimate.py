"""What every method returns for one procedure."""

from dataclasses import dataclass

import numpy as np

from analysis.core.comparisons import Cue
from analysis.debiasing.pairs import Pairs


@dataclass(frozen=True)
class Mechanism:
    """A cue's effect, split into answers that just follow the cue and a shift in the others."""

    cue: Cue
    effect: float
    following: float
    following_low: float
    following_high: float
    evidence: str  # "participants" if each person's answers were modelled, else "counts"

    def __str__(self) -> str:
        cue = "the badge" if self.cue == "bandwagon" else "position"
        if self.following_high - self.following_low >= 0.99 * abs(self.effect):
            return (
                f"The data cannot tell how much of the effect of {cue}, {self.effect:.3f}, is a "
                "shift in taste and how much is just following. The intervals allow for either."
            )
        basis = (
            "each person's answers" if self.evidence == "participants" else "pooled counts alone"
        )
        return (
            f"Of the effect of {cue}, {self.effect:.3f}, about {self.effect - self.following:.3f} "
            f"is a shift in taste and {self.following:.3f} is just following "
            f"(95% interval {self.following_low:.3f} to {self.following_high:.3f}), judged from "
            f"{basis}."
        )


@dataclass(frozen=True)
class Estimate:
    """A matrix, and draws of its error: one row per resample, or none if people are too few."""

    matrix: np.ndarray  # Pr[row preferred to column]; NaN where there is no estimate
    pair_errors: np.ndarray  # a column for each pair that was asked for
    score_errors: np.ndarray  # a column for each item
    notes: tuple[str, ...] = ()
    mechanism: Mechanism | None = None

    @classmethod
    def none(cls, wanted: Pairs) -> "Estimate":
        matrix = np.where(np.eye(wanted.items), 0.5, np.nan)
        return cls(matrix, np.empty((0, len(wanted))), np.empty((0, wanted.items)))


def opponents(matrix: np.ndarray) -> np.ndarray:
    """Against how many others each item has an estimate; NaN in place of 0."""
    count = np.isfinite(matrix).sum(axis=1) - 1.0
    return np.where(count > 0, count, np.nan)


def scores(matrix: np.ndarray) -> np.ndarray:
    """Each item's mean chance of being preferred to another (the paper's Figure 4)."""
    return (np.nansum(matrix, axis=1) - 0.5) / opponents(matrix)
