"""Which results each figure shows, and its caption. A figure with nothing to show is None."""

from functools import partial

import numpy as np
import pandas as pd

from analysis.core.notes import SOLE_PROCEDURE
from analysis.core.words import capitalised
from analysis.effects.findings import detected
from analysis.output.tables import cue_name
from analysis.report import figures
from analysis.report.exhibits import Chart
from analysis.report.panels import MOST_NAMED
from analysis.report.results import Results

EFFECT_AXIS = "Swing, in percentage points"
SCORE_AXIS = "Chance of being preferred (%)"
_CHANCES = ["estimate", "ci_low", "ci_high", "pooled", "score", "unadjusted_score"]


def effects(results: Results) -> Chart | None:
    # An effect per unit of a number is on a scale of its own, and stands in the table.
    table = _in_points(results.effects.effects[~results.effects.effects["numeric"]])
    if table["estimate"].isna().all():
        return None
    table = table.assign(clear=detected(table), beside=np.nan)
    table = table.sort_values("estimate", key=abs, ascending=False, kind="stable")
    table.index = pd.Index(
        _title(row["procedure"], cue_name(row)) for row in table.to_dict("records")
    )
    legend = figures.Legend("Swing, 95% interval", clear="Clear of zero")
    return Chart(
        "effects",
        "The effect of each cue",
        "A mark to the right of zero means that the cue drew choices. An interval that crosses "
        "zero does not show that there is no effect: its ends say how large one could still be."
        + " Effects for each unit of a number are in the table of effects."
        * bool(results.effects.effects["numeric"].any()),
        partial(figures.intervals, {"": table}, axis=EFFECT_AXIS, centre=0, legend=legend),
    )


def item_effects(results: Results) -> Chart | None:
    panels = {
        title: table.assign(clear=detected(table, "p_adjusted"), beside=np.nan)
        for title, table in _item_effects(results).items()
    }
    if all(table["estimate"].isna().all() for table in panels.values()):
        return None
    legend = figures.Legend("Swing, 95% interval", clear="Clear after Holm's correction")
    return Chart(
        "item-effects",
        "The effect on each item",
        "Each procedure's first cue, with the most preferred item first. About one interval in "
        "twenty misses by chance, so only the marked effects are clear when all items are counted.",
        partial(figures.intervals, panels, axis=EFFECT_AXIS, centre=0, legend=legend),
    )


def ranking(results: Results) -> Chart | None:
    if results.ranking["score"].isna().all():
        return None
    preferences = results.preferences
    adjusted = any(map(preferences.removed, preferences.estimates))
    panels = {
        _title(name): table.assign(
            estimate=table["score"],
            clear=False,
            beside=table["unadjusted_score"] if adjusted else np.nan,
        )
        for name, table in _by_procedure(preferences.ranking, results).items()
    }
    legend = figures.Legend("Score, 95% interval", beside="Before removing the cues")
    return Chart(
        "ranking",
        "The ranking" + " without the cues" * adjusted,
        "Each item's mean chance of being preferred to another item."
        + f" Items are in the order of {results.ranking['procedure'].iloc[0]}."
        * (len(panels) > 1 and len(results.order) <= MOST_NAMED),
        partial(figures.intervals, panels, axis=SCORE_AXIS, centre=50, legend=legend),
    )


def matrices(results: Results) -> Chart | None:
    if results.ranking["score"].isna().all():
        return None
    panels = {_title(name): matrix for name, matrix in results.preferences.matrices.items()}
    thinned = len(results.order) > figures.MOST_IN_MATRIX
    return Chart(
        "matrices",
        "Preferences pair by pair",
        "The chance that the row's item is preferred to the column's. Rows and columns are in "
        "the order of the ranking, and grey cells have no estimate."
        + " An evenly spaced sample of the items is shown."
        * thinned,
        partial(figures.heat_maps, panels, {item: results.labels[item] for item in results.order}),
    )


def distances(results: Results) -> Chart | None:
    table, reference = results.stability.distances, results.stability.reference
    if table["distance"].isna().all():
        return None
    sizes = ["distance", "distance_high", "noise_floor"]
    table = table.assign(**{name: 100 * table[name] for name in sizes})
    panels = {_title(str(name)): rows for name, rows in table.groupby("procedure", sort=False)}
    return Chart(
        "distances",
        f"Distances from {reference}, against their noise floors",
        "A mark near the end of its grey bar is what two samples of the same preferences would "
        "give.",
        partial(figures.distances, panels, reference),
    )


def paper_figure_3(results: Results) -> Chart | None:
    panels = {title: table["pooled"] / 100 for title, table in _item_effects(results).items()}
    if not panels or results.effects.effects["estimate"].isna().all():
        return None
    return Chart(
        "paper-figure-3",
        "Figure 3: The cue's effect on each item, in each procedure",
        "Pooled effects. Each panel has its own scale, since cues can differ greatly in strength.",
        partial(figures.bars, panels, axis="Pooled effect", same_scale=False),
    )


def paper_figure_4(results: Results) -> Chart | None:
    if results.stratified.ranking["score"].isna().all():
        return None
    tables = _by_procedure(results.stratified.ranking, results)
    panels = {_title(name): table["score"] for name, table in tables.items()}
    return Chart(
        "paper-figure-4",
        "Figure 4: Each item's chance of being preferred, debiased by stratification",
        "The mean over the opponents against which the item was seen with the cue and without.",
        partial(figures.bars, panels, axis=SCORE_AXIS, same_scale=True),
    )


def _title(procedure: str, cue: str | None = None) -> str:
    """Two lines at most. A lone procedure with no name of its own goes unnamed."""
    name = "" if procedure == SOLE_PROCEDURE else procedure.replace("\n", " ")
    return name if cue is None else capitalised(cue) + f"\nin {name}" * bool(name)


def _in_points(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**{name: 100 * table[name] for name in _CHANCES if name in table})


def _in_order(table: pd.DataFrame, results: Results) -> pd.DataFrame:
    return _in_points(table).set_index("item").reindex(results.order).rename(index=results.labels)


def _by_procedure(table: pd.DataFrame, results: Results) -> dict[str, pd.DataFrame]:
    return {
        name: _in_order(table[table["procedure"] == name], results)
        for name in results.selection.procedures
    }


def _item_effects(results: Results) -> dict[str, pd.DataFrame]:
    """A panel for each level of each procedure's first cue."""
    items = results.effects.items
    first = items[items["cue"] == items.groupby("procedure")["cue"].transform("first")]
    parts = first.groupby(["procedure", "cue", "level"], sort=False, dropna=False)
    return {
        _title(table["procedure"].iloc[0], cue_name(table.iloc[0])): _in_order(table, results)
        for _, table in parts
    }
