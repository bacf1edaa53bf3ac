"""Equation 4 of Kamishima and Akaho: -log-likelihood + η·R + (λ/2)·‖w‖², summed over rows.

Every term but the last depends on the weights only through the rows' scores z = Xw, so a term
states its derivatives in z and `Objective` carries them over to w.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
from scipy import sparse

Matrix: TypeAlias = np.ndarray | sparse.csr_array

_CELLS_PER_BLOCK = 2**17


@dataclass(frozen=True)
class Sample:
    """Rows' labels (a share of positives will do), weights, and groups numbered from 0."""

    y: np.ndarray
    weight: np.ndarray
    group: np.ndarray

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.group, self.weight)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """The weighted sum of `values` in each group."""
        return np.bincount(self.group, self.weight * values)


class Scores:
    """The rows' log-odds z, with p = σ(z), dp/dz and ln(1 + eᶻ), none of which overflows."""

    def __init__(self, z: np.ndarray) -> None:
        # Without the floor, subnormal numbers slow a Hessian a hundredfold.
        small = np.exp(np.maximum(-np.abs(z), -100))
        large = 1 / (1 + small)
        self.z = z
        self.p = 0.5 + np.copysign(large - 0.5, z)
        self.dp = small * large * large
        self.softplus = np.maximum(z, 0) - np.log(large)


class Curvature(NamedTuple):
    """A Hessian in z: diag(`diagonal`) + Dᵀ·`coupling`·D, where D's rows are `directions`."""

    diagonal: np.ndarray
    directions: Sequence[np.ndarray] = ()
    coupling: np.ndarray = np.zeros((0, 0))


class Term(Protocol):
    def evaluate(self, scores: Scores) -> tuple[float, np.ndarray]:
        """The term's value and its gradient in z."""

    def curvature(self, scores: Scores) -> Curvature: ...


@dataclass(frozen=True)
class LogLoss:
    """The negative log-likelihood of labels `y` (the logarithm of equation 5)."""

    y: np.ndarray
    weight: np.ndarray

    def evaluate(self, scores: Scores) -> tuple[float, np.ndarray]:
        value = self.weight @ (scores.softplus - self.y * scores.z)
        return value, self.weight * (scores.p - self.y)

    def curvature(self, scores: Scores) -> Curvature:
        return Curvature(self.weight * scores.dp)


class Objective:
    """The function to minimise. `ridge` holds λ for each column, 0 for an unpenalised one."""

    def __init__(
        self, design: Matrix, sample: Sample, ridge: np.ndarray, penalty: Term | None, eta: float
    ) -> None:
        self.design = design
        self.ridge = ridge
        self._transposed = design.T
        self._loss = LogLoss(sample.y, sample.weight)
        self._penalty = penalty if eta else None
        self._eta = eta

    def evaluate(self, w: np.ndarray) -> tuple[float, np.ndarray]:
        """The value and the gradient."""
        scores = Scores(self.design @ w)
        value, slope = self._loss.evaluate(scores)
        if self._penalty:
            penalty, penalty_slope = self._penalty.evaluate(scores)
            value += self._eta * penalty
            slope += self._eta * penalty_slope
        shrinkage = self.ridge * w
        return value + shrinkage @ w / 2, self._transposed @ slope + shrinkage

    def hessian(self, w: np.ndarray) -> np.ndarray:
        scores = Scores(self.design @ w)
        diagonal = self._loss.curvature(scores).diagonal
        hessian = np.diag(self.ridge)
        if self._penalty:
            extra, directions, coupling = self._penalty.curvature(scores)
            diagonal += self._eta * extra
            if directions:
                jacobian = np.array([self._transposed @ direction for direction in directions])
                hessian += self._eta * jacobian.T @ coupling @ jacobian
        return hessian + _weighted_gram(self.design, diagonal)

    def column_scales(self) -> np.ndarray:
        """The root of the Hessian's diagonal at w = 0, leaving out the fairness penalty."""
        return np.sqrt((self._transposed**2) @ self._loss.weight / 4 + self.ridge)


def _weighted_gram(design: Matrix, weight: np.ndarray) -> np.ndarray:
    """Xᵀ·diag(weight)·X."""
    rows, columns = design.shape
    # Dense products are so much faster that sparsity pays only below one entry in twenty.
    if sparse.issparse(design) and 20 * design.size < rows * columns:
        return (design.T @ (design * weight[:, None])).toarray()
    gram = np.zeros((columns, columns))
    step = max(_CELLS_PER_BLOCK // columns, 1024)
    for start in range(0, rows, step):
        block, weights = design[start : start + step], weight[start : start + step]
        block = block.copy() if isinstance(block, np.ndarray) else block.toarray()
        # A matrix times its own transpose takes half the work, hence the roots and the signs.
        block *= np.sqrt(np.abs(weights))[:, None]
        negative = block[weights < 0]
        gram += block.T @ block - 2 * (negative.T @ negative)
    return gram
