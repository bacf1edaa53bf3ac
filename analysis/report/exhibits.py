"""The parts that a report is made of. The page and the exported files are two views of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

MOST_ROWS = 240

Cell = Callable[[Mapping[Any, Any]], str]


@dataclass(frozen=True)
class Chart:
    name: str  # of its exported files
    title: str
    caption: str
    draw: Callable[[float], Figure]  # given the width in inches


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    caption: str
    data: pd.DataFrame  # exported whole and unrounded as CSV
    labels: Mapping[str, Cell]  # heading -> text, for the columns that are aligned left
    numbers: Mapping[str, Cell]
    folded: bool = False

    @property
    def headings(self) -> list[str]:
        return [*self.labels, *self.numbers]

    @property
    def rows(self) -> list[list[str]]:
        """A long table keeps the first rows of each of its procedures and cues."""
        shown = self.data
        if len(shown) > MOST_ROWS:
            groups = shown.groupby([name for name in ("procedure", "cue") if name in shown])
            shown = groups.head(max(1, MOST_ROWS // groups.ngroups))
        cells = [*self.labels.values(), *self.numbers.values()]
        return [[cell(row) for cell in cells] for row in shown.to_dict("records")]


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    paragraphs: Sequence[str]
    parts: Sequence[Chart | Table | None]
    notes: Sequence[str] = ()

    @property
    def exhibits(self) -> list[Chart | Table]:
        """The parts that have something to show."""
        return [
            part
            for part in self.parts
            if isinstance(part, Chart) or (part is not None and not part.data.empty)
        ]
