"""Do the 95% intervals of the fairness measures cover the truth? Simulated, with a known truth."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

from analysis.learners import (
    LogisticBaseline,
    PrejudiceRemover,
    equalized_odds,
    fairness_intervals,
    fairness_metrics,
)
from benchmarks.harness import Result

SAMPLES = 2000
STUDIES = 600
POSITIVE = 0.35
# People, rows for each, and every group's true-positive and false-positive rate.
FIXED = {
    "two groups alike": (600, 1, [0.7, 0.7], [0.2, 0.2]),
    "two groups apart": (600, 1, [0.5, 0.75], [0.15, 0.2]),
    "the same gap in both rates": (600, 1, [0.6, 0.7], [0.1, 0.2]),
    "100 rows": (100, 1, [0.6, 0.8], [0.1, 0.2]),
    "four groups alike": (1200, 1, [0.7] * 4, [0.2] * 4),
    "four groups in two camps": (1200, 1, [0.6, 0.6, 0.75, 0.75], [0.1, 0.1, 0.2, 0.2]),
    "eight groups in a row": (1500, 1, np.linspace(0.5, 0.8, 8), [0.2] * 8),
    "80 people with 10 rows each": (80, 10, [0.6, 0.8], [0.1, 0.2]),
    "45 people in three groups, 10 rows each": (45, 10, [0.6, 0.7, 0.8], [0.1, 0.2, 0.2]),
}
LEARNERS = {
    "lr": LogisticBaseline(sensitive=0),
    "pr": PrejudiceRemover(sensitive=0),
    "parity": PrejudiceRemover(sensitive=0, parity=True),
}


def run() -> Iterator[Result]:
    rng = np.random.default_rng(0)
    with threadpool_limits(1):
        for name, design in FIXED.items():
            yield from coverage(name, [fixed_rates(rng, *design) for _ in range(SAMPLES)])
        population = applicants(rng, 50_000)
        for name, learner in LEARNERS.items():
            studies = [cross_validated(rng, learner, population) for _ in range(STUDIES)]
            yield from coverage(f"{name} on five folds of 1,000 rows", studies)


def coverage(name: str, covered: list[pd.Series]) -> Iterator[Result]:
    for measure, share in pd.DataFrame(covered).mean().items():
        met = 0.93 <= share <= 0.97
        yield Result(f"{name}, {measure}", 100 * share, "%", target="aim 93 to 97", met=met)


def covers(intervals: pd.DataFrame, truth: list[float]) -> pd.Series:
    return (intervals["low"] <= truth) & (intervals["high"] >= truth)


def fixed_rates(rng, people: int, rows_each: int, true_rates, false_rates) -> pd.Series:
    true_rates, false_rates = np.array(true_rates), np.array(false_rates)
    who = np.arange(people).repeat(rows_each)
    group = rng.integers(len(true_rates), size=people)[who]
    # Most of a person's rows repeat that person's own luck.
    label, decision = np.where(
        rng.random((2, len(who))) < 0.6, rng.random((2, people))[:, who], rng.random((2, len(who)))
    )
    y = label < POSITIVE
    predicted = decision < np.where(y, true_rates[group], false_rates[group])
    truth = [
        np.mean(POSITIVE * true_rates + (1 - POSITIVE) * (1 - false_rates)),
        np.ptp(POSITIVE * true_rates + (1 - POSITIVE) * false_rates),
        max(np.ptp(true_rates), np.ptp(false_rates)),
    ]
    participants = who if rows_each > 1 else None
    return covers(fairness_intervals(y, predicted, group, participants=participants), truth)


def applicants(rng, rows: int) -> tuple[np.ndarray, np.ndarray]:
    group = rng.integers(2, size=rows)
    features = rng.normal(size=(rows, 3)) + group[:, None] * [0.8, 0, 0]
    y = rng.random(rows) < expit(features @ [1, 1, 0] + 0.5 * group - 1)
    return np.column_stack([group, features]), y


def cross_validated(rng, learner, population: tuple[np.ndarray, np.ndarray]) -> pd.Series:
    """The truth is how the five fitted models do on the population, a fifth of it each."""
    (X, y), (everyone, labels) = applicants(rng, 1000), population
    held_out, decisions = np.empty_like(y), np.empty_like(labels)
    for fold in range(5):
        test = np.arange(len(y)) % 5 == fold
        learner.fit(X[~test], y[~test])
        held_out[test], decisions[fold::5] = map(learner.predict, (X[test], everyone[fold::5]))
    measures = fairness_metrics(labels, decisions, everyone[:, 0], favoured=1)
    odds = equalized_odds(labels, decisions, everyone[:, 0])
    intervals = fairness_intervals(y, held_out, X[:, 0], favoured=1)
    return covers(intervals, [measures["accuracy"], measures["cv_score"], odds])
