"""The graph whose nodes are items and whose edges are comparisons, and its faults."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from analysis.core.errors import listed

# This many arrows an item nearly always join a dense graph, and the rest then need no look.
SAMPLED_ARROWS = 40


def components(source: NDArray, target: NDArray, n_items: int, *, strong: bool) -> NDArray:
    """Label each item with its component; in a strong one, arrows lead from any item to any."""
    if (step := len(source) // (SAMPLED_ARROWS * n_items)) > 2:
        labels = components(source[::step], target[::step], n_items, strong=strong)
        if not labels.any():
            return labels
    arrows = sparse.csr_array(
        (np.ones(len(source), dtype=bool), (source, target)), shape=(n_items, n_items)
    )
    return connected_components(arrows, connection="strong" if strong else "weak")[1]


def defeats(
    left: NDArray, right: NDArray, left_wins: NDArray, totals: NDArray
) -> tuple[NDArray, NDArray]:
    """Arrows from winner to loser. A tie is half a win each, so it points both ways."""
    won, lost = np.flatnonzero(left_wins > 0), np.flatnonzero(left_wins < totals)
    winners, losers = [left.take(won), right.take(lost)], [right.take(won), left.take(lost)]
    return np.concatenate(winners), np.concatenate(losers)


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
