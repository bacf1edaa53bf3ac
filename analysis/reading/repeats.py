"""The same answer given twice, within a file or in two files."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from analysis.core.errors import InputError
from analysis.core.words import counted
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


def refuse_overlap(earlier: Table, later: Table) -> None:
    """Refuse a file that holds another's answers again, as a later export of one study does."""

    def hashes(rows: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
        columns = rows.filter(names).convert_dtypes()
        return pd.util.hash_pandas_object(columns, index=False).to_numpy()

    common = [name for name in OWN_NAMES if name in earlier.cells and name in later.cells]
    first, second = earlier.cells[common], later.cells[common]
    if named := "participant" in common:
        first = first[first["participant"].isin(second["participant"].array.categories)]
        second = second[second["participant"].isin(first["participant"].unique())]
    # Different people may share an id and agree by chance, but not in every answer.
    if key := _identity(first):
        first, second = first.dropna(subset=key), second.dropna(subset=key)
        asked, size = (
            np.isin(hashes(second, n), hashes(first, n)).sum() for n in (key, key + _ANSWER)
        )
        copied = size == asked
    else:
        one, other, size = (
            hashes(first, common),
            hashes(second, common),
            min(len(first), len(second)),
        )
        many = size >= FEWEST_FOR_A_COPY
        copied = (named or many) and np.array_equal(one[:size], other[:size])
        copied |= many and np.array_equal(np.sort(one), np.sort(other))  # A copy may be sorted.
    if copied and size:
        raise InputError(
            f"{later.name} holds {counted(size, 'answer')} that {earlier.name} holds too, and "
            "they would count twice. Give only the more complete of the two files."
        )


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
