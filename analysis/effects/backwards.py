"""Find an arm whose choices seem to be recorded the wrong way round.

A cue adds to an item's chance, however strongly, but leaves the clearest favourites ahead of the
narrow ones. So with each arm's cues allowed for, its choices should still rise with the
preferences seen in the reference arm. In an arm coded backwards they fall.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from analysis.core.comparisons import Comparisons
from analysis.core.notes import Note
from analysis.core.selection import Selection
from analysis.core.words import capitalised
from analysis.effects.regression import Regression, gaps, popularity

# One-sided, shared among the arms, and to be met twice: the arm against the reference, and back.
ALARM_LEVEL = 0.05


@dataclass(frozen=True)
class _Arm:
    name: str
    answers: Comparisons

    @cached_property
    def popularity(self) -> NDArray:
        return popularity(self.answers)

    def agreement(self, other: "_Arm") -> Regression:
        features = np.vstack([gaps(self.answers, other.popularity), self.answers.displays.design])
        return Regression(self.answers, features, None)


def backwards_arms(selection: Selection) -> list[Note]:
    """A warning for each arm that looks coded backwards."""
    if sum(len(answers.arms) for answers in selection.procedures.values()) < 2:
        return []
    arms = [
        _Arm(
            f"arm '{name}' of {procedure}" if len(answers.arms) > 1 else f"procedure '{procedure}'",
            answers.subset((answers.arm == code)[answers.person])
            if len(answers.arms) > 1
            else answers,
        )
        for procedure, answers in selection.procedures.items()
        for code, name in enumerate(answers.arms)
    ]
    reference, *others = sorted(arms, key=_fitness_as_reference, reverse=True)
    against, agreeing = [], 0
    for arm in others:
        # Either side's scores are noisy, and a large arm could tell that noise from the truth.
        fits = [arm.agreement(reference), reference.agreement(arm)]
        agreeing += all(fit.coefficients[0] > 0 for fit in fits)
        level = 2 * ALARM_LEVEL / len(others)
        if all(
            fit.coefficients[0] < 0 and fit.estimate().summary()["p_value"] < level for fit in fits
        ):
            against.append(arm)

    warnings = []
    for arm in against:
        if len(against) <= agreeing:
            suspect, other = arm.name, reference.name
        elif len(against) == len(others) > 1:
            suspect, other = reference.name, "every other arm"
        else:
            suspect, other = f"either {arm.name} or {reference.name}", "the other"
        warnings.append(_warning(arm.answers.procedure, suspect, other))
    return warnings


def _warning(procedure: str, suspect: str, reference: str) -> Note:
    finding = f"{capitalised(suspect)} looks coded backwards"
    text = (
        f"{finding}: the more clearly {reference} favours an item, the less often it chooses that "
        "item, which no cue explains. Check how its choices were recorded before trusting any "
        "figure that involves it."
    )
    return Note("backwards_arm", text, "warning", procedure=procedure, finding=finding)


def _fitness_as_reference(arm: _Arm) -> tuple[bool, bool, float]:
    answers = arm.answers
    return answers.displays.plain, answers.procedure == "random", answers.size
