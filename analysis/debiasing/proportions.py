"""`raw` and `stratified`: weighted shares of wins, pair by pair."""

import numpy as np

from analysis.core.comparisons import Comparisons
from analysis.core.errors import NotEstimableError, listed
from analysis.debiasing.estimate import Estimate, opponents
from analysis.debiasing.pairs import Pairs, summing
from analysis.debiasing.resampling import Resampler


def raw(data: Comparisons, resampler: Resampler, wanted: Pairs) -> Estimate:
    return _weighted_shares(data, resampler, wanted, np.zeros(len(data.displays), dtype=int))


def stratified(data: Comparisons, resampler: Resampler, wanted: Pairs) -> Estimate:
    """Equation 2 of Kamishima et al.: Pr[Y|X] = Σ Pr[S=s]·Pr[Y|S=s, X].

    Questions without a badge, in a procedure that has some with, are a third stratum.
    """
    return _weighted_shares(data, resampler, wanted, data.displays.cued)


def _weighted_shares(
    data: Comparisons, resampler: Resampler, wanted: Pairs, cued: np.ndarray
) -> Estimate:
    pairs, pair, side = Pairs.shown_in(data.displays)
    # Pr[S] is the overall share of the mirrored data, in which both directions are equally common.
    uncued = data.totals[cued == 0].sum() / len(data)
    prior = np.array([(1 - uncued) / 2, uncued, (1 - uncued) / 2])
    cell = pair * 3 + (cued * side).astype(int) + 1

    def per_cell(per_display: np.ndarray) -> np.ndarray:
        return np.bincount(cell, per_display, 3 * len(pairs)).reshape(-1, 3)

    totals = per_cell(data.totals)
    complete = ((totals > 0) | (prior == 0)).all(axis=1)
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
    pair_errors = np.full((resampler.count, len(wanted)), np.nan)
    score_errors = np.empty((resampler.count, pairs.items))
    rng = resampler.own_rng("small cells")
    for batch, noise in resampler.win_noise(residuals):
        errors = to_pairs @ noise + top_up * rng.standard_normal((len(pairs), noise.shape[1]))
        pair_errors[batch, found] = errors[place].T
        score_errors[batch] = (pairs.differences.T @ errors).T
    notes = _missing_pairs(data.items, pairs, complete)
    return Estimate(matrix, pair_errors, score_errors / opponents(matrix), notes)


def _missing_pairs(items: tuple[str, ...], shown: Pairs, complete: np.ndarray) -> tuple[str, ...]:
    notes = []
    if unseen := len(items) * (len(items) - 1) // 2 - len(shown):
        notes.append(f"Pairs that were never compared have no estimate: {unseen:,} of them.")
    if len(lacking := shown[~complete]):
        names = np.array(items, dtype=object)
        notes.append(
            "Pairs with an empty stratum have no estimate: "
            f"{listed(names[lacking.first] + ' against ' + names[lacking.second])}."
        )
    if notes:
        notes.append("Scores then rest on different opponents; the model method fills the gaps.")
    return tuple(notes)
