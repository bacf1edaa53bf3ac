"""The usable comparisons of a response table, integer-coded: where every estimator starts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from analysis.core.errors import InputError
from analysis.reading.responses import read_responses

Cue = Literal["position", "bandwagon"]

SOLE_PROCEDURE = "all"


@dataclass(frozen=True)
class Displays:
    """The distinct screens of a procedure: two item codes, and where the badge was."""

    items: tuple[str, ...]
    left: np.ndarray
    right: np.ndarray
    badge: np.ndarray  # +1 on the left item, -1 on the right, 0 for none

    def __len__(self) -> int:
        return len(self.left)

    @cached_property
    def pair(self) -> np.ndarray:
        """A code for each display's two items, whichever their sides, in the items' order."""
        first, second = np.minimum(self.left, self.right), np.maximum(self.left, self.right)
        return dense_codes(first * len(self.items) + second)[0]

    @cached_property
    def cue(self) -> Cue:
        """The paper's S: the badge in a procedure that has one, otherwise position."""
        return "bandwagon" if self.badge.any() else "position"

    @cached_property
    def cued(self) -> np.ndarray:
        """+1 where the left item has the cue, -1 where the right has it, 0 where neither does."""
        return self.badge if self.cue == "bandwagon" else np.ones_like(self.badge)


@dataclass(frozen=True)
class Comparisons:
    """One procedure's answers. Arrays have one entry per answer unless they say otherwise."""

    procedure: str
    displays: Displays
    display: np.ndarray  # index into `displays`
    won: np.ndarray  # 1 if the left item was chosen, 0 if the right, 0.5 for a tie
    person: np.ndarray  # 0 to `people` - 1; each answer is its own person unless `clustered`
    clustered: bool  # whether the table says who answered
    participant: np.ndarray  # per person: a code that holds across procedures
    arm: np.ndarray  # per person: index into `arms`
    arms: tuple[str, ...]
    row: np.ndarray  # position in `Selection.responses`, to look up any other column

    def __len__(self) -> int:
        return len(self.won)

    @property
    def items(self) -> tuple[str, ...]:
        return self.displays.items

    @property
    def people(self) -> int:
        return len(self.participant)

    @cached_property
    def totals(self) -> np.ndarray:
        """Answers per display."""
        return np.bincount(self.display, minlength=len(self.displays)).astype(float)

    @cached_property
    def wins(self) -> np.ndarray:
        """Left wins per display; a tie counts half."""
        return self.per_display(self.won)

    def per_display(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.display, values, minlength=len(self.displays))


@dataclass(frozen=True)
class Selection:
    """What is analysed, and a count of what is not."""

    responses: pd.DataFrame  # the whole table, checked
    items: tuple[str, ...]  # shared by all procedures, most often chosen first
    procedures: dict[str, Comparisons]
    left_out: dict[str, np.ndarray]  # reason -> mask over `responses`; the masks do not overlap
    simulated: bool
    notes: tuple[str, ...]


def select_comparisons(responses: pd.DataFrame, *, keep_excluded: bool = False) -> Selection:
    """Keep the comparisons of people who completed and passed, or of everyone.

    Codes follow from the data and not from row order or spelling, so results do not either.
    """
    responses = read_responses(responses)
    left_out, simulated = _left_out(responses, keep_excluded)
    rows = np.flatnonzero(~np.logical_or.reduce(list(left_out.values()))).astype(np.int32)
    participant, named = _participants(responses)
    notes = [*responses.attrs.get("notes", ()), *_describe(left_out, participant, named)]
    if not len(rows):
        raise InputError(
            " ".join(["No usable comparisons are in the table.", *notes])
            + " Analyses need participants who completed the study and passed its checks."
        )
    if simulated:
        notes.insert(0, "The data are simulated.")
    if not named.any():
        notes.append("There is no participant column, so rows are taken as independent.")
    elif unnamed := int((~named[rows]).sum()):
        notes.append(f"Rows with no participant are taken as independent: {unnamed:,} of them.")

    items, left, right, badge, won = _code_items(responses, rows)
    procedure, names = _codes(responses, "procedure", SOLE_PROCEDURE)
    arm, arms = _codes(responses, "arm")
    arms.append("several arms")
    procedure = procedure[rows]
    procedures = {}
    for code in sorted(pd.unique(procedure), key=lambda code: _paper_first(names[code])):
        mine = procedure == code
        row = rows[mine]
        displays, display = _distinct(items, left[mine], right[mine], badge[mine])
        person, people = dense_codes(participant[row])
        any_arm = np.zeros(len(people), dtype=np.int32)
        any_arm[person] = arm[row]
        if len(crossing := np.unique(person[any_arm[person] != arm[row]])):
            any_arm[crossing] = len(arms) - 1
            notes.append(
                f"In {names[code]}, {len(crossing):,} participant ids appear in more than one arm, "
                "and each is taken as one person. If they are different people, rename them."
            )
        person_arm, used_arms = dense_codes(any_arm)
        procedures[names[code]] = Comparisons(
            procedure=names[code],
            displays=displays,
            display=display,
            won=won[mine],
            person=person,
            clustered=bool(named[row].any()),
            participant=people,
            arm=person_arm,
            arms=tuple(arms[used] for used in used_arms),
            row=row,
        )
    return Selection(responses, items, procedures, left_out, simulated, tuple(notes))


def _left_out(responses: pd.DataFrame, keep_excluded: bool) -> tuple[dict[str, np.ndarray], bool]:
    def flag(column: str, absent: bool) -> np.ndarray:
        if column not in responses:
            return np.full(len(responses), absent)
        return responses[column].to_numpy(dtype=bool, na_value=False)

    kind, kinds = _codes(responses, "kind", "comparison")
    bots = flag("simulated", absent=False)
    reasons = {
        "attention check": np.array([name == "attention" for name in kinds], dtype=bool)[kind],
        "simulated": bots & ~bots.all(),
    }
    if not keep_excluded:
        reasons["did not finish"] = ~flag("completed", absent=True)
        reasons["did not pass the attention checks"] = ~flag("passed_attention", absent=True)
    taken = np.zeros(len(responses), dtype=bool)
    for mask in reasons.values():
        mask &= ~taken
        taken |= mask
    return reasons, bool(bots.all())


def _participants(responses: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """A code per row, and whether the row names its participant. Each other row is its own."""
    codes, names = _codes(responses, "participant")
    named = np.array([name != "" for name in names], dtype=bool)[codes]
    return np.where(named, codes, len(names) + np.arange(len(codes), dtype=np.int32)), named


def _describe(
    left_out: dict[str, np.ndarray], participant: np.ndarray, named: np.ndarray
) -> list[str]:
    notes = []
    for reason, mask in left_out.items():
        if not (count := int(mask.sum())):
            continue
        if reason == "attention check":
            notes.append(f"Answers to attention checks are not comparisons: {count:,} set aside.")
        elif not named[mask].all():
            notes.append(f"Left out ({reason}): {count:,} comparisons.")
        else:
            people = len(pd.unique(participant[mask]))
            who = "1 participant" if people == 1 else f"{people:,} participants"
            notes.append(f"Left out ({reason}): {who}, {count:,} comparisons.")
    return notes


def _codes(responses: pd.DataFrame, column: str, blank: str = "") -> tuple[np.ndarray, list[str]]:
    """Integer codes of a text column, in the order of its sorted values."""
    if column not in responses:
        return np.zeros(len(responses), dtype=np.int8), [blank]
    codes, values = pd.factorize(responses[column], use_na_sentinel=False)
    recoded, names = pd.factorize(
        np.array([blank if pd.isna(value) else str(value) for value in values], dtype=object),
        sort=True,
    )
    return recoded.astype(np.int32)[codes], list(names)


def _code_items(
    responses: pd.DataFrame, rows: np.ndarray
) -> tuple[tuple[str, ...], np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    columns = {name: _codes(responses, name) for name in ("left", "right", "emphasized", "chosen")}
    names = pd.Index(sorted({*columns["left"][1], *columns["right"][1]}))
    left, right, emphasized, chosen = (
        names.get_indexer(values).astype(np.int32)[codes[rows]]
        for codes, values in columns.values()
    )
    badge = (emphasized == left).astype(np.int8) - (emphasized == right)
    won = 0.5 + 0.5 * (chosen == left) - 0.5 * (chosen == right)

    size = len(names)
    shown_left = np.bincount(left, minlength=size)
    shown = shown_left + np.bincount(right, minlength=size)
    wins_left = np.bincount(left, won, size)
    share = (wins_left + np.bincount(right, 1 - won, size)) / np.maximum(shown, 1)
    order = np.lexsort((wins_left, shown_left, -shown, -share))
    order = order[shown[order] > 0]
    recode = np.zeros(size, dtype=np.int32)
    recode[order] = np.arange(len(order))
    return tuple(names[order]), recode[left], recode[right], badge, won


def _distinct(
    items: tuple[str, ...], left: np.ndarray, right: np.ndarray, badge: np.ndarray
) -> tuple[Displays, np.ndarray]:
    display, keys = dense_codes((left.astype(np.int64) * len(items) + right) * 3 + (badge + 1))
    pair, badges = np.divmod(keys, 3)
    lefts, rights = np.divmod(pair, len(items))
    return Displays(items, lefts, rights, (badges - 1).astype(np.int8)), display


def dense_codes(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Renumber non-negative keys from 0, in sorted order. Also gives the distinct keys."""
    span = int(keys.max(initial=0)) + 1
    if span > 16 * len(keys):
        distinct, codes = np.unique(keys, return_inverse=True)
        return codes.astype(np.int32), distinct
    seen, code = np.zeros(span, dtype=bool), np.empty(span, dtype=np.int32)
    seen[keys] = True
    distinct = np.flatnonzero(seen)
    code[distinct] = np.arange(len(distinct))
    return code[keys], distinct


def _paper_first(procedure: str) -> tuple[int, str]:
    order = ("random", "fixed", "bandwagon")
    return (order.index(procedure) if procedure in order else len(order), procedure)
