"""Which results each figure shows, and its caption. A figure with nothing to show is None."""

from functools import partial

import numpy as np
import pandas as pd

from analysis.core.comparisons import SOLE_PROCEDURE
from analysis.report import figures
from analysis.report.exhibits import Chart
from analysis.report.panels import MOST_NAMED
from analysis.report.results import Results
from analysis.report.tables import CUES

EFFECT_AXIS = "Effect on the chance of being chosen"
SCORE_AXIS = "Chance of being preferred"
EFFECT_LEGEND = ("Like with like, 95% interval", "Pooled, as in the paper")


def effects(results: Results) -> Chart | None:
    table = results.effects.effects.rename(columns={"pooled": "beside"})
    if table["estimate"].isna().all():
        return None
    table.index = pd.Index(map(_title, table["procedure"], table["cue"]))
    return Chart(
        "effects",
        "The effect of each cue",
        "A mark to the right of zero means that the cue drew choices. An interval that does not "
        "cross zero is unlikely to be chance.",
        partial(figures.intervals, {"": table}, axis=EFFECT_AXIS, centre=0, legend=EFFECT_LEGEND),
    )


def item_effects(results: Results) -> Chart | None:
    panels = {
        title: table.rename(columns={"pooled": "beside"})
        for title, table in _item_effects(results).items()
    }
    if all(table["estimate"].isna().all() for table in panels.values()):
        return None
    return Chart(
        "item-effects",
        "The effect on each item",
        "Each procedure's own cue, with the most preferred item first. The intervals are not "
        "corrected for the number of items, so about one in twenty misses by chance; the table's "
        "p-values are corrected.",
        partial(figures.intervals, panels, axis=EFFECT_AXIS, centre=0, legend=EFFECT_LEGEND),
    )


def ranking(results: Results) -> Chart | None:
    tables = _by_procedure(results.preferences.ranking, results)
    if results.ranking["score"].isna().all():
        return None
    shown = results.ranking["procedure"].iloc[0]
    panels = {
        _title(name): table.assign(
            estimate=table["score"], beside=np.nan if name == shown else tables[shown]["score"]
        )
        for name, table in tables.items()
    }
    legend = (f"Method: {results.preferences.method}, with 95% interval", f"The same in {shown}")
    return Chart(
        "ranking",
        "The ranking" + " without the cue" * (results.preferences.method != "raw"),
        "Each item's mean chance of being preferred to another item."
        + f" Items are in the order of {shown}, whose values the diamonds repeat."
        * (len(panels) > 1 and len(results.order) <= MOST_NAMED),
        partial(figures.intervals, panels, axis=SCORE_AXIS, centre=0.5, legend=legend),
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
        partial(figures.heat_maps, panels, results.order),
    )


def distances(results: Results) -> Chart | None:
    table, reference = results.stability.distances, results.stability.reference
    if table["distance"].isna().all():
        return None
    panels = {_title(str(name)): rows for name, rows in table.groupby("procedure", sort=False)}
    return Chart(
        "distances",
        f"Distances from {reference}, against their noise floors",
        "A mark near the end of its grey bar is what two samples of the same preferences would "
        "give. Skill is how much better than a coin the method predicts the reference's answers.",
        partial(figures.distances, panels),
    )


def paper_figure_3(results: Results) -> Chart | None:
    if results.effects.effects["estimate"].isna().all():
        return None
    panels = {title: table["pooled"] for title, table in _item_effects(results).items()}
    return Chart(
        "paper-figure-3",
        "Figure 3: The cue's effect on each item, in each procedure",
        "Pooled effects. Each panel has its own scale, since a badge can act far more strongly.",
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
    if cue is None:
        return name
    return CUES[cue].capitalize() + f"\nin {name}" * bool(name)


def _by_procedure(table: pd.DataFrame, results: Results) -> dict[str, pd.DataFrame]:
    return {
        name: table[table["procedure"] == name].set_index("item").reindex(results.order)
        for name in results.selection.procedures
    }


def _item_effects(results: Results) -> dict[str, pd.DataFrame]:
    cues = {name: each.displays.cue for name, each in results.selection.procedures.items()}
    items = results.effects.items
    tables = _by_procedure(items[items["cue"] == items["procedure"].map(cues)], results)
    return {_title(name, cues[name]): table for name, table in tables.items()}
