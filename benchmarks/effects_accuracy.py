"""Bias, coverage and detection rates of the effects, on seeded simulated studies."""

from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd
from joblib import Parallel, delayed

from analysis import Crowd, analyse_effects, estimate_effects, plan_sample, simulate
from analysis.simulation.crowds import PAPER_BADGE_EFFECT, PAPER_POSITION_EFFECT
from analysis.simulation.studies import ARMS, PAPER_ARMS
from benchmarks.harness import Result
from tests.effects.studies import (
    EVEN_HANDED,
    arms_of,
    coverage,
    divided_crowd,
    winner_stays,
    with_resisters,
    with_side_habits,
)

Study = Callable[..., pd.DataFrame]


def repeat(measure: Callable[..., pd.DataFrame], study: Study, runs: int) -> pd.DataFrame:
    """The rows that `measure` gives for each of many studies, in one table."""
    once = delayed(lambda seed: measure(study(seed=seed)))
    return pd.concat(Parallel(n_jobs=-1)(map(once, range(runs))), ignore_index=True)


def effects_and_alarms(responses: pd.DataFrame) -> pd.DataFrame:
    effects = estimate_effects(responses)
    codes = {note.code for note in effects.attrs.pop("notes")}
    alarms = {"lopsided": "lopsided_cue", "backwards": "backwards_arm", "reactive": "reactive_cue"}
    return effects.assign(**{name: code in codes for name, code in alarms.items()})


def further_tests(responses: pd.DataFrame) -> pd.DataFrame:
    return analyse_effects(responses).tests


def within(work: str, share: float, low: float, high: float) -> Result:
    return Result(work, 100 * share, "%", target=f"{low}–{high}%", met=low <= 100 * share <= high)


def paper_design() -> Iterator[Result]:
    study = partial(simulate, Crowd(), arms=arms_of("random", "fixed"))
    position = repeat(effects_and_alarms, study, 1000)
    fixed = position[position["procedure"] == "fixed"]
    bias, pooled = fixed[["estimate", "pooled"]].mean() - PAPER_POSITION_EFFECT
    work = "Bias, fixed arms of 103 and 118"
    yield Result(work, bias, "", "pooled", pooled, "under 0.003", abs(bias) < 0.003)
    for procedure, effects in position.groupby("procedure", sort=False):
        yield within(f"Coverage, {procedure}", coverage(effects, PAPER_POSITION_EFFECT), 93, 97)
    for kind in EVEN_HANDED:
        study = partial(simulate, Crowd(kind), arms=arms_of("bandwagon"))
        badge = repeat(effects_and_alarms, study, 1000).query("cue == 'bandwagon'")
        yield within(f"Coverage, badge, {kind}", coverage(badge, PAPER_BADGE_EFFECT), 93, 97)


def other_designs() -> Iterator[Result]:
    strong = partial(Crowd, "shift", position_effect=0.2)
    designs = {
        "side habits": (partial(with_side_habits, strong(), arms_of("fixed")), 0.16),
        "arms of 4 and 4": (
            partial(simulate, strong(), arms={"popular_left": 4, "popular_right": 4}),
            0.2,
        ),
        "arms of 5 and 100": (
            partial(simulate, strong(), arms={"popular_left": 5, "popular_right": 100}),
            0.2,
        ),
        "200 items, 100 people": (partial(simulate, strong(200), arms={"random": 100}), 0.2),
        "200 items, arms of 90 and 10": (
            partial(simulate, strong(200), arms={"popular_left": 90, "popular_right": 10}),
            0.2,
        ),
    }
    for name, (study, truth) in designs.items():
        effects = repeat(effects_and_alarms, study, 500)
        yield Result(f"Bias, {name}", effects["estimate"].mean() - truth, "")
        yield within(f"Coverage, {name}", coverage(effects, truth), 92, 98)


def alarms() -> Iterator[Result]:
    badge = partial(simulate, arms=arms_of("random", "bandwagon"))
    flipped = partial(badge, backwards="unpopular_emphasized")
    cases = {
        "lopsided badge": (partial(badge, Crowd("lopsided")), "lopsided"),
        "lopsided badge, drawn per question": (
            partial(simulate, Crowd("lopsided"), arms={"per_question": 195}),
            "lopsided",
        ),
        "arm backwards, no badge effect": (partial(flipped, Crowd(badge_effect=0)), "backwards"),
        "arm backwards, the paper's badge": (partial(flipped, Crowd("follow")), "backwards"),
    }
    for name, (study, cause) in cases.items():
        found = repeat(effects_and_alarms, study, 200)
        other = "backwards" if cause == "lopsided" else "lopsided"
        yield within(f"Named rightly, {name}", (found[cause] & ~found[other]).mean(), 90, 100)
    crowds = {kind: Crowd(kind) for kind in EVEN_HANDED}
    crowds |= {f"{kind}, divided tastes": divided_crowd(kind) for kind in ("shift", "follow")}
    studies = {name: partial(badge, crowd) for name, crowd in crowds.items()}
    studies["some resist"] = partial(with_resisters, arms_of("random", "bandwagon"))
    for name, study in studies.items():
        raised = repeat(effects_and_alarms, study, 200)[["lopsided", "backwards", "reactive"]]
        yield within(f"False alarms, {name}", raised.any(axis=1).mean(), 0, 2)
    found = repeat(effects_and_alarms, winner_stays, 200)
    yield within("Named rightly, the winner stays on the left", found["reactive"].mean(), 99, 100)


def sequence() -> Iterator[Result]:
    tests = repeat(further_tests, partial(with_side_habits, Crowd("followers"), PAPER_ARMS), 500)
    for test in ("drift", "carry-over"):
        rejected = (tests.loc[tests["test"] == test, "p_value"] < 0.05).mean()
        yield within(f"False positives at the 5% level, {test}", rejected, 3, 7)


def planning() -> Iterator[Result]:
    for plan in plan_sample(0.06).itertuples():
        crowd = Crowd(**{"position_effect" if plan.cue == "position" else "badge_effect": 0.06})
        arms = {arm: plan.per_arm for arm in ARMS if ARMS[arm] == plan.procedure}
        effects = repeat(effects_and_alarms, partial(simulate, crowd, arms=arms), 500)
        detected = (effects.loc[effects["cue"] == plan.cue, "p_value"] < 0.05).mean()
        yield within(f"Power of a plan for 80%, {plan.procedure}", detected, 75, 85)


def run() -> Iterator[Result]:
    yield from paper_design()
    yield from other_designs()
    yield from alarms()
    yield from sequence()
    yield from planning()
