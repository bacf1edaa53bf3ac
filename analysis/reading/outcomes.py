"""Who won, in each of the ways that a file can say it.

A cell may hold an item's id or a side's name. The whole column is read one way or the other, which
keeps items that are really called `left` or `tie` from being misread.
"""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.columns import KINDS
from analysis.core.errors import InputError
from analysis.reading.cells import MISSING_WORDS, keyword, per_text, plain_name, spellings, truth_of
from analysis.reading.grid import Table
from analysis.reading.layouts import SCORES, bare
from analysis.reading.values import as_numbers

# Where a cell points. EITHER is the id of an item that is on both sides.
LEFT, RIGHT, TIE, EMPTY, EITHER, UNKNOWN = range(6)
# A fair coin gives this many heads or tails in a row once in 500 times.
FEWEST_FOR_ONE_SIDE = 10

_PLACES = {"left": LEFT, "right": RIGHT, "first": LEFT, "second": RIGHT}
_SIDE_WORDS = _PLACES | {
    **dict.fromkeys(("l", "modela", "a", "a>b", "a>>b", "b<a", "左"), LEFT),
    **dict.fromkeys(("r", "modelb", "b", "b>a", "b>>a", "a<b", "右"), RIGHT),
}
_TIE = re.compile(r"(tie)?both(bad|good)|tie(d|inconsistent)?|draw|equal|a=b|引き分け")
_NO_ANSWER = MISSING_WORDS | {"error", "skip", "skipped", "timeout"}
_GAMES = {"h": LEFT, "home": LEFT, "a": RIGHT, "away": RIGHT, "d": TIE}
# In columns with these names, these words are sides even where an item is called the same.
_CONVENTIONS: dict[str, dict[Any, int]] = {
    "winner": {"left": LEFT, "right": RIGHT, "modela": LEFT, "modelb": RIGHT},
    "isaselected": {True: LEFT, False: RIGHT},
}


def read_outcomes(table: Table, words: Mapping[str, int] | None, no_sides: bool) -> None:
    """Find the side that won and the side with the badge, and whether the sides are positions."""
    cells = table.cells
    remedy = "Fill in the item, or delete the row if it holds no answer."
    if not table.escaped:
        remedy += " pandas empties ids such as NA unless given keep_default_na=False."
    for side in ("left", "right"):
        table.refuse(cells[side].isna() & _compared(table), remedy, side)
    chosen = np.full(len(cells), LEFT, np.int8)  # the winner, or a place for counts
    if "left_score" in cells:
        left, right = (as_numbers(table, role) for role in SCORES)
        chosen[:] = np.select([left > right, left < right, left == right], range(3), EMPTY)
    elif "chosen" in cells:
        chosen = _read_sides(table, "chosen", words)
    if (either := chosen == EITHER).any():
        chosen[either & table.saying("chosen_side", "left")] = LEFT
        chosen[either & table.saying("chosen_side", "right")] = RIGHT
    if "tie" in cells and (tied := cells["tie"].to_numpy()).any():
        both = tied & (chosen <= RIGHT) & ("chosen" in cells) & ~table.saying("chosen", "na", "tie")
        table.refuse(both, "Yet tie is true. Empty one of the two.", "chosen")
        chosen[tied] = TIE
    if no_sides:
        cells["sides"] = False
    elif (changed := table.saying("chosen", "tieinconsistent")).any():
        cells["sides"] = ~_merged_orders(table, changed)
    for role in {"chosen_swapped", "emphasized"} & set(cells):
        cells[role] = _read_sides(table, role, words if role == "chosen_swapped" else None)
    cells["chosen"] = chosen


def _compared(table: Table) -> Any:
    """Other rows, such as attention checks, may hold anything."""
    return (table.cells["kind"] == KINDS[0]).to_numpy() if "kind" in table.cells else True


def _read_sides(table: Table, role: str, words: Mapping[str, int] | None) -> np.ndarray:
    cells, misfits = table.text(role), []
    by_id, by_word = partial(_by_id, table, cells), partial(_by_word, table, cells, role, words)
    ways = [by_word, by_id] if bare(table.labels[role]) in _CONVENTIONS else [by_id, by_word]
    for way in [by_word] if words else ways:
        sides = way()
        misfits.append((sides == UNKNOWN) & _compared(table))
        if not misfits[-1].any():
            return sides
    message = (
        "The items shown were {left} and {right}. Write one of their ids in every row, or left, "
        "right or tie in every row. If the file has other words for the winning side, list them "
        "all: --winner-words LEFT,RIGHT,TIE,NO_ANSWER."
    )
    raise table.error(min(misfits, key=np.count_nonzero), message, role)


def _by_id(table: Table, cells: pd.Categorical) -> np.ndarray:
    left, right = table.cells["left"].array, table.cells["right"].array
    items = {item: code for code, item in enumerate(left.categories.tolist())}
    # Case and spacing may differ, and pandas writes the id 7 as 7.0 beside empty cells.
    loose = {plain: items[one] for plain, (one, *more) in spellings(items).items() if not more}
    for text in {"", *cells.categories.tolist()} - items.keys():
        plain = plain_name(text)
        items[text] = loose.get(plain, loose.get(plain.removesuffix(".0"), -2))
    codes = per_text(cells, items.get, left.codes.dtype)
    matches = (codes == left.codes) + np.int8(2) * (codes == right.codes)
    no_item = per_text(cells, lambda text: _no_side(text) if items[text] < 0 else UNKNOWN, np.int8)
    return np.minimum(np.array([UNKNOWN, LEFT, RIGHT, EITHER], np.int8).take(matches), no_item)


def _by_word(table: Table, cells: pd.Categorical, role: str, words: Any) -> np.ndarray:
    convention = _CONVENTIONS.get(bare(table.labels[role]), {})
    headings = {bare(table.labels["left"]): LEFT, bare(table.labels["right"]): RIGHT}
    usual = _SIDE_WORDS | headings | (_GAMES if next(iter(headings)).startswith("home") else {})

    def meaning(text: str) -> int:
        word, plain = keyword(text), plain_name(text)
        if words:
            unlisted = EMPTY if plain in MISSING_WORDS else UNKNOWN
            side = words.get(plain, words.get(plain.removesuffix(".0"), unlisted))
        elif word in usual and word not in convention:  # With an item called A, "A" is the item.
            is_item = any(text in table.cells[side].array for side in ("left", "right"))
            side = UNKNOWN if is_item else usual[word]
        else:
            side = convention.get(word, convention.get(truth_of(text), _no_side(text)))
        # The second showing is mirrored, but a word such as model_1 names a column in either.
        mirrored = role == "chosen_swapped" and (word in _PLACES or word not in headings)
        return RIGHT - side if mirrored and side <= RIGHT else side

    return per_text(cells, meaning, np.int8)


def _no_side(text: str) -> int:
    if _TIE.fullmatch(keyword(text)):
        return TIE
    return EMPTY if text.casefold() in _NO_ANSWER else UNKNOWN


def _merged_orders(table: Table, changed: np.ndarray) -> np.ndarray:
    """Flag the rows of any judge whose verdicts each stand for both orders, as in MT-Bench."""
    judges = table.cells.get("participant", pd.Series(0, table.cells.index))
    merged = judges.isin(judges[changed].unique()).to_numpy()
    swayed, rows = int(changed.sum()), int(merged.sum())
    message = (
        f"position swayed the judge: {swayed:,} of {rows:,} verdicts ({swayed / rows:.0%}) changed "
        "with the order. They are ranked as ties. Each row merges both orders and does not say "
        "which side gained, so the effect needs the unmerged file (g1_winner and g2_winner)."
    )
    table.tell("merged_orders", message, "warning", changed=swayed, rows=rows)
    return merged


def drop_unusable(table: Table) -> None:
    def pointing(target: int, *roles: str) -> np.ndarray:
        return (table.cells.filter(roles).to_numpy() == target).any(axis=1) & _compared(table)

    remedy = "If those are ties, mark them true in a column called tie."
    unanswered = pointing(EMPTY, "chosen", "chosen_swapped")
    table.drop(unanswered, "no_answer", f"left out {{rows}} with no answer. {remedy}")
    if (same := table.cells["left"].array.codes == table.cells["right"].array.codes).any():
        unsided = ~np.asarray(table.cells.get("sides", True))
        same &= unsided | pointing(EITHER, "chosen", "chosen_swapped", "emphasized")
        message = "left out {rows} with an item against itself, such as {left}, and no side named."
        table.drop(same, "self_pairs", message)


def refuse_sorted_sides(table: Table) -> None:
    """A side that wins every answer is where the file lists the winner, not a position."""
    cells = table.cells
    sides = cells["chosen"].to_numpy()[cells["left"].array.codes != cells["right"].array.codes]
    left, right = (np.count_nonzero(sides == side) for side in (LEFT, RIGHT))
    if not (left and right) and left + right >= max(FEWEST_FOR_ONE_SIDE, len(sides) // 2 + 1):
        raise InputError(
            f"{table.name}: the {'left' if left else 'right'} item wins in all {left + right:,} "
            "rows that have a winner, so the columns seem to be winner and loser rather than "
            "sides. Give --no-sides to rank the items, or --sides if they really are positions."
        )
