"""The same answer given twice, within a file or in two files."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from analysis.reading.cells import as_text
from analysis.reading.grid import Table
from analysis.reading.layouts import OWN_NAMES

_ANSWER = ["left", "right", "emphasized", "chosen"]
# Two unnamed judges could agree on fewer answers than this by chance.
FEWEST_FOR_A_COPY = 30


def settle_repeats(table: Table, whole: Callable[[], Table] | None) -> None:
    """A vote's id, or a participant's trial number, stands for one answer only."""
    cells, key = table.cells, _identity(table.cells)
    if whole and not key and {"participant", "context", "id"} & {*cells, *table.headings}:
        _note_identical_rows(table, whole)
    if key and not np.diff(np.sort(_keys(cells, key))).all():
        repeated = cells.duplicated(key) & cells[key].notna().all(axis="columns")
        message = "It already has another answer. Delete one."
        if "trial" in key:
            message = (
                "Participant {participant} already has another answer to it. Delete one; if two "
                "people share the id, rename one; if trial is not the position in a person's "
                "sequence, have it ignored with --column trial="
            )
        table.refuse(repeated & ~cells.filter(key + _ANSWER).duplicated(), message, key[-1])
        table.drop(repeated, "copies", "left out {rows} giving an earlier row's answer again.")


def _note_identical_rows(table: Table, whole: Callable[[], Table]) -> None:
    """With nothing to tell a second answer from a second copy, both are kept."""
    cells = table.cells
    questions = _keys(cells, ["procedure", "participant", "context", *_ANSWER[:-1]])
    answers = np.sort(questions * 8 + cells["chosen"].to_numpy())
    again, same = np.diff(answers >> 3) == 0, np.diff(answers) == 0
    repeated_questions = np.count_nonzero(np.diff(again, prepend=False) & again)
    # Where repeated questions often get another answer, it is the design that repeats them.
    if same.any() and np.count_nonzero(again & ~same) < repeated_questions / 10:
        rows, suspect = whole().cells, pd.Index(questions).duplicated(keep=False)
        rows = rows[rows.index.isin(cells.index[suspect])]
        copies = rows.index[rows.apply(as_text).duplicated()]
        message = "kept {rows} identical to an earlier row. If those are copies, delete them."
        later = pd.Index(questions).duplicated()
        table.note(later & cells.index.isin(copies), "identical_rows", message, "caveat")


def shared_answers(first: pd.DataFrame, second: pd.DataFrame) -> int:
    """Different people may share an id and agree by chance, but not in every answer."""

    def hashes(rows: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
        columns = rows.filter(names).convert_dtypes()
        return pd.util.hash_pandas_object(columns, index=False).to_numpy()

    common = [name for name in OWN_NAMES if name in first and name in second]
    first, second = first[common], second[common]
    if named := "participant" in common:
        first = first[first["participant"].isin(second["participant"].array.categories)]
        second = second[second["participant"].isin(first["participant"].unique())]
    if key := _identity(first):
        first, second = first.dropna(subset=key), second.dropna(subset=key)
        asked = np.isin(hashes(second, key), hashes(first, key)).sum()
        agreed = np.isin(hashes(second, key + _ANSWER), hashes(first, key + _ANSWER)).sum()
        return int(agreed) if agreed == asked else 0
    one, other, size = hashes(first, common), hashes(second, common), min(len(first), len(second))
    if (named or size >= FEWEST_FOR_A_COPY) and np.array_equal(one[:size], other[:size]):
        return size
    # A copy may also have been sorted.
    return size if size >= FEWEST_FOR_A_COPY and np.array_equal(np.sort(one), np.sort(other)) else 0


def _identity(cells: pd.DataFrame) -> list[str]:
    if "answer_id" in cells:
        return ["answer_id"]
    key = [name for name in ("procedure", "arm", "kind", "participant", "trial") if name in cells]
    return key if key[-2:] == ["participant", "trial"] else []


def _keys(cells: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """A hash of each row. Sorting these finds repeats much sooner than `duplicated` does."""
    key = np.zeros(len(cells), np.int64)
    for column in (cells[name].array for name in names if name in cells):
        key *= 0x5851F42D4C957F2D  # Knuth's multiplier, which spreads the codes over 64 bits
        key += column.codes if isinstance(column, pd.Categorical) else pd.factorize(column)[0]
    return key
