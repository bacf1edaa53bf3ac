"""Step 2: how the cues act, from the way that each person's answers hang together.

    Pr[left] = Σ π·[the cue is left] + (1 − Σ π)·(lapse/2 + (1 − lapse)·Φ(z / noise))
    z = stretch·margin + taste(left) − taste(right) + Σ (β + the person's own shift)·cue

Pooled counts can hardly tell following, π, from a shift, β. One person's answers can, since a
follower picks the cued item even against a strong taste. Apart from the people who answer like
this, some have a habit: they always choose with a cue, always against it, or at random.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtr, softmax

from analysis.debiasing.model.population import Population, density
from analysis.debiasing.model.propagation import Beliefs
from analysis.debiasing.model.sessions import Sessions

# How often a person with a habit breaks it.
SLIP = 0.02
# The typical deviation of the logarithm of each item's variance in taste.
ITEM_SPREAD = 0.7
# Scant information can drive that estimate without end, so it has a limit.
MOST_SPREAD = 2
# Following can make up all of a cue's effect, and the first fit may have understated that.
HEADROOM = 1.1
MAX_STEPS = 40
TOLERANCE = 0.2  # the length of the last step, in standard errors
_BOUNDED = ("taste", "lapse", "following", "spread", "habits")


def _priors(shifts: NDArray, effects: NDArray) -> dict[str, tuple[NDArray, float]]:
    """The mean and deviation of each parameter's normal prior."""
    return {
        "stretch": (np.ones(1), 0.5),
        "shifts": (shifts, 2),
        "taste": (np.ones(1), 1.5),  # logit of the tastes' share of a margin's variance
        "lapse": (np.full(1, -4.5), 1.5),  # logit
        "following": (np.full(len(effects), -0.5), 2),  # logit of its share of the cue's effect
        "spread": (np.log((0.3 * effects) ** 2 + 0.05**2), 2),  # log variance of own shifts
        "habits": (np.full(2 * len(effects) + 1, -6.0), 2),  # log odds: with, against, random
    }


class People:
    """The model of one procedure's people, at the mode of its posterior."""

    def __init__(self, first: Population, pulls: NDArray) -> None:
        """`pulls` holds each cue's effect toward the left in each display, by the first fit."""
        self.sessions = read = Sessions(first.data)
        self.effects = np.sqrt((pulls**2).sum(axis=1) / np.count_nonzero(pulls, axis=1))
        self.cues = (pulls / self.effects[:, None])[:, read.display]
        self._choice = 2 * first.data.won[read.row] - 1  # 0 for a tie, which says nothing here
        self._margins = first.left_out(read.row)
        self._fixed = np.vstack([self._margins, first.design.values[:, read.display]])

        priors = _priors(first["shifts"], self.effects)
        self._centre = np.concatenate([mean for mean, _ in priors.values()])
        self._precision = np.concatenate([0 * mean + sd**-2.0 for mean, sd in priors.values()])
        self.names = np.repeat(list(priors), [len(mean) for mean, _ in priors.values()])
        self.values = self._centre.copy()
        # Rare things are found sooner from above, where their gradients are not yet flat.
        self.values[np.isin(self.names, ["spread", "habits"])] += 2
        self._log_tastes, self._unevenness = np.zeros(len(first.data.items)), ITEM_SPREAD**2

        self.slots = read.items.shape[1]
        own = np.broadcast_to(self.slots + np.arange(len(pulls))[:, None], self.cues.shape)
        loadings = np.vstack([read.tracked * [[1], [-1]], self.cues])
        self.beliefs = Beliefs(read.session, np.vstack([read.slots, own]).T, loadings.T)
        toward = np.sign(np.vstack([self.cues, -self.cues]))
        self.tempted = np.vstack([toward != 0, np.ones(len(read.row), dtype=bool)])
        self.tempted &= read.sizes[read.session] > 1  # one answer cannot show a habit
        by_habit = np.where(toward * self._choice > 0, 1 - SLIP, SLIP)
        self._log_by_habit = np.log(np.vstack([by_habit, np.full(len(read.row), 0.5)]))
        self.most_following = HEADROOM * self.effects
        self._maximise()
        # People who go against a cue hide a part of its effect on the others. Those who answer at
        # random count among the others, since the last fit keeps their answers.
        along, against = self.habits[:-1].reshape(2, -1)
        others = (self.effects - along + against) / (1 - self.habits[:-1].sum())
        others = np.clip(others, -0.9, 0.9)
        if (hidden := np.abs(others) > self.most_following + SLIP).any():
            self.most_following[hidden] = HEADROOM * others[hidden]
            self._maximise()

    def __getitem__(self, name: str) -> NDArray:
        return self.values[self.names == name]

    @property
    def tastes(self) -> NDArray:
        """Each item's variance in taste. Two of them and the noise add up to 1, on average."""
        return expit(self["taste"]) / 2 * len(self._log_tastes) * softmax(self._log_tastes)

    @property
    def habits(self) -> NDArray:
        return softmax(np.append(self["habits"], 0))[:-1]

    @property
    def _shared(self) -> NDArray:
        return self.values[: len(self._fixed)] @ self._fixed

    def respond(self, mean: NDArray | float, variance: NDArray) -> tuple[NDArray, ...]:
        """For a normal belief about a person's own effects: Pr[left] − ½ if the answer does not
        just follow, and its derivatives in the belief's mean and variance.
        """
        scale = (variance + expit(-self["taste"])) ** -0.5
        z = (mean + self._shared) * scale
        slope = expit(-self["lapse"]) * density(z) * scale
        return expit(-self["lapse"]) * (ndtr(z) - 0.5), slope, -slope * z * scale / 2

    def sweep(self, step: NDArray | float = 0, item_step: NDArray | float = 0) -> None:
        """Bring the beliefs about each person closer to their fixed point, and take any step."""
        self.beliefs.absorb(self._by_mean, 2 * self._by_variance - self._by_mean**2)
        if np.any(step):
            before = self._shared
            self.values += step
            self._log_tastes += item_step
            # The first fit measured each margin against its own deviation between people.
            variance = self.tastes[self.sessions.sides].sum(axis=0) + expit(-self["taste"])
            self._fixed[0] = self._margins * np.sqrt(variance)
            self.beliefs.move(self._shared - before)
        self._predict()

    def _predict(self) -> None:
        """Each answer's likelihood given the person's others, with its derivatives."""
        read, tastes = self.sessions, self.tastes
        spreads = np.tile(np.exp(self["spread"]), (len(read.sizes), 1))
        self.prior = np.hstack([np.append(tastes, 1)[read.items], spreads])
        mean, variance = self.beliefs.cavities(self.prior)
        self._untracked = (tastes[read.sides] * ~read.tracked).sum(axis=0)
        self.lean, slope, by_variance = self.respond(mean, variance + self._untracked)
        following = self.most_following * expit(self["following"])
        self.followed = following @ self.cues / 2
        self.considers = np.maximum(1 - np.abs(following) @ np.abs(self.cues), SLIP)
        chance = 0.5 + self._choice * (self.followed + self.considers * self.lean)
        self.likelihood = np.maximum(chance, 1e-6)
        self._gain = self._choice * self.considers / self.likelihood
        self._by_mean, self._by_variance = self._gain * slope, self._gain * by_variance

    def scores(self) -> NDArray:
        """Each session's gradient of its log-likelihood, parameters by sessions."""
        read, beliefs = self.sessions, self.beliefs
        overlap = (beliefs.overlap(self.prior) / read.sizes)[read.session]
        odds = read.total((self._log_by_habit - np.log(self.likelihood) - overlap) * self.tempted)
        odds = np.vstack([odds + self["habits"][:, None], np.zeros(len(read.sizes))])
        *habit, self.ordinary = softmax(odds, axis=0)
        self.habit = np.array(habit)
        self._excess = ((beliefs.mean**2 + beliefs.variance) / self.prior - 1).T / 2

        taste, share = expit(self["taste"]), expit(self["following"])
        pull = (self.most_following * share * (1 - share))[:, None] * self.cues
        by_following = (pull / 2 - np.abs(pull) * self.lean) * self._choice / self.likelihood
        by_taste = read.total([self._by_variance * (self._untracked - taste)])
        ordinary = [
            read.total(self._fixed * self._by_mean),
            (1 - taste) * (by_taste + self._excess[: self.slots].sum(axis=0)),
            read.total([-expit(self["lapse"]) * self._gain * self.lean]),
            read.total(by_following),
            self._excess[self.slots :],
        ]
        return np.vstack([np.vstack(ordinary) * self.ordinary, self.habit - self.habits[:, None]])

    def _maximise(self) -> None:
        """Newton's method, with the scores' outer product for the Hessian (Berndt et al., 1974)."""
        step, length = np.zeros(len(self.values)), 1.0
        self._predict()
        for _ in range(MAX_STEPS):
            self.sweep()
            scores = self.scores()
            score = scores @ self.sessions.copies
            gradient = score - self._precision * (self.values - self._centre)
            information = scores * self.sessions.copies @ scores.T + np.diag(self._precision)
            # On a log or logit scale, a pull toward the end of the range is also curvature.
            outward = np.maximum(score * np.sign(self.values), 0) * np.isin(self.names, _BOUNDED)
            length = length / 2 if step @ gradient < 0 else min(1.25 * length, 1)
            step = np.linalg.solve(information + np.diag(outward), gradient)
            step *= length / max(1, np.abs(step).max())
            items = self._item_step()
            if step @ gradient + (items / self.taste_doubt).var() < TOLERANCE**2:
                break
            self.sweep(step, length * items)
        self.covariance = np.linalg.inv(information)

    def _item_step(self) -> NDArray:
        """A damped scoring step for the logarithms of the items' variances in taste."""

        def by_item(values: NDArray) -> NDArray:
            weighted = (self.ordinary * values[: self.slots]).T.ravel()
            return np.bincount(self.sessions.items.ravel(), weighted, len(self.tastes) + 1)[:-1]

        information = by_item((1 - self.beliefs.variance / self.prior).T ** 2 / 2)
        # A variance is also the margins' unit. Where its item is not tracked, it adds as much to
        # the noise, and so shows nothing.
        read, tastes = self.sessions, self.tastes[self.sessions.sides]
        by_unit = self["stretch"] * self._fixed[0] / (tastes.sum(axis=0) + expit(-self["taste"]))
        rest = read.tracked * tastes * self._by_mean * by_unit * self.ordinary[read.session] / 2
        score = by_item(self._excess)
        score = score + np.bincount(read.sides.ravel(), rest.ravel(), len(score))
        # What all items have in common belongs to the parameter `taste`.
        score -= information * score.sum() / (information.sum() + 1e-9)
        self.taste_doubt = (information + 1 / self._unevenness) ** -0.5
        step = (score - self._log_tastes / self._unevenness) * self.taste_doubt**2
        # MacKay's update of the prior's variance, with one imagined item of the typical spread.
        squares = np.sum((self._log_tastes + step) ** 2) + ITEM_SPREAD**2
        self._unevenness = min(squares / (information @ self.taste_doubt**2 + 1), MOST_SPREAD**2)
        return 0.7 * np.clip(step, -1, 1)
