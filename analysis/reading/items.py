"""Items' names: one set for both sides, labels for numbered ideas, and look-alike spellings."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.core.errors import InputError, listed
from analysis.core.notes import Note
from analysis.reading.cells import as_text, as_written, per_row, rename
from analysis.reading.grid import Table

MAX_ITEMS = 25_000
ITEM_COLUMNS = ("left", "right", "emphasized", "chosen")
_SIDES = ("left", "right")


def plain_name(name: str) -> str:
    """What is left of a name without its case, its spacing and the width of its characters."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("\u200b", "").split())


def share_categories(columns: Sequence[pd.Categorical]) -> list[pd.Categorical]:
    first, *others = (column.categories for column in columns)
    shared = first.append(others).unique().sort_values()
    if all(column.categories.equals(first) for column in columns):
        return list(columns)
    return [column.set_categories(shared) for column in columns]


def read_pair(table: Table, left: str, right: str) -> tuple[pd.Categorical, pd.Categorical]:
    written = [as_written(table.cells[name]) for name in (left, right)]
    names = written[0].categories.append(written[1].categories).unique()
    stripped = names.str.strip()
    if len(spaced := names[stripped.duplicated(keep=False) & (names != stripped)]):
        table.tell("spaces", f"ignored the spaces around item names such as {listed(spaced[:1])}.")
    shown = share_categories([as_text(pd.Series(side), table.escaped) for side in written])
    check_item_count(table.name, shown[0].categories)
    return shown[0], shown[1]


def check_item_count(name: str, items: pd.Index) -> None:
    if len(items) > MAX_ITEMS:
        raise InputError(
            f"{name} names {len(items):,} items, and the limit is {MAX_ITEMS:,}. Check that left "
            "and right hold the items' ids, and not something that differs in every row."
        )


def idea_labels(table: Table, columns: Mapping[str, str], ids: pd.Index) -> pd.Index:
    """All Our Ideas gives the sides as numbers, and each number's text beside winner and loser."""
    texts: dict[str, str] = {}
    for role in ("loser", "chosen"):
        if role in columns and f"{role}_text" in columns:
            cells = {
                "id": as_text(table.cells[columns[role]], table.escaped),
                "text": as_text(table.cells[columns[f"{role}_text"]], table.escaped),
            }
            known = pd.DataFrame(cells).dropna().drop_duplicates().astype(str).sort_values("text")
            texts.update(zip(known["id"], known["text"], strict=True))
    labels = pd.Index([texts.get(number, number) for number in ids], dtype="str")
    # Two voters can submit the same words; they remain two ideas.
    return labels.where(~labels.map(plain_name).duplicated(keep=False), labels + " (" + ids + ")")


def look_alikes(names: Iterable[str]) -> list[list[str]]:
    spellings = defaultdict(list)
    for name in names:
        spellings[plain_name(name)].append(name)
    return [sorted(group) for group in spellings.values() if len(group) > 1]


def settle_look_alikes(tables: Sequence[Table], choice: str | None) -> None:
    """Merge or keep items whose names differ only in case or spacing, as the user chose.

    With no choice made, items that were compared with each other are kept apart, names that look
    the same on a screen are merged, and the rest are refused.
    """
    uses = pd.concat(table.cells[side].value_counts() for table in tables for side in _SIDES)
    uses = uses[uses > 0].groupby(lambda name: name).sum()
    groups = look_alikes(uses.index)
    if not groups:
        return
    usual = {name: max(group, key=uses.get) for group in groups for name in group}
    compared = _compared_with_own_group(tables, usual)
    merged: dict[str, str] = {}
    for group in groups:
        apart = choice == "keep" or (choice is None and usual[group[0]] in compared)
        if not apart and choice is None and len(set(map(_appearance, group))) > 1:
            raise _ambiguous(tables, group, usual[group[0]])
        if not apart:
            merged |= {name: usual[name] for name in group}
    for table in tables:
        for column in set(ITEM_COLUMNS) & set(table.cells):
            cells = table.cells[column].array
            table.cells[column] = rename(cells, _respell(cells.categories, merged))
    for verb, was_merged in (("Merged", True), ("Kept apart", False)):
        if names := [name for group in groups for name in group if (name in merged) == was_merged]:
            tables[0].notes.append(
                Note(
                    "merged_names" if was_merged else "similar_names",
                    f"{verb} item names that differ only in case or spacing: {listed(names, 8)}.",
                    items=names,
                )
            )


def _appearance(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def _respell(names: pd.Index, usual: Mapping[str, str]) -> pd.Index:
    return pd.Index([usual.get(name, name) for name in names], dtype="str")


def _compared_with_own_group(tables: Sequence[Table], usual: Mapping[str, str]) -> set[str]:
    compared: set[str] = set()
    for table in tables:
        left, right = (table.cells[side].array for side in _SIDES)
        merged, names = pd.factorize(_respell(left.categories, usual))
        groups = per_row(left, merged, -1)
        compared.update(names[np.unique(groups[groups == per_row(right, merged, -2)])])
    return compared


def _ambiguous(tables: Sequence[Table], group: Sequence[str], usual: str) -> InputError:
    rare = next(name for name in group if name != usual)
    found = ((table, (table.cells[list(_SIDES)] == rare).any(axis="columns")) for table in tables)
    table, rows = next((table, rows) for table, rows in found if rows.any())
    return table.error(
        rows,
        f"the item {rare!r} differs from {usual!r} only in case or spacing. Give "
        "--similar-names merge if they are one item, or --similar-names keep if they are two.",
    )
