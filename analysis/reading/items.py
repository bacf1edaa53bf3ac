"""Items' names: one set for both sides, labels for numbered ideas, and look-alike spellings."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from analysis.core.errors import InputError, listed
from analysis.core.notes import Note
from analysis.reading.cells import as_written, rename, share_categories, text_of
from analysis.reading.grid import Table

MAX_ITEMS = 25_000
_SIDES = ["left", "right"]


class Pair(NamedTuple):
    """Each row's two items, with the same categories, and the columns that they came from."""

    left: pd.Categorical
    right: pd.Categorical
    headings: Sequence[str]


def plain_name(name: str) -> str:
    """What is left of a name without its case, its spacing and the width of its characters."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("\u200b", "").split())


def read_pair(table: Table, headings: Sequence[str]) -> Pair:
    first, second = (as_written(table.cells[name]).categories for name in headings)
    stripped = (names := first.append(second).unique()).str.strip()
    if len(spaced := names[stripped.duplicated(keep=False) & (names != stripped)]):
        table.tell("spaces", f"ignored the spaces around item names such as {listed(spaced[:1])}.")
    left, right = share_categories([text_of(table, name) for name in headings])
    check_item_count(table.name, left.categories)
    return Pair(left, right, headings)


def check_item_count(name: str, items: pd.Index) -> None:
    if len(items) > MAX_ITEMS:
        raise InputError(
            f"{name} names {len(items):,} items, and the limit is {MAX_ITEMS:,}. Check that left "
            "and right hold the items' ids, and not something that differs in every row."
        )


def idea_labels(table: Table, roles: Mapping[str, str], ids: pd.Index) -> pd.Index:
    """All Our Ideas gives the sides as numbers, and each number's text beside winner and loser."""
    texts: dict[str, str] = {}
    for both in (("loser_id", "loser_text"), ("chosen", "chosen_text")):
        if roles.keys() >= set(both):
            known = pd.DataFrame({role: text_of(table, roles[role]) for role in both})
            texts.update(sorted(known.dropna().drop_duplicates().to_numpy().tolist()))
    labels = pd.Index([texts.get(number, number) for number in ids], dtype="str")
    # Two voters can submit the same words; they remain two ideas.
    return labels.where(~labels.map(plain_name).duplicated(keep=False), labels + " (" + ids + ")")


def look_alikes(names: Iterable[str]) -> list[list[str]]:
    spellings = defaultdict(list)
    for name in names:
        spellings[plain_name(name)].append(name)
    return [sorted(group) for group in spellings.values() if len(group) > 1]


def one_spelling(table: Table, names: pd.Index) -> list[str]:
    """Names of arms or levels, where those that differ only in case or spacing are one."""
    usual: dict[str, str] = {}
    for group in look_alikes(set(names)):
        table.tell("merged_names", f"took {group[0]!r} as {group[-1]!r}.")
        usual |= dict.fromkeys(group, group[-1])
    return [usual.get(name, name) for name in names]


def settle_look_alikes(tables: Sequence[Table], choice: str | None) -> None:
    """Merge or keep items whose names differ only in case or spacing, as the user chose.

    With no choice made, items that were compared with each other are kept apart, names that look
    the same on a screen are merged, and the rest are refused.
    """
    if not look_alikes({name for table in tables for name in table.cells["left"].array.categories}):
        return
    pairs = pd.concat(table.cells.value_counts(_SIDES) for table in tables).loc[lambda n: n > 0]
    uses = pd.concat([pairs.droplevel(side) for side in _SIDES]).groupby(str).sum()
    compared = {plain_name(a) for a, b in pairs.index if a != b and plain_name(a) == plain_name(b)}
    merged: dict[str, str] = {}
    kept = []
    for group in look_alikes(uses.index):
        usual = max(group, key=uses.get)
        if choice == "keep" or (choice is None and plain_name(usual) in compared):
            kept += group
        elif choice or len({" ".join(unicodedata.normalize("NFC", n).split()) for n in group}) == 1:
            merged |= dict.fromkeys(group, usual)
        else:
            rare = next(name for name in group if name != usual)
            found = ((table, (table.cells[_SIDES] == rare).any(axis="columns")) for table in tables)
            table, rows = next((table, rows) for table, rows in found if rows.any())
            raise table.error(
                rows,
                f"the item {rare!r} differs from {usual!r} only in case or spacing. Give "
                "--similar-names merge if they are one item, or --similar-names keep if two.",
            )
    for table in tables:
        names = [merged.get(name, name) for name in table.cells["left"].array.categories]
        table.cells = table.cells.assign(**{s: rename(table.cells[s].array, names) for s in _SIDES})
    for code, verb, items in (
        ("merged_names", "Merged", [*merged]),
        ("kept_names", "Kept apart", kept),
    ):
        if items:
            text = f"{verb} item names that differ only in case or spacing: {listed(items, 8)}."
            tables[0].notes.append(Note(code, text, items=items))
