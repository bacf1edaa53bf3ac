"""The learners' speed: against AIF360 and fairlearn, up to a million rows, and as commands."""

import os
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

import analysis
from analysis.learners import (
    CaldersVerwerDiscretizer,
    PrejudiceRemover,
    TwoNaiveBayes,
    equalized_odds,
    fairness_metrics,
    group_rates,
    load_adult,
)
from analysis.learners.table1 import paper_indicators
from benchmarks.harness import Result, best_seconds, peer_python, run_process

PEER_SCRIPT = Path(__file__).with_name("learner_peers.py")
FAIRLEARN = "fairlearn==0.15.0"


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        with threadpool_limits(1):
            yield from against_peers(Path(folder))
            yield from on_five_folds(Path(folder))
            yield from scaling()
        yield from commands(Path(folder))


def run_peer(requirement: str, work: str, folder: Path) -> dict[str, np.ndarray]:
    python = peer_python(requirement.partition("==")[0], [requirement])
    # AIF360 trains by calling whichever `python` is on the path.
    path = f"PATH={python.parent}{os.pathsep}{os.environ['PATH']}"
    one_core = "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"
    run_process("env", path, *one_core, python, "-I", PEER_SCRIPT, work, folder)
    return dict(np.load(folder / f"{work}.npz"))


def against_peers(folder: Path) -> Iterator[Result]:
    """Everyone gets one core, and the same dense indicators of the paper's first fold of Adult."""
    raw, income = load_adult()
    table = paper_indicators(CaldersVerwerDiscretizer(sensitive="sex").fit_transform(raw))
    X = np.column_stack([table.pop("sex"), table]).astype(float)
    y, test = (income == ">50K").to_numpy(int), np.arange(len(X)) % 5 == 0
    X_train, y_train = X[~test], y[~test]
    np.savez(folder / "adult.npz", X=X_train, y=y_train, X_test=X[test], y_test=y[test])

    contests = [
        ("PR", PrejudiceRemover(15, sensitive=0), "aif360==0.6.1", 100),
        ("Parity", PrejudiceRemover(sensitive=0, parity=True), FAIRLEARN, 2),
    ]
    for work, learner, requirement, times in contests:
        peer = requirement.partition("==")[0]
        theirs = run_peer(requirement, peer, folder)
        seconds = best_seconds(partial(learner.fit, X_train, y_train), repeats=5)
        yield Result.against(
            f"{work} fit on Adult", seconds, "s", peer, float(theirs["seconds"]), times=times
        )
        ours, peers = (
            fairness_metrics(y[test], predicted, X[test, 0])
            for predicted in (learner.predict(X[test]), theirs["predicted"])
        )
        for measure in ("accuracy", "cv_score"):
            yield Result(f"{work} {measure} on that fold", ours[measure], "", peer, peers[measure])


def on_five_folds(folder: Path) -> Iterator[Result]:
    """Raw Adult with row i in fold i mod 5, on one core. Times are CPU seconds for five fits."""
    X, income = load_adult()
    y, fold = (income == ">50K").to_numpy(int), np.arange(len(X)) % 5
    X.assign(y=y).to_csv(folder / "adult.csv", index=False)
    contests = [
        ("Nonlinear parity", {"parity": True, "nonlinear": True}, "boosted_thresholds", 3),
        ("Blind and linear", {"eta": 11, "blind": True}, "exponentiated_gradient", 10),
    ]
    for work, options, peer, times in contests:
        theirs = run_peer(FAIRLEARN, peer, folder)
        predicted, seconds = np.empty_like(y), 0.0
        for test in (fold == number for number in range(5)):
            start = time.process_time()
            fitted = PrejudiceRemover(sensitive="sex", **options).fit(X[~test], y[~test])
            seconds += time.process_time() - start
            predicted[test] = fitted.predict(X[test])
        yield Result.against(work, seconds, "s", peer, float(theirs["seconds"]), times=times)
        ours, peers = (fairness_metrics(y, p, X["sex"]) for p in (predicted, theirs["predicted"]))
        for measure in ("accuracy", "cv_score"):
            yield Result(f"{work}, {measure}", ours[measure], "", peer, peers[measure])

        rates = group_rates(y, theirs["predicted"], X[["sex", "race"]]).drop(columns="size")
        odds = equalized_odds(y, theirs["predicted"], X[["sex", "race"]])
        apart = max(abs(rates - theirs["rates"]).max(axis=None), abs(odds - theirs["odds"]))
        yield Result(
            f"Group rates and equalized odds of {peer}, by sex and race",
            apart,
            "from fairlearn's",
            target="aim 0",
            met=apart < 1e-12,
        )


def scaling() -> Iterator[Result]:
    """Adult's raw rows, drawn with replacement and with noise on a column so that none repeats."""
    raw, income = load_adult()
    rng = np.random.default_rng(0)
    rows = rng.integers(len(raw), size=1_000_000)
    X, y = raw.iloc[rows].assign(age=lambda X: X["age"] + rng.random(len(X))), income.iloc[rows]
    for name, learner in {
        "PR with parity": PrejudiceRemover(sensitive="sex", parity=True),
        "PR, nonlinear": PrejudiceRemover(sensitive="sex", nonlinear=True),
        "CV2NB": TwoNaiveBayes(sensitive="sex"),
    }.items():
        costs = []
        for size in (100_000, 1_000_000):
            fit = partial(clone(learner).fit, X[:size], y[:size])
            seconds = best_seconds(fit, repeats=2)
            tracemalloc.start()
            fit()
            costs.append((seconds, tracemalloc.get_traced_memory()[1] / 1e6))
            tracemalloc.stop()
        for unit, small, large in zip(("s", "MB"), *costs, strict=True):
            target = f"{large / small:.1f}× the cost of a tenth of the rows, aim at most 15×"
            yield Result(
                f"{name}, a million rows", large, unit, target=target, met=large <= 15 * small
            )


def commands(folder: Path) -> Iterator[Result]:
    def timed(work: str, *arguments: str | Path) -> Result:
        usage = run_process(sys.executable, "-m", "analysis", *arguments)
        return Result(f"{work} ({usage.megabytes:,.0f} MB)", usage.seconds, "s")

    yield timed("reproduce", "reproduce")
    raw, income = load_adult()
    file = folder / "table.csv"
    for scale in (1, 10):
        table = raw.assign(income=income).sample(frac=scale, replace=scale > 1, random_state=0)
        analysis.write_table(table, file)
        roles = "--target", "income", "--sensitive", "sex"
        yield timed(f"learn, {len(table):,} rows of Adult", "learn", file, *roles)
        responses = analysis.simulate(scale=scale)
        analysis.write_table(responses, file)
        yield timed(f"learn, {len(responses):,} simulated answers", "learn", file)
        people = responses["participant"].factorize()[0]
        analysis.write_table(responses.assign(region=people % 3, age=20 + people % 50), file)
        roles = "--item", responses["left"].iloc[0], "--sensitive", "region"
        yield timed(f"learn --item, {len(responses):,} simulated answers", "learn", file, *roles)
