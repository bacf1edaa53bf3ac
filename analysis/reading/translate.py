"""One table in any layout, turned into the response table's columns and types.

Until the files are joined, `chosen` and `emphasized` point to a side, as `sides.py` codes them.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.columns import ALL_COLUMNS, KINDS
from analysis.core.errors import InputError
from analysis.reading import outcomes
from analysis.reading.cells import (
    as_text,
    as_times,
    as_truth,
    first_value,
    from_codes,
    is_missing,
    per_text,
    rename,
    rows_saying,
    text_of,
    trimmed,
)
from analysis.reading.grid import Table, keyword
from analysis.reading.items import Pair, idea_labels, one_spelling, read_pair
from analysis.reading.layouts import ROLES, describe_layout, is_response_header, match_layout, parts
from analysis.reading.numbers import as_numbers, as_whole_numbers, numbers_or_none
from analysis.reading.paired import OWN_PAIRED, find_paired, note_unused_pairs, read_paired
from analysis.reading.repeats import drop_repeated_answers, note_identical_rows
from analysis.reading.request import Request
from analysis.reading.sides import EITHER, EMPTY, read_sides

# What a column means when it is absent, and so what its empty cells mean.
DEFAULTS = {"tie": False, "completed": True, "simulated": False, "sides": True}
PROCEDURES = ("random", "fixed", "bandwagon")
_ABOUT_ITEMS = {"left", "right", "chosen", "emphasized", "chosen_side", "count"}
_RESERVED = {*(keyword(column.name) for column in ALL_COLUMNS), "answerid", "chosenswapped"}


def translate(
    table: Table, request: Request, whole: Callable[[], Table] | None, typed: bool = False
) -> Table:
    """`whole` loads every column. It is None for a table that was read before, and so is settled.

    The attributes of a `typed` table keep the types that they have.
    """
    named = request.named
    if not (any(named.values()) or is_response_header(table.headings)) and (
        matrix := outcomes.from_win_matrix(table)
    ):
        table, named = matrix, {name: name for name in matrix.headings}
    roles = match_layout(table, named)
    if (
        "count" in roles
        and "count" not in named
        and not (roles["count"] == "count" and "sides" in roles)
    ):
        _refuse_unexplained_counts(table, roles.pop("count"))
    describe_layout(table, roles, named)
    used = {part for name in roles.values() for part in parts(name, table.headings)}
    for name in set(roles.values()) - used:
        table.cells[name] = _joined(table, name.split("+"))
    items = [
        roles[role] for role in (("winner", "loser") if "loser" in roles else ("left", "right"))
    ]
    pair = _answered_pairs(table, roles, items)

    values = _described(table, roles, request.decimal)
    compared = _compared(values, len(table.cells))
    for name, shown in zip(items, pair[:2], strict=True):
        if (empty := shown.isna() & compared).any():
            remedy = "Fill in the item, or delete the row if it holds no answer."
            if typed:
                remedy += " pandas empties ids such as NA unless given keep_default_na=False."
            raise table.error(empty, f"{name} is empty. {remedy}")
    values |= _pointers(table, roles, pair, values, request)
    labels = (
        idea_labels(table, roles, pair.left.categories)
        if "chosen_text" in roles
        else pair.left.categories
    )
    values |= {"left": rename(pair.left, labels), "right": rename(pair.right, labels)}

    paired = find_paired(table.headings, request)
    values |= read_paired(table, paired, request.decimal)
    in_pairs = {keyword(name) for each in paired for name in each.columns}
    in_pairs = {name for name in table.headings if keyword(name) in in_pairs}
    if whole:
        note_unused_pairs(
            table,
            used | in_pairs,
            parts(items[0], table.headings) + parts(items[1], table.headings),
        )
    table.roles |= {name: role for role, name in roles.items() if role in values and role != name}
    taken = in_pairs | {name for role, name in roles.items() if role in ROLES}
    values |= _attributes(table, taken, request, typed)

    answers = replace(table, cells=pd.DataFrame(values, table.cells.index, copy=False))
    if counted := bool(roles.keys() & {"left_wins", "count"}):
        answers.cells = outcomes.expand_counts(answers.cells, outcomes.read_counts(table, roles))
    _drop_unusable(answers)
    if not counted:
        drop_repeated_answers(answers)
        if whole:
            note_identical_rows(answers, whole)
    if "chosen_swapped" in roles:
        answers.cells = outcomes.expand_orders(answers)
    # Our own exports, which have the last of these columns, always record true sides.
    elif (
        whole
        and request.sides is None
        and not roles.keys() & {"loser", "sides", "passed_attention"}
    ):
        outcomes.refuse_sorted_sides(answers)
    answers.cells = answers.cells.drop(columns="answer_id", errors="ignore")
    return answers


def _refuse_unexplained_counts(table: Table, name: str) -> None:
    """Using such a column and ignoring it give different effects, and either may be meant."""
    cells = as_text(table.cells[name])
    if (several := per_text(cells, lambda text: text not in ("", "1", "1.0"), bool)).any():
        raise table.error(
            several,
            f"{name} is {first_value(cells, several)}. If a row stands for that many answers, give "
            f"--column count={name}; to count each row once, give --column count=",
        )


def _joined(table: Table, names: list[str]) -> pd.Categorical:
    first, *others = (pd.Series(text_of(table, name)).astype("str").fillna("") for name in names)
    return as_text(first.str.cat(others, sep="/").str.rstrip("/"))


def _answered_pairs(table: Table, roles: Mapping[str, str], items: list[str]) -> Pair:
    """The two items of each row, once the rows that are not answers have been left out."""
    if name := roles.get("valid"):
        invalid = ~as_truth(table, name).to_numpy(bool, na_value=True)
        table.drop(invalid, "invalid", f"left out {{rows}} marked false under {name}.")
    if name := roles.get("status"):
        rejected = rows_saying(text_of(table, name), {"rejected", "skipped", "expired"})
        table.drop(rejected, "rejected", "left out {rows} of rejected or unfinished assignments.")
    pair = read_pair(table, items)
    if (blank := pair.left.codes == pair.right.codes).any():
        blank &= is_missing(pair.left)
        if name := roles.get("kind"):
            blank &= ~rows_saying(text_of(table, name), KINDS[1:])
        table.drop(blank, "other_screens", "left out {rows} from other screens, with no items.")
        pair = Pair(pair.left[~blank], pair.right[~blank], items)
    if table.cells.empty:
        causes = (note for note in table.notes if "rows" in note.about)
        raise InputError(" ".join([f"{table.name} has a header but no answers.", *causes]))
    return pair


def _described(table: Table, roles: Mapping[str, str], decimal: str | None) -> dict[str, Any]:
    """The response table's columns that describe the person or the question."""
    values: dict[str, Any] = {}
    for column in ALL_COLUMNS:
        if (name := roles.get(role := column.name)) is None or role in _ABOUT_ITEMS:
            continue
        if column.type == "text":
            values[role] = text_of(table, name)
        elif column.type == "boolean":
            flags = as_truth(table, name, role)
            values[role] = (
                flags.to_numpy(bool, na_value=DEFAULTS[role]) if role in DEFAULTS else flags
            )
            if role == "completed":
                table.note(
                    flags.isna(), "empty_cells", f"took an empty {name} as true in {{rows}}."
                )
        elif column.type == "integer":
            numbers = as_whole_numbers(table, name)
            values[role] = numbers if numbers.dtype.kind == "i" else pd.array(numbers, "Int64")
        else:
            values[role] = (
                as_times(table, name) if column.type == "time" else as_numbers(table, name, decimal)
            )
    for role in ("participant", "procedure", "context"):
        if role in values and values[role].isna().all():
            del values[role]
    if "response_s" in roles:
        values["response_ms"] = 1000 * as_numbers(table, roles["response_s"], decimal)
    if "answer_id" in roles:
        values["answer_id"] = text_of(table, roles["answer_id"])
    if "kind" in roles or "golden" in roles:
        values["kind"] = _kinds(table, roles)
    if "participant" in values:  # MT-Bench gives its judge as a list: the model, then its prompt.
        judges = values["participant"].categories.str.replace(
            r'^\["(.+?)", ".*\]$', r"\1", regex=True
        )
        values["participant"] = rename(values["participant"], judges)
    if "procedure" in values and (empty := values["procedure"].isna()).any():
        raise table.error(empty, f"{roles['procedure']} is empty. Name the procedure in every row.")
    for role in [role for role in ("procedure", "arm") if role in values]:
        names = values[role].categories
        if role == "procedure":
            names = names.where(~names.map(keyword).isin(PROCEDURES), names.map(keyword))
        values[role] = rename(values[role], one_spelling(table, names))
    return values


def _kinds(table: Table, roles: Mapping[str, str]) -> pd.Categorical:
    if "kind" not in roles:
        controls = ~is_missing(text_of(table, roles["golden"]))
        return from_codes(controls * KINDS.index("gold"), KINDS)
    cells, codes = (
        text_of(table, roles["kind"]),
        {"": 0} | {kind: n for n, kind in enumerate(KINDS)},
    )
    kinds = per_text(cells, lambda text: codes.get(keyword(text).removesuffix("check"), -1))
    if (unknown := kinds < 0).any():
        raise table.error(
            unknown,
            f"{roles['kind']} is {first_value(cells, unknown)}. Write {', '.join(KINDS[:-1])} or "
            f"{KINDS[-1]}; if the column means something else, have it ignored with --column kind=",
        )
    return from_codes(kinds, KINDS)


def _compared(values: Any, size: int) -> np.ndarray:
    return np.asarray(values["kind"] == KINDS[0]) if "kind" in values else np.ones(size, bool)


def _pointers(
    table: Table, roles: Mapping[str, str], pair: Pair, values: Mapping[str, Any], request: Request
) -> dict[str, np.ndarray]:
    """Which side won and which had the badge, and whether the sides are positions."""
    compared = _compared(values, len(table.cells))
    found = {"chosen": outcomes.read_choices(table, roles, pair, compared, request)}
    if "tie" in values:
        outcomes.mark_ties(table, roles.get("chosen"), found["chosen"], values["tie"])
    if name := roles.get("chosen_swapped"):
        found["chosen_swapped"] = read_sides(
            table, name, pair, compared, request.words, swapped=True
        )
    if name := roles.get("emphasized"):
        found["emphasized"] = read_sides(table, name, pair, compared)
    if "loser" in roles or request.sides is False:
        found["sides"] = np.zeros(len(compared), bool)
    elif (
        "chosen" in roles
        and (
            merged := outcomes.merged_orders(table, roles["chosen"], values.get("participant"))
        ).any()
    ):
        found["sides"] = ~merged
    return found


def _attributes(
    table: Table, taken: Collection[str], request: Request, typed: bool
) -> dict[str, Any]:
    """The columns that have no role. Those that hold numbers, and not codes, become numbers."""
    attributes: dict[str, Any] = {}
    wanted = request.attributes
    for name, column in table.cells.items():
        if (
            not name
            or name in taken
            or not (wanted is None or keyword(name) in map(keyword, wanted))
        ):
            continue
        own = name
        # Under one of our names, the column would be taken for ours.
        while keyword(own) in _RESERVED or OWN_PAIRED.fullmatch(own) or own in attributes:
            own += "_other"
        if own != name and name not in attributes:
            table.roles[name] = own
        attributes[own] = (
            column.array
            if typed
            else _typed(replace(table, cells=column.to_frame()), request.decimal)
        )
    table.attributes = list(attributes)
    return attributes


def _typed(table: Table, decimal: str | None) -> Any:
    name, column = next(table.cells.items())
    if column.dtype.kind in "biufM":
        return column.array
    if (numbers := numbers_or_none(table, name, decimal)) is not None:
        return numbers
    return trimmed(column, table.escaped).array if column.dtype == "str" else text_of(table, name)


def _drop_unusable(answers: Table) -> None:
    def pointing(target: int, *roles: str) -> np.ndarray:
        cells = answers.cells
        rows = np.any([cells[role].to_numpy() == target for role in roles if role in cells], axis=0)
        return rows & _compared(cells, len(cells))

    answers.drop(
        pointing(EMPTY, "chosen", "chosen_swapped"),
        "no_answer",
        "left out {rows} with no answer. If those are ties, mark them true in a column called tie.",
    )
    cells = answers.cells
    if (same := cells["left"].array.codes == cells["right"].array.codes).any():
        unsided = ~cells["sides"].to_numpy() if "sides" in cells else False
        answers.drop(
            same & (unsided | pointing(EITHER, "chosen", "chosen_swapped", "emphasized")),
            "self_pairs",
            f"left out {{rows}} with an item against itself, such as "
            f"{first_value(cells['left'], same)}, and nothing to tell its two sides apart.",
        )
