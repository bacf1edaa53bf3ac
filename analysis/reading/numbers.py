"""Numbers as people write them, with either decimal mark and with thousands grouped."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.core.errors import InputError
from analysis.reading.cells import MISSING_WORDS, as_text, cast, first_value, per_row
from analysis.reading.grid import Table

_GROUPING = {".": ",", ",": "."}


class NumberColumn:
    """A column of text, read both with a decimal point and with a decimal comma."""

    def __init__(self, table: Table, name: str) -> None:
        self.table, self.name = table, name
        self.cells = as_text(table.cells[name])
        texts = pa.array(self.cells.categories, pa.large_string())
        if not pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
            texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "−", "-")
        texts = _without_unit(texts)
        missing = np.asarray(pc.is_in(pc.utf8_lower(texts), pa.array(MISSING_WORDS)))
        self.readings = {mark: _read(texts, mark) for mark in _GROUPING}
        self.unread = {mark: np.isnan(read) & ~missing for mark, read in self.readings.items()}
        self.possible = [mark for mark, unread in self.unread.items() if not unread.any()]

    def values(self, decimal: str | None, usual: str | None = None) -> np.ndarray:
        """`decimal` is the user's word; `usual` only settles a column that reads both ways."""
        if decimal is None:
            decimal = min(self.unread, key=lambda mark: self.unread[mark].sum())
            if len(self.possible) == 2:
                decimal = usual or self._unambiguous()
        self._refuse(
            self.unread[decimal],
            f"is not a number with {decimal!r} as its decimal mark. Correct it or leave it empty.",
        )
        return per_row(self.cells, self.readings[decimal], np.nan)

    def _unambiguous(self) -> str:
        point, comma = self.readings.values()
        # Only where semicolons separate the cells is 1.234 likely to be a thousand and more.
        if self.cells.categories.str.contains(",").any() or self.table.delimiter == ";":
            self._refuse(
                (point != comma) & ~np.isnan(point),
                "could have a decimal mark or a thousands separator. Give --decimal . or "
                "--decimal , to name the decimal mark.",
            )
        return "."

    def _refuse(self, texts: np.ndarray, reason: str) -> None:
        if texts.any() and (rows := per_row(self.cells, texts, False)).any():
            value = first_value(self.cells, rows)
            raise self.table.error(rows, f"{self.name} is {value}, which {reason}")


def holds_numbers(table: Table, name: str) -> bool:
    """Whether each cell is a number or missing. Most text is told from its first rows."""
    if _plain(table.cells[name], pa.float64()) is not None:
        return True
    start = replace(table, cells=table.cells[[name]].head(20).astype(object))
    return all(NumberColumn(part, name).possible for part in (start, table))


def as_numbers(table: Table, name: str, decimal: str | None) -> np.ndarray:
    column = table.cells[name]
    if column.dtype.kind in "iuf" or (decimal != "," and table.delimiter != ";"):
        values = _plain(column, pa.float64())
        if values is not None and not np.isinf(values).any():
            return values
    return NumberColumn(table, name).values(decimal)


def as_whole_numbers(table: Table, name: str) -> np.ndarray:
    """Integers, unless some are missing."""
    if (values := _plain(table.cells[name], pa.int64())) is None:
        written = NumberColumn(table, name)
        # 1,234 and 1.234 can only be a thousand and more here, and 1.000 is one of them.
        grouped = (
            table.cells[name].dtype.kind != "f"
            and written.cells.categories.str.contains(r"\.\d{3}$").any()
        )
        values = written.values(None, "," if grouped else ".")
    wrong = (values < 0) | (values >= 2**53)
    if (wrong := wrong | (values % 1 > 0) if values.dtype.kind == "f" else wrong).any():
        value = first_value(table.cells[name], wrong)
        raise table.error(wrong, f"{name} is {value}. Write a whole number, 0 or more.")
    return narrowed(values)


def numbers_or_none(table: Table, name: str, decimal: str | None) -> np.ndarray | None:
    """The column as numbers, unless it has text, codes such as 007 or a doubtful decimal mark."""
    column = table.cells[name]
    values = _plain(column, pa.int64())
    if values is None and holds_numbers(table, name):
        with suppress(InputError):
            values = narrowed(as_numbers(table, name, decimal))
    if values is None or np.isnan(values).all() or (abs(values) >= 2**53).any():
        return None
    texts = getattr(column.dtype, "categories", column).astype("str")
    return None if texts.str.contains("^ *0[0-9]").any() else values


def narrowed(values: np.ndarray) -> np.ndarray:
    """The numbers as integers, if all of them are."""
    whole = values.dtype.kind == "f" and np.all(
        (values == np.floor(values)) & (abs(values) < 2**53)
    )
    return values.astype(np.int64) if whole else values


def _plain(column: pd.Series, kind: pa.DataType) -> np.ndarray | None:
    """The numbers, if they are typed as such or written as programs write them."""
    cells = column.array
    with suppress(pa.ArrowException, OverflowError):
        if not isinstance(cells, pd.Categorical):
            return np.asarray(cast(column, kind)) if column.dtype.kind != "M" else None
        values = np.asarray(cast(cells.categories, kind))
        return (
            per_row(cells, values * 1.0, np.nan) if cells.isna().any() else values.take(cells.codes)
        )
    return None


def _without_unit(texts: pa.Array) -> pa.Array:
    """A spreadsheet saves cells as it shows them: $1,200, 1.200 € or 12%. The unit is dropped."""
    numbers = texts.filter(pc.match_substring_regex(texts, "[0-9]"))
    unit = re.search("[$€£¥円%]", numbers[0].as_py()) if len(numbers) else None
    if unit and pc.all(pc.match_substring(numbers, unit[0])).as_py():
        return pc.replace_substring_regex(texts, f"^(-?)[{unit[0]}] ?| ?[{unit[0]}]$", r"\1")
    return texts


def _read(texts: pa.Array, mark: str) -> np.ndarray:
    grouping = f"[{_GROUPING[mark]} '’]"
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{grouping}[0-9]{{3}})+)"
    number = rf"^[-+]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?$"
    valid = pc.if_else(pc.match_substring_regex(texts, number), texts, None)
    plain = pc.replace_substring_regex(valid, rf"{grouping}|^\+", "")
    return np.asarray(pc.replace_substring(plain, ",", ".").cast(pa.float64()))
