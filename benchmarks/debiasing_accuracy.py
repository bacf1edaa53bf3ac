"""Error, coverage and the stability test's error rates, on seeded simulated studies."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import expit

import analysis
from analysis.debiasing import distance
from analysis.debiasing.estimate import Estimate, scores
from analysis.debiasing.ranking import interval
from analysis.simulation.scenarios import Badged, Study, Tournament
from benchmarks.harness import Result

FIRST_SEED = 1000
STUDIES = 100
RESAMPLES = 200
KINDS = ("shift", "follow", "varied", "followers")
# The error and the intervals' mean width of release 0.1.0, on the same studies.
RELEASED = {
    "shift": (0.0208, 0.1071),
    "follow": (0.0228, 0.1159),
    "varied": (0.0229, 0.1125),
    "followers": (0.0259, 0.1293),
}

Scenario = Callable[[int], Study]


def each_kind(design: Badged) -> Scenario:
    """The four crowds in turn."""
    return lambda seed: replace(design, kind=KINDS[seed % len(KINDS)])(seed)


HARD = {
    "45 answers each": Badged(each=45),
    "10 answers each": Badged(each=10),
    "9 answers each": Badged(each=9),
    "41 items": Badged(items=41, each=45),
    "100 items": Badged(items=100, each=45),
    "no ids": Badged(each=45, ids=False),
    "a strength per item": Badged(each=45, item_strength=0.65),
    "position followed too": Badged(each=45, position_following=0.3),
    "neighbours only": Tournament(reach=3),
    "15% go against the badge": Badged(contrarians=0.15),
    "lopsided, a third unbadged": Badged("lopsided", "sushi", per_question=True),
    "camps": each_kind(Badged(tastes="camps")),
    "a strength per item, 4 items": Badged(items=4, each=12, item_strength=0.65),
    "lopsided, 41 items": Badged("lopsided", "sushi", items=41, per_question=True),
    "followers and as many opposed": Badged("followers", contrarians=0.26),
    "careless people and answers": each_kind(Badged(careless=(0.1, 0.1))),
    "following differs by person": Badged(following_by="person"),
    "following differs by item": Badged(following_by="item"),
    "a badge that puts people off": Badged(item_strength=0.65, strength_offset=1.5),
    "one baseline": Tournament(30, 1500, baseline=True, spread=1),
    "three judges": Tournament(8, 900, spread=0.3, people=3, taste=0.3),
}
GRID = {
    f"{items} items, {each} answers each, {'ids' if ids else 'no ids'}": each_kind(
        Badged(items=items, each=each, ids=ids, answers=6000)
    )
    for items in (3, 30, 300)
    for each in (3, 100)
    for ids in (True, False)
}
MANUAL = {kind: Badged(kind, "sushi") for kind in KINDS}
DIVISIVE = {f"{kind}, divisive items": Badged(kind, "divisive") for kind in KINDS}


def plain_error(study: Study) -> float:
    """Of a Bradley-Terry fit that knows of no cue, with just enough penalty to stay finite."""
    items, table = len(study.truth), study.cued
    left, right, chosen = (
        table[name].cat.codes.to_numpy(int) for name in ("left", "right", "chosen")
    )
    wins, utilities = np.zeros((items, items)), np.zeros(items)
    np.add.at(wins, (chosen, left + right - chosen), 1)
    for _ in range(12):
        chance = expit(np.subtract.outer(utilities, utilities))
        weights = (wins + wins.T) * chance * chance.T
        gradient = (wins - (wins + wins.T) * chance).sum(axis=1) - utilities / 1000
        utilities += np.linalg.solve(np.diag(weights.sum(axis=1) + 1e-3) - weights, gradient)
    return float(np.abs(chance - study.truth)[np.triu_indices(items, 1)].mean())


def measure(scenario: Scenario, seed: int, stability: bool) -> dict[str, float]:
    study = scenario(seed)
    table, true_distance = study.with_other_tastes(seed) if stability else (study.cued, 0)
    model = analysis.debias(table, resamples=RESAMPLES, seed=seed)
    stratified = analysis.debias(study.cued, "stratified", resamples=100)
    row = {"plain": plain_error(study)}
    for result in (stratified, model):
        misses = study.misses(result.matrices["cued"])
        row[result.method] = np.abs(misses).mean() if len(misses) else np.nan
    if stability:
        stable, unstable = (
            distance.compare(model.estimates["cued"], model.estimates[name], model.pairs, seed)
            for name in ("random", "other")
        )
        row["rejects"] = stable["p_value"] <= distance.LEVEL
        row["holds"] = unstable["distance_high"] >= true_distance
    if model.intervals:
        low, high = map(study.misses, model.intervals["cued"])
    else:
        low, high = score_misses(study, model.estimates["cued"], model.items)[1:]
    return row | {"covers": np.mean((low <= 0) & (high >= 0)), "width": np.mean(high - low)}


def score_misses(study: Study, estimate: Estimate, items: list[str]) -> np.ndarray:
    """The scores and the ends of their intervals, each less the truth."""
    score = scores(estimate.matrix)
    return (
        np.array([score, *interval(score, estimate.score_errors)]) - study.scores[items].to_numpy()
    )


def repeated(work: Callable, scenario: Scenario, studies: int, *arguments: object) -> list:
    seeds = range(FIRST_SEED, FIRST_SEED + studies)
    return Parallel(n_jobs=-1)(delayed(work)(scenario, seed, *arguments) for seed in seeds)


def average(scenario: Scenario, studies: int = STUDIES, stability: bool = True) -> pd.Series:
    return pd.DataFrame(repeated(measure, scenario, studies, stability), dtype=float).mean()


def results(name: str, found: pd.Series) -> Iterator[Result]:
    for peer in ("stratified", "plain"):
        yield Result.against(name, found["model"], "error", peer, found[peer], times=1 / 1.1)
    for work, key, low, high in (
        ("intervals cover", "covers", 90, 100),
        ("stable studies rejected", "rejects", 0, 10),
        ("distance_high holds", "holds", 93, 100),
    ):
        if key in found:
            share, aim = 100 * found[key], f"aim {low} to {high}"
            yield Result(f"  {work}", share, "%", target=aim, met=low <= share <= high)


def hard_cases() -> Iterator[Result]:
    for name, scenario in (HARD | GRID).items():
        yield from results(name, average(scenario))


def gains() -> Iterator[Result]:
    for crowds in (MANUAL, DIVISIVE):
        for scale, studies, aim in ((1, STUDIES, 2), (10, STUDIES // 20, 5)):
            rows = []
            for name, crowd in crowds.items():
                larger = replace(crowd, answers=scale * crowd.answers)
                rows.append(found := average(larger, studies, scale == 1 and crowds is MANUAL))
                yield from results(f"{name}, {scale}× the paper's size", found)
                if scale == 1 and name in RELEASED:
                    error, width = RELEASED[name]
                    yield Result.against("  error", found["model"], "", "0.1.0", error, times=1)
                    yield Result.against(
                        "  width", found["width"], "", "0.1.0", width, times=1 / 1.15
                    )
            mean = pd.DataFrame(rows).mean()
            yield Result.against(
                "All four", mean["model"], "error", "stratified", mean["stratified"], times=aim
            )


def floors(scenario: Scenario, seed: int) -> pd.DataFrame:
    table = scenario(seed).responses
    found = analysis.assess_stability(table, ["raw", "stratified"], resamples=RESAMPLES, seed=seed)
    return found.distances.assign(rejects=found.distances["p_value"] <= distance.LEVEL)


def sparse_floors() -> Iterator[Result]:
    for each in (1, 3, 10, 50):
        scenario = Tournament(items=20, answers=380 * each, spread=1, people=40, taste=0.7)
        table = pd.concat(repeated(floors, scenario, STUDIES))
        for method, rows in table.groupby("method"):
            ratio, rate = (
                rows["noise_floor"].mean() / rows["distance"].mean(),
                rows["rejects"].mean(),
            )
            work = f"{method}, {each} answers a display: floor against distance"
            yield Result(work, ratio, "×", target="aim 0.95 to 1.05", met=abs(ratio - 1) <= 0.05)
            yield Result("  rejects", 100 * rate, "%", target="aim 0 to 10", met=rate <= 0.1)


def run() -> Iterator[Result]:
    for part in (hard_cases, gains, sparse_floors):
        yield from part()
