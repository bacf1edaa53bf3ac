"""Each person's tastes and shifts, given their answers, by expectation propagation (Minka, 2001).

A person has a vector of independent normal effects, and an answer depends on one weighted sum of
them. The answer's likelihood is replaced by a normal factor in that sum, its site, chosen so that
the posterior keeps the right mean and variance.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

# Sites move only this far toward their new values, since full steps oscillate.
DAMPING = 0.7
# An answer that may just follow the cue can widen a belief. Ignoring that would hide following, so
# it is only bounded: no variance may grow past this many times what it was.
MOST_WIDENING = 2


class Beliefs:
    """The posterior of every person's effects, at the current sites."""

    def __init__(self, person: NDArray, slots: NDArray, loadings: NDArray) -> None:
        """An answer's sum is Σ loadings·effects[person, slots]; both are answers by terms."""
        answers, terms = slots.shape
        people, size = int(person.max()) + 1, int(slots.max()) + 1
        place = person[:, None] * size + slots
        self._person = person
        self._linear = sparse.csr_array(
            (loadings.ravel(), place.ravel(), terms * np.arange(answers + 1)),
            shape=(answers, people * size),
        )
        self._quadratic = sparse.csr_array(
            (
                (loadings[:, :, None] * loadings[:, None, :]).ravel(),
                (place[:, :, None] * size + slots[:, None, :]).ravel(),
                terms**2 * np.arange(answers + 1),
            ),
            shape=(answers, people * size**2),
        )
        self._precision, self._potential = np.zeros((2, answers))

    def cavities(self, prior: NDArray) -> tuple[NDArray, NDArray]:
        """The mean and variance of each answer's sum, given the person's other answers.

        `prior` holds the effects' variances, people by slots.
        """
        while True:
            information = (self._precision @ self._quadratic).reshape(*prior.shape, -1)
            np.einsum("pii->pi", information)[:] += 1 / prior
            self.covariance = np.linalg.inv(information)
            self.variance = np.einsum("pii->pi", self.covariance)
            variance = self._quadratic @ self.covariance.ravel()
            kept = 1 - self._precision * variance
            improper = ((self.variance <= 0) | (self.variance > MOST_WIDENING * prior)).any(axis=1)
            improper[self._person[(kept <= 0) | (variance < 0)]] = True
            if not improper.any():
                break
            self._precision[improper[self._person]] /= 2
            self._potential[improper[self._person]] /= 2
        potential = (self._potential @ self._linear).reshape(prior.shape)
        self.mean = np.einsum("pij,pj->pi", self.covariance, potential)
        self._sum = self._linear @ self.mean.ravel()
        self._cavity = (self._sum - variance * self._potential) / kept, variance / kept
        return self._cavity

    def move(self, change: NDArray) -> None:
        """Keep the sites in place while the part of each margin that everyone shares changes."""
        self._potential -= self._precision * change

    def absorb(self, slope: NDArray, curvature: NDArray) -> None:
        """Renew the sites from the derivatives of each log-likelihood in its cavity's mean."""
        mean, variance = self._cavity
        widening = np.minimum(1 + curvature * variance, MOST_WIDENING)
        precision = (1 - widening) / (variance * widening + 1e-12)
        self._precision += DAMPING * (precision - self._precision)
        self._potential += DAMPING * (
            slope + precision * (mean + variance * slope) - self._potential
        )

    def overlap(self, prior: NDArray) -> NDArray:
        """What turns the sum of a person's leave-one-out log-likelihoods into their evidence."""
        mean, variance = self._cavity
        precision, potential = self._precision, self._potential
        narrowing = 1 + precision * variance
        site = (2 * potential * mean - precision * mean**2 + variance * potential**2) / narrowing
        per_answer = np.log(narrowing) - site + potential * self._sum
        shrinking = np.linalg.slogdet(self.covariance)[1] - np.log(prior).sum(axis=1)
        return (np.bincount(self._person, per_answer) + shrinking) / 2
