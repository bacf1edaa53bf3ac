"""Steps 1 and 3: the population's preferences, from the counts of each display.

    Pr[left] = Σ π·[the cue is left] + (1 − Σ π)·F(margin / deviation)
    margin = u(left) − u(right) + r(left, right) + Σ β·cue + the cues' uneven effects

This is a generalised linear mixed model, fitted by Fisher scoring. The first fit takes π as 0 and
every deviation as 1; the last takes them from the model of people.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from analysis.core.comparisons import Comparisons
from analysis.debiasing.model.design import Design
from analysis.debiasing.model.information import Information, scaled
from analysis.debiasing.model.priors import Priors
from analysis.inference.resampling import Resampler

MAX_STEPS = 30
TOLERANCE = 0.1  # the length of the last step, in standard errors an effect
# Items times draws, which gives a design effect to within a few percent.
PROBES = 4000
# A design effect from few units is pulled toward 1, as if by this many degrees of freedom.
PRIOR_FREEDOM = 4


def link(x: NDArray) -> tuple[NDArray, NDArray]:
    """F and its derivative: a logistic curve, bent to lie halfway between logit and probit."""
    steepness = 1.64 + 0.06 * np.abs(x)
    chance = expit(x * steepness)
    steepness -= 1.64 / 2  # in place, since these may be the largest arrays of all
    steepness *= 2 * (1 - chance) * chance
    return chance, steepness


@dataclass(frozen=True)
class Sway:
    """How the cues act. The defaults are the first fit's, in which each is a plain shift."""

    won: NDArray  # per answer: its outcome, less the noise that the person's other answers reveal
    weight: NDArray  # per answer: the chance that it was not given by habit
    followed: NDArray | float = 0  # per display: what following adds to the left item's chance
    considers: NDArray | float = 1  # per display: the share of answers that follow no cue
    deviation: NDArray | float = 1  # per display: how much its margin varies between people
    uncued_deviations: NDArray | float = 1  # the same with no cue, items by items
    doubts: NDArray | tuple = ()  # cues by displays: a standard error of following, toward the left


class Regression:
    """A fit. The pair residuals are many, so they are kept apart from the other effects."""

    def __init__(self, design: Design, used: NDArray | bool = True) -> None:
        """The first fit, to the answers that are `used`."""
        self.design, self.data = design, design.data
        self.names = _names(design.parts | {"shifts": design.values.T})
        self.priors = Priors(design.group, self.names)
        self.information = Information(design, design.values.T, self.priors.block)
        self.effects = np.pad(design.first_guess, (0, len(self.names) - len(design.group)))
        self.residuals = np.zeros(len(design.pairs))
        self.refit(Sway(self.data.won, used * np.ones(len(self.data))), {})

    def refit(self, sway: Sway, blocks: dict[str, NDArray]) -> None:
        """With the cues acting like this, and with further blocks of displays by effects."""
        if blocks:
            self.names = np.append(self.names, _names(blocks))
            self.priors = Priors(self.design.group, self.names)
            columns = [sparse.csr_array(x) for x in (self.design.values.T, *blocks.values())]
            self.information = Information(self.design, sparse.hstack(columns), self.priors.block)
            self.effects = np.pad(self.effects, (0, len(self.names) - len(self.effects)))
        self.sway, self.totals = sway, self.data.per_display(sway.weight)
        self._wins = self.data.per_display(sway.weight * sway.won)
        self._move(self.effects, self.residuals)
        self._settle()

    def __getitem__(self, name: str) -> NDArray:
        return self.effects[self.names == name]

    def utilities(self, effects: NDArray) -> NDArray:
        """The utilities that these effects add up to, with a column for each of theirs."""
        return self.design.basis @ effects[: self.design.basis.shape[1]]

    def _settle(self) -> None:
        """Fisher scoring for the effects, in turn with their priors' deviations."""
        known, priors = self.information, self.priors
        for count in range(MAX_STEPS):
            start, before = (self.effects, self.residuals), self._log_posterior()
            known.update(self.totals * self.slope * self.per_win, *priors.penalties)
            score = known.gradient(self.per_win * (self._wins - self.totals * self.chance))
            gradient = [s - p * x for s, p, x in zip(score, priors.penalties, start, strict=True)]
            step = known.solve(*gradient)
            self.effects, self.residuals = target = start[0] + step[0], start[1] + step[1]
            if count and sum(map(np.dot, step, gradient)) < TOLERANCE**2 * known.traces()[0].sum():
                break
            for length in 0.5 ** np.arange(10):
                self._move(start[0] + length * step[0], start[1] + length * step[1])
                if self._log_posterior() >= before:
                    break
            priors.update(*target, known)

    def _move(self, effects: NDArray, residuals: NDArray) -> None:
        """To these values, with their chances and the derivatives of those in the margins."""
        self.effects, self.residuals, sway = effects, residuals, self.sway
        self.margin = self.information.margins(effects, residuals)
        self.considered, steepness = link(self.margin / sway.deviation)
        chance = 0.5 + sway.followed + sway.considers * (self.considered - 0.5)
        self.chance = chance = chance.clip(1e-9, 1 - 1e-9)
        self.slope = steepness * (sway.considers / sway.deviation)
        self.per_win = self.slope / (chance * (1 - chance))  # the score of one more win
        losses = self.totals - self._wins
        self._log_likelihood = self._wins @ np.log(chance) + losses @ np.log(1 - chance)

    def _log_posterior(self) -> float:
        penalty, residual_penalty = self.priors.penalties
        prior = penalty @ self.effects**2 + residual_penalty * (self.residuals @ self.residuals)
        return self._log_likelihood - prior / 2

    def allow_for_clusters(self, sampled: Comparisons) -> None:
        """Weigh each prior against the noise between people and contexts, not binomial noise.

        Most of what sets a person apart is a taste for items. So utilities are noisier than
        binomial counts would be, and pair residuals less so.
        """
        priors, known, residuals = self.priors, self.information, self.noise()[0]
        kind = np.unique(priors.kinds, return_inverse=True)[1]

        def fitted(noise: NDArray) -> NDArray:
            """For each kind of effect, the root of the sum of squares that it takes from noise."""
            gradient = known.gradient(scaled(noise, self.per_win))
            effects, pairs = map(np.multiply, known.solve(*gradient), gradient)
            parts = map(priors.total, effects.T, pairs.sum(axis=0))
            return np.sqrt(np.abs([np.bincount(kind, each) for each in parts])).T

        if "answers" in sampled.groupings:
            found = self.data.per_display(residuals**2) @ self.per_win**2
            priors.design_effect[:] = (found + 1) / (self.totals * self.slope @ self.per_win + 1)
        else:
            draws = int(np.clip(PROBES // len(sampled.items), 4, 200))
            probes = Resampler(_renumbered(sampled), draws, 0)
            found, freedom = probes.errors(residuals, fitted).spread
            expected = np.bincount(kind, known.traces()[0])
            ratio = (found + 0.01) / (expected + 0.01)
            priors.design_effect = (ratio ** (freedom / (freedom + PRIOR_FREEDOM)))[kind]
        priors.design_effect[priors.kinds == "shifts"] = 1
        self._settle()

    def noise(self) -> tuple[NDArray, NDArray]:
        """Each answer's residual, and the variance of each item's score that those fail to show.

        Fitting makes all residuals a little too small, and leaves none to an unbeaten item.
        """
        data, chance, weight = self.data, self.chance[self.data.display], self.sway.weight
        expected = data.per_display(weight * (chance * (1 - chance) - (data.won == 0.5) / 4))
        found = data.per_display(weight * (data.won - chance) ** 2)
        enlargement = max(1, expected.sum() / (found.sum() + 1e-9))
        lacking = self.design.by_pair((expected - enlargement * found) * self.per_win**2)
        # An answer that may have been given by habit adds that doubt, by Rubin's rule.
        residuals = (self.sway.won - chance) * np.sqrt(weight * (2 - weight) * enlargement)
        return residuals, (lacking @ abs(self.design.pairs.differences)).clip(0)

    def left_out(self, row: NDArray) -> NDArray:
        """These answers' margins without the shifts, had each been left out of the fit."""
        display, shown, known = self.data.display[row], self.data.displays, self.information
        pair, of_item = self.design.pair[display], 1 / known.diagonal
        of_items = of_item[shown.left[display]] + of_item[shown.right[display]]
        variance = known.residual_variance[pair] + (1 - known.residual_shares[pair]) ** 2 * of_items
        per_win, slope = self.per_win[display], self.slope[display]
        own = variance * per_win / np.maximum(1 - variance * per_win * slope, 0.5)
        margin = known.margins(self.effects * (self.names != "shifts"), self.residuals)[display]
        return margin - own * (self.data.won[row] - self.chance[display])


def _names(blocks: dict[str, NDArray]) -> NDArray:
    return np.repeat(list(blocks), [columns.shape[1] for columns in blocks.values()])


def _renumbered(data: Comparisons) -> Comparisons:
    """With people and contexts coded from 0, so that no other procedure affects their draws."""
    units = {name: getattr(data, name) for name in ("persons", "contexts", "cells")}
    return replace(
        data, **{name: replace(u, codes=np.arange(len(u))) for name, u in units.items() if u}
    )
