"""The tables of effects, put into sentences."""

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from analysis.core.comparisons import SOLE_PROCEDURE
from analysis.effects.uncertainty import LEVEL

CAUSES = {"position": "being on the left", "bandwagon": "the badge"}
SEQUENCE_TESTS = ["drift", "carry-over"]


def describe_effect(row: Mapping[Hashable, Any]) -> str:
    cause, where = CAUSES[row["cue"]], _where(row["procedure"])
    if pd.isna(row["estimate"]):
        return f"The effect of {cause} could not be estimated{where}."
    if pd.isna(row["p_value"]):
        return f"The effect of {cause}{where} was {_points(row['estimate'])}, with no interval."
    if row["p_value"] >= 1 - LEVEL:
        return f"No effect of {cause} was detected{where}: {_with_interval(row)}."
    verb = "raised" if row["estimate"] > 0 else "lowered"
    return f"{cause.capitalize()} {verb} an item's chance{where}: {_with_interval(row)}."


def describe_items(items: pd.DataFrame) -> list[str]:
    sentences = []
    for (procedure, cue), table in items.groupby(["procedure", "cue"], sort=False):
        swayed = table[table["p_adjusted"] < 1 - LEVEL]
        if len(swayed):
            most = swayed.loc[swayed["estimate"].abs().idxmax()]
            sentences.append(
                f"Taken one by one, {len(swayed):,} of {len(table):,} items show a clear effect of "
                f"{CAUSES[cue]}{_where(procedure)}; the largest is {_points(most['estimate'])}, "
                f"for '{most['item']}'."
            )
    return sentences


def describe_tests(tests: pd.DataFrame) -> list[str]:
    detected = tests[tests["p_adjusted"] < 1 - LEVEL]
    sentences = [
        f"{row['test'].capitalize()}{_where(row['procedure'])} ({row['contrast']}): "
        f"{_with_interval(row)}."
        for row in detected[detected["test"].isin(SEQUENCE_TESTS)].to_dict("records")
    ]
    if not sentences and (tried := [test for test in SEQUENCE_TESTS if test in set(tests["test"])]):
        sentences.append(f"No {' or '.join(tried)} was detected over the sequence of questions.")
    return sentences


def _where(procedure: str) -> str:
    return "" if procedure == SOLE_PROCEDURE else f" in {procedure}"


def _points(effect: float) -> str:
    return f"{100 * effect:+.1f} points"


def _with_interval(row: Mapping[Hashable, Any]) -> str:
    interval = f"{100 * row['ci_low']:+.1f} to {100 * row['ci_high']:+.1f}"
    return f"{_points(row['estimate'])} (95% interval {interval})"
