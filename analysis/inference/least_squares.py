"""Weighted least squares on differences of item scores, score[left] − score[right], and on cues."""

from copy import copy
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from analysis.core.errors import NotEstimableError

# Up to this many items a direct solve is quicker than conjugate gradients.
DIRECT_SOLVE_ITEMS = 300


class Edges:
    """The displays as the edges of a graph of items."""

    def __init__(self, left: NDArray, right: NDArray, items: int) -> None:
        self.left, self.right, self.items = left, right, items
        nothing = np.zeros(len(left), dtype=bool)
        self._one_way: sparse.sparray
        self._runs = None
        # Displays come sorted by their left item unless two procedures were joined, and in that
        # order a product takes half the time.
        if (left[1:] >= left[:-1]).all():
            starts = np.searchsorted(left, np.arange(items + 1, dtype=left.dtype)).astype(
                right.dtype
            )
            self._runs = np.diff(starts)
            self._one_way = sparse.csr_array((nothing, right, starts), shape=(items, items))
        else:
            self._one_way = sparse.coo_array((nothing, (left, right)), shape=(items, items))
        self._other_way = self._one_way.T

    def matrices(self, values: NDArray) -> tuple[sparse.sparray, sparse.sparray]:
        """One value per display at [left, right], and its transpose. The indices are shared."""
        one_way, other_way = copy(self._one_way), copy(self._other_way)
        one_way.data = other_way.data = np.asarray(values, dtype=float)
        return one_way, other_way

    def by_side(self, values: NDArray) -> tuple[NDArray, NDArray]:
        """Per item, the sum of the values where it is on the left, and where it is on the right."""
        ones, (one_way, other_way) = np.ones(self.items), self.matrices(values)
        return np.atleast_1d(one_way @ ones), np.atleast_1d(other_way @ ones)

    def net(self, values: NDArray) -> NDArray:
        return np.subtract(*self.by_side(values))

    def differences(self, scores: NDArray) -> NDArray:
        differences = scores[self.left] if self._runs is None else scores.repeat(self._runs)
        differences -= scores[self.right]
        return differences


class NormalEquations:
    """For the items' scores followed by one coefficient for each row of `cues`.

    Only differences of scores matter. So either `group` labels each item's connected component,
    within which the scores sum to zero, or `ridge` is positive.
    """

    def __init__(
        self,
        edges: Edges,
        weight: NDArray,
        cues: NDArray,
        *,
        group: NDArray | None = None,
        ridge: float = 0,
    ) -> None:
        self.edges, self.weight, self.cues, self._ridge = edges, weight, cues, ridge
        on_left, on_right = edges.by_side(weight)
        self._degree = on_left + on_right + ridge
        self._links, self._among_cues = (
            np.empty((edges.items, len(cues))),
            np.empty((len(cues),) * 2),
        )
        for row, cue in enumerate(cues):
            # Position is 1 in every display, so its sums are at hand.
            constant = cue.dtype == np.int8 and cue.min(initial=1) == cue.max(initial=1) == 1
            weighted = weight if constant else cue * weight
            self._links[:, row] = on_left - on_right if constant else edges.net(weighted)
            self._among_cues[row] = np.einsum("ij,j->i", cues, weighted)
        self._group = np.zeros(edges.items, dtype=int) if group is None else group
        # A penalty on each group's sum, as stiff as the items are, keeps the system well posed.
        sizes = np.maximum(np.bincount(self._group), 1)
        stiffness = np.bincount(self._group, self._degree) / sizes**2
        self._penalty = np.where(sizes > 1, stiffness, 1 + stiffness) * (group is not None)

    @cached_property
    def _dense(self) -> NDArray:
        links = self.edges.matrices(self.weight)[0].toarray()
        same = np.equal.outer(self._group, self._group) * self._penalty[self._group]
        among_items = np.diag(self._degree) - links - links.T + same
        return np.block([[among_items, self._links], [self._links.T, self._among_cues]])

    def solve(
        self, by_display: NDArray, by_cue: NDArray | float = 0, tolerance: float = 1e-9
    ) -> tuple[NDArray, NDArray]:
        """Scores and coefficients, from a gradient in each display and in each coefficient."""
        items = self.edges.items
        by_cue = np.einsum("ij,j->i", self.cues, by_display) + by_cue
        gradient = np.concatenate([self.edges.net(by_display), by_cue])
        if items <= DIRECT_SOLVE_ITEMS:
            solution = np.linalg.solve(self._dense, gradient)
        else:
            solution = self._iterate(gradient, tolerance)
        return solution[:items], solution[items:]

    def fitted(self, scores: NDArray, coefficients: NDArray) -> NDArray:
        """What a solution gives for each display."""
        values = self.edges.differences(scores)
        for coefficient, cue in zip(coefficients, self.cues, strict=True):
            values += coefficient * cue
        return values

    def _iterate(self, gradient: NDArray, tolerance: float) -> NDArray:
        """Assembling the matrix would cost more than the few products that a solve takes."""
        items, group = self.edges.items, self._group
        one_way, other_way = self.edges.matrices(self.weight)
        scale = np.sqrt(
            np.concatenate([self._degree + self._penalty[group], self._among_cues.diagonal()])
        )

        def times(scaled: NDArray) -> NDArray:
            scores, coefficients = np.split(scaled / scale, [items])
            on_items = self._degree * scores - one_way @ scores - other_way @ scores
            on_items += (self._penalty * np.bincount(group, scores))[
                group
            ] + self._links @ coefficients
            on_cues = scores @ self._links + self._among_cues @ coefficients
            return np.concatenate([on_items, on_cues]) / scale

        matrix = LinearOperator((len(scale),) * 2, times, dtype=float)
        scaled, failed = cg(matrix, gradient / scale, rtol=tolerance)
        if failed:
            raise NotEstimableError("The items are too thinly linked to place them on one scale.")
        return scaled / scale
