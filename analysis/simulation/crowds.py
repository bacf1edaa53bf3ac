"""The choice model behind `analysis simulate` and `webapp bots`.

A person's utility for an item is its mean plus a normal personal taste. They choose the left item
with probability σ(4·difference + position + shift·badge), unless they just follow the badge.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, gammaincinv

from analysis.core.errors import InputError
from analysis.simulation import CROWDS

# Sushi in popularity order, summarised from Kamishima's survey of 5,000 people (SUSHI3).
SUSHI_UTILITIES = (0.80, 0.31, 0.18, 0.12, 0.09, -0.03, -0.11, -0.12, -0.43, -0.82)
PAPER_POSITION_EFFECT = 0.0229
PAPER_BADGE_EFFECT = 0.3451
SHARPNESS = 4.0
LOPSIDED_RATIO = 0.15  # the badge's strength on the more popular item, against the less popular
VARIED_SHAPE = 1.0  # of the gamma distribution of shifts: as wide as its mean


@dataclass(frozen=True)
class People:
    """One row a person."""

    utilities: np.ndarray
    shift: np.ndarray
    following: np.ndarray


class Crowd:
    """A population whose cues have the given effects, as 2·Pr[cued item chosen] − 1.

    `items` is a number of items, or their mean utilities, most popular first. `spread` is how much
    people differ on each item: one standard deviation, one an item, or a covariance matrix.
    """

    def __init__(
        self,
        kind: str = "shift",
        items: int | Sequence[float] = len(SUSHI_UTILITIES),
        *,
        position_effect: float = PAPER_POSITION_EFFECT,
        badge_effect: float = PAPER_BADGE_EFFECT,
        spread: float | Sequence[float] | np.ndarray = 0.8,
    ) -> None:
        if kind not in CROWDS:
            raise InputError(f"There is no crowd {kind!r}. Choose from {', '.join(CROWDS)}.")
        if not (abs(position_effect) <= 0.9 and 0 <= badge_effect <= 0.9):
            raise InputError("Give a position effect within ±0.9 and a badge effect from 0 to 0.9.")
        self.kind = kind
        self.means = _sushi_like(items) if isinstance(items, int) else np.asarray(items, float)
        if len(self.means) < 2:
            raise InputError("A comparison needs two items. Give at least 2.")
        deviations = np.asarray(spread, dtype=float)
        self.covariance = (
            deviations
            if deviations.ndim == 2
            else np.diag(np.ones(len(self.means)) * deviations**2)
        )
        self.position = _solve(lambda shift: self._effect(shift, shift), position_effect)
        self.following = badge_effect if kind in ("follow", "followers") else 0.0
        self.shift = 0.0 if self.following else _solve(self._badge_effect, badge_effect)

    def draw(self, count: int, rng: np.random.Generator) -> People:
        tastes = rng.multivariate_normal(self.means, self.covariance, count, method="eigh")
        shift, following = np.full(count, self.shift), np.full(count, self.following)
        if self.kind == "varied":
            shift *= rng.gamma(VARIED_SHAPE, 1 / VARIED_SHAPE, count)
        if self.kind == "followers":
            following = (rng.random(count) < self.following).astype(float)
        return People(tastes, shift, following)

    def choose_left(
        self,
        people: People,
        left: np.ndarray,
        right: np.ndarray,
        badge: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Who picks the left item. Arrays are people by questions, or questions for one person.

        Items are given by their place in the popularity order, and the badge is +1 on the left,
        -1 on the right or 0.
        """
        person = np.arange(len(people.shift))[:, None]
        difference = people.utilities[person, left] - people.utilities[person, right]
        shift = people.shift[person]
        if self.kind == "lopsided":
            shift = shift * np.where((left < right) == (badge > 0), LOPSIDED_RATIO, 1)
        chance = expit(SHARPNESS * difference + self.position + shift * badge)
        following = people.following[person] * np.abs(badge)
        chance = (1 - following) * chance + following * (badge > 0)
        return (rng.random(chance.shape) < chance).reshape(np.shape(left))

    def preferences(self) -> np.ndarray:
        """The truth: Pr[row preferred to column] over the population, with no cue."""
        items = np.arange(len(self.means))
        return np.array([self._chance(np.full_like(items, row), items, 0.0) for row in items])

    def _chance(self, first: np.ndarray, second: np.ndarray, shift: float) -> np.ndarray:
        """Pr[first chosen] averaged over tastes, by the trapezoid rule on a normal density."""
        cov = self.covariance
        deviation = np.sqrt(cov[first, first] + cov[second, second] - 2 * cov[first, second])
        nodes = np.linspace(-6, 6, 121)
        weights = np.exp(-(nodes**2) / 2)
        difference = (self.means[first] - self.means[second])[:, None] + np.outer(deviation, nodes)
        return expit(SHARPNESS * difference + shift) @ (weights / weights.sum())

    def _effect(self, on_popular: float, on_unpopular: float) -> float:
        # Thirty evenly spaced items stand for any larger set.
        sample = np.unique(np.linspace(0, len(self.means) - 1, 30).round().astype(int))
        popular, unpopular = (sample[side] for side in np.triu_indices(len(sample), 1))
        up = self._chance(popular, unpopular, on_popular)
        return float(np.mean(up - self._chance(popular, unpopular, -on_unpopular)))

    def _badge_effect(self, shift: float) -> float:
        if self.kind == "varied":
            shifts = shift * gammaincinv(VARIED_SHAPE, (np.arange(24) + 0.5) / 24) / VARIED_SHAPE
            return float(np.mean([self._effect(each, each) for each in shifts]))
        return self._effect(shift * (LOPSIDED_RATIO if self.kind == "lopsided" else 1), shift)


def _sushi_like(count: int) -> np.ndarray:
    places = np.linspace(0, len(SUSHI_UTILITIES) - 1, max(count, 0))
    return np.interp(places, np.arange(len(SUSHI_UTILITIES)), SUSHI_UTILITIES)


def _solve(effect_of: Callable[[float], float], effect: float) -> float:
    return float(brentq(lambda shift: effect_of(shift) - effect, -500, 500)) if effect else 0.0
