"""The Fisher information of a fit, inverted with the pair residuals eliminated as they are many.

A gradient or a step is a vector, or a dense or sparse matrix with a column for each draw.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from analysis.debiasing.model.design import Design

# Inverting costs the cube of the effects. So with this many or more the inverse is kept until it is
# a tenth out of date, and with fewer, in proportion.
MANY_EFFECTS = 1000


class Information:
    def __init__(self, design: Design, of_cues: NDArray, block: NDArray) -> None:
        """The effects are the parts of the utilities, and then the columns of `of_cues`."""
        self._design, self._of_cues, self._block = design, of_cues, block
        self._of_utilities = design.pairs.differences @ design.basis  # pairs by effects
        self._inverted_at: tuple[NDArray, NDArray] | None = None
        self.covariance: NDArray

    def margins(self, effects: NDArray, residuals: NDArray) -> NDArray:
        utilities, cues = np.split(effects, [self._of_utilities.shape[1]])
        by_pair = self._of_utilities @ utilities + residuals
        return self._design.of_pairs @ by_pair + self._of_cues @ cues

    def gradient(self, score: NDArray) -> tuple[NDArray, NDArray]:
        """In the effects and in the residuals, from that in the margins."""
        on_residuals = self._design.to_pairs @ score
        parts = _product(self._of_utilities, on_residuals), _product(self._of_cues, score)
        return np.concatenate(parts), on_residuals

    def update(self, weights: NDArray, penalty: NDArray, residual_penalty: float) -> None:
        """For the information in each display, and the precisions of the priors."""
        by_pair = self._design.by_pair(weights) + 1e-100
        self.residual_variance = 1 / (by_pair + residual_penalty)
        # The share of each residual that the data, and not its prior, determine.
        self.residual_shares = by_pair * self.residual_variance
        between = by_pair * (1 - self.residual_shares)
        if was := self._inverted_at:
            change = np.abs(between - was[0]).sum() / between.sum()
            change += (np.abs(penalty - was[1]) * self.covariance.diagonal()).max()
            if change < 0.1 * min(len(penalty) / MANY_EFFECTS, 1):
                return
        self._inverted_at, items = (between, penalty), self._of_utilities.shape[1]
        weighted = scaled(self._of_cues, weights)
        sums = sparse.csr_array(self._design.to_pairs @ weighted)
        cue_means = scaled(sums, 1 / by_pair)
        self.means = sparse.hstack([self._of_utilities, cue_means], format="csr")  # of each pair
        # The information between pairs, and then that within them, which only the cues have.
        matrix = _product(self.means, scaled(self.means, between))
        matrix[items:, items:] += _product(self._of_cues, weighted) - _product(sums, cue_means)
        # The factor keeps sums that the data cannot see, as of all utilities, solvable.
        self.diagonal = matrix.diagonal() * (1 + 1e-12) + penalty
        np.fill_diagonal(matrix, self.diagonal)
        factor = linalg.cholesky(matrix.T, overwrite_a=True, check_finite=False)
        self.covariance = inverse = linalg.lapack.dpotri(factor, overwrite_c=True)[0]
        inverse += np.triu(inverse, 1).T
        self._shares = 1 - penalty * inverse.diagonal()
        within = np.einsum("ij,ij,ij->j", inverse, inverse, self._block == self._block[:, None])
        self._squared_shares = 2 * self._shares - 1 + within * penalty**2

    def solve_effects(self, on_effects: NDArray, on_residuals: NDArray) -> NDArray:
        displaced = _product(self.means, scaled(on_residuals, self.residual_shares))
        return self.covariance @ (on_effects - displaced)

    def solve(self, on_effects: NDArray, on_residuals: NDArray) -> tuple[NDArray, NDArray]:
        """The step in the effects and in the residuals, for a gradient."""
        effects = self.solve_effects(on_effects, on_residuals)
        displaced = scaled(self.means @ effects, self.residual_shares)
        return effects, scaled(on_residuals, self.residual_variance) - displaced

    def traces(self) -> tuple[NDArray, NDArray]:
        """Of each block's hat matrix, which is its degrees of freedom, and of that one's square."""
        # The residuals, which come last, have only what the utilities leave.
        each, items = self.residual_shares, self._of_utilities.shape[1]
        left = max(1 - self._shares[:items].sum() / len(each), 0)
        once, twice = (np.bincount(self._block, x) for x in (self._shares, self._squared_shares))
        return np.append(once, left * each.sum()), np.append(twice, left * (each @ each))


def scaled(matrix: NDArray, factors: NDArray) -> NDArray:
    """Each row times its factor, without the change of format that scipy's product makes."""
    if not isinstance(matrix, sparse.csr_array):
        return (matrix.T * factors).T
    values = matrix.data * np.repeat(factors, np.diff(matrix.indptr))
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def _product(first: NDArray, second: NDArray) -> NDArray:
    """The first's transpose times the second, as a dense array."""
    if sparse.issparse(first) and sparse.issparse(second):
        return (sparse.csr_array(first.T) @ second).toarray()
    return first.T @ second
