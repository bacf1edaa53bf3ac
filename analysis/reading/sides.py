"""Which of a row's two items a cell points to, whether it holds the item's id or a side's name.

The whole column is read one way or the other. That is what keeps items that are really called
`left` or `tie` from being misread.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.reading.cells import MISSING_WORDS, first_value, per_row, per_text, text_of, truth_of
from analysis.reading.grid import Table, keyword
from analysis.reading.items import Pair, plain_name
from analysis.reading.layouts import bare

# EITHER is the id of an item that is on both sides.
LEFT, RIGHT, TIE, EMPTY, EITHER, UNKNOWN = range(6)

_PLACES = {"left": LEFT, "right": RIGHT, "first": LEFT, "second": RIGHT}
_SIDE_WORDS = _PLACES | {
    **dict.fromkeys(("l", "modela", "a", "a>b", "a>>b", "b<a", "左"), LEFT),
    **dict.fromkeys(("r", "modelb", "b", "b>a", "b>>a", "a<b", "右"), RIGHT),
}
_TIE_WORDS = {"tie", "tied", "draw", "equal", "a=b", "bothbad", "bothgood", "引き分け"} | {
    f"tie{variant}" for variant in ("bothbad", "bothgood", "inconsistent")
}
_NO_ANSWER = MISSING_WORDS | {"error", "skip", "skipped", "timeout"}
_GAMES = {"h": LEFT, "home": LEFT, "a": RIGHT, "away": RIGHT, "d": TIE}
# In columns with these names, these words are sides even where an item is called the same.
_CONVENTIONS: dict[str, dict[Any, int]] = {
    "winner": {"left": LEFT, "right": RIGHT, "modela": LEFT, "modelb": RIGHT},
    "isaselected": {True: LEFT, False: RIGHT},
}


def read_sides(
    table: Table,
    name: str,
    pair: Pair,
    checked: np.ndarray,
    words: Mapping[str, int] | None = None,
    *,
    swapped: bool = False,
) -> np.ndarray:
    """Where each row's cell points; UNKNOWN only outside the `checked` rows.

    `words` are the user's. In a `swapped` column, the left of the screen held `pair.right`.
    """
    cells, convention = text_of(table, name), _CONVENTIONS.get(bare(name), {})
    headings = dict(zip(map(bare, pair.headings), (LEFT, RIGHT), strict=True))
    usual = _SIDE_WORDS | headings | (_GAMES if bare(pair.headings[0]).startswith("home") else {})

    def meaning(text: str) -> int:
        word, plain = keyword(text), plain_name(text)
        if words is not None:
            unlisted = EMPTY if plain in MISSING_WORDS else UNKNOWN
            side = words.get(plain, words.get(plain.removesuffix(".0"), unlisted))
        elif word in usual and word not in convention:  # With an item called A, "A" is the item.
            side = UNKNOWN if text in pair.left.categories else usual[word]
        else:
            side = convention.get(word, convention.get(truth_of(text), _no_side(text)))
        # A word such as model_1 names a column, and so the same item in either order.
        on_screen = word in _PLACES or word not in headings
        return RIGHT - side if swapped and on_screen and side <= RIGHT else side

    def misfits(reading: np.ndarray) -> np.ndarray:
        return (reading == UNKNOWN) & checked

    sides = per_text(cells, meaning) if words is not None or convention else None
    if words is None and (sides is None or misfits(sides).any()):
        by_id, respelt = _by_id(cells, pair.left, pair.right)
        readings = [by_id, per_text(cells, meaning)] if misfits(by_id).any() else [by_id]
        sides = min(readings, key=lambda reading: misfits(reading).sum())
        message = f"ignored the case, spacing or final .0 of {name} in {{rows}}."
        table.note(respelt & (sides is by_id), "respelt_choice", message)
    assert sides is not None
    if (unknown := misfits(sides)).any():
        raise table.error(
            unknown,
            f"{name} is {first_value(cells, unknown)}, but the items shown were "
            f"{first_value(pair.left, unknown)} and {first_value(pair.right, unknown)}. Write one "
            "of their ids in every row, or left, right or tie in every row. If the file has other "
            "words for the winning side, list them all: --winner-words LEFT,RIGHT,TIE,NO_ANSWER.",
        )
    return sides


def _by_id(
    cells: pd.Categorical, left: pd.Categorical, right: pd.Categorical
) -> tuple[np.ndarray, np.ndarray]:
    """Also flags the rows that name their item only loosely."""
    found = left.categories.get_indexer(cells.categories)
    codes = per_row(cells, np.where(found < 0, -2, found).astype(left.codes.dtype), -1)
    # The index counts 1 for the left item, 2 for the right, and 4 for an empty cell.
    index: Any = sum(
        (codes == target).view(np.int8) << place
        for place, target in enumerate((left.codes, right.codes, -1))
    )
    sides: np.ndarray = np.array([UNKNOWN, LEFT, RIGHT, EITHER, *[EMPTY] * 4], np.int8).take(index)
    respelt = np.zeros(len(sides), dtype=bool)
    if len(rows := np.flatnonzero(sides == UNKNOWN)):
        item_keys, plain = pd.factorize(pd.Index(map(plain_name, left.categories), dtype="str"))
        names = pd.Index(map(plain_name, cells.categories), dtype="str")
        # pandas writes the id 7 as 7.0 in a column that has empty cells.
        names = names.where(names.isin(plain), names.str.replace(r"^(\d+)\.0$", r"\1", regex=True))
        key = plain.get_indexer(names)[cells.codes[rows]]
        like_left, like_right = (
            per_row(side[rows], item_keys, -2) == key for side in (left, right)
        )
        respelt[rows] = (like_left != like_right) & (codes[rows] == -2)
        no_item = per_text(cells[rows], _no_side)
        sides[rows] = np.select([respelt[rows], key < 0], [like_right, no_item], UNKNOWN)
    return sides, respelt


def _no_side(text: str) -> int:
    if keyword(text) in _TIE_WORDS:
        return TIE
    return EMPTY if text.casefold() in _NO_ANSWER else UNKNOWN
