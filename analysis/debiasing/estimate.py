"""What every method returns for one procedure."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from analysis.core.cues import Term
from analysis.core.notes import Note
from analysis.debiasing.pairs import Pairs
from analysis.inference.resampling import Errors


@dataclass(frozen=True)
class Mechanism:
    """A cue's effect, split into answers that just follow the cue and a shift in the others."""

    term: Term
    effect: float
    following: float
    following_low: float
    following_high: float
    evidence: str  # "participants" if each person's answers were modelled, else "counts"


@dataclass(frozen=True)
class Cells:
    """What a weighted share of wins rests on. Arrays are pairs that were asked for by strata."""

    totals: np.ndarray
    chances: np.ndarray  # that the first item wins, smoothed by the model
    prior: np.ndarray  # per stratum
    tie_share: float
    variance: np.ndarray  # per pair: what its errors would have if answers were independent


@dataclass(frozen=True)
class Estimate:
    """A matrix, and draws of its error. Its notes do not name the procedure or the method."""

    matrix: np.ndarray  # Pr[row preferred to column]; NaN where there is no estimate
    pair_errors: Errors  # a column for each pair that was asked for
    score_errors: Errors  # a column for each item
    notes: tuple[Note, ...] = ()
    mechanisms: tuple[Mechanism, ...] = ()
    reliability: float = 1  # the share of a true difference that shrinking leaves in the matrix
    cells: Callable[[], Cells] | None = None  # for shares of wins; found only when needed

    @classmethod
    def none(cls, wanted: Pairs) -> "Estimate":
        matrix = np.where(np.eye(wanted.items), 0.5, np.nan)
        return cls(matrix, Errors.none(len(wanted)), Errors.none(wanted.items))


def opponents(matrix: np.ndarray) -> np.ndarray:
    """Against how many others each item has an estimate; NaN in place of 0."""
    count = np.isfinite(matrix).sum(axis=1) - 1.0
    return np.where(count > 0, count, np.nan)


def scores(matrix: np.ndarray) -> np.ndarray:
    """Each item's mean chance of being preferred to another (the paper's Figure 4)."""
    return (np.nansum(matrix, axis=1) - 0.5) / opponents(matrix)
