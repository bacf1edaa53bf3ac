"""Numbers as people write them, with either decimal mark and with thousands grouped."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.reading.cells import MISSING_WORDS, as_text, first_value, per_row
from analysis.reading.grid import Table


def _pattern(decimal: str, grouping: str) -> str:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{grouping} '’][0-9]{{3}})+)"
    return rf"[-+]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?"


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
        missing = pc.is_in(pc.utf8_lower(texts), pa.array(MISSING_WORDS))
        self.readings = {decimal: _read(texts, decimal) for decimal in _GROUPING}
        self.unread = {
            decimal: np.isnan(reading) & ~missing.to_numpy(zero_copy_only=False)
            for decimal, reading in self.readings.items()
        }
        self.possible = [decimal for decimal, unread in self.unread.items() if not unread.any()]

    @property
    def is_numeric(self) -> bool:
        """Whether it holds numbers and nothing else. Codes such as 007 are not numbers."""
        some = not np.isnan(list(self.readings.values())).all()
        return some and bool(self.possible) and not self.cells.categories.str.match("0[0-9]").any()

    def typed(self, decimal: str | None, usual: str | None) -> np.ndarray:
        values = self.values(decimal, usual)
        whole = np.all((values == np.floor(values)) & (np.abs(values) < 2**53))
        return values.astype(np.int64) if whole else values

    def values(self, decimal: str | None, usual: str | None) -> np.ndarray:
        """`decimal` is the user's word; `usual` only settles a column that reads both ways."""
        if decimal is None:
            decimal = min(self.unread, key=lambda mark: self.unread[mark].sum())
            if len(self.possible) == 2:
                decimal = usual or self._unambiguous()
        if self.unread[decimal].any():
            rows = per_row(self.cells, self.unread[decimal], False)
            raise self.table.error(
                rows,
                f"{self.name} is {first_value(self.cells, rows)}, which is not a number with "
                f"{decimal!r} as its decimal mark. Correct it or leave it empty.",
            )
        return per_row(self.cells, self.readings[decimal], np.nan)

    def _unambiguous(self) -> str:
        point, comma = self.readings.values()
        rows = per_row(self.cells, (point != comma) & ~np.isnan(point), False)
        # Only where semicolons separate the cells is 1.234 likely to be a thousand and more.
        commas = self.cells.categories.str.contains(",").any()
        if rows.any() and (commas or self.table.delimiter == ";"):
            raise self.table.error(
                rows,
                f"{self.name} is {first_value(self.cells, rows)}, which could have a decimal mark "
                "or a thousands separator. Give --decimal . or --decimal , to name the decimal "
                "mark.",
            )
        return "."


def usual_decimal(columns: Iterable[NumberColumn]) -> str | None:
    """The decimal mark that the columns which can be read in only one way agree on."""
    marks = {column.possible[0] for column in columns if len(column.possible) == 1}
    return marks.pop() if len(marks) == 1 else None


def as_numbers(table: Table, name: str, decimal: str | None) -> np.ndarray:
    column = table.cells[name]
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    if column.dtype == "str" and decimal != "," and table.delimiter != ";":
        try:
            values = pa.array(column).cast(pa.float64()).to_numpy(zero_copy_only=False)
            if not np.isinf(values).any():
                return values
        except pa.ArrowInvalid:
            pass
    return NumberColumn(table, name).values(decimal, None)


def as_whole_numbers(table: Table, name: str) -> pd.arrays.IntegerArray:
    column = table.cells[name]
    if pd.api.types.is_integer_dtype(column):
        numbers = pd.array(column)
        wrong = (numbers < 0).to_numpy(bool, na_value=False)
    elif isinstance(column.dtype, pd.CategoricalDtype) and _plain_digits(column.array):
        values = column.array.categories.astype(np.int32)
        return pd.array(per_row(column.array, values, 0))
    else:
        if pd.api.types.is_numeric_dtype(column):
            values = column.to_numpy(float, na_value=np.nan)
        else:
            written = NumberColumn(table, name)
            # 1,234 and 1.234 can only be a thousand and more here, and 1.000 is one of them.
            grouped_by_points = written.cells.categories.str.contains(r"\.\d{3}$").any()
            values = written.values(None, "," if grouped_by_points else ".")
        missing = np.isnan(values)
        wrong = ~missing & ~((values >= 0) & (values < 2**53) & (values == np.floor(values)))
        whole = np.where(missing | wrong, 0, values).astype(np.int64)
        numbers = pd.arrays.IntegerArray(whole, missing)
    if wrong.any():
        raise table.error(
            wrong, f"{name} is {first_value(column, wrong)}. Write a whole number, 0 or more."
        )
    return numbers


def _without_unit(texts: pa.Array) -> pa.Array:
    """A spreadsheet saves cells as it shows them: $1,200, 1.200 € or 12%. The unit is dropped."""
    numbers = texts.filter(pc.match_substring_regex(texts, "[0-9]"))
    unit = re.search("[$€£¥円%]", numbers[0].as_py()) if len(numbers) else None
    if unit and pc.all(pc.match_substring(numbers, unit[0])).as_py():
        return pc.replace_substring_regex(texts, f"^(-?)[{unit[0]}] ?| ?[{unit[0]}]$", r"\1")
    return texts


def _plain_digits(cells: pd.Categorical) -> bool:
    digits = cells.categories.astype("str").str.fullmatch("[0-9]{1,9}")
    return digits.all() and not cells.isna().any()


def _read(texts: pa.Array, decimal: str) -> np.ndarray:
    grouping = _GROUPING[decimal]
    valid = pc.match_substring_regex(texts, f"^{_pattern(decimal, grouping)}$")
    plain = pc.replace_substring_regex(pc.if_else(valid, texts, None), rf"[{grouping} '’]|^\+", "")
    return pc.replace_substring(plain, ",", ".").cast(pa.float64()).to_numpy(zero_copy_only=False)
