"""Minimise an `Objective`, whatever the scales of its columns."""

from typing import NamedTuple

import numpy as np
import scipy  # which loads `optimize` on first use, sparing most commands a fifth of a second
from scipy.linalg import lapack

from analysis.learners.objective import Objective

MAX_NEWTON_COLUMNS = 1000
_TOLERANCE = 1e-13
_SUFFICIENT_DECREASE = 1e-4
_EPSILON = np.finfo(float).eps
_STEPS_PER_HESSIAN = 8


class Solution(NamedTuple):
    weights: np.ndarray
    iterations: int
    converged: bool


def minimise(objective: Objective, start: np.ndarray, max_iter: int) -> Solution:
    method = _newton if len(start) <= MAX_NEWTON_COLUMNS else _limited_memory
    return method(objective, start, max_iter)


def _newton(objective: Objective, w: np.ndarray, max_iter: int) -> Solution:
    """Newton's method with a line search, and BFGS updates between the costly exact Hessians.

    It stops on the Newton decrement, the gain still to be had, which no change of units alters.
    """
    value, gradient = objective.evaluate(w)
    inverse, age = _positive_inverse(objective.hessian(w)), 0
    for iteration in range(1, max_iter + 1):
        step = -inverse @ gradient
        decrement = -gradient @ step
        if decrement <= _TOLERANCE * max(abs(value), 1):
            return Solution(w + step, iteration, True)
        length = 1.0
        while True:
            new_value, new_gradient = objective.evaluate(w + length * step)
            if new_value <= value - _SUFFICIENT_DECREASE * length * decrement:
                break
            length /= 2
            if not length * decrement > _EPSILON * abs(value):
                return Solution(w, iteration, False)
        step, change = length * step, new_gradient - gradient
        w, value, gradient, age = w + step, new_value, new_gradient, age + 1
        # The first steps travel far, and leave the first Hessian behind.
        if age == _STEPS_PER_HESSIAN or iteration == 2 or length < 0.2 or step @ change <= 0:
            inverse, age = _positive_inverse(objective.hessian(w)), 0
        else:
            inverse = _bfgs_update(inverse, step, change)
    return Solution(w, max_iter, False)


def _positive_inverse(hessian: np.ndarray) -> np.ndarray:
    """The inverse, with any negative curvature turned over so that a step always leads down."""
    scale = 1 / np.sqrt(np.maximum(np.abs(hessian.diagonal()), 1e-200))
    scales = scale[:, None] * scale
    balanced = hessian * scales
    # Duplicate columns in large units are singular to machine precision despite the ridge.
    balanced.flat[:: len(scale) + 1] += 1e-13
    _, inverse, failed = lapack.dposv(balanced, np.eye(len(scale)))
    if failed:
        values, vectors = np.linalg.eigh(balanced)
        inverse = vectors / np.maximum(np.abs(values), 1e-12) @ vectors.T
    return inverse * scales


def _bfgs_update(inverse: np.ndarray, step: np.ndarray, change: np.ndarray) -> np.ndarray:
    curvature = step @ change
    expected = inverse @ change
    half = step[:, None] * ((1 + change @ expected / curvature) / 2 * step - expected) / curvature
    return inverse + half + half.T


def _limited_memory(objective: Objective, w: np.ndarray, max_iter: int) -> Solution:
    """L-BFGS on rescaled columns, for designs too wide to hold a Hessian."""
    scales = objective.column_scales()

    def evaluate(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = objective.evaluate(scaled / scales)
        return value, gradient / scales

    options = {"maxiter": max_iter, "maxcor": 30, "ftol": _TOLERANCE, "gtol": 1e-6}
    result = scipy.optimize.minimize(
        evaluate, w * scales, jac=True, method="L-BFGS-B", options=options
    )
    return Solution(result.x / scales, result.nit, result.success)
