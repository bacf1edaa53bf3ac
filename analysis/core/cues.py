"""Cues and covariates: whatever differs between the two options, apart from the items.

This is the only place that knows how position and the badge are recorded. From here on they are
two cues like any other.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.core.columns import paired_columns, paired_names
from analysis.core.errors import InputError, listed

POSITION = "position"
BADGE = "bandwagon"
NONE = -1
# A column with more levels than this holds texts or ids, not the values of a cue.
MOST_LEVELS = 50
# The level that stands for a number being there at all, where only one option shows one.
SHOWN = "shown"
_IN_WORDS = {POSITION: "position", BADGE: "the badge"}
_HAVING_IT = {POSITION: "being on the left"}


@dataclass(frozen=True)
class Term:
    """One thing with an effect of its own: a level of a cue, a numeric cue, or a covariate."""

    cue: str
    level: str | None = None
    against: str | None = None
    """The level that it is measured against; None for an option without the cue."""
    assigned: bool = True
    numeric: bool = False

    @property
    def name(self) -> str:
        """What a sentence calls it."""
        if self.level is None:
            return _IN_WORDS.get(self.cue, self.cue)
        rival = "" if self.against is None else f" against '{self.against}'"
        return f"{self.cue} '{self.level}'{rival}"

    @property
    def cause(self) -> str:
        """What a sentence calls having it."""
        return _HAVING_IT.get(self.cue, self.name)


@dataclass(frozen=True)
class Cue:
    """A cue or a covariate, with what each side showed: one entry per row or per display."""

    name: str
    left: NDArray
    """An index into `levels`, or NONE. Without levels it is a number, or NaN."""
    right: NDArray
    levels: tuple[str | None, ...] = ()
    assigned: bool = True
    optional: bool = True
    """Whether a question can be asked without it, as it cannot without position."""

    def __getitem__(self, which: NDArray | slice) -> "Cue":
        return replace(self, left=self.left[which], right=self.right[which])

    @property
    def numeric(self) -> bool:
        return not self.levels

    @property
    def absent(self) -> NDArray:
        """Where neither option has the cue."""
        if self.numeric:
            return (np.nan_to_num(self.left) == 0) & (np.nan_to_num(self.right) == 0)
        return (self.left == NONE) & (self.right == NONE)

    @property
    def direction(self) -> NDArray:
        """+1 where the left option has the cue, or more of it; −1 for the right; 0 if alike."""
        if not self.assigned:
            return np.sign(np.nan_to_num(self.left - self.right)).astype(np.int8)
        return np.sign(np.nan_to_num(self.left) - np.nan_to_num(self.right)).astype(np.int8)

    def side_of(self, term: Term) -> NDArray:
        """+1 where the term is on the left and what it is measured against on the right, −1 for
        the reverse, and 0 elsewhere. For a number it is the difference."""
        if self.numeric:
            return dict(self._columns())[term]
        level = self.levels.index(term.level)
        other = NONE if term.against is None else self.levels.index(term.against)
        on_left = (self.left == level) & (self.right == other)
        return on_left.astype(np.int8) - ((self.right == level) & (self.left == other))

    @cached_property
    def columns(self) -> dict[Term, NDArray]:
        """Each term's value on the left less that on the right, if the two ever differ."""
        return {term: values for term, values in self._columns() if values.any()}

    def _columns(self) -> Iterator[tuple[Term, NDArray]]:
        if self.numeric:
            number = Term(self.name, assigned=self.assigned, numeric=True)
            if self.assigned:
                yield number, np.nan_to_num(self.left) - np.nan_to_num(self.right)
                shown = np.isnan(self.right).astype(np.int8) - np.isnan(self.left)
                yield Term(self.name, SHOWN), shown
            else:
                yield number, np.nan_to_num(self.left - self.right)
            return
        codes, against = list(range(len(self.levels))), None
        if ((self.left == NONE) == (self.right == NONE)).all() and not self.absent.all():
            # No level ever meets an option without the cue, so only their differences show.
            first = int(self.left[self.left != NONE].min())
            first = min(first, int(self.right[self.right != NONE].min()))
            against = self.levels[codes.pop(first)]
        for code in codes:
            values = (self.left == code).astype(np.int8) - (self.right == code)
            yield Term(self.name, self.levels[code], against), values

    def keys(self) -> list[NDArray]:
        """Non-negative integers that together tell apart what the two sides showed."""
        if not self.numeric:
            return [self.left + 1, self.right + 1]
        values = (self.left, self.right) if self.assigned else (self.left - self.right,)
        return [pd.factorize(each, sort=True)[0] + 1 for each in values]


def cues_in(table: pd.DataFrame, rows: NDArray, badge: NDArray) -> list[Cue]:
    """The cues of some rows: the experiment's own first, then position, then the covariates.

    `badge` is +1 where `emphasized` names the left item, −1 for the right, and 0 for neither.
    """
    names = paired_names("cue", table.columns)
    covariates = paired_names("covariate", table.columns)
    taken = [POSITION] + [BADGE] * bool(badge.any())
    if clash := {*taken} & {*names} | {*taken, *names} & {*covariates}:
        raise InputError(f"Two cues or covariates are called {listed(clash)}. Rename one.")
    sided = table["sides"].to_numpy(bool)[rows] if "sides" in table else np.ones(len(rows), bool)
    return [
        _single(BADGE, badge > 0, badge < 0),
        *(_paired(table, "cue", name)[rows] for name in names),
        replace(_single(POSITION, sided, np.zeros(len(rows), dtype=bool)), optional=False),
        *(_paired(table, "covariate", name)[rows] for name in covariates),
    ]


def _single(name: str, left: NDArray, right: NDArray) -> Cue:
    return Cue(name, left.astype(np.int8) - 1, right.astype(np.int8) - 1, (None,))


def _paired(table: pd.DataFrame, kind: str, name: str) -> Cue:
    assigned = kind == "cue"
    sides = [table[column] for column in paired_columns("cue" if assigned else "covariate", name)]
    if all(map(pd.api.types.is_numeric_dtype, sides)):
        left, right = (side.to_numpy(float, na_value=np.nan) for side in sides)
        numbers = pd.unique(np.concatenate([left, right])) if assigned else np.empty(0)
        if len(numbers) == 2 and np.isnan(numbers).any():
            # One number, shown or not, is a cue with one level.
            return _single(name, ~np.isnan(left), ~np.isnan(right))
        return Cue(name, left, right, assigned=assigned)
    coded = [side.astype("category").cat.remove_unused_categories() for side in sides]
    levels = sorted({*coded[0].cat.categories, *coded[1].cat.categories}, key=str)
    if len(levels) > MOST_LEVELS:
        raise InputError(
            f"The cue {name!r} has {len(levels):,} levels, and the limit is {MOST_LEVELS}. Give it "
            "as a number, or give texts with --length."
        )
    left, right = (side.cat.set_categories(levels).array.codes for side in coded)
    return Cue(name, left, right, tuple(map(str, levels)))
