"""How many participants a design needs to detect an effect, and what they cost."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import norm
from statsmodels.stats.power import ttest_power

from analysis.core.comparisons import Comparisons, Cue, select_comparisons
from analysis.core.errors import InputError, NotEstimableError
from analysis.effects.caveats import effect_caveats
from analysis.effects.overall import cue_effects
from analysis.simulation.crowds import Crowd
from analysis.simulation.studies import ARMS, simulate

PROCEDURES = tuple(dict.fromkeys(ARMS.values()))
FEWEST_PER_ARM = 3
MOST_PER_ARM = 10_000_000
MOST_QUESTIONS = 10_000
MOST_ITEMS = 100_000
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


def plan_sample(
    effect: float,
    *,
    procedures: Sequence[str] = (),
    items: int = 10,
    questions: int = 48,
    crowd: str = "shift",
    pilot: pd.DataFrame | None = None,
    power: float = 0.8,
    alpha: float = 0.05,
    attrition: float = 0.1,
    pay: float = 50,
    fee: float = 0,
    seed: int = 0,
) -> pd.DataFrame:
    """One row per procedure: the participants with whom a two-sided test detects `effect`.

    How much one participant tells comes from the `pilot` response table if there is one, and
    otherwise from a simulated `crowd` that answers `questions` about `items`. `attrition` is the
    share of recruits who will be unusable; every recruit costs `pay` plus the share `fee` of it.
    """
    _check(effect, items, questions, power, alpha, attrition, pay, fee)
    piloted = {} if pilot is None else select_comparisons(pilot).procedures
    available = tuple(piloted) or PROCEDURES
    if unknown := set(procedures) - set(available):
        raise InputError(
            f"There is no procedure {min(unknown)!r}. Choose from {', '.join(available)}."
        )

    rows = []
    for name in dict.fromkeys(procedures or available):
        if piloted:
            arms, cue = len(piloted[name].arms), piloted[name].displays.cue
            deviation, fewest = _deviation(piloted[name]), FEWEST_PER_ARM
        else:
            design = _Design(name, effect, crowd, items, questions, seed)
            arms, cue = len(design.arms), design.cue
            deviation, fewest = design.deviation_for(power, alpha), design.fewest_per_arm
        per_arm = _per_arm(abs(effect) / deviation, arms, fewest, power, alpha)
        recruited = arms * math.ceil(round(per_arm / (1 - attrition), 9))
        rows.append(
            {
                "procedure": name,
                "cue": cue,
                "effect": effect,
                "arms": arms,
                "per_arm": per_arm,
                "participants": arms * per_arm,
                "power": _power(abs(effect) / deviation, arms, per_arm, alpha),
                "se": deviation / math.sqrt(arms * per_arm),
                "recruited": recruited,
                "cost": recruited * pay * (1 + fee),
            }
        )
    plan = pd.DataFrame(rows)
    plan.attrs["notes"] = [
        "The plan takes the pilot's questions and the shares of its arms as they are."
        if piloted
        else f"The plan rests on a simulated crowd ({crowd}). Real people can differ more, as in "
        "their habit of choosing one side; a pilot's response table gives a surer plan."
    ]
    return plan


@dataclass(frozen=True)
class _Design:
    """A procedure of the simulator, with a crowd on which its cue has the given effect."""

    procedure: str
    effect: float
    crowd: str
    items: int
    questions: int
    seed: int

    @property
    def arms(self) -> list[str]:
        return [arm for arm, procedure in ARMS.items() if procedure == self.procedure]

    @property
    def cue(self) -> Cue:
        return "position" if self.procedure in ("random", "fixed") else "bandwagon"

    @property
    def fewest_per_arm(self) -> int:
        people = SHOWINGS_PER_ITEM * self.items / (2 * self.questions)
        return max(FEWEST_PER_ARM, math.ceil(people / len(self.arms)))

    def deviation_for(self, power: float, alpha: float) -> float:
        """First from one large, dense study; then, if the plan is sparse, from studies like it."""
        arms = len(self.arms)
        large = min(max(SIMULATED_ANSWERS // self.questions, 200), 20_000) // arms
        deviation = self._simulate(min(self.items, DENSE_ITEMS), large, repeats=1)
        planned = _per_arm(abs(self.effect) / deviation, arms, self.fewest_per_arm, power, alpha)
        if planned * arms * self.questions > DENSE_ANSWERS * math.comb(self.items, 2):
            return deviation
        # A smaller study stands for a huge one if it shows each item as often.
        items = min(self.items, SPARSE_ITEMS)
        per_arm = min(max(math.ceil(planned * items / self.items), FEWEST_PER_ARM), large)
        sparse = self._simulate(items, per_arm, min(large // per_arm, MOST_REPEATS))
        return float(np.fmax(deviation, sparse))

    def _simulate(self, items: int, per_arm: int, repeats: int) -> float:
        if self.cue == "position":
            crowd = Crowd(self.crowd, items, position_effect=self.effect, badge_effect=0)
        else:
            crowd = Crowd(self.crowd, items, badge_effect=abs(self.effect))
        arms, variances = dict.fromkeys(self.arms, per_arm), []
        for seed in range(self.seed, self.seed + repeats):
            study = simulate(crowd, arms=arms, questions=self.questions, seed=seed)
            (answers,) = select_comparisons(study).procedures.values()
            variances.append(cue_effects(answers)[0].effect.error ** 2 * answers.people)
        return math.sqrt(pd.Series(variances).mean())


def _deviation(answers: Comparisons) -> float:
    """The standard error that the procedure's effect would have with one participant."""
    effect = cue_effects(answers)[0]
    error = effect.effect.summary()["se"]
    if math.isnan(error):
        raise NotEstimableError(
            " ".join(["The pilot gives no standard error.", *effect_caveats(effect)])
        )
    return error * math.sqrt(answers.people)


def _power(effect_size: float, arms: int, per_arm: int, alpha: float) -> float:
    people = arms * per_arm
    power = float(ttest_power(effect_size, people, alpha, df=people - arms))
    # The noncentral t gives NaN far out in its tail, where the normal curve is as good.
    return power if power >= 0 else norm.cdf(effect_size * people**0.5 - norm.isf(alpha / 2))


def _per_arm(effect_size: float, arms: int, fewest: int, power: float, alpha: float) -> int:
    sizes = range(fewest, MOST_PER_ARM + 1)
    enough = bisect_left(sizes, power, key=lambda size: _power(effect_size, arms, size, alpha))
    if enough == len(sizes):
        raise InputError(
            f"That effect would take over {MOST_PER_ARM:,} participants an arm. Give a larger one."
        )
    return sizes[enough]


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
