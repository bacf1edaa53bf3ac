"""Simulated studies with a known truth, for the tests and for the longer benchmarks."""

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis import Crowd, simulate
from analysis.simulation.studies import ARMS, PAPER_ARMS

EVEN_HANDED = ("shift", "follow", "varied", "followers")


def arms_of(*procedures):
    return {arm: size for arm, size in PAPER_ARMS.items() if ARMS[arm] in procedures}


def coverage(effects, truth):
    return float(((effects["ci_low"] <= truth) & (truth <= effects["ci_high"])).mean())


def with_side_habits(crowd, arms, seed):
    """Each person gives up to 40% of their answers to a side of their own, half left, half right.

    That leaves 80% of the crowd's position effect.
    """
    responses = simulate(crowd, arms=arms, seed=seed)
    rng = np.random.default_rng([seed, 1])
    habit = rng.uniform(-0.4, 0.4, sum(arms.values()))[responses["participant"].cat.codes]
    side = responses["left"].where(habit > 0, responses["right"])
    return responses.assign(
        chosen=responses["chosen"].where(rng.random(len(habit)) > np.abs(habit), side)
    )


def with_resisters(arms, seed, scale=1):
    """Two people in five always follow the badge, and one in five always goes against it."""
    responses = simulate(Crowd(badge_effect=0), arms=arms, scale=scale, seed=seed)
    kind = responses["participant"].cat.codes % 5
    badged = responses["emphasized"]
    other = responses["left"].where(responses["left"] != badged, responses["right"])
    chosen = responses["chosen"].mask(badged.notna() & (kind < 2), badged)
    return responses.assign(chosen=chosen.mask(badged.notna() & (kind == 2), other))


def divided_crowd(kind):
    """Some items divide people far more than others, and tastes are correlated."""
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(10, 2))
    covariance = factors @ factors.T + np.eye(10)
    scale = rng.permutation(np.linspace(0.3, 1.6, 10)) / np.sqrt(np.diag(covariance))
    return Crowd(kind, spread=covariance * np.outer(scale, scale))


def averaged(margin, deviation):
    """The mean of σ(margin + normal noise)."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    return expit(np.add.outer(margin, deviation * nodes)) @ (weights / weights.sum())


def pairs(items, size, rng):
    left = rng.integers(items, size=size)
    return left, (left + rng.integers(1, items, size=size)) % items


def table(left, right, chose_left, **columns):
    names = [f"m{item}" for item in range(max(left.max(), right.max()) + 1)]
    shown = {"left": left, "right": right, "chosen": np.where(chose_left, left, right)}
    items = {name: pd.Categorical.from_codes(codes, names) for name, codes in shown.items()}
    return pd.DataFrame(items | columns)


class Prompts:
    """Five models answer prompts. Quality and the pull of the left vary by prompt and by person."""

    quality = np.linspace(0.8, -0.8, 5)
    position = 0.3

    def __init__(self, contexts, people, by_context=0.7):
        self.contexts, self.people, self.by_context = contexts, people, by_context

    def __call__(self, seed, questions=40):
        rng, size = np.random.default_rng(seed), self.people * questions
        person, context = np.arange(size) // questions, rng.integers(self.contexts, size=size)
        left, right = pairs(5, size, rng)
        in_context = self.quality + rng.normal(0, self.by_context, (self.contexts, 5))
        taste = rng.normal(0, 0.3, (self.people, 5))
        margin = in_context[context, left] - in_context[context, right]
        margin += taste[person, left] - taste[person, right]
        margin += self.position + rng.normal(0, 0.3, self.people)[person]
        margin += rng.normal(0, self.by_context / 2, self.contexts)[context]
        chose_left = rng.random(size) < expit(margin)
        return table(left, right, chose_left, participant=person, context=context)

    def _chances(self, shift, extra):
        gaps = np.subtract.outer(self.quality, self.quality)[~np.eye(5, dtype=bool)]
        return averaged(gaps + shift, np.sqrt(2 * self.by_context**2 + 2 * 0.3**2 + extra))

    @property
    def effect(self):
        return 2 * self._chances(self.position, 0.3**2 + self.by_context**2 / 4).mean() - 1

    @property
    def scores(self):
        return pd.Series(self._chances(0, 0).reshape(5, 4).mean(axis=1)).add_prefix("m")


class Verbose:
    """The worse a model is, the longer its answers, and the judges like long answers."""

    quality = np.linspace(0.6, -0.6, 5)

    def __call__(self, seed, contexts=2000):
        rng, size = np.random.default_rng(seed), 10 * contexts
        context, (left, right) = np.arange(size) // 10, pairs(5, size, rng)
        length = np.round(np.exp(6 - 2 * self.quality + rng.normal(0, 0.5, (contexts, 5))))
        lengths = length[context, left], length[context, right]
        margin = self.quality[left] - self.quality[right] + 0.2
        margin += np.log1p(lengths[0]) - np.log1p(lengths[1])
        columns = {"prompt": context, "length_a": lengths[0], "length_b": lengths[1]}
        return table(left, right, rng.random(size) < expit(margin), **columns)

    @property
    def scores(self):
        chances = expit(np.subtract.outer(self.quality, self.quality))
        return pd.Series((chances.sum(axis=1) - 0.5) / 4).add_prefix("m")


def with_cue(name, shifts, seed, people=200, items=6, absent=1 / 3, both=False, strength=None):
    """Each level of a cue shifts the choice by its entry in `shifts`. The items are all alike,
    so a level's swing is tanh(shift / 2). `strength` multiplies the shifts, per person."""
    rng, size = np.random.default_rng(seed), people * 40
    person, (left, right) = np.arange(size) // 40, pairs(items, size, rng)
    first, second = pairs(max(len(shifts), 2), size, rng)
    levels = np.array([first % len(shifts), second if both else np.full(size, -1)])
    levels = np.where(rng.random(size) < 0.5, levels, levels[::-1])
    levels[:, rng.random(size) < absent] = -1
    pull = np.array([*shifts.values(), 0])[levels]
    margin = (pull[0] - pull[1]) * (1 if strength is None else strength[person])
    shown = {
        f"cue_{name}_{side}": pd.Categorical.from_codes(codes, list(shifts))
        for side, codes in zip(("left", "right"), levels, strict=True)
    }
    chose_left = rng.random(size) < expit(margin)
    return table(left, right, chose_left, participant=person, trial=np.arange(size) % 40, **shown)


def winner_stays(seed, people=60, questions=20, items=8):
    """The last winner stays on the left and meets a new item. Position does nothing."""
    rng = np.random.default_rng(seed)
    taste, person = rng.normal(0, 1.5, (people, items)), np.arange(people)
    champion, rounds = rng.integers(items, size=people), []
    for trial in range(questions):
        rival = (champion + rng.integers(1, items, size=people)) % items
        stays = rng.random(people) < expit(taste[person, champion] - taste[person, rival])
        rounds.append((champion, rival, stays, person, np.full(people, trial + 1)))
        champion = np.where(stays, champion, rival)
    left, right, stays, who, trial = np.stack(rounds, axis=-1).reshape(5, -1)
    return table(left, right, stays == 1, participant=who, trial=trial)
