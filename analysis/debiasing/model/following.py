"""How far people differ in following a cue: each is a keen follower or a slack one.

With a mean rate π and a gap h, a share π of people follow at the rate π·(1 − h) + h, and the others
at π·(1 − h). The belief about a person's kind is kept apart from that about their tastes.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from analysis.debiasing.model.sessions import Sessions

# Keener followers than this gap allows would be taken for people with a habit, and they for them.
WIDEST_GAP = 0.65


class Kinds:
    """Arrays have a row for each cue."""

    def __init__(
        self, read: Sessions, rate: NDArray, gap: NDArray, unfollowed: NDArray, by_rate: NDArray
    ) -> None:
        """An answer's likelihood is `unfollowed` + `by_rate`·the person's rate.

        `gap` is a share of the widest.
        """
        self._read, self._rate, self._gap = read, rate[:, None] + 1e-9, WIDEST_GAP * gap[:, None]
        least = self._rate * (1 - self._gap)
        self._slack, self._keen = (
            np.maximum(unfollowed + by_rate * each, 1e-6) for each in (least, least + self._gap)
        )
        evidence, self._by_rate = np.log(self._keen / self._slack), by_rate
        self._odds = logit(self._rate) + read.total(evidence)  # that a person is keen
        # For each answer, given the person's others.
        self.rates = least + self._gap * expit(self._odds[:, read.session] - evidence)

    def scores(self) -> tuple[NDArray, NDArray]:
        """Each session's gradient of its log-likelihood in the mean rate, and in the gap."""
        rate, gap, keen = self._rate, self._gap, expit(self._odds)
        if_slack = self._read.total(self._by_rate / self._slack) * (1 - keen)
        if_keen = self._read.total(self._by_rate / self._keen) * keen
        by_rate = (1 - gap) * (if_slack + if_keen) + (keen - rate) / (rate * (1 - rate))
        return by_rate, WIDEST_GAP * ((1 - rate) * if_keen - rate * if_slack)

    def overlap(self, likelihood: NDArray) -> NDArray:
        """What turns the sum of a person's leave-one-out log-likelihoods into their evidence."""
        if_slack = self._read.total(np.log(self._slack / likelihood))
        return (if_slack + np.log1p(-self._rate) + np.logaddexp(0, self._odds)).sum(axis=0)
