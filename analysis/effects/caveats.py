"""Notes that say why an effect has no number or no interval, and what a number rests on."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.core.comparisons import SOLE_PROCEDURE, Comparisons
from analysis.core.errors import listed
from analysis.core.graph import graph_faults
from analysis.effects.items import FEWEST_ANSWERS
from analysis.effects.overall import MODEL, CueEffect
from analysis.effects.uncertainty import FEWEST_PARTICIPANTS, effective_number

CUE_NAMES = {"position": "position", "bandwagon": "the badge"}
# The share of the cue that an order of the items explains once arms are about three to one.
UNEVEN_CUE = 0.2
# With fewer answers for each free parameter, the log-odds are too large by some 5% or more.
ANSWERS_PER_PARAMETER = 20


def about(answers: Comparisons, note: str) -> str:
    """Head a note with its procedure, if the table names any."""
    return note if answers.procedure == SOLE_PROCEDURE else f"{answers.procedure}: {note}"


def effect_caveats(cue: CueEffect) -> list[str]:
    notes = [_why_no_estimate(cue)] if cue.method is None else _limits(cue)
    return [about(cue.answers, note) for note in notes]


def fit_caveats(cues: list[CueEffect]) -> list[str]:
    """On the Bradley-Terry fit that a procedure's cues share."""
    answers, displays = cues[0].answers, cues[0].answers.displays
    notes = graph_faults(displays.left, displays.right, answers.wins, answers.totals, answers.items)
    if any(np.isfinite(cue.log_odds[0].value) for cue in cues):
        if notes:
            notes.append("The log-odds rest on comparisons among items that share a finite scale.")
        if len(answers) < ANSWERS_PER_PARAMETER * cues[0].procedure.fit.parameters:
            notes.append(
                "With so few comparisons for each item, unpenalised log-odds tend to be too "
                "large; rely on the estimate."
            )
    return [about(answers, " ".join(notes))] if notes else []


def item_caveats(cue: CueEffect, items: pd.DataFrame) -> list[str]:
    if np.isnan(cue.effect.summary()["se"]):
        return []
    unknown = items["estimate"].isna()
    problems = {
        "no estimate: that takes a pair shown both with the cue and without": unknown,
        f"no interval: that takes {FEWEST_ANSWERS} varying answers with the cue and as many "
        "without, from at least three participants": items["se"].isna() & ~unknown,
    }
    return [
        about(
            cue.answers,
            f"For {listed(list(items['item'][at_fault]))}, the effect of "
            f"{CUE_NAMES[cue.cue]} has {problem}.",
        )
        for problem, at_fault in problems.items()
        if at_fault.any()
    ]


def _why_no_estimate(cue: CueEffect) -> str:
    name = CUE_NAMES[cue.cue]
    if cue.procedure.badge_on_one_side and cue.cue == "position":
        return (
            "The badge was always on the same side, so badge and position cannot be separated. "
            "Position has no estimate, and the badge's includes it."
        )
    if not cue.procedure.recurring.any():
        pooled = cue.pooled.summary(bound=1)
        interval = " (95% interval {ci_low:+.3f} to {ci_high:+.3f})" if pooled["se"] > 0 else ""
        return (
            f"The effect of {name} has no estimate: items recur too rarely to compare like with "
            "like. If the cue was drawn at random for each question, the pooled figure"
            f"{interval.format(**pooled)} is unbiased."
        )
    if cue.follows_an_order or cue.order[1] > UNEVEN_CUE:
        return (
            f"The effect of {name} cannot be separated from preference, so there is no estimate: "
            "the cue follows one order of the items, as it does with one arm only. The pooled "
            "figure mixes the two. Add the opposite arm, or draw the cue for each question."
        )
    return (
        f"The effect of {name} cannot be estimated: most pairs were shown one way only, and the "
        "cue and the items predict the choices perfectly (separation). More answers are needed."
    )


def _limits(cue: CueEffect) -> Iterator[str]:
    name, ways = CUE_NAMES[cue.cue], cue.strata.ways
    if cue.method == MODEL:
        yield (
            f"{(ways == 1).sum() / (ways > 0).sum():.0%} of pairs were shown one way only, so the "
            f"effect of {name} comes from the Bradley-Terry model."
        )
    if cue.totals @ ~cue.used:
        unused = "items are too rare" if cue.method == MODEL else "pair was shown one way only"
        yield (
            f"The effect of {name} leaves out comparisons whose {unused}: "
            f"{cue.totals @ ~cue.used:,.0f} of {cue.totals.sum():,.0f}."
        )
    if cue.order[1] > UNEVEN_CUE:
        yield (
            f"{name.capitalize()} mostly favours the same items, as with very unequal arms. That "
            "biases the pooled figure and can bias the log-odds; the estimate allows for it."
        )
    if np.isnan(cue.effect.summary()["se"]):
        yield f"The effect of {name} has no interval: {_why_no_interval(cue)}"
    if np.isnan(cue.log_odds[0].value):
        yield (
            f"The log-odds of {name} have no finite value: the cue and the items predict the "
            "choices perfectly (separation)."
        )


def _why_no_interval(cue: CueEffect) -> str:
    if np.isfinite(cue.effect.error):
        return "the answers show no variation from which to judge its error."
    if not cue.answers.clustered or effective_number(cue.effect.weights) >= FEWEST_PARTICIPANTS:
        return "there are too few comparisons."
    if cue.answers.people == 1:
        return (
            "too few participants, since one cannot speak for others. To describe this one judge, "
            "remove the participant column."
        )
    return (
        "too few participants. It takes at least three in each arm, with no one or two of them "
        "giving most of the answers."
    )
