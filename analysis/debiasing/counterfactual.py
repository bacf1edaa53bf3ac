"""What each person would have answered with no cue: fit `individuals`, and take the cue out."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from analysis.core.errors import NotEstimableError
from analysis.core.progress import progress
from analysis.debiasing.individuals import Individuals
from analysis.debiasing.pairs import summing
from analysis.debiasing.population import Fit

MAX_STEPS = 200
FULL_STEPS = 30
SWEEPS = 2
DAMPING = 0.7
TOLERANCE = 0.1  # the length of the last step, in standard errors


@dataclass(frozen=True)
class Counterfactual:
    outcomes: np.ndarray  # per answer: the chance that it would have been left with no cue
    influence: np.ndarray  # people by parameters: each person's pull on the estimates
    doubt: np.ndarray  # a root of the part of their covariance that only the prior limits
    win_slopes: np.ndarray  # displays by parameters
    following: float
    following_error: float


def _maximise(people: Individuals) -> tuple[np.ndarray, np.ndarray]:
    """Move the parameters to their posterior mode. Returns the scores and the covariance there."""
    layout = people.layout
    for _ in range(SWEEPS):
        people.sweep(DAMPING)
    step, last_gradient = np.zeros((2, len(people.values)))
    missed = np.zeros((len(step), len(step)))
    for count in progress(iter(range(MAX_STEPS)), f"Fitting {people.data.procedure}"):
        # A few people's beliefs may swing between two accounts. Ever smaller moves settle them.
        calm = min(1, FULL_STEPS / (count + 1)) ** 2
        for _ in range(SWEEPS):
            people.sweep(DAMPING * calm)
        scores = people.scores()
        gradient = scores.sum(axis=0) - layout.precision * (people.values - layout.centre)
        # The outer product of the scores stands in for the Hessian (Berndt et al., 1974). Where a
        # step overshoots, a rank-one update adds the curvature that it missed.
        information = scores.T @ scores + np.diag(layout.precision)
        expected = (information + missed) @ step
        overshoot = last_gradient - gradient - expected
        if overshoot @ step > 0.3 * expected @ step:
            missed += np.outer(overshoot, overshoot) / (overshoot @ step)
        step, last_gradient = np.linalg.solve(information + missed, gradient), gradient
        if step @ gradient < TOLERANCE**2 / calm:
            return scores, np.linalg.inv(information)
        step *= calm / max(1.0, np.abs(step).max())
        missed *= 0.8
        people.values += step
        people.reshape_tastes()
    raise NotEstimableError(f"The model of individuals did not converge in {MAX_STEPS} steps.")


def remove_cue(start: Fit, direction: float) -> Counterfactual:
    """`direction` is +1 if the cue draws choices and -1 if it repels them."""
    people = Individuals(start, direction)
    layout, data = people.layout, people.data
    scores, covariance = _maximise(people)

    def summary() -> np.ndarray:
        following = softmax(people["kinds"]) @ people.following
        return np.append(people.unswayed(people["means"], people.taste_covariance), following)

    at_estimate, outcomes = summary(), people.outcomes()
    slopes = np.empty((len(at_estimate), len(people.values)))
    for index in range(len(people.values)):
        people.values[index] += 1e-6
        slopes[:, index] = (summary() - at_estimate) / 1e-6
        people.values[index] -= 1e-6
    # Of the change that a parameter makes to the true wins, the answers themselves carry a part:
    # their covariance with its score. The rest reaches the outcomes through the estimate.
    surprise = outcomes - (data.per_display(outcomes) / data.totals)[data.display]
    carried = summing(data.display, len(data.displays), surprise) @ scores[data.person]
    return Counterfactual(
        outcomes=outcomes,
        influence=scores @ covariance,
        doubt=covariance * np.sqrt(layout.precision),
        win_slopes=data.totals[:, None] * slopes[:-1] - carried,
        following=at_estimate[-1],
        following_error=np.sqrt(slopes[-1] @ covariance @ slopes[-1]),
    )
