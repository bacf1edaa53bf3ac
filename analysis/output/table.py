"""A table, specified once: the terminal, the page, LaTeX and CSV are four views of it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from analysis.core.words import in_points

MISSING = "–"
MOST_ROWS = 240

Row = Mapping[Any, Any]
Cell = Callable[[Row], str]


@dataclass(frozen=True)
class Table:
    name: str  # of its exported files
    title: str
    caption: str
    data: pd.DataFrame  # exported whole and unrounded as CSV
    labels: Mapping[str, Cell]  # heading -> text, for the columns that are aligned left
    numbers: Mapping[str, Cell]
    folded: bool = False  # on the page
    most_rows: float = MOST_ROWS

    @cached_property
    def _columns(self) -> dict[str, list[str]]:
        """A long table keeps the first rows of each of its parts. Empty columns are left out."""
        shown = self.data
        if len(shown) > self.most_rows:
            parts = [name for name in ("by", "procedure", "cue", "level") if name in shown]
            groups = shown.groupby(parts or (lambda _: 0), dropna=False)
            shown = groups.head(max(1, int(self.most_rows // groups.ngroups)))
        rows = shown.to_dict("records")
        cells = {**self.labels, **self.numbers}
        columns = {heading: [cell(row) for row in rows] for heading, cell in cells.items()}
        return {heading: texts for heading, texts in columns.items() if set(texts) - {MISSING}}

    @property
    def headings(self) -> list[str]:
        return list(self._columns)

    @property
    def text_columns(self) -> int:
        return sum(heading in self.labels for heading in self._columns)

    @property
    def rows(self) -> list[list[str]]:
        return [list(row) for row in zip(*self._columns.values(), strict=True)]


def typeset(table: Table) -> list[list[str]]:
    """The rows, with true minus signs in the numbers. A terminal's font may have none."""
    names = table.text_columns
    return [[*row[:names], *(cell.replace("-", "−") for cell in row[names:])] for row in table.rows]


def _absent(value: object) -> bool:
    return value is None or value is pd.NA or (isinstance(value, float) and math.isnan(value))


def text(column: str) -> Cell:
    return lambda row: MISSING if _absent(row.get(column)) else str(row[column]) or MISSING


def number(column: str, style: str = ",.0f", missing: str = MISSING) -> Cell:
    return lambda row: missing if _absent(row.get(column)) else format(row[column], style)


def points(column: str) -> Cell:
    """A difference of two chances, with its sign."""
    return lambda row: (
        MISSING if _absent(row.get(column)) else in_points(row[column], row.get("numeric", False))
    )


def percent(column: str) -> Cell:
    return lambda row: MISSING if _absent(row.get(column)) else f"{100 * row[column]:z.1f}"


def span(cell: Callable[[str], Cell], low: str = "ci_low", high: str = "ci_high") -> Cell:
    return lambda row: " to ".join(dict.fromkeys(cell(end)(row) for end in (low, high)))


def p_value(column: str) -> Cell:
    exact = number(column, ".3f")
    return lambda row: "<0.001" if row[column] < 0.001 else exact(row)
