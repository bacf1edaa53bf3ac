"""`model`: what people would choose with no cue, and how sure that is."""

from typing import NamedTuple

import numpy as np

from analysis.core.comparisons import Comparisons
from analysis.core.graph import components, defeats, graph_faults
from analysis.core.notes import Note
from analysis.debiasing.estimate import Estimate, opponents
from analysis.debiasing.mechanisms import Explanation, explain_cue
from analysis.debiasing.pairs import Pairs
from analysis.debiasing.population import Counts, Parameters
from analysis.debiasing.shrinkage import fit_population
from analysis.inference.resampling import OTHER, Errors, Resampler

UNBADGED_SHARE = 0.05  # below which the unbadged questions are too few to check the others by
# The share of a pair's residual, per unit of the cue's effect, that removing the cue may get wrong.
RESIDUAL_DOUBT = 0.6


def model(data: Comparisons, resampler: Resampler, wanted: Pairs) -> Estimate:
    shown = data.displays
    arrows = defeats(shown.left, shown.right, data.wins, data.totals)
    circle = components(*arrows, len(data.items), strong=True)
    placed = np.equal.outer(circle, circle)
    notes = graph_faults(shown.left, shown.right, data.wins, data.totals, data.items)
    if notes:
        notes.append("Pairs that the data cannot place on one scale have no estimate or rank.")

    design = shown.design[::-1].T.astype(float)
    plain = np.array([cue.optional for cue in shown.cues for _ in cue.columns][::-1], dtype=bool)
    explanation = explain_cue(data, design)
    notes += explanation.notes
    estimate = _with_errors(explanation, resampler, wanted, placed)

    if not shown.plain and data.totals @ (shown.cued == 0) >= UNBADGED_SHARE * len(data):
        unbadged = np.where(shown.cued[data.display] == 0, data.won, np.nan)
        control = Explanation(fit_population(Counts(data, unbadged, design[:, ~plain])))
        estimate = _anchor(estimate, _with_errors(control, resampler, wanted, placed), wanted)
    elif not shown.plain:
        notes.append(
            "With no unbadged questions to go by, the model had to assume symmetry: that the badge "
            "acts equally on popular and unpopular items."
        )
    return Estimate(
        estimate.matrix,
        Errors({OTHER: estimate.pair_errors}),
        Errors({OTHER: estimate.score_errors}),
        tuple(Note("model", text) for text in (*notes, *estimate.notes)),
        (explanation.mechanism,) if explanation.mechanism else (),
    )


class Draws(NamedTuple):
    matrix: np.ndarray
    pair_errors: np.ndarray
    score_errors: np.ndarray
    notes: tuple[str, ...] = ()


def _with_errors(
    explanation: Explanation, resampler: Resampler, wanted: Pairs, placed: np.ndarray
) -> Draws:
    """Draw the fit's errors: sampling noise, doubt about the cue, and the bias of shrinking."""
    fit = explanation.fit
    pairs, items = fit.counts.pairs, len(placed)
    matrix, slopes = fit.assumed.link(fit.margins())
    matrix[~placed], slopes[~placed] = np.nan, 0
    np.fill_diagonal(slopes, 0)
    found, place = pairs.find(wanted)

    # Shrinking errs alike wherever the truth is alike. So all procedures draw the same truths, and
    # that error cancels between them as far as they shrink by the same amount.
    common, own = resampler.common_rng("truths"), resampler.own_rng("doubt")
    residual_deviation = np.sqrt(fit.assumed.residual_variance)
    effect = explanation.mechanism.effect if explanation.mechanism else 0
    misjudged = RESIDUAL_DOUBT * abs(effect) * residual_deviation
    utility_deviation = np.sqrt(fit.assumed.utility_variance * fit.assumed.design_effect)
    utilities = common.normal(0, utility_deviation, (resampler.count, items))
    pair_errors = common.normal(0, residual_deviation, (resampler.count, len(wanted)))
    score_errors = np.empty((resampler.count, items))
    # Noise that spreads the utilities also widens their prior, which then shrinks them less.
    shrunk = fit.respond(np.zeros((len(fit.weight), 1)), fit.at.as_columns()).utilities[:, 0]
    easing = -2 * shrunk / (utility_deviation**2 * (items - 1))
    unit, done = next(iter(resampler.sampled.groupings)), 0
    for noise in resampler.win_noise(fit.answer_residuals, unit):
        size = noise.shape[1]
        batch, done = slice(done, done + size), done + size
        if through := explanation.through:
            noise += through[1] @ (through[0].T @ resampler.multipliers(unit, batch.start, size))
        if explanation.doubt:
            noise += explanation.doubt(own, size)
        residuals = own.normal(0, residual_deviation, (len(pairs), size))
        residuals[place] = -pair_errors[batch, found].T
        shifts = np.zeros((len(fit.at.shifts), size))
        error = fit.respond(noise, Parameters(utilities[batch].T, shifts, residuals))
        error.utilities[:] += np.outer(easing, fit.at.utilities @ error.utilities)
        error.residuals[:] += own.normal(0, misjudged, error.residuals.shape)
        pair_errors[batch, found] = error.residuals[place].T
        pair_errors[batch] += (wanted.differences @ error.utilities).T
        score_errors[batch] = (
            slopes.sum(axis=1)[:, None] * error.utilities
            - slopes @ error.utilities
            + pairs.differences.T @ (pairs.read(slopes)[:, None] * error.residuals)
        ).T
    return Draws(matrix, pair_errors * wanted.read(slopes), score_errors / opponents(matrix))


def _anchor(estimate: Draws, control: Draws, wanted: Pairs) -> Draws:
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

    # A small asymmetry can go unnoticed, so the errors lean further toward the unbadged questions'.
    caution = (1 + share) / 2
    note = (
        f"The estimate takes {share:.0%} from the unbadged questions alone, which assume nothing "
        "about the badge, and the rest from all questions, which assume symmetry."
    )
    return Draws(
        estimate.matrix + share * (control.matrix - estimate.matrix),
        estimate.pair_errors + caution * (control.pair_errors - estimate.pair_errors),
        estimate.score_errors + caution * (control.score_errors - estimate.score_errors),
        (note,),
    )
