"""Pairwise comparisons as a classification problem: the items are X and the cue is S.

Each comparison is written twice, once from each item's side, and Y says whether that item won.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.core.comparisons import Comparisons, Displays
from analysis.core.errors import InputError, listed
from analysis.reading.comparisons import read_comparisons

Coding = Literal["signed", "sparse", "categorical"]

_MAX_DENSE_CELLS = 500_000_000


class Sides(NamedTuple):
    """Every display from its left item's side, then every display from its right item's."""

    item: np.ndarray
    other: np.ndarray
    cue: np.ndarray  # +1 if the item has the cue, -1 if the other has it, 0 if neither does

    @classmethod
    def of(cls, displays: Displays) -> "Sides":
        return cls(
            np.concatenate([displays.left, displays.right]),
            np.concatenate([displays.right, displays.left]),
            np.concatenate([displays.cued, -displays.cued]),
        )

    def signed(self, items: int) -> sparse.csr_array:
        """A column per item: +1 for the item and -1 for the other."""
        rows = len(self.item)
        columns = np.column_stack([self.item, self.other]).ravel()
        entries = np.tile([1.0, -1.0], rows), columns, np.arange(0, 2 * rows + 1, 2)
        return sparse.csr_array(entries, shape=(rows, items))

    def has_cue(self) -> np.ndarray:
        """The cue as two groups, which is all that CV2NB can take."""
        return (self.cue > 0).astype(np.int8)


@dataclass(frozen=True)
class PairDesign:
    """Arguments for `fit(X, y, sample_weight)`, and `groups` for a splitter such as GroupKFold."""

    X: pd.DataFrame | sparse.csr_array
    y: np.ndarray
    sample_weight: np.ndarray
    """1, except that a tie becomes a win and a loss of weight ½."""
    groups: np.ndarray
    """Who answered, by number; without a participant column, which comparison it was."""
    sensitive: str | int
    """The cue's column in X."""
    rows: pd.DataFrame
    """What each row stands for: `response` (a position in the table), `item`, `other`, `cue`."""


def pair_design(
    responses: pd.DataFrame, procedure: str | None = None, *, coding: Coding = "signed"
) -> PairDesign:
    """One procedure's usable comparisons, mirrored, for any classifier.

    - "signed", for linear models: a column `item=NAME` per item, +1 for the item and -1 for the
      other, and `cue`: +1 if the item has it, -1 if the other has it, 0 if neither has a badge.
    - "sparse": the same as a sparse matrix, with the cue last.
    - "categorical", for naive Bayes and trees: `item`, `other`, and `cue`: 1 if the item has it.
    """
    procedures = read_comparisons(responses).procedures
    if procedure is None and len(procedures) == 1:
        (procedure,) = procedures
    if procedure not in procedures:
        raise InputError(f"Set procedure to one of the table's: {listed(list(procedures))}.")
    return mirror(procedures[procedure], coding)


def mirror(comparisons: Comparisons, coding: Coding) -> PairDesign:
    """`pair_design` of comparisons that are already selected."""
    ties = np.flatnonzero(comparisons.won == 0.5)
    answer = np.concatenate([np.arange(len(comparisons)), ties])
    left_won = np.concatenate([comparisons.won > 0, np.zeros(len(ties), dtype=bool)])
    y = np.concatenate([left_won, ~left_won]).astype(int)
    side = comparisons.display[answer]
    side = np.concatenate([side, side + len(comparisons.displays)])
    sides = Sides(*(values[side] for values in Sides.of(comparisons.displays)))
    answer = np.tile(answer, 2)
    rows = pd.DataFrame(
        {
            "response": comparisons.row[answer],
            "item": pd.Categorical.from_codes(sides.item, comparisons.items),
            "other": pd.Categorical.from_codes(sides.other, comparisons.items),
            "cue": sides.cue,
        }
    )
    if coding == "categorical":
        X = rows[["item", "other"]].assign(cue=sides.has_cue())
    elif coding in ("signed", "sparse"):
        X = _signed_table(sides, comparisons.items, dense=coding == "signed")
    else:
        raise InputError(f"coding must be 'signed', 'sparse' or 'categorical', not {coding!r}.")
    weight = np.where(comparisons.won[answer] == 0.5, 0.5, 1.0)
    sensitive = -1 if coding == "sparse" else "cue"
    return PairDesign(X, y, weight, comparisons.person[answer], sensitive, rows)


def _signed_table(
    sides: Sides, items: tuple[str, ...], dense: bool
) -> pd.DataFrame | sparse.csr_array:
    blocks = [sides.signed(len(items)), sparse.csr_array(sides.cue[:, None])]
    X = sparse.hstack(blocks, format="csr")
    if not dense:
        return X
    if X.shape[0] * X.shape[1] > _MAX_DENSE_CELLS:
        raise InputError(
            f"A table of {X.shape[0]:,} rows and {len(items):,} items is past the limit of "
            f"{_MAX_DENSE_CELLS:,} cells. Use coding='sparse'."
        )
    names = [*(f"item={item}" for item in items), "cue"]
    return pd.DataFrame(X.astype(np.int8).toarray(), columns=names)
