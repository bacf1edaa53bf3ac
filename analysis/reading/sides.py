"""Which of a row's two items a cell points to, whether it holds the item's id or a side's name.

The whole column is read one way or the other. That is what keeps items that are really called
`left` or `tie` from being misread.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.reading.cells import MISSING_WORDS, as_text, first_value, per_row
from analysis.reading.grid import Table, keyword
from analysis.reading.items import plain_name

LEFT, RIGHT, TIE, EMPTY, UNKNOWN = range(5)

_SIDE_WORDS = {
    **dict.fromkeys(("left", "l", "modela", "a", "first", "左"), LEFT),
    **dict.fromkeys(("right", "r", "modelb", "b", "second", "右"), RIGHT),
}
_TIE_WORDS = {"tie", "tied", "draw", "equal", "bothbad", "bothgood", "引き分け"} | {
    f"tie{variant}" for variant in ("bothbad", "bothgood", "inconsistent")
}


def read_sides(
    table: Table,
    name: str,
    pair: tuple[pd.Categorical, pd.Categorical],
    checked: np.ndarray,
    *,
    convention: Sequence[str] = (),
    words: Sequence[str] | None = None,
) -> np.ndarray:
    """LEFT, RIGHT, TIE or EMPTY for each row; UNKNOWN only outside the `checked` rows.

    `convention` is the layout's words for the two sides, and `words` the user's.
    """
    cells = as_text(table.cells[name], table.escaped)
    if words is not None:
        meaning = dict(zip(map(plain_name, words), (LEFT, RIGHT, TIE), strict=False))
        meanings = [meaning.get(plain_name(text), UNKNOWN) for text in cells.categories]
        readings = [per_row(cells, np.array(meanings, np.int8), EMPTY)]
    else:
        by_id, respelt = _by_id(cells, *pair)
        if not convention and not ((by_id == UNKNOWN) & checked).any():
            readings = [by_id]
        else:
            by_word = _by_word(cells, pair[0].categories, convention)
            readings = [by_word, by_id] if convention else [by_id, by_word]
    sides = min(readings, key=lambda reading: np.count_nonzero((reading == UNKNOWN) & checked))
    if (unknown := (sides == UNKNOWN) & checked).any():
        left, right = (first_value(side, unknown) for side in pair)
        raise table.error(
            unknown,
            f"{name} is {first_value(cells, unknown)}, but the items shown were {left} and "
            f"{right}. Write one of their ids in every row, or left, right or tie in every row. "
            "If the file has other words for the winning side, give --winner-words LEFT,RIGHT,TIE.",
        )
    if words is None and sides is by_id:
        table.note(
            respelt,
            "respelt_choice",
            f"ignored the case, spacing or final .0 of {name} in {{rows}}.",
        )
    return sides


def _by_id(
    cells: pd.Categorical, left: pd.Categorical, right: pd.Categorical
) -> tuple[np.ndarray, np.ndarray]:
    """Also flags the rows that name their item only loosely."""
    items = left.categories
    codes = cells.codes
    if not cells.categories.equals(items):
        found = items.get_indexer(cells.categories)
        codes = per_row(cells, np.where(found < 0, -2, found).astype(left.codes.dtype), -1)
    is_left, is_right = codes == left.codes, codes == right.codes
    sides = np.where(is_left | is_right, (~is_left).view(np.int8), np.int8(UNKNOWN))
    sides[codes == -1] = EMPTY
    respelt = np.zeros(len(sides), dtype=bool)
    rows = np.flatnonzero(sides == UNKNOWN)
    if len(rows):
        item_keys, plain = pd.factorize(pd.Index(map(plain_name, items), dtype="str"))
        names = pd.Index(map(plain_name, cells.categories), dtype="str")
        # pandas writes the id 7 as 7.0 in a column that has empty cells.
        names = names.where(names.isin(plain), names.str.replace(r"^(\d+)\.0$", r"\1", regex=True))
        key = plain.get_indexer(names)[cells.codes[rows]]
        like_left, like_right = (
            per_row(side[rows], item_keys, -2) == key for side in (left, right)
        )
        respelt[rows] = (like_left != like_right) & (codes[rows] == -2)
        no_item = np.array([_no_side(name) for name in names], np.int8)[cells.codes[rows]]
        sides[rows] = np.select([respelt[rows], key < 0], [like_right, no_item], UNKNOWN)
    return sides, respelt


def _by_word(cells: pd.Categorical, items: pd.Index, convention: Sequence[str]) -> np.ndarray:
    def meaning(text: str) -> int:
        word = keyword(text)
        if word in convention:
            return convention.index(word)
        if word in _SIDE_WORDS:  # with items called A and B, "A" is the item
            return UNKNOWN if text in items else _SIDE_WORDS[word]
        return _no_side(text)

    return per_row(cells, np.array(list(map(meaning, cells.categories)), np.int8), EMPTY)


def _no_side(text: str) -> int:
    if keyword(text) in _TIE_WORDS:
        return TIE
    return EMPTY if text.casefold() in MISSING_WORDS else UNKNOWN
