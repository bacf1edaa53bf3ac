"""`model`: what people would choose with no cue, and how sure that is.

A strong cue is first taken out of each person's answers (`individuals`), and the results are then
pooled (`population`). A weak cue, or data too thin for that, is fitted in the pooled counts alone.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, softmax

from analysis.comparison_graph import components, defeats, graph_faults
from analysis.comparisons import Comparisons
from analysis.debiasing.estimate import Estimate, Mechanism, opponents
from analysis.debiasing.individuals import remove_cue
from analysis.debiasing.pairs import Pairs, follows_an_order
from analysis.debiasing.population import (
    Counts,
    Fit,
    Parameters,
    density,
    fit_population,
    maximise,
)
from analysis.debiasing.resampling import Resampler

# Below this effect, shift and following give matrices that differ by about 0.01 at most.
STRONG_EFFECT = 0.08
MOST_ITEMS_FOR_INDIVIDUALS = 40
FEWEST_ANSWERS_EACH = 10
# Beyond this many answers a pair, pooled counts say more about the link than about following.
TRUSTED_ANSWERS = 100
PRIOR_NO_FOLLOWING = 0.4

Doubt = Callable[[np.random.Generator, int], np.ndarray]


def model(data: Comparisons, resampler: Resampler, wanted: Pairs) -> Estimate:
    shown = data.displays
    arrows = defeats(shown.left, shown.right, data.wins, data.totals)
    circle = components(*arrows, len(data.items), strong=True)
    placed = np.equal.outer(circle, circle)
    notes = graph_faults(shown.left, shown.right, data.wins, data.totals, data.items)
    if notes:
        notes.append("Pairs that the data cannot place on one scale have no estimate.")

    position = np.ones((len(shown), 1))
    if follows_an_order(shown, position[:, 0]):
        position = position[:, :0]
        notes.append("Sides follow one order of the items, so position could not be removed.")
    cues = np.column_stack([position, shown.badge]) if shown.cue == "bandwagon" else position
    shifted = fit_population(Counts(data, data.won, cues))
    effect = _effect(shifted)
    explain = _by_individuals if _individuals_tell(data, effect) else _by_counts
    explanation = explain(shifted, effect)
    estimate = _with_errors(explanation, resampler, wanted, placed)

    if shown.cue == "bandwagon" and (shown.badge == 0).any():
        unbadged = np.where(shown.badge[data.display] == 0, data.won, np.nan)
        control = _Explanation(fit_population(Counts(data, unbadged, position)))
        estimate = _anchor(estimate, _with_errors(control, resampler, wanted, placed), wanted)
    elif shown.cue == "bandwagon":
        notes.append(
            "No question was unbadged, so the model had to assume symmetry: that the badge acts "
            "equally on popular and unpopular items."
        )
    return replace(estimate, notes=(*notes, *estimate.notes), mechanism=explanation.mechanism)


@dataclass(frozen=True)
class _Explanation:
    """A fit, and the ways in which being wrong about the cue would change its wins."""

    fit: Fit
    mechanism: Mechanism | None = None
    through: tuple[np.ndarray, np.ndarray] | None = None  # see `Resampler.win_noise`
    doubt: Doubt | None = None  # draws that resampling would miss, displays by resamples


def _effect(fit: Fit) -> float:
    """The last cue's effect on the chance of being chosen, averaged over the answers."""
    counts, shift = fit.counts, fit.at.shifts[-1]
    margin = fit.margin[counts.pair]
    return float(np.average(ndtr(margin + shift) - ndtr(margin - shift), weights=counts.totals))


def _individuals_tell(data: Comparisons, effect: float) -> bool:
    items = len(data.items)
    return (
        abs(effect) >= STRONG_EFFECT
        and 3 <= items <= MOST_ITEMS_FOR_INDIVIDUALS
        and data.people >= 2 * items + 20
        and len(data) >= FEWEST_ANSWERS_EACH * data.people
    )


def _by_individuals(shifted: Fit, effect: float) -> _Explanation:
    data = shifted.counts.data
    without = remove_cue(shifted, np.sign(effect))
    fit = fit_population(Counts(data, without.outcomes, np.empty((len(data.displays), 0))))

    def doubt(rng: np.random.Generator, size: int) -> np.ndarray:
        centre = np.zeros(len(without.doubt))
        return without.win_slopes @ rng.multivariate_normal(centre, without.doubt, size).T

    following = without.following + 1.96 * without.following_error * np.array([0, -1, 1])
    mechanism = _mechanism(data, effect, np.sign(effect) * following, "participants")
    return _Explanation(fit, mechanism, (without.influence, without.win_slopes), doubt)


def _by_counts(shifted: Fit, effect: float) -> _Explanation:
    """Average over how much of the effect is following, as far as pooled counts can be trusted."""
    counts = shifted.counts
    grid = np.linspace(0, effect, 7 if abs(effect) >= STRONG_EFFECT else 2)
    fit, evidence = shifted, [shifted.log_evidence]
    for following in grid[1:]:
        fit = maximise(counts, replace(fit.assumed, following=following), fit.at)
        evidence.append(fit.log_evidence)
    prior = np.full(len(grid), (1 - PRIOR_NO_FOLLOWING) / (len(grid) - 1))
    prior[0] = PRIOR_NO_FOLLOWING
    trust = min(1, TRUSTED_ANSWERS * len(counts.pairs) / counts.totals.sum())
    weights = softmax(np.log(prior) + trust * np.array(evidence))
    following = float(weights @ grid)
    fit = maximise(counts, replace(fit.assumed, following=following), fit.at)

    cued = counts.data.displays.cued
    win_slopes = counts.totals * (cued / 2 + np.sign(effect) * abs(cued) * (0.5 - fit.unswayed))

    def draw(rng: np.random.Generator, size: int) -> np.ndarray:
        return rng.choice(grid, size, p=weights) + grid[1] * rng.uniform(-0.5, 0.5, size)

    def doubt(rng: np.random.Generator, size: int) -> np.ndarray:
        return np.outer(win_slopes, draw(rng, size) - following)

    ends = np.searchsorted(np.cumsum(weights), [0.025, 0.975]) + np.array([-0.5, 0.5])
    low, high = np.interp(ends, np.arange(len(grid)), grid)
    return _Explanation(
        fit,
        _mechanism(counts.data, effect, np.array([following, low, high]), "counts"),
        doubt=doubt,
    )


def _mechanism(data: Comparisons, effect: float, following: np.ndarray, evidence: str) -> Mechanism:
    """`following` holds an estimate and the ends of its interval."""
    share, *ends = following.clip(*sorted([0, effect])).tolist()
    return Mechanism(data.displays.cue, effect, share, min(ends), max(ends), evidence)


def _with_errors(
    explanation: _Explanation, resampler: Resampler, wanted: Pairs, placed: np.ndarray
) -> Estimate:
    """Draw the fit's errors: sampling noise, doubt about the cue, and the bias of shrinking."""
    fit = explanation.fit
    pairs, items = fit.counts.pairs, len(placed)
    margins = fit.margins()
    matrix = np.where(placed, ndtr(margins), np.nan)
    slopes = density(margins) * placed
    np.fill_diagonal(slopes, 0)
    found, place = pairs.find(wanted)

    # Shrinking errs alike wherever the truth is alike. So all procedures draw the same truths, and
    # that error cancels between them as far as they shrink by the same amount.
    common, own = resampler.common_rng("truths"), resampler.own_rng("doubt")
    residual_deviation = np.sqrt(fit.assumed.residual_variance)
    utilities = common.normal(0, np.sqrt(fit.assumed.utility_variance), (resampler.count, items))
    pair_errors = common.normal(0, residual_deviation, (resampler.count, len(wanted)))
    score_errors = np.empty((resampler.count, items))
    for batch, noise in resampler.win_noise(fit.answer_residuals, explanation.through):
        size = noise.shape[1]
        if explanation.doubt:
            noise += explanation.doubt(own, size)
        residuals = own.normal(0, residual_deviation, (len(pairs), size))
        residuals[place] = -pair_errors[batch, found].T
        shifts = np.zeros((len(fit.at.shifts), size))
        error = fit.respond(noise, Parameters(utilities[batch].T, shifts, residuals))
        pair_errors[batch, found] = error.residuals[place].T
        pair_errors[batch] += (wanted.differences @ error.utilities).T
        score_errors[batch] = (
            slopes.sum(axis=1)[:, None] * error.utilities
            - slopes @ error.utilities
            + pairs.differences.T @ (pairs.read(slopes)[:, None] * error.residuals)
        ).T
    return Estimate(matrix, pair_errors * wanted.read(slopes), score_errors / opponents(matrix))


def _anchor(estimate: Estimate, control: Estimate, wanted: Pairs) -> Estimate:
    """Move toward the unbadged questions' own estimate, by as much as it differs beyond noise.

    They need no assumption about the badge, but are fewer. A lopsided badge mostly stretches or
    flattens all preferences together, so that direction is checked on its own as well.
    """
    known = np.isfinite(wanted.read(estimate.matrix))
    if not len(control.pair_errors) or not known.any():
        return estimate
    gap = wanted.read(control.matrix - estimate.matrix)[known]
    noise = (control.pair_errors - estimate.pair_errors)[:, known]
    lean = np.sign(wanted.read(estimate.matrix)[known] - 0.5)
    excess = max(
        gap @ gap / (noise**2).sum(axis=1).mean(), (gap @ lean) ** 2 / (noise @ lean).var()
    )
    share = 1 - 1 / max(excess, 1)

    def blend(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        return ours + share * (theirs - ours)

    note = (
        f"The estimate takes {share:.0%} from the unbadged questions alone, which assume nothing "
        "about the badge, and the rest from all questions, which assume symmetry."
    )
    return Estimate(
        blend(estimate.matrix, control.matrix),
        # Whether to trust the badged questions was itself uncertain, so the wider errors stand.
        control.pair_errors,
        control.score_errors,
        (note,),
    )
