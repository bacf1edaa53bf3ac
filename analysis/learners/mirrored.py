"""Each procedure's mirrored comparisons as a problem, with the cue as the sensitive feature."""

import numpy as np
import pandas as pd

from analysis.core.codes import an_example, joint_codes
from analysis.core.comparisons import Comparisons
from analysis.core.cues import BADGE, POSITION
from analysis.core.errors import InputError
from analysis.core.notes import Note, in_procedure
from analysis.core.selection import Selection
from analysis.inference.resampling import FEWEST_IN_ARM
from analysis.learners.intervals import Unit
from analysis.learners.pairs import mirror, unused_cues
from analysis.learners.problems import Cases, Coded, Problem
from analysis.learners.validation import deal_folds

# For the cue on the other item, on neither and on this one.
_GROUPS = {POSITION: ["right", "no sides", "left"], BADGE: ["other badged", "no badge", "badged"]}


def mirrored_problems(
    selection: Selection, folds: int, seed: int
) -> tuple[list[Problem], list[Note]]:
    """A problem for each procedure that has a cue and more than one answer, and notes."""
    problems, notes = [], []
    for name, comparisons in selection.procedures.items():
        if comparisons.displays.main is None:
            text = "Left out, since it has no cue and no sides to be the sensitive feature."
            notes.append(in_procedure(name, "no_cue", text, "caveat"))
        elif comparisons.size < 2:
            notes.append(in_procedure(name, "one_answer", "Left out: one answer.", "caveat"))
        else:
            problems.append(_problem(selection, comparisons, folds, seed, notes))
            notes += [
                in_procedure(name, note.code, note, note.level, **note.about)
                for note in unused_cues(comparisons.displays)
            ]
    if not problems:
        raise InputError(f"{' '.join(notes)} To learn who chooses one item, give --item.")
    return problems, [*selection.notes, *notes]


def _problem(
    selection: Selection, comparisons: Comparisons, folds: int, seed: int, notes: list[Note]
) -> Problem:
    """A participant's rows, and so both sides of an answer, share a fold."""
    signed, categorical = mirror(comparisons, "sparse"), mirror(comparisons, "categorical")
    answer = np.searchsorted(comparisons.row, signed.rows["response"])
    contexts = None if comparisons.context is None else comparisons.context[answer]
    split_by, unit = "participant" if comparisons.clustered else "answer", signed.groups
    strata = comparisons.arm[comparisons.person[answer[an_example(unit)]]]
    large_arms = comparisons.clustered and np.bincount(strata).min() >= FEWEST_IN_ARM
    units = [
        Unit(unit, strata if large_arms else None),
        *([] if contexts is None else [Unit(contexts)]),
    ]
    if contexts is not None and not comparisons.clustered:
        split_by, unit, strata = "context", contexts, np.zeros(contexts.max() + 1)
    if len(strata) < folds:
        text = f"There are {len(strata)} {split_by}s, so {len(strata)} folds."
        notes.append(in_procedure(comparisons.procedure, "few_folds", text))
    fold = deal_folds(strata, min(folds, len(strata)), seed)[unit]

    assert comparisons.displays.main is not None
    cue, side = comparisons.displays.main.name, signed.rows["cue"].to_numpy() + 1
    names = _GROUPS.get(cue, [f"other has {cue}", f"alike in {cue}", f"has {cue}"])
    groups = pd.Categorical.from_codes(side, names).remove_unused_categories()
    known = [name for name in ("participant", "trial", "context") if name in selection.responses]
    rows = selection.responses[known].iloc[signed.rows["response"]].reset_index(drop=True)
    rows.insert(0, "procedure", comparisons.procedure)
    rows = rows.join(signed.rows[["item", "other"]])
    rows = rows.assign(group=groups, actual=signed.y, weight=signed.sample_weight)

    # Answers repeat a few hundred displays, and a weight does the work of the repeats.
    item, other = (signed.rows[name].array.codes for name in ("item", "other"))
    row_of = joint_codes(item, [other, side, signed.y, fold])
    kept = an_example(row_of)
    return Problem(
        cases=Cases(signed.y == 1, groups, signed.sample_weight, fold, units, rows),
        for_logistic=Coded(signed.X[kept], -1),
        for_naive_bayes=Coded(categorical.X.iloc[kept], "cue"),
        row_of=row_of,
        classes=[0, 1],
        target="chosen",
        sensitive=[cue],
        split_by=split_by,
        procedure=comparisons.procedure,
        simulated=selection.simulated,
    )
