"""The frames that figures are drawn in: a grid of titled panels, and names that fit."""

import math
import textwrap
import unicodedata
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextToPath
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from analysis.output.style import MUTED

# Widths in inches. The narrow one is for phones, where panels are stacked.
WIDE, NARROW = 7.5, 3.7
# The room between panels, for a line of text, and for the numbers under a panel.
GAP, LINE, TICKS = 0.22, 0.16, 0.3
CHARACTERS_AN_INCH = 14
MOST_WITH_ROOM = 20
MOST_NAMED = 60


def columns_for(panels: int, width: float, most: int = 3) -> int:
    """So that the rows are as evenly filled as they can be."""
    rows = math.ceil(panels / (1 if width == NARROW else most))
    return math.ceil(panels / rows)


@dataclass(frozen=True)
class Frame:
    """Panels of one size in a grid, placed by measure in inches.

    Matplotlib's own layout measures every text several times, which for a few dozen items would
    take most of the report's time. So would a tick for each name.
    """

    titles: Sequence[str]
    width: float
    columns: int
    labels: Sequence[str]  # the rows' names, beside each panel of the first column
    label_size: float

    @cached_property
    def margin(self) -> float:
        """The room that the names take."""
        lines = sorted({line for label in self.labels for line in label.split("\n")})
        font = FontProperties(size=self.label_size)
        measure = TextToPath().get_text_width_height_descent
        with warnings.catch_warnings(
            action="ignore"
        ):  # a missing glyph is told of when it is drawn
            widths = [
                measure(line, font, False)[0] for line in sorted(lines, key=_display_width)[-8:]
            ]
        return 0.2 + 1.05 * max(widths, default=12) / 72

    @property
    def panel_width(self) -> float:
        return (self.width - self.margin) / self.columns - GAP

    def draw(
        self, height: float, legend: Sequence[Artist], foot: float, square: bool = False
    ) -> tuple[Figure, list[Axes]]:
        """`height` is each panel's, and `foot` the room below them all."""
        titles = [fit(title, 1.05 * self.panel_width + GAP) for title in self.titles]
        title = 0.08 + LINE * max(len(each.splitlines()) for each in titles)
        keys = 1 if self.width == NARROW else max(len(legend), 1)
        head = 0.08 + (LINE + 0.03) * len(legend) / keys
        step = title + height + TICKS
        total = head + step * math.ceil(len(titles) / self.columns) + foot
        figure, axes = Figure(figsize=(self.width, total)), []
        for place, text in enumerate(titles):
            row, column = divmod(place, self.columns)
            left = self.margin + column * (self.panel_width + GAP)
            bottom = total - head - (row + 1) * step + TICKS
            across = (height if square else self.panel_width) / self.width
            ax = figure.add_axes((left / self.width, bottom / total, across, height / total))
            ax.set_title(text, size=9, y=1, pad=4)
            ax.set_yticks([])
            if column == 0:
                self._name_rows(figure, ax)
            axes.append(ax)
        if legend:
            figure.legend(
                handles=legend, loc="upper left", ncols=keys, fontsize=8, borderaxespad=0.3
            )
        return figure, axes

    def _name_rows(self, figure: Figure, ax: Axes) -> None:
        beside = offset_copy(ax.get_yaxis_transform(), figure, x=-4, units="points")
        for row, label in enumerate(self.labels):
            ax.text(0, row, label, transform=beside, ha="right", va="center", size=self.label_size)


def named_rows(
    titles: Sequence[str], names: Sequence[str], width: float, axis: str, legend: Sequence[Artist]
) -> tuple[Figure, list[Axes]]:
    """Panels that share one list of names, read from the top down."""
    roomy, named = len(names) <= MOST_WITH_ROOM, len(names) <= MOST_NAMED
    labels = name_labels(names, width, lines=1 + roomy) if named else []
    row_height = (0.24 if roomy else 0.145) + 0.12 * any("\n" in label for label in labels)
    frame = Frame(titles, width, columns_for(len(titles), width), labels, 9 if roomy else 7.5)
    figure, axes = frame.draw(row_height * len(names) if named else 2.8, legend, foot=0.25)
    for position, ax in enumerate(axes):
        ticks = max(4, int(1.5 * frame.panel_width))
        ax.xaxis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 2.5, 5, 10]))
        ax.tick_params(axis="x", labelsize=8)
        ax.spines["left"].set_visible(False)
        ax.grid(axis="x")
        ax.set_ylim(len(names) - 0.4, -0.6)
        if not named and position % frame.columns == 0:
            ax.set_ylabel(f"{len(names):,} items, most preferred first")
    middle = 0.5 + (frame.margin - GAP) / width / 2 * (width == WIDE)
    figure.text(middle, 0.1 / figure.get_figheight(), axis, ha="center", size=9)
    return figure, axes


def share_scale(axes: Sequence[Axes]) -> None:
    lows, highs = zip(*(ax.get_xlim() for ax in axes), strict=True)
    for ax in axes:
        ax.set_xlim(min(lows), max(highs))


def label_as_simulated(figure: Figure) -> None:
    figure.text(0.005, 0.05 / figure.get_figheight(), "Simulated data", size=8, color=MUTED)


def name_labels(names: Sequence[str], width: float, lines: int) -> list[str]:
    """If shortening makes two names alike, all are numbered by their place."""
    labels = [fit(name, 0.36 * width, lines) for name in names]
    if len(set(labels)) == len(labels):
        return labels
    return [fit(f"{place}. {name}", 0.36 * width, lines) for place, name in enumerate(names, 1)]


def fit(text: str, inches: float, lines: int = 2) -> str:
    """Wrapped between words, and cut at the end if still too long. Tables have names whole."""
    printable = "".join(each if each.isprintable() or each == "\n" else " " for each in text)
    # Room is in narrow characters, and a name in Japanese has fewer of them.
    room = max(12, int(CHARACTERS_AN_INCH * inches)) * len(text) // max(_display_width(text), 1)
    given = printable.split("\n", lines - 1)
    return "\n".join(_wrapped(part, max(room, 4), lines // len(given)) for part in given)


def _wrapped(text: str, room: int, lines: int) -> str:
    *first, last = textwrap.wrap(text, room)[:lines] or [""]
    rest = " ".join(text.split())
    for line in first:
        rest = rest.removeprefix(line).lstrip()
    if len(rest) > room:
        # A cut between words is easier to read, unless it throws away most of the line.
        last = (last if len(last) > 0.6 * room else rest)[: room - 1].rstrip() + "…"
    return "\n".join([*first, last])


def _display_width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
