"""The unpenalised Bradley-Terry fit with cues, on counts per distinct display.

    logit Pr[left chosen] = u(left) − u(right) + Σ coefficient·cue

Where the likelihood has no finite maximum, as when an item never loses, the fit is its limit:
the displays that are predicted perfectly are set aside, and the others are fitted as usual.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_expit

from analysis.core.errors import NotEstimableError
from analysis.core.graph import components, defeats
from analysis.inference.least_squares import Edges, NormalEquations

MAX_ITERATIONS = 100
# After a Newton step this small in every log-odds, what remains is about its square.
CONVERGED_STEP = 3e-4
CONVERGED_GAIN = 1e-8
# At a finite maximum the last step is tiny; toward an infinite one it stays near one log-odds.
DIVERGING_STEP = 0.1
# The next Newton step makes up for what an iterative solve leaves.
STEP_TOLERANCE = 1e-3


@dataclass(frozen=True)
class BradleyTerryFit:
    coefficients: NDArray
    """One per cue; NaN where the data give it no finite, unique value."""
    log_odds: NDArray
    """Of choosing left, per display; infinite where the choice is predicted perfectly."""
    chances: NDArray
    parameters: int
    circles: int
    """How many groups of shown items have a scale of their own."""
    _curvature: NormalEquations
    _basis: NDArray
    _fitted: NDArray | slice

    def sensitivity(self, by_cue: NDArray, by_display: NDArray | None = None) -> NDArray:
        """How far one more win for the left item, in each display, would move a statistic.

        The statistic is given by its derivatives: in each display's log-odds and, with those
        held still, in each coefficient. Times the residuals, this is the sandwich's score.
        """
        sensitivity = np.zeros(len(self.log_odds))
        gradient = (sensitivity if by_display is None else by_display)[self._fitted]
        solution = self._curvature.solve(gradient, self._basis @ by_cue, tolerance=1e-6)
        sensitivity[self._fitted] = self._curvature.fitted(*solution)
        return sensitivity


def logistic(log_odds: NDArray) -> NDArray:
    """scipy's `expit`, in a third of its time."""
    with np.errstate(over="ignore"):
        chances = np.negative(log_odds, dtype=float)
        np.exp(chances, out=chances)
    chances += 1
    return np.reciprocal(chances, out=chances)


def fit_bradley_terry(
    left: NDArray, right: NDArray, left_wins: NDArray, totals: NDArray, cues: NDArray, n_items: int
) -> BradleyTerryFit:
    """Maximise the likelihood. `cues` has a row per cue and a column per display."""
    fitted = totals > 0
    while True:
        arrows = defeats(left, right, left_wins * fitted, totals * fitted)
        circle = components(*arrows, n_items, strong=True)
        if circle.any():
            fitted &= circle[left] == circle[right]
        # A slice makes no copies in the usual case, where every display is fitted.
        kept = slice(None) if fitted.all() else np.flatnonzero(fitted)
        edges = Edges(left[kept], right[kept], n_items)
        basis, identified, combined = _identified_combinations(
            edges, circle, totals[kept], cues[:, kept]
        )
        log_odds, coefficients, last_step = _newton(
            edges, circle, left_wins[kept], totals[kept], combined
        )
        diverging = np.abs(last_step) > DIVERGING_STEP
        if not diverging.any():
            break
        fitted[np.flatnonzero(fitted)[diverging]] = False

    if not fitted.all():
        finite, log_odds = log_odds, np.where(left_wins > 0, np.inf, -np.inf)
        log_odds[kept] = finite
    chances = logistic(log_odds)
    shown = (
        np.add(*Edges(left, right, n_items).by_side(totals)) > 0 if circle.any() else slice(None)
    )
    return BradleyTerryFit(
        coefficients=np.where(identified, coefficients @ basis, np.nan),
        log_odds=log_odds,
        chances=chances,
        parameters=n_items - int(circle.max()) - 1 + len(basis),
        circles=len(np.unique(circle[shown])),
        _curvature=NormalEquations(
            edges, _weight(chances[kept], totals[kept]), combined, group=circle
        ),
        _basis=basis,
        _fitted=kept,
    )


def _identified_combinations(
    edges: Edges, circle: NDArray, totals: NDArray, cues: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """Rows that span what the cues say beyond the items and one another, which cues lie wholly in
    that span, and those mixtures of the cues."""
    items_alone = NormalEquations(edges, totals, cues[:0], group=circle)
    root, beyond, sizes = np.sqrt(totals), np.empty(cues.shape), np.empty(len(cues))
    for row, cue in enumerate(cues):
        weighted = totals * cue
        beyond[row] = root * (
            cue - edges.differences(items_alone.solve(weighted, tolerance=1e-7)[0])
        )
        sizes[row] = np.sqrt(np.einsum("i,i", weighted, cue)) or 1
    # Cues may be in any units, so what counts is the share of each that the items leave.
    shares, directions = np.linalg.eigh(beyond @ beyond.T / np.outer(sizes, sizes))
    if (shares > 1e-10).all():
        return np.eye(len(cues)), shares > 0, cues
    basis = directions.T[shares > 1e-10]
    return basis / sizes, np.isclose((basis**2).sum(axis=0), 1), basis / sizes @ cues


def _weight(chances: NDArray, totals: NDArray) -> NDArray:
    weight = 1 - chances
    weight *= chances
    # The floor keeps the system solvable while some displays run off to certainty.
    return np.multiply(np.maximum(weight, 1e-12, out=weight), totals, out=weight)


def _newton(
    edges: Edges, circle: NDArray, left_wins: NDArray, totals: NDArray, cues: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """The log-odds, the cues' coefficients, and the last step in the log-odds."""

    def log_likelihood(log_odds: NDArray) -> float:
        return totals @ log_expit(log_odds) - (totals - left_wins) @ log_odds

    log_odds, coefficients = np.zeros(len(totals)), np.zeros(len(cues))
    chances, residual = np.full(len(totals), 0.5), left_wins - totals / 2
    for _ in range(MAX_ITERATIONS):
        curvature = NormalEquations(edges, _weight(chances, totals), cues, group=circle)
        scores, coefficient_step = curvature.solve(residual, tolerance=STEP_TOLERANCE)
        step = curvature.fitted(scores, coefficient_step)
        gain = residual @ step
        if gain < CONVERGED_GAIN or max(step.max(), -step.min()) < CONVERGED_STEP:
            return log_odds + step, coefficients + coefficient_step, step
        while True:
            moved = log_odds + step
            chances = logistic(moved)
            residual = left_wins - totals * chances
            # The likelihood is concave, so it needs a look only if its slope has turned far around.
            if residual @ step > -gain / 4 or log_likelihood(moved) > log_likelihood(log_odds):
                break
            step, coefficient_step = step / 2, coefficient_step / 2
        log_odds, coefficients = moved, coefficients + coefficient_step
    raise NotEstimableError(f"The Bradley-Terry fit did not converge in {MAX_ITERATIONS} steps.")
