"""The effects' normal priors. Each block has a deviation, which is estimated by empirical Bayes."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from analysis.debiasing.model.information import Information

# The scale of each deviation's half-Cauchy prior, in units of the link.
TYPICAL = {
    "utilities": 0.35,
    "trends": 0.3,
    "covariates": 1,
    "residuals": 0.005,
    "strengths": 0.02,  # as a share of the cue's effect, like the next two
    "asymmetry": 0.05,
    "pair_asymmetry": 0.02,
}
KNOWN = {"shifts": 2, "scales": 1}
# Utilities nearly always differ, so their prior is narrower: the same density to this power.
NARROWER = 4
# Shrinking gains little among fewer items than this, so their scale is larger in proportion.
FEW_ITEMS = 6
# The multiples of its scale that a deviation can take. Where the data say nothing of it, the end of
# this range keeps the intervals finite.
GRID = np.geomspace(1 / 100, 100, 800)


class Priors:
    """Arrays have an entry per block, and the last is that of the pair residuals."""

    def __init__(self, group: NDArray, names: NDArray) -> None:
        """`names` holds each effect's kind. Each `group` of items that met is a block apart."""
        later, block = np.unique(names[len(group) :], return_inverse=True)
        self.block = np.append(group, group.max() + 1 + block)  # per effect
        self.kinds = np.array(["utilities"] * (group.max() + 1) + [*later, "residuals"])
        self._scale = np.array([(TYPICAL | KNOWN)[kind] for kind in self.kinds], dtype=float)
        self._scale[: group.max() + 1] *= np.maximum(FEW_ITEMS / np.bincount(group), 1)
        self.known = np.isin(self.kinds, list(KNOWN))
        self.deviation, self.cautious = self._scale.copy(), self._scale.copy()
        self.design_effect, self._rate = np.ones((2, len(self.kinds)))
        self._step = np.zeros(len(self.kinds))

    @property
    def penalties(self) -> tuple[NDArray, float]:
        """The precision of each effect's prior and of the residuals', against binomial noise."""
        penalty = self.design_effect / self.deviation**2
        return penalty[self.block], penalty[-1]

    def total(self, per_effect: NDArray, of_residuals: float) -> NDArray:
        return np.append(np.bincount(self.block, per_effect), of_residuals)

    def update(self, effects: NDArray, residuals: NDArray, information: Information) -> None:
        """Choose the deviations that shrink each block as much as its posterior does on average.

        The likelihood is that of so many equally precise effects as give it the same slope and
        curvature at the present deviation, as in Satterthwaite's approximation.
        """
        once, twice = (each[:, None] for each in information.traces())
        squares = (self.total(effects**2, residuals @ residuals) / self.deviation**2)[:, None]
        share = np.clip(twice / np.maximum(once, 1e-12), 1e-9, 1 - 1e-12)
        variances = np.outer(self._scale, GRID) ** 2
        ratio = 1 - share + share * variances / self.deviation[:, None] ** 2  # of data's variances
        fit = -(once * np.log(ratio) + squares / ratio) / share / 2 - np.log(ratio)
        prior = np.log(GRID / (1 + GRID**2))

        def mean(log_density: NDArray) -> NDArray:
            narrow = (self.kinds == "utilities")[:, None]
            weight = softmax(fit + np.where(narrow, NARROWER * prior, log_density), axis=1)
            found = np.sqrt((weight * variances).sum(axis=1))
            return np.where(self.known, self.deviation, found)

        # Intervals must span what the data allow, so for them no large deviation is less likely.
        self.cautious = mean(np.log(GRID / np.hypot(1, GRID)))
        step = np.log(mean(prior) / self.deviation)
        # Where a block's effects are far from equally precise, full steps swing to and fro.
        self._rate = np.where(
            step * self._step < 0, self._rate / 2, np.minimum(1.25 * self._rate, 1)
        )
        self.deviation, self._step = self.deviation * np.exp(self._rate * step), step
