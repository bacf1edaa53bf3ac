"""One procedure's answers, integer-coded: where every estimator starts."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from analysis.core.codes import an_example, dense_codes, joint_codes
from analysis.core.cues import Cue, Term

# Fewer contexts than this cannot speak for others, so intervals describe just them.
FEWEST_CONTEXTS = 3


@dataclass(frozen=True)
class Displays:
    """The distinct screens of a procedure: two item codes, and the cues on each side.

    `left` may equal `right`. Such a display says nothing of the item and measures the cues alone.
    """

    items: tuple[str, ...]
    left: NDArray
    right: NDArray
    cues: tuple[Cue, ...]
    """The experiment's own cues, then position, then the covariates; any of them may be missing."""

    @classmethod
    def among(
        cls, items: tuple[str, ...], left: NDArray, right: NDArray, cues: list[Cue]
    ) -> tuple["Displays", NDArray]:
        """The distinct displays among rows, and each row's display."""
        cues = [cue for cue in cues if cue.columns]
        keys = [key for cue in cues for key in cue.keys() if key.min() < key.max()]  # noqa: SIM118
        display = joint_codes(left, [right, *keys])
        return cls(items, left, right, tuple(cues))[an_example(display)], display

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, which: NDArray) -> "Displays":
        cues = (cue[which] for cue in self.cues)
        shown = tuple(cue for cue in cues if cue.columns)
        return Displays(self.items, self.left.take(which), self.right.take(which), shown)

    @cached_property
    def pair(self) -> NDArray:
        """A code for each display's two items, whichever their sides, in the items' order."""
        first, second = np.minimum(self.left, self.right), np.maximum(self.left, self.right)
        return joint_codes(first, [second])

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return tuple(term for cue in self.cues for term in cue.columns)

    @cached_property
    def design(self) -> NDArray:
        """A row per term and a column per display: the term on the left less that on the right."""
        rows = [values for cue in self.cues for values in cue.columns.values()]
        return np.array(rows) if rows else np.zeros((0, len(self)), dtype=np.int8)

    @property
    def main(self) -> Cue | None:
        """The paper's S: the first of the experiment's own cues, otherwise position."""
        return next((cue for cue in self.cues if cue.assigned), None)

    @property
    def plain(self) -> bool:
        """Whether the displays have no cue that could have been left out."""
        return not any(cue.assigned and cue.optional for cue in self.cues)

    @cached_property
    def cued(self) -> NDArray:
        """+1 where the left item has the main cue, −1 where the right has it, 0 otherwise."""
        return np.zeros(len(self), dtype=np.int8) if self.main is None else self.main.direction

    def cue(self, name: str) -> Cue | None:
        return next((cue for cue in self.cues if cue.name == name), None)


@dataclass(frozen=True)
class Grouping:
    """Answers grouped by a sampling unit, such as the person who gave them."""

    index: NDArray
    """Per answer, its group."""
    codes: NDArray
    """Per group, a code that holds across procedures, in rising order."""
    copies: NDArray | None = None
    """Per group, how many alike groups it stands for: the count of a row that names no unit."""

    @classmethod
    def of(cls, codes: NDArray, copies: NDArray | None = None) -> "Grouping":
        """From a code, and perhaps a number of copies, per answer."""
        index, distinct = dense_codes(codes)
        return cls(index, distinct, None if copies is None else copies[an_example(index)])

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, which: NDArray) -> "Grouping":
        return replace(self, index=self.index[which])

    def compact(self) -> "Grouping":
        """Without the groups that hold no answer."""
        index, used = dense_codes(self.index)
        return Grouping(index, self.codes[used], None if self.copies is None else self.copies[used])

    def total(self, values: NDArray | None = None) -> NDArray:
        if values is None or self._runs is None:
            return np.bincount(self.index, values, len(self))
        sums = np.add.reduceat(values, self._runs, dtype=float)
        return np.bincount(self.index[self._runs], sums, len(self))

    @cached_property
    def _runs(self) -> NDArray | None:
        """Where each group begins, if the answers come group by group, as an export's do."""
        changes = self.index[1:] != self.index[:-1]
        if not 0 < np.count_nonzero(changes) < len(self):
            return None
        return np.append(0, np.flatnonzero(changes) + 1)


@dataclass(frozen=True)
class Comparisons:
    """Arrays have one entry per answer unless they say otherwise."""

    procedure: str
    displays: Displays
    display: NDArray  # index into `displays`
    won: NDArray  # 1 if the left item was chosen, 0 if the right, 0.5 for a tie
    weight: NDArray | None  # how many identical answers the row stands for; None for one each
    row: NDArray  # position in `Selection.responses`, to look up any other column
    persons: Grouping  # each answer is its own person unless `clustered`
    clustered: bool  # whether people are a sampling unit: they are named, and more than one
    judges: int  # how many named participants answered; in `persons` they come first
    contexts: Grouping | None
    cells: Grouping | None  # a person in a context; None unless both are sampling units
    arm: NDArray  # per person: index into `arms`
    arms: tuple[str, ...]
    reactive: tuple[Term, ...] = ()
    """Terms that followed the person's earlier answers. They are not among the displays' cues."""

    def __len__(self) -> int:
        return len(self.won)

    @property
    def items(self) -> tuple[str, ...]:
        return self.displays.items

    @property
    def person(self) -> NDArray:
        return self.persons.index

    @property
    def people(self) -> int:
        return len(self.persons)

    @property
    def context(self) -> NDArray | None:
        return None if self.contexts is None else self.contexts.index

    @cached_property
    def size(self) -> float:
        """The number of answers, which is more than the length where rows hold counts."""
        return float(self.totals.sum())

    @cached_property
    def totals(self) -> NDArray:
        """Answers per display."""
        return np.bincount(self.display, self.weight, len(self.displays)).astype(float)

    @cached_property
    def wins(self) -> NDArray:
        """Left wins per display; a tie counts half."""
        return self.per_display(self.won)

    @cached_property
    def ties(self) -> NDArray:
        """Ties per display."""
        tied = self.won == 0.5
        return self.per_display(tied) if tied.any() else np.zeros(len(self.displays))

    def weighted(self, values: NDArray) -> NDArray:
        return values if self.weight is None else values * self.weight

    def per_display(self, values: NDArray) -> NDArray:
        """The sum of one value per answer, each as often as its row is counted."""
        return np.bincount(self.display, self.weighted(values), len(self.displays))

    @property
    def groupings(self) -> dict[str, Grouping]:
        """The sampling units, by name. `answers` stands in where there are no others."""
        units = {
            "participants": self.persons if self.clustered else None,
            "contexts": self.contexts,
            "cells": self.cells,
        }
        found = {name: unit for name, unit in units.items() if unit is not None}
        return found or {"answers": self.persons}

    @property
    def units(self) -> str:
        """What the intervals treat as drawn at random."""
        return " and ".join(name for name in self.groupings if name != "cells")

    def subset(self, keep: NDArray) -> "Comparisons":
        """Some of the answers. Displays and people keep their codes, even if left with none."""
        return replace(
            self,
            display=self.display[keep],
            won=self.won[keep],
            weight=None if self.weight is None else self.weight[keep],
            row=self.row[keep],
            persons=self.persons[keep],
            contexts=None if self.contexts is None else self.contexts[keep],
            cells=None if self.cells is None else self.cells[keep],
        )

    def part(self, keep: NDArray) -> "Comparisons":
        """Some of the answers, as if the table had held no others."""
        some = self.subset(keep)
        display, shown = dense_codes(some.display)
        people = dense_codes(some.person)[1]
        arm, arms = dense_codes(self.arm[people])
        persons = some.persons.compact()
        return replace(
            some,
            displays=self.displays[shown],
            display=display,
            persons=persons,
            judges=int((people < self.judges).sum()) if self.clustered else self.judges,
            contexts=None if some.contexts is None else some.contexts.compact(),
            cells=None if some.cells is None else some.cells.compact(),
            arm=arm,
            arms=tuple(self.arms[code] for code in arms),
        ).settled()

    def settled(self) -> "Comparisons":
        """Without a sampling unit of which there are too few to speak for others."""
        answers = self
        if self.contexts is not None and len(self.contexts) < FEWEST_CONTEXTS:
            answers = replace(answers, contexts=None, cells=None)
        alone = self.clustered and (self.people == 1 or not self.judges)
        return answers.of_these_judges() if alone else answers

    def of_these_judges(self) -> "Comparisons":
        """The same answers, with intervals that describe these people and not new ones."""
        persons = Grouping.of(self.row, self.weight)
        arm = self.arm[self.person][an_example(persons.index)]
        return replace(self, persons=persons, clustered=False, cells=None, arm=arm)
