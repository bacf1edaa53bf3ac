"""Several files as one response table."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.columns import paired_columns, paired_names
from analysis.core.notes import Note
from analysis.reading.cells import as_text, rename
from analysis.reading.grid import Table, check_rows, count
from analysis.reading.items import ITEM_COLUMNS, check_item_count, share_categories
from analysis.reading.translate import DEFAULTS

_WHEN_ABSENT = DEFAULTS | {"kind": "comparison", "passed_attention": True}


def name_procedures(tables: Sequence[Table], per_file: bool) -> None:
    """Name a file's procedure after the file, if asked to or if only other files name theirs."""
    unnamed = ["procedure" not in table.cells for table in tables]
    if all(unnamed) and not per_file:
        if len(tables) > 1:
            tables[-1].notes.append(
                Note(
                    "files_pooled",
                    f"The {len(tables)} files are pooled as one procedure; --procedure-per-file "
                    "keeps them apart.",
                )
            )
        return
    labels = file_labels([table.name for table in tables])
    for table, label, lacks_one in zip(tables, labels, unnamed, strict=True):
        if lacks_one or (per_file and table.cells["procedure"].nunique() == 1):
            table.cells["procedure"] = _constant(label, len(table.cells))
            table.tell("file_procedure", f"its rows are the procedure {label!r}.")
        elif per_file:
            cells = table.cells["procedure"].array
            table.cells["procedure"] = rename(cells, f"{label}/" + cells.categories)


def separate_participants(tables: Sequence[Table]) -> None:
    """Worker 7 in one file need not be worker 7 in another."""
    labels = file_labels([table.name for table in tables])
    with_ids = [
        (table, label)
        for table, label in zip(tables, labels, strict=True)
        if "participant" in table.cells
    ]
    ids = pd.Index([], dtype="str").append(
        [table.cells["participant"].array.categories for table, _ in with_ids]
    )
    if ids.is_unique:
        return
    for table, label in with_ids:
        cells = table.cells["participant"].array
        table.cells["participant"] = rename(cells, f"{label}/" + cells.categories)
    tables[-1].notes.append(
        Note(
            "shared_ids",
            f"Took {count(ids[ids.duplicated()].nunique(), 'participant id')} found in more than "
            "one file as different people. If they are the same people, give --same-participants.",
        )
    )


def concatenate(tables: Sequence[Table]) -> pd.DataFrame:
    """One table, in which the columns that name items share their categories."""
    check_rows("The input", sum(len(table.cells) for table in tables))
    if len(tables) == 1:
        return tables[0].cells.reset_index(drop=True)
    labels = file_labels([table.name for table in tables])
    frames = [
        table.cells.rename(columns={"file": "file_other"}).assign(
            file=_constant(label, len(table.cells))
        )
        for table, label in zip(tables, labels, strict=True)
    ]
    columns = {name: _stack(frames, name) for frame in frames for name in frame}
    cues = [paired_columns("cue", name) for name in paired_names("cue", columns)]
    for group in (ITEM_COLUMNS, *cues):
        names = [name for name in group if name in columns]
        if isinstance(columns[names[0]], pd.Categorical):
            columns.update(zip(names, share_categories([columns[n] for n in names]), strict=True))
    check_item_count("The input", columns["left"].categories)
    return pd.DataFrame(columns, copy=False)


def _stack(frames: Sequence[pd.DataFrame], name: str) -> Any:
    """One column of all the files. It is text if any file has text there."""
    default = _WHEN_ABSENT.get(name)
    dtype = next(frame[name].dtype for frame in frames if name in frame)
    if isinstance(dtype, pd.CategoricalDtype):
        dtype = "str"
    elif default is None:
        dtype = {"b": "boolean", "i": "Int64", "u": "Int64"}.get(dtype.kind, dtype)
    parts = [
        frame[name] if name in frame else pd.Series(default, frame.index, dtype) for frame in frames
    ]
    if any(isinstance(part.dtype, pd.CategoricalDtype) for part in parts):
        return pd.api.types.union_categoricals(list(map(as_text, parts)), ignore_order=True)
    return pd.concat(parts, ignore_index=True).array


def _constant(text: object, size: int) -> pd.Categorical:
    categories = pd.Index([] if text is None else [text], dtype="str")
    return pd.Categorical.from_codes(np.full(size, len(categories) - 1, np.int8), categories)


def file_labels(names: Sequence[str]) -> list[str]:
    """Each file's name without folder and extension, if that tells the files apart."""
    stems = [PurePath(name.removesuffix(".gz")).stem for name in names]
    return stems if len(set(stems)) == len(stems) else list(names)
