"""The matrix with no cue, and its errors: sampling noise, doubt about the cues, and shrinkage."""

from dataclasses import replace
from functools import reduce

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.debiasing.estimate import Estimate, opponents
from analysis.debiasing.model.information import scaled
from analysis.debiasing.model.regression import Regression, link
from analysis.debiasing.model.uneven import Uneven
from analysis.debiasing.pairs import Pairs, summing
from analysis.inference.resampling import Resampler

# Items that hardly differ are shrunk a lot, but a large difference between procedures would not be.
LEAST_RELIABILITY = 0.5


class Matrix:
    """The chances of a fit with no cue, and how the outputs move with the fit.

    The outputs are the wanted pairs' chances, and after them the items' scores.
    """

    def __init__(self, fit: Regression, uneven: Uneven | None, wanted: Pairs) -> None:
        self.fit, self.uneven, self.wanted, pairs = fit, uneven, wanted, fit.design.pairs
        parts = (np.subtract.outer(x, x) * factor for x, factor in self._parts(fit.effects))
        self.margins = reduce(np.add, parts)
        self.margins[pairs.first, pairs.second] += fit.residuals
        self.margins[pairs.second, pairs.first] -= fit.residuals
        self.chances, self.slopes = link(self.margins / fit.sway.uncued_deviations)
        self.met = fit.design.group == fit.design.group[:, None]
        self.chances[~self.met] = np.nan

    def _parts(self, effects: NDArray) -> list[tuple[NDArray, NDArray | float]]:
        """A margin is the sum of these values' differences, each times a factor for the pair."""
        parts: list = [(self.fit.utilities(effects), 1)]
        if uneven := self.uneven:
            parts.append((uneven.scales @ effects[self.fit.names == "scales"], uneven.sums))
        return parts

    def estimate(self, resampler: Resampler) -> Estimate:
        if not resampler.count:
            return replace(Estimate.none(self.wanted), matrix=self.chances)
        fit, uneven, reliability = self.fit, self.uneven, self._linearise()
        residuals, lacking = fit.noise()
        others = self._shrinkage(resampler, lacking)
        rng = resampler.own_rng("cues")
        for doubt in fit.sway.doubts:
            wins = (doubt / 2 - abs(doubt) * (fit.considered - 0.5)) * fit.totals
            # The priors would adapt to more following or less, so this error is not shrunk.
            others += self._for_wins(wins[:, None] / reliability) * rng.normal(size=resampler.count)
        if uneven and uneven.control:
            errors = resampler.errors(
                residuals, lambda x: self._for_wins(x - uneven.passed_on(x, fit))
            )
        else:
            errors = resampler.errors(residuals, self._for_wins, pooled=True)
        errors, pairs = errors.plus(others.T), len(self.wanted)
        return Estimate(self.chances, errors[:pairs], errors[pairs:], reliability=reliability)

    def _linearise(self) -> float:
        """Find the outputs' derivatives. Returns the share of the margins that shrinking leaves."""
        fit, wanted = self.fit, self.wanted
        known, pairs = fit.information, fit.design.pairs
        doubt = fit.utilities(fit.utilities(known.covariance).T)  # the covariance, at first
        doubt = (np.add.outer(*[doubt.diagonal()] * 2) - 2 * doubt).clip(0)
        found, lost = (np.sum(each, where=self.met) for each in (self.margins**2, doubt))
        # The link is flat for an item that never loses, though its margin is far from certain. So
        # the slope is no less than its average over the margin's posterior.
        deviations = fit.sway.uncued_deviations
        wider = np.sqrt(doubt + deviations**2, out=doubt)
        self.slopes /= deviations
        np.maximum(self.slopes, link(self.margins / wider)[1] / wider, out=self.slopes)
        self.slopes *= self.met
        np.fill_diagonal(self.slopes, 0)

        self._rivals, (self._found, self._place) = opponents(self.chances), pairs.find(wanted)
        entries = wanted.read(self.slopes)[self._found], (self._place, np.flatnonzero(self._found))
        in_pairs = sparse.csr_array(entries, shape=(len(pairs), len(wanted)))
        in_scores = scaled(pairs.differences, pairs.read(self.slopes) / self._rivals[pairs.first])
        self._to_outputs = sparse.hstack([in_pairs, in_scores]).T.tocsr()  # of the residuals
        self._displaced = self._to_outputs @ scaled(known.means, known.residual_shares)
        return max(found / (found + lost), LEAST_RELIABILITY)

    def _for_wins(self, noise: NDArray) -> NDArray:
        """The outputs' changes for changes in the wins, displays by draws."""
        return self._for_gradient(*self.fit.information.gradient(scaled(noise, self.fit.per_win)))

    def _for_gradient(self, on_effects: NDArray, on_residuals: NDArray) -> NDArray:
        """As from `Information.solve`, but a sparse gradient needs no array of pairs by draws."""
        known = self.fit.information
        effects = known.solve_effects(on_effects, on_residuals)
        outputs = self._to_outputs @ scaled(on_residuals, known.residual_variance)
        outputs = outputs - self._displaced @ effects
        for moved, factor in self._parts(effects):
            slopes = self.slopes * factor
            chances = self.wanted.read(slopes)[:, None] * (self.wanted.differences @ moved)
            scores = slopes.sum(axis=1)[:, None] * moved - slopes @ moved
            outputs += np.vstack([chances, scores / self._rivals[:, None]])
        return outputs

    def _shrinkage(self, resampler: Resampler, lacking: NDArray) -> NDArray:
        """The errors from pulling truths, drawn from the priors, toward zero, and `lacking` noise.

        Shrinking errs alike wherever the truth is alike. So all procedures draw the same utilities
        and residuals, and that error cancels between them as far as they shrink alike.
        """
        priors, found, draws, items = self.fit.priors, self._found, resampler.count, len(lacking)
        common, own = resampler.common_rng("truths"), resampler.own_rng("truths")
        penalty, residual_penalty = priors.penalties
        truths = own.standard_normal((draws, len(penalty)))
        truths[:, :items] = common.standard_normal((draws, items))
        on_effects = -penalty * priors.cautious[priors.block] * truths
        on_effects[:, :items] += own.normal(0, np.sqrt(lacking), (draws, items))
        residuals = common.normal(0, priors.cautious[-1], (draws, len(found)))
        places = summing(self._place, len(self.fit.residuals), np.ones(len(self._place))).tocsr()
        on_residuals = places @ sparse.csr_array(-residual_penalty * residuals[:, found].T)
        errors = self._for_gradient(on_effects.T, on_residuals)
        errors[np.flatnonzero(~found)] -= (self.wanted.read(self.slopes) * residuals).T[~found]
        return errors
