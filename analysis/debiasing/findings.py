"""Rankings and distances, put into sentences."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import pandas as pd

from analysis.core.notes import where
from analysis.core.words import counted, in_points, joined

Row = Mapping[Hashable, Any]

SLIGHT_CHANGE = 0.005
DIFFER, NOT_DETECTED, UNTESTED = "differ", "not detected", "untested"


def describe_ranking(
    ranking: pd.DataFrame, removed: list[str], labels: Mapping[str, str] | None = None
) -> Iterator[str]:
    """One procedure's first and last items. `removed` names the cues that were taken out."""
    place, ranked = where(ranking["procedure"].iloc[0]), ranking.dropna(subset="score")
    if ranked.empty:
        yield f"The preferences{place} could not be estimated; the notes say why."
        return
    if (groups := ranked["group"].nunique()) > 1:
        yield f"The items fall into {groups} groups{place} that never met, and are ranked apart."
        return

    def named(rows: pd.DataFrame) -> str:
        return joined([f"'{(labels or {}).get(item, item)}'" for item in rows["item"]], most=3)

    lead = f"With {joined(removed)} removed" if removed else "With nothing removed"
    if ranked["rank"].nunique() == 1:
        yield f"{lead}, no item comes out ahead of another{place}."
        return
    first, last = (ranked[ranked["rank"] == ranked["rank"].iloc[end]] for end in (0, -1))
    sentence = (
        f"{lead}, first place{place} goes to {named(first)}, preferred "
        f"{first['score'].iloc[0]:.0%} of the time, and last place to {named(last)}, with "
        f"{last['score'].iloc[0]:.0%}."
    )
    if len(rivals := ranked[(ranked["rank_low"] == 1).fillna(False) & (ranked["rank"] > 1)]):
        sentence += f" Within the uncertainty, {named(rivals)} could also be first."
    yield sentence


def describe_change(ranking: pd.DataFrame) -> Iterator[str]:
    """What removing the cues did, where it did most."""
    change = (ranking["score"] - ranking["unadjusted_score"]).dropna()
    if 0 < change.abs().max() < SLIGHT_CHANGE:
        yield f"Removing the cues changes no score by as much as {100 * SLIGHT_CHANGE:g} points."
    elif change.abs().max() > 0:
        row = ranking.loc[change.abs().idxmax()]
        own = ranking[ranking["procedure"] == row["procedure"]]
        moved = (own["rank"] != own["unadjusted_rank"]).sum()
        place = where(row["procedure"])
        yield (
            f"Removing the cues matters most for '{row.get('label', row['item'])}'{place}, whose "
            f"score goes from {row['unadjusted_score']:.1%} to {row['score']:.1%}. It changes "
            f"{counted(moved, 'rank') if moved else 'no rank'}{' there' * bool(place)}."
        )


def distance_in_points(distance: float) -> str:
    return f"{in_points(distance).removeprefix('+')} points"


def verdict(row: Row) -> str:
    """The result of one comparison of two matrices."""
    if row["outcome"] == UNTESTED:
        return "Cannot tell: no pair has an estimate and an interval in both procedures."
    distance, floor, bound = (
        distance_in_points(row[key]) for key in ("distance", "noise_floor", "distance_high")
    )
    if row["outcome"] == DIFFER:
        return (
            f"The debiased estimates differ: by {distance} a pair, where noise alone gives about "
            f"{floor}. Either the preferences differ, or the method did not remove the cue."
        )
    return f"No difference detected. The estimates are stable to within {bound} a pair."


def describe_stability(distances: pd.DataFrame, method: str, reference: str) -> Iterator[str]:
    """The conclusion by one method."""
    own = distances[distances["method"] == method].sort_values("distance", ascending=False)
    differing, alike, untested = (
        own[own["outcome"] == outcome] for outcome in (DIFFER, NOT_DETECTED, UNTESTED)
    )
    by = f"By the {method} method"
    if len(differing):
        sizes = [
            f"'{row.procedure}' by {distance_in_points(row.distance)} a pair (noise alone gives "
            f"{distance_in_points(row.noise_floor)})"
            for row in differing.itertuples()
        ]
        yield (
            f"{by}, the debiased estimates differ from those of '{reference}': "
            f"{joined(sizes, most=4)}. Either the preferences differ, or the method did not remove "
            "the cue. If the same crowd was split between them at random, it is the second."
        )
    if len(alike):
        bounds = [
            f"{distance_in_points(row.distance_high)} a pair for '{row.procedure}'"
            for row in alike.itertuples()
        ]
        names = joined(map(repr, alike["procedure"]), "or", most=4)
        yield (
            f"{by}, no difference from '{reference}' was detected in {names}. With 95% confidence, "
            f"the debiased preferences are stable to within {joined(bounds, most=4)}."
        )
    if len(untested):
        names = joined(map(repr, untested["procedure"]))
        yield f"{by}, {names} could not be set against '{reference}'."


def describe_other_methods(distances: pd.DataFrame, method: str) -> Iterator[str]:
    """The methods that fail to make a procedure agree, where `method` succeeds."""
    differ = distances[(distances["outcome"] == DIFFER) & (distances["method"] != "raw")]
    agree = distances[(distances["outcome"] == NOT_DETECTED) & (distances["method"] == method)]
    for procedure in agree["procedure"]:
        if len(methods := differ["method"][differ["procedure"] == procedure]):
            yield f"In '{procedure}', a clear difference is left by {joined(methods)}."
