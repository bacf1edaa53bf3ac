"""The parts that a report is made of. The page and the exported files are two views of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure

from analysis.output.table import Table


@dataclass(frozen=True)
class Chart:
    name: str  # of its exported files
    title: str
    caption: str
    draw: Callable[[float], Figure]  # given the width in inches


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
