"""Held-out Brier skill of `model` against choix and evalica, on the public files."""

import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import analysis
from benchmarks.harness import Result, peer_python, run_process

SPLITS = 20
SHARES = (0.2, 0.8)
MARGIN = 0.01
FILES = (
    "llmfao/crowd-comparisons.csv",
    "llmfao/gpt3-crowd-comparisons.csv",
    "llmfao/gpt4-crowd-comparisons.csv",
    "pwcmp/tone_mapping.csv",
    "wikisurvey/wikisurvey_eviction_votes.csv",
    "proofs/judgements.csv",
    "baseball.csv",
    "mtbench/gpt-4_pair.jsonl",
)
# Prints each peer's sum of squared errors on the held-out rows. A tie is half a win for each side.
PEERS = """
import json, sys, choix, evalica, numpy as np
data = np.load(sys.argv[1])
left, right, won, squares = data["left"], data["right"], data["won"], {}
items = max(left.max(), right.max()) + 1
codes = (evalica.Winner.Y, evalica.Winner.Draw, evalica.Winner.X)
for fitted in data["fitted"]:
    wins, strengths = np.zeros((items, items)), {}
    np.add.at(wins, (left[fitted], right[fitted]), won[fitted])
    np.add.at(wins, (right[fitted], left[fitted]), 1 - won[fitted])
    for alpha in np.geomspace(0.003, 100, 19):
        fit = choix.ilsr_pairwise_dense(wins, alpha, max_iter=5000, tol=1e-5)
        strengths[f"choix {alpha}"] = np.exp(fit)
    winners = [codes[int(2 * each)] for each in won[fitted]]
    scores = evalica.bradley_terry(list(left[fitted]), list(right[fitted]), winners).scores
    strengths["evalica"] = scores.reindex(range(items)).to_numpy()
    for name, strength in strengths.items():
        chance = np.nan_to_num(strength[left] / (strength[left] + strength[right]), nan=0.5)
        squares[name] = squares.get(name, 0) + ((chance - won)[~fitted] ** 2).sum()
print(json.dumps(squares))
"""


def rankings(file: Path) -> list[pd.DataFrame]:
    """The file as one row an answer, with a table for each question that it asks."""
    table = analysis.read_responses(file)
    if "count" in table:
        table = table.loc[table.index.repeat(table["count"].astype(int))].drop(columns="count")
    table = table.reset_index(drop=True)
    if "dimension" not in table:
        return [table]
    return [part for _, part in table.groupby(["study", "dimension"], observed=True)]


def squared_errors(table: pd.DataFrame, share: float, python: Path | None) -> pd.Series:
    """Of a coin, the model and the peers. A pair with no estimate is predicted as ½."""
    sides, items = pd.factorize(np.concatenate([table["left"], table["right"]]))
    left, right = sides.reshape(2, -1)
    chosen = table["chosen"].to_numpy(object, na_value=None)
    won = 0.5 + (chosen == items[left]) / 2 - (chosen == items[right]) / 2
    rng = np.random.default_rng(0)
    splits = np.array([rng.permutation(len(table)) < share * len(table) for _ in range(SPLITS)])
    squares = {"coin": ((0.5 - won) ** 2 * ~splits).sum(), "model": 0.0}
    for fitted in splits:
        (matrix,) = analysis.debias(table[fitted], resamples=100).matrices.values()
        chance = matrix.reindex(index=items, columns=items).fillna(0.5).to_numpy()[left, right]
        squares["model"] += ((chance - won)[~fitted] ** 2).sum()
    if python:
        with tempfile.NamedTemporaryFile(suffix=".npz") as file:
            np.savez(file.name, left=left, right=right, won=won, fitted=splits)
            squares |= json.loads(run_process(python, "-c", PEERS, file.name).output)
    return pd.Series(squares)


def run() -> Iterator[Result]:
    python = peer_python("rankers", ["choix==0.4.1", "evalica==0.4.2"])
    for name in FILES:
        tables = rankings(Path(os.environ["PAIRBIAS_TEST_DATA"]) / name)
        for share in SHARES:
            squares = sum(squared_errors(table, share, python) for table in tables)
            skill = 1 - squares / squares["coin"]
            choix, evalica = skill.filter(like="choix").max(), skill["evalica"]
            yield Result(
                f"{name}, fitted to {share:.0%}",
                skill["model"],
                "skill",
                f"evalica: {evalica:.3f} | choix",
                choix,
                f"aim within {MARGIN} of the better",
                skill["model"] >= max(choix, evalica) - MARGIN,
            )
