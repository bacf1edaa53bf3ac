"""Pairwise comparisons as a classification problem: the items are X and the cue is S.

Each comparison is written twice, once from each item's side, and Y says whether that item won.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.core.codes import dense_codes
from analysis.core.comparisons import Comparisons, Displays
from analysis.core.cues import POSITION
from analysis.core.errors import InputError, listed
from analysis.core.notes import Note
from analysis.core.words import joined
from analysis.reading.comparisons import read_comparisons

Coding = Literal["signed", "sparse", "categorical"]

_MAX_DENSE_CELLS = 500_000_000
_MAX_ANSWERS = 20_000_000


class Sides(NamedTuple):
    """Every display from its left item's side, then every display from its right item's."""

    item: np.ndarray
    other: np.ndarray
    cue: np.ndarray  # +1 if the item has the cue, -1 if the other has it, 0 if neither does

    @classmethod
    def of(cls, left: np.ndarray, right: np.ndarray, cued: np.ndarray) -> "Sides":
        return cls(*map(np.concatenate, [(left, right), (right, left), (cued, -cued)]))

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
    """Arguments for `fit(X, y, sample_weight)`, and `groups` for a splitter such as GroupKFold.

    Attributes
    ----------
    X, y : table, array
        The features, and 1 where the item was chosen.
    sample_weight : array
        1, except that a tie becomes a win and a loss of weight ½.
    groups : array
        Who answered, by number. Where nobody is named, each answer has a number of its own.
    sensitive : str, int, list or None
        What to pass a learner as `sensitive`.
    rows : DataFrame
        What each row stands for: `response` (a position in the table), `item` and `other`, and
        from `pair_design` also `cue`.
    """

    X: pd.DataFrame | sparse.csr_array
    y: np.ndarray
    sample_weight: np.ndarray
    groups: np.ndarray
    sensitive: str | int | list[str] | None
    rows: pd.DataFrame


class Verdicts(NamedTuple):
    """Answers one at a time, whatever count their row had, and a tie as a win and a loss."""

    answer: np.ndarray  # index into the comparisons
    left_won: np.ndarray
    weight: np.ndarray
    person: np.ndarray

    @classmethod
    def of(cls, comparisons: Comparisons) -> "Verdicts":
        answer, person = np.arange(len(comparisons)), comparisons.person
        if comparisons.weight is not None:
            if comparisons.size > _MAX_ANSWERS:
                raise InputError(
                    f"The counts add up to {comparisons.size:,.0f} answers, and the learners take "
                    f"up to {_MAX_ANSWERS:,}. Use a sample of them."
                )
            answer = answer.repeat(comparisons.weight.astype(int))
            person = person[answer]
            if comparisons.persons.copies is not None:
                unnamed = comparisons.persons.copies[person] > 1
                own = comparisons.people + np.arange(len(answer))
                person = dense_codes(np.where(unnamed, own, person))[0]
        won = comparisons.won[answer]
        ties = np.flatnonzero(won == 0.5)
        each = np.concatenate([np.arange(len(answer)), ties])
        left_won = np.concatenate([won > 0, np.zeros(len(ties), dtype=bool)])
        return cls(answer[each], left_won, np.where(won[each] == 0.5, 0.5, 1.0), person[each])


def pair_design(
    responses: pd.DataFrame, procedure: str | None = None, *, coding: Coding = "signed"
) -> PairDesign:
    """One procedure's usable comparisons, mirrored, for any classifier.

    The cue is the procedure's first cue of its own, such as the badge, and otherwise position.

    Parameters
    ----------
    responses : DataFrame
        A response table, or any table that `read_responses` recognises.
    procedure : str, optional
        Which procedure to use, if the table has several.
    coding : {"signed", "sparse", "categorical"}, default="signed"
        "signed", for linear models, has a column `item=NAME` per item, +1 for the item and -1 for
        the other, and `cue`: +1 if the item has it, -1 if the other has it, otherwise 0. "sparse"
        is the same as a sparse matrix, with the cue last. "categorical", for naive Bayes and
        trees, has `item`, `other`, and `cue`: 1 if the item has it.
    """
    procedures = read_comparisons(responses).procedures
    if procedure is None and len(procedures) == 1:
        (procedure,) = procedures
    if procedure not in procedures:
        raise InputError(f"Set procedure to one of the table's: {listed(list(procedures))}.")
    return mirror(procedures[procedure], coding)


def mirror(comparisons: Comparisons, coding: Coding) -> PairDesign:
    """`pair_design` of comparisons that are already selected."""
    answer, left_won, weight, person = Verdicts.of(comparisons)
    y = np.concatenate([left_won, ~left_won]).astype(int)
    displays, shown = comparisons.displays, comparisons.display[answer]
    sides = Sides.of(displays.left[shown], displays.right[shown], displays.cued[shown])
    rows = pd.DataFrame(
        {
            "response": np.tile(comparisons.row[answer], 2),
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
    sensitive = -1 if coding == "sparse" else "cue"
    return PairDesign(X, y, np.tile(weight, 2), np.tile(person, 2), sensitive, rows)


def unused_cues(displays: Displays) -> list[Note]:
    """A caveat if the procedure has cues or covariates that the mirrored design has no place for.

    Position beside another cue is left out in the paper too, and gets none.
    """
    others = [cue.name for cue in displays.cues if cue is not displays.main]
    if not (others := [name for name in others if name != POSITION]):
        return []
    text = f"The learners take one cue, so they do not allow for {joined(others)}."
    return [Note("unused_cues", text, "caveat", cues=others)]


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
