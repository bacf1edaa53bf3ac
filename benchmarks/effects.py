"""Effects and a leaderboard against statsmodels and arena-rank, and `effects` on large files.

Each fit runs in a process of its own on the same Parquet file. Its time covers the work from the
loaded table to the coefficient and its error; its memory is the whole process's peak.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from scipy.special import expit

from analysis import Crowd, simulate
from analysis.simulation.studies import PAPER_ARMS
from benchmarks.harness import Result, peer_python, run_process
from tests.effects.studies import pairs
from tests.effects.studies import table as response_table

ARENA_RANK_RELEASE = ["arena-rank==0.1.1", "pyarrow"]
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
ARENA_IMPORTS = """
from arena_rank.models.contextual_bradley_terry import ContextualBradleyTerry
from arena_rank.utils.data_utils import ContextualPairDataset
"""
# arena-rank reports no error for a feature, so it is timed on the fit alone.
ARENA_RANK = FIT.format(
    imports=ARENA_IMPORTS,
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


# With a length for each answer. Both give a score and an interval for each item.
LEADERBOARD = FIT.format(
    imports="from analysis import debias, estimate_effects",
    work="""
debias(table).ranking
seconds = time.perf_counter() - start
log_odds, error = estimate_effects(table)["log_odds"]
start = time.perf_counter() - seconds
""",
)
ARENA_LEADERBOARD = FIT.format(
    imports=ARENA_IMPORTS,
    work="""
length = table["covariate_length_left"] - table["covariate_length_right"]
table = table.assign(position=1.0, length=length, won=table["chosen"] == table["left"])
battles = ContextualPairDataset.from_pandas(
    table, ["position", "length"], ["left", "right"], "won", float, reweighted=False,
    normalize_features=False,
)
model = ContextualBradleyTerry(battles.n_competitors, 2, reg=0.0)
np.asarray(model.compute_ratings_and_cis(battles)["rating_upper"])
log_odds, error = model.params["coeffs"]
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
    theirs = fit(peer_python("arena-rank", ARENA_RANK_RELEASE), ARENA_RANK, table)
    yield Result.against(work, ours[0], "s", "arena-rank", theirs[0], times=5)
    yield Result(work, ours[1], "MB", "arena-rank", theirs[1], "under 1,000", ours[1] < 1000)
    yield Result(work, ours[2], "log-odds", "arena-rank", theirs[2])


def with_lengths(folder: Path) -> Path:
    rng, size = np.random.default_rng(0), 1_000_000
    quality, (left, right) = rng.normal(0, 0.5, 200), pairs(200, size, rng)
    usual = rng.normal(6, 0.5, 200)
    lengths = np.log1p(np.round(np.exp(usual[[left, right]] + rng.normal(0, 0.5, (2, size)))))
    chose_left = rng.random(size) < expit(
        quality[left] - quality[right] + 0.1 + 0.4 * (lengths[0] - lengths[1])
    )
    columns = {"covariate_length_left": lengths[0], "covariate_length_right": lengths[1]}
    response_table(left, right, chose_left, **columns).to_parquet(folder / "lengths.parquet")
    return folder / "lengths.parquet"


def leaderboard(folder: Path) -> Iterator[Result]:
    file, work = with_lengths(folder), "Leaderboard adjusted for length, 200 items, 1M rows"
    ours = fit(sys.executable, LEADERBOARD, file)
    theirs = fit(peer_python("arena-rank", ARENA_RANK_RELEASE), ARENA_LEADERBOARD, file)
    yield Result.against(work, ours[0], "s", "arena-rank", theirs[0], times=5)
    yield Result(work, ours[2], "log-odds of position", "arena-rank", theirs[2])
    yield Result(work, ours[3], "log-odds of length", "arena-rank", theirs[3])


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
        yield from leaderboard(Path(folder))
        yield from large_files(Path(folder))
