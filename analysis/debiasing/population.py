"""The population's preferences, from counts per display.

    Pr[i over j] = (1 − π)·Φ(u_i − u_j + r_ij + Σ β·cue) + π·[the cue is on i]

With no cue that is Φ(u_i − u_j + r_ij). The utilities u and the pair residuals r have normal priors
whose variances come from the data, so r vanishes where the data cannot support it. Φ is the normal
distribution function, or the logistic one where the data clearly prefer it. Where tastes spread
between people, the logistic mistakes that spread for following.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit, ndtr

from analysis.core.comparisons import Comparisons
from analysis.core.errors import NotEstimableError
from analysis.debiasing.pairs import Pairs, summing

CUE_VARIANCE = 100.0  # of the prior on β: flat, but enough to solve for cues that coincide
NO_VARIANCE = 1e-9
LOGISTIC_SLOPE = 1.7  # makes the two links nearly agree, so that either starts the other
MAX_STEPS = 100


def density(x: np.ndarray) -> np.ndarray:
    return np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi)


@dataclass(frozen=True)
class Parameters:
    utilities: np.ndarray
    shifts: np.ndarray
    residuals: np.ndarray

    def as_columns(self) -> "Parameters":
        return Parameters(self.utilities[:, None], self.shifts[:, None], self.residuals[:, None])


@dataclass(frozen=True)
class Assumptions:
    following: float = 0.0  # π; negative if people follow the item without the cue
    utility_variance: float = 1.0  # the true one over the design effect, as the counts are binomial
    design_effect: float = 1.0  # how many times noisier than that the utilities are
    residual_variance: float = NO_VARIANCE
    logistic: bool = False

    def link(self, margin: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Φ and its derivative."""
        if not self.logistic:
            return ndtr(margin), density(margin)
        chance = expit(LOGISTIC_SLOPE * margin)
        return chance, LOGISTIC_SLOPE * chance * (1 - chance)


class Counts:
    """The answers to fit, seen from the first item of each pair."""

    def __init__(self, data: Comparisons, outcomes: np.ndarray, cues: np.ndarray) -> None:
        """`outcomes` is NaN for answers to ignore; `cues` is displays by cues."""
        self.data, self.outcomes, self.used = data, outcomes, np.isfinite(outcomes)
        self.pairs, self.pair, self.side = Pairs.shown_in(data.displays)
        self.totals = data.per_display(self.used)
        self.wins = data.per_display(np.nan_to_num(outcomes))
        self.cues = cues
        self.to_pairs = summing(self.pair, len(self.pairs), self.side)


class Fit:
    """The likelihood and its curvature at one value of the parameters."""

    def __init__(self, counts: Counts, assumed: Assumptions, at: Parameters) -> None:
        self.counts, self.assumed, self.at = counts, assumed, at
        self.margin = counts.pairs.differences @ at.utilities + at.residuals
        with_cues = counts.side * self.margin[counts.pair] + counts.cues @ at.shifts
        followed = counts.data.displays.cued * assumed.following
        self.unswayed, steepness = assumed.link(with_cues)
        chance = (1 - abs(followed)) * self.unswayed + np.maximum(followed, 0)
        self.chance = chance = np.clip(chance, 1e-12, 1 - 1e-12)
        slope = (1 - abs(followed)) * steepness
        self.score_per_win = slope / (chance * (1 - chance))
        self.weight = counts.totals * slope * self.score_per_win
        self.log_posterior = (
            counts.wins @ np.log(chance)
            + (counts.totals - counts.wins) @ np.log1p(-chance)
            - at.utilities @ at.utilities / assumed.utility_variance / 2
            - at.shifts @ at.shifts / CUE_VARIANCE / 2
            - at.residuals @ at.residuals / assumed.residual_variance / 2
        )

    def factorise(self) -> None:
        """Factorise the Fisher information, with the residuals eliminated since they are many."""
        counts, pairs = self.counts, self.counts.pairs
        self.pair_weight = np.bincount(counts.pair, self.weight)
        self.give = 1 / (self.pair_weight + 1 / self.assumed.residual_variance)
        self.pair_cues = counts.to_pairs @ (self.weight[:, None] * counts.cues)
        kept = 1 - self.pair_weight * self.give
        items = pairs.items
        information = np.zeros((items + counts.cues.shape[1],) * 2)
        links = self.pair_weight * kept
        information[pairs.first, pairs.second] = -links
        information[np.diag_indices(items)] = (
            abs(pairs.differences).T @ links + 1 / self.assumed.utility_variance
        )
        information[:items, items:] = pairs.differences.T @ (kept[:, None] * self.pair_cues)
        information[items:, items:] = (
            (counts.cues.T * self.weight) @ counts.cues
            - (self.pair_cues.T * self.give) @ self.pair_cues
            + np.eye(counts.cues.shape[1]) / CUE_VARIANCE
        )
        self.factor = cho_factor(information.T, lower=True, overwrite_a=True, check_finite=False)

    def respond(self, extra_wins: np.ndarray, pulled: Parameters) -> Parameters:
        """How the estimate moves for extra wins, while the prior pulls `pulled` toward zero.

        Every array has a column per case. With the residuals as extra wins it is a Newton step.
        """
        counts, differences = self.counts, self.counts.pairs.differences
        score = self.score_per_win[:, None] * extra_wins
        by_pair = counts.to_pairs @ score
        free = self.give[:, None] * (by_pair - pulled.residuals / self.assumed.residual_variance)
        by_item = differences.T @ (by_pair - self.pair_weight[:, None] * free)
        by_cue = counts.cues.T @ score - self.pair_cues.T @ free
        gradient = np.vstack(
            [
                by_item - pulled.utilities / self.assumed.utility_variance,
                by_cue - pulled.shifts / CUE_VARIANCE,
            ]
        )
        solved = cho_solve(self.factor, gradient, check_finite=False)
        utilities, shifts = np.split(solved, [counts.pairs.items])
        taken = self.pair_weight[:, None] * (differences @ utilities) + self.pair_cues @ shifts
        return Parameters(utilities, shifts, free - self.give[:, None] * taken)

    @property
    def log_evidence(self) -> float:
        """Laplace's approximation, up to terms that depend on the priors alone."""
        log_determinant = 2 * np.log(np.diag(self.factor[0])).sum() - np.log(self.give).sum()
        return self.log_posterior - log_determinant / 2

    @property
    def answer_residuals(self) -> np.ndarray:
        """Enlarged to make up for the utilities having been fitted to the same answers."""
        counts = self.counts
        answers = counts.totals.sum()
        enlargement = np.sqrt(answers / max(answers - counts.pairs.items, answers / 2))
        return np.nan_to_num(counts.outcomes - self.chance[counts.data.display]) * enlargement

    def margins(self) -> np.ndarray:
        """The no-cue matrix before the link."""
        pairs = self.counts.pairs
        margins = np.subtract.outer(self.at.utilities, self.at.utilities)
        margins[pairs.first, pairs.second] = self.margin
        margins[pairs.second, pairs.first] = -self.margin
        return margins


def maximise(counts: Counts, assumed: Assumptions, start: Parameters) -> Fit:
    """Fisher scoring, with each step halved until it improves the posterior."""
    fit = Fit(counts, assumed, start)
    for _ in range(MAX_STEPS):
        fit.factorise()
        now = vars(fit.at).values()
        surplus = counts.wins - counts.totals * fit.chance
        step = vars(fit.respond(surplus[:, None], fit.at.as_columns())).values()
        for length in 0.5 ** np.arange(12):
            moved = Parameters(*(x + length * dx[:, 0] for x, dx in zip(now, step, strict=True)))
            trial = Fit(counts, assumed, moved)
            if trial.log_posterior >= fit.log_posterior:
                break
        # A gain this small moves each estimate by a thousandth of its standard error.
        if trial.log_posterior - fit.log_posterior < 1e-6 * counts.pairs.items:
            return fit
        fit = trial
    raise NotEstimableError(f"The preference model did not converge in {MAX_STEPS} steps.")
