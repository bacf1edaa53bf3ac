"""Cells as text. A column is held as categories, so that work is done once per distinct cell."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.spreadsheet import unescape_cell

# What R, pandas and databases write for an empty cell. Never applied to an item's name.
MISSING_WORDS = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "?"})

# Spreadsheets translate TRUE and FALSE into the language they are set to.
_TRUE = {"true", "t", "yes", "y", "1", "wahr", "vrai", "verdadero", "はい"}
_FALSE = {"false", "f", "no", "n", "0", "falsch", "faux", "falso", "いいえ"}


def plain_name(name: str) -> str:
    """What is left of a name without its case, its spacing and the width of its characters."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("\u200b", "").split())


@lru_cache(4096)
def keyword(text: str) -> str:
    """A heading or a word from a fixed list, which may also differ in its punctuation."""
    return re.sub(r"[_.()\[\]'\-\ufeff]+", "", plain_name(text))


def truth_of(text: str) -> bool | None:
    word = re.sub(r"^([01])(?:[.,]0+)?(?:[eE]\+?0+)?$", r"\1", text).casefold()
    return True if word in _TRUE else False if word in _FALSE else None


def spell(value: Any) -> str:
    """A typed cell as text. Spreadsheets and pandas turn the id 7 into 7.0, so that is undone."""
    if isinstance(value, str):  # JSON can hold half a character, which nothing else can.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(int(value) if value.is_integer() else value)
    if isinstance(value, list | tuple | dict | np.ndarray):
        return spell(json.dumps(value, default=_as_json, ensure_ascii=False))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if pd.isna(value) else str(value)


def _as_json(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def as_text(column: pd.Series, escaped: bool = False) -> pd.Categorical:
    """The column as categories of trimmed text, where an empty cell is missing."""
    if not isinstance(cells := column.array, pd.Categorical):
        if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
            column = column.map(spell)
        cells = pd.Categorical.from_codes(*pd.factorize(column), validate=False)
    if (texts := cells.categories).dtype != "str":
        texts = pd.Index(map(spell, texts), dtype="str")
    return rename(cells, trimmed(texts, escaped))


def trimmed(texts: pd.Index, escaped: bool) -> pd.Index:
    texts = texts.str.strip()
    if escaped and texts.str.startswith("'").any():
        texts = texts.map(unescape_cell, na_action="ignore")
    return texts.where(texts != "") if (texts == "").any() else texts


def rename(cells: pd.Categorical, new: Iterable[str | None]) -> pd.Categorical:
    """Give each category a new name. Names may coincide, or be missing."""
    names = pd.Index(new, dtype="str")
    if names.dtype == cells.categories.dtype and names.equals(cells.categories):
        return cells
    codes, distinct = pd.factorize(names)
    return from_codes(per_row(cells, codes.astype(cells.codes.dtype), -1), distinct)


def from_codes(codes: np.ndarray, names: Sequence[str] | pd.Index) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, pd.Index(names, dtype="str"), validate=False)


def share_categories(left: pd.Categorical, right: pd.Categorical) -> list[pd.Categorical]:
    if left.categories.equals(right.categories):
        return [left, right]
    shared = left.categories.union(right.categories)
    return [left.set_categories(shared), right.set_categories(shared)]


def per_row(cells: pd.Categorical, per_category: np.ndarray, missing: Any) -> np.ndarray:
    """Spread one value per category over the rows."""
    return np.append(per_category, np.asarray(missing, per_category.dtype)).take(cells.codes)


def per_text(cells: pd.Categorical, meaning: Callable[[str], Any], dtype: Any = bool) -> np.ndarray:
    """What each row's text means. A missing cell is given as empty text."""
    return per_row(cells, np.fromiter(map(meaning, cells.categories.tolist()), dtype), meaning(""))


def is_missing(cells: pd.Categorical) -> np.ndarray:
    return per_row(cells, cells.categories.str.lower().isin(MISSING_WORDS), True)


def spellings(names: Iterable[str]) -> dict[str, list[str]]:
    """The names, grouped under what is left of them without case and spacing."""
    groups: dict[str, list[str]] = {}
    for name in sorted(names):
        groups.setdefault(plain_name(name), []).append(name)
    return groups
