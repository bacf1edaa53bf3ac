"""Every table that a command or the report shows: its columns, and how its numbers are rounded.

Effects and distances are in percentage points and chances in per cent, here as in the sentences.
"""

from collections.abc import Iterable

import pandas as pd

from analysis.core.notes import SOLE_PROCEDURE
from analysis.debiasing import METHODS
from analysis.effects.findings import term_of
from analysis.output.table import (
    MISSING,
    Cell,
    Row,
    Table,
    number,
    p_value,
    percent,
    points,
    span,
    text,
)

NOT_RECORDED = "not recorded"


def _procedure(row: Row) -> str:
    return MISSING if row["procedure"] == SOLE_PROCEDURE else row["procedure"]


def cue_name(row: Row) -> str:
    term = term_of(row)
    return term.name.removeprefix("the ") + ", a unit" * term.numeric


def _item(row: Row) -> str:
    return str(row.get("label", row["item"]))


_PROCEDURE: dict[str, Cell] = {"Group": text("by"), "Procedure": _procedure}
_CUE = _PROCEDURE | {"Cue": cue_name}
_ARM = _PROCEDURE | {"Arm": text("arm")}
_INTERVAL = {"95% interval": span(points)}
_SWING = {"Swing": points("estimate")} | _INTERVAL
_ESTIMATE = {"Estimate": points("estimate")} | _INTERVAL
_SCORE = {"Score": percent("score"), "95% interval": span(percent)}


def effects(table: pd.DataFrame) -> Table:
    caption = "Swing: an item's chance with the cue, less its chance when its rival has it."
    if table["lift"].notna().any():
        caption += " Lift: its gain against questions without the cue."
    if table["estimate"].isna().any():
        caption += " Pooled: all cued items against all others, which may be mere preference."
    return Table(
        "effects",
        "Effects, in percentage points",
        caption,
        table,
        _CUE,
        _SWING
        | {"Lift": points("lift"), "p": p_value("p_value")}
        | ({"Pooled": points("pooled")} if table["estimate"].isna().any() else {})
        | {"People": number("participants"), "Answers": number("comparisons")},
    )


def other_scales(table: pd.DataFrame) -> Table:
    return Table(
        "effects-pooled-and-log-odds",
        "The same effects, pooled and as log-odds",
        "Pooled is the stability paper's figure, in points. Log-odds is the cue's coefficient in a "
        "Bradley-Terry model, and SE its standard error.",
        table,
        _CUE | {"Sampling units": text("units")},
        {
            "Pooled": points("pooled"),
            "95% interval": span(points, "pooled_ci_low", "pooled_ci_high"),
            "Log-odds": number("log_odds", "+z.4f"),
            "SE": number("log_odds_se", ".4f"),
        },
        folded=True,
    )


def judge_effects(table: pd.DataFrame) -> Table:
    return Table(
        "judge-effects",
        "Each judge's or file's own effects, in points",
        "A judge's interval describes that judge alone.",
        table,
        {"Judge or file": text("participant")} | _CUE,
        _SWING | {"p": p_value("p_value"), "Answers": number("comparisons")},
    )


def item_effects(table: pd.DataFrame) -> Table:
    parts = [name for name in ("by", "procedure", "cue", "level") if name in table]
    panel = table.groupby(parts, sort=False, dropna=False).ngroup()
    return Table(
        "item-effects",
        "Effects on each item, in points",
        "The clearest effects come first. p-values are Holm's, over the items of one cue.",
        table.assign(panel=panel).sort_values(["panel", "p_value"]).drop(columns="panel"),
        _CUE | {"Item": _item},
        _SWING | {"Holm p": p_value("p_adjusted"), "Pooled": points("pooled")},
        folded=True,
    )


def directions(table: pd.DataFrame) -> Table:
    return Table(
        "badge-directions",
        "The lift on the popular and on the unpopular item, in points",
        "What the cue adds to an item's chance, against questions without it. The unpopular item "
        "has more room to rise, so some gap is expected.",
        table.dropna(subset="estimate"),
        _CUE | {"On": text("badge_on"), "Against": text("control")},
        {"Lift": points("estimate")} | _INTERVAL,
        folded=True,
    )


def tests(table: pd.DataFrame) -> Table:
    return Table(
        "tests",
        "Tests of differences, symmetry, drift and carry-over, in points",
        "p-values are Holm's, within each kind of test.",
        table,
        {"Test": text("test")} | _PROCEDURE | {"Contrast": text("contrast")},
        _ESTIMATE | {"Holm p": p_value("p_adjusted")},
        folded=True,
    )


def ranking(table: pd.DataFrame) -> Table:
    table = table.dropna(subset="score")
    apart = bool((table["group"] > 1).any())
    adjusted = bool((table["score"] != table["unadjusted_score"]).any())
    before = {"Score before": percent("unadjusted_score"), "Rank before": number("unadjusted_rank")}
    return Table(
        "ranking",
        "Scores and ranks",
        "Score: the mean chance, in per cent, of being preferred to another item."
        + " Before: with no cue removed." * adjusted
        + " Items can be compared only within their set." * apart,
        table,
        (_PROCEDURE if table["procedure"].nunique() > 1 else {"Group": text("by")})
        | ({"Set": text("group")} if apart else {})
        | {"Item": _item},
        {"Rank": number("rank"), "Could be": span(number, "rank_low", "rank_high")}
        | _SCORE
        | (before if adjusted else {}),
        folded=True,
    )


def rankings_side_by_side(table: pd.DataFrame) -> Table:
    """A column for each procedure or group, with the items in the order of the first."""

    def scores(row: Row) -> str:
        before, after, low, high = (
            f"{100 * row[key]:.0f}" for key in ("unadjusted_score", "score", "ci_low", "ci_high")
        )
        return f"{before:>3} → {after:>3}" + f" ({low} to {high})" * pd.notna(row["ci_low"])

    columns: dict[str, dict[str, str]] = {}
    for row in table.dropna(subset="score").to_dict("records"):
        names = [name for cell in _PROCEDURE.values() if (name := cell(row)) != MISSING]
        columns.setdefault(", ".join(names), {})[row["item"]] = scores(row)
    return Table(
        "rankings",
        "Scores before → after removing the cues (95% interval)",
        "Score: the mean chance, in per cent, of being preferred to another item.",
        pd.DataFrame(list(columns.values())).T.rename_axis("item").reset_index(),
        {"Item": text("item")} | {f"{name} ": _nth(at) for at, name in enumerate(columns)},
        {},
    )


def _nth(place: int) -> Cell:
    return lambda row: row[place] if isinstance(row[place], str) else MISSING


def pairs(table: pd.DataFrame) -> Table:
    return Table(
        "matrices",
        "Chances pair by pair",
        "The chance, in per cent, that the item is preferred to the one it is against.",
        table,
        _PROCEDURE | {"Item": _item, "Against": lambda row: row.get("rival", row["against"])},
        {"Chance": percent("chance"), "95% interval": span(percent)},
        folded=True,
    )


def mechanisms(table: pd.DataFrame) -> Table:
    return Table(
        "mechanisms",
        "How each cue acts, in points",
        "Following: answers that go with the cue whatever the options. Shift: the cue tipping the "
        "other answers. An interval that spans the whole effect means that the data cannot tell. "
        "The effect is the model's own, so it can differ a little from the swing.",
        table,
        _CUE,
        {
            "Effect": points("effect"),
            "Shift": points("shift"),
            "Following": points("following"),
            "95% interval": span(points, "following_low", "following_high"),
        },
        folded=True,
    )


_DISTANCES = {
    "Distance": percent("distance"),
    "At most": percent("distance_high"),
    "Noise": percent("noise_floor"),
    "Holm p": p_value("p_adjusted"),
}
_DISTANCE = (
    "Distance: the mean difference a pair. At most: the 95% upper bound on the true distance. "
    "Noise: what sampling alone gives."
)


def distances(table: pd.DataFrame, reference: str) -> Table:
    skill = (
        f" Skill: how much better than a coin the method predicts the answers in '{reference}', "
        "in per cent."
    )
    return Table(
        "distances",
        f"Distances from '{reference}', in points",
        _DISTANCE + skill * bool(table["held_out_skill"].notna().any()),
        table.sort_values("procedure", key=lambda names: pd.factorize(names)[0], kind="stable"),
        _PROCEDURE | {"Method": text("method"), "Difference": _outcome},
        _DISTANCES | {"Skill": percent("held_out_skill")},
    )


def _outcome(row: Row) -> str:
    return "clear" if row["outcome"] == "differ" else row["outcome"]


def group_distances(table: pd.DataFrame) -> Table:
    labels = _PROCEDURE | {"Against": text("against")}
    return Table(
        "groups", "Distances between groups, in points", _DISTANCE, table, labels, _DISTANCES
    )


def methods(names: Iterable[str]) -> Table:
    return Table(
        "methods",
        "What each method is",
        "",
        pd.DataFrame([(name, METHODS[name]) for name in names], columns=["method", "meaning"]),
        {"Method": text("method"), "Meaning": text("meaning")},
        {},
    )


def judges(table: pd.DataFrame) -> Table:
    return Table(
        "judges",
        "Participants, with shares in per cent",
        "Agrees: with most of the others on the same question."
        + " Consistent: the same verdict when a pair returned with its sides exchanged."
        * bool(table["consistency"].notna().any())
        + " Swing: the judge's own effect, in points." * bool(table["effect"].notna().any()),
        table,
        {
            "Participant": text("participant"),
            "Flags": lambda row: ", ".join(row["flags"]) or MISSING,
        },
        {
            "Answers": number("answers"),
            "Left": percent("left_share"),
            "Ties": percent("tie_share"),
            "Agrees": percent("agreement"),
            "Consistent": percent("consistency"),
            "Swing": points("effect"),
            "95% interval": span(points),
        },
    )


def arms(table: pd.DataFrame) -> Table:
    checks = {"Dropped": "dropped_out", "Failed checks": "failed_attention", "Analysed": "analysed"}
    checks |= {"Speeders": "speeders", "One side": "same_side"}
    return Table(
        "participants",
        "Participants in each arm",
        "Speeders and those who favoured one side are flagged, and stay in the analysis.",
        table,
        _ARM,
        {"Started": number("started")}
        | {heading: number(column, missing=NOT_RECORDED) for heading, column in checks.items()},
    )


def attrition(table: pd.DataFrame) -> Table:
    return Table(
        "attrition",
        "Whether arms lost people at different rates",
        "Rates are in per cent. The tests are chi-square tests, with Holm's correction.",
        table,
        {"Rate of": text("rate"), "Between": text("between")},
        {
            "Lowest": percent("lowest"),
            "Highest": percent("highest"),
            "Holm p": p_value("p_adjusted"),
        },
        folded=True,
    )


def sensitivity(table: pd.DataFrame) -> Table:
    return Table(
        "sensitivity",
        "The effects with the excluded kept, or without the flagged, in points",
        "Change is from the estimate in the sample that was analysed.",
        table,
        _CUE | {"Sample": text("sample")},
        _SWING | {"Change": points("change")},
        folded=True,
    )


def plans(table: pd.DataFrame) -> Table:
    return Table(
        "plans",
        "Participants needed",
        "Error: the standard error of the estimate, in points.",
        table,
        _CUE | {"Contrast": text("contrast")},
        {
            "Usable people": number("participants"),
            "Arms": lambda row: f"{row['arms']} × {row['per_arm']:,}",
            "Power": number("power", ".0%"),
            "Error": lambda row: f"{100 * row['se']:.2f}",
            "Recruit": number("recruited"),
            "Cost": number("cost", ",.2f"),
        },
    )


def paper_table_1(arms: pd.DataFrame) -> Table:
    table = arms[["procedure", "arm", "analysed"]].rename(columns={"analysed": "participants"})
    title = "Table 1: Participants in each data set"
    numbers = {"Participants": number("participants")}
    return Table("paper-table-1", title, "Those who were analysed.", table, _ARM, numbers)


def paper_table_2(effects: pd.DataFrame) -> Table:
    # A procedure's own cue is its first row.
    table = effects[~effects["numeric"]].drop_duplicates("procedure")
    return Table(
        "paper-table-2",
        "Table 2: Total causal effect of the cue",
        "The paper's equation 1, on its scale, where 0.01 is one point. On its own data the paper "
        "found 0.0229 with random sides, 0.0077 with fixed sides and 0.3451 with a badge.",
        table[["procedure", "cue", "level", "comparisons", "pooled"]].dropna(subset="pooled"),
        _CUE,
        {"Comparisons": number("comparisons"), "Effect": number("pooled", "z.4f")},
    )
