"""The learners as debiasing methods.

A matrix is equation 2 of the stability paper applied to a learner's predictions,
Σ Pr[S=s]·Pr[Y=1|X, s], averaged with its mirror image so that M + Mᵀ = 1. Its errors come from its
derivative in the wins, so that no resample needs a fit of its own.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.special import expit

from analysis.core.comparisons import Comparisons
from analysis.core.errors import NotEstimableError
from analysis.core.graph import components
from analysis.debiasing.classifiers import CLASSIFIERS, Fit, Logistic, Mirrored
from analysis.debiasing.estimate import Estimate, opponents
from analysis.debiasing.pairs import Pairs
from analysis.inference.resampling import Resampler
from analysis.learners.pairs import Sides, unused_cues

MAX_ITEMS = 500


def learned(method: str, data: Comparisons, resampler: Resampler, wanted: Pairs) -> Estimate:
    displays = data.displays
    shown, codes = np.unique([displays.left, displays.right], return_inverse=True)
    if len(shown) > MAX_ITEMS:
        raise NotEstimableError(
            f"The method {method} takes up to {MAX_ITEMS} items, and there are {len(shown):,}. "
            "Use the method model."
        )
    if not data.totals.any():
        return Estimate.none(wanted)
    left, right = codes.reshape(2, -1)
    mirrored = Mirrored(Sides.of(left, right, displays.cued), len(shown), data.wins, data.totals)
    fit = CLASSIFIERS[method](mirrored)
    if not fit.converged:
        raise NotEstimableError(f"The method {method} found no optimum. Use the method model.")

    # An item with no answers gets no number, nor do two items that no chain of answers links.
    answered = data.totals > 0
    component = components(left[answered], right[answered], len(shown), strong=False)
    known = (component[:, None] == component) & ~np.eye(len(shown), dtype=bool)
    chances = expit(fit.terms[0][:, :, None] + fit.terms[1][:, None, :])
    preferred = np.tensordot(fit.shares, chances, axes=1)
    matrix = np.full((wanted.items,) * 2, np.nan)
    matrix[shown[:, None], shown] = np.where(known, (1 + preferred - preferred.T) / 2, np.nan)
    np.fill_diagonal(matrix, 0.5)
    notes = tuple(unused_cues(displays))
    if not resampler.count:
        none = Estimate.none(wanted)
        return Estimate(matrix, none.pair_errors, none.score_errors, notes)

    slopes = known * fit.shares[:, None, None] * chances * (1 - chances) / 2
    # A penalised learner misses the cue's effect on purpose, so its own residuals are not noise.
    expected, leverage = Logistic(mirrored).expected()
    residuals = (data.won - expected[data.display]) / np.sqrt(1 - leverage)[data.display]
    errors = resampler.errors(residuals, _response(fit, slopes, shown, matrix, wanted))
    return Estimate(matrix, errors[: len(wanted)], errors[len(wanted) :], notes)


def _response(
    fit: Fit, slopes: np.ndarray, shown: np.ndarray, matrix: np.ndarray, wanted: Pairs
) -> Callable[[np.ndarray], np.ndarray]:
    """From changes in the wins to changes in the wanted pairs, and then in every item's score.

    `slopes[s, i, j]` is how fast M[i, j] rises, and M[j, i] falls, with the log-odds of i over j.
    """
    place = np.zeros(wanted.items, dtype=np.intp)
    place[shown] = range(len(shown))
    first, second = place[wanted.first], place[wanted.second]
    term = np.arange(fit.terms.size).reshape(fit.terms.shape)
    forth, back = slopes[:, first, second], -slopes[:, second, first]
    values = np.vstack([forth, forth, back, back]).T
    values[np.isnan(wanted.read(matrix))] = np.nan
    columns = np.vstack(
        [term[0][:, first], term[1][:, second], term[0][:, second], term[1][:, first]]
    )
    starts = len(columns) * np.arange(len(wanted) + 1)
    of_pairs = sparse.csr_array(
        (values.ravel(), columns.T.ravel(), starts), (len(wanted), term.size)
    )

    # An item's row of M moves with its own two terms, and with those of each of its opponents.
    own = np.eye(len(shown))
    as_item = own * slopes.sum(axis=2)[:, None, :] - slopes.transpose(0, 2, 1)
    as_other = slopes - own * slopes.sum(axis=1)[:, None, :]
    of_sums, rivals = np.hstack([*as_item, *as_other]), opponents(matrix)[:, None]

    def respond(noise: np.ndarray) -> np.ndarray:
        terms = fit.respond(noise).reshape(term.size, -1)
        sums = np.zeros((wanted.items, noise.shape[1]))
        sums[shown] = of_sums @ terms
        return np.vstack([of_pairs @ terms, sums / rivals])

    return respond
