"""The learners as methods: the same fit, repeated on each resample's counts."""

import numpy as np

from analysis.core.comparisons import Comparisons
from analysis.debiasing.estimate import Estimate, scores
from analysis.debiasing.pairs import Pairs
from analysis.debiasing.resampling import Resampler, progress


def learned(method: str, data: Comparisons, resampler: Resampler, wanted: Pairs) -> Estimate:
    from analysis.learners.matrices import matrix_fitter  # scikit-learn takes a second to load

    fit = matrix_fitter(method, data.displays)
    matrix = fit(data.wins, data.totals)
    pair_errors = np.empty((resampler.count, len(wanted)))
    score_errors = np.empty((resampler.count, len(matrix)))
    resamples = resampler.counts()
    for index in progress(range(resampler.count), f"Refitting {method} to {data.procedure}"):
        refitted = fit(*next(resamples))
        # A resample that misses an item says nothing about it.
        refitted = np.where(np.isnan(refitted), matrix, refitted)
        pair_errors[index] = wanted.read(refitted)
        score_errors[index] = scores(refitted)
    return Estimate(matrix, pair_errors - wanted.read(matrix), score_errors - scores(matrix))
