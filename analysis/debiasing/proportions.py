"""`raw` and `stratified`: weighted shares of wins, pair by pair."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from analysis.core.codes import joint_codes
from analysis.core.comparisons import Comparisons
from analysis.core.errors import NotEstimableError, listed
from analysis.core.notes import Note
from analysis.debiasing.estimate import Cells, Estimate, opponents
from analysis.debiasing.model import smoothed_chances
from analysis.debiasing.pairs import Pairs, summing
from analysis.inference.resampling import Resampler


def raw(data: Comparisons, resampler: Resampler, wanted: Pairs) -> Estimate:
    return _weighted_shares(data, resampler, wanted, np.zeros((2, len(data.displays)), dtype=int))


def stratified(data: Comparisons, resampler: Resampler, wanted: Pairs) -> Estimate:
    """Equation 2 of Kamishima et al.: Pr[Y|X] = Σ Pr[S=s]·Pr[Y|S=s, X].

    S is which item has each of the experiment's own cues, or position where there are none.
    Questions without a cue are a stratum of their own.
    """
    displays = data.displays
    cues = [cue for cue in displays.cues if cue.assigned and (cue.optional or displays.plain)]
    sides = [
        np.concatenate([cue.direction + 1, 1 - cue.direction]) if cue.numeric else both
        for cue in cues
        for both in (
            np.concatenate([cue.left, cue.right]) + 1,
            np.concatenate([cue.right, cue.left]) + 1,
        )
    ]
    stratum = joint_codes(np.zeros(2 * len(displays), dtype=int), sides).reshape(2, -1)
    return _weighted_shares(data, resampler, wanted, stratum)


def _weighted_shares(
    data: Comparisons, resampler: Resampler, wanted: Pairs, stratum: NDArray
) -> Estimate:
    """`stratum` has a row for each display seen from its left item, and one from its right."""
    pairs, pair, side = Pairs.shown_in(data.displays)
    strata, paired = int(stratum.max()) + 1, pairs.first != pairs.second
    # Pr[S] is the overall share of the mirrored data, in which both directions are equally common.
    prior = np.bincount(stratum.ravel(), np.tile(data.totals * paired[pair], 2))
    prior = prior / max(prior.sum(), 1)
    cell = pair * strata + np.where(side > 0, *stratum)

    def per_cell(per_display: NDArray) -> NDArray:
        return np.bincount(cell, per_display, strata * len(pairs)).reshape(-1, strata)

    totals = per_cell(data.totals)
    complete = ((totals > 0) | (prior == 0)).all(axis=1) & paired
    if not complete.any():
        raise NotEstimableError(
            "No pair was shown with the cue on each of its items in turn, so every pair has an "
            "empty stratum."
        )
    wins = per_cell(np.where(side > 0, data.wins, data.totals - data.wins))
    totals = np.maximum(totals, 1)
    share = wins / totals
    preferred = (share @ prior)[complete]
    matrix = pairs[complete].fill(preferred, 1 - preferred)

    residuals = data.won - (0.5 + side * (share.ravel()[cell] - 0.5))[data.display]
    squares = per_cell(data.per_display(residuals**2))
    # A few answers that happen to agree have no residuals, yet are far from certain. Their variance
    # is topped up to what it would be with one more win and one more loss.
    smoothed = (wins + 1) / (totals + 2)
    padded = squares + totals * (share - smoothed) ** 2 + smoothed**2 + (1 - smoothed) ** 2
    lacking = np.maximum(padded / (totals + 2) - squares / totals, 0) / totals
    top_up = np.sqrt(lacking @ prior**2)[:, None] * complete[:, None]

    to_pairs = summing(pair, len(pairs), side * (prior / totals).ravel()[cell] * complete[pair])
    found, place = pairs.find(wanted)
    rivals = opponents(matrix)[:, None]

    def outputs(by_pair: NDArray) -> NDArray:
        followed = np.full((len(wanted), by_pair.shape[1]), np.nan)
        followed[found] = by_pair[place]
        return np.vstack([followed, pairs.differences.T @ by_pair / rivals])

    errors = resampler.errors(residuals, lambda noise: outputs(to_pairs @ noise))
    if resampler.count:
        rng = resampler.own_rng("small cells")
        draws = (rng.standard_normal((len(pairs), size)) for size in resampler.batches(len(pairs)))
        errors = errors.plus(np.vstack([outputs(top_up * each).T for each in draws]))
    notes = _missing_pairs(data.items, pairs[paired], complete[paired])

    @cache
    def cells() -> Cells:
        chance = smoothed_chances(data)
        smooth = per_cell(np.where(side > 0, chance, 1 - chance) * data.totals) / totals
        variance = (squares / totals**2 + lacking) @ prior**2
        at = np.zeros(len(wanted), dtype=int)
        at[found] = place
        ties = data.per_display(data.won == 0.5).sum() / data.size
        return Cells(totals[at], smooth[at], prior, ties, variance[at])

    return Estimate(matrix, errors[: len(wanted)], errors[len(wanted) :], notes, cells=cells)


def _missing_pairs(items: tuple[str, ...], shown: Pairs, complete: NDArray) -> tuple[Note, ...]:
    causes = []
    if unseen := len(items) * (len(items) - 1) // 2 - len(shown):
        causes.append(f"Pairs that were never compared have no estimate: {unseen:,} of them.")
    if len(lacking := shown[~complete]):
        names = np.array(items, dtype=object)
        causes.append(
            "Pairs with an empty stratum have no estimate: "
            f"{listed(names[lacking.first] + ' against ' + names[lacking.second], most=3)}."
        )
    remedy = "Scores then rest on different opponents; the model method fills the gaps."
    return (Note("missing_pairs", " ".join([*causes, remedy]), "caveat"),) * bool(causes)
