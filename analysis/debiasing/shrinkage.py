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
STEADYING_ITEMS = 3  # imagined ones, as far apart as noise, so that utilities never collapse to 0


def fit_population(counts: Counts, following: float = 0.0) -> Fit:
    """Fit, with the link and the variances of the priors chosen by the data."""
    pairs = counts.pairs
    zero = Parameters(np.zeros(pairs.items), np.zeros(counts.cues.shape[1]), np.zeros(len(pairs)))
    fit = maximise(counts, Assumptions(following), zero)
    # MacKay's update of the prior, held wide for now by one imagined item of utility ±1.
    variance = (fit.at.utilities @ fit.at.utilities + 1) / (_determined(fit)[1] + 1)
    probit = maximise(counts, replace(fit.assumed, utility_variance=variance), fit.at)
    logit = maximise(counts, replace(probit.assumed, logistic=True), probit.at)
    fit = logit if logit.log_evidence > probit.log_evidence + CLEAR_PREFERENCE else probit
    return maximise(counts, _priors(fit), fit.at)


def _determined(fit: Fit) -> tuple[np.ndarray, float]:
    """The utilities' covariance, and how many of them the data rather than the prior determine."""
    items = fit.counts.pairs.items
    covariance = cho_solve(fit.factor, np.eye(items + len(fit.at.shifts), items))[:items]
    return covariance, items - np.trace(covariance) / fit.assumed.utility_variance


def _priors(fit: Fit) -> Assumptions:
    """Set each prior's variance against the sampling noise, as measured between people.

    Most of what sets a person apart is a taste for items. So utilities are noisier than binomial
    counts would be, and pair residuals less so.
    """
    counts, data = fit.counts, fit.counts.data
    covariance, determined = _determined(fit)
    scores = (counts.side * fit.score_per_win)[data.display] * fit.answer_residuals
    by_person = sparse.csr_array(
        (scores, (data.person, counts.pair[data.display])), shape=(data.people, len(counts.pairs))
    )
    by_item = by_person @ counts.pairs.differences
    item_noise = (by_item.T @ by_item * covariance).sum()

    design_effect = max(item_noise / determined, 1.0)
    sampling_variance = design_effect * counts.pairs.items / (2 * fit.pair_weight.sum())
    spread = fit.at.utilities @ fit.at.utilities + STEADYING_ITEMS * sampling_variance

    precision = np.divide(1, fit.pair_weight, where=fit.pair_weight > 0, out=0 * fit.pair_weight)
    surplus = counts.to_pairs @ (fit.score_per_win * (counts.wins - counts.totals * fit.chance))
    return replace(
        fit.assumed,
        design_effect=design_effect,
        utility_variance=spread / max(determined, 1) / design_effect,
        residual_variance=_residual_variance(
            straying=surplus**2 @ precision,
            noise=(by_person**2).sum(axis=0) @ precision - item_noise,
            freedom=np.count_nonzero(fit.pair_weight) - determined,
            weight=fit.pair_weight[fit.pair_weight > 0].mean(),
        ),
    )


def _residual_variance(straying: float, noise: float, freedom: float, weight: float) -> float:
    """The prior variance of r, from how far pairs stray from the utilities beyond noise."""
    if freedom < 0.5:
        return NO_VARIANCE
    noise = max(noise, freedom / 20)
    error = np.sqrt(2 / freedom) * noise / (freedom * weight)
    centre = (straying - noise) / (freedom * weight) - error**2 / TYPICAL_RESIDUAL_VARIANCE
    # The mean of a normal posterior that is cut off at zero.
    variance = centre + error * np.sqrt(2 / np.pi) / erfcx(-centre / error / np.sqrt(2))
    return max(variance, NO_VARIANCE)
