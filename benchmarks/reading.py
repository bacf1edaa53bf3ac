"""Reading each file format beside pandas, which checks nothing, and building the report."""

import gzip
import shutil
import sys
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
