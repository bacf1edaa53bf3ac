"""The frames that figures are drawn in: a grid of titled panels, and names that fit."""

import math
import textwrap
import unicodedata
from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analysis.output.style import MUTED

# Widths in inches. The narrow one is for phones, where panels are stacked.
WIDE, NARROW = 7.5, 3.7
CHARACTERS_AN_INCH = 14
MOST_WITH_ROOM = 20
MOST_NAMED = 60


def grid(panels: int, width: float, most: int = 3) -> tuple[int, int]:
    """Rows and columns, as evenly filled as they can be."""
    rows = math.ceil(panels / (1 if width == NARROW else most))
    return rows, math.ceil(panels / rows)


def titled_panels(
    titles: Sequence[str],
    shape: tuple[int, int],
    size: tuple[float, float],
    margin: float,
    sharex: bool = False,
) -> tuple[Figure, list[Axes]]:
    """`margin` is the width that the names on the left will take."""
    figure = Figure(figsize=size)
    axes = list(figure.subplots(*shape, sharex=sharex, sharey=True, squeeze=False).flat)
    for ax in axes[len(titles) :]:
        ax.remove()
    for ax, title in zip(axes, titles, strict=False):
        ax.set_title(fit(title, (size[0] - margin) / shape[1]), size=9)
    return figure, axes[: len(titles)]


def named_rows(
    titles: Sequence[str], names: Sequence[str], width: float, axis: str, same_scale: bool = True
) -> tuple[Figure, list[Axes]]:
    """Panels that share one list of names, read from the top down."""
    roomy, named = len(names) <= MOST_WITH_ROOM, len(names) <= MOST_NAMED
    labels = name_labels(names, width, lines=1 + roomy) if named else []
    row_height = (0.24 if roomy else 0.145) + 0.12 * any("\n" in label for label in labels)
    height = row_height * len(names) if named else 2.8
    rows, columns = grid(len(titles), width)
    size = width, rows * (height + 0.65) + 0.45
    margin = margin_for(labels) * (1 if roomy else 0.8)
    figure, axes = titled_panels(titles, (rows, columns), size, margin, same_scale)
    ticks = max(4, int(1.5 * (width - margin) / columns))
    for position, ax in enumerate(axes):
        ax.xaxis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 2.5, 5, 10]))
        ax.tick_params(axis="x", labelbottom=True, labelsize=8)
        ax.tick_params(axis="y", length=0, labelsize=9 if roomy else 7.5)
        ax.spines["left"].set_visible(False)
        ax.grid(axis="x")
        if not named and position % columns == 0:
            ax.set_ylabel(f"{len(names):,} items, most preferred first")
    axes[0].set_yticks(range(len(labels)), labels)
    axes[0].set_ylim(len(names) - 0.4, -0.6)
    if columns == 1 and width == WIDE:
        axes[-1].set_xlabel(axis)
    else:
        figure.supxlabel(axis, size=9)
    return figure, axes


def add_legend(figure: Figure, handles: Sequence[Artist], width: float) -> None:
    columns = 1 if width == NARROW else len(handles)
    figure.legend(handles=handles, loc="outside upper left", ncols=columns, fontsize=8)
    figure.set_figheight(figure.get_figheight() + 0.17 * (len(handles) // columns - 1))


def label_as_simulated(figure: Figure) -> None:
    figure.suptitle("Simulated data", x=0.995, ha="right", size=8, color=MUTED)
    figure.set_figheight(figure.get_figheight() + 0.2)


def name_labels(names: Sequence[str], width: float, lines: int) -> list[str]:
    """If shortening makes two names alike, all are numbered by their place."""
    labels = [fit(name, 0.36 * width, lines) for name in names]
    if len(set(labels)) == len(labels):
        return labels
    return [fit(f"{place}. {name}", 0.36 * width, lines) for place, name in enumerate(names, 1)]


def margin_for(labels: Sequence[str]) -> float:
    lines = [line for label in labels for line in label.split("\n")]
    return 0.3 + max(map(_display_width, lines), default=0) / CHARACTERS_AN_INCH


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
