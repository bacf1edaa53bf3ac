"""The four kinds of figure in the report. Each takes its panels by title, and a width."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from analysis.debiasing.findings import DIFFER
from analysis.output.style import COLOURS, INK, MUTED
from analysis.report.panels import (
    MOST_NAMED,
    MOST_WITH_ROOM,
    Frame,
    columns_for,
    fit,
    name_labels,
    named_rows,
    share_scale,
)

MOST_WITH_PERCENTAGES = 12
MOST_NAMED_IN_MATRIX = 32
MOST_IN_MATRIX = 300

Style = dict[str, Any]

BLUE, PALE_BLUE, ORANGE, GREY = COLOURS[0], "#a6cee3", COLOURS[2], "#cbd2d9"
_POINT: Style = {"marker": "o", "linestyle": "none", "color": BLUE, "zorder": 3}
_NO_INTERVAL: Style = _POINT | {"marker": "x", "color": MUTED}
_DIFFERENT: Style = _POINT | {"marker": "s", "color": ORANGE}
_BESIDE: Style = _POINT | {
    "marker": "D",
    "markersize": 3.5,
    "color": INK,
    "markerfacecolor": "none",
}
_CROWDED: Style = {"markersize": 1.5, "rasterized": True}


class Legend(NamedTuple):
    """What a forest plot's marks stand for."""

    point: str
    clear: str = ""
    beside: str = ""


def intervals(
    panels: Mapping[str, pd.DataFrame],
    width: float,
    *,
    axis: str,
    centre: float,
    legend: Legend,
) -> Figure:
    """Forest plots. Each table has `estimate`, `ci_low`, `ci_high`, `clear` and `beside`."""
    names = list(next(iter(panels.values())).index)
    y, crowded = np.arange(len(names)), len(names) > MOST_NAMED
    rows = pd.concat(panels.values())
    keys: list[tuple[bool, str, Style]] = [
        (rows["ci_low"].notna().any(), legend.point, _POINT | {"linestyle": "-"}),
        (rows["clear"].any(), legend.clear, _DIFFERENT | {"linestyle": "-"}),
        ((rows["estimate"].notna() & rows["ci_low"].isna()).any(), "No interval", _NO_INTERVAL),
        (rows["beside"].notna().any() and not crowded, legend.beside, _BESIDE),
    ]
    handles = [Line2D([], [], label=label, **style) for drawn, label, style in keys if drawn]
    figure, axes = named_rows(list(panels), names, width, axis, handles)
    size = _CROWDED if crowded else {}
    for ax, table in zip(axes, panels.values(), strict=True):
        bare = table["ci_low"].isna()
        ax.axvline(centre, color=MUTED, linewidth=0.8, zorder=2.5)
        colours = np.where(table["clear"], ORANGE, PALE_BLUE if crowded else BLUE).tolist()
        ax.hlines(y, table["ci_low"], table["ci_high"], colours, linewidth=1.4, rasterized=crowded)
        ax.plot(table["estimate"].mask(bare | table["clear"]), y, **_POINT | size)
        ax.plot(table["estimate"].where(table["clear"]), y, **_DIFFERENT | size)
        ax.plot(table["estimate"].where(bare), y, **_NO_INTERVAL | size)
        if not crowded:
            below = 0.3 if len(names) <= MOST_WITH_ROOM else 0
            ax.plot(table["beside"], y + below, markeredgewidth=0.7, **_BESIDE)
        _say_if_empty(ax, table["estimate"])
    share_scale(axes)
    return figure


def bars(panels: Mapping[str, pd.Series], width: float, *, axis: str, same_scale: bool) -> Figure:
    names = list(next(iter(panels.values())).index)
    figure, axes = named_rows(list(panels), names, width, axis, [])
    for ax, values in zip(axes, panels.values(), strict=True):
        ax.axvline(0, color=MUTED, linewidth=0.8)
        if len(names) > MOST_NAMED:
            ax.hlines(range(len(names)), 0, values, color=BLUE, linewidth=0.5, rasterized=True)
        else:
            thickness = 11 if len(names) <= MOST_WITH_ROOM else 7
            ax.hlines(range(len(names)), 0, values, color=BLUE, linewidth=thickness)
            for row in np.flatnonzero(values.isna()).tolist() if values.notna().any() else ():
                ax.text(0, row, " no estimate", va="center", size=7, color=MUTED, clip_on=True)
        _say_if_empty(ax, values)
    if same_scale:
        share_scale(axes)
    return figure


def distances(panels: Mapping[str, pd.DataFrame], reference: str, width: float) -> Figure:
    """Each table is one procedure's rows of `Stability.distances`."""
    rows = pd.concat(panels.values())
    methods = list(rows["method"].unique())
    handles = [
        Line2D([], [], label="Distance", **_POINT),
        Line2D([], [], label="Clearly beyond noise", **_DIFFERENT),
        Patch(color=GREY, label="Noise floor"),
    ]
    legend = handles if rows["p_value"].notna().any() else handles[:1]
    axis = f"Distance from {fit(reference, 0.45 * width, lines=1)}, in points"
    figure, axes = named_rows(list(panels), methods, width, axis, legend)
    y = np.arange(len(methods))
    for ax, table in zip(axes, panels.values(), strict=True):
        differs = table["outcome"] == DIFFER
        ax.barh(y, table["noise_floor"], height=0.6, color=GREY)
        ax.plot(table["distance"].mask(differs), y, **_POINT)
        ax.plot(table["distance"].where(differs), y, **_DIFFERENT)
        ax.set_xlim(0, 1.1 * rows[["distance", "noise_floor"]].max(axis=None) or 0.1)
    return figure


def heat_maps(panels: Mapping[str, pd.DataFrame], order: Mapping[str, str], width: float) -> Figure:
    """`order` gives each item's label, in the order of the rows."""
    names = list(order)[:: math.ceil(len(order) / MOST_IN_MATRIX)]
    small, named = len(names) <= MOST_WITH_PERCENTAGES, len(names) <= MOST_NAMED_IN_MATRIX
    places = range(1, len(names) + 1) if named else range(0)
    short = name_labels([order[name] for name in names], width, lines=1)
    labels = [f"{name} ({n})" for n, name in zip(places, short, strict=False)]
    frame = Frame(list(panels), width, 1, labels, 8 if small else 6.5)
    most = int((width - frame.margin) / 1.7) if small else 1 if named else 3
    frame = replace(frame, columns=columns_for(len(panels), width, max(most, 1)))
    side = min(frame.panel_width, max(1.8, 0.3 * len(names)), 4.6)
    if named:
        frame = replace(frame, label_size=min(frame.label_size, 62 * side / len(names)))
    figure, axes = frame.draw(side, [], foot=0.6, square=True)
    colours = colormaps["RdBu"].with_extremes(bad=GREY)
    numbered = places[:: 1 if small else 3]
    for ax, matrix in zip(axes, panels.values(), strict=True):
        values = matrix.loc[names, names].to_numpy(copy=True)
        np.fill_diagonal(values, np.nan)
        image = ax.imshow(values, colours, vmin=0, vmax=1, interpolation="none", aspect="auto")
        ax.spines[:].set_visible(False)
        ax.tick_params(length=0, labelsize=frame.label_size)
        ax.set_xticks([place - 1 for place in numbered], map(str, numbered))
        if small:
            _write_percentages(ax, values, size=min(8, 30 * side / len(names)))
    if not named:
        axes[0].set_ylabel(f"{len(order):,} items, best first")
    total = figure.get_figheight()
    bar = figure.colorbar(
        image, figure.add_axes((0.25, 0.45 / total, 0.5, 0.1 / total)), location="bottom"
    )
    bar.set_ticks([0, 0.25, 0.5, 0.75, 1], labels=["0", "25", "50", "75", "100"])
    bar.set_label("Row preferred to column (%)")
    bar.ax.spines[:].set_visible(False)
    return figure


def _write_percentages(ax: Axes, chances: np.ndarray, size: float) -> None:
    style: Style = {"ha": "center", "va": "center", "size": size}
    for row, column in np.argwhere(np.isfinite(chances)):
        chance = chances[row, column]
        colour = "white" if abs(chance - 0.5) > 0.295 else INK
        ax.text(column, row, f"{100 * chance:.0f}", color=colour, **style)


def _say_if_empty(ax: Axes, values: pd.Series) -> None:
    if values.isna().all():
        style: Style = {"ha": "center", "bbox": {"facecolor": "white", "linewidth": 0}}
        ax.text(0.5, 0.5, "No estimate", color=MUTED, transform=ax.transAxes, **style)
