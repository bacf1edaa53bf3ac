"""How much one participant tells about an effect, judged from a pilot or a simulated crowd."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import nctdtr, ndtr, ndtri, stdtrit

from analysis.core.columns import paired_columns
from analysis.core.comparisons import Comparisons
from analysis.core.cues import BADGE, POSITION
from analysis.core.errors import InputError, NotEstimableError
from analysis.core.notes import Note
from analysis.effects.caveats import effect_caveats
from analysis.effects.contrasts import level_contrast
from analysis.effects.overall import CueEffect, cue_effects
from analysis.inference.sandwich import Estimate
from analysis.reading.comparisons import read_comparisons
from analysis.simulation.crowds import Crowd
from analysis.simulation.studies import ARMS, simulate

PROCEDURES = tuple(dict.fromkeys(ARMS.values()))
# The contrast between two levels of a cue that is drawn for each question.
LEVELS = "levels"
FEWEST_PER_ARM = 3
MOST_PER_ARM = 10_000_000
# However large the effect, the estimator needs items to recur.
SHOWINGS_PER_ITEM = 12
# The simulated answers behind each variance; they fix it to within about 2%.
SIMULATED_ANSWERS = 240_000
MOST_REPEATS = 40
# With fewer answers a pair than this, matching within pairs costs precision.
DENSE_ANSWERS = 30
# The most items simulated for a dense study and for a sparse one.
DENSE_ITEMS = 30
SPARSE_ITEMS = 300


@dataclass(frozen=True)
class Target:
    """Something to estimate, and how its variance falls with the number of participants."""

    procedure: str
    cue: str
    arms: int
    each: float
    """The variance with one participant, apart from what the contexts add."""
    contexts: float = 0
    """What no number of participants removes, since they all see the same contexts."""
    fewest_per_arm: int = FEWEST_PER_ARM
    contrast: str | None = None

    def error(self, per_arm: int) -> float:
        return math.sqrt(self.each / (self.arms * per_arm) + self.contexts)

    def power(self, effect: float, per_arm: int, alpha: float) -> float:
        freedom, distance = self.arms * (per_arm - 1), abs(effect) / self.error(per_arm)
        critical = stdtrit(freedom, 1 - alpha / 2)
        power = 1 - nctdtr(freedom, distance, critical) + nctdtr(freedom, distance, -critical)
        # The noncentral t gives NaN far out in its tail, where the normal curve is as good.
        return float(power if power >= 0 else ndtr(distance - ndtri(1 - alpha / 2)))

    def per_arm(self, effect: float, power: float, alpha: float) -> int:
        sizes = range(self.fewest_per_arm, MOST_PER_ARM + 1)
        enough = bisect_left(sizes, power, key=lambda size: self.power(effect, size, alpha))
        if enough < len(sizes):
            return sizes[enough]
        if self.contexts:
            raise InputError(
                f"With the pilot's contexts, no number of participants is enough in "
                f"{self.procedure}: the effect varies too much between contexts. Add contexts."
            )
        raise InputError(
            f"That effect would take over {MOST_PER_ARM:,} participants an arm. Give a larger one."
        )


@dataclass(frozen=True)
class Pilot:
    procedures: dict[str, Comparisons]
    questions: int | None

    @property
    def note(self) -> Note:
        kept = "questions, contexts" if self.questions is None else "contexts"
        return Note("pilot", f"The plan keeps the pilot's {kept} and shares of arms as they are.")

    def effect(self, procedure: str) -> Target:
        if not (effects := cue_effects(self.procedures[procedure])):
            raise NotEstimableError("The pilot records no cue, so there is no effect to plan for.")
        return self._target(effects[:1], lambda effect: effect.effect)

    def levels(self, names: Sequence[str]) -> Iterator[Target]:
        for answers in self.procedures.values():
            levels = {each.term.level: each for each in cue_effects(answers) if each.term.level}
            wanted = list(levels)[:2] if list(names) == [LEVELS] else list(names)
            if len(wanted) != 2:
                continue
            found = [levels[name] for name in wanted if name in levels]
            contrast = f"'{wanted[1]}' minus '{wanted[0]}'"
            if len(found) == 2 and found[0].term.cue == found[1].term.cue:
                yield replace(self._target(found, level_contrast), contrast=contrast)
            elif len(found) == 1 and found[0].term.against in wanted:
                yield replace(self._target(found, lambda each: each.effect), contrast=contrast)

    def _target(self, effects: list[CueEffect], estimate_of: Callable[..., Estimate]) -> Target:
        answers, estimate = effects[0].answers, estimate_of(*effects)
        if np.isnan(estimate.summary()["se"]):
            causes = [note for effect in effects for note in effect_caveats(effect)]
            raise NotEstimableError(" ".join(["The pilot gives no standard error.", *causes]))
        people = answers.people if answers.clustered else answers.size
        by_person = estimate.scores.get("participants")
        noise = 0.0
        if by_person is None or self.questions is not None:
            # What the answers would give if they were independent is what more questions reduce.
            alone = replace(answers.of_these_judges(), contexts=None)
            again = {each.term: each for each in cue_effects(alone)}
            noise = estimate_of(*(again[effect.term] for effect in effects)).error ** 2
        variance = noise if by_person is None else by_person.variance
        contexts = max(estimate.error**2 - variance, 0) if "contexts" in estimate.scores else 0
        if self.questions is not None:
            noise = min(noise, variance) if self.questions > answers.size / people else noise
            variance += noise * (answers.size / people / self.questions - 1)
        cue = effects[0].term.cue
        return Target(answers.procedure, cue, len(answers.arms), variance * people, contexts)


@dataclass(frozen=True)
class Simulation:
    """The simulator's procedures, with a crowd on which the cue has the given effect."""

    size: float
    crowd: str
    items: int
    questions: int
    power: float
    alpha: float
    seed: int
    procedures = PROCEDURES

    @property
    def note(self) -> Note:
        text = (
            f"The plan rests on a simulated crowd ({self.crowd}) that answers {self.questions:,} "
            f"questions each about {self.items:,} items. Real people can differ more, as in their "
            "habit of choosing one side; a pilot's response table gives a surer plan."
        )
        return Note("simulated_crowd", text)

    def effect(self, procedure: str, levels: bool = False) -> Target:
        """First from one large, dense study; then, if the plan is sparse, from studies like it."""
        arms = [arm for arm, name in ARMS.items() if name == procedure]
        cue = POSITION if procedure in ("random", "fixed") else BADGE
        people = SHOWINGS_PER_ITEM * self.items / (2 * self.questions)
        fewest = max(FEWEST_PER_ARM, math.ceil(people / len(arms)))

        def variance(items: int, per_arm: int, repeats: int) -> float:
            if cue == POSITION:
                crowd = Crowd(self.crowd, items, position_effect=self.size, badge_effect=0)
            else:
                crowd = Crowd(self.crowd, items, badge_effect=abs(self.size))
            studies = (
                simulate(
                    crowd, arms=dict.fromkeys(arms, per_arm), questions=self.questions, seed=seed
                )
                for seed in range(self.seed, self.seed + repeats)
            )
            return pd.Series([_variance(study, levels) for study in studies]).mean()

        large = min(max(SIMULATED_ANSWERS // self.questions, 200), 20_000) // len(arms)
        dense = variance(min(self.items, DENSE_ITEMS), large, repeats=1)
        target = Target(procedure, cue, len(arms), dense, fewest_per_arm=fewest)
        planned = target.per_arm(self.size, self.power, self.alpha)
        if planned * len(arms) * self.questions > DENSE_ANSWERS * math.comb(self.items, 2):
            return target
        # A smaller study stands for a huge one if it shows each item as often.
        items = min(self.items, SPARSE_ITEMS)
        per_arm = min(max(math.ceil(planned * items / self.items), FEWEST_PER_ARM), large)
        sparse = variance(items, per_arm, min(large // per_arm, MOST_REPEATS))
        return replace(target, each=float(np.fmax(dense, sparse)))

    def levels(self, names: Sequence[str]) -> Iterator[Target]:
        if list(names) == [LEVELS]:
            yield replace(self.effect(ARMS["per_question"], levels=True), contrast="two levels")


def _variance(study: pd.DataFrame, levels: bool) -> float:
    """With one participant: of the study's effect, or of a contrast between two levels of it."""
    if levels:
        level = pd.Series(np.where(study["trial"] % 2, "one", "other"))
        for side, column in zip(("left", "right"), paired_columns("cue", "label"), strict=True):
            study[column] = level.where(study["emphasized"] == study[side])
        study = study.drop(columns="emphasized")
    (answers,) = read_comparisons(study).procedures.values()
    effects = cue_effects(answers)
    estimate = level_contrast(*effects[:2]) if levels else effects[0].effect
    return estimate.error**2 * answers.people
