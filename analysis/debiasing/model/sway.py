"""What the model of people hands to the last fit, and how sure it is of that."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from analysis.debiasing.model.design import Sway
from analysis.debiasing.model.people import SLIP, People
from analysis.debiasing.model.population import Population

# The deviation of a share that is equally likely to be near 0 and near 1, as in Beta(½, ½).
UNKNOWN_SHARE = 0.35
DRAWS = 1000


def sway_of(first: Population, pulls: NDArray) -> Sway:
    """`pulls` holds each cue's effect toward the left in each display, by the first fit."""
    people, data = People(first, pulls), first.data
    read, cues = people.sessions, pulls / people.effects[:, None]

    # An answer given by habit says nothing of the items, so it loses its weight. In the answers
    # that were not read, habits count as following instead.
    habit = (people.habit[:, read.session] * people.tempted)[:-1]
    habits, undecided = (
        each.sum(axis=1) / np.maximum(people.tempted[:-1].sum(axis=1), 1)
        for each in (habit, habit * (1 - habit))
    )
    per_row = data.clustered / data.weighted(np.ones(len(data)))
    weight = (1 - np.bincount(read.row, habit.sum(axis=0), len(data)) * per_row).clip(0)
    unseen = habits * (data.size - len(read.row)) / max(data.weighted(weight).sum(), 1)

    rng = np.random.default_rng(0)
    drawn = np.linalg.cholesky(people.covariance) @ rng.standard_normal((len(people.values), DRAWS))
    share, most = expit(people["following"])[:, None], people.most_following[:, None]
    errors = np.clip(share * (1 - share) * drawn[people.names == "following"], -share, 1 - share)
    # Pooled counts mistake items that divide people unequally for following. So doubt remains as
    # far as a person's other answers leave their tastes unknown.
    errors += UNKNOWN_SHARE * _unknown(people) ** 2 * rng.standard_normal(errors.shape)
    habit_errors = np.maximum(drawn[people.names == "habits"][:-1], -1)
    share_errors = np.vstack([most * errors, (undecided + unseen)[:, None] * habit_errors])

    following = (most * share)[:, 0] * (1 - habits.sum()) + np.subtract(*habits.reshape(2, -1))
    doubt = np.sqrt((share_errors**2).mean(axis=1).reshape(3, -1).sum(axis=0))
    toward, spreads = np.sign(cues) * (1 - 2 * SLIP), np.exp(people["spread"])
    # This is twice what the error of an item's variance gives, as its correlations err too.
    scales = sparse.diags_array(people.tastes * people.taste_doubt, format="csc")
    return Sway(
        won=data.won
        - np.bincount(read.row, _explained_noise(people, data.won), len(data)) * per_row,
        weight=weight,
        leans=np.vstack([cues * np.sign(most), toward, -toward]),
        shares=np.append(np.abs(most) * share * (1 - unseen.sum()), unseen),
        share_errors=share_errors,
        spread_loads=cues**2,
        spreads=spreads,
        spread_errors=spreads[:, None] * np.maximum(drawn[people.names == "spread"], -1),
        following=(following / people.effects, doubt / people.effects),
        deviations=_deviations(people),
        scales=scales[:, first.design.most_shown],
        utilities=people["stretch"] * first.utilities(first.effects),
        shifts=people["shifts"],
    )


def _unknown(people: People) -> float:
    """The share of the variance of an answer's tastes that is left, given the other answers."""
    read = people.sessions
    left = (people.beliefs.variance / people.prior)[read.session, read.slots]
    return float(np.where(read.tracked, left, 1).mean())


def _explained_noise(people: People, won: NDArray) -> NDArray:
    """Control variates: two parts of each answer that have a mean of zero, and only add noise.

    One is the person's own shift. The other is whether the cue happened to be followed, in an
    answer where the person's tastes were clearly against it.
    """
    read, side = people.sessions, np.sign(people.followed)
    variance = people.tastes[read.sides].sum(axis=0) + np.exp(people["spread"]) @ people.cues**2
    anyone, slope, _ = people.respond(0, variance)

    def considered(lean: NDArray) -> NDArray:
        """The chance that an answer with the cue did not just follow it."""
        freely = people.considers * (0.5 + side * lean)
        return freely / (freely + 2 * np.abs(people.followed) + 1e-12)

    surprise = won[read.row] - 0.5 - people.followed - people.considers * people.lean
    luck = np.maximum(1 - considered(people.lean) / (considered(anyone) + 1e-12), 0) * surprise
    shift = (people.beliefs.mean[read.session, people.slots :].T * people.cues).sum(axis=0)
    # Where tastes are little known, what the first fit missed of the items passes for a shift.
    trust = people.ordinary[read.session] * (1 - _unknown(people) ** 2)
    return trust * (luck + people.considers * slope * shift)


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

    variances = np.add.outer(tastes + expit(-people["taste"]), tastes)
    first, second = np.divmod(pairs, len(tastes))
    variances[first, second] -= 2 * correlation * np.sqrt(tastes[first] * tastes[second])
    variances[second, first] = variances[first, second]
    return np.sqrt(variances, out=variances)
