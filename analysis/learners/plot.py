"""Accuracy against fairness: a panel for each summary of a sweep, and a line for each method."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.output.style import COLOURS, MARKERS, MUTED, figure_style, save_figure

# Colour and marker. A baseline without the sensitive column is the hollow twin of the one with it.
_LOOKS = {"pr": 0, "parity": 1, "uh": 2, "cv2nb": 3, "nb": 4, "lr": 6}
_PANELS_ACROSS = 3
_LEAST_SPAN = 0.02


def draw_tradeoff(summaries: Sequence[dict[str, Any]], path: Path, simulated: bool) -> None:
    across = min(len(summaries), _PANELS_ACROSS)
    down = -(-len(summaries) // across)
    with figure_style():
        figure = Figure(figsize=(2.6 + 3.6 * across, 4 * down))
        for number, summary in enumerate(summaries, start=1):
            _draw_panel(figure.add_subplot(down, across, number), summary)
        figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center")
        title = "Held-out accuracy against the gap: the top left is best"
        figure.suptitle(title + " (simulated data)" * simulated, fontsize="large")
    save_figure(figure, path)


def _draw_panel(axes: Axes, summary: dict[str, Any]) -> None:
    axes.axvline(abs(summary["gap_before"]), color=MUTED, linestyle=":", label="gap in the labels")
    for method, rows in pd.DataFrame(summary["rows"]).groupby("method", sort=False):
        look, gaps = _LOOKS[method.removesuffix("ns")], rows["cv_score"].abs()
        axes.plot(
            gaps,
            rows["accuracy"],
            color=COLOURS[look],
            marker=MARKERS[look],
            markerfacecolor="none" if method.endswith("ns") else COLOURS[look],
            markersize=7,
            zorder=2 if len(rows) > 1 else 3,
            linestyle="-" if len(rows) > 1 else "none",
            label=_legend_entry(method, rows["eta"].dropna()),
            clip_on=False,
        )
        if method == "pr" and len(rows) > 1:
            first = gaps.iloc[0], rows["accuracy"].iloc[0]
            text = f"η = {rows['eta'].iloc[0]:g}"
            axes.annotate(text, first, (4, -13), textcoords="offset points", color=COLOURS[look])
    axes.set_xlim(left=0)
    # An axis that spans a fraction of a point would make noise look like a finding.
    bottom, top = axes.get_ylim()
    padding = max(_LEAST_SPAN - (top - bottom), 0) / 2
    axes.set_ylim(bottom - padding, top + padding)
    axes.set(xlabel="Gap in positive decisions (|CV score|)", ylabel="Accuracy")
    axes.set_title(summary["procedure"] or "")
    axes.grid()


def _legend_entry(method: str, etas: pd.Series) -> str:
    ends = dict.fromkeys(f"{eta:g}" for eta in [*etas[:1], *etas[-1:]])
    return f"{method}, η = {' to '.join(ends)}" if ends else method
