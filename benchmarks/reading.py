"""Reading each file format beside pandas, which checks nothing, and building the report."""

import gzip
import shutil
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import analysis
from benchmarks.harness import Result, best_seconds, run_process

PANDAS: dict[str, Callable[[Path], pd.DataFrame]] = {
    "csv": partial(pd.read_csv, parse_dates=["answered_at"], low_memory=False),
    "csv.gz": partial(pd.read_csv, parse_dates=["answered_at"], low_memory=False),
    "jsonl": partial(pd.read_json, lines=True),
    "parquet": pd.read_parquet,
    "xlsx": pd.read_excel,
}


def run() -> Iterator[Result]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        for scale in (1, 10):
            yield from _formats(_export(scale), folder)
        for shape, table in _million_rows():
            yield from _against_pandas(shape, table, folder / "million.csv")
        yield from _small_files_that_stand_for_much(folder)
        for scale in (39, 390):
            yield _whole_process(_export(scale), folder / "large.csv")
        for items, scale in ((10, 1), (59, 1), (2000, 2)):
            yield _report(items, scale, folder / "report.html")


def _export(scale: int) -> pd.DataFrame:
    """A simulated table of `scale` times the paper's size, with an export's times."""
    table = analysis.simulate(scale=scale, seed=scale)
    milliseconds = np.random.default_rng(0).integers(300, 5000, len(table))
    times = pd.Timestamp("2025-01-31", tz="UTC") + pd.to_timedelta(milliseconds.cumsum(), "ms")
    return table.assign(response_ms=milliseconds, answered_at=times)


def _million_rows() -> Iterator[tuple[str, pd.DataFrame]]:
    """pandas' speed depends on what the cells hold, so several shapes of file are timed."""
    export = _export(39)
    yield "an export", export
    random, size = np.random.default_rng(0), len(export)
    left = random.integers(2000, size=size)
    right = (left + random.integers(1, 2000, size)) % 2000
    names = np.array([f"model-{number}" for number in range(2000)])
    votes = pd.DataFrame({"left": names[left], "right": names[right]})
    votes["worker"] = random.permutation(left * 25)
    votes["winner"] = random.choice(["left", "right"], size)
    yield "four columns", votes
    days = pd.date_range("2001-01-01", periods=8000).strftime("%d/%m/%Y")
    games = {"winner": names[left], "loser": names[right], "odds": random.random(size).round(3)}
    yield "winners, losers and dates", pd.DataFrame(games | {"date": random.choice(days, size)})
    prompts = pd.Series([f'Say "why", in {n} words.\n' + "So be it. " * 12 for n in range(20_000)])
    yield (
        "prompts in quotes",
        votes.assign(prompt=prompts.sample(size, replace=True, random_state=0).array),
    )


def _against_pandas(shape: str, table: pd.DataFrame, file: Path) -> Iterator[Result]:
    """By default pandas turns 007 into 7 and leaves names and times as text, on every core."""
    analysis.write_table(table, file)
    work = f"read_responses, {shape}, {len(table):,} rows of CSV"
    ours = best_seconds(partial(analysis.read_responses, file))
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        unchecked = best_seconds(partial(pd.read_csv, file))
    yield Result.against(work, ours, "s", "pandas.read_csv, unchecked", unchecked, times=2)
    categories = table.columns.difference(["answered_at", "response_ms", "trial", "odds"])
    coded = partial(pd.read_csv, file, dtype=dict.fromkeys(categories, "category"))
    yield Result(work, ours, "s", "pandas.read_csv, with ids as categories", best_seconds(coded))


def _small_files_that_stand_for_much(folder: Path) -> Iterator[Result]:
    counts, line = folder / "counts.csv", folder / "line.csv.gz"
    counts.write_text("left,right,left_wins,right_wins\nx,y,9000000,8000000\ny,x,8500000,7500000\n")
    line.write_bytes(gzip.compress(b"x" * 500_000_000))
    program = (
        "import analysis, contextlib, sys\n"
        "with contextlib.suppress(analysis.InputError): analysis.read_responses(sys.argv[1])"
    )
    for work, file in (("33 million votes as counts", counts), ("refusing a 500 MB line", line)):
        usage = run_process(sys.executable, "-c", program, file)
        yield Result(f"{work}, as a process, {usage.megabytes:,.0f} MB at most", usage.seconds, "s")


def _formats(table: pd.DataFrame, folder: Path) -> Iterator[Result]:
    files = {extension: folder / f"responses.{extension}" for extension in PANDAS}
    analysis.write_table(table, files["csv"])
    with files["csv"].open("rb") as plain, gzip.open(files["csv.gz"], "wb", 1) as packed:
        shutil.copyfileobj(plain, packed)
    table.to_json(files["jsonl"], orient="records", lines=True, date_format="iso")
    table.to_parquet(files["parquet"])
    if len(table) < 100_000:
        naive = table.assign(answered_at=table["answered_at"].dt.tz_localize(None))
        naive.to_excel(files["xlsx"], index=False)
    else:
        del files["xlsx"]  # writing it would take minutes
    for extension, file in files.items():
        yield Result(
            f"read_responses, {extension}, {len(table):,} rows",
            best_seconds(partial(analysis.read_responses, file)),
            "s",
            "pandas, unchecked",
            best_seconds(partial(PANDAS[extension], file), repeats=2),
        )


def _whole_process(table: pd.DataFrame, file: Path) -> Result:
    analysis.write_table(table, file)
    program = "import analysis, sys; analysis.read_responses(sys.argv[1])"
    usage = run_process(sys.executable, "-c", program, file)
    work = f"read_responses as a process, {len(table):,} rows, {usage.megabytes:,.0f} MB at most"
    return Result(work, usage.seconds, "s")


def _report(items: int, scale: int, file: Path) -> Result:
    responses = analysis.simulate(analysis.Crowd(items=items), scale=scale)
    stability = analysis.assess_stability(responses, ["stratified", "model"], resamples=100)
    seconds = best_seconds(lambda: analysis.write_report(responses, file, stability=stability), 1)
    return Result(f"write_report beyond the fits, {items:,} items", seconds, "s")
