"""What `analysis learn` cross-validates: a user's table, or one procedure's comparisons."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.comparisons import Comparisons
from analysis.core.errors import InputError, listed
from analysis.core.selection import Selection
from analysis.learners.features import factorize
from analysis.learners.pairs import mirror
from analysis.learners.sensitive import MAX_GROUPS
from analysis.learners.tidying import fill_numbers, tidy_text, useless_columns
from analysis.learners.validation import deal_folds
from analysis.reading.comparisons import read_comparisons
from analysis.reading.grid import keyword


@dataclass(frozen=True)
class Coded:
    """Features, and the sensitive column among them."""

    X: Any
    sensitive: str | int


@dataclass(frozen=True)
class Problem:
    procedure: str | None
    for_logistic: Coded
    for_naive_bayes: Coded
    y: np.ndarray  # whether the row's class is `classes[1]`
    classes: list[Any]
    groups: pd.Categorical
    weight: np.ndarray
    fold: np.ndarray
    rows: pd.DataFrame  # what identifies each of the user's rows in a file of predictions
    merged_into: np.ndarray  # for each of those, the row above that stands for it
    simulated: bool = False


def table_problem(
    table: pd.DataFrame, target: str, sensitive: str, ignore: Sequence[str], folds: int, seed: int
) -> tuple[Problem, list[str]]:
    """A table from `read_table(numbers=True)`, made ready, with notes on what that took."""
    notes = list(table.attrs.get("notes", ()))
    target, sensitive = _find(table, target, "--target"), _find(table, sensitive, "--sensitive")
    ignored = {_find(table, name, "--ignore") for name in ignore}
    if target == sensitive or ignored & {target, sensitive}:
        raise InputError("--target, --sensitive and --ignore must name different columns.")
    if table.empty:
        raise InputError("The table has a header and no rows.")
    X = pd.DataFrame(
        {
            name: tidy_text(values, name in (target, sensitive), notes)
            for name, values in table.items()
            if name not in ignored
        }
    )
    for name in (target, sensitive):
        if missing := int(X[name].isna().sum()):
            notes.append(f"Left out {missing:,} of {len(X):,} rows, which have no {name}.")
            X = X[X[name].notna()]
    labels = X.pop(target)
    y, classes = factorize(labels)
    if len(classes) != 2:
        raise InputError(
            f"The target {target!r} must have two values, and it has {len(classes):,}: "
            f"{listed(classes)}. Recode it, or choose another --target."
        )
    group, groups = factorize(X[sensitive])
    _check_groups(sensitive, groups, np.bincount(group))
    if np.bincount(y).min() < 2:
        rare = classes[np.bincount(y).argmin()]
        raise InputError(f"Only one row has {target} = {rare!r}; cross-validation needs more.")
    X = X.drop(columns=list(useless_columns(X.drop(columns=sensitive), notes)))
    # Strata go by first appearance, so that the folds do not depend on how values are spelt.
    strata = pd.factorize(pd.factorize(group)[0] * 2 + (y != y[0]), sort=True)[0]
    fold = deal_folds(strata, folds, seed)
    rows = pd.DataFrame({"row": X.index, "group": X[sensitive].array, "actual": labels.array})
    problem = Problem(
        procedure=None,
        for_logistic=Coded(fill_numbers(X, notes), sensitive),
        for_naive_bayes=Coded(X, sensitive),
        y=y == 1,
        classes=classes,
        groups=pd.Categorical.from_codes(group, groups),
        weight=np.ones(len(y)),
        fold=fold,
        rows=rows,
        merged_into=np.arange(len(y)),
    )
    return problem, notes


def response_problems(
    responses: pd.DataFrame, folds: int, seed: int
) -> tuple[list[Problem], list[str]]:
    """A problem for each procedure that has two participants or more, and notes."""
    selection = read_comparisons(responses)
    problems, notes = [], []
    for name, comparisons in selection.procedures.items():
        people = comparisons.people
        if people == 1:
            notes.append(f"The procedure {name} was left out: folds need two participants.")
            continue
        if people < folds:
            notes.append(f"The procedure {name} has {people} participants, so {people} folds.")
        problems.append(_response_problem(selection, comparisons, min(folds, people), seed))
    if not problems:
        raise InputError(
            f"{' '.join(notes)} To split one person's answers, give --column participant="
        )
    return problems, [*selection.notes, *notes]


def _response_problem(
    selection: Selection, comparisons: Comparisons, folds: int, seed: int
) -> Problem:
    """Mirrored comparisons. A participant's rows, and so both sides of an answer, share a fold."""
    signed, categorical = mirror(comparisons, "sparse"), mirror(comparisons, "categorical")
    positions = comparisons.displays.plain
    names = ["right", "", "left"] if positions else ["other badged", "no badge", "badged"]
    groups = pd.Categorical.from_codes(signed.rows["cue"] + 1, names).remove_unused_categories()
    known = [name for name in ("participant", "trial") if name in selection.responses]
    rows = selection.responses[known].iloc[signed.rows["response"]].reset_index(drop=True)
    rows.insert(0, "procedure", comparisons.procedure)
    rows = rows.join(signed.rows[["item", "other"]])
    fold = deal_folds(comparisons.arm, folds, seed)[signed.groups]
    # Answers repeat a few hundred displays, and a weight does the work of the repeats.
    alike = signed.rows.drop(columns="response").assign(y=signed.y, fold=fold)
    merged_into = alike.groupby(list(alike), observed=True).ngroup().to_numpy()
    kept = np.unique(merged_into, return_index=True)[1]
    return Problem(
        procedure=comparisons.procedure,
        for_logistic=Coded(signed.X[kept], signed.sensitive),
        for_naive_bayes=Coded(categorical.X.iloc[kept], categorical.sensitive),
        y=signed.y[kept] == 1,
        classes=[0, 1],
        groups=groups[kept],
        weight=np.bincount(merged_into, signed.sample_weight),
        fold=fold[kept],
        merged_into=merged_into,
        rows=rows.assign(group=groups, actual=signed.y, weight=signed.sample_weight),
        simulated=selection.simulated,
    )


def _find(table: pd.DataFrame, name: str, option: str) -> str:
    if name in table:
        return name
    matches = [title for title in table if keyword(title) == keyword(name)]
    if len(matches) != 1:
        raise InputError(
            f"{option}: there is no column {name!r}. Use one of {listed([*table], 40)}."
        )
    return matches[0]


def _check_groups(sensitive: str, groups: list[Any], sizes: np.ndarray) -> None:
    subject = f"The sensitive column {sensitive!r}"
    if not 2 <= len(groups) <= MAX_GROUPS:
        raise InputError(
            f"{subject} must have 2 to {MAX_GROUPS} groups, and it has {len(groups):,}: "
            f"{listed(groups)}. Recode it, or choose another --sensitive."
        )
    if alone := [group for group, size in zip(groups, sizes, strict=True) if size == 1]:
        raise InputError(
            f"{subject} has only one row for {listed(alone)}, which cannot be both learnt from "
            "and held out. Correct the value, merge it with another group, or delete the row."
        )
