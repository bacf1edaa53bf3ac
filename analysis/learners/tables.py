"""A table of features, a target and sensitive columns, as a problem to cross-validate."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.errors import InputError, listed
from analysis.core.notes import Note, distinct
from analysis.core.words import counted, joined
from analysis.learners.features import factorize
from analysis.learners.intervals import Unit
from analysis.learners.participants import participant_columns, person_codes
from analysis.learners.problems import Cases, Coded, Problem
from analysis.learners.sensitive import MAX_GROUPS, cross, group_name, subject
from analysis.learners.tidying import fill_numbers, find_column, tidy_text, useless_columns
from analysis.learners.validation import deal_folds

# Beyond this share of the rows, groups of one mean that the sensitive column is too fine.
_MOST_LEFT_OUT = 0.1
_UNITS = ["person", "in_context"]


def table_problem(
    table: pd.DataFrame,
    target: str,
    sensitive: Sequence[str],
    ignore: Sequence[str],
    participant: str | None,
    folds: int,
    seed: int,
) -> tuple[Problem, list[Note]]:
    """A table from `read_table(numbers=True)`, made ready, with notes on what that took.

    `participant` names the column of people's ids. None looks for one, and "" says there is none.
    """
    notes = distinct(table.attrs.get("notes", ()))
    target = find_column(table, target, "--target")
    sensitive = [find_column(table, name, "--sensitive") for name in sensitive]
    ignored = {find_column(table, name, "--ignore") for name in ignore}
    roles = [target, *sensitive]
    if len(set(roles)) < len(roles) or ignored & set(roles):
        raise InputError("--target, --sensitive and --ignore must name different columns.")
    if table.empty:
        raise InputError("The table has a header and no rows.")
    ids = [find_column(table, participant, "--column participant")] if participant else []
    if set(ids) & set(roles):
        raise InputError("The participants' column cannot also be the target or sensitive.")
    if participant is None:
        ids = participant_columns(table.drop(columns=target), sensitive, notes)
    if ids:
        text = (
            f"Took {ids[0]} as the participant: a person's rows stay in one fold, and "
            f"{joined(ids)} is not learnt from. To undo that, give --column participant="
        )
        notes.append(Note("participant_column", text, column=ids[0]))
    X = pd.DataFrame(
        {
            name: tidy_text(values, name in roles, notes)
            for name, values in table.items()
            if name not in {*ignored, *ids}
        }
    )
    about = pd.DataFrame({"row": table.index}, table.index)
    if ids:
        about["participant"] = table[ids[0]]
        about["person"] = person_codes(table[ids[0]])
    X = X[complete_rows(X[roles], notes)]
    labels = X.pop(target)
    X = X.drop(columns=list(useless_columns(X.drop(columns=sensitive), notes)))
    return feature_problem(X, labels, sensitive, about.loc[X.index], folds, seed, notes), notes


def complete_rows(roles: pd.DataFrame, notes: list[Note]) -> np.ndarray:
    """Which rows have a value in each of these columns."""
    kept = np.ones(len(roles), dtype=bool)
    for name, values in roles.items():
        missing = values.isna().to_numpy() & kept
        if missing.any():
            text = f"Left out {missing.sum():,} of {kept.sum():,} rows, which have no {name}."
            notes.append(Note("rows_without_value", text, column=name))
        kept &= ~missing
    return kept


def feature_problem(
    X: pd.DataFrame,
    labels: pd.Series,
    sensitive: list[str],
    about: pd.DataFrame,
    folds: int,
    seed: int,
    notes: list[Note],
) -> Problem:
    """The problem of tidy features.

    `about` names the rows. Where they are not all independent and of equal weight, it also has
    `person` and `in_context`, both by number, and `weight`.
    """
    _check_classes(labels)
    kept = _in_groups_of_several(X[sensitive], about.get("person"), notes)
    X, labels, about = X[kept], labels[kept], about[kept]
    y, classes = _check_classes(labels)
    group, groups = cross([X[name] for name in sensitive])
    person = pd.factorize(about["person"])[0] if "person" in about else None
    # Strata go by first appearance, so that the folds do not depend on how values are spelt.
    appearance = pd.factorize(group)[0]
    if person is None:
        fold = deal_folds(pd.factorize(appearance * 2 + (y != y[0]), sort=True)[0], folds, seed)
    else:
        if (people := person.max() + 1) < folds:
            notes.append(Note("few_folds", f"There are {people} participants, so {people} folds."))
        fold = deal_folds(_rarest_group(person, appearance), min(folds, people), seed)[person]
    names = pd.Categorical.from_codes(group, _distinct_names(groups))
    identity = about.drop(columns=_UNITS, errors="ignore")
    cases = Cases(
        y=y == 1,
        groups=names,
        weight=about["weight"].to_numpy() if "weight" in about else np.ones(len(y)),
        fold=fold,
        units=[Unit(pd.factorize(about[name])[0]) for name in _UNITS if name in about],
        identity=identity.assign(group=names, actual=labels.array).reset_index(drop=True),
        uncrossed={name: pd.Categorical(X[name]) for name in sensitive if len(sensitive) > 1},
    )
    return Problem(
        cases=cases,
        for_logistic=Coded(fill_numbers(X, notes), sensitive),
        for_naive_bayes=Coded(X, sensitive),
        row_of=np.arange(len(y)),
        classes=classes,
        target=str(labels.name),
        sensitive=sensitive,
        split_by="row" if person is None else "participant",
    )


def _check_classes(labels: pd.Series) -> tuple[np.ndarray, list[Any]]:
    y, classes = factorize(labels)
    if len(classes) != 2:
        raise InputError(
            f"The target {labels.name!r} must have two values, and it has {len(classes):,}: "
            f"{listed(classes)}. Recode it, or choose another --target."
        )
    if np.bincount(y).min() < 2:
        rare = classes[np.bincount(y).argmin()]
        raise InputError(f"Only one row has {labels.name} = {rare!r}; cross-validation needs more.")
    return y, classes


def _in_groups_of_several(
    sensitive: pd.DataFrame, person: pd.Series | None, notes: list[Note]
) -> np.ndarray:
    """The rows whose group has two people or more: one to learn from, and one to hold out."""
    for at, (_, values) in enumerate(sensitive.items()):
        _check_count(subject(sensitive, [at]), factorize(values)[1])
    columns = subject(sensitive, range(sensitive.shape[1]))
    group, groups = cross([values for _, values in sensitive.items()])
    _check_count(columns, groups)
    sizes = np.bincount(group) if person is None else person.groupby(group).nunique().to_numpy()
    kept = sizes[group] > 1
    if kept.all():
        return kept
    alone = listed(group_name(groups[at]) for at in np.flatnonzero(sizes == 1))
    problem = (
        f"{columns} has only one {'row' if person is None else 'participant'} for {alone}, which "
        "cannot be both learnt from and held out."
    )
    # In one plain column, a value that stands once is most likely a slip of the keyboard.
    mistyped = person is None and sensitive.shape[1] == 1
    if mistyped or (sizes > 1).sum() < 2 or np.mean(~kept) > _MOST_LEFT_OUT:
        raise InputError(f"{problem} Correct the value, or merge it with another group.")
    text = f"{problem} Left out {counted((~kept).sum(), 'row')}."
    notes.append(Note("group_of_one", text, "caveat", columns=list(sensitive)))
    return kept


def _check_count(columns: str, groups: list[Any]) -> None:
    if not 2 <= len(groups) <= MAX_GROUPS:
        raise InputError(
            f"{columns} must have 2 to {MAX_GROUPS} groups, and it has {len(groups):,}: "
            f"{listed(groups)}. Recode it, or choose another --sensitive."
        )


def _distinct_names(groups: list[Any]) -> list[str]:
    names = list(map(group_name, groups))
    return names if len(set(names)) == len(names) else list(map(repr, groups))


def _rarest_group(person: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Each person's stratum. Dealing by it spreads even a small group over the folds."""
    rank = np.argsort(np.argsort(np.bincount(group), kind="stable"))
    return pd.Series(rank[group]).groupby(person).min().to_numpy()
