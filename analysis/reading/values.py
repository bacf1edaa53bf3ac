"""Columns of text as numbers, truth values and times, in the ways that people write them."""

import re
import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.extensions import take
from pandas.tseries.api import guess_datetime_format

from analysis.core.errors import InputError
from analysis.reading import cells
from analysis.reading.grid import Table

_UTC_TIME = pa.timestamp("us", "UTC")


def as_numbers(table: Table, name: str, usual: str = "") -> np.ndarray:
    """`usual` is the decimal mark of a column that reads both ways, unless the user named one."""
    # Only where semicolons separate the cells is 1.234 likely to be a thousand and more.
    doubtful = "," in (table.decimal, usual) or table.delimiter == ";"
    if not doubtful or table.cells[name].dtype.kind in "iuf":
        values = _cast(table.cells[name], pa.float64())
        if values is not None and not np.isinf(values).any():
            return values
    found = readings(table, name)
    mark = table.decimal or min(found, key=lambda m: (np.isinf(found[m]).sum(), m != usual))
    remedy = f"Write a number with {mark!r} as its decimal mark, or leave it empty."
    table.refuse(np.isinf(found[mark]), remedy, name)
    both_fit = not (table.decimal or usual) and decimal_marks(found) == ".,"
    if both_fit and (doubtful or table.text(name).categories.str.contains(",").any()):
        remedy = (
            "That may or may not be thousands. Name the decimal mark: --decimal . or --decimal ,"
        )
        table.refuse(abs(found["."] - found[","]) > 0, remedy, name)
    return found[mark]


def readings(table: Table, name: str) -> dict[str, np.ndarray]:
    """Each row's number with either decimal mark: NaN if it is missing, infinite if it is none."""
    text, found = table.text(name), {}
    if not (texts := text.categories).str.isascii().all():
        texts = texts.str.normalize("NFKC").str.replace("−", "-")
    absent = np.where(texts.str.lower().isin(cells.MISSING_WORDS), np.nan, np.inf)
    # A spreadsheet saves cells as it shows them: $1,200, 1.200 € or 12%. The unit is dropped.
    figures = texts[texts.str.contains("[0-9]")]
    for unit in {*"$€£¥円%"} & {*"".join(figures[:1])}:
        if figures.str.contains(unit, regex=False).all():
            texts = texts.str.replace(f"^(-?)[{unit}] ?| ?[{unit}]$", r"\1", regex=True)
    for mark, grouping in ((".", "[, '’]"), (",", "[. '’]")):
        whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{grouping}[0-9]{{3}})+)"
        number = rf"[-+]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"
        plain = texts.where(texts.str.fullmatch(number)).str.replace(grouping, "", regex=True)
        values = np.asarray(pa.array(plain.str.replace(",", ".")).cast(pa.float64()))
        found[mark] = cells.per_row(text, np.where(np.isnan(values), absent, values), np.nan)
    return found


def decimal_marks(found: dict[str, np.ndarray]) -> str:
    """The marks with which every cell is a number or missing."""
    return "".join(mark for mark in found if not np.isinf(found[mark]).any())


def holds_numbers(table: Table, name: str) -> bool:
    """Whether each cell is a number or missing. Most text is told from its first rows."""
    start = {cells.plain_name(cells.spell(cell)) for cell in table.cells[name].array[:20]}
    if re.search(r"[^-−+\d.,'’e$€£¥円%]", "".join(start - cells.MISSING_WORDS)):
        return False
    plain = _cast(table.cells[name], pa.float64()) is not None
    return plain or bool(decimal_marks(readings(table, name)))


def has_codes(column: pd.Series) -> bool:
    """Whether some cell, such as 007, would not survive as a number."""
    return getattr(column.dtype, "categories", column).astype("str").str.match(" *0[0-9]").any()


def as_numbers_or_text(table: Table, name: str) -> Any:
    """Numbers, unless the column has text, codes such as 007 or a doubtful decimal mark."""
    if holds_numbers(table, name) and not has_codes(table.cells[name]):
        with suppress(InputError):
            if np.fmax.reduce(abs(numbers := as_numbers(table, name)), initial=np.nan) < 2**53:
                return narrowed(numbers)
    if (column := table.cells[name]).dtype == "str":
        return cells.trimmed(pd.Index(column), table.escaped).array
    return table.text(name)


def as_whole_numbers(table: Table, name: str) -> Any:
    """Integers, of a type that allows for missing ones if there are any."""
    if (values := _cast(table.cells[name], pa.int64())) is None:
        # 1,234 and 1.234 can only be a thousand and more here, and 1.000 is one of them.
        grouped = table.text(name).categories.str.contains(r"\.\d{3}$").any()
        values = as_numbers(replace(table, decimal=None), name, "," if grouped else ".")
    wrong = (values < 0) | (values >= 2**53) | (values > np.floor(values))
    table.refuse(wrong, "Write a whole number, 0 or more.", name)
    return pd.array(values, "Int64") if np.isnan(values).any() else values.astype(int, copy=False)


def narrowed(values: np.ndarray) -> np.ndarray:
    """The numbers as integers, if all of them are."""
    whole = np.all(values == np.floor(values)) and np.all(abs(values) < 2**53)
    return values.astype(np.int64, copy=False) if whole else values


def as_truth(table: Table, role: str) -> pd.arrays.BooleanArray:
    if (column := table.cells[role]).dtype.kind == "b":
        return pd.array(column, dtype="boolean")
    text = table.text(role)
    missing = cells.is_missing(text)
    unknown = cells.per_text(text, lambda cell: cells.truth_of(cell) is None)
    remedy = f"Write true or false, or if it means something else, give --column {role}="
    table.refuse(unknown & ~missing, remedy, role)
    return pd.arrays.BooleanArray(cells.per_text(text, cells.truth_of), missing)


def as_times(table: Table, name: str) -> Any:
    """Times in UTC. No estimate needs them, so those that cannot be read are only counted."""
    if (column := table.cells[name]).dtype.kind == "M":
        return pd.to_datetime(column, utc=True).array
    n = as_numbers(replace(table, decimal=None), name, ".") if holds_numbers(table, name) else 0
    if not np.any((n < 1e4) | (n >= 1e13)):
        # A spreadsheet counts days from 1899-12-30; programs count (milli)seconds from 1970.
        ms = np.select([n < 1e5, n < 1e11], [(n - 25569) * 864e5, n * 1e3], n)
        return pd.DatetimeIndex(ms.round().astype("datetime64[ms]"), tz="UTC").array
    if column.dtype.kind == "O" and (times := _cast(column, _UTC_TIME)) is not None:
        return pd.DatetimeIndex(times, tz="UTC", copy=False).array
    text = table.text(name)
    parsed = _parse_times(text.categories).array.take(text.codes, allow_fill=True)
    message = "left out the time of {rows}, which is none or does not tell the day from the month."
    table.note(parsed.isna() & ~cells.is_missing(text), "unread_times", message)
    return parsed


def _parse_times(texts: pd.Index) -> pd.DatetimeIndex:
    def parse(spelling: str) -> pd.DatetimeIndex:
        return pd.to_datetime(texts, format=spelling, utc=True, errors="coerce").as_unit("us")

    texts = texts.str.replace(r"\s*UTC$|日", "", regex=True).str.replace("[年月]", "-", regex=True)
    found = [parse("ISO8601")]
    if found[0].hasnans:
        with warnings.catch_warnings(action="ignore"):
            spellings = {
                guess_datetime_format(text, dayfirst=day_first and not text[:4].isdigit())
                for text in texts[:: max(1, len(texts) // 10)]
                for day_first in (False, True)
            }
        found += map(parse, sorted(filter(None, spellings)))
    fewest = min(times.isna().sum() for times in found)
    best = [times for times in found if times.isna().sum() == fewest]
    return best[0].where(np.all([best[0] == rival for rival in best], axis=0))


def _cast(column: pd.Series, kind: pa.DataType) -> np.ndarray | None:
    """The values, if they are typed as such or written as programs write them."""
    coded = isinstance(column.dtype, pd.CategoricalDtype)
    with suppress(pa.ArrowException, OverflowError):
        distinct = pa.array(column.array.categories if coded else column)
        distinct[:50].cast(kind)  # Arrow is slow to fail, so a few cells are tried first.
        values = np.asarray(distinct.cast(kind))
        return take(values, column.array.codes, allow_fill=True) if coded else values
    return None
