"""Each person's tastes and shift, given their answers, by expectation propagation (Minka, 2001).

A person has a normal vector of tastes and cue shifts. Each answer depends on one sum of its
entries, the margin. Its likelihood is replaced by a normal factor in that margin, chosen so that
the posterior keeps the right mean and variance. Arrays have a leading axis for the kinds of person.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

# An answer that may just follow the cue can widen a belief. Ignoring that would overstate what is
# known and hide following, so it is only bounded, as a share of the precision there was before.
MOST_LOST = 0.5


@dataclass(frozen=True)
class Belief:
    """A normal belief about the margin of each answer."""

    mean: np.ndarray
    variance: np.ndarray


class Propagation:
    def __init__(
        self, person: np.ndarray, entries: np.ndarray, signs: np.ndarray, size: int, kinds: int
    ) -> None:
        """An answer's margin is Σ signs·vector[entries]; both are answers by terms."""
        answers, terms = entries.shape
        self.people, self.size, self.kinds = int(person.max()) + 1, size, kinds
        self.person, self.entries, self.signs = person, entries, signs
        place = person[:, None] * size + entries
        self.linear = sparse.csr_array(
            (signs.ravel(), place.ravel(), terms * np.arange(answers + 1)),
            shape=(answers, self.people * size),
        )
        self.quadratic = sparse.csr_array(
            (
                (signs[:, :, None] * signs[:, None, :]).ravel(),
                (place[:, :, None] * size + entries[:, None, :]).ravel(),
                terms**2 * np.arange(answers + 1),
            ),
            shape=(answers, self.people * size**2),
        )
        self.precision = np.zeros((kinds, answers))
        self.pull = np.zeros((kinds, answers))

    def cavities(self, mean: np.ndarray, covariance: np.ndarray) -> Belief:
        """Under this prior, what each person's other answers say about the margin of each one."""
        shape = (self.kinds, self.people, self.size)
        self.prior_mean, self.prior_precision = mean, np.linalg.inv(covariance)
        self.information = self._proper_information()
        self.potential = (self.pull @ self.linear).reshape(shape) + self.prior_precision @ mean
        self.covariance = np.linalg.inv(self.information)
        self.mean = np.einsum("kpij,kpj->kpi", self.covariance, self.potential)
        self.margin = Belief(
            np.stack([self.linear @ kind.ravel() for kind in self.mean]),
            np.stack([self.quadratic @ kind.ravel() for kind in self.covariance]),
        )
        variance = self.margin.variance / np.maximum(
            1 - self.precision * self.margin.variance, 0.02
        )
        taken = variance * (self.pull - self.precision * self.margin.mean)
        self.cavity = Belief(self.margin.mean - taken, variance)
        return self.cavity

    def _proper_information(self) -> np.ndarray:
        """Each posterior's precision, after easing any factors that would widen it without end."""

        def from_answers() -> np.ndarray:
            flat = np.stack([self.quadratic.T @ kind for kind in self.precision])
            return flat.reshape(self.kinds, self.people, self.size, self.size)

        added = from_answers()
        try:
            np.linalg.cholesky(added + MOST_LOST * self.prior_precision)
        except np.linalg.LinAlgError:
            root = np.linalg.cholesky(np.linalg.inv(self.prior_precision))
            lost = -np.linalg.eigvalsh(root.T @ added @ root)[..., 0]
            easing = 1 - MOST_LOST / np.maximum(lost, MOST_LOST)
            eased = np.minimum(self.precision, 0) * easing[:, self.person]
            self.precision -= eased
            self.pull -= eased * self.margin.mean
            added = from_answers()
        return added + self.prior_precision

    def absorb(self, slope: np.ndarray, curvature: np.ndarray, damping: float) -> None:
        """Renew the factors from the derivatives of each log-likelihood in its cavity's mean."""
        narrowing = np.maximum(-curvature, -MOST_LOST / self.cavity.variance)
        precision = narrowing / (1 - narrowing * self.cavity.variance)
        pull = slope + precision * (self.cavity.mean + self.cavity.variance * slope)
        self.precision += damping * (precision - self.precision)
        self.pull += damping * (pull - self.pull)

    def evidence_terms(self) -> tuple[np.ndarray, np.ndarray]:
        """What turns the answers' log-likelihoods into the person's: per answer, and per person."""
        margin, cavity = self.margin, self.cavity
        per_answer = (
            np.log(cavity.variance / margin.variance)
            + cavity.mean**2 / cavity.variance
            - margin.mean**2 / margin.variance
        )
        per_person = (self.mean * self.potential).sum(axis=2) - np.linalg.slogdet(self.information)[
            1
        ]
        prior = self.prior_mean @ self.prior_precision @ self.prior_mean
        return per_answer / 2, (per_person - prior + np.linalg.slogdet(self.prior_precision)[1]) / 2

    def partial_cavities(self, terms: int) -> Belief:
        """Like the cavities, for the sum of only the first terms of each margin."""
        rows, signs = self.entries[:, :terms], self.signs[:, :terms]
        block = self.covariance[
            :, self.person[:, None, None], rows[..., None], self.entries[:, None]
        ]
        across = np.einsum("at,katu,au->kau", signs, block, self.signs)
        mean = (self.mean[:, self.person[:, None], rows] * signs).sum(axis=2)
        # Taking an answer's factor away moves the part as far as it goes with the whole margin.
        regression = across.sum(axis=2) / self.margin.variance
        return Belief(
            mean + regression * (self.cavity.mean - self.margin.mean),
            across[..., :terms].sum(axis=2)
            + regression**2 * (self.cavity.variance - self.margin.variance),
        )
