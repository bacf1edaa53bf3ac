"""One table in any layout, turned step by step into the response table's columns and types.

Until the files are joined, `chosen` and `emphasized` point to a side, as `outcomes.py` codes them.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.core.columns import KINDS, paired_columns, paired_names
from analysis.core.errors import InputError
from analysis.reading import details, outcomes, repeats
from analysis.reading.cells import from_codes, is_missing, plain_name, rename, share_categories
from analysis.reading.grid import Table, check_size
from analysis.reading.layouts import COUNTS, HELPERS, OWN_NAMES, column_called, match_layout
from analysis.reading.outcomes import RIGHT
from analysis.reading.request import Request
from analysis.reading.values import as_truth, as_whole_numbers

MAX_ANSWERS = 10**12
_AS_SIDES = {"winner": "left", "loser": "right"}


def translate(table: Table, request: Request, whole: Callable[[], Table] | None) -> Table:
    """`whole` loads every column. It is None for a table that was read before, and is settled."""
    table.decimal = request.decimal
    roles = match_layout(table, request.named)
    paired = details.paired_roles(table.headings, request)
    answers = _take_roles(table, roles | {r: column_called(table, n) for r, n in paired.items()})
    if whole:
        details.note_unused_pairs(answers)
    _drop_other_rows(answers)
    details.read_details(answers)
    details.read_paired(answers, request.length)
    ideas = _label_ideas(answers) if "chosen_text" in roles else {}
    outcomes.read_outcomes(answers, request.words, "loser" in roles or request.sides is False)
    answers.cells = answers.cells.assign(**ideas)
    if counted := roles.keys() & {"left_wins", "count"}:
        _expand_counts(answers)
    outcomes.drop_unusable(answers)
    if not counted:
        repeats.settle_repeats(answers, whole)
    # Our own exports, which have passed_attention, always record true sides.
    sides_known = roles.keys() & {"loser", "sides", "chosen_swapped", "passed_attention"}
    if whole and request.sides is None and not sides_known:
        outcomes.refuse_sorted_sides(answers)
    if "chosen_swapped" in roles:
        _expand_orders(answers)

    table.cells = table.cells.take(answers.cells["row"])
    attributes = details.read_attributes(table, request.attributes)
    own = answers.cells.filter([name for name in (*OWN_NAMES, *paired) if name != "chosen_side"])
    return replace(table, cells=pd.concat([own, attributes], axis=1), attributes=list(attributes))


def _take_roles(table: Table, roles: dict[str, str]) -> Table:
    """Move out the columns that have roles, under those roles. `row` points back to the rest."""
    labels = {_AS_SIDES.get(role, role): name for role, name in roles.items()}
    cells = table.cells[list(labels.values())].set_axis(list(labels), axis="columns")
    cells["row"] = np.arange(len(cells), dtype=np.int32)
    table.roles |= {n: role for role, n in roles.items() if role in OWN_NAMES and role != n}
    table.cells = table.cells.drop(columns=[n for role, n in roles.items() if role not in HELPERS])
    return replace(table, cells=cells, labels=labels)


def _drop_other_rows(table: Table) -> None:
    """Leave out the rows that are not answers, and give both sides one set of items."""
    if name := table.labels.get("valid"):
        invalid = ~as_truth(table, "valid").to_numpy(bool, na_value=True)
        table.drop(invalid, "invalid", f"left out {{rows}} marked false under {name}.")
    rejected = table.saying("status", "rejected", "skipped", "expired")
    table.drop(rejected, "rejected", "left out {rows} of rejected or unfinished assignments.")
    left, right = share_categories(table.text("left"), table.text("right"))
    check_size(table.name, items=len(left.categories))
    table.cells = table.cells.assign(left=left, right=right)
    if (blank := left.codes == right.codes).any():
        blank &= is_missing(left) & ~table.saying("kind", *KINDS[1:])
        table.drop(blank, "other_screens", "left out {rows} from other screens, with no items.")
    if table.cells.empty:
        causes = (note for note in table.notes if "rows" in note.about)
        raise InputError(" ".join([f"{table.name} has a header but no answers.", *causes]))


def _label_ideas(table: Table) -> dict[str, pd.Categorical]:
    """All Our Ideas gives the sides as numbers, and each number's text beside winner and loser."""
    ids, texts = table.cells["left"].array.categories, dict[str, str]()
    for both in (("loser_id", "loser_text"), ("chosen", "chosen_text")):
        if table.labels.keys() >= set(both):
            known = pd.DataFrame({role: table.text(role) for role in both})
            texts.update(sorted(known.dropna().drop_duplicates().to_numpy().tolist()))
    labels = ids.map(lambda number: texts.get(number, number))
    # Two voters can submit the same words; they remain two ideas.
    labels = labels.where(~labels.map(plain_name).duplicated(keep=False), labels + " (" + ids + ")")
    return {side: rename(table.cells[side].array, labels) for side in ("left", "right")}


def _expand_counts(table: Table) -> None:
    """A row for each outcome that occurred, with its count unless every count is 1."""
    counts = {}
    for role in filter(table.labels.__contains__, (*COUNTS, "count")):
        numbers = np.asarray(as_whole_numbers(table, role), float)
        message = f"took an empty {table.labels[role]} as 0 in {{rows}}."
        table.note(np.isnan(numbers), "empty_cells", message)
        counts[role] = np.nan_to_num(numbers)
    weight = counts.pop("count", 1)
    times = (np.array([*counts.values()] or [[1]]) * weight).T
    if times.sum() > MAX_ANSWERS:
        raise InputError(f"{table.name} counts more than {MAX_ANSWERS:,} answers, the limit.")
    rows, sides = np.nonzero(times)
    cells = table.cells.drop(columns="count", errors="ignore").iloc[rows]
    if counts:  # COUNTS is in the order of LEFT, RIGHT and TIE.
        cells["chosen"] = sides.astype(np.int8)
    if times.sum(axis=1).max() > 1:
        cells = cells.drop(columns="trial", errors="ignore")
        # A written table with `sides` is known as ours, so that its `count` needs no option.
        cells["count"], cells["sides"] = times[rows, sides].astype(int), cells.get("sides", True)
    table.cells = cells


def _expand_orders(table: Table) -> None:
    """Two rows for each row that holds both orders. Whatever describes an item moves with it."""
    first = table.cells.drop(columns="trial", errors="ignore")
    if "context" not in first:
        names = [f"{table.name} {number}" for number in range(1, len(first) + 1)]
        first["context"] = from_codes(np.arange(len(first)), names)
    pairs = [paired_columns(k, n) for k in ("cue", "covariate") for n in paired_names(k, first)]
    pairs += [("left", "right"), ("chosen", "chosen_swapped")]
    second = first.rename(columns={a: b for pair in pairs for a, b in (pair, pair[::-1])})
    for role in {"chosen", "emphasized"} & set(second):
        second[role] = second[role].where(second[role] > RIGHT, RIGHT - second[role])
    table.cells = pd.concat([first, second]).sort_values("row", kind="stable")
