"""Steps 1 and 3: the population's preferences, from the counts of each display.

    Pr[left] = Σ π·[the cue is left] + (1 − Σ π)·F(margin / deviation)
    margin = u(left) − u(right) + r(left, right) + Σ β·cue + the cues' uneven effects

This is a generalised linear mixed model, fitted by Fisher scoring. The first fit takes π as 0 and
every deviation as 1; the last takes them from the model of people.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, ndtr

from analysis.core.comparisons import Comparisons
from analysis.debiasing.model.design import KNOWN, TYPICAL, Design, Sway
from analysis.debiasing.model.information import Information
from analysis.inference.resampling import Resampler

# The prior deviation of the logarithm of each effect's own deviation.
HYPERPRIOR = 1.5
MAX_STEPS = 30
TOLERANCE = 0.1  # the length of the last step, in standard errors an effect
# Items times draws, which gives a design effect to within a few percent.
PROBES = 4000


def density(x: NDArray) -> NDArray:
    return np.exp(-x * x / 2) / np.sqrt(2 * np.pi)


def link(x: NDArray) -> tuple[NDArray, NDArray]:
    """F and its derivative. It lies halfway between probit and logit, within 0.005 of both."""
    logistic = expit(1.7 * x)
    return (ndtr(x) + logistic) / 2, (density(x) + 1.7 * logistic * (1 - logistic)) / 2


class Population:
    """A fit. The pair residuals are many, so they are kept apart from the other effects."""

    def __init__(self, design: Design, used: NDArray | bool = True) -> None:
        """The first fit, in which every cue is a plain shift, to the answers that are `used`."""
        self.design, self.data, sizes = design, design.data, np.bincount(design.group)
        # Groups of items that never met have a deviation each, and so has each further block.
        self.names = np.full(len(design.group), "utilities")
        self._component, self._kinds = design.group, np.full(len(sizes), "utilities")
        self._kinds = np.append(self._kinds, "residuals")
        self._deviation = np.array([TYPICAL[kind] for kind in self._kinds], dtype=float)
        # Two or three items cannot show how widely utilities spread, so theirs stay near typical.
        self._hyperprior = np.append(np.minimum(sizes / 4, HYPERPRIOR), HYPERPRIOR)
        self.effects, self.residuals = design.first_guess, np.zeros(len(design.pairs))
        self._add(design.of_items, design.blocks(), TYPICAL)
        self._followed, self._considers, self.scale = 0.0, 1.0, 1.0
        self._fit(self.data.won, used * np.ones(len(self.data)))

    def refit(self, sway: Sway, blocks: dict[str, NDArray]) -> None:
        """The last fit, with the cues acting as the model of people found."""
        if blocks:
            # The posterior of a deviation can have a second mode near zero, so these start high.
            self._add(self.information.columns, blocks, dict.fromkeys(blocks, 1))
        self.effects[self.names == "shifts"] = sway.shifts
        between = sway.deviations[self.data.displays.left, self.data.displays.right]
        self._followed = sway.shares @ sway.leans / 2
        self._considers = np.maximum(1 - sway.shares @ np.abs(sway.leans), 0.01)
        self.scale = (between**2 + sway.spreads @ sway.spread_loads) ** -0.5
        self._fit(sway.won, sway.weight)

    def _add(
        self, columns: NDArray, blocks: dict[str, NDArray], start: Mapping[str, float]
    ) -> None:
        widths, last = [each.shape[1] for each in blocks.values()], len(self._kinds) - 1
        columns = sparse.hstack([columns, *map(sparse.csr_array, blocks.values())], format="csr")
        self.information = Information(columns, self.design.of_pairs)
        self.names = np.append(self.names, np.repeat(list(blocks), widths))
        self.effects = np.append(self.effects, np.zeros(sum(widths)))
        self._component = np.append(self._component, last + np.repeat(range(len(blocks)), widths))
        self._kinds = np.array([*self._kinds[:-1], *blocks, "residuals"])
        self._deviation = np.insert(self._deviation, last, [start[name] for name in blocks])
        self._hyperprior = np.append(self._hyperprior, np.full(len(blocks), HYPERPRIOR))
        self._design_effect = np.ones(len(self._kinds))

    def _fit(self, won: NDArray, weight: NDArray) -> None:
        self._won, self._weight = won, weight
        self.totals, self._wins = map(self.data.per_display, (weight, weight * won))
        self._evaluate()
        self._settle()

    def __getitem__(self, name: str) -> NDArray:
        return self.effects[self.names == name]

    def utilities(self, effects: NDArray) -> NDArray:
        """The utilities that these effects add up to, with a column for each of theirs."""
        basis = np.hstack([self.design.trends, self.design.item_means])
        own, shared = effects[: len(basis)], effects[len(basis) : sum(basis.shape)]
        return own + basis @ shared if len(shared) else own

    @property
    def deviations(self) -> tuple[NDArray, float]:
        """The posterior mean of the deviation of each effect's prior, and of the residuals'."""
        mean = self._deviation * np.exp(np.minimum(self._doubt, 1) / 2)
        return mean[self._component], mean[-1]

    def _settle(self) -> None:
        """Fisher scoring for the effects, in turn with the logarithms of their deviations."""
        inverse = self.information
        for _ in range(MAX_STEPS):
            penalties = self._design_effect / self._deviation**2
            self.penalty, self.residual_penalty = penalties[self._component], penalties[-1]
            inverse.update(self._weights, self.penalty, self.residual_penalty)
            score = self.per_win * (self._wins - self.totals * self.chance)
            step = inverse.solve(
                inverse.to_effects @ score - self.penalty * self.effects,
                inverse.to_pairs @ score - self.residual_penalty * self.residuals,
            )
            effects, residuals, margin = self.effects, self.residuals, self.margin
            before, weights = self._log_posterior(), self._weights
            for length in 0.5 ** np.arange(10):
                self.effects, self.residuals = (
                    effects + length * step[0],
                    residuals + length * step[1],
                )
                self._evaluate()
                if self._log_posterior() >= before:
                    break
            change = self._deviation_step()
            moved = weights @ (self.margin - margin) ** 2 / (self._determined.sum() + 1)
            if moved < TOLERANCE**2 and (change**2 <= 4 * TOLERANCE**2 * self._doubt).all():
                break
            self._deviation *= np.exp(change)

    def allow_for_clusters(self, sampled: Comparisons) -> None:
        """Weigh each prior against the noise between people and contexts, not binomial noise.

        Most of what sets a person apart is a taste for items. So utilities are noisier than
        binomial counts would be, and pair residuals less so.
        """
        residuals, kind = self.noise()[0], np.unique(self._kinds, return_inverse=True)[1]
        if "answers" in sampled.groupings:
            noise = self.data.per_display(residuals**2) @ self.per_win**2
            self._design_effect[:] = (noise + 1) / (self._weights.sum() + 1)
        else:

            def fitted(noise: NDArray) -> NDArray:
                score = self.per_win[:, None] * noise
                gradient = self.information.to_effects @ score, self.information.to_pairs @ score
                effects, pairs = self.information.solve(*gradient)
                parts = np.zeros((kind.max() + 1, score.shape[1]))
                np.add.at(parts, kind[self._component], effects * gradient[0])
                parts[kind[-1]] = np.einsum("ij,ij->j", pairs, gradient[1])
                return np.sqrt(np.abs(parts))

            draws = int(np.clip(PROBES // len(sampled.items), 4, 200))
            found = Resampler(_renumbered(sampled), draws, 0).errors(residuals, fitted).spread
            expected = np.bincount(kind, self._determined)
            self._design_effect = (np.add(found.variance, 0.01) / (expected + 0.01))[kind]
        self._design_effect[self._kinds == "shifts"] = 1
        self._settle()

    def noise(self) -> tuple[NDArray, NDArray]:
        """Each answer's residual, and the variance of each item's score that those fail to show.

        Fitting makes all residuals a little too small, and leaves none to an unbeaten item.
        """
        data, chance, weight = self.data, self.chance[self.data.display], self._weight
        expected = data.per_display(weight * (chance * (1 - chance) - (data.won == 0.5) / 4))
        found = data.per_display(weight * (data.won - chance) ** 2)
        enlargement = max(1, expected.sum() / (found.sum() + 1e-9))
        lacking = (expected - enlargement * found) * self.per_win**2 @ abs(self.design.of_items)
        # An answer that may have been given by habit adds that doubt, by Rubin's rule.
        scale = np.sqrt(weight * (2 - weight) * enlargement)
        return (self._won - chance) * scale, lacking.clip(0)

    def left_out(self, row: NDArray) -> NDArray:
        """These answers' margins without the shifts, had each been left out of the fit."""
        design, display = self.design, self.data.display[row]
        pair, known = design.pair[display], self.information
        of_items = abs(design.of_items[display]) @ (1 / known.diagonal[: len(design.group)])
        variance = known.residual_variance[pair] + (1 - known.residual_shares[pair]) ** 2 * of_items
        per_win, slope = self.per_win[display], self.slope[display]
        own = variance * per_win / np.maximum(1 - variance * per_win * slope, 0.5)
        margin = self.margin[display] - self["shifts"] @ design.values[:, display]
        return margin - own * (self.data.won[row] - self.chance[display])

    def _evaluate(self) -> None:
        """The chances, and their derivatives in the margins."""
        self.margin = (
            self.information.columns @ self.effects + self.design.of_pairs @ self.residuals
        )
        self.considered, steepness = link(self.margin * self.scale)
        chance = 0.5 + self._followed + self._considers * (self.considered - 0.5)
        self.chance = chance = np.clip(chance, 1e-9, 1 - 1e-9)
        self.slope = self._considers * steepness * self.scale
        self.per_win = self.slope / (chance * (1 - chance))  # the score of one more win
        self._weights = self.totals * self.slope * self.per_win
        losses = self.totals - self._wins
        self._log_likelihood = self._wins @ np.log(chance) + losses @ np.log(1 - chance)

    def _log_posterior(self) -> float:
        prior = self.penalty @ self.effects**2 + self.residual_penalty * np.sum(self.residuals**2)
        return self._log_likelihood - prior / 2

    def _deviation_step(self) -> NDArray:
        """A scoring step toward the most probable logarithm of each deviation."""

        def total(per_effect: NDArray, of_residuals: float) -> NDArray:
            sums = np.bincount(self._component, per_effect, len(self._kinds) - 1)
            return np.append(sums, of_residuals)

        shares, residual = self.information.shares, self.information.residual_shares
        items = shares[: len(self.design.group) + self.design.trends.shape[1]].sum()
        free = max(1 - items / len(residual), 0)
        self._determined = total(shares, free * residual.sum())
        squares = total(self.effects**2, np.sum(self.residuals**2)) / self._deviation**2
        # The prior of a logarithm is normal with exponential tails, so that it gives way to data.
        away = np.log(self._deviation / [TYPICAL[kind] for kind in self._kinds]).clip(-2, 2)
        score = squares - self._determined - away / self._hyperprior**2
        information = 2 * total(shares**2, free * residual @ residual) + self._hyperprior**-2
        information += np.maximum(self._determined - squares, 0)
        self._doubt = np.where(np.isin(self._kinds, KNOWN), 0, 1 / information)
        return np.log(np.clip(1 + 2 * score * self._doubt, 1 / 9, 9)) / 2


def _renumbered(data: Comparisons) -> Comparisons:
    """With people and contexts coded from 0, so that no other procedure affects their draws."""
    units = {name: getattr(data, name) for name in ("persons", "contexts", "cells")}
    return replace(
        data, **{name: replace(u, codes=np.arange(len(u))) for name, u in units.items() if u}
    )
