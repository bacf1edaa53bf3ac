"""A model of each person's answers, with their tastes integrated out.

Pooled counts can hardly tell following from tastes that spread widely. One person's answers can:
a follower picks the cued item even against a strong taste. So each person gets correlated normal
tastes, a normal shift for each cue, and a chance π of just following the cue:

    Pr[left] = π·[the cue is left] + (1 − π)·(lapse/2 + (1 − lapse)·σ(margin / noise))

People come in four kinds: three differ in π, and the fourth always lapses, which is to click at
random.
"""

import numpy as np
from scipy.special import expit, ndtr, softmax

from analysis.debiasing.pairs import summing
from analysis.debiasing.population import Fit, density
from analysis.debiasing.propagation import Belief, Propagation

# The logistic distribution as two normals, to within 0.0006 (Monahan and Stefanski, 1992).
LOGISTIC = ((0.56442, 0.55 / 0.76862), (0.43558, 0.55 / 0.43525))  # weight, deviation; variance 1
ATTENDS = np.array([1.0, 1.0, 1.0, 0.0])[:, None]  # per kind
# Answers that are all but certain make expectation propagation oscillate.
LEAST_NOISE, LEAST_LAPSE = 0.04, 0.004


class _Layout:
    """The parameters as one vector, each block with the mean and deviation of its normal prior."""

    def __init__(self, items: int, cues: int) -> None:
        blocks: dict[str, tuple[list[float], float | list[float]]] = {
            "means": ([0.0] * (items + cues), 2.0),
            "shift_spread": ([-3.0] * cues, 2.0),  # log variance between people
            "taste_share": ([1.0], 2.0),  # logit; the rest of a margin's unit variance is noise
            "lapse": ([-4.5], 1.5),  # logit
            "following": ([-3.5, -0.5, 4.0], [1.2, 1.0, 1.0]),  # logit, per kind
            "kinds": ([2.0, 0.0, -1.0, -1.0], 2.0),  # log share
        }
        self.centre = np.concatenate([centre for centre, _ in blocks.values()])
        deviations = [np.ones(len(centre)) * deviation for centre, deviation in blocks.values()]
        self.precision = np.concatenate(deviations) ** -2
        ends = np.cumsum([len(block) for block in deviations])
        self.at = {
            name: slice(end - len(block), end)
            for name, end, block in zip(blocks, ends, deviations, strict=True)
        }


class Individuals:
    """The model of one procedure's participants, at the current parameters."""

    def __init__(self, start: Fit, direction: float) -> None:
        self.data = data = start.counts.data
        shown, display = data.displays, data.display
        self.items, cues = len(data.items), start.counts.cues[display]
        self.layout = _Layout(self.items, cues.shape[1])
        self.values = self.layout.centre.copy()
        self["means"][:] = np.concatenate([start.at.utilities, start.at.shifts])
        self.shape = np.eye(self.items)  # of the tastes' covariance, with a mean variance of 1
        size = len(self["means"])
        shifts = np.broadcast_to(np.arange(self.items, size), cues.shape)
        entries = np.column_stack([shown.left[display], shown.right[display], shifts])
        signs = np.column_stack([np.ones(len(data)), -np.ones(len(data)), cues])
        self.beliefs = Propagation(data.person, entries, signs, size, len(ATTENDS))
        self.choice = 2 * data.won - 1  # 0 for a tie, which says nothing here
        self.followed = shown.cued[display] * direction
        self.per_person = summing(data.person, data.people, np.ones(len(data))).T

    def __getitem__(self, block: str) -> np.ndarray:
        return self.values[self.layout.at[block]]

    @property
    def taste_covariance(self) -> np.ndarray:
        return self.shape * expit(self["taste_share"]) / 2

    @property
    def following(self) -> np.ndarray:
        return np.append(expit(self["following"]), 0.0)

    def considered(self, margin: Belief) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Pr[left] − ½ for an answer that does not just follow, and its two derivatives."""
        attentive = expit(-self["lapse"]) * (1 - LEAST_LAPSE)
        noise = expit(-self["taste_share"]) + LEAST_NOISE
        lean, slope, curvature = (np.zeros_like(margin.mean) for _ in range(3))
        for weight, deviation in LOGISTIC:
            scale = 1 / np.sqrt(margin.variance + noise * deviation**2)
            z = margin.mean * scale
            height = attentive * weight * density(z) * scale
            lean += attentive * weight * (ndtr(z) - 0.5)
            slope += height
            curvature -= height * z * scale
        return lean, slope, curvature

    def sweep(self, damping: float) -> None:
        """Bring the beliefs about each person closer to their fixed point."""
        covariance = np.diag(np.concatenate([np.zeros(self.items), np.exp(self["shift_spread"])]))
        covariance[: self.items, : self.items] = self.taste_covariance
        cavity = self.beliefs.cavities(self["means"], covariance)
        self.lean, slope, curvature = (ATTENDS * part for part in self.considered(cavity))
        self.follows = self.following[:, None] * np.abs(self.followed)
        toward_left = self.follows * self.followed / 2 + (1 - self.follows) * self.lean
        self.likelihood = 0.5 + self.choice * toward_left
        self.gain = self.choice * (1 - self.follows) / self.likelihood
        slope = self.gain * slope
        self.beliefs.absorb(slope, self.gain * curvature - slope**2, damping)

    def scores(self) -> np.ndarray:
        """Each person's gradient of their log-likelihood, people by parameters."""
        beliefs, items = self.beliefs, self.items
        per_answer, per_person = beliefs.evidence_terms()
        evidence = (np.log(self.likelihood) + per_answer) @ self.per_person + per_person
        self.kind = softmax(evidence + self["kinds"][:, None], axis=0)

        apart = beliefs.mean - self["means"]
        spread = beliefs.covariance + apart[..., None] * apart[..., None, :]
        self.spread = np.einsum("kp,kpij->pij", self.kind, spread)
        excess = (np.einsum("pij,ij->pi", self.spread, beliefs.prior_precision) - 1) / 2

        def total(per_answer: np.ndarray) -> np.ndarray:
            return self.kind * (per_answer @ self.per_person)

        # Scaling tastes, shifts and noise together changes nothing, which gives the noise's score.
        by_means = np.einsum("kp,kpi->pi", self.kind, apart) @ beliefs.prior_precision
        by_noise = -excess.sum(axis=1) - by_means @ self["means"] / 2
        share = expit(self["taste_share"])
        toward_cue = self.follows * self.gain * (self.followed / 2 - self.lean)
        return np.column_stack(
            [
                by_means,
                excess[:, items:],
                (1 - share) * excess[:, :items].sum(axis=1)
                - share * (1 - share) / (1 - share + LEAST_NOISE) * by_noise,
                -expit(self["lapse"]) * total(self.gain * self.lean).sum(axis=0),
                total(toward_cue)[:-1].T,
                self.kind.T - softmax(self["kinds"]),
            ]
        )

    def reshape_tastes(self) -> None:
        """An EM step for the shape of the tastes' covariance, shrunk toward independent tastes."""
        items = self.items
        centring = np.eye(items) - 1 / items
        spread = centring @ self.spread[:, :items, :items].sum(axis=0) @ centring
        spread = spread * (items - 1) / np.trace(spread) + 1 / items
        trust = self.data.people / (self.data.people + items)
        self.shape = trust * spread + (1 - trust) * np.eye(items)

    def unswayed(self, mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        """Pr[left] with no cue, per display, for tastes of this mean and covariance."""
        left, right = self.data.displays.left, self.data.displays.right
        variance = covariance[left, left] + covariance[right, right] - 2 * covariance[left, right]
        attending = softmax(self["kinds"]) @ ATTENDS
        return 0.5 + attending * self.considered(Belief(mean[left] - mean[right], variance))[0]

    def outcomes(self) -> np.ndarray:
        """The chance that each answer would have been left with no cue.

        An answer against the cue's pull stands. One with it is discounted by how much the cue
        raised its chance, given the person's other answers.
        """
        plain = 0.5 + ATTENDS * self.considered(self.beliefs.partial_cavities(terms=2))[0]
        as_given = 0.5 + self.choice * (plain - 0.5)
        stands = np.minimum(as_given / self.likelihood, 1)
        return 0.5 + self.choice * (self.kind[:, self.data.person] * (stands - 0.5)).sum(axis=0)
