"""Who chooses one item? Comparisons as a problem in which people's attributes can be sensitive.

In the mirrored design of `pairs`, everyone wins exactly half of their rows, so no group of people
can differ from another. Here a row is a question that offered the item, and Y is whether it won.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.core.columns import ALL_COLUMNS, paired_columns, paired_names
from analysis.core.comparisons import FEWEST_CONTEXTS, Comparisons, Displays
from analysis.core.errors import InputError, listed
from analysis.core.notes import Note
from analysis.core.selection import Selection
from analysis.learners.pairs import PairDesign, Verdicts
from analysis.learners.participants import person_codes
from analysis.learners.problems import Problem
from analysis.learners.tables import complete_rows, feature_problem
from analysis.learners.tidying import fill_numbers, find_column, tidy_text, useless_columns
from analysis.reading.cells import keyword
from analysis.reading.comparisons import read_comparisons

# With fewer rows than this to a value, an attribute may match the answers by chance.
_FEWEST_PER_VALUE = 5
# An attribute is still the person's if it changes for this share of people, as by a typing error.
_MOST_CHANGING = 0.1
_BETWEEN_OPTIONS = "|"  # as the export joins the options that someone ticked


def choice_design(
    responses: pd.DataFrame, item: str, sensitive: str | Sequence[str] | None = None
) -> PairDesign:
    """The questions that offered one item, in every procedure, for any classifier.

    `y` is 1 where the item was chosen. `X` holds the `rival`, the `context` if there is one, each
    cue and covariate as the item's value less the rival's (`cue_position` is +1 on the left), and
    the attributes of the person. A missing number is filled in beside a flag. `X.attrs["notes"]`
    tells of each column and row that was left out.

    Parameters
    ----------
    responses : DataFrame
        A response table, or any table that `read_responses` recognises.
    item : str
        The item's id.
    sensitive : str or a list of them, optional
        Columns that X must hold, even if they describe the question and not the person, as
        `input_device` does. Rows that have no value in them are left out.
    """
    names = [sensitive] if isinstance(sensitive, str) else list(sensitive or ())
    notes: list[Note] = []
    X, rows, names = _choices(read_comparisons(responses), item, names, (), notes)
    X = fill_numbers(X, notes).reset_index(drop=True)
    X.attrs = {"notes": notes}
    return PairDesign(
        X=X,
        y=rows["chosen"].to_numpy(int),
        sample_weight=rows["weight"].to_numpy(),
        groups=rows["person"].to_numpy(),
        sensitive=names[0] if len(names) == 1 else names or None,
        rows=rows[["response", "item", "other"]].reset_index(drop=True),
    )


def choice_problem(
    selection: Selection,
    item: str,
    sensitive: Sequence[str],
    ignore: Sequence[str],
    folds: int,
    seed: int,
) -> tuple[Problem, list[Note]]:
    notes = list(selection.notes)
    X, rows, sensitive = _choices(selection, item, sensitive, ignore, notes)
    item = rows["item"].iloc[0]
    if rows["chosen"].value_counts().reindex([0, 1], fill_value=0).min() < 2:
        raise InputError(
            f"{item!r} was chosen in {rows['chosen'].sum():,} of {len(rows):,} questions, which "
            "leaves nothing to learn. Choose another --item."
        )
    responses = selection.responses
    known = [name for name in ("procedure", "participant", "trial", "context") if name in responses]
    about = responses[known].iloc[rows["response"]].set_axis(rows.index)
    about = about.join(rows[["item", "other", "weight", "person"]])
    if "context" in about:
        # A group that was seen in only a context or two cannot speak for other contexts.
        contexts = pd.Series(person_codes(about["context"]), about.index)
        if contexts.groupby([X[name] for name in sensitive]).nunique().min() >= FEWEST_CONTEXTS:
            about["in_context"] = contexts
    problem = feature_problem(X, rows["chosen"], sensitive, about, folds, seed, notes)
    split_by = "participant" if selection.participants > 1 else "answer"
    return replace(problem, item=item, split_by=split_by, simulated=selection.simulated), notes


def _choices(
    selection: Selection,
    item: str,
    sensitive: Sequence[str],
    ignore: Sequence[str],
    notes: list[Note],
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The features, what each of their rows stands for, and the sensitive columns' own names."""
    code = _find_item(selection.items, str(item))
    parts = [_offering(answers, code) for answers in selection.procedures.values()]
    rows = pd.concat([rows for rows, _ in parts], ignore_index=True)
    if rows.empty:
        raise InputError(f"{item!r} was only ever shown against itself. Choose another item.")
    cues = pd.concat([cues for _, cues in parts], ignore_index=True).fillna(0)
    table = selection.responses.iloc[rows["response"]].reset_index(drop=True)
    own = rows.groupby(["procedure", "person"]).ngroup()
    rows["person"] = own
    if selection.participants > 1:
        named = pd.factorize(table["participant"].mask(table["participant"] == ""))[0]
        rows["person"] = pd.factorize(np.where(named < 0, -1 - own, named))[0]

    roles = {keyword(name): to for name, to in table.attrs.get("roles", {}).items()}
    shown = cues.loc[:, cues.any()].assign(rival=rows["other"].cat.remove_unused_categories())
    shown = shown[["rival", *shown.columns[:-1]]]
    table = shown.join(table.rename(columns={name: f"{name}_other" for name in shown}))

    def find(name: str, option: str) -> str:
        return find_column(table, name if name in table else roles.get(keyword(name), name), option)

    sensitive = [find(name, "--sensitive") for name in sensitive]
    ignored = {find(name, "--ignore") for name in ignore}
    if len(set(sensitive)) < len(sensitive) or ignored & set(sensitive):
        raise InputError("--sensitive and --ignore must name different columns.")
    if answers := {"chosen", "chosen_side", "tie", "participant"} & set(sensitive):
        raise InputError(f"{listed(answers)} cannot be sensitive. Name an attribute of the people.")
    attributes = [name for name in _attributes(table) if name not in {*shown, *ignored, *sensitive}]
    attributes = _about_people(table[attributes], rows, notes)
    features = [*shown, *["context"] * ("context" in table), *attributes, *sensitive]
    X = pd.DataFrame(
        {
            name: shown[name] if name in shown else _tidy(table, name, name in sensitive, notes)
            for name in features
            if name not in ignored
        }
    )
    for name in attributes:
        if (ticked := _ticked_options(X[name])) is not None:
            X = X.drop(columns=name).join(ticked.add_prefix(f"{name}="))
    one_each = X.loc[~rows["person"].duplicated(), X.columns.intersection(attributes)]
    X = X.drop(columns=list(useless_columns(one_each, notes)))
    kept = complete_rows(X[sensitive], notes)
    if not kept.any():
        raise InputError(f"No question that offered {item!r} has a value for {listed(sensitive)}.")
    return X[kept], rows[kept], sensitive


def _find_item(items: Sequence[str], item: str) -> int:
    matches = [at for at, name in enumerate(items) if name == item]
    matches = matches or [at for at, name in enumerate(items) if keyword(name) == keyword(item)]
    if len(matches) != 1:
        raise InputError(f"There is no item {item!r}. Use one of {listed(sorted(items), 40)}.")
    return matches[0]


def _offering(comparisons: Comparisons, item: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One procedure's questions that offered the item, and their cues, seen from its side."""
    displays, verdicts = comparisons.displays, Verdicts.of(comparisons)
    sides = (displays.left == item).astype(np.int8) - (displays.right == item)
    offered = sides[comparisons.display[verdicts.answer]] != 0
    answer, left_won, weight, person = (values[offered] for values in verdicts)
    display = comparisons.display[answer]
    side = sides[display]
    other = np.where(side > 0, displays.right[display], displays.left[display])
    rows = pd.DataFrame(
        {
            "procedure": comparisons.procedure,
            "response": comparisons.row[answer],
            "item": comparisons.items[item],
            "other": pd.Categorical.from_codes(other, comparisons.items),
            "chosen": (left_won == (side > 0)).astype(int),
            "on_left": side > 0,
            "weight": weight,
            "person": person,
        }
    )
    cues = {name: side * values[display] for name, values in _cue_columns(displays)}
    return rows, pd.DataFrame(cues, rows.index, dtype=float)


def _cue_columns(displays: Displays) -> Iterator[tuple[str, np.ndarray]]:
    """Left less right. Every level has a column, so that procedures agree on what each means."""
    for cue in displays.cues:
        name = f"{'cue' if cue.assigned else 'covariate'}_{cue.name}"
        columns = {term.level: values for term, values in cue.columns.items()} | {
            level: (cue.left == code).astype(np.int8) - (cue.right == code)
            for code, level in enumerate(cue.levels)
        }
        for level, values in columns.items():
            yield name if level is None else f"{name}={level}", values


def _attributes(table: pd.DataFrame) -> list[str]:
    ours = {column.name for column in ALL_COLUMNS}
    for kind in ("cue", "covariate"):
        for name in paired_names(kind, table.columns):
            ours.update(paired_columns(kind, name))
    return [name for name in table if name not in ours]


def _about_people(attributes: pd.DataFrame, rows: pd.DataFrame, notes: list[Note]) -> list[str]:
    """The attributes that stay the same for each person. Any other may record the answer itself."""
    decided = rows[rows["weight"] == 1]
    left_won = decided["chosen"] == decided["on_left"]

    def is_the_answer(values: pd.Series) -> bool:
        """Where each person gave one answer, nothing varies, and only this finds a copy of it."""
        return 1 < values.nunique() < len(decided) / _FEWEST_PER_VALUE and any(
            outcome.groupby(values).nunique().max() == 1
            for outcome in (decided["chosen"], left_won)
        )

    def varies(values: pd.Series) -> bool:
        changing = (values.groupby(rows["person"]).nunique() > 1).sum()
        return changing > _MOST_CHANGING * (rows["person"].value_counts() > 1).sum()

    one_each = decided["person"].is_unique
    varying = [
        name
        for name, values in attributes.items()
        if varies(values) or (one_each and is_the_answer(values))
    ]
    if varying:
        text = (
            f"Left out {listed(varying)}: what changes from answer to answer may give the "
            "answer away. To learn from a number that differs between the options, use --covariate."
        )
        notes.append(Note("varying_attribute", text, columns=varying))
    return [name for name in attributes if name not in varying]


def _ticked_options(answers: pd.Series) -> pd.DataFrame | None:
    """A column for each option, if these answers are lists such as "price|photos"."""
    if not isinstance(answers.dtype, pd.CategoricalDtype):
        return None
    lists = answers.cat.categories.to_series()
    if lists.str.split(_BETWEEN_OPTIONS).explode().nunique() >= len(lists):
        return None
    return (
        lists.str.get_dummies(_BETWEEN_OPTIONS)
        .reindex(answers, fill_value=0)
        .set_axis(answers.index)
    )


def _tidy(table: pd.DataFrame, name: str, is_role: bool, notes: list[Note]) -> pd.Series:
    values = table[name]
    if pd.api.types.is_numeric_dtype(values):
        return values.astype(float) if values.hasnans else values
    # These rows have lost their numbers in the file, so a message names the participant instead.
    whose = (
        pd.Index(table["participant"]) if "participant" in table else pd.Index([""] * len(table))
    )
    texts = values.astype("str").fillna("").set_axis(whose.rename(whose.name or "a row"))
    return tidy_text(texts, is_role, notes).set_axis(table.index)
