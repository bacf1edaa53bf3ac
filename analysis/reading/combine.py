"""The translated files as one response table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.columns import LOOKS, paired_columns, paired_names
from analysis.core.errors import InputError
from analysis.core.notes import Note
from analysis.core.words import counted
from analysis.reading.cells import as_text, from_codes, rename, share_categories, spell
from analysis.reading.details import DEFAULTS
from analysis.reading.grid import Table, check_rows
from analysis.reading.items import check_item_count
from analysis.reading.layouts import OWN_NAMES
from analysis.reading.sides import EITHER, EMPTY, LEFT, RIGHT, TIE

_WHEN_ABSENT = DEFAULTS | {
    "kind": "comparison",
    "passed_attention": True,
    "count": 1,
    "emphasized": EMPTY,
}


def name_procedures(tables: Sequence[Table], per_file: bool) -> None:
    """Name a file's procedure after the file, if asked to or if only other files name theirs."""
    for table, label in zip(tables, file_labels([table.name for table in tables]), strict=True):
        cells = table.cells["procedure"].array if "procedure" in table.cells else None
        if cells is None or (per_file and len(cells.unique()) == 1):
            table.cells["procedure"] = _constant(label, len(table.cells))
        elif per_file:
            table.cells["procedure"] = rename(cells, f"{label}/" + cells.categories)


def check_pooling(tables: Sequence[Table]) -> None:
    """Say what is pooled. A badge in one file may be quite unlike the badge in another."""
    if "procedure" not in tables[0].cells:
        text = f"Pooled {len(tables)} files; --procedure-per-file keeps them apart."
        tables[-1].notes.append(Note("files_pooled", text))
    remedy = "give --procedure-per-file or --by file."
    files = defaultdict(list)
    looks: dict[Any, tuple[str, str]] = {}
    for table in tables:
        for procedure, levels, look in _displays(table.cells):
            name, known = looks.setdefault((procedure, levels, bool(look)), (table.name, look))
            if known != look and name != table.name:
                raise InputError(
                    f"The cue {levels[0][0]} looked different in {name} ({known!r}) and in "
                    f"{table.name} ({look!r}), so the two cannot be pooled. To compare them, "
                    f"{remedy}"
                )
            for cue, _ in levels:
                files[cue, procedure].append((table.name, bool(look)))
    for (cue, _), seen in files.items():
        names = list(dict(seen))
        if len(names) > 1 and not all(recorded for _, recorded in seen):
            text = f"The cue {cue} is pooled over {len(names)} files. If it differed, {remedy}"
            tables[-1].notes.append(Note("cues_pooled", text, "warning", cue=cue, files=names))


def _displays(cells: pd.DataFrame) -> Iterator[tuple[str, tuple[Any, ...], str]]:
    """Each procedure's distinct sets of cues on one side, with their look if it is recorded."""
    for side in (LEFT, RIGHT):
        cues = {
            name: cells[paired_columns("cue", name)[side]] for name in paired_names("cue", cells)
        }
        if "emphasized" in cells:
            cues["bandwagon"] = cells["emphasized"].where(cells["emphasized"] == side) * 0
        about = {0: cells.get("procedure", ""), 1: cells.get(LOOKS[side], "")}
        shown = pd.DataFrame(about | dict(sorted(cues.items())), cells.index).drop_duplicates()
        for procedure, look, *values in shown.itertuples(index=False):
            named = zip(shown.columns[2:], map(spell, values), strict=True)
            if levels := tuple(pair for pair in named if pair[1]):
                yield procedure, levels, spell(look)


def separate_participants(tables: Sequence[Table]) -> None:
    """Worker 7 in one file need not be worker 7 in another."""
    labelled = zip(tables, file_labels([table.name for table in tables]), strict=True)
    named = [
        (t, label, t.cells["participant"].array)
        for t, label in labelled
        if "participant" in t.cells
    ]
    ids = pd.Index([], dtype="str").append([people.categories for *_, people in named])
    if not ids.is_unique:
        for table, label, people in named:
            table.cells["participant"] = rename(people, f"{label}/" + people.categories)
        text = (
            f"Took {counted(ids[ids.duplicated()].nunique(), 'participant id')} found in more than "
            "one file as different people. If they are the same people, give --same-participants."
        )
        tables[-1].notes.append(Note("shared_ids", text))


def concatenate(tables: Sequence[Table]) -> pd.DataFrame:
    """One table, in which each pointer to a side has become the item on that side."""
    check_rows("The input", sum(len(table.cells) for table in tables))
    columns = {name: column.array for name, column in tables[0].cells.items()}
    if len(tables) > 1:
        frames = [
            table.cells.rename(columns={"file": "file_other"}).assign(
                file=_constant(label, len(table.cells))
            )
            for table, label in zip(tables, file_labels([t.name for t in tables]), strict=True)
        ]
        columns = {name: _stack(frames, name) for name in {n: 0 for frame in frames for n in frame}}
        for pair in (
            ("left", "right"),
            *(paired_columns("cue", n) for n in paired_names("cue", columns)),
        ):
            if isinstance(columns[pair[0]], pd.Categorical):
                columns.update(zip(pair, share_categories([columns[n] for n in pair]), strict=True))
        check_item_count("The input", columns["left"].categories)
    left, right, chosen = columns["left"], columns["right"], np.asarray(columns["chosen"])
    for role in {"chosen", "emphasized"} & set(columns):
        side = np.asarray(columns[role])
        codes = (left.codes + 1) * ((side == LEFT) | (side == EITHER)) + (right.codes + 1) * (
            side == RIGHT
        )
        columns[role] = pd.Categorical.from_codes(codes - 1, dtype=left.dtype, validate=False)
    if (chosen == TIE).any():
        columns["tie"] = chosen == TIE
    if (same := (left.codes == right.codes) & (left.codes >= 0)).any():
        columns["chosen_side"] = from_codes(
            np.where(same & (chosen <= RIGHT), chosen, -1), ["left", "right"]
        )
    return pd.DataFrame({n: columns[n] for n in OWN_NAMES if n in columns} | columns, copy=False)


def _stack(frames: Sequence[pd.DataFrame], name: str) -> Any:
    """One column of all the files. It is text if any file has text there."""
    default, dtype = _WHEN_ABSENT.get(name), next(f[name].dtype for f in frames if name in f)
    if isinstance(dtype, pd.CategoricalDtype):
        dtype = "str"
    elif default is None:
        dtype = {"b": "boolean", "i": "Int64", "u": "Int64"}.get(dtype.kind, dtype)
    parts = [f[name] if name in f else pd.Series(default, range(len(f)), dtype) for f in frames]
    if any(part.dtype in ("category", "str") for part in parts):
        return pd.api.types.union_categoricals(list(map(as_text, parts)), ignore_order=True)
    return pd.concat(parts, ignore_index=True).array


def _constant(text: str, size: int) -> pd.Categorical:
    return from_codes(np.zeros(size, np.int8), [text])


def file_labels(names: Sequence[str]) -> list[str]:
    """Each file's name without folder and extension, if that tells the files apart."""
    stems = [PurePath(name.removesuffix(".gz")).stem for name in names]
    return stems if len(set(stems)) == len(stems) else list(names)
