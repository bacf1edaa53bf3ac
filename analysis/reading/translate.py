"""One table in any layout, turned into the response table's columns and types.

Until the files are joined, `chosen` and `emphasized` point to a side, as `sides.py` codes them.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.columns import KINDS
from analysis.core.errors import InputError
from analysis.reading import outcomes
from analysis.reading.cells import (
    as_text,
    as_truth,
    first_value,
    is_missing,
    per_text,
    rename,
    rows_saying,
    text_of,
)
from analysis.reading.details import read_attributes, read_details
from analysis.reading.grid import Table
from analysis.reading.items import Pair, idea_labels, read_pair
from analysis.reading.layouts import (
    ROLES,
    column_called,
    describe_layout,
    is_response_header,
    match_layout,
)
from analysis.reading.paired import find_paired, note_unused_pairs, read_paired
from analysis.reading.repeats import drop_repeated_answers, note_identical_rows
from analysis.reading.request import Request
from analysis.reading.sides import EITHER, EMPTY, read_sides


def translate(
    table: Table, request: Request, whole: Callable[[], Table] | None, typed: bool = False
) -> Table:
    """`whole` loads every column. It is None for a table that was read before, and so is settled.

    The attributes of a `typed` table keep the types that they have.
    """
    table, roles = _with_roles(table, request.named)
    items = [roles.get("left") or roles["winner"], roles.get("right") or roles["loser"]]
    pair = _answered_pairs(table, roles, items)
    values = read_details(table, roles, request.decimal)
    values |= _items_and_choices(table, roles, pair, values, request)
    paired = find_paired(table.headings, request)
    values |= read_paired(table, paired, request.decimal)

    in_pairs = {column_called(table, name) for each in paired for name in each.columns}
    if whole:
        note_unused_pairs(table, [*roles.values(), *in_pairs], items)
    table.roles |= {name: role for role, name in roles.items() if role in values and role != name}
    taken = in_pairs | {name for role, name in roles.items() if role in ROLES}
    values |= read_attributes(table, taken, request, typed)

    answers = replace(table, cells=pd.DataFrame(values, table.cells.index, copy=False))
    if counted := bool(roles.keys() & {"left_wins", "count"}):
        answers.cells = outcomes.expand_counts(answers.cells, outcomes.read_counts(table, roles))
    _drop_unusable(answers)
    if not counted:
        drop_repeated_answers(answers)
        if whole:
            note_identical_rows(answers, whole)
    # Our own exports, which have passed_attention, always record true sides.
    sides_known = roles.keys() & {"loser", "sides", "chosen_swapped", "passed_attention"}
    if whole and request.sides is None and not sides_known:
        outcomes.refuse_sorted_sides(answers)
    if "chosen_swapped" in roles:
        answers.cells = outcomes.expand_orders(answers)
    answers.cells = answers.cells.drop(columns="answer_id", errors="ignore")
    return answers


def _with_roles(table: Table, named: Mapping[str, str]) -> tuple[Table, dict[str, str]]:
    """The table, rearranged if need be so that each role has one column, and those columns."""
    unknown = not (any(named.values()) or is_response_header(table.headings))
    if unknown and (matrix := outcomes.from_win_matrix(table)):
        table, named = matrix, {name: name for name in matrix.headings}
    roles = match_layout(table, named)
    ours = roles.get("count") == "count" and "sides" in roles
    if "count" in roles and not ("count" in named or ours):
        _refuse_unexplained_counts(table, roles.pop("count"))
    describe_layout(table, roles, named)
    for name in set(roles.values()) - set(table.headings):
        first, *others = (pd.Series(text_of(table, part), dtype="str") for part in name.split("+"))
        table.cells[name] = as_text(first.str.cat(others, sep="/", na_rep="").str.rstrip("/"))
    return table, roles


def _refuse_unexplained_counts(table: Table, name: str) -> None:
    """Using such a column and ignoring it give different effects, and either may be meant."""
    cells = as_text(table.cells[name])
    if (several := per_text(cells, lambda text: text not in ("", "1", "1.0"), bool)).any():
        raise table.error(
            several,
            f"{name} is {first_value(cells, several)}. If a row stands for that many answers, give "
            f"--column count={name}; to count each row once, give --column count=",
        )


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


def _compared(values: Any, size: int) -> np.ndarray:
    return np.asarray(values["kind"] == KINDS[0]) if "kind" in values else np.ones(size, bool)


def _items_and_choices(
    table: Table, roles: Mapping[str, str], pair: Pair, values: Mapping[str, Any], request: Request
) -> dict[str, Any]:
    """The two items, which side won and which had the badge, and whether sides are positions."""
    compared = _compared(values, len(table.cells))
    found: dict[str, Any] = {"left": pair.left, "right": pair.right}
    for heading, shown in zip(pair.headings, found.values(), strict=True):
        if (empty := shown.isna() & compared).any():
            remedy = "Fill in the item, or delete the row if it holds no answer."
            if not table.escaped:
                remedy += " pandas empties ids such as NA unless given keep_default_na=False."
            raise table.error(empty, f"{heading} is empty. {remedy}")
    if "chosen_text" in roles:
        labels = idea_labels(table, roles, pair.left.categories)
        found = {side: rename(shown, labels) for side, shown in found.items()}
    found["chosen"] = outcomes.read_choices(table, roles, pair, compared, request)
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
