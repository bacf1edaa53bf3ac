"""Notes that say why an effect has no number or no interval, and what a number rests on."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.core.errors import listed
from analysis.core.graph import graph_faults
from analysis.core.notes import Note, in_procedure
from analysis.effects.items import FEWEST_ANSWERS
from analysis.effects.overall import MODEL, UNEVEN_CUE, CueEffect
from analysis.inference.sandwich import FEWEST_PARTICIPANTS

# With fewer answers for each free parameter, the log-odds are too large by some 5% or more.
ANSWERS_PER_PARAMETER = 20
# The codes of the notes that say why an effect has no estimate.
NO_ESTIMATE = {"inseparable", "rare_items", "follows_order", "separation", "fixed_for_item"}


def effect_caveats(effect: CueEffect) -> list[Note]:
    if effect.term in effect.answers.reactive:
        return []  # the selection has warned of it
    found = _limits(effect) if np.isfinite(effect.effect.value) else [_why_no_estimate(effect)]
    return [_note(effect, code, text) for code, text in found]


def fit_caveats(effects: list[CueEffect]) -> list[Note]:
    """On the Bradley-Terry fit that a procedure's effects share."""
    if not any(np.isfinite(effect.log_odds) for effect in effects):
        return []
    answers, fit = effects[0].answers, effects[0].procedure.fit
    displays, notes = answers.displays, {}
    if fit.circles > 1 and (
        faults := graph_faults(
            displays.left, displays.right, answers.wins, answers.totals, answers.items
        )
    ):
        rest = "The log-odds rest on comparisons among items that share a finite scale."
        notes["graph_faults"] = " ".join([*faults, rest])
    if answers.size < ANSWERS_PER_PARAMETER * fit.parameters:
        notes["sparse_log_odds"] = (
            "With so few comparisons for each item, unpenalised log-odds tend to be too large; "
            "rely on the estimate."
        )
    return [in_procedure(answers.procedure, code, text) for code, text in notes.items()]


def item_caveats(effect: CueEffect, items: pd.DataFrame) -> Iterator[Note]:
    if np.isnan(effect.effect.summary()["se"]):
        return
    unknown = items["estimate"].isna()
    problems = {
        "item_no_estimate": ("no estimate: that takes a pair shown with it and without", unknown),
        "item_no_interval": (
            f"no interval: that takes {FEWEST_ANSWERS} varying answers with the cue and as many "
            "without, from at least three participants",
            items["se"].isna() & ~unknown,
        ),
    }
    for code, (problem, at_fault) in problems.items():
        if len(names := list(items["item"][at_fault])):
            text = f"For {listed(names)}, the effect of {effect.term.name} has {problem}."
            yield in_procedure(
                effect.answers.procedure, code, text, cue=effect.term.cue, items=names
            )


def _note(effect: CueEffect, code: str, text: str) -> Note:
    how_it_was_made = code in ("by_model", "taken_as_random", "comparisons_left_out")
    return in_procedure(
        effect.answers.procedure,
        code,
        text[0].upper() + text[1:],
        "info" if how_it_was_made else "caveat",
        cue=effect.term.cue,
        cue_level=effect.term.level,
    )


def _why_no_estimate(effect: CueEffect) -> tuple[str, str]:
    name = effect.term.name
    if partners := effect.procedure.aliased.get(effect.term):
        others = " and ".join(term.name for term in partners)
        return "inseparable", (
            f"{others} and {name} always went together, so they cannot be separated. There is no "
            f"estimate for {name}, and that for {others} includes it."
        )
    if not effect.procedure.recurring.any():
        return "rare_items", (
            f"The effect of {name} has no estimate: items recur too rarely to compare like with "
            "like. If the cue was drawn at random for each question, the pooled figure is unbiased."
        )
    if effect.term.numeric:
        return "fixed_for_item", (
            f"The effect of {name} cannot be separated from preference, so there is no estimate: "
            "it would have to vary between showings of the same items, apart from the other cues."
        )
    if effect.follows_an_order or effect.order[1] > UNEVEN_CUE:
        return "follows_order", (
            f"The effect of {name} cannot be separated from preference, so there is no estimate: "
            "the cue follows one order of the items, as it does with one arm only. The pooled "
            "figure mixes the two. Add the opposite arm, or draw the cue for each question."
        )
    return "separation", (
        f"The effect of {name} cannot be estimated: most pairs were shown one way only, and the "
        "cues and the items predict the choices perfectly (separation). More answers are needed."
    )


def _limits(effect: CueEffect) -> Iterator[tuple[str, str]]:
    name, totals = effect.term.name, effect.totals
    if effect.method == MODEL and effect.term.assigned:
        text = (
            f"{effect.one_way_share:.0%} of pairs were shown one way only, so the effect of {name} "
            "comes from the Bradley-Terry model."
        )
        yield "by_model", text
    if rare := totals @ effect.taken_as_random:
        text = (
            f"In {rare:,.0f} of {totals.sum():,.0f} comparisons the items are too rare to allow "
            f"for. The effect takes {name} to be random there, as it looks to be in the others."
        )
        yield "taken_as_random", text
    if unused := totals @ ~(effect.used | effect.taken_as_random):
        why = "items are too rare" if effect.method == MODEL else "pair was shown one way only"
        text = (
            f"The effect of {name} leaves out comparisons whose {why}: {unused:,.0f} of "
            f"{totals.sum():,.0f}."
        )
        yield "comparisons_left_out", text
    if effect.order[1] > UNEVEN_CUE and not effect.term.numeric:
        text = (
            f"{name} mostly favours the same items, as with very unequal arms. That biases the "
            "pooled figure and can bias the log-odds; the estimate allows for it."
        )
        yield "uneven_cue", text
    if np.isnan(effect.effect.summary()["se"]):
        code, why = _why_no_interval(effect)
        yield code, f"The effect of {name} has no interval: {why}"
    if np.isnan(effect.log_odds):
        text = (
            f"The log-odds of {name} have no finite value: the cues and the items predict the "
            "choices perfectly (separation)."
        )
        yield "infinite_log_odds", text


def _why_no_interval(effect: CueEffect) -> tuple[str, str]:
    if np.isfinite(effect.effect.error):
        return "no_variation", "the answers show no variation from which to judge its error."
    if not effect.answers.clustered or effect.effect.scores:
        return "few_comparisons", "there are too few comparisons."
    return "few_participants", (
        f"too few participants. It takes at least {np.ceil(FEWEST_PARTICIPANTS):.0f} in each arm, "
        "with no one or two of them giving most of the answers."
    )
