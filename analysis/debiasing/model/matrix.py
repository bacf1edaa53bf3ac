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


def without_cues(
    fit: Population,
    sway: Sway | None,
    resampler: Resampler,
    wanted: Pairs,
) -> Estimate:
    design, pairs, known = fit.design, fit.design.pairs, fit.information
    utilities = fit.utilities(fit.effects)
    margins = np.subtract.outer(utilities, utilities)
    margins[pairs.first, pairs.second] += fit.residuals
    margins[pairs.second, pairs.first] -= fit.residuals
    if sway and "scales" in fit.names:
        rescaled = np.subtract.outer(sway.utilities, sway.utilities)
        margins -= rescaled * np.add.outer(*[sway.scales @ fit["scales"]] * 2)
    deviations, apart = sway.deviations if sway else 1, design.group != design.group[:, None]
    matrix, slopes = link(margins / deviations)
    matrix[apart] = np.nan
    if not resampler.count:
        return replace(Estimate.none(wanted), matrix=matrix)
    # The link is flat for an item that never loses, though its margin is far from certain. So the
    # slope is no less than its average over the margin's posterior.
    covariance = fit.utilities(fit.utilities(known.covariance).T)
    wider = np.add.outer(*[covariance.diagonal()] * 2) - 2 * covariance
    found_spread, doubt = np.sum(margins**2, where=~apart), np.sum(wider, where=~apart)
    wider = np.sqrt(wider.clip(0) + deviations**2)
    slopes = np.maximum(slopes / deviations, link(margins / wider)[1] / wider) * ~apart
    np.fill_diagonal(slopes, 0)

    # The outputs are the wanted pairs' chances and then the items' scores.
    steep, rivals = wanted.read(slopes)[:, None], opponents(matrix)[:, None]
    sums = slopes.sum(axis=1)[:, None]
    found, place = pairs.find(wanted)
    chosen = sparse.csr_array(
        (steep[found, 0], (place, np.flatnonzero(found))), shape=(len(pairs), len(wanted))
    )
    in_scores = scaled(pairs.differences, pairs.read(slopes) / rivals[pairs.first, 0])
    # Pairs by outputs: how a gradient in each residual moves them, with the effects held still.
    by_pair = scaled(sparse.hstack([chosen, in_scores], format="csr"), known.residual_variance)
    taken = by_pair.T.tocsr() @ known.shared

    def outputs(gradient: NDArray) -> NDArray:
        effects = known.covariance @ gradient
        moved = fit.utilities(effects)
        chances = wanted.differences @ moved
        scores = sums * moved - slopes @ moved
        if sway and "scales" in fit.names:
            moved, weights = sway.scales @ effects[fit.names == "scales"], slopes * rescaled
            chances -= wanted.read(rescaled)[:, None] * (abs(wanted.differences) @ moved)
            scores -= weights.sum(axis=1)[:, None] * moved + weights @ moved
        return np.vstack([steep * chances, scores / rivals]) - taken @ effects

    of_pairs = scaled(design.of_pairs, fit.per_win)
    held = of_pairs @ scaled(known.shared, known.residual_variance)
    to_effects, directly = scaled(known.columns, fit.per_win) - held, of_pairs @ by_pair

    def respond(noise: NDArray) -> NDArray:
        gradient, direct = (noise.T @ each for each in (to_effects, directly))
        if sparse.issparse(noise):
            gradient, direct = gradient.toarray(), direct.toarray()
        return outputs(gradient.T) + direct.T

    # Shrinking errs alike wherever the truth is alike. So all procedures draw the same true
    # utilities and residuals, and that error cancels between them as far as they shrink alike.
    common, own = resampler.common_rng("truths"), resampler.own_rng("doubt")
    of_effects, of_residuals = fit.deviations
    truths = own.standard_normal((len(of_effects), resampler.count))
    truths[: len(matrix)] = common.standard_normal((len(matrix), resampler.count))
    residuals = of_residuals * common.standard_normal((len(wanted), resampler.count))
    pulled = -fit.residual_penalty * residuals[found]
    gradient = -(fit.penalty * of_effects)[:, None] * truths
    gradient -= known.shared[place].T @ (known.residual_variance[place, None] * pulled)
    surprises, lacking = fit.noise()
    gradient[: len(matrix)] += own.normal(0, np.sqrt(lacking), (resampler.count, len(matrix))).T
    others = outputs(gradient) + by_pair[place].T @ pulled
    others[np.flatnonzero(~found)] -= (steep * residuals)[~found]
    if sway:
        by_share = sway.leans / 2 - np.abs(sway.leans) * (fit.considered - 0.5)
        by_spread = -fit.slope * fit.margin * fit.scale**2 * sway.spread_loads / 2
        doubts = np.vstack([sway.share_errors, sway.spread_errors])
        drawn = doubts[:, own.integers(doubts.shape[1], size=resampler.count)]
        others += respond((np.vstack([by_share, by_spread]) * fit.totals).T) @ drawn
    errors = resampler.errors(surprises, respond, pooled=True).plus(others.T)
    reliability = max(found_spread / (found_spread + doubt), 0.5)
    return Estimate(matrix, errors[: len(wanted)], errors[len(wanted) :], reliability=reliability)
