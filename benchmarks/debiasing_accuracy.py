"""Error, coverage and the stability test's error rates, on seeded simulated studies."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import analysis
from analysis.simulation.crowds import Crowd
from benchmarks.crowds import BANDWAGON_ARMS, SYMMETRIC, Camps, divisive, score
from benchmarks.harness import Result

FIRST_SEED = 1000
METHODS = ["stratified", "model"]


def _repeat(study, times: int, *arguments) -> list:
    seeds = range(FIRST_SEED, FIRST_SEED + times)
    return Parallel(n_jobs=-1)(delayed(study)(seed, *arguments) for seed in seeds)


def _errors(seed: int, crowd: Crowd, truth: np.ndarray, scale: int) -> tuple[float, float, float]:
    responses = analysis.simulate(crowd, arms=BANDWAGON_ARMS, scale=scale, seed=seed)
    stratified, model = (score(responses, method, truth) for method in METHODS)
    return stratified.error, model.error, model.coverage


def _distances(seed: int, crowd: Crowd, scale: int, methods: list[str]) -> pd.DataFrame:
    responses = analysis.simulate(crowd, scale=scale, seed=seed)
    return analysis.assess_stability(responses, methods, resamples=400, seed=seed).distances


def _rejections(times: int, crowd: Crowd, scale: int, methods: list[str]) -> pd.Series:
    table = pd.concat(_repeat(_distances, times, crowd, scale, methods))
    return 100 * (table["p_value"] <= 0.05).groupby([table["method"], table["procedure"]]).mean()


def accuracy() -> Iterator[Result]:
    crowds = {kind: Crowd(kind) for kind in SYMMETRIC}
    crowds |= {f"{kind}, divisive items": divisive(kind) for kind in SYMMETRIC}
    crowds |= {f"{kind}, camps": Camps(kind) for kind in ("shift", "follow")}
    crowds["followers, close items"] = Crowd("followers", Crowd().means / 5)
    for scale, times, aim in ((1, 60, 1.3), (10, 6, 2)):
        errors = {}
        for name, crowd in crowds.items():
            runs = _repeat(_errors, times, crowd, crowd.preferences(), scale)
            stratified, model, coverage = errors[name] = np.mean(runs, axis=0)
            work = f"{name}, {scale}× the paper's size, {times} studies"
            yield Result.against(work, model, "error", "stratified", stratified, times=0.91)
            met = coverage >= 0.9 if scale == 1 else None
            yield Result("  coverage", 100 * coverage, "%", target="aim 90", met=met)
        stratified, model, _ = np.mean([errors[kind] for kind in SYMMETRIC], axis=0)
        work = f"The four crowds, {scale}× the paper's size"
        yield Result.against(work, model, "error", "stratified", stratified, times=aim)


def error_rates() -> Iterator[Result]:
    no_cue = Crowd(position_effect=0, badge_effect=0)
    for (method, procedure), rate in _rejections(1000, no_cue, 1, METHODS).items():
        work = f"No cue, 1,000 studies: {method} rejected in {procedure}"
        yield Result(work, rate, "%", target="aim 3 to 7", met=3 <= rate <= 7)
    for kind in SYMMETRIC:
        rate = _rejections(150, Crowd(kind), 1, ["model"])["model", "bandwagon"]
        work = f"Badge, {kind}, 150 studies: model rejected"
        yield Result(work, rate, "%", target="aim at most 10", met=rate <= 10)
    rate = _rejections(100, Crowd("follow"), 3, ["stratified"])["stratified", "bandwagon"]
    work = "Badge, follow, 3× the paper's size, 100 studies: stratified rejected"
    yield Result(work, rate, "%", target="aim at least 95", met=rate >= 95)


def run() -> Iterator[Result]:
    yield from accuracy()
    yield from error_rates()
