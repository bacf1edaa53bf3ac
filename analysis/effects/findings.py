"""The tables of effects, put into sentences, with the largest effect first."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import pandas as pd

from analysis.core.cues import Term
from analysis.core.notes import where
from analysis.core.words import capitalised, joined, points, with_interval
from analysis.effects.contrasts import SEQUENCE_TESTS
from analysis.inference.units import LEVEL

Row = Mapping[Hashable, Any]

# Past this many, differences are counted and only the clearest are spelled out.
MOST_DIFFERENCES = 2
MOST_NULLS = 3


def term_of(row: Row) -> Term:
    level, against = (None if pd.isna(row.get(key)) else row[key] for key in ("level", "against"))
    return Term(row["cue"], level, against, row.get("assigned", True), row.get("numeric", False))


def detected(table: pd.DataFrame, column: str = "p_value") -> pd.Series:
    return table[column] < 1 - LEVEL


def describe_effects(effects: pd.DataFrame, by: str | None = None) -> list[str]:
    """Each clear effect in a sentence, and the others together."""
    # An effect per unit of a number cannot be ranked beside the others, so it follows them.
    size = effects["estimate"].abs().where(~effects["numeric"], -1)
    ranked = effects.loc[size.sort_values(ascending=False, kind="stable").index]
    clear = detected(ranked)
    sentences = [_describe(row, by) for row in ranked[clear].to_dict("records")]
    rest = effects[~detected(effects)].to_dict("records")
    for term in dict.fromkeys(map(term_of, rest)):
        rows = [row for row in rest if term_of(row) == term]
        sentences += _not_detected(term, [row for row in rows if pd.notna(row["p_value"])], by)
        sentences += [_without_interval(row, by) for row in rows if pd.isna(row["p_value"])]
    return sentences


def _place(row: Row, by: str | None) -> str:
    return where(row["procedure"]) + (f" where {by} is '{row['by']}'" if by else "")


def _describe(row: Row, by: str | None) -> str:
    term, place = term_of(row), _place(row, by)
    size = with_interval(row["estimate"], row["ci_low"], row["ci_high"])
    if not term.assigned:
        return (
            f"Each unit of {term.name} went with a swing of {size}{place}. That is an "
            "association, since it was observed and not assigned."
        )
    if term.numeric:
        return f"Each unit of {term.name} swung the choices by {size}{place}."
    chance = 0.5 + row["estimate"] / 2
    sentence = (
        f"{capitalised(term.cause)} swung the choices by {size}{place}: an item was chosen "
        f"{chance:.0%} of the time with it, and {1 - chance:.0%} when its rival had it."
    )
    if pd.notna(row.get("lift")):
        sentence += f" Against questions without it, the lift is {points(row['lift'])}."
    return sentence


def _not_detected(term: Term, rows: list[Row], by: str | None) -> list[str]:
    if not rows:
        return []
    opening = f"No {'effect of' if term.assigned else 'association with'} {term.cause} was detected"
    if len(rows) == 1:
        size = with_interval(rows[0]["estimate"], rows[0]["ci_low"], rows[0]["ci_high"])
        return [f"{opening}{_place(rows[0], by)}: {size}{' a unit' * term.numeric}."]
    places = joined([_place(row, by).strip() for row in rows], "or")
    if len(rows) > (MOST_NULLS if by is None else MOST_NULLS - 1):
        places = f"in {len(rows):,} of the table's rows"
    reach = max(max(-row["ci_low"], row["ci_high"]) for row in rows)
    bound = points(reach).removeprefix("+") + " a unit" * term.numeric
    return [f"{opening} {places}; the 95% intervals reach no further than {bound}."]


def _without_interval(row: Row, by: str | None) -> str:
    cause, place = term_of(row).cause, _place(row, by)
    if pd.notna(row["estimate"]):
        return f"The effect of {cause}{place} was {points(row['estimate'])}, with no interval."
    sentence = f"The effect of {cause} could not be estimated{place}."
    if pd.notna(row.get("lift_ci_low")):
        lift = with_interval(row["lift"], row["lift_ci_low"], row["lift_ci_high"])
        sentence = f"{capitalised(cause)} lifted an item's chance by {lift}{place}."
    return sentence


def describe_judges(judges: pd.DataFrame, tests: pd.DataFrame) -> list[str]:
    """Where a few judges differ, or the mean has no interval, each judge's own effect."""
    differing = tests[(tests["test"] == "judges differ") & detected(tests, "p_adjusted")]
    sentences = []
    for (procedure, cue), table in judges.groupby(["procedure", "cue"], sort=False):
        differ = ((differing["procedure"] == procedure) & (differing["cue"] == cue)).any()
        if not differ and not (table["participant"].nunique() == 2 and detected(table).any()):
            continue
        for _, level in table.dropna(subset="ci_low").groupby("level", sort=False, dropna=False):
            rows = level.sort_values("estimate", key=abs, ascending=False).to_dict("records")
            each = [
                f"{with_interval(row['estimate'], row['ci_low'], row['ci_high'], brief=at > 0)} "
                f"for '{row['participant']}'"
                for at, row in enumerate(rows)
            ]
            opening = "The judges or files differ, so their mean says little. " * bool(differ)
            cause = capitalised(term_of(rows[0]).cause)
            sentences.append(f"{opening}{cause}{where(procedure)} swung choices by {joined(each)}.")
    return sentences


def describe_differences(
    tests: pd.DataFrame, test: str, what: str, by: str | None = None
) -> list[str]:
    """`what` names the things that were compared, such as "the levels"."""
    made = tests[tests["test"] == test]
    clear = made[detected(made, "p_adjusted")].sort_values("p_value", kind="stable")
    if clear.empty:
        return [f"No difference was detected between {what}."] * (not made.empty)
    rows = clear.head(MOST_DIFFERENCES).to_dict("records")
    sizes = [
        f"{row['contrast']}{_place(row, by)} is "
        f"{with_interval(row['estimate'], row['ci_low'], row['ci_high'])}"
        for row in rows
    ]
    more = f"; {len(clear) - len(rows):,} more differences are clear" * (len(clear) > len(rows))
    return [f"The swing differs between {what}: {'; '.join(sizes)}{more}."]


def describe_items(items: pd.DataFrame, labels: Mapping[str, str] | None = None) -> list[str]:
    sentences = []
    for _, table in items.groupby(["procedure", "cue", "level"], sort=False, dropna=False):
        if len(swayed := table[detected(table, "p_adjusted")]):
            most = swayed.loc[swayed["estimate"].abs().idxmax()].to_dict()
            name = (labels or {}).get(most["item"], most["item"])
            sentences.append(
                f"Taken one by one, {len(swayed):,} of {len(table):,} items show a clear effect of "
                f"{term_of(most).cause}{where(most['procedure'])}. The largest of those is "
                f"{points(most['estimate'])}, for '{name}'."
            )
    return sentences


def describe_sequence(tests: pd.DataFrame) -> Iterable[str]:
    clear = tests[tests["test"].isin(SEQUENCE_TESTS) & detected(tests, "p_adjusted")]
    for row in clear.to_dict("records"):
        size = with_interval(row["estimate"], row["ci_low"], row["ci_high"])
        yield f"{capitalised(row['test'])}{where(row['procedure'])} ({row['contrast']}): {size}."
    tried = [test for test in SEQUENCE_TESTS if test in set(tests["test"])]
    if tried and clear.empty:
        yield f"No {' or '.join(tried)} was detected over the sequence of questions."
