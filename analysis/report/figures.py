"""The report's figures. Each is drawn to a width, so that a phone gets its panels stacked."""

import math
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from analysis.report.style import COLOURS, INK, MUTED
from analysis.stability import LEVEL

WIDE, NARROW = 7.5, 3.7  # inches
MOST_NAMED = 60
MOST_NAMED_IN_MATRIX = 32
MOST_IN_MATRIX = 300
MOST_WITH_PERCENTAGES = 12

BLUE, ORANGE, GREY = COLOURS[0], COLOURS[2], "#cbd2d9"
_POINT: dict[str, Any] = {"marker": "o", "linestyle": "none", "color": BLUE, "zorder": 3}
_BESIDE: dict[str, Any] = _POINT | {"marker": "D", "color": INK, "markerfacecolor": "none"}
_BESIDE |= {"markersize": 4.5, "markeredgewidth": 0.7, "zorder": 4}
_DIFFERENT: dict[str, Any] = _POINT | {"marker": "s", "color": ORANGE}


def intervals(
    panels: Mapping[str, pd.DataFrame],
    width: float,
    *,
    axis: str,
    centre: float,
    legend: tuple[str, str],
) -> Figure:
    """Forest plots. Each table has `estimate`, `ci_low`, `ci_high` and `beside`, by row name."""
    names = list(next(iter(panels.values())).index)
    figure, axes = _rows_figure(list(panels), names, width, axis)
    crowded: dict[str, Any] = (
        {"rasterized": True, "markersize": 1.5} if len(names) > MOST_NAMED else {}
    )
    for ax, table in zip(axes, panels.values(), strict=True):
        y = np.arange(len(table))
        ax.axvline(centre, color=MUTED, linewidth=0.8)
        ax.hlines(
            y,
            table["ci_low"],
            table["ci_high"],
            color="#a6cee3" if crowded else BLUE,
            linewidth=0.5 if crowded else 1.4,
            rasterized=bool(crowded),
        )
        ax.plot(table["estimate"], y, **_POINT | crowded)
        if not crowded:
            ax.plot(table["beside"], y, **_BESIDE)
        _say_if_empty(ax, table["estimate"])
    handles = [Line2D([], [], label=legend[0], **_POINT | {"linestyle": "-"})]
    if not crowded and any(table["beside"].notna().any() for table in panels.values()):
        handles.append(Line2D([], [], label=legend[1], **_BESIDE))
    _legend(figure, handles, width)
    return figure


def bars(panels: Mapping[str, pd.Series], width: float, *, axis: str, same_scale: bool) -> Figure:
    names = list(next(iter(panels.values())).index)
    figure, axes = _rows_figure(list(panels), names, width, axis, same_scale=same_scale)
    for ax, values in zip(axes, panels.values(), strict=True):
        ax.axvline(0, color=MUTED, linewidth=0.8)
        if len(names) > MOST_NAMED:
            ax.hlines(range(len(names)), 0, values, color=BLUE, linewidth=0.5, rasterized=True)
        else:
            ax.barh(range(len(names)), values, height=0.65, color=BLUE)
        _say_if_empty(ax, values)
    return figure


def distances(panels: Mapping[str, pd.DataFrame], width: float) -> Figure:
    """Each table is one procedure's rows of `Stability.distances`."""
    methods = list(next(iter(panels.values()))["method"])
    figure, axes = _rows_figure(list(panels), methods, width, "Mean absolute difference")
    furthest = pd.concat(panels.values())[["distance", "noise_floor"]].max(axis=None)
    for ax, table in zip(axes, panels.values(), strict=True):
        y, differs = np.arange(len(table)), (table["p_value"] <= LEVEL).to_numpy()
        ax.barh(y, table["noise_floor"], height=0.6, color=GREY)
        ax.plot(table["distance"][~differs], y[~differs], clip_on=False, **_POINT)
        ax.plot(table["distance"][differs], y[differs], **_DIFFERENT)
        ax.set_xlim(0, 1.1 * furthest or 0.1)
        skills = ["–" if math.isnan(skill) else f"{skill:.3f}" for skill in table["held_out_skill"]]
        for row, skill in enumerate(skills):
            ax.text(1.02, row, skill, va="center", color=MUTED, transform=ax.get_yaxis_transform())
        ax.text(1.02, 1, "Skill", va="bottom", color=MUTED, transform=ax.transAxes)
    tested = pd.concat(panels.values())["p_value"].notna().any()
    handles = [
        Patch(color=GREY, label="Noise floor"),
        Line2D([], [], label="Distance", **_POINT),
        Line2D([], [], label=f"Distance beyond noise (p ≤ {LEVEL})", **_DIFFERENT),
    ]
    _legend(figure, handles if tested else handles[1:2], width)
    return figure


def heat_maps(matrices: Mapping[str, pd.DataFrame], order: Sequence[str], width: float) -> Figure:
    names = list(order[:: math.ceil(len(order) / MOST_IN_MATRIX)])
    named = len(names) <= MOST_NAMED_IN_MATRIX
    small = len(names) <= MOST_WITH_PERCENTAGES
    rows, columns = _grid(len(matrices), width, most=1 if named and not small else 3)
    labels = [f"{_short(name, width)}  {n}" for n, name in enumerate(names, 1)]
    margin = 0.4 + 0.06 * max(map(_display_width, labels)) * named
    side = min((width - margin) / columns, max(2.4, 0.3 * len(names)), 4.6)
    figure, axes = _figure(list(matrices), (rows, columns), (width, rows * (side + 0.4) + 0.7))
    colours = colormaps["RdBu"].with_extremes(bad=GREY)
    for ax, matrix in zip(axes, matrices.values(), strict=True):
        values = matrix.loc[names, names].to_numpy(copy=True)
        np.fill_diagonal(values, np.nan)
        edges = (0.5, len(names) + 0.5)
        image = ax.imshow(
            values, colours, vmin=0, vmax=1, interpolation="none", extent=(*edges, *edges[::-1])
        )
        ax.spines[:].set_visible(False)
        ax.tick_params(length=0, labelsize=8 if small else 6.5)
        places = range(1, len(names) + 1)
        ax.set_xticks(places[:: 1 if small else 2] if named else [])
        ax.set_yticks(places if named else [], labels if named else [])
        for row, column in np.argwhere(np.isfinite(values)) if small else ():
            chance = values[row, column]
            ax.text(
                *(column + 1, row + 1, f"{100 * chance:.0f}"),
                ha="center",
                va="center_baseline",
                size=min(8, 30 * side / len(names)),
                color="white" if abs(chance - 0.5) > 0.3 else INK,
                in_layout=False,
            )
    bar = figure.colorbar(
        image, ax=axes, location="bottom", aspect=40, fraction=0.1, shrink=0.6, pad=0.03
    )
    bar.set_ticks([0, 0.25, 0.5, 0.75, 1], labels=["0", "25", "50", "75", "100"])
    bar.set_label("Row preferred to column (%)")
    bar.ax.spines[:].set_visible(False)
    return figure


def label_as_simulated(figure: Figure) -> None:
    figure.suptitle("Simulated data", x=0.995, ha="right", size=8, color=MUTED)
    figure.set_figheight(figure.get_figheight() + 0.2)


def _grid(panels: int, width: float, most: int = 3) -> tuple[int, int]:
    most = 1 if width == NARROW else 4 if panels == 4 and most > 1 else most
    rows = math.ceil(panels / most)
    return rows, math.ceil(panels / rows)


def _figure(
    titles: Sequence[str], grid: tuple[int, int], size: tuple[float, float], sharex: bool = False
) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=size)
    axes = list(figure.subplots(*grid, sharex=sharex, sharey=True, squeeze=False).flat)
    for ax in axes[len(titles) :]:
        ax.remove()
    for ax, title in zip(axes, titles, strict=False):
        lines = [_short(line, 2 * size[0] / grid[1]) for line in title.split("\n")]
        ax.set_title("\n".join(lines), size=9)
    return figure, axes[: len(titles)]


def _rows_figure(
    titles: Sequence[str], names: Sequence[str], width: float, axis: str, same_scale: bool = True
) -> tuple[Figure, list[Axes]]:
    """Panels that share one list of names, read from the top down."""
    named = len(names) <= MOST_NAMED
    rows, columns = _grid(len(titles), width)
    lines = max(name.count("\n") for name in names) > 0 and len(titles) == 1
    height = (0.36 if lines else 0.22 if len(names) <= 20 else 0.145) * len(names) if named else 2.8
    size = width, rows * (height + 0.65) + 0.45
    figure, axes = _figure(titles, (rows, columns), size, same_scale)
    for position, ax in enumerate(axes):
        ax.xaxis.set_major_locator(
            MaxNLocator(4 if len(titles) > 1 or width == NARROW else 8, steps=[1, 2, 5, 10])
        )
        ax.tick_params(axis="x", labelbottom=True, labelsize=8)
        ax.tick_params(axis="y", length=0, labelsize=9 if len(names) <= 20 else 7.5)
        ax.spines["left"].set_visible(False)
        ax.grid(axis="x")
        if not named and position % columns == 0:
            ax.set_ylabel(f"{len(names):,} items, most preferred first")
    if named:
        labels = [
            "\n".join(_short(line, width) for line in name.split("\n")[:2])
            if lines
            else _short(name, width)
            for name in names
        ]
        axes[0].set_yticks(range(len(names)), labels)
    else:
        axes[0].set_yticks([])
    axes[0].set_ylim(len(names) - 0.4, -0.6)
    if columns == 1:
        axes[-1].set_xlabel(axis)
    else:
        figure.supxlabel(axis, size=9)
    return figure, axes


def _legend(figure: Figure, handles: Sequence[Any], width: float) -> None:
    columns = 1 if width == NARROW else len(handles)
    figure.legend(handles=handles, loc="outside upper left", ncols=columns, fontsize=8)
    figure.set_figheight(figure.get_figheight() + 0.17 * (len(handles) // columns - 1))


def _say_if_empty(ax: Axes, values: pd.Series) -> None:
    if values.isna().all():
        backing = {"facecolor": "white", "linewidth": 0}
        ax.text(
            0.5, 0.5, "No estimate", ha="center", color=MUTED, bbox=backing, transform=ax.transAxes
        )


def _short(name: str, inches: float) -> str:
    """A name on one line, cut in the middle to its share of the figure; tables have it whole."""
    text = "".join(character if character.isprintable() else " " for character in name)
    room = int(5 * inches)
    if _display_width(text) <= room:
        return text
    start = sum(used <= room - 7 for used in accumulate(map(_display_width, text)))
    end = sum(used <= 6 for used in accumulate(map(_display_width, reversed(text))))
    return f"{text[:start]}…{text[-end:]}"


def _display_width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
