"""Simulated crowds beyond the simulator's own, and a method's error against their truth."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

import analysis
from analysis.simulation.crowds import SHARPNESS, Crowd, People
from analysis.simulation.studies import PAPER_ARMS, item_names

SYMMETRIC = ("shift", "follow", "varied", "followers")
BANDWAGON_ARMS = {arm: size for arm, size in PAPER_ARMS.items() if "emphasized" in arm}


def divisive(kind: str, items: int = 10) -> Crowd:
    """Some items divide people several times as much as others, and tastes are correlated."""
    rng = np.random.default_rng(3)
    deviations, loadings = 0.75 * rng.lognormal(0, 0.5, items), rng.normal(size=(items, 2))
    covariance = loadings @ loadings.T + np.eye(items)
    scale = deviations / np.sqrt(np.diag(covariance))
    return Crowd(kind, items, spread=covariance * np.outer(scale, scale))


class Camps(Crowd):
    """Far from normal: three camps, heavy tails, and one item that people love or hate."""

    def draw(self, count: int, rng: np.random.Generator) -> People:
        items = len(self.means)
        camps = np.random.default_rng(5).normal(0, 0.7, (3, items))
        tastes = (camps - camps.mean(axis=0))[rng.integers(3, size=count)]
        tastes += 0.45 * rng.standard_t(5, (count, items))
        tastes[:, items // 2] += rng.choice([-1.5, 1.5], count)
        return replace(super().draw(count, rng), utilities=self.means + tastes)

    def preferences(self) -> np.ndarray:
        utilities = self.draw(200_000, np.random.default_rng(0)).utilities.T
        return np.array([expit(SHARPNESS * (row - utilities)).mean(axis=1) for row in utilities])


@dataclass(frozen=True)
class Score:
    error: float  # mean absolute, over pairs
    coverage: float  # of the 95% intervals


def score(responses, method: str, truth: np.ndarray, procedure: str = "bandwagon") -> Score:
    result = analysis.debias(responses, method, resamples=400)
    names, above = item_names(len(truth)), np.triu_indices(len(truth), 1)
    estimate, low, high = (
        table.loc[names, names].to_numpy()[above]
        for table in (result.matrices[procedure], *result.intervals[procedure])
    )
    true = truth[above]
    return Score(np.nanmean(abs(estimate - true)), np.mean((low <= true) & (true <= high)))
