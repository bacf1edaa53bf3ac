"""The position effect against statsmodels and arena-rank, and `analysis effects` on large files.

Each fit runs in a process of its own on the same Parquet file. Its time covers the work from the
loaded table to the coefficient and its error; its memory is the whole process's peak.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from analysis import Crowd, simulate
from analysis.simulation.studies import PAPER_ARMS
from benchmarks.harness import Result, peer_python, run_process

FIT = """
import json, sys, time
import numpy as np, pandas as pd
{imports}
table = pd.read_parquet(sys.argv[1])
start = time.perf_counter()
{work}
print(json.dumps([time.perf_counter() - start, float(log_odds), float(error)]))
"""
PAIRBIAS = FIT.format(
    imports="from analysis import estimate_effects",
    work='log_odds, error = estimate_effects(table).loc[0, ["log_odds", "log_odds_se"]]',
)
STATSMODELS = FIT.format(
    imports="import statsmodels.api as sm",
    work="""
left, right = table["left"].cat.codes.to_numpy(), table["right"].cat.codes.to_numpy()
design = np.zeros((len(table), len(table["left"].cat.categories)))
design[np.arange(len(table)), left] = 1
design[np.arange(len(table)), right] = -1
design[:, 0] = 1  # the first item is the baseline, so its column can hold position
fit = sm.Logit((table["chosen"] == table["left"]).to_numpy(float), design).fit(
    disp=False, cov_type="cluster", cov_kwds={"groups": table["participant"].cat.codes.to_numpy()}
)
log_odds, error = fit.params[0], fit.bse[0]
""",
)
# arena-rank reports no error for a feature, so it is timed on the fit alone.
ARENA_RANK = FIT.format(
    imports="""
from arena_rank.models.contextual_bradley_terry import ContextualBradleyTerry
from arena_rank.utils.data_utils import ContextualPairDataset
""",
    work="""
table = table.assign(position=1.0, won=table["chosen"] == table["left"])
battles = ContextualPairDataset.from_pandas(
    table, ["position"], ["left", "right"], "won", float, reweighted=False, normalize_features=False
)
model = ContextualBradleyTerry(battles.n_competitors, 1, reg=0.0)
model.fit(battles)
log_odds, error = float(model.params["coeffs"][0]), np.nan
""",
)


def fit(python: str | Path, script: str, table: Path) -> tuple[float, float, float, float]:
    """Seconds, megabytes, the coefficient of position, and its error, in the best of three runs."""
    runs = []
    for _ in range(3):
        usage = run_process(python, "-c", script, table)
        seconds, log_odds, error = json.loads(usage.output.splitlines()[-1])
        runs.append((seconds, usage.megabytes, log_odds, error))
    return min(runs)


def million_rows(items: int, folder: Path) -> Path:
    table = simulate(Crowd("shift", items), arms={"random": 20_000}, questions=50)
    path = folder / f"{items}.parquet"
    table[["participant", "left", "right", "chosen"]].to_parquet(path)
    return path


def against_statsmodels(folder: Path) -> Iterator[Result]:
    table, work = million_rows(100, folder), "Position effect, 100 items, 1M rows"
    ours = fit(sys.executable, PAIRBIAS, table)
    peer = peer_python("statsmodels", ["statsmodels", "pyarrow"])
    theirs = fit(peer, STATSMODELS, table)
    yield Result.against(work, ours[0], "s", "statsmodels", theirs[0], times=30)
    yield Result.against(work, ours[1], "MB", "statsmodels", theirs[1], times=5)
    yield Result(work, ours[2], "log-odds", "statsmodels", theirs[2])
    yield Result(work, ours[3], "clustered error", "statsmodels", theirs[3])


def against_arena_rank(folder: Path) -> Iterator[Result]:
    table, work = million_rows(2000, folder), "Position effect, 2,000 items, 1M rows"
    ours = fit(sys.executable, PAIRBIAS, table)
    theirs = fit(peer_python("arena-rank", ["arena-rank==0.1.1", "pyarrow"]), ARENA_RANK, table)
    yield Result.against(work, ours[0], "s", "arena-rank", theirs[0], times=2)
    yield Result(work, ours[1], "MB", "arena-rank", theirs[1], "under 1,000", ours[1] < 1000)
    yield Result(work, ours[2], "log-odds", "arena-rank", theirs[2])


def large_files(folder: Path) -> Iterator[Result]:
    usages = []
    for rows in (1_000_000, 10_000_000):
        table = simulate(Crowd("shift", 100), scale=rows / 48 / sum(PAPER_ARMS.values()))
        path = folder / "responses.csv"
        pyarrow.csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), path)
        usages.append(run_process(sys.executable, "-m", "analysis", "effects", path))
    small, large = usages
    growth = large.seconds / small.seconds
    yield Result("analysis effects, 1M rows", small.seconds, "s")
    work = "analysis effects, 10M rows"
    yield Result(work, large.seconds, "s", target=f"{growth:.1f}× that, aim 10×", met=growth <= 10)
    yield Result(work, large.megabytes, "MB", target="under 3,000", met=large.megabytes < 3000)


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        yield from against_statsmodels(Path(folder))
        yield from against_arena_rank(Path(folder))
        yield from large_files(Path(folder))
