"""Speed of ranking with intervals against evalica, and of the commands as whole processes."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import analysis
from benchmarks.harness import Result, best_seconds, peer_python, run_process

RESAMPLES = 1000
# evalica's time is linear in the resamples, so a few are timed and scaled up.
EVALICA = """
import sys, time, evalica, pandas as pd
table, resamples = pd.read_csv(sys.argv[1]), int(sys.argv[2])
winners = (table.chosen == table.left).map({True: evalica.Winner.X, False: evalica.Winner.Y})
start = time.perf_counter()
evalica.bootstrap(
    evalica.bradley_terry, table.left, table.right, winners,
    n_resamples=resamples, bootstrap_method="percentile", random_state=0,
)
print(time.perf_counter() - start)
"""


def _command(*arguments: str | Path) -> float:
    return min(run_process(sys.executable, "-m", *arguments).seconds for _ in range(2))


def _ranking(responses) -> object:
    return analysis.debias(responses, "model", resamples=RESAMPLES).ranking


def against_evalica(folder: Path) -> Iterator[Result]:
    python = peer_python("evalica", ["evalica==0.4.2"])
    for items, people, timed in ((10, 536, 200), (100, 20_834, 20)):
        file = folder / f"{items}.csv"
        crowd = analysis.Crowd(items=items)
        analysis.write_table(analysis.simulate(crowd, arms={"random": people}, seed=1), file)
        responses = analysis.read_responses(file)
        theirs = float(run_process(python, "-c", EVALICA, file, str(timed)).output)
        work = f"Ranking with 1,000 resamples, {items} items, {len(responses):,} rows"
        ours = best_seconds(partial(_ranking, responses))
        yield Result.against(work, ours, "s", "evalica", theirs * RESAMPLES / timed, times=20)


def commands(folder: Path) -> Iterator[Result]:
    def within(work: str, seconds: float, limit: float | None) -> Result:
        if limit is None:
            return Result(work, seconds, "s")
        return Result(work, seconds, "s", target=f"aim {limit:g} s", met=seconds <= limit)

    for program in ("analysis", "webapp"):
        yield within(f"{program} --help", _command(program, "--help"), 0.3)
    for items in ("10", "100"):
        seconds = _command("analysis", "power", "--effect", "0.05", "--items", items)
        yield within(f"power, {items} items", seconds, None)
    file, report = folder / "responses.csv", folder / "report.html"
    for scale in (1, 10):
        size = f"{scale}× the paper's size"
        simulate = ("simulate", "-o", file, "--crowd", "follow", "--scale", str(scale))
        for work, arguments, limit in (
            ("simulate", simulate, None),
            ("debias", ("debias", file), None),
            ("stability, stratified", ("stability", file, "--method", "stratified"), 2),
            ("stability, every method and the report", ("stability", file, "--report", report), 20),
        ):
            seconds = _command("analysis", *arguments)
            yield within(f"{work}, {size}", seconds, limit if scale == 1 else None)
    _command("analysis", "simulate", "-o", file, "--items", "2000", "--arm", "random=20834")
    usage = run_process(sys.executable, "-m", "analysis", "debias", file)
    yield Result(f"debias, 2,000 items, 1M rows ({usage.megabytes:,.0f} MB)", usage.seconds, "s")


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        yield from against_evalica(Path(folder))
        yield from commands(Path(folder))
