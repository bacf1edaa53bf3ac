"""The translated files as one response table."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.columns import LOOKS, paired_columns, paired_names
from analysis.core.errors import InputError, listed
from analysis.core.notes import Note
from analysis.core.words import counted
from analysis.reading.cells import as_text, from_codes, rename, share_categories, spellings
from analysis.reading.details import DEFAULTS
from analysis.reading.grid import Table, check_size
from analysis.reading.layouts import OWN_NAMES
from analysis.reading.outcomes import EITHER, EMPTY, LEFT, RIGHT, TIE
from analysis.reading.repeats import shared_answers

_SIDES = ["left", "right"]
# What a column holds in the rows of a file that lacks it.
_ABSENT = {"kind": "comparison", "passed_attention": True, "count": 1, "emphasized": EMPTY}


def file_labels(names: Sequence[str]) -> list[str]:
    """Each file's name without folder and extension, if that tells the files apart."""
    stems = [PurePath(name.removesuffix(".gz")).stem for name in names]
    return stems if len(set(stems)) == len(stems) else list(names)


def name_procedures(tables: Sequence[Table], per_file: bool | None) -> None:
    """Name a file's procedure after the file, if asked to or if only other files name theirs."""
    unnamed = not any("procedure" in table.cells for table in tables)
    per_file = unnamed and len(tables) > 1 if per_file is None else per_file
    for table, label in zip(tables, file_labels([table.name for table in tables]), strict=True):
        names = table.cells.get("procedure")
        if per_file and names is not None and names.nunique() > 1:
            table.cells["procedure"] = rename(names.array, f"{label}/" + names.cat.categories)
        elif per_file or (names is None and not unnamed):
            table.cells["procedure"] = from_codes(np.zeros(len(table.cells), np.int8), [label])


def join_files(tables: Sequence[Table], same_participants: bool, pooled: bool) -> pd.DataFrame:
    """Several files' rows in one table. Notes go to the last file."""
    files = dict(zip(file_labels([table.name for table in tables]), tables, strict=True))
    for earlier, later in combinations(tables, 2):
        if twice := shared_answers(earlier.cells, later.cells):
            raise InputError(
                f"{later.name} holds {counted(twice, 'answer')} that {earlier.name} holds too, and "
                "they would count twice. Give only the more complete of the two files."
            )
    named = {label: table.cells for label, table in files.items() if "participant" in table.cells}
    ids = Counter(name for cells in named.values() for name in cells["participant"].cat.categories)
    if not same_participants and (shared := sum(times > 1 for times in ids.values())):
        for label, cells in named.items():  # Worker 7 here need not be worker 7 there.
            people = cells["participant"].array
            cells["participant"] = rename(people, f"{label}/" + people.categories)
        text = (
            f"Took {counted(shared, 'participant id')} found in more than one file as different "
            "people. If they are the same people, give --same-participants."
        )
        tables[-1].notes.append(Note("shared_ids", text))
    frames = [table.cells.rename(columns={"file": "file_other"}) for table in tables]
    columns = {name: _stack(frames, name) for name in {n: 0 for frame in frames for n in frame}}
    columns["file"] = from_codes(np.arange(len(files)).repeat([*map(len, frames)]), list(files))
    for pair in (_SIDES, *(paired_columns("cue", name) for name in paired_names("cue", columns))):
        if isinstance(columns[pair[0]], pd.Categorical):
            columns.update(zip(pair, share_categories(*map(columns.get, pair)), strict=True))
    check_size("The input", len(columns["left"]), items=len(columns["left"].categories))
    cells = pd.DataFrame(columns, copy=False)
    tables[-1].notes += _check_pooling(cells) if pooled else []
    return cells


def _stack(frames: Sequence[pd.DataFrame], name: str) -> Any:
    """One column of all the files. It is text if any file has text there."""
    default = (DEFAULTS | _ABSENT).get(name)
    dtype = next(frame[name].dtype for frame in frames if name in frame)
    if default is None or dtype == "category":  # The type must allow for empty cells.
        dtype = {"b": "boolean", "i": "Int64", "u": "Int64", "O": "str"}.get(dtype.kind, dtype)
    parts = [f[name] if name in f else pd.Series(default, range(len(f)), dtype) for f in frames]
    if any(part.dtype in ("category", "str") for part in parts):
        return pd.api.types.union_categoricals(list(map(as_text, parts)), ignore_order=True)
    return pd.concat(parts, ignore_index=True).array


def _check_pooling(cells: pd.DataFrame) -> Iterator[Note]:
    """Say what is pooled. A badge in one file may be quite unlike the badge in another."""
    if "procedure" not in cells:
        text = f"Pooled {cells['file'].nunique()} files; --procedure-per-file keeps them apart."
        yield Note("files_pooled", text)

    def displays(side: int) -> pd.DataFrame:
        cues = {n: cells[paired_columns("cue", n)[side]] for n in paired_names("cue", cells)}
        cues["bandwagon"] = np.where(cells.get("emphasized") == side, 1, np.nan)
        shown = (
            pd.DataFrame(cues, cells.index).add_prefix("cue ").assign(look=cells.get(LOOKS[side]))
        )
        return shown.assign(file=cells["file"], procedure=cells.get("procedure", ""))

    shown = pd.concat([displays(side).drop_duplicates() for side in (LEFT, RIGHT)])
    cues, remedy = list(shown.filter(like="cue ")), "give --procedure-per-file or --by file."
    for _, alike in shown.dropna(subset="look").groupby(["procedure", *cues], dropna=False):
        if min(alike["file"].nunique(), alike["look"].nunique()) > 1:
            looks = " and ".join(map("{!r} in {}".format, alike["look"], alike["file"]))
            raise InputError(f"One cue looked like {looks}. To keep these apart, {remedy}")
    for cue in cues:
        for _, used in shown.dropna(subset=cue).groupby("procedure"):
            if len(files := list(used["file"].unique())) > 1 and used["look"].hasnans:
                text = f"The {cue} is pooled over {len(files)} files. If it differed, {remedy}"
                yield Note("cues_pooled", text, "warning", cue=cue.split(" ", 1)[1], files=files)


def settle_look_alikes(tables: Sequence[Table], choice: str | None) -> None:
    """Merge or keep items whose names differ only in case or spacing, as the user chose.

    With no choice made, items that were compared with each other are kept apart, names that look
    the same on a screen are merged, and the rest are refused.
    """
    names = {name for table in tables for name in table.cells["left"].array.categories.tolist()}
    if not (groups := [group for group in spellings(names).values() if len(group) > 1]):
        return
    pairs = pd.concat(table.cells.value_counts(_SIDES) for table in tables).loc[lambda n: n > 0]
    uses = pd.concat([pairs.droplevel(side) for side in _SIDES]).groupby(str).sum()
    met, merged, kept = set(map(frozenset, pairs.index)), dict[str, str](), []
    for group in groups:
        usual, *rare = sorted(group, key=lambda name: -uses.get(name, 0))
        if choice == "keep" or (not choice and met & set(map(frozenset, combinations(group, 2)))):
            kept += group
        elif choice or len({" ".join(unicodedata.normalize("NFC", n).split()) for n in group}) == 1:
            merged |= dict.fromkeys(group, usual)
        else:
            message = (
                f"the item {rare[0]!r} differs from {usual!r} only in case or spacing. Give "
                "--similar-names merge if they are one item, or --similar-names keep if two."
            )
            for table in tables:
                table.refuse((table.cells[_SIDES] == rare[0]).any(axis="columns"), message)
    for table in tables:
        new = [merged.get(name, name) for name in table.cells["left"].array.categories]
        table.cells = table.cells.assign(**{s: rename(table.cells[s].array, new) for s in _SIDES})
    for code, items in (("merged", list(merged)), ("kept", kept)):
        if items:
            text = f"Names that differ only in case or spacing were {code}: {listed(items, 8)}."
            tables[0].notes.append(Note(f"{code}_names", text, items=items))


def with_item_ids(cells: pd.DataFrame) -> pd.DataFrame:
    """The response table, in which each pointer to a side has become the item on that side."""
    columns = {name: column.array for name, column in cells.items()}
    left, right, chosen = columns["left"], columns["right"], np.asarray(columns["chosen"])
    for role in {"chosen", "emphasized"} & set(columns):
        side = np.asarray(columns[role])
        on_left, on_right = (side == LEFT) | (side == EITHER), side == RIGHT
        codes = (left.codes + 1) * on_left + (right.codes + 1) * on_right - 1
        columns[role] = pd.Categorical.from_codes(codes, dtype=left.dtype, validate=False)
    if (chosen == TIE).any():
        columns["tie"] = chosen == TIE
    if (same := (left.codes == right.codes) & (left.codes >= 0)).any():
        columns["chosen_side"] = from_codes(np.where(same & (chosen <= RIGHT), chosen, -1), _SIDES)
    return pd.DataFrame({n: columns[n] for n in OWN_NAMES if n in columns} | columns, copy=False)
