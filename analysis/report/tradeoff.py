"""What closing the gap costs in accuracy and in equalized odds, with a line for each method."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.core.notes import SOLE_PROCEDURE
from analysis.learners.findings import NAMES
from analysis.output.style import COLOURS, MARKERS, MUTED, figure_style, save_figure

# Colour and marker. A baseline without the sensitive column is the hollow twin of the one with it,
# and larger, since the two often coincide.
_LOOKS = {"pr": 0, "parity": 1, "uh": 2, "cv2nb": 3, "nb": 4, "lr": 6}
_MEASURES = {
    "accuracy": "Accuracy (higher is better)",
    "equalized_odds": "Equalized-odds difference (lower is better)",
}
_LEAST_SPAN = 0.02


def draw_tradeoff(summaries: Sequence[dict[str, Any]], path: Path, simulated: bool) -> None:
    """A row of two panels for each summary of a sweep."""
    with figure_style():
        figure = Figure(figsize=(9, 1.4 + 3.3 * len(summaries)), layout="constrained")
        panels = figure.subplots(len(summaries), len(_MEASURES), squeeze=False)
        for summary, row in zip(summaries, panels, strict=True):
            for measure, axes in zip(_MEASURES, row, strict=True):
                _draw_panel(axes, summary, measure)
            if summary["procedure"] not in (None, SOLE_PROCEDURE):
                row[0].set_title(summary["procedure"])
        handles, labels = figure.axes[0].get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside lower center", ncols=2)
        title = "What closing the gap costs, on held-out folds"
        figure.suptitle(title + " (simulated data)" * simulated, fontsize="large")
    save_figure(figure, path)


def _draw_panel(axes: Axes, summary: dict[str, Any], measure: str) -> None:
    axes.axvline(
        abs(summary["gap_before"]), color=MUTED, linestyle=":", label="The gap in the labels"
    )
    for method, rows in pd.DataFrame(summary["rows"]).groupby("method", sort=False):
        look, gaps = _LOOKS[method.removesuffix("ns")], rows["cv_score"].abs()
        axes.plot(
            gaps,
            rows[measure],
            color=COLOURS[look],
            marker=MARKERS[look],
            markerfacecolor="none" if method.endswith("ns") else COLOURS[look],
            markersize=11 if method.endswith("ns") else 7,
            zorder=2 if len(rows) > 1 else 3,
            linestyle="-" if len(rows) > 1 else "none",
            label=_legend_entry(method, rows["eta"].dropna()),
            clip_on=False,
        )
        if method == "pr" and len(rows) > 1:
            first = gaps.iloc[0], rows[measure].iloc[0]
            text = f"η = {rows['eta'].iloc[0]:g}"
            axes.annotate(text, first, (8, -3), textcoords="offset points", color=COLOURS[look])
    axes.margins(x=0.14, y=0.08)  # room for that label
    axes.set_xlim(left=0)
    # An axis that spans a fraction of a point would make noise look like a finding.
    bottom, top = axes.get_ylim()
    padding = max(_LEAST_SPAN - (top - bottom), 0) / 2
    axes.set_ylim(bottom - padding, top + padding)
    axes.set(xlabel="Gap in positive decisions (|CV score|)", ylabel=_MEASURES[measure])
    axes.grid()


def _legend_entry(method: str, etas: pd.Series) -> str:
    ends = dict.fromkeys(f"{eta:g}" for eta in [*etas[:1], *etas[-1:]])
    return f"{method}: {NAMES[method]}" + f", η = {' to '.join(ends)}" * bool(ends)
