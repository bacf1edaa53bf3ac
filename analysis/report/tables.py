"""The report's tables: which columns each shows, and how its numbers are rounded."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.debiasing import METHODS
from analysis.output.text_tables import MISSING, p_value
from analysis.report.exhibits import Cell, Table
from analysis.report.results import Results

CUES = {"position": "position", "bandwagon": "badge"}


def _text(column: str) -> Cell:
    return lambda row: MISSING if pd.isna(row[column]) or row[column] == "" else str(row[column])


def _number(column: str, style: str = "+z.4f") -> Cell:
    return lambda row: (
        MISSING if pd.isna(row[column]) else format(row[column], style).replace("-", "−")
    )


def _range(low: str = "ci_low", high: str = "ci_high", style: str = "+z.3f") -> Cell:
    ends = _number(low, style), _number(high, style)
    return lambda row: MISSING if pd.isna(row[low]) else " to ".join(end(row) for end in ends)


def _count(column: str) -> Cell:
    return _number(column, ",.0f")


def _p(column: str) -> Cell:
    return lambda row: p_value(row[column])


_PROCEDURE = {"Procedure": _text("procedure")}
_CUE = _PROCEDURE | {"Cue": lambda row: CUES[row["cue"]]}
_ARM = _PROCEDURE | {"Arm": _text("arm")}
_ESTIMATE = {"Estimate": _number("estimate"), "95% interval": _range()}


def effects(results: Results) -> Table:
    return Table(
        "effects",
        "Effects",
        "Log-odds is the cue's coefficient in a Bradley-Terry model, and SE its standard error.",
        results.effects.effects,
        _CUE,
        _ESTIMATE
        | {
            "p": _p("p_value"),
            "Pooled": _number("pooled"),
            "Log-odds": _number("log_odds"),
            "SE": _number("log_odds_se", ".4f"),
        },
    )


def item_effects(results: Results) -> Table:
    items = results.effects.items
    panel = items.groupby(["procedure", "cue"], sort=False).ngroup()
    return Table(
        "item-effects",
        "Effects on each item",
        "The clearest effects come first. p-values are Holm's, over the items of one cue.",
        items.assign(panel=panel).sort_values(["panel", "p_value"]).drop(columns="panel"),
        _CUE | {"Item": _text("item")},
        _ESTIMATE | {"Holm p": _p("p_adjusted"), "Pooled": _number("pooled")},
        folded=True,
    )


def directions(results: Results) -> Table:
    return Table(
        "badge-directions",
        "The badge on the popular and on the unpopular item",
        "What the badge adds to an item's chance, against questions that have no badge. The "
        "unpopular item has more room to rise, so some gap is expected.",
        results.effects.directions.dropna(subset="estimate"),
        _PROCEDURE | {"Badge on": _text("badge_on"), "Against": _text("control")},
        _ESTIMATE,
    )


def tests(results: Results) -> Table:
    return Table(
        "tests",
        "Tests of differences, symmetry, drift and carry-over",
        "p-values are Holm's, within each family of tests.",
        results.effects.tests,
        {"Test": _text("test")} | _PROCEDURE | {"Contrast": _text("contrast")},
        _ESTIMATE | {"Holm p": _p("p_adjusted")},
        folded=True,
    )


def ranking(results: Results) -> Table:
    table = results.preferences.ranking.dropna(subset="score")
    groups = {"Group": _text("group")} if (table["group"] > 1).any() else {}
    return Table(
        "ranking",
        "Scores and ranks",
        "The score is the mean chance of being preferred to another item."
        + " Items can be compared only within their group." * bool(groups),
        table,
        _PROCEDURE | groups | {"Item": _text("item")},
        {
            "Score": _number("score", ".3f"),
            "95% interval": _range(style=".3f"),
            "Rank": _count("rank"),
            "Plausible ranks": _range("rank_low", "rank_high", ",.0f"),
        },
        folded=True,
    )


def matrices(results: Results) -> Table | None:
    """Each pair once. With too many items for intervals, there are too many pairs to list."""
    debiased = results.preferences
    if not debiased.intervals:
        return None
    order = np.array(results.order, dtype=object)
    pairs = np.triu_indices(len(order), 1)
    tables = []
    for name, matrix in debiased.matrices.items():
        chance, low, high = (
            each.loc[order, order].to_numpy()[pairs] for each in (matrix, *debiased.intervals[name])
        )
        names = {"procedure": name, "item": order[pairs[0]], "against": order[pairs[1]]}
        tables.append(pd.DataFrame(names | {"chance": chance, "ci_low": low, "ci_high": high}))
    return Table(
        "matrices",
        "Chances pair by pair",
        "The chance that the item is preferred to the one it is against.",
        pd.concat(tables).dropna(subset="chance"),
        _PROCEDURE | {"Item": _text("item"), "Against": _text("against")},
        {"Chance": _number("chance", ".3f"), "95% interval": _range(style=".3f")},
        folded=True,
    )


def mechanisms(results: Results) -> Table:
    return Table(
        "mechanisms",
        "Shift and following",
        "How much of each effect is a shift in taste, and how much is just following the cue. An "
        "interval that spans the whole effect means that the data cannot tell.",
        results.preferences.mechanisms,
        _CUE,
        {
            "Effect": _number("effect", "+z.3f"),
            "Shift": _number("shift", "+z.3f"),
            "Following": _number("following", "+z.3f"),
            "95% interval": _range("following_low", "following_high"),
        },
        folded=True,
    )


def distances(results: Results) -> Table:
    table = results.stability.distances
    order = {name: place for place, name in enumerate(results.selection.procedures)}

    def verdict(row: Mapping[str, Any]) -> str:
        return re.split("[.]" if pd.isna(row["p_value"]) else "[.:]", row["verdict"])[0]

    return Table(
        "distances",
        f"Distances from {results.stability.reference}",
        "Detectable is the true distance that these data would reveal four times in five; a "
        "smaller one may remain. p-values are not corrected for the number of methods.",
        table.sort_values("procedure", key=lambda names: names.map(order), kind="stable"),
        _PROCEDURE | {"Method": _text("method"), "Verdict": verdict},
        {
            "Distance": _number("distance", ".4f"),
            "Noise floor": _number("noise_floor", ".4f"),
            "p": _p("p_value"),
            "Detectable": _number("detectable", ".3f"),
            "Skill": _number("held_out_skill", "z.3f"),
        },
    )


def methods(results: Results) -> Table:
    rows = [(method, METHODS[method]) for method in results.stability.debiased]
    return Table(
        "methods",
        "What each method is",
        "",
        pd.DataFrame(rows, columns=["method", "meaning"]),
        {"Method": _text("method"), "Meaning": _text("meaning")},
        {},
        folded=True,
    )


def arms(results: Results) -> Table:
    return Table(
        "participants",
        "Participants in each arm",
        "Speeders and those with a long run on one side are flagged, and stay in the analysis.",
        results.quality.arms,
        _ARM,
        {
            "Started": _count("started"),
            "Dropped out": _count("dropped_out"),
            "Failed checks": _count("failed_attention"),
            "Analysed": _count("analysed"),
            "Speeders": _count("speeders"),
            "One side": _count("same_side"),
        },
    )


def attrition(results: Results) -> Table:
    return Table(
        "attrition",
        "Whether arms lost people at different rates",
        "Chi-square tests, with Holm's correction.",
        results.quality.tests,
        {"Rate of": _text("rate"), "Between": _text("between")},
        {
            "Lowest": _number("lowest", ".1%"),
            "Highest": _number("highest", ".1%"),
            "Holm p": _p("p_adjusted"),
        },
        folded=True,
    )


def sensitivity(results: Results) -> Table:
    return Table(
        "sensitivity",
        "The effects with the excluded kept, or without the flagged",
        "Change is from the estimate in the sample that was analysed.",
        results.quality.sensitivity,
        _CUE | {"Sample": _text("sample")},
        _ESTIMATE | {"Change": _number("change")},
        folded=True,
    )


def paper_table_1(results: Results) -> Table:
    table = results.quality.arms[["procedure", "arm", "analysed"]]
    return Table(
        "paper-table-1",
        "Table 1: Participants in each data set",
        "Those who finished and passed the attention checks.",
        table.rename(columns={"analysed": "participants"}),
        _ARM,
        {"Participants": _count("participants")},
    )


def paper_table_2(results: Results) -> Table:
    # A procedure's own cue is its first row.
    table = results.effects.effects.drop_duplicates("procedure")
    return Table(
        "paper-table-2",
        "Table 2: Total causal effect of the cue",
        "The paper's equation 1. On its own data the paper found 0.0229 (random), 0.0077 (fixed) "
        "and 0.3451 (bandwagon).",
        table[["procedure", "cue", "comparisons", "pooled"]],
        _CUE,
        {"Comparisons": _count("comparisons"), "Effect": _number("pooled", "z.4f")},
    )
