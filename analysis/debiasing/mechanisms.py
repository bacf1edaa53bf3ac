"""How a cue acts: as a shift in taste, or by being followed. The no-cue matrix depends on which.

A strong cue is taken out of each person's answers before they are pooled. A weak cue, or data too
thin for that, is fitted in the pooled counts alone.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from analysis.core.comparisons import Comparisons
from analysis.core.errors import NotEstimableError
from analysis.debiasing.counterfactual import remove_cue
from analysis.debiasing.estimate import Mechanism
from analysis.debiasing.population import Counts, Fit, maximise
from analysis.debiasing.shrinkage import fit_population

# Below this effect, shift and following give matrices that differ by about 0.01 at most.
STRONG_EFFECT = 0.08
MOST_ITEMS_FOR_INDIVIDUALS = 40
FEWEST_ANSWERS_EACH = 10
MOST_COVARIANCE_CELLS = 5_000_000  # people times items squared, which sets the time and memory
# A large shift is nearly following, so the split is blurred by about this share of the effect.
FOLLOWING_DOUBT = 0.05
# In pooled counts, items that divide people unequally look like following. So the evidence counts
# as at most this many answers a pair, and as fewer the more the pairs stray from the utilities.
TRUSTED_ANSWERS = 200
DISTRUST_OF_RESIDUALS = 20
# For none of the effect being following, a sixth of it, and so on. The mean, about a third, is no
# worse than stratifying even if all of it is shift.
FOLLOWING_PRIOR = (0.4, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1)

Doubt = Callable[[np.random.Generator, int], np.ndarray]


@dataclass(frozen=True)
class Explanation:
    """A fit, and the ways in which being wrong about the cue would change its wins."""

    fit: Fit
    mechanism: Mechanism | None = None
    through: tuple[np.ndarray, np.ndarray] | None = None  # see `Resampler.win_noise`
    doubt: Doubt | None = None  # draws that resampling would miss, displays by resamples
    notes: tuple[str, ...] = ()


def explain_cue(data: Comparisons, cues: np.ndarray) -> Explanation:
    """`cues` is displays by cues. People may follow the last, which is the procedure's own."""
    shifted = fit_population(Counts(data, data.won, cues))
    if data.displays.main is None:
        return Explanation(shifted)
    effect = _effect(shifted)
    if not _individuals_tell(data, effect):
        return _by_counts(shifted, effect)
    try:
        return _by_individuals(shifted, effect)
    except NotEstimableError as error:
        note = f"{error} The estimate rests on pooled counts instead."
        return replace(_by_counts(shifted, effect), notes=(note,))


def _effect(fit: Fit) -> float:
    """The last cue's effect on the chance of being chosen, averaged over the answers."""
    counts, shift = fit.counts, fit.at.shifts[-1]
    margin = fit.margin[counts.pair]
    gain = fit.assumed.link(margin + shift)[0] - fit.assumed.link(margin - shift)[0]
    return float(np.average(gain, weights=counts.totals))


def _individuals_tell(data: Comparisons, effect: float) -> bool:
    items = len(data.items)
    return (
        abs(effect) >= STRONG_EFFECT
        and 3 <= items <= MOST_ITEMS_FOR_INDIVIDUALS
        and 2 * items + 20 <= data.people <= MOST_COVARIANCE_CELLS / items**2
        and len(data) >= FEWEST_ANSWERS_EACH * data.people
    )


def _by_individuals(shifted: Fit, effect: float) -> Explanation:
    data = shifted.counts.data
    without = remove_cue(shifted, np.sign(effect))
    fit = fit_population(Counts(data, without.outcomes, np.empty((len(data.displays), 0))))

    def doubt(rng: np.random.Generator, size: int) -> np.ndarray:
        return without.win_slopes @ without.doubt @ rng.standard_normal((len(without.doubt), size))

    error = np.hypot(without.following_error, FOLLOWING_DOUBT * effect)
    following = without.following + 1.96 * error * np.array([0, -1, 1])
    mechanism = _mechanism(data, effect, np.sign(effect) * following, "participants")
    return Explanation(fit, mechanism, (without.influence, without.win_slopes), doubt)


def _by_counts(shifted: Fit, effect: float) -> Explanation:
    """Average over how much of the effect is following, as far as pooled counts can be trusted."""
    counts = shifted.counts
    grid, weights = effect * np.linspace(0, 1, len(FOLLOWING_PRIOR)), np.array(FOLLOWING_PRIOR)
    if abs(effect) >= STRONG_EFFECT:
        weights = softmax(np.log(weights) + _trusted_evidence(shifted, grid))
        fit = fit_population(counts, float(weights @ grid))
    else:
        fit = maximise(counts, replace(shifted.assumed, following=weights @ grid), shifted.at)
    following = fit.assumed.following
    cued = counts.data.displays.cued
    win_slopes = counts.totals * (cued / 2 + np.sign(effect) * abs(cued) * (0.5 - fit.unswayed))

    def doubt(rng: np.random.Generator, size: int) -> np.ndarray:
        drawn = rng.choice(grid, size, p=weights) + grid[1] * rng.uniform(-0.5, 0.5, size)
        return np.outer(win_slopes, drawn - following)

    ends = np.searchsorted(np.cumsum(weights), [0.025, 0.975]) + np.array([-0.5, 0.5])
    shares = np.array([following, *np.interp(ends, np.arange(len(grid)), grid)])
    return Explanation(fit, _mechanism(counts.data, effect, shares, "counts"), doubt=doubt)


def _trusted_evidence(shifted: Fit, grid: np.ndarray) -> np.ndarray:
    """The log evidence for each share of following against none, discounted."""
    counts, fit, gains = shifted.counts, shifted, np.zeros(len(grid))
    for place, following in enumerate(grid[1:], 1):
        fit = maximise(counts, replace(fit.assumed, following=following), fit.at)
        gains[place] = fit.log_evidence - shifted.log_evidence
    distrust = np.full(len(grid), 1 / TRUSTED_ANSWERS)
    if gains.max() > 0:
        straying = fit_population(counts, grid[gains.argmax()]).assumed.residual_variance
        distrust[gains > 0] += DISTRUST_OF_RESIDUALS * straying
    return gains / (1 + distrust * counts.totals.sum() / len(counts.pairs))


def _mechanism(data: Comparisons, effect: float, following: np.ndarray, evidence: str) -> Mechanism:
    """`following` holds an estimate and the ends of its interval."""
    share, *ends = following.clip(min(effect, 0), max(effect, 0)).tolist()
    return Mechanism(data.displays.terms[0], effect, share, min(ends), max(ends), evidence)
