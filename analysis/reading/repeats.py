"""The same answer given twice, within a file or in two files."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.core.errors import InputError
from analysis.core.words import counted
from analysis.reading.cells import as_text, first_value
from analysis.reading.grid import Table
from analysis.reading.layouts import OWN_NAMES

_ANSWER = ["left", "right", "emphasized", "chosen"]
# Two unnamed judges could agree on fewer answers than this by chance.
FEWEST_FOR_A_COPY = 30


def drop_repeated_answers(table: Table) -> None:
    """A vote's id, or a participant's trial number, stands for one answer only."""
    cells, key = table.cells, _identity(table.cells)
    if not key or not (repeated := _repeats(cells, key)).any():
        return
    repeated &= cells[key].notna().all(axis="columns").to_numpy()
    if (conflicting := repeated & ~_repeats(cells, key + _ANSWER)).any():
        *who, which = (first_value(cells[name], conflicting) for name in key[-2:])
        if not who:
            raise table.error(conflicting, f"vote {which} already has another answer. Delete one.")
        raise table.error(
            conflicting,
            f"participant {who[0]} already has another answer to trial {which}. Delete one; if "
            "two people share the id, rename one; if trial is not the position in a person's "
            "sequence, have it ignored with --column trial=",
        )
    table.drop(repeated, "copies", "left out {rows} giving an earlier row's answer a second time.")


def note_identical_rows(table: Table, whole: Callable[[], Table]) -> None:
    """With nothing to tell a second answer from a second copy, both are kept."""
    cells = table.cells
    if _identity(cells) or not {"participant", "context", "id"} & {*cells, *table.headings}:
        return
    question = ["procedure", "participant", "context", *_ANSWER[:-1]]
    answers = np.sort(_keys(cells, question) * 8 + cells["chosen"].to_numpy())
    again, same = np.diff(answers >> 3) == 0, np.diff(answers) == 0
    repeated_questions = np.count_nonzero(np.diff(again, prepend=False) & again)
    # Where repeated questions often get another answer, it is the design that repeats them.
    if np.count_nonzero(again & ~same) < repeated_questions / 10:
        rows = whole().cells
        rows = rows[rows.index.isin(cells.index[_repeats(cells, question, keep=False)])]
        texts = pd.DataFrame(dict(enumerate(as_text(column) for _, column in rows.items())))
        copies = rows.index[_repeats(texts, list(texts))]
        message = "kept {rows} identical to an earlier row. If those are copies, delete them."
        table.note(
            cells.index.isin(copies) & _repeats(cells, question),
            "identical_rows",
            message,
            "caveat",
        )


def refuse_overlap(tables: Sequence[Table]) -> None:
    """Refuse a file that holds another's answers again, as a later export of one study does."""
    for earlier, later in combinations(tables, 2):
        if shared := _shared_answers(earlier.cells, later.cells):
            raise InputError(
                f"{later.name} holds {counted(shared, 'answer')} that {earlier.name} holds too, "
                "and they would count twice. Give only the more complete of the two files."
            )


def _shared_answers(first: pd.DataFrame, second: pd.DataFrame) -> int:
    """Different people may share an id and agree by chance, but not in every answer."""

    def hashes(rows: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
        columns = rows[[name for name in names if name in common]]
        return pd.util.hash_pandas_object(columns.convert_dtypes(), index=False).to_numpy()

    common = [name for name in OWN_NAMES if name in first and name in second]
    if named := "participant" in common:
        first = first[first["participant"].isin(second["participant"].array.categories)]
        second = second[second["participant"].isin(first["participant"].unique())]
    if key := _identity(first[common]):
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


def _repeats(cells: pd.DataFrame, names: Sequence[str], keep: str | bool = "first") -> np.ndarray:
    """Like `DataFrame.duplicated`, but quick where nothing repeats, as is usual."""
    if np.diff(np.sort(keys := _keys(cells, names))).all():
        return np.zeros(len(cells), dtype=bool)
    return pd.Series(keys).duplicated(keep).to_numpy(copy=True)


def _keys(cells: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """A number below 2**59 for each distinct row."""
    key, size = np.zeros(len(cells), np.int64), 1
    for column in (cells[name].array for name in names if name in cells):
        coded = isinstance(column, pd.Categorical)
        codes, values = (column.codes, column.categories) if coded else pd.factorize(column)
        if size * (len(values) + 1) >= 2**59:
            key, size = pd.factorize(key)[0], len(cells)
        size *= len(values) + 1
        key *= len(values) + 1
        key += codes
    return key
