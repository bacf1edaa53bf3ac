"""The same answer given twice, within a file or in two files."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.core.columns import ALL_COLUMNS
from analysis.core.errors import InputError
from analysis.reading.cells import as_text, first_value
from analysis.reading.grid import Table, count

_ANSWER = ("left", "right", "emphasized", "chosen")
_KNOWN = {column.name for column in ALL_COLUMNS}
# Two unnamed judges could agree on fewer answers than this by chance.
FEWEST_FOR_A_COPY = 30


def drop_repeated_answers(table: Table) -> None:
    """A vote's id, or a participant's trial number, stands for one answer only."""
    key = _identity(table.cells)
    if not key:
        return
    repeated = _repeats(table.cells, key)
    if not repeated.any():
        return
    repeated &= table.cells[key].notna().all(axis="columns").to_numpy()
    conflicting = repeated & ~_repeats(table.cells, [*key, *_ANSWER])
    if conflicting.any() and key == ["answer_id"]:
        vote = first_value(table.cells["answer_id"], conflicting)
        raise table.error(conflicting, f"vote {vote} already has another answer. Delete one.")
    if conflicting.any():
        participant, trial = (first_value(table.cells[name], conflicting) for name in key[-2:])
        raise table.error(
            conflicting,
            f"participant {participant} already has another answer to trial {trial}. Delete one; "
            "if two people share the id, rename one; if trial is not the position in a person's "
            "sequence, have it ignored with --column trial=",
        )
    table.drop(
        repeated,
        "repeated_answers",
        "left out {rows} giving an earlier row's answer a second time.",
    )


def note_identical_rows(table: Table) -> None:
    """With nothing to tell a second answer from a second copy, both are kept."""
    telling = [name for name in ("participant", "task", "context") if name in table.cells]
    if telling and not _identity(table.cells) and not table.read_before:
        question = [name for name in table.cells if name != "chosen"]
        identical = _repeats(table.cells, [*question, "chosen"])
        # Where a repeated question also gets another answer, the design repeats questions.
        if not identical.any() or (_repeats(table.cells, question) & ~identical).any():
            return
        known = table.cells[telling[0]].notna().to_numpy()
        table.note(
            identical & known,
            "identical_rows",
            f"kept {{rows}} with the same {', '.join(telling)}, display and answer as an "
            "earlier row. If those are copies, delete them.",
        )


def refuse_overlap(tables: Sequence[Table]) -> None:
    """Refuse a file that holds another's answers again, as a later export of one study does."""
    for earlier, later in combinations(tables, 2):
        if shared := _shared_answers(earlier.cells, later.cells):
            raise InputError(
                f"{later.name} holds {count(shared, 'answer')} that {earlier.name} holds too, and "
                "they would count twice. Give only one of the two files, the more complete one."
            )


def _shared_answers(earlier: pd.DataFrame, later: pd.DataFrame) -> int:
    """Different people may share an id and agree by chance, but not in every answer."""
    common = [name for name in earlier if name in later and name in _KNOWN]
    key = _identity(earlier[common].iloc[:0])
    if key:
        first = earlier[earlier["participant"].isin(later["participant"].array.categories)]
        if first.empty:
            return 0
        answer = [name for name in _ANSWER if name in common]
        both = first[key + answer].dropna(subset=key).merge(later[key + answer], on=key)
        first, second = (both[[name + side for name in answer]] for side in ("_x", "_y"))
        return len(both) if _same_rows(first, second) else 0
    first, second = earlier[common], later[common]
    size = min(len(first), len(second))
    telling = "participant" in common or size >= FEWEST_FOR_A_COPY
    if telling and _same_rows(first.iloc[:size], second.iloc[:size]):
        return size
    # A copy may also have been sorted, or hold only some of the people.
    if "participant" in common:
        first = first[first["participant"].isin(second["participant"].array.categories)]
        second = second[second["participant"].isin(earlier["participant"].array.categories)]
    if len(first) == len(second) >= FEWEST_FOR_A_COPY:
        one, other = (pd.util.hash_pandas_object(rows, index=False) for rows in (first, second))
        if np.array_equal(np.sort(one), np.sort(other)):
            return len(first)
    return 0


def _same_rows(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    return all(
        one.astype("str").array.equals(other.astype("str").array)
        for (_, one), (_, other) in zip(first.items(), second.items(), strict=True)
    )


def _identity(cells: pd.DataFrame) -> list[str]:
    if "answer_id" in cells:
        return ["answer_id"]
    if "participant" in cells and "trial" in cells:
        return [
            name for name in ("procedure", "arm", "kind", "participant", "trial") if name in cells
        ]
    return []


def _repeats(cells: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """Like `DataFrame.duplicated`, but quick where nothing repeats, as is usual."""
    names = [name for name in names if name in cells]
    if names[-2:] == ["participant", "trial"] and _in_sequence(cells):
        return np.zeros(len(cells), dtype=bool)
    key, size = np.zeros(len(cells), np.int64), 1
    for name in names:
        column = cells[name].array
        if cells[name].dtype == object:
            column = as_text(cells[name])
        codes, values = (
            (column.codes, column.categories)
            if isinstance(column, pd.Categorical)
            else pd.factorize(column)
        )
        if size * (len(values) + 1) >= 2**62:
            key, distinct = pd.factorize(key)
            size = len(distinct)
        size *= len(values) + 1
        key *= len(values) + 1
        key += codes
    ordered = np.sort(key)
    if not (ordered[1:] == ordered[:-1]).any():
        return np.zeros(len(cells), dtype=bool)
    return pd.Series(key).duplicated().to_numpy(copy=True)


def _in_sequence(cells: pd.DataFrame) -> bool:
    """Whether each participant's rows stand together with rising trial numbers, as exported."""
    people, trials = cells["participant"].array.codes, cells["trial"].to_numpy()
    same_person = people[1:] == people[:-1]
    if (same_person & ~(trials[1:] > trials[:-1])).any():
        return False
    return pd.Index(np.append(people[:1], people[1:][~same_person])).is_unique
