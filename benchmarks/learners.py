"""The learners' speed: against AIF360 and fairlearn, up to a million rows, and as commands."""

import os
import sys
import tempfile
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
    fairness_metrics,
    load_adult,
)
from analysis.learners.table1 import paper_indicators
from benchmarks.harness import Result, best_seconds, peer_python, run_process

PEER_SCRIPT = Path(__file__).with_name("learner_peers.py")


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        with threadpool_limits(1):
            yield from against_peers(Path(folder))
            yield from scaling()
        yield from commands(Path(folder))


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
        ("Parity", PrejudiceRemover(sensitive=0, parity=True), "fairlearn==0.15.0", 2),
    ]
    for work, learner, requirement, times in contests:
        peer = requirement.partition("==")[0]
        python = peer_python(peer, [requirement])
        # AIF360 trains by calling whichever `python` is on the path.
        path = f"PATH={python.parent}{os.pathsep}{os.environ['PATH']}"
        one_core = "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"
        run_process("env", path, *one_core, python, "-I", PEER_SCRIPT, peer, folder)
        theirs = np.load(folder / f"{peer}.npz")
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


def scaling() -> Iterator[Result]:
    """Adult's raw rows, drawn with replacement and with noise on a column so that none repeats."""
    raw, income = load_adult()
    rng = np.random.default_rng(0)
    rows = rng.integers(len(raw), size=1_000_000)
    X, y = raw.iloc[rows].assign(age=lambda X: X["age"] + rng.random(len(X))), income.iloc[rows]
    for name, learner in {
        "PR with parity": PrejudiceRemover(sensitive="sex", parity=True),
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
