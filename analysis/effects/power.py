"""How many participants a design needs to detect an effect, and what they cost."""

import math
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from analysis.core.errors import InputError, listed
from analysis.core.threads import one_thread
from analysis.effects.precision import LEVELS, Pilot, Simulation, Target
from analysis.reading.comparisons import Responses, read_comparisons

ITEMS, QUESTIONS, CROWD = 10, 48, "shift"
MOST_QUESTIONS = 10_000
MOST_ITEMS = 100_000


@one_thread()
def plan_sample(
    effect: float,
    *,
    procedures: Sequence[str] = (),
    contrast: str | Sequence[str] | None = None,
    items: int | None = None,
    questions: int | None = None,
    crowd: str | None = None,
    pilot: Responses | None = None,
    power: float = 0.8,
    alpha: float = 0.05,
    attrition: float = 0.1,
    pay: float = 50,
    fee: float = 0,
    seed: int = 0,
) -> pd.DataFrame:
    """One row per procedure: the participants with whom a two-sided test detects `effect`.

    `effect` is a swing, as `estimate_effects` gives it, which is twice the lift. With `contrast` it
    is a difference of two swings: name two procedures, two levels of a pilot's cue, or "levels".

    How much one participant tells comes from the `pilot` response table if there is one, and
    otherwise from a simulated `crowd` ("shift") that answers `questions` (48) about `items` (10).
    `attrition` is the share of recruits who will be unusable; every recruit costs `pay` plus the
    share `fee` of it.
    """
    _check(
        effect,
        ITEMS if items is None else items,
        QUESTIONS if questions is None else questions,
        power,
        alpha,
        attrition,
        pay,
        fee,
    )
    source: Pilot | Simulation
    if pilot is None:
        source = Simulation(
            effect, crowd or CROWD, items or ITEMS, questions or QUESTIONS, power, alpha, seed
        )
    elif items is not None or crowd is not None:
        raise InputError("A pilot brings its own items and people. Leave out --items and --crowd.")
    else:
        source = Pilot(read_comparisons(pilot).procedures, questions)

    rows = []
    for target in _targets(
        source, procedures, [contrast] if isinstance(contrast, str) else contrast
    ):
        per_arm = target.per_arm(effect, power, alpha)
        recruited = target.arms * math.ceil(round(per_arm / (1 - attrition), 9))
        rows.append(
            {
                "procedure": target.procedure,
                "cue": target.cue,
                "contrast": target.contrast,
                "effect": effect,
                "arms": target.arms,
                "per_arm": per_arm,
                "participants": target.arms * per_arm,
                "power": target.power(effect, per_arm, alpha),
                "se": target.error(per_arm),
                "recruited": recruited,
                "cost": recruited * pay * (1 + fee),
            }
        )
    plan = pd.DataFrame(rows)
    plan.attrs["notes"] = [source.note]
    return plan


def _targets(
    source: Pilot | Simulation, procedures: Sequence[str], contrast: Sequence[str] | None
) -> list[Target]:
    if unknown := set(procedures) - set(source.procedures):
        choices = ", ".join(source.procedures)
        raise InputError(f"There is no procedure {min(unknown)!r}. Choose from {choices}.")
    if contrast is None:
        return [source.effect(name) for name in dict.fromkeys(procedures or source.procedures)]
    if len(set(contrast)) == len(contrast) == 2 and set(contrast) <= set(source.procedures):
        if procedures:
            raise InputError("The contrast names its procedures. Leave out --procedure.")
        first, second = map(source.effect, contrast)
        # All arms are of one size, so each procedure has its share of the participants.
        arms = first.arms + second.arms
        each = arms * (first.each / first.arms + second.each / second.arms)
        both = replace(second, arms=arms, each=each, contexts=first.contexts + second.contexts)
        return [replace(both, contrast=f"minus {first.procedure}")]
    found = [
        each for each in source.levels(contrast) if not procedures or each.procedure in procedures
    ]
    if not found:
        raise InputError(
            f"{listed(contrast)} is no contrast. Name two of the procedures "
            f"{', '.join(source.procedures)}, or two levels of a pilot's cue, or give '{LEVELS}'."
        )
    return found


def _check(
    effect: float,
    items: int,
    questions: int,
    power: float,
    alpha: float,
    attrition: float,
    pay: float,
    fee: float,
) -> None:
    rules = {
        "Give the effect as a difference of probabilities, not zero and at most 0.9: 0.05 for 5 "
        "points.": 0 < abs(effect) <= 0.9,
        f"Give from 2 to {MOST_ITEMS:,} items.": 2 <= items <= MOST_ITEMS,
        f"Give from 1 to {MOST_QUESTIONS:,} questions.": 1 <= questions <= MOST_QUESTIONS,
        "Give alpha and power as shares, with alpha the smaller: 0.05 and 0.8, say.": (
            0 < alpha < power < 1
        ),
        "Give attrition as a share under 1: 0.1 for 10%.": 0 <= attrition < 1,
        "Give the pay as an amount of zero or more.": 0 <= pay < math.inf,
        "Give the fee as a share of the pay, at most 2: 0.33 for 33%.": 0 <= fee <= 2,
    }
    if broken := [remedy for remedy, kept in rules.items() if not kept]:
        raise InputError(" ".join(broken))
