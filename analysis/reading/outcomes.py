"""The ways in which a file says who won, each turned into one row for each outcome."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.core.columns import paired_columns, paired_names
from analysis.core.errors import InputError
from analysis.reading.cells import (
    as_text,
    first_value,
    from_codes,
    is_missing,
    rows_saying,
    text_of,
)
from analysis.reading.grid import Table
from analysis.reading.items import Pair
from analysis.reading.layouts import COUNTS, SCORES
from analysis.reading.numbers import as_numbers, as_whole_numbers
from analysis.reading.request import Request
from analysis.reading.sides import EITHER, EMPTY, LEFT, RIGHT, TIE, read_sides

MAX_ANSWERS = 10**12
# A fair coin gives this many heads or tails in a row once in 500 times.
FEWEST_FOR_ONE_SIDE = 10
_OWN_SIDES = {"left": LEFT, "right": RIGHT}


def from_win_matrix(table: Table) -> Table | None:
    """A square of counts, in which a row's item beat a column's, as winners and losers."""
    cells = table.cells.loc[
        :, [bool(name) or column.notna().any() for name, column in table.cells.items()]
    ]
    winners = cells.columns if pd.api.types.is_integer_dtype(cells.index) else cells.index
    if cells.shape[1] == len(cells) + 1:
        winners, cells = as_text(cells.iloc[:, 0], table.escaped), cells.iloc[:, 1:]
    size, winners = len(cells), np.asarray(winners, str)
    if size < 2 or size != cells.shape[1] or sorted(winners) != sorted(set(cells.columns)):
        return None
    long = {"winner": winners.repeat(size), "loser": np.tile(cells.columns, size)}
    pairs = pd.DataFrame(long | {"count": cells.to_numpy().ravel()}, cells.index.repeat(size))
    diagonal, counts = long["winner"] == long["loser"], as_text(pairs["count"])
    blank = is_missing(counts) | rows_saying(counts, {"", "0", "00", "0e+00", "x", "–", "—"})
    result = replace(table, cells=pairs[~blank], headings=list(pairs), roles={})
    if not blank[diagonal].all():
        return None
    result.tell("win_matrix", "read as a matrix of wins, taking the rows as the winners.")
    return result


def read_choices(
    table: Table, roles: Mapping[str, str], pair: Pair, compared: np.ndarray, request: Request
) -> np.ndarray:
    """The side that won in each row. Counts per side are left to `expand_counts`."""
    if "left_score" in roles:
        left, right = (as_numbers(table, roles[role], request.decimal) for role in SCORES)
        outcomes = np.select([left > right, left < right, left == right], [LEFT, RIGHT, TIE], EMPTY)
        return outcomes.astype(np.int8)
    if "chosen" not in roles:
        return np.full(len(compared), LEFT, np.int8)
    choices = read_sides(table, roles["chosen"], pair, compared, request.words)
    if "chosen_side" in roles and (either := choices == EITHER).any():
        choices[either] = read_sides(table, roles["chosen_side"], pair, either, _OWN_SIDES)[either]
    return choices


def mark_ties(table: Table, name: str | None, choices: np.ndarray, tied: np.ndarray) -> None:
    if name and tied.any():
        cells = text_of(table, name)
        if (both := tied & (choices <= RIGHT) & ~rows_saying(cells, {"na", "tie"})).any():
            value = first_value(cells, both)
            raise table.error(both, f"tie is true, yet {name} is {value}. Empty one of the two.")
    choices[tied] = TIE


def merged_orders(table: Table, name: str, judges: pd.Categorical | None) -> np.ndarray:
    """Flag the rows of any judge whose verdicts each stand for both orders, as in MT-Bench."""
    changed = rows_saying(text_of(table, name), {"tieinconsistent"})
    if not changed.any():
        return changed
    merged = (
        np.ones_like(changed) if judges is None else np.isin(judges.codes, judges.codes[changed])
    )
    message = (
        f"position swayed the judge: {changed.sum():,} of {merged.sum():,} verdicts "
        f"({changed.sum() / merged.sum():.0%}) changed with the order. They are ranked as ties. "
        "Each row merges both orders and does not say which side gained, so measuring the effect "
        "needs the unmerged file (g1_winner and g2_winner)."
    )
    table.tell(
        "merged_orders", message, "warning", changed=int(changed.sum()), rows=int(merged.sum())
    )
    return merged


def read_counts(table: Table, roles: Mapping[str, str]) -> np.ndarray:
    """How many answers each row holds: a column for each of `COUNTS`, or one for the row."""
    counts = {}
    for role in filter(roles.__contains__, (*COUNTS, "count")):
        numbers = as_whole_numbers(table, roles[role])
        table.note(
            np.isnan(numbers), "empty_cells", f"took an empty {roles[role]} as 0 in {{rows}}."
        )
        counts[role] = np.nan_to_num(numbers * 1.0)
    weight = counts.pop("count", np.ones(len(table.cells)))
    times = np.column_stack(list(counts.values()) or [np.ones_like(weight)]) * weight[:, None]
    if times.sum() > MAX_ANSWERS:
        raise InputError(f"{table.name} counts more than {MAX_ANSWERS:,} answers, the limit.")
    return times.astype(np.int64)


def expand_counts(cells: pd.DataFrame, times: np.ndarray) -> pd.DataFrame:
    """A row for each outcome that occurred, with its count unless every count is 1."""
    rows, outcomes = np.nonzero(times)
    cells = cells.iloc[rows]
    if times.shape[1] > 1:  # COUNTS is in the order of LEFT, RIGHT and TIE.
        cells = cells.assign(chosen=outcomes.astype(np.int8))
    if times.sum(axis=1).max() > 1:
        # A written table with `sides` is known as ours, so that its `count` needs no option.
        sides = cells.get("sides", True)
        cells = cells.drop(columns="trial", errors="ignore").assign(
            count=times[rows, outcomes], sides=sides
        )
    return cells


def expand_orders(answers: Table) -> pd.DataFrame:
    """Two rows for each row that holds both orders. Whatever describes an item moves with it."""
    first = answers.cells.drop(columns="trial", errors="ignore")
    if "context" not in first:
        names = [f"{answers.name} {number}" for number in range(1, len(first) + 1)]
        first["context"] = from_codes(np.arange(len(first)), names)
    pairs = [("left", "right"), ("chosen", "chosen_swapped")]
    pairs += [
        paired_columns(k, name) for k in ("cue", "covariate") for name in paired_names(k, first)
    ]
    second = first.rename(columns={a: b for pair in pairs for a, b in (pair, pair[::-1])})
    for role in {"chosen", "emphasized"} & set(second):
        second[role] = second[role].where(second[role] > RIGHT, RIGHT - second[role])
    order = np.arange(2 * len(first)).reshape(2, -1).T.ravel()
    return pd.concat([first, second]).iloc[order].drop(columns="chosen_swapped")


def refuse_sorted_sides(answers: Table) -> None:
    """A side that wins every answer is where the file lists the winner, not a position."""
    cells = answers.cells
    sides = cells["chosen"].to_numpy()[cells["left"].array.codes != cells["right"].array.codes]
    left, right = (np.count_nonzero(sides == side) for side in (LEFT, RIGHT))
    if not (left and right) and left + right >= max(FEWEST_FOR_ONE_SIDE, len(sides) // 2 + 1):
        raise InputError(
            f"{answers.name}: the {'left' if left else 'right'} item wins in all {left + right:,} "
            "rows that have a winner, so the columns seem to be winner and loser rather than "
            "sides. Give --no-sides to rank the items, or --sides if they really are positions."
        )
