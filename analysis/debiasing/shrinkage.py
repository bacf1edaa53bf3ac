"""Let the data choose how far the population's utilities and pair residuals are shrunk."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.linalg import cho_solve
from scipy.special import erfcx

from analysis.debiasing.population import (
    NO_VARIANCE,
    Assumptions,
    Counts,
    Fit,
    Parameters,
    maximise,
)

TYPICAL_RESIDUAL_VARIANCE = 0.05  # the mean of an exponential prior on the variance of r
CLEAR_PREFERENCE = 2.0  # in log evidence


def fit_population(counts: Counts, following: float = 0.0) -> Fit:
    """Fit, with the link and the variances of the priors chosen by the data."""
    pairs = counts.pairs
    zero = Parameters(np.zeros(pairs.items), np.zeros(counts.cues.shape[1]), np.zeros(len(pairs)))
    fit = maximise(counts, Assumptions(following), zero)
    for last in (False, True):
        if last:
            logistic = maximise(counts, replace(fit.assumed, logistic=True), fit.at)
            fit = logistic if logistic.log_evidence > fit.log_evidence + CLEAR_PREFERENCE else fit
        covariance = cho_solve(fit.factor, np.eye(pairs.items + len(zero.shifts), pairs.items))
        covariance = covariance[: pairs.items]
        # MacKay's update, steadied by one imagined item of utility ±1.
        determined = pairs.items - np.trace(covariance) / fit.assumed.utility_variance
        variance = (fit.at.utilities @ fit.at.utilities + 1) / (determined + 1)
        assumed = replace(fit.assumed, utility_variance=variance)
        if last:
            freedom = np.count_nonzero(fit.pair_weight) - determined
            assumed = replace(
                assumed, residual_variance=_residual_variance(fit, covariance, freedom)
            )
        fit = maximise(counts, assumed, fit.at)
    return fit


def _residual_variance(fit: Fit, covariance: np.ndarray, freedom: float) -> float:
    """The prior variance of r, from how far pairs stray from the utilities beyond sampling noise.

    That noise is measured between people. It is less than binomial, because most of what sets a
    person apart is a taste for items, which the utilities absorb.
    """
    counts, data = fit.counts, fit.counts.data
    if freedom < 0.5:
        return NO_VARIANCE
    scores = (counts.side * fit.score_per_win)[data.display] * fit.answer_residuals
    by_person = sparse.csr_array(
        (scores, (data.person, counts.pair[data.display])), shape=(data.people, len(counts.pairs))
    )
    by_item = by_person @ counts.pairs.differences
    precision = np.divide(1, fit.pair_weight, where=fit.pair_weight > 0, out=0 * fit.pair_weight)
    noise = (by_person**2).sum(axis=0) @ precision - (by_item.T @ by_item * covariance).sum()
    noise = max(noise, freedom / 20)
    surplus = counts.to_pairs @ (fit.score_per_win * (counts.wins - counts.totals * fit.chance))
    per_variance = freedom * fit.pair_weight[fit.pair_weight > 0].mean()
    error = np.sqrt(2 / freedom) * noise / per_variance
    centre = (surplus**2 @ precision - noise) / per_variance - error**2 / TYPICAL_RESIDUAL_VARIANCE
    # The mean of a normal posterior that is cut off at zero.
    variance = centre + error * np.sqrt(2 / np.pi) / erfcx(-centre / error / np.sqrt(2))
    return max(variance, NO_VARIANCE)
