"""The Fisher information of a fit, inverted with the pair residuals eliminated as they are many."""

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

# Inverting costs the cube of the effects. So with this many or more the inverse is kept until an
# entry is a tenth out of date, and with fewer, in proportion.
MANY_EFFECTS = 1000


class Information:
    def __init__(self, columns: sparse.csr_array, of_pairs: sparse.csr_array) -> None:
        """Both have a row per display: the columns of the effects, and those of the residuals."""
        self.columns, self.to_effects, self.to_pairs = columns, columns.T, of_pairs.T
        self.covariance: NDArray
        self._inverted_at: tuple[NDArray, NDArray, NDArray] | None = None

    def update(self, weights: NDArray, penalty: NDArray, residual_penalty: float) -> None:
        """For the information in each display, and the precisions of the priors."""
        by_pair, diagonal = (each.power(2) @ weights for each in (self.to_pairs, self.to_effects))
        diagonal += penalty
        self.residual_variance = 1 / (by_pair + residual_penalty)
        # The share of each residual that the data, and not its prior, determine.
        self.residual_shares = by_pair * self.residual_variance
        if self._inverted_at:
            was_diagonal, was_penalty, was_shares = self._inverted_at
            change = max(
                np.abs(diagonal / was_diagonal - 1).max(),
                (np.abs(penalty - was_penalty) * self.covariance.diagonal()).max(),
                np.abs(self.residual_shares - was_shares).mean(),
            )
            if change < 0.1 * min(len(penalty) / MANY_EFFECTS, 1):
                return
        self._inverted_at = diagonal, penalty, self.residual_shares
        weighted = scaled(self.columns, weights)
        self.shared = self.to_pairs.tocsr() @ weighted  # pairs by effects
        matrix = (self.to_effects.tocsr() @ weighted).toarray()
        matrix -= (self.shared.T.tocsr() @ scaled(self.shared, self.residual_variance)).toarray()
        # The second part keeps sums that the data cannot see, as of all utilities, solvable.
        np.einsum("ii->i", matrix)[:] += penalty + 1e-12 * diagonal
        self.diagonal = matrix.diagonal().copy()
        factor = linalg.cholesky(matrix.T, overwrite_a=True, check_finite=False)
        self.covariance = linalg.lapack.dpotri(factor, overwrite_c=True)[0]
        self.covariance += np.triu(self.covariance, 1).T
        self.shares = 1 - penalty * self.covariance.diagonal()

    def solve(self, on_effects: NDArray, on_residuals: NDArray) -> tuple[NDArray, NDArray]:
        """The step in the effects and the residuals for a gradient, or for a column of each."""
        free = (self.residual_variance * on_residuals.T).T
        effects = self.covariance @ (on_effects - self.shared.T @ free)
        return effects, free - (self.residual_variance * (self.shared @ effects).T).T


def scaled(matrix: sparse.csr_array, factors: NDArray) -> sparse.csr_array:
    """Each row times its factor, without the change of format that scipy's product makes."""
    values = matrix.data * np.repeat(factors, np.diff(matrix.indptr))
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)
