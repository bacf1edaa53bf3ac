"""Columns of cells as text, truth values and times. Work is done once per distinct cell."""

import json
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.tseries.api import guess_datetime_format

from analysis.core.errors import listed
from analysis.core.spreadsheet import unescape_cell
from analysis.reading.grid import Table, keyword

# What R, pandas and databases write for an empty cell. Never applied to an item's name.
MISSING_WORDS = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "?"})

# Spreadsheets translate TRUE and FALSE into the language they are set to.
_TRUE = {"true", "t", "yes", "y", "1", "wahr", "vrai", "verdadero", "はい"}
_FALSE = {"false", "f", "no", "n", "0", "falsch", "faux", "falso", "いいえ"}


def spell(value: Any) -> str:
    """A typed cell as text. Spreadsheets and pandas turn the id 7 into 7.0, so that is undone."""
    if isinstance(value, str):  # JSON can hold half a character, which nothing else can.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(int(value) if value.is_integer() else value)
    if isinstance(value, list | tuple | dict | np.ndarray):
        return spell(json.dumps(value, default=_plain, ensure_ascii=False))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if pd.isna(value) else str(value)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def as_written(column: pd.Series) -> pd.Categorical:
    """The column as categories of text, with nothing trimmed."""
    if not isinstance(cells := column.array, pd.Categorical):
        if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
            column = column.map(spell)
        cells = pd.Categorical.from_codes(*pd.factorize(column), validate=False)
    return cells if cells.categories.dtype == "str" else rename(cells, map(spell, cells.categories))


def as_text(column: pd.Series, escaped: bool = False) -> pd.Categorical:
    """The column as categories of trimmed text, where an empty cell is missing."""
    cells = as_written(column)
    return rename(cells, trimmed(pd.Series(cells.categories), escaped))


def trimmed(texts: pd.Series, escaped: bool) -> pd.Series:
    texts = texts.str.strip()
    if escaped and (marked := texts.str.startswith("'")).any():
        texts[marked] = texts[marked].map(unescape_cell)
    return texts.where(texts != "")


def text_of(table: Table, name: str) -> pd.Categorical:
    return as_text(table.cells[name], table.escaped)


def rename(cells: pd.Categorical, new: Iterable[str | None]) -> pd.Categorical:
    """Give each category a new name. Names may coincide, or be missing."""
    names = pd.Index(new, dtype="str")
    if names.dtype == cells.categories.dtype and names.equals(cells.categories):
        return cells
    codes, distinct = pd.factorize(names)
    recoded = per_row(cells, codes.astype(cells.codes.dtype), -1)
    return pd.Categorical.from_codes(recoded, distinct, validate=False)


def from_codes(codes: np.ndarray, names: Sequence[str] | pd.Index) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, pd.Index(names, dtype="str"), validate=False)


def share_categories(columns: Sequence[pd.Categorical]) -> list[pd.Categorical]:
    first, *others = (column.categories for column in columns)
    if all(map(first.equals, others)):
        return list(columns)
    shared = first.append(others).unique().sort_values()
    return [column.set_categories(shared) for column in columns]


def per_row(cells: pd.Categorical, per_category: Any, missing: Any) -> np.ndarray:
    """Spread one value per category over the rows."""
    values = np.asarray(per_category)
    dtype = values.dtype if len(values) else np.asarray(missing).dtype
    values = np.append(values.astype(dtype), np.asarray(missing, dtype))
    return values.take(cells.codes)


def per_text(
    cells: pd.Categorical, meaning: Callable[[str], int], dtype: Any = np.int8
) -> np.ndarray:
    """What each row's text means. A missing cell is given as empty text."""
    return per_row(
        cells, np.array(list(map(meaning, cells.categories.tolist())), dtype), meaning("")
    )


def rows_saying(cells: pd.Categorical, words: Collection[str]) -> np.ndarray:
    return per_text(cells, lambda text: keyword(text) in words, bool)


def is_missing(cells: pd.Categorical) -> np.ndarray:
    return per_row(cells, cells.categories.str.lower().isin(MISSING_WORDS), True)


def first_value(cells: Any, rows: np.ndarray) -> str:
    """The first flagged cell, quoted for a message."""
    return listed([spell(getattr(cells, "array", cells)[int(np.argmax(rows))])])


def truth_of(text: str) -> bool | None:
    word = re.sub(r"^([01])(?:[.,]0+)?(?:[eE]\+?0+)?$", r"\1", text).casefold()
    return True if word in _TRUE else False if word in _FALSE else None


def as_truth(table: Table, name: str, role: str = "") -> pd.arrays.BooleanArray:
    if (column := table.cells[name]).dtype.kind == "b":
        return pd.array(column, dtype="boolean")
    codes = {False: 0, True: 1, None: 2}
    cells = as_text(column)
    meaning = per_text(cells, lambda t: -1 if t.casefold() in MISSING_WORDS else codes[truth_of(t)])
    if (unknown := meaning == 2).any():
        other = f" If it means something else, give --column {role}=" if role else ""
        remedy = f"Write true or false (or 1 or 0, yes or no).{other}"
        raise table.error(unknown, f"{name} is {first_value(cells, unknown)}. {remedy}")
    return pd.arrays.BooleanArray(meaning == 1, meaning == -1)


def cast(cells: pd.Series | pd.Index, kind: pa.DataType) -> pa.Array:
    """Arrow's conversion, which is slow to fail, and so is tried on a few cells first."""
    pa.array(cells)[:50].cast(kind)
    return pa.array(cells).cast(kind)


def as_times(table: Table, name: str) -> pd.api.extensions.ExtensionArray:
    """Times in UTC. No estimate needs them, so those that cannot be read are only counted."""
    if (column := table.cells[name]).dtype.kind == "M":
        return pd.to_datetime(column, utc=True).array
    if getattr(column.dtype, "categories", column).dtype == "str":
        with suppress(pa.ArrowException):
            return cast(column, pa.timestamp("us", "UTC")).to_pandas().array
    cells = as_text(column)
    times = _parse_times(cells.categories).array.take(cells.codes, allow_fill=True)
    table.note(
        times.isna() & ~is_missing(cells),
        "unread_times",
        f"left {name} empty in {{rows}}, where it is not a time or does not tell the day from the "
        "month. No estimate depends on it.",
    )
    return times


def _parse_times(texts: pd.Index) -> pd.DatetimeIndex:
    def parse(spelling: str) -> pd.DatetimeIndex:
        return pd.to_datetime(texts, format=spelling, utc=True, errors="coerce").as_unit("us")

    if texts.str.fullmatch(r"\d{5,13}([.,]\d+)?").all():
        numbers = texts.str.replace(",", ".").astype(float).to_numpy()
        # A spreadsheet counts days from 1899-12-30; programs count (milli)seconds from 1970.
        seconds = np.select(
            [numbers < 1e5, numbers < 1e11], [(numbers - 25569) * 86400, numbers], numbers / 1000
        )
        return pd.to_datetime(np.round(seconds * 1000).astype(np.int64), unit="ms", utc=True)
    texts = texts.str.replace(r"\s*UTC$|日", "", regex=True).str.replace("[年月]", "-", regex=True)
    readings = [parse("ISO8601")]
    if readings[0].hasnans:
        with warnings.catch_warnings(action="ignore"):
            spellings = {
                guess_datetime_format(text, dayfirst=day_first and not text[:4].isdigit())
                for text in texts[:: max(1, len(texts) // 10)]
                for day_first in (False, True)
            }
        readings += map(parse, sorted(filter(None, spellings)))
    fewest = min(reading.isna().sum() for reading in readings)
    best, *rivals = (reading for reading in readings if reading.isna().sum() == fewest)
    return best.where(np.all([best == rival for rival in (best, *rivals)], axis=0))
