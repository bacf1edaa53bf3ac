"""Several files as one response table."""

from collections.abc import Sequence
from pathlib import PurePath

import numpy as np
import pandas as pd

from analysis.core.columns import RESPONSE_COLUMNS
from analysis.reading.cells import rename
from analysis.reading.grid import Table, check_rows, count
from analysis.reading.items import ITEM_COLUMNS, check_item_count, share_categories
from analysis.reading.translate import DEFAULTS

_WHEN_ABSENT = DEFAULTS | {"kind": "comparison", "passed_attention": True}
_EMPTY_TYPES = {"integer": "Int64", "number": float, "boolean": "boolean", "time": "M8[us, UTC]"}


def name_procedures(tables: Sequence[Table], per_file: bool) -> None:
    """Name a file's procedure after the file, if asked to or if only other files name theirs."""
    unnamed = ["procedure" not in table.cells for table in tables]
    if all(unnamed) and not per_file:
        if len(tables) > 1:
            tables[-1].notes.append(
                f"The {len(tables)} files are pooled as one procedure; --procedure-per-file keeps "
                "them apart."
            )
        return
    labels = file_labels([table.name for table in tables])
    for table, label, lacks_one in zip(tables, labels, unnamed, strict=True):
        if lacks_one or (per_file and table.cells["procedure"].nunique() == 1):
            table.cells["procedure"] = _constant(label, len(table.cells))
            table.notes.append(f"{table.name}: its rows are the procedure {label!r}.")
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
        f"Took {count(ids[ids.duplicated()].nunique(), 'participant id')} found in more than one "
        "file as different people. If they are the same people, give --same-participants."
    )


def concatenate(tables: Sequence[Table]) -> pd.DataFrame:
    """One table, in which the columns that name items share their categories."""
    check_rows("The input", sum(len(table.cells) for table in tables))
    if len(tables) == 1:
        return tables[0].cells.reset_index(drop=True)
    columns = {}
    for column in RESPONSE_COLUMNS:
        if not any(column.name in table.cells for table in tables):
            continue
        parts = []
        for table in tables:
            size, default = len(table.cells), _WHEN_ABSENT.get(column.name)
            if column.name in table.cells:
                parts.append(table.cells[column.name].array)
            elif column.type == "text":
                parts.append(_constant(default, size))
            else:
                dtype = bool if default is not None else _EMPTY_TYPES[column.type]
                parts.append(pd.Series(default, range(size), dtype).array)
        if column.type == "text":
            columns[column.name] = pd.api.types.union_categoricals(parts, ignore_order=True)
        else:
            columns[column.name] = pd.concat(map(pd.Series, parts), ignore_index=True)
    names = [name for name in ITEM_COLUMNS if name in columns]
    columns.update(zip(names, share_categories([columns[name] for name in names]), strict=True))
    check_item_count("The input", columns["left"].categories)
    return pd.DataFrame(columns, copy=False)


def _constant(text: object, size: int) -> pd.Categorical:
    categories = pd.Index([] if text is None else [text], dtype="str")
    return pd.Categorical.from_codes(np.full(size, len(categories) - 1, np.int8), categories)


def file_labels(names: Sequence[str]) -> list[str]:
    """Each file's name without folder and extension, if that tells the files apart."""
    stems = [PurePath(name.removesuffix(".gz")).stem for name in names]
    return stems if len(set(stems)) == len(stems) else list(names)
