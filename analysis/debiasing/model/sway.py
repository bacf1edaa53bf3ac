"""What the model of people hands to the last fit, and how sure it is of that."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from analysis.debiasing.model.people import SLIP, People, mixed
from analysis.debiasing.model.regression import Regression, Sway

# The deviation of a share that is equally likely to be near 0 and near 1, as in Beta(½, ½).
UNKNOWN_SHARE = 0.35


def sway_of(people: People, first: Regression) -> Sway:
    data, read, cues = first.data, people.sessions, people.toward
    per_row = 1 / data.weighted(np.ones(len(data)))
    # An answer given by habit says nothing of the items, so it loses its weight. In the answers
    # that were not read, habits count as following instead.
    habit = people.habit[:, read.session] * people.tempted
    weight = (1 - np.bincount(read.row, habit.sum(axis=0), len(data)) * per_row).clip(0)
    unread = (data.size - len(read.row)) / max(data.weighted(weight).sum(), 1)
    along, against = unread * habit_shares(people)[..., None] * np.sign(cues) * (1 - 2 * SLIP)
    following = people.following[:, None] * cues * (1 - abs(along + against).sum(axis=0))
    followed, considers = mixed(np.vstack([following, along, -against]))
    deviations = _deviations(people)
    between = deviations[data.displays.left, data.displays.right]
    return Sway(
        won=data.won - np.bincount(read.row, _explained(people, data.won), len(data)) * per_row,
        weight=weight,
        followed=followed,
        considers=considers,
        deviation=np.sqrt(between**2 + np.exp(people["spread"]) @ cues**2),
        uncued_deviations=deviations,
        doubts=cues * np.copysign(following_errors(people), people.ordinary_effects)[:, None],
    )


def habit_shares(people: People) -> NDArray:
    """The shares of the answers given by habit with each cue, and against it."""
    by_habit = (people.habit[:, people.sessions.session] * people.tempted).sum(axis=1)
    return (by_habit / np.maximum(people.tempted.sum(axis=1), 1)).reshape(2, -1)


def following_errors(people: People) -> NDArray:
    """The standard error of each cue's following."""
    share = expit(people["following"])
    error = share * (1 - share) * np.sqrt(people.covariance.diagonal()[people.names == "following"])
    # Pooled counts mistake items that divide people unequally for following. So doubt remains as
    # far as a person's other answers leave their tastes unknown.
    return abs(people.ordinary_effects) * np.hypot(error, UNKNOWN_SHARE * _unknown(people) ** 2)


def _unknown(people: People) -> float:
    """The share of the variance of an answer's tastes that is left, given the other answers."""
    read = people.sessions
    left = (people.beliefs.variance / people.prior)[read.session, read.slots]
    return float(np.where(read.tracked, left, 1).mean())


def _explained(people: People, won: NDArray) -> NDArray:
    """Control variates: three parts of each answer that have a mean of zero, and only add noise.

    They are the person's own shift, how keen a follower they are, and whether the cue happened to
    be followed in an answer where their tastes were clearly against it.
    """
    read, side = people.sessions, np.sign(people.followed)
    variance = people.tastes[read.sides].sum(axis=0) + np.exp(people["spread"]) @ people.cues**2
    anyone, slope, _ = people.respond(0, variance)

    def unfollowed(considered: NDArray) -> NDArray:
        """The chance that an answer with the cue did not just follow it."""
        freely = people.considers * (0.5 + side * considered)
        return freely / (freely + 2 * np.abs(people.followed) + 1e-12)

    surprise = won[read.row] - 0.5 - people.followed - people.considers * people.considered
    luck = (
        np.maximum(1 - unfollowed(people.considered) / (unfollowed(anyone) + 1e-12), 0) * surprise
    )
    shift = (people.beliefs.mean[read.session, people.slots :].T * people.cues).sum(axis=0)
    # Where tastes are little known, what the first fit missed of the items passes for a shift.
    trust = people.ordinary[read.session] * (1 - _unknown(people) ** 2)
    followed, considers = mixed(people.following[:, None] * people.cues)
    keenness = people.followed - followed + (people.considers - considers) * people.considered
    return trust * (luck + keenness + people.considers * slope * shift)


def _deviations(people: People) -> NDArray:
    """For every two items, the deviation of a margin between people, with the noise.

    The correlations of tastes are one scoring step from zero, shrunk by empirical Bayes.
    """
    tastes, slots, items = people.tastes, people.slots, people.sessions.items
    root = np.sqrt(people.prior[:, :slots])
    mean = people.beliefs.mean[:, :slots] / root
    covariance = people.beliefs.covariance[:, :slots, :slots] / root[:, None] / root[..., None]
    known = 1 - np.einsum("pii->pi", covariance)
    session, one, other = np.nonzero(
        (items[..., None] < items[:, None]) & (items[:, None] < len(tastes))
    )
    pairs, pair = np.unique(
        items[session, one] * len(tastes) + items[session, other], return_inverse=True
    )
    weight = people.ordinary[session]
    product = mean[session, one] * mean[session, other] + covariance[session, one, other]
    score = np.bincount(pair, weight * product)
    information = np.bincount(pair, weight * known[session, one] * known[session, other])
    spread = max(score @ score - information.sum(), 0) / (information @ information + 1)
    correlation = np.tanh(score * spread / (information * spread + 1))

    variances = np.add.outer(tastes + people.noise, tastes)
    first, second = np.divmod(pairs, len(tastes))
    variances[first, second] -= 2 * correlation * np.sqrt(tastes[first] * tastes[second])
    variances[second, first] = variances[first, second]
    return np.sqrt(variances, out=variances)
