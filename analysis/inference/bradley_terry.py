"""The unpenalised Bradley-Terry fit with cues, on counts per distinct display.

    logit Pr[left chosen] = u(left) − u(right) + Σ coefficient·cue

Where the likelihood has no finite maximum, as when an item never loses, the fit is its limit:
the displays that are predicted perfectly are set aside, and the others are fitted as usual.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit

from analysis.core.errors import NotEstimableError
from analysis.core.graph import Laplacian, components, defeats

MAX_ITERATIONS = 100
CONVERGED_GAIN = 1e-8
# At a finite maximum the last step is tiny; toward an infinite one it stays near one log-odds.
DIVERGING_STEP = 0.1


class _Curvature:
    """The Hessian, inverted by eliminating the items so that it never has to be dense."""

    def __init__(self, graph: Laplacian, cues: NDArray) -> None:
        self.graph = graph
        self.cues = np.array([graph.unexplained(cue) for cue in cues]).reshape(cues.shape)
        self.information = (self.cues * graph.weight) @ self.cues.T

    def solve(self, by_display: NDArray, by_cue: NDArray | float = 0) -> tuple[NDArray, NDArray]:
        """Turn a gradient into the change of each display's log-odds and of each coefficient."""
        coefficients = np.linalg.solve(self.information, self.cues @ by_display + by_cue)
        between_items = self.graph.differences(self.graph.solve(by_display))
        return between_items + coefficients @ self.cues, coefficients


@dataclass(frozen=True)
class BradleyTerryFit:
    coefficients: NDArray
    """One per cue; NaN where the data give it no finite, unique value."""
    log_odds: NDArray
    """Of choosing left, per display; infinite where the choice is predicted perfectly."""
    parameters: int
    circles: int
    """How many groups of shown items have a scale of their own."""
    _curvature: _Curvature
    _basis: NDArray

    @cached_property
    def chances(self) -> NDArray:
        """Of choosing left, per display."""
        return expit(self.log_odds)

    def sensitivity(self, by_cue: NDArray, by_display: NDArray | None = None) -> NDArray:
        """How far one more win for the left item, in each display, would move a statistic.

        The statistic is given by its derivatives: in each display's log-odds and, with those
        held still, in each coefficient. Times the residuals, this is the sandwich's score.
        """
        fitted = np.isfinite(self.log_odds)
        gradient = np.zeros(fitted.sum()) if by_display is None else by_display[fitted]
        sensitivity = np.zeros(len(fitted))
        sensitivity[fitted] = self._curvature.solve(gradient, self._basis @ by_cue)[0]
        return sensitivity


def fit_bradley_terry(
    left: NDArray, right: NDArray, left_wins: NDArray, totals: NDArray, cues: NDArray, n_items: int
) -> BradleyTerryFit:
    """Maximise the likelihood. `cues` has a row per cue and a column per display."""
    left, right, fitted = left.astype(np.int32), right.astype(np.int32), totals > 0
    while True:
        arrows = defeats(left[fitted], right[fitted], left_wins[fitted], totals[fitted])
        circle = components(*arrows, n_items, strong=True)
        fitted &= circle[left] == circle[right]
        # Only differences matter, so one item of each circle is tied to zero.
        anchors = np.zeros(n_items)
        anchors[np.unique(circle, return_index=True)[1]] = 1
        # A slice makes no copies in the usual case, where every display is fitted.
        kept = slice(None) if fitted.all() else fitted
        graph = partial(Laplacian, left[kept], right[kept], ridge=anchors)
        basis = _identified_combinations(graph(totals[kept]), cues[:, kept])
        log_odds, coefficients, last_step, curvature = _newton(
            graph, left_wins[kept], totals[kept], basis @ cues[:, kept]
        )
        diverging = np.abs(last_step) > DIVERGING_STEP
        if not diverging.any():
            break
        fitted[np.flatnonzero(fitted)[diverging]] = False

    all_log_odds = np.where(left_wins > 0, np.inf, -np.inf)
    all_log_odds[fitted] = log_odds
    identified = np.isclose((basis**2).sum(axis=0), 1)
    return BradleyTerryFit(
        coefficients=np.where(identified, coefficients @ basis, np.nan),
        log_odds=all_log_odds,
        parameters=n_items - int(anchors.sum()) + len(basis),
        circles=len(np.unique(circle[np.union1d(left[totals > 0], right[totals > 0])]))
        if circle.any()
        else 1,
        _curvature=curvature,
        _basis=basis,
    )


def _identified_combinations(graph: Laplacian, cues: NDArray) -> NDArray:
    """Orthonormal rows that span what the cues say beyond the items and one another."""
    information, directions = np.linalg.eigh(_Curvature(graph, cues).information)
    return directions.T[information > 1e-6]


def _newton(
    graph: Callable[[NDArray], Laplacian], left_wins: NDArray, totals: NDArray, cues: NDArray
) -> tuple[NDArray, NDArray, NDArray, _Curvature]:
    def log_likelihood(log_odds: NDArray) -> float:
        return totals @ log_expit(log_odds) - (totals - left_wins) @ log_odds

    log_odds, coefficients = np.zeros(len(totals)), np.zeros(len(cues))
    likelihood = log_likelihood(log_odds)
    for _ in range(MAX_ITERATIONS):
        probability = expit(log_odds)
        # The floor keeps the system solvable while some displays run off to certainty.
        weight = totals * np.maximum(probability * (1 - probability), 1e-12)
        curvature = _Curvature(graph(weight), cues)
        residual = left_wins - totals * probability
        step, coefficient_step = curvature.solve(residual)
        if residual @ step < CONVERGED_GAIN:
            return log_odds + step, coefficients + coefficient_step, step, curvature
        del curvature  # before the next one is built, since it is the largest thing here
        rounding = 1e-12 * abs(likelihood)
        while (improved := log_likelihood(log_odds + step)) < likelihood - rounding:
            step, coefficient_step = step / 2, coefficient_step / 2
        log_odds, coefficients = log_odds + step, coefficients + coefficient_step
        likelihood = improved
    raise NotEstimableError(f"The Bradley-Terry fit did not converge in {MAX_ITERATIONS} steps.")
