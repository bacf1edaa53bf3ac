"""Step 2: how the cues act, from the way that each person's answers hang together.

    Pr[left] = Σ π·[the cue is left] + (1 − Σ π)·(lapse/2 + (1 − lapse)·Φ(z / noise))
    z = stretch·margin + taste(left) − taste(right) + Σ (β + the person's own shift)·cue

Pooled counts can hardly tell following, π, from a shift, β. One person's answers can, since a
follower picks the cued item even against a strong taste. Apart from the people who answer like
this, some have a habit: they always choose with a cue, or always against it.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtr, softmax

from analysis.debiasing.model.following import Kinds
from analysis.debiasing.model.propagation import Beliefs
from analysis.debiasing.model.regression import Regression, link
from analysis.debiasing.model.sessions import Sessions

# How often a person with a habit breaks it.
SLIP = 0.02
# The typical deviation of the logarithm of each item's variance in taste.
ITEM_SPREAD = 0.7
MAX_STEPS = 40
TOLERANCE = 0.2  # the length of the last step, in standard errors


def _priors(first: Regression, effects: NDArray) -> dict[str, tuple[NDArray, float]]:
    """The mean and deviation of each parameter's normal prior."""
    # Position is taken to be a shift unless the answers say otherwise, as a home advantage is.
    following = np.array([0 if cue.optional else -1.5 for cue in first.design.cues])
    return {
        "stretch": (np.ones(1), 0.5),
        "shifts": (first["shifts"], 2),
        "taste": (np.ones(1), 1.5),  # logit of the tastes' share of a margin's variance
        "lapse": (np.full(1, -4.5), 1.5),  # logit
        "following": (following, 3),  # logit of its share of the cue's effect
        "gap": (np.full(len(effects), -1.0), 2),  # logit of its share of the widest
        "spread": (np.log((0.3 * effects) ** 2 + 0.05**2), 2),  # log variance of own shifts
        "habits": (np.full(2 * len(effects), -6.0), 2),  # log odds: with each cue, then against
    }


def _pull(first: Regression, cue: str) -> NDArray:
    """By display: how much likelier the left item is than if the cue changed sides, on average."""
    mine = [term.cue == cue for term in first.design.terms]
    # A cue with no effect at all still needs a direction, for the habits to refer to.
    shifts = np.where(np.abs(first["shifts"]) < 1e-6, 1e-6, first["shifts"])
    shift = shifts[mine] @ first.design.values[mine]
    rest = np.average((first.margin - shift) ** 2, weights=first.totals)
    return 2 * link(shift / np.sqrt(1 + rest))[0] - 1


def mixed(shares: NDArray) -> tuple[NDArray, NDArray]:
    """What following adds to Pr[left], and the share of the answers that follow nothing.

    `shares` has a row for each way of following. It is positive where that way leads left.
    """
    shares = shares / np.maximum(np.abs(shares).sum(axis=0) / (1 - SLIP), 1)
    return shares.sum(axis=0) / 2, 1 - np.abs(shares).sum(axis=0)


class People:
    """The model of one procedure's people, at the mode of its posterior."""

    def __init__(self, first: Regression) -> None:
        self.sessions = read = Sessions(first.data)
        pulls = np.array([_pull(first, cue.name) for cue in first.design.cues])
        self.effects = np.sqrt((pulls**2).sum(axis=1) / np.count_nonzero(pulls, axis=1))
        self.toward = pulls / self.effects[:, None]  # cues by displays: about +1 left and −1 right
        self.cues = self.toward[:, read.display]
        self._choice = 2 * first.data.won[read.row] - 1  # 0 for a tie, which says nothing here
        self._margins = np.vstack([first.left_out(read.row), first.design.values[:, read.display]])
        self._fixed = self._margins

        priors = _priors(first, self.effects)
        self._centre = np.concatenate([mean for mean, _ in priors.values()])
        self._precision = np.concatenate([0 * mean + sd**-2.0 for mean, sd in priors.values()])
        self.names = np.repeat(list(priors), [len(mean) for mean, _ in priors.values()])
        # Habits are found sooner from above, where their gradients are not yet flat.
        self.values = self._centre + 3 * (self.names == "habits")
        self._log_tastes, self._unevenness = np.zeros(len(first.data.items)), ITEM_SPREAD**2

        self.slots = read.items.shape[1]
        own = np.broadcast_to(self.slots + np.arange(len(pulls))[:, None], self.cues.shape)
        loadings = np.vstack([read.tracked * [[1], [-1]], self.cues])
        self.beliefs = Beliefs(read.session, np.vstack([read.slots, own]).T, loadings.T)
        leads = np.sign(np.vstack([self.cues, -self.cues]))
        self.tempted = (leads != 0) & (read.sizes[read.session] > 1)  # one answer shows no habit
        self._log_by_habit = np.log(np.where(leads * self._choice > 0, 1 - SLIP, SLIP))
        self._rates = np.abs(self.following)[:, None]
        self._maximise()

    def __getitem__(self, name: str) -> NDArray:
        return self.values[self.names == name]

    @property
    def tastes(self) -> NDArray:
        """Each item's variance in taste. Two of them and the noise add up to 1, on average."""
        return expit(self["taste"]) / 2 * len(self._log_tastes) * softmax(self._log_tastes)

    @property
    def noise(self) -> NDArray:
        return expit(-self["taste"])

    @property
    def habits(self) -> NDArray:
        return softmax(np.append(self["habits"], 0))[:-1]

    @property
    def ordinary_effects(self) -> NDArray:
        """Each cue's effect on the people with no habit. It is negative if it repels them."""
        along, against = self.habits.reshape(2, -1)
        return np.clip((self.effects - along + against) / (1 - self.habits.sum()), -0.9, 0.9)

    @property
    def following(self) -> NDArray:
        return self.ordinary_effects * expit(self["following"])

    @property
    def _shared(self) -> NDArray:
        return self.values[: len(self._fixed)] @ self._fixed

    def respond(self, mean: NDArray | float, variance: NDArray) -> tuple[NDArray, ...]:
        """For a normal belief about a person's own effects: Pr[left] − ½ if the answer does not
        just follow, and its derivatives in the belief's mean and variance.
        """
        scale, attends = (variance + self.noise) ** -0.5, expit(-self["lapse"])
        z = (mean + self._shared) * scale
        slope = attends * np.exp(-z * z / 2) * scale / np.sqrt(2 * np.pi)
        return attends * (ndtr(z) - 0.5), slope, -slope * z * scale / 2

    def sweep(self, step: NDArray | float = 0, item_step: NDArray | float = 0) -> None:
        """Bring the beliefs about each person closer to their fixed point, and take any step."""
        self.beliefs.absorb(self._by_mean, 2 * self._by_variance - self._by_mean**2)
        if np.any(step):
            before = self._shared
            self.values += step
            self._log_tastes += item_step
            # The first fit measured each margin against its own deviation between people. So only
            # a person's consistency, and not a weak cue, can make an item seem to divide people.
            variance = self.tastes[self.sessions.sides].sum(axis=0) + self.noise
            self._fixed = self._margins * np.sqrt(variance)
            self.beliefs.move(self._shared - before)
        self._predict()

    def _predict(self) -> None:
        """Each answer's likelihood given the person's others, with its derivatives."""
        read, tastes = self.sessions, self.tastes
        spreads = np.tile(np.exp(self["spread"]), (len(read.sizes), 1))
        self.prior = np.hstack([np.append(tastes, 1)[read.items], spreads])
        mean, variance = self.beliefs.cavities(self.prior)
        self._untracked = (tastes[read.sides] * ~read.tracked).sum(axis=0)
        self.considered, slope, by_variance = self.respond(mean, variance + self._untracked)
        leads = np.sign(self.following)[:, None] * self.cues
        by_rate = self._choice * (leads / 2 - np.abs(leads) * self.considered)
        others = (self._rates * by_rate).sum(axis=0) - self._rates * by_rate
        unfollowed = 0.5 + self._choice * self.considered + others
        self.kinds = Kinds(read, np.abs(self.following), expit(self["gap"]), unfollowed, by_rate)
        self._rates = self.kinds.rates
        self.followed, self.considers = mixed(self._rates * leads)
        chance = 0.5 + self._choice * (self.followed + self.considers * self.considered)
        self.likelihood = np.maximum(chance, 1e-6)
        self._gain = self._choice * self.considers / self.likelihood
        self._by_mean, self._by_variance = self._gain * slope, self._gain * by_variance

    def scores(self) -> NDArray:
        """Each session's gradient of its log-likelihood, parameters by sessions."""
        read, beliefs = self.sessions, self.beliefs
        overlap = beliefs.overlap(self.prior) + self.kinds.overlap(self.likelihood)
        overlap = (overlap / read.sizes)[read.session]
        odds = read.total((self._log_by_habit - np.log(self.likelihood) - overlap) * self.tempted)
        kinds = softmax(np.pad(odds + self["habits"][:, None], ((0, 1), (0, 0))), axis=0)
        self.habit, self.ordinary = kinds[:-1], kinds[-1]
        self._excess = ((beliefs.mean**2 + beliefs.variance) / self.prior - 1).T / 2

        by_rate, by_gap = self.kinds.scores()
        by_taste = read.total([self._by_variance * (self._untracked - expit(self["taste"]))])
        ordinary = [
            read.total(self._fixed * self._by_mean),
            self.noise * (by_taste + self._excess[: self.slots].sum(axis=0)),
            read.total([-expit(self["lapse"]) * self._gain * self.considered]),
            by_rate * (np.abs(self.following) * expit(-self["following"]))[:, None],
            by_gap * (expit(self["gap"]) * expit(-self["gap"]))[:, None],
            self._excess[self.slots :],
        ]
        return np.vstack([np.vstack(ordinary) * self.ordinary, self.habit - self.habits[:, None]])

    def _maximise(self) -> None:
        """Newton's method, with the scores' outer product for the Hessian (Berndt et al., 1974)."""
        step, length, copies = np.zeros(len(self.values)), 1.0, self.sessions.copies
        self._predict()
        for _ in range(MAX_STEPS):
            self.sweep()
            scores = self.scores()
            gradient = scores @ copies - self._precision * (self.values - self._centre)
            self.covariance = np.linalg.inv(scores * copies @ scores.T + np.diag(self._precision))
            length = length / 2 if step @ gradient < 0 else min(1.25 * length, 1)
            step, items = self.covariance @ gradient, self._item_step()
            step *= length / max(1, np.abs(step).max())
            if step @ gradient + (items / self.taste_doubt).var() < TOLERANCE**2:
                break
            self.sweep(step, length * items)

    def _item_step(self) -> NDArray:
        """A damped scoring step for the logarithms of the items' variances in taste."""
        read, tastes = self.sessions, self.tastes[self.sessions.sides]

        def by_item(values: NDArray) -> NDArray:
            weighted = (self.ordinary * values[: self.slots]).T.ravel()
            return np.bincount(read.items.ravel(), weighted, len(self.tastes) + 1)[:-1]

        information = by_item((1 - self.beliefs.variance / self.prior).T ** 2 / 2)
        # A variance is also the margins' unit. Where its item is not tracked, it adds as much to
        # the noise, and so shows nothing.
        by_unit = self._by_mean * self._shared / (tastes.sum(axis=0) + self.noise) / 2
        rest = read.tracked * tastes * by_unit * self.ordinary[read.session]
        score = by_item(self._excess)
        score = score + np.bincount(read.sides.ravel(), rest.ravel(), len(score))
        # What all items have in common belongs to the parameter `taste`.
        score -= information * score.sum() / (information.sum() + 1e-9)
        self.taste_doubt = (information + 1 / self._unevenness) ** -0.5
        step = (score - self._log_tastes / self._unevenness) * self.taste_doubt**2
        # MacKay's update of the prior's variance, with one imagined item of the typical spread.
        squares = np.sum((self._log_tastes + step) ** 2) + ITEM_SPREAD**2
        self._unevenness = squares / (information @ self.taste_doubt**2 + 1)
        return 0.7 * np.clip(step, -1, 1)
