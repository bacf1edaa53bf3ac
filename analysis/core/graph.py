"""The graph whose nodes are items and whose edges are comparisons: its faults and its Laplacian."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg

from analysis.core.errors import NotEstimableError, listed

# Up to this many items a direct solve is quicker than conjugate gradients.
DIRECT_SOLVE_ITEMS = 300


def components(source: NDArray, target: NDArray, n_items: int, *, strong: bool) -> NDArray:
    """Label each item with its component; in a strong one, arrows lead from any item to any."""
    arrows = sparse.csr_array(
        (np.ones(len(source), dtype=bool), (source, target)), shape=(n_items, n_items)
    )
    return connected_components(arrows, connection="strong" if strong else "weak")[1]


def defeats(
    left: NDArray, right: NDArray, left_wins: NDArray, totals: NDArray
) -> tuple[NDArray, NDArray]:
    """Arrows from winner to loser. A tie is half a win each, so it points both ways."""
    won, lost = left_wins > 0, left_wins < totals
    return np.concatenate([left[won], right[lost]]), np.concatenate([right[won], left[lost]])


def cue_cycles(left: NDArray, right: NDArray, cued: NDArray, n_items: int) -> NDArray:
    """The displays whose cue no ranking of the items explains; `cued` is +1 left, −1 right or 0.

    Where there are none, as with one arm only, taste could mimic the cue's whole effect. A model
    would still return a number, but only by reading the cue out of how preferences add up along
    the ranking, which real tastes do not bear out.
    """
    with_cue = np.concatenate([left[cued >= 0], right[cued <= 0]])
    without = np.concatenate([right[cued >= 0], left[cued <= 0]])
    circle = components(with_cue, without, n_items, strong=True)
    return circle[left] == circle[right]


def graph_faults(
    left: NDArray, right: NDArray, left_wins: NDArray, totals: NDArray, items: Sequence[str]
) -> list[str]:
    """Say which items keep the comparisons from placing every item on one finite scale.

    The arrays hold one entry per display, with `left` and `right` as positions in `items`.
    Items that were never shown are ignored. No sentence means that nothing is at fault.
    """
    names = np.array(list(items), dtype=object)
    winner, loser = defeats(left, right, left_wins, totals)
    wins = np.bincount(winner, minlength=len(names)) > 0
    losses = np.bincount(loser, minlength=len(names)) > 0
    shown = wins | losses
    circle = components(winner, loser, len(names), strong=True)
    if len(np.unique(circle[shown])) <= 1:
        return []

    faults = []
    islands = _groups(names, components(winner, loser, len(names), strong=False), shown)
    if len(islands) > 1:
        faults.append(
            f"The comparison graph is disconnected: {len(islands):,} groups of items were never "
            f"compared with one another ({_list_groups(islands)})."
        )
    for outcome, at_fault in (("lose", wins & ~losses), ("win", losses & ~wins)):
        if at_fault.any():
            ending = "s" if at_fault.sum() == 1 else ""
            faults.append(f"{listed(names[at_fault])} never {outcome}{ending}.")
    across = (circle[winner] != circle[loser]) & wins[loser]
    unbeaten = np.isin(circle, circle[winner[across]]) & ~np.isin(circle, circle[loser[across]])
    if groups := _groups(names, circle, unbeaten & losses):
        faults.append(f"These items lose only to one another: {_list_groups(groups)}.")
    return faults


def _groups(names: NDArray, labels: NDArray, members: NDArray) -> list[NDArray]:
    """Smallest first, since the strays are what the reader has to find."""
    return sorted((names[labels == label] for label in np.unique(labels[members])), key=len)


def _list_groups(groups: list[NDArray]) -> str:
    return "; ".join([listed(group) for group in groups[:4]] + ["..."] * (len(groups) > 4))


class Laplacian:
    """The normal equations of weighted least squares on differences, score[left] − score[right]."""

    def __init__(self, left: NDArray, right: NDArray, weight: NDArray, ridge: NDArray) -> None:
        """`ridge`, one entry per item, must be positive somewhere in every component."""
        self.left, self.right, self.weight, self.n_items = left, right, weight, len(ridge)
        size = self.n_items
        self.diagonal = ridge + np.bincount(left, weight, size) + np.bincount(right, weight, size)
        if size <= DIRECT_SOLVE_ITEMS:
            links = np.bincount(left * size + right, weight, size**2).reshape(size, size)
            self.matrix = np.diag(self.diagonal) - links - links.T
        else:
            # Assembling the matrix would cost more than the few products that a solve takes.
            one_way = sparse.csr_array((weight, (left, right)), shape=(size, size))
            other_way, diagonal = one_way.T, self.diagonal
            self.matrix = LinearOperator(
                one_way.shape, lambda x: diagonal * x - one_way @ x - other_way @ x, dtype=float
            )

    def solve(self, values: NDArray) -> NDArray:
        """Item scores from one value per display, which counts for left and against right."""
        net = np.bincount(self.left, values, self.n_items)
        net -= np.bincount(self.right, values, self.n_items)
        if self.n_items <= DIRECT_SOLVE_ITEMS:
            return np.linalg.solve(self.matrix, net)
        scores, failed = cg(self.matrix, net, rtol=1e-9, M=sparse.diags_array(1 / self.diagonal))
        if failed:
            raise NotEstimableError("The items are too thinly linked to place them on one scale.")
        return scores

    def differences(self, scores: NDArray) -> NDArray:
        return scores[self.left] - scores[self.right]

    def unexplained(self, column: NDArray) -> NDArray:
        """What is left of one value per display once differences between items are fitted."""
        return column - self.differences(self.solve(self.weight * column))
