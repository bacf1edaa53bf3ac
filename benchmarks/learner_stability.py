"""Which bias-aware classifiers are stable? Seeded studies of simulated crowds with a known truth.

Each study compares the fixed and bandwagon procedures with the random one, at the paper's size and
at ten times that. A stable method stays at its noise floor, and is rejected one time in twenty.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import analysis
from analysis.simulation.studies import item_names
from benchmarks.harness import Result

METHODS = ("stratified", "lr", "pr", "uh", "nb", "cv2nb")
CROWDS = ("shift", "follow", "varied", "followers")
STUDIES = {1: 25, 10: 5}  # of each crowd, by scale


def run() -> Iterator[Result]:
    for scale, studies in STUDIES.items():
        outcomes = pd.concat(study(kind, scale, seed) for kind in CROWDS for seed in range(studies))
        for (procedure, method), rows in outcomes.groupby(["procedure", "method"]):
            mean = rows.mean(numeric_only=True)
            by_crowd = rows.groupby("crowd", sort=False)["distance"].mean()
            yield Result(
                f"{procedure}, {scale}× the paper's size, {method}: distance",
                round(mean["distance"], 3),
                f"(floor {mean['noise_floor']:.3f}, rejected {mean['rejected']:.0%} of {len(rows)},"
                f" error {mean['error']:.3f}, skill {mean['held_out_skill']:.3f}; "
                + ", ".join(f"{crowd} {distance:.3f}" for crowd, distance in by_crowd.items())
                + ")",
            )


def study(kind: str, scale: int, seed: int) -> pd.DataFrame:
    crowd = analysis.Crowd(kind)
    seed = 100 * CROWDS.index(kind) + seed
    responses = analysis.simulate(crowd, scale=scale, seed=seed)
    stability = analysis.assess_stability(responses, METHODS, seed=seed)
    names = item_names(len(crowd.means))
    truth = pd.DataFrame(crowd.preferences(), names, names)
    pairs = np.triu_indices(len(names), 1)
    rows = stability.distances
    errors = [
        (stability.debiased[method].matrices[procedure] - truth).abs().to_numpy()[pairs].mean()
        for method, procedure in zip(rows["method"], rows["procedure"], strict=True)
    ]
    return rows.assign(crowd=kind, error=errors, rejected=rows["p_value"] <= 0.05)
