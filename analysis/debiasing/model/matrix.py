"""The matrix with no cue, and its errors: sampling noise, doubt about the cues, and shrinkage."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.debiasing.estimate import Estimate, opponents
from analysis.debiasing.model.design import Sway
from analysis.debiasing.model.information import scaled
from analysis.debiasing.model.population import Population, link
from analysis.debiasing.pairs import Pairs
from analysis.inference.resampling import Resampler

# Items that hardly differ are shrunk a lot, but a large difference between procedures would not be.
LEAST_RELIABILITY = 0.5


def without_cues(
    fit: Population, sway: Sway | None, resampler: Resampler, wanted: Pairs
) -> Estimate:
    matrix, slopes, reliability = _matrix(fit, sway, with_slopes=bool(resampler.count))
    if not resampler.count:
        return replace(Estimate.none(wanted), matrix=matrix)
    outputs, (residuals, lacking) = _Outputs(fit, sway, wanted, matrix, slopes), fit.noise()
    others = _shrinkage(outputs, resampler, lacking)
    if sway:
        by_share = sway.leans / 2 - np.abs(sway.leans) * (fit.considered - 0.5)
        by_spread = -fit.slope * fit.margin * fit.scale**2 * sway.spread_loads / 2
        doubts = np.vstack([sway.share_errors, sway.spread_errors])
        drawn = resampler.own_rng("cues").choice(doubts, resampler.count, axis=1)
        others += outputs.for_wins((np.vstack([by_share, by_spread]) * fit.totals).T) @ drawn
    errors = resampler.errors(residuals, outputs.for_wins, pooled=True).plus(others.T)
    return Estimate(matrix, errors[: len(wanted)], errors[len(wanted) :], reliability=reliability)


def _matrix(
    fit: Population, sway: Sway | None, with_slopes: bool
) -> tuple[NDArray, NDArray, float]:
    """The chances, their slopes in the margins, and the margins' reliability."""
    pairs, utilities = fit.design.pairs, fit.utilities(fit.effects)
    margins = np.subtract.outer(utilities, utilities)
    margins[pairs.first, pairs.second] += fit.residuals
    margins[pairs.second, pairs.first] -= fit.residuals
    if sway and "scales" in fit.names:
        scales = sway.scales @ fit["scales"]
        margins -= np.subtract.outer(sway.utilities, sway.utilities) * np.add.outer(scales, scales)
    deviations, met = sway.deviations if sway else 1, fit.design.group == fit.design.group[:, None]
    matrix, slopes = link(margins / deviations)
    matrix[~met] = np.nan
    if not with_slopes:
        return matrix, slopes, 1
    covariance = fit.utilities(fit.utilities(fit.information.covariance).T)
    doubt = (np.add.outer(*[covariance.diagonal()] * 2) - 2 * covariance).clip(0)
    found = np.sum(margins**2, where=met)
    reliability = max(found / (found + np.sum(doubt, where=met)), LEAST_RELIABILITY)
    # The link is flat for an item that never loses, though its margin is far from certain. So the
    # slope is no less than its average over the margin's posterior.
    wider = np.sqrt(doubt + deviations**2, out=doubt)
    slopes = np.maximum(slopes / deviations, link(margins / wider)[1] / wider) * met
    np.fill_diagonal(slopes, 0)
    return matrix, slopes, reliability


class _Outputs:
    """How the wanted pairs' chances, and after them the items' scores, move with the fit."""

    def __init__(
        self, fit: Population, sway: Sway | None, wanted: Pairs, matrix: NDArray, slopes: NDArray
    ) -> None:
        self.fit, self.wanted, self._sway, self._slopes = fit, wanted, sway, slopes
        self.steep, self._rivals = wanted.read(slopes)[:, None], opponents(matrix)[:, None]
        pairs, known = fit.design.pairs, fit.information
        self.found, self.place = pairs.find(wanted)
        chosen = sparse.csr_array(
            (self.steep[self.found, 0], (self.place, np.flatnonzero(self.found))),
            shape=(len(pairs), len(wanted)),
        )
        in_scores = scaled(pairs.differences, pairs.read(slopes) / self._rivals[pairs.first, 0])
        self._of_residuals = sparse.hstack([chosen, in_scores], format="csr")  # pairs by outputs
        self._displaced = scaled(self._of_residuals, known.residual_variance).T @ known.shared

    def for_wins(self, noise: NDArray) -> NDArray:
        """For changes in the wins, displays by draws."""
        fit = self.fit
        score = (sparse.diags_array(fit.per_win) @ noise).T
        return self.for_gradient(score @ fit.information.columns, score @ fit.design.of_pairs)

    def for_gradient(self, on_effects: NDArray, on_residuals: NDArray) -> NDArray:
        """For changes in the gradient of the log posterior, a row a draw; they may be sparse."""
        fit, wanted, slopes, known = self.fit, self.wanted, self._slopes, self.fit.information
        free = on_residuals @ sparse.diags_array(known.residual_variance)
        del on_residuals  # which is among the largest things here
        effects = known.covariance @ (on_effects - free @ known.shared).T
        moved = fit.utilities(effects)
        chances = wanted.differences @ moved
        scores = slopes.sum(axis=1)[:, None] * moved - slopes @ moved
        if (sway := self._sway) and "scales" in fit.names:
            moved = sway.scales @ effects[fit.names == "scales"]
            margins = np.subtract.outer(sway.utilities, sway.utilities)
            chances -= wanted.read(margins)[:, None] * (abs(wanted.differences) @ moved)
            scores -= (slopes * margins).sum(axis=1)[:, None] * moved + slopes * margins @ moved
        of_effects = np.vstack([self.steep * chances, scores / self._rivals])
        return of_effects - self._displaced @ effects + (free @ self._of_residuals).T


def _shrinkage(outputs: _Outputs, resampler: Resampler, lacking: NDArray) -> NDArray:
    """The errors from pulling truths, drawn from the priors, toward zero, and `lacking` noise.

    Shrinking errs alike wherever the truth is alike. So all procedures draw the same utilities and
    residuals, and that error cancels between them as far as they shrink alike.
    """
    fit, found, draws, items = outputs.fit, outputs.found, resampler.count, len(lacking)
    common, own = resampler.common_rng("truths"), resampler.own_rng("truths")
    of_effects, of_residuals = fit.deviations
    truths = own.standard_normal((draws, len(of_effects)))
    truths[:, :items] = common.standard_normal((draws, items))
    on_effects = -fit.penalty * of_effects * truths
    on_effects[:, :items] += own.normal(0, np.sqrt(lacking), (draws, items))
    residuals = common.normal(0, of_residuals, (draws, len(found)))
    places = sparse.eye_array(len(fit.residuals), format="csr")[outputs.place]
    on_residuals = sparse.csr_array(-fit.residual_penalty * residuals[:, found]) @ places
    errors = outputs.for_gradient(on_effects, on_residuals)
    errors[np.flatnonzero(~found)] -= (outputs.steep * residuals.T)[~found]
    return errors
