"""The commands as whole processes beside release 0.1.0, on public files and on large ones.

PAIRBIAS_TEST_DATA names the folder of public data sets, as it does for the tests.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from analysis import Crowd, simulate
from analysis.simulation.studies import PAPER_ARMS
from benchmarks.harness import Result, peer_python, run_process

RELEASE = f"pairbias @ git+{Path(__file__).resolve().parents[1].as_uri()}@21df3a4"


def beside_the_release(work: str, times: float, *arguments: str | Path) -> Iterator[Result]:
    # -P keeps the checkout's own package from being imported in place of the release.
    theirs = run_process(peer_python("release", [RELEASE]), "-P", "-m", "analysis", *arguments)
    ours = run_process(sys.executable, "-m", "analysis", *arguments)
    yield Result.against(work, ours.seconds, "s", "0.1.0", theirs.seconds, times=times)
    yield Result.against(work, ours.megabytes, "MB", "0.1.0", theirs.megabytes, times=1)


def public_files(folder: Path) -> Iterator[Result]:
    files = sorted(Path(os.environ["PAIRBIAS_TEST_DATA"]).glob("llmfao/*comparisons.csv"))
    report = "--report", folder / "report.html"
    yield from beside_the_release("stability --report, LLMFAO", 10, "stability", *files, *report)
    tenfold = [folder / file.name for file in files]
    for file, copy in zip(files, tenfold, strict=True):
        table = pd.read_csv(file).drop(columns="id")
        copies = (table.assign(prompt=table["prompt"] + 1000 * each) for each in range(10))
        pd.concat(copies).to_csv(copy, index=False)
    for size, inputs in (("LLMFAO", files), ("ten times LLMFAO", tenfold)):
        for command, *arguments in (
            ("effects", inputs[0]),
            ("debias", inputs[0]),
            ("judges", inputs[0]),
            ("stability", *inputs),
            ("stability --report", *inputs, *report),
        ):
            usage = run_process(sys.executable, "-m", "analysis", command.split()[0], *arguments)
            yield Result(f"{command}, {size}", usage.seconds, "s")


def large_files(folder: Path) -> Iterator[Result]:
    def saved(table: pd.DataFrame) -> Path:
        pyarrow.csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), folder / "big.csv")
        return folder / "big.csv"

    file = saved(simulate(Crowd("shift", 2000), arms={"random": 20_834}))
    yield from beside_the_release("debias, 2,000 items, 1M rows", 3, "debias", file)
    table = simulate(Crowd("shift", 3000), scale=1e7 / 48 / sum(PAPER_ARMS.values()))
    lot = table["participant"].cat.codes % 20
    file = saved(table.assign(completed=lot != 0, passed_attention=lot != 1))
    del table, lot
    work = "effects, 3,000 items, 10M rows, a tenth of the people excluded"
    yield from beside_the_release(work, 3, "effects", file)


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        yield from public_files(Path(folder))
        yield from large_files(Path(folder))
