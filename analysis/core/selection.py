"""From a checked response table to the comparisons that are analysed, coded once."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.core.codes import dense_codes, joint_codes, text_codes
from analysis.core.comparisons import (
    FEWEST_CONTEXTS,
    Comparisons,
    Displays,
    Grouping,
)
from analysis.core.cues import Cue, cues_in
from analysis.core.errors import InputError
from analysis.core.notes import SOLE_PROCEDURE, Note, distinct, in_procedure
from analysis.core.sequence import without_reactive_cues
from analysis.core.words import counted, joined

UNFINISHED = "did not finish"
INATTENTIVE = "did not pass the attention checks"
BOTS = "simulated"
OTHER_KINDS = {
    "attention": "attention check",
    "practice": "practice question",
    "gold": "gold question",
}
PAPER_ORDER = ("random", "fixed", "bandwagon")


@dataclass(frozen=True)
class Selection:
    """What is analysed, and a count of what is not."""

    responses: pd.DataFrame  # the whole table, checked
    items: tuple[str, ...]  # shared by all procedures, most often chosen first
    procedures: dict[str, Comparisons]
    left_out: dict[str, NDArray]  # reason -> mask over `responses`; the masks do not overlap
    simulated: bool
    notes: tuple[Note, ...]

    @cached_property
    def participants(self) -> int:
        """How many named people are analysed, each counted once whatever they took."""
        return self._distinct("participant")

    @cached_property
    def contexts(self) -> int:
        return self._distinct("context")

    @property
    def size(self) -> int:
        return round(sum(answers.size for answers in self.procedures.values()))

    @property
    def sources(self) -> list[dict[str, str]]:
        """Each file's name and SHA-256; none for a table that was made or changed in memory."""
        return self.responses.attrs.get("sources", [])

    @property
    def coverage(self) -> str:
        return describe_units({name: each.units for name, each in self.procedures.items()})

    @property
    def rows(self) -> NDArray:
        """Where the analysed answers stand in `responses`, procedure by procedure."""
        return np.concatenate([answers.row for answers in self.procedures.values()])

    def where(self, mask: NDArray) -> "Selection":
        """The comparisons in the rows that `mask` marks."""
        parts = {
            name: answers.part(keep)
            for name, answers in self.procedures.items()
            if (keep := mask[answers.row]).any()
        }
        return replace(self, procedures=parts, notes=())

    def _distinct(self, column: str) -> int:
        if column not in self.responses:
            return 0
        return int(self.responses[column].iloc[self.rows].nunique())


def describe_units(units: Mapping[str, str]) -> str:
    """A sentence on what the intervals speak for, from each procedure's sampling units."""
    places = {each: [name for name in units if units[name] == each] for each in units.values()}
    phrases = [
        ("further answers of the same judges" if each == "answers" else f"new {each}")
        + f" in {joined(names, most=4)}" * (len(places) > 1)
        for each, names in places.items()
    ]
    return f"Intervals hold for {', and for '.join(phrases)}."


def select_comparisons(responses: pd.DataFrame, *, keep_excluded: bool = False) -> Selection:
    """Keep the comparisons of people who completed and passed, or of everyone.

    `responses` is what `read_responses` returned. It is not checked again.
    """
    left_out, simulated = _left_out(responses, keep_excluded)
    rows = np.flatnonzero(~np.logical_or.reduce(list(left_out.values()))).astype(np.int32)
    counts = responses["count"].to_numpy(float) if "count" in responses else None
    people = _Units.of(responses, "participant", counts)
    notes = distinct([*responses.attrs.get("notes", ()), *_describe(left_out, people, counts)])
    if not len(rows):
        raise InputError(
            " ".join(["No usable comparisons are in the table.", *notes])
            + " Analyses need participants who completed the study and passed its checks."
        )
    if simulated:
        notes.insert(0, Note("simulated", "The data are simulated."))

    items, left, right, badge, won = _code_items(responses, rows, counts)
    cues = cues_in(responses, rows, badge)
    notes += _missing_covariates(cues)
    contexts = _Units.of(responses, "context", counts) if "context" in responses else None
    cells = None if contexts is None or not people.named.any() else people.within(contexts)
    procedure, names = text_codes(responses, "procedure", SOLE_PROCEDURE)
    arm, arms = text_codes(responses, "arm")
    procedure = procedure[rows]
    used = np.flatnonzero(np.bincount(procedure))
    procedures = {}
    for code in sorted(used, key=lambda code: _paper_first(names[code])):
        mine = np.flatnonzero(procedure == code) if len(used) > 1 else slice(None)
        row = rows[mine]
        displays, display = Displays.among(
            items, left[mine], right[mine], [cue[mine] for cue in cues]
        )
        clustered, weight = bool(people.named[row].any()), None if counts is None else counts[row]
        persons = people.grouping(row) if clustered else Grouping.of(row, weight)
        in_contexts = contexts is not None and contexts.named[row].any()
        person_arm, arm_names, crossing = _arms_of(persons, arm[row], arms)
        answers = Comparisons(
            procedure=names[code],
            displays=displays,
            display=display,
            won=won[mine],
            weight=weight,
            row=row,
            persons=persons,
            clustered=clustered,
            judges=int((persons.codes < people.names).sum()) if clustered else 0,
            contexts=contexts.grouping(row) if contexts and in_contexts else None,
            cells=cells.grouping(row) if cells and in_contexts and clustered else None,
            arm=person_arm,
            arms=arm_names,
        )
        notes += _about_units(answers, int((~people.named[row]).sum()), crossing)
        answers, warnings = without_reactive_cues(answers, responses)
        procedures[names[code]] = answers.settled()
        notes += warnings
    return Selection(responses, items, procedures, left_out, simulated, tuple(notes))


@dataclass(frozen=True)
class _Units:
    """A sampling unit's code for each row of the table. A row that names none is its own."""

    codes: NDArray
    named: NDArray
    names: int
    copies: NDArray | None

    @classmethod
    def of(cls, responses: pd.DataFrame, column: str, counts: NDArray | None) -> "_Units":
        codes, names = text_codes(responses, column)
        named = np.array([name != "" for name in names], dtype=bool)[codes]
        if not named.all():
            codes = np.where(named, codes, len(names) + np.arange(len(codes), dtype=np.int32))
        return cls(codes, named, len(names), None if counts is None else np.where(named, 1, counts))

    def within(self, other: "_Units") -> "_Units":
        copies = self.copies
        if copies is not None and other.copies is not None:
            copies = np.maximum(copies, other.copies)
        return replace(self, codes=joint_codes(self.codes, [other.codes]), copies=copies)

    def grouping(self, rows: NDArray) -> Grouping:
        return Grouping.of(self.codes[rows], None if self.copies is None else self.copies[rows])


def _left_out(responses: pd.DataFrame, keep_excluded: bool) -> tuple[dict[str, NDArray], bool]:
    def flag(column: str, absent: bool) -> NDArray:
        if column not in responses:
            return np.full(len(responses), absent)
        return responses[column].to_numpy(dtype=bool, na_value=False)

    kind, kinds = text_codes(responses, "kind", "comparison")
    bots = flag("simulated", absent=False)
    reasons = {
        OTHER_KINDS[name]: kind == code for code, name in enumerate(kinds) if name in OTHER_KINDS
    }
    reasons[BOTS] = bots & ~bots.all()
    if not keep_excluded:
        reasons[UNFINISHED] = ~flag("completed", absent=True)
        reasons[INATTENTIVE] = ~flag("passed_attention", absent=True)
    taken = np.zeros(len(responses), dtype=bool)
    for mask in reasons.values():
        mask &= ~taken
        taken |= mask
    return reasons, bool(bots.all())


def _describe(
    left_out: dict[str, NDArray], people: _Units, counts: NDArray | None
) -> Iterator[Note]:
    for reason, mask in left_out.items():
        if not (count := int(mask.sum() if counts is None else counts[mask].sum())):
            continue
        if reason in OTHER_KINDS.values():
            text = f"Answers to {reason}s are not comparisons: {count:,} set aside."
            yield Note("other_kind", text, reason=reason)
            continue
        what = counted(count, "comparison")
        if people.named[mask].all():
            what = f"{counted(len(pd.unique(people.codes[mask])), 'participant')}, {what}"
        yield Note("left_out", f"Left out ({reason}): {what}.", reason=reason)


def _missing_covariates(cues: list[Cue]) -> Iterator[Note]:
    for cue in cues:
        if not cue.assigned and (rows := int(np.isnan(cue.left - cue.right).sum())):
            text = (
                f"{cue.name} is missing in {counted(rows, 'row')}, where the two options are "
                "taken to be alike in it."
            )
            yield Note("covariate_missing", text, "caveat", cue=cue.name)


def _about_units(answers: Comparisons, unnamed: int, crossing: int) -> Iterator[Note]:
    name = answers.procedure
    if answers.judges == 1 and not unnamed:
        text = "One judge gave every answer, so the intervals describe that judge alone."
        yield in_procedure(name, "one_judge", text)
    elif not answers.clustered:
        apart = "" if answers.contexts is None else " in different contexts"
        text = f"No participants are named, so answers{apart} are taken as independent."
        yield in_procedure(name, "no_participants", text)
    elif unnamed:
        text = f"Rows with no participant are taken as independent: {unnamed:,} of them."
        yield in_procedure(name, "some_unnamed", text)
    if answers.contexts is not None and len(answers.contexts) < FEWEST_CONTEXTS:
        text = (
            f"With only {counted(len(answers.contexts), 'context')}, the intervals do not hold "
            "for new contexts."
        )
        yield in_procedure(name, "few_contexts", text, "caveat")
    if crossing:
        text = (
            f"{counted(crossing, 'participant id')} appear in more than one arm, and each is taken "
            "as one person. If they are different people, rename them."
        )
        yield in_procedure(name, "several_arms", text, "caveat")


def _arms_of(
    persons: Grouping, arm: NDArray, names: list[str]
) -> tuple[NDArray, tuple[str, ...], int]:
    """Each person's arm, the arms' names, and how many people were in several."""
    own = np.zeros(len(persons), dtype=np.int32)
    own[persons.index] = arm
    crossing = np.unique(persons.index[own[persons.index] != arm])
    own[crossing] = len(names)
    codes, used = dense_codes(own)
    return codes, tuple([*names, "several arms"][code] for code in used), len(crossing)


def _code_items(
    responses: pd.DataFrame, rows: NDArray, counts: NDArray | None
) -> tuple[tuple[str, ...], NDArray, NDArray, NDArray, NDArray]:
    """The items, most often chosen first, and each row's two items, badge and outcome."""
    roles = ("left", "right", "emphasized", "chosen")
    columns = {name: text_codes(responses, name) for name in roles}
    kept = slice(None) if len(rows) == len(responses) else rows
    names = pd.Index(sorted({*columns["left"][1], *columns["right"][1]}))
    left, right, emphasized, chosen = (
        names.get_indexer(values).astype(np.int32)[codes[kept]]
        for codes, values in columns.values()
    )
    badge = (emphasized == left).astype(np.int8) - (emphasized == right)
    lead = (chosen == left).astype(np.int8) - (chosen == right)
    if "chosen_side" in responses:
        side = responses["chosen_side"].iloc[rows]
        said = (side == "left").to_numpy(np.int8, na_value=0)
        said = said - (side == "right").to_numpy(np.int8, na_value=0)
        lead = np.where(left == right, said, lead)
    won = 0.5 + 0.5 * lead

    size, weight = len(names), None if counts is None else counts[rows]
    left_wins = won if weight is None else won * weight
    shown_left, shown_right = np.bincount(left, weight, size), np.bincount(right, weight, size)
    shown, wins_left = shown_left + shown_right, np.bincount(left, left_wins, size)
    share = (wins_left + shown_right - np.bincount(right, left_wins, size)) / np.maximum(shown, 1)
    order = np.lexsort((wins_left, shown_left, -shown, -share))
    order = order[shown[order] > 0]
    recode = np.zeros(size, dtype=np.int32)
    recode[order] = np.arange(len(order))
    return tuple(names[order]), recode[left], recode[right], badge, won


def _paper_first(procedure: str) -> tuple[int, str]:
    known = procedure in PAPER_ORDER
    return (PAPER_ORDER.index(procedure) if known else len(PAPER_ORDER), procedure)
