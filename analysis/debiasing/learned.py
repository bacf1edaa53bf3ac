"""The learners as methods: the same fit, repeated on slightly changed counts."""

import numpy as np

from analysis.core.comparisons import Comparisons
from analysis.debiasing.estimate import Estimate, scores
from analysis.debiasing.pairs import Pairs
from analysis.inference.resampling import Resampler

STEP = 0.1


def learned(method: str, data: Comparisons, resampler: Resampler, wanted: Pairs) -> Estimate:
    from analysis.learners.matrices import matrix_fitter  # scikit-learn takes a second to load

    fit = matrix_fitter(method, data.displays)
    matrix = fit(data.wins, data.totals)

    def outputs(fitted: np.ndarray) -> np.ndarray:
        return np.concatenate([wanted.read(fitted), scores(fitted)])

    def respond(noise: np.ndarray) -> np.ndarray:
        moved = (np.clip(data.wins + STEP * each, 0, data.totals) for each in noise.T)
        return (
            np.array(
                [
                    outputs(fit(wins, data.totals) - matrix + 0.5 * np.eye(len(matrix)))
                    for wins in moved
                ]
            ).T
            / STEP
        )

    expected = matrix[data.displays.left, data.displays.right]
    errors = resampler.errors(data.won - expected[data.display], respond)
    return Estimate(matrix, errors[: len(wanted)], errors[len(wanted) :])
