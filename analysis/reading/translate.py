"""One table in any layout, turned into the response table's columns and types."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.columns import ALL_COLUMNS, CONTEXT, KINDS, RESPONSE_COLUMNS
from analysis.core.errors import InputError
from analysis.reading import sides
from analysis.reading.attributes import read_attributes
from analysis.reading.cells import (
    as_text,
    as_times,
    as_truth,
    first_value,
    per_row,
    rename,
    rows_saying,
    rows_where,
)
from analysis.reading.grid import Table, check_rows, keyword
from analysis.reading.items import idea_labels, look_alikes, read_pair
from analysis.reading.layouts import COUNT_ROLES, ROLES, Match, match_layout
from analysis.reading.numbers import as_numbers, as_whole_numbers
from analysis.reading.paired import find_paired, note_unused_pairs, read_paired
from analysis.reading.repeats import drop_repeated_answers, note_identical_rows
from analysis.reading.request import Request

# What a column means when it is absent, and so what its empty cells mean.
DEFAULTS = {"tie": False, "completed": True, "simulated": False}
PROCEDURES = ("random", "fixed", "bandwagon")


def translate(table: Table, request: Request) -> Table:
    named, winner_words, decimal = request.named, request.winner_words, request.decimal
    # What an earlier reading returned as an attribute gets a role only if the user gives it one.
    settled = set(table.attributes) - set(named.values())
    match = match_layout(table.name, [name for name in table.cells if name not in settled], named)
    columns = match.columns
    if "count" in columns and "count" not in named:
        _refuse_unexplained_counts(table, columns.pop("count"))
    if description := match.describe(named):
        table.tell("layout", description)
    if "valid" in columns:
        invalid = ~as_truth(table, columns["valid"]).to_numpy(bool, na_value=True)
        table.drop(invalid, "invalid", f"left out {{rows}} marked false under {columns['valid']}.")
    if table.cells.empty:
        raise InputError(f"{table.name} has a header but no answers. Check the file.")

    values = _context(table, match, decimal)
    left, right = read_pair(table, columns["left"], columns["right"])
    compared = np.asarray(values["kind"] == "comparison") if "kind" in values else left.codes > -2
    for role, shown in (("left", left), ("right", right)):
        if (empty := (shown.codes < 0) & compared).any():
            remedy = "Fill in the item, or delete the row if it holds no answer."
            if not table.escaped:
                remedy += " pandas empties ids such as NA unless given keep_default_na=False."
            raise table.error(empty, f"{columns[role]} is empty. {remedy}")
    pointers = {}
    if "emphasized" in columns:
        pointers["emphasized"] = sides.read_sides(
            table, columns["emphasized"], (left, right), compared
        )
    if "chosen" in columns:
        pointers["chosen"] = _choices(table, match, (left, right), compared, values, winner_words)
    if "chosen_text" in columns:
        labels = idea_labels(table, columns, left.categories)
        left, right = rename(left, labels), rename(right, labels)

    identifiers = {
        role: as_text(table.cells[columns[role]])
        for role in ("answer_id", "task", "turn")
        if role in columns
    }
    pairs = find_paired(table.headings, request)
    values |= read_paired(table, pairs, decimal)
    used = {name for role, name in columns.items() if role in ROLES}
    used |= {table.column(name) for pair in pairs for name in pair.columns}
    if not table.read_before:
        note_unused_pairs(table, {*used, *columns.values()}, columns["left"])
    table.roles |= {name: role for role, name in columns.items() if role in ROLES and name != role}
    attributes = read_attributes(table, used, request.attributes, decimal)
    table.attributes = list(attributes)
    values |= {f"attribute {name}": column for name, column in attributes.items()}
    cells = values | pointers | identifiers | {"left": left, "right": right, "compared": compared}
    answers = replace(table, cells=pd.DataFrame(cells, index=table.cells.index, copy=False))
    counted = bool(columns.keys() & {*COUNT_ROLES, "count"})
    if counted:
        answers.cells = _expand_counts(table, columns, answers.cells)
    _drop_unusable(answers)
    if not counted:
        drop_repeated_answers(answers)
        note_identical_rows(answers)
    answers.cells = _name_items(answers.cells)
    return answers


def _refuse_unexplained_counts(table: Table, name: str) -> None:
    """Using such a column and ignoring it give different effects, and either may be meant."""
    cells = as_text(table.cells[name])
    if (several := rows_where(cells, lambda text: text not in ("", "1", "1.0"))).any():
        raise table.error(
            several,
            f"{name} is {first_value(cells, several)}. If a row stands for that many answers, give "
            f"--column count={name}; to count each row once, give --column count=",
        )


def _context(table: Table, match: Match, decimal: str | None) -> dict[str, Any]:
    """Every column that does not name an item."""
    values: dict[str, Any] = {}
    for column in (*RESPONSE_COLUMNS, CONTEXT):
        role, name = column.name, match.columns.get(column.name)
        if name is None or column.required or role == "emphasized":
            continue
        if column.type == "text":
            values[role] = as_text(table.cells[name], table.escaped)
        elif column.type == "boolean":
            values[role] = _flags(table, role, name)
        elif column.type == "integer":
            numbers = as_whole_numbers(table, name)
            values[role] = numbers if numbers.isna().any() else np.asarray(numbers)
        elif column.type == "number":
            values[role] = as_numbers(table, name, decimal)
        else:
            values[role] = as_times(table, name)
    if "response_s" in match.columns:
        values["response_ms"] = 1000 * as_numbers(table, match.columns["response_s"], decimal)
    if "kind" in values:
        values["kind"] = _kinds(table, match.columns["kind"], values["kind"])
    for role in ("participant", "procedure", "context"):
        if role in values and values[role].isna().all():
            del values[role]
    if "procedure" in values:
        values["procedure"] = _procedures(table, match.columns["procedure"], values["procedure"])
    if "arm" in values:
        values["arm"] = _one_spelling(table, values["arm"])
    return values


def _flags(table: Table, role: str, name: str) -> Any:
    if table.cells[name].dtype == bool:
        return table.cells[name].to_numpy()
    flags = as_truth(table, name)
    if role == "completed":
        table.note(
            flags.isna(), "empty_cells", f"took {name} as true in {{rows}} where it is empty."
        )
    return flags.to_numpy(bool, na_value=DEFAULTS[role]) if role in DEFAULTS else flags


def _kinds(table: Table, name: str, cells: pd.Categorical) -> pd.Categorical:
    words = [keyword(text).removesuffix("check") for text in cells.categories]
    codes = np.array([KINDS.index(word) if word in KINDS else -1 for word in words], np.int8)
    if (codes >= 0).all() and not cells.isna().any() and list(cells.categories) == words:
        return cells
    kinds = per_row(cells, codes, KINDS.index("comparison"))
    if (unknown := kinds < 0).any():
        raise table.error(
            unknown,
            f"{name} is {first_value(cells, unknown)}. Write comparison, attention, practice or "
            "gold; if the column means something else, have it ignored with --column kind=",
        )
    return pd.Categorical.from_codes(kinds, pd.Index(KINDS, dtype="str"), validate=False)


def _procedures(table: Table, name: str, cells: pd.Categorical) -> pd.Categorical:
    if (empty := cells.isna()).any():
        raise table.error(empty, f"{name} is empty. Name the procedure in every row.")
    names = [
        text.casefold() if text.casefold() in PROCEDURES else text for text in cells.categories
    ]
    return _one_spelling(table, rename(cells, pd.Index(names, dtype="str")))


def _one_spelling(table: Table, cells: pd.Categorical) -> pd.Categorical:
    groups = look_alikes(cells.categories)
    for group in groups:
        table.tell("merged_names", f"took {group[0]!r} as {group[-1]!r}.")
    usual = {name: group[-1] for group in groups for name in group}
    return rename(cells, pd.Index([usual.get(name, name) for name in cells.categories], "str"))


def _choices(
    table: Table,
    match: Match,
    pair: tuple[pd.Categorical, pd.Categorical],
    compared: np.ndarray,
    values: Mapping[str, Any],
    words: Sequence[str] | None,
) -> np.ndarray:
    name = match.columns["chosen"]
    # A column that is called chosen holds ids, whatever else the header resembles.
    convention = match.layout.sides if keyword(name) == "winner" else ()
    choices = sides.read_sides(table, name, pair, compared, convention=convention, words=words)
    if "tie" in values and (tied := values["tie"]).any():
        cells = as_text(table.cells[name], table.escaped)
        if (both := tied & (choices <= sides.RIGHT) & ~rows_saying(cells, {"na", "tie"})).any():
            raise table.error(
                both,
                f"tie is true, yet {name} is {first_value(cells, both)}. Empty one of the two.",
            )
        choices[tied] = sides.TIE
    return choices


def _expand_counts(table: Table, columns: Mapping[str, str], cells: pd.DataFrame) -> pd.DataFrame:
    """One row for each answer that was counted."""
    counts = {}
    for role in (*COUNT_ROLES, "count"):
        if role in columns:
            numbers = as_whole_numbers(table, columns[role])
            table.note(
                numbers.isna(),
                "empty_cells",
                f"took {columns[role]} as 0 in {{rows}} where it is empty.",
            )
            counts[role] = numbers.to_numpy(float, na_value=0)
    weight = counts.pop("count", np.ones(len(cells)))
    times = np.column_stack(list(counts.values()) or [np.ones(len(cells))]) * weight[:, None]
    check_rows(table.name, times.sum())
    rows, outcomes = np.divmod(
        np.repeat(np.arange(times.size), times.ravel().astype(int)), times.shape[1]
    )
    expanded = cells.drop(columns="trial", errors="ignore").iloc[rows]
    table.tell("counts", f"{len(cells):,} rows of counts hold {len(rows):,} answers.")
    # COUNT_ROLES is in the order of LEFT, RIGHT and TIE.
    return expanded.assign(chosen=outcomes.astype(np.int8)) if counts else expanded


def _drop_unusable(answers: Table) -> None:
    cells = answers.cells
    left, right = cells["left"].array, cells["right"].array
    if (same := (left.codes == right.codes) & cells["compared"].to_numpy()).any():
        item = first_value(left, same)
        answers.drop(
            same, "self_pairs", f"left out {{rows}} with an item against itself, such as {item}."
        )
    answers.drop(
        (answers.cells["chosen"].to_numpy() == sides.EMPTY) & answers.cells["compared"].to_numpy(),
        "no_answer",
        "left out {rows} with no answer. If those are ties, mark them true in a column called tie.",
    )


def _name_items(cells: pd.DataFrame) -> pd.DataFrame:
    """Replace each pointer to a side with the item on that side."""
    left, right = cells["left"].array, cells["right"].array
    named: dict[str, Any] = {}
    for role in {"chosen", "emphasized"} & set(cells):
        side = cells[role].to_numpy()
        codes = left.codes * (side == sides.LEFT) + right.codes * (side == sides.RIGHT)
        codes -= side > sides.RIGHT
        named[role] = pd.Categorical.from_codes(codes, dtype=left.dtype, validate=False)
    tied = cells["chosen"].to_numpy() == sides.TIE
    if tied.any():
        named["tie"] = tied
    cells = cells.assign(**named)
    own = [column.name for column in ALL_COLUMNS if column.name in cells]
    others = [name for name in cells if name.startswith(("cue_", "covariate_", "attribute "))]
    return cells[own + others].rename(columns=lambda name: name.removeprefix("attribute "))
