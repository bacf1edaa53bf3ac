"""Crowds and designs that strain the estimators, shared by the tests and the benchmarks.

A scenario takes a seed and returns a simulated study with its true matrix. The study has a
procedure `cued`, and a procedure `random` with the same tastes and nothing to sway them.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from analysis.simulation.crowds import SHARPNESS, Crowd, People
from analysis.simulation.studies import item_names, simulate

# Studies take turns among this many sets of utilities, each of which is slow to set up.
TRUTHS = 10


@dataclass(frozen=True)
class Study:
    responses: pd.DataFrame
    truth: NDArray
    """Pr[row preferred to column] with no cue, in the order of `item_names`."""

    @property
    def cued(self) -> pd.DataFrame:
        return self.responses[self.responses["procedure"] == "cued"]

    @property
    def scores(self) -> pd.Series:
        """Each item's true mean chance of being preferred to another."""
        items = len(self.truth)
        return pd.Series((self.truth.sum(axis=1) - 0.5) / (items - 1), item_names(items))

    def misses(self, matrix: pd.DataFrame) -> NDArray:
        """For each pair that a labelled matrix gives, its entry less the truth."""
        names = item_names(len(self.truth))
        gaps = matrix.reindex(index=names, columns=names).to_numpy() - self.truth
        gaps = gaps[np.triu_indices(len(names), 1)]
        return gaps[np.isfinite(gaps)]

    def with_other_tastes(self, seed: int) -> tuple[pd.DataFrame, float]:
        """The table with `other`, in which some items swap names, and its true distance."""
        items, rng = len(self.truth), np.random.default_rng(seed)
        order = np.argsort(
            np.arange(items) + rng.normal(0, rng.uniform(0, 0.3) * items + 0.5, items)
        )
        other = self.responses[self.responses["procedure"] == "random"].assign(procedure="other")
        for name in ("left", "right", "chosen"):
            codes = np.argsort(order)[other[name].cat.codes]
            other[name] = pd.Categorical.from_codes(codes, item_names(items))
        if "participant" in other:
            other["participant"] = "other " + other["participant"].astype(str)
        gaps = np.abs(self.truth[np.ix_(order, order)] - self.truth)
        return pd.concat([self.responses, other], ignore_index=True), gaps.sum() / (
            items**2 - items
        )


class Camps(Crowd):
    """Far from normal: three camps, heavy tails, and one item that people love or hate."""

    def draw(self, count: int, rng: np.random.Generator) -> People:
        items = len(self.means)
        camps = np.random.default_rng(5).normal(0, 0.7, (3, items))
        tastes = (camps - camps.mean(axis=0))[rng.integers(3, size=count)]
        tastes += 0.45 * rng.standard_t(5, (count, items))
        tastes[:, items // 2] += rng.choice([-1.5, 1.5], count)
        return replace(super().draw(count, rng), utilities=self.means + tastes)

    def preferences(self) -> NDArray:
        utilities = self.draw(200_000, np.random.default_rng(0)).utilities.T
        return np.array([expit(SHARPNESS * (row - utilities)).mean(axis=1) for row in utilities])


@cache
def _crowd(kind: str, tastes: str, items: int, variant: int) -> tuple[Crowd, NDArray]:
    rng = np.random.default_rng(3 + variant)
    if tastes == "divisive":
        deviations, loadings = 0.75 * rng.lognormal(0, 0.5, items), rng.normal(size=(items, 2))
        covariance = loadings @ loadings.T + np.eye(items)
        scale = deviations / np.sqrt(np.diag(covariance))
        crowd = Crowd(kind, items, spread=covariance * np.outer(scale, scale))
    elif tastes == "camps":
        crowd = Camps(kind, items)
    elif tastes == "close":
        crowd = Crowd(kind, list(Crowd(items=items).means / 5))
    elif tastes == "spread":
        # Utilities of deviation 0.7, people who differ by 0.8, and choices by σ(2.5·difference).
        unit = 2.5 / SHARPNESS
        crowd = Crowd(kind, sorted(rng.normal(0, 0.7 * unit, items))[::-1], spread=0.8 * unit)
    else:
        crowd = Crowd(kind, items)
    return crowd, crowd.preferences()


@dataclass(frozen=True)
class Badged:
    """Two badged arms, as in the paper, or a badge drawn for each question."""

    kind: str = "follow"
    tastes: str = "spread"
    """`sushi`, `close`, `camps`, `divisive` (unequally so, and correlated) or `spread`."""
    items: int = 10
    each: int = 48
    answers: int = 9360
    ids: bool = True
    per_question: bool = False
    item_strength: float = 0
    """The mean of an exponential shift for each item, which replaces the crowd's own badge."""
    strength_offset: float = 0
    """What is taken from each item's shift, so that the badge may put people off."""
    following_by: str = ""
    """`person` or `item`: each has a rate of following, from Beta(1, 2), and there is no shift."""
    position_following: float = 0
    contrarians: float = 0
    """The share of people who always choose against the badge."""
    careless: tuple[float, float] = (0, 0)
    """The shares of people who answer at random, and of the others' answers that are random."""

    def __call__(self, seed: int) -> Study:
        variant = seed % TRUTHS if self.tastes in ("spread", "divisive") else 0
        crowd, truth = _crowd(self.kind, self.tastes, self.items, variant)
        people, rng = round(self.answers / self.each), np.random.default_rng([seed, 1])
        arms = {"popular_emphasized": people - people // 2, "unpopular_emphasized": people // 2}
        arms = {"per_question": people} if self.per_question else arms
        table = simulate(crowd, arms=arms | {"random": people}, questions=self.each, seed=seed)
        left, right, badged, chosen = (
            table[name].cat.codes.to_numpy().reshape(2, people, self.each).copy()
            for name in ("left", "right", "emphasized", "chosen")
        )
        sides = left, right
        left, right, badged, cued = left[0], right[0], badged[0], chosen[0]
        if self.item_strength or self.following_by:
            tastes, person = crowd.draw(people, rng).utilities, np.arange(people)[:, None]
            strengths = rng.exponential(self.item_strength, self.items) - self.strength_offset
            push = 2.5 * strengths[badged]
            margin = SHARPNESS * (tastes[person, left] - tastes[person, right])
            margin += push * (badged == left) - push * (badged == right)
            cued[:] = np.where(rng.random(left.shape) < expit(margin), left, right)
        if self.following_by:
            owner = badged if self.following_by == "item" else person
            follows = rng.random(left.shape) < rng.beta(1, 2, owner.max() + 1)[owner]
            cued[:] = np.where(follows & (badged >= 0), badged, cued)
        against = (rng.random((people, 1)) < self.contrarians) & (badged >= 0)
        cued[:] = np.where(against, np.where(badged == left, right, left), cued)
        cued[:] = np.where(rng.random(left.shape) < self.position_following, left, cued)
        attends = rng.random((2, people, 1)) >= self.careless[0]
        attends = attends & (rng.random(chosen.shape) >= self.careless[1])
        chosen = np.where(attends, chosen, np.where(rng.random(chosen.shape) < 0.5, *sides))
        truth = 0.5 + (truth - 0.5) * (1 - self.careless[0]) * (1 - self.careless[1])
        table["chosen"] = pd.Categorical.from_codes(chosen.ravel(), item_names(self.items))
        table["procedure"] = pd.Categorical(["cued", "random"]).repeat(people * self.each)
        return Study(table if self.ids else table.drop(columns=["participant", "trial"]), truth)


@dataclass(frozen=True)
class Tournament:
    """Bradley-Terry choices on random sides, by people who differ in nothing or only a little."""

    items: int = 45
    answers: int = 9000
    reach: int | None = None
    """Each item meets only those within this many places."""
    baseline: bool = False
    """Each item meets only the middle one."""
    spread: float = 1.75
    """The deviation of the utilities, in log odds."""
    people: int = 200
    taste: float = 0
    contexts: int = 0
    """An item's utility differs from one context to the next, with a deviation of 0.6."""
    verbosity: float = 0
    """How far length sways a choice. The worse items are the longer, and lengths vary."""

    def __call__(self, seed: int) -> Study:
        rng = np.random.default_rng(seed)
        utilities = -np.sort(rng.normal(0, self.spread, self.items))
        by_context = rng.normal(0, 0.6 * bool(self.contexts), (2, self.contexts or 1, self.items))
        tastes = rng.normal(0, self.taste, (2, self.people, self.items))
        first, second = np.triu_indices(self.items, 1)
        allowed = second - first <= (self.reach or self.items)
        if self.baseline:
            allowed = (first == self.items // 2) | (second == self.items // 2)
        pair = rng.choice(np.flatnonzero(allowed), 2 * self.answers)
        left, right = rng.permuted([first[pair], second[pair]], axis=0)
        procedure, row = np.divmod(np.arange(len(pair)), self.answers)
        person, context = row % self.people, rng.integers(self.contexts or 1, size=len(pair))
        lengths = -utilities[[left, right]] + rng.normal(0, 0.5, (2, len(pair)))
        values = [
            utilities[side] + tastes[procedure, person, side] + by_context[procedure, context, side]
            for side in (left, right)
        ]
        margin = (
            values[0] - values[1] + self.verbosity * (lengths[0] - lengths[1]) * (1 - procedure)
        )
        chosen = np.where(rng.random(len(pair)) < expit(margin), left, right)
        names = item_names(self.items)
        table = pd.DataFrame(
            {
                "procedure": pd.Categorical.from_codes(procedure, ["cued", "random"]),
                "participant": person + procedure * self.people,
                "left": pd.Categorical.from_codes(left, names),
                "right": pd.Categorical.from_codes(right, names),
                "chosen": pd.Categorical.from_codes(chosen, names),
                "simulated": True,
            }
        )
        if self.contexts:
            table["context"] = context + procedure * self.contexts
        if self.verbosity:
            table["covariate_length_left"], table["covariate_length_right"] = lengths
        nodes, weights = np.polynomial.hermite_e.hermegauss(21)
        deviation = np.sqrt(2 * (self.taste**2 + 0.6**2 * bool(self.contexts)))
        chances = expit(np.subtract.outer(utilities, utilities)[..., None] + deviation * nodes)
        return Study(table, chances @ weights / weights.sum())
