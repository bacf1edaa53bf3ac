"""The effect of one term in one procedure: like with like, the paper's equation 1, and log-odds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from analysis.core.codes import joint_codes
from analysis.core.comparisons import Comparisons
from analysis.core.cues import Term
from analysis.core.graph import cue_cycles
from analysis.effects.procedure import ProcedureFit
from analysis.effects.regression import Regression, Strata, cue_order, gaps
from analysis.inference.bradley_terry import BradleyTerryFit, logistic
from analysis.inference.sandwich import Estimate, combine, plain_error, unit_scores

WITHIN_PAIRS = "within pairs"
MODEL = "model"
# Past this share, a cue that tends to follow an order of the items is adjusted for that order.
ORDERED_CUE = 0.05
# The share of the cue that an order of the items explains once arms are about three to one.
UNEVEN_CUE = 0.2


@dataclass(frozen=True)
class CueEffect:
    procedure: ProcedureFit
    term: Term
    with_error: bool = True
    """A model's error costs half as much again as its fit, so it can be done without."""

    @property
    def answers(self) -> Comparisons:
        return self.procedure.answers

    @property
    def bound(self) -> float:
        """An effect is a difference of two chances, unless it is so much per unit of a number."""
        return np.inf if self.term.numeric else 1

    @cached_property
    def cued(self) -> NDArray:
        """Per display, +1 if the left item has the term, −1 if the right has it, 0 if neither."""
        cue = self.answers.displays.cue(self.term.cue)
        return np.zeros(len(self.answers.displays)) if cue is None else cue.side_of(self.term)

    @cached_property
    def totals(self) -> NDArray:
        return self.answers.totals if self.cued.all() else self.answers.totals * (self.cued != 0)

    @cached_property
    def strata(self) -> Strata:
        """Displays that differ in this cue alone: same pair, and other cues on the same items."""
        cues = self.procedure.held_fixed(self.term)[0]
        return Strata.holding(cues, self.answers.displays, self.totals, self.cued)

    @cached_property
    def one_way_share(self) -> float:
        """The share of strata in which the cue was always on the same item."""
        return 1 - self.strata.varies.sum() / max(np.count_nonzero(self.strata.sizes), 1)

    @cached_property
    def follows_an_order(self) -> bool:
        """Whether some ranking of the items says, without exception, which item gets the cue."""
        if self.strata.varies.any():
            return False
        displays, totals = self.answers.displays, self.answers.totals
        shown = slice(None) if totals.all() else totals > 0
        left, right, cued = displays.left[shown], displays.right[shown], self.cued[shown]
        return not cued[cue_cycles(left, right, cued, len(displays.items))].any()

    @cached_property
    def method(self) -> str | None:
        if self.term in self.procedure.aliased or not self.totals.any():
            return None
        if self.term.assigned and self.one_way_share <= 0.5:
            return WITHIN_PAIRS
        if self.term.assigned and self.follows_an_order:
            return None
        fitted = self.totals @ self.procedure.recurring
        return MODEL if fitted and np.isfinite(self._coefficient(self._model)) else None

    @property
    def used(self) -> NDArray:
        """The displays in which like is compared with like."""
        return self.procedure.recurring if self.method == MODEL else self.strata.matched

    @cached_property
    def taken_as_random(self) -> NDArray:
        """Displays of items too rare to allow for, where the others show a cue drawn at random.

        Leaving them out would describe only the common items, on which a cue may act differently.
        """
        if self.procedure.all_recur or not self.method or not self.term.assigned:
            return np.zeros(len(self.totals), dtype=bool)
        rare = (self.totals > 0) & ~self.used & ~self.procedure.recurring
        return rare & (self.order[1] <= UNEVEN_CUE)

    @property
    def pooled(self) -> Regression:
        """The paper's equation 1, which is 2·Pr[cued item chosen] − 1."""
        return Regression(self.answers, self.cued[None] / 2, None)

    @cached_property
    def effect(self) -> Estimate:
        """Pr[chosen with the cue] − Pr[chosen when the other item has it], for the same pair."""
        if self.method is None:
            return Estimate.missing()
        if self.method == WITHIN_PAIRS:
            features = np.vstack([self.cued / 2, self.procedure.held_fixed(self.term)[1]])
            effect = Regression(self.answers, features, self.strata).estimate()
        else:
            effect = self._by_model()
        if not (share := self.totals @ self.taken_as_random / self.totals.sum()):
            return effect
        rare = self.answers.subset(self.taken_as_random[self.answers.display])
        pooled = Regression(rare, self.cued[None] / 2, None).estimate()
        if not pooled.error > 0:  # a handful of rows, which have no error of their own
            return replace(effect, value=(1 - share) * effect.value + share * pooled.value)
        return combine([effect, pooled], [1 - share, share])

    @cached_property
    def pull_of_numbers(self) -> NDArray | float:
        """Per display, what numbers, which strata cannot hold fixed, add to the left's chance."""
        numbers = self.procedure.held_fixed(self.term)[1]
        if not len(numbers):
            return 0.0
        found = Regression(self.answers, np.vstack([numbers, self.cued]), self.strata)
        return np.nan_to_num(found.coefficients[:-1]) @ numbers

    def _by_model(self) -> Estimate:
        """The fit's effect averaged over the displays, with its error by the delta method."""
        value, by_term, by_display = self._averaged()
        if not self.with_error:
            return Estimate(value, {})
        fit = self._model
        sensitivity = fit.sensitivity(by_term * self._direction(fit), by_display)
        return self._fitted(value, sensitivity, fit)[0]

    def _averaged(self) -> tuple[float, float, NDArray]:
        """The average, and its derivatives in the coefficient and in each display's log-odds."""
        fit = self._model
        totals = (self.answers.totals if self.term.numeric else self.totals) * self.used
        share = totals / totals.sum()
        if self.term.numeric:
            chance, coefficient = fit.chances, self._coefficient(fit)
            slopes = 2 * share * chance * (1 - chance)
            value, by_term = coefficient * slopes.sum(), slopes.sum()
            by_display = coefficient * slopes * (1 - 2 * chance)
        else:
            on_left, on_right = self.chances
            slope_left, slope_right = on_left * (1 - on_left), on_right * (1 - on_right)
            value, by_display = share @ (on_left - on_right), share * (slope_left - slope_right)
            by_term = share @ (slope_left + slope_right) - by_display @ self.cued
        return value, by_term, by_display

    @property
    def chances(self) -> tuple[NDArray, NDArray]:
        """The model's Pr[left chosen] per display, were the cue on the left, and on the right."""
        shift = self._coefficient(self._model)
        plain = self._model.log_odds - shift * self.cued
        return logistic(plain + shift), logistic(plain - shift)

    @cached_property
    def order(self) -> tuple[NDArray, float]:
        if not self.term.assigned:
            return np.zeros(len(self.answers.items)), 0.0
        return cue_order(self.procedure.among_recurring, np.sign(self.cued))

    @cached_property
    def _model(self) -> BradleyTerryFit:
        scores, explained = self.order
        design = self.procedure.design
        if explained > ORDERED_CUE and not self.term.numeric:
            # With unequal arms the order would leak into the cue, as it does with one arm.
            design = np.vstack([design, np.sign(gaps(self.answers, scores).round(9))])
        elif self.procedure.all_recur:
            return self.procedure.fit
        return self.procedure.fit_with(design, self.procedure.recurring)

    def _direction(self, fit: BradleyTerryFit) -> NDArray:
        """The term as a combination of the fit's coefficients: its level less the one it meets."""
        direction, term = np.zeros(len(fit.coefficients)), self.term
        for row, each in enumerate(self.procedure.terms):
            if each.cue == term.cue:
                is_rival = term.against is not None and each.level == term.against
                direction[row] = int(each.level == term.level) - is_rival
        return direction

    def _coefficient(self, fit: BradleyTerryFit) -> float:
        direction = self._direction(fit)
        return float(direction[direction != 0] @ fit.coefficients[direction != 0])

    @property
    def log_odds(self) -> float:
        """The term's Bradley-Terry coefficient."""
        return np.nan if self.method is None else self._coefficient(self.procedure.fit)

    def _log_odds_errors(self) -> tuple[Estimate, float]:
        """With its scores, and its clustered standard error as statsmodels gives it."""
        if np.isnan(self.log_odds + self.effect.error):
            return Estimate(self.log_odds, {}), np.nan
        fit = self.procedure.fit
        return self._fitted(self.log_odds, fit.sensitivity(self._direction(fit)), fit)

    def _fitted(
        self, value: float, sensitivity: NDArray, fit: BradleyTerryFit
    ) -> tuple[Estimate, float]:
        scores = unit_scores(self.answers, sensitivity, fit.chances, fit.parameters)
        estimate = Estimate.of(value, scores)
        if np.isnan(estimate.summary()["se"]):
            return estimate, np.nan
        if self.method == MODEL:
            shared = _variance_shared_by_pair(self.answers, sensitivity, fit.chances)
            estimate = estimate.widened(np.sqrt(1 + shared / estimate.error**2))
        return estimate, plain_error(scores, fit.parameters)

    def row(self) -> dict[str, object]:
        """The effect, and what it rests on."""
        answers, term = self.answers, self.term
        everywhere = self.cued.all() or term in answers.reactive
        seen = np.ones(len(answers), bool) if everywhere else (self.cued != 0)[answers.display]
        people = answers.clustered and np.count_nonzero(
            answers.persons.total(seen)[: answers.judges]
        )
        contexts = answers.contexts and np.count_nonzero(answers.contexts.total(seen))
        return {
            **self.key,
            "against": term.against,
            "assigned": term.assigned,
            "numeric": term.numeric,
            **self.effect.summary(self.bound),
            "pooled": self.pooled.coefficients[0],
            "participants": people or answers.judges or None,
            "contexts": contexts,
            "comparisons": int(answers.weighted(seen).sum()),
            "units": answers.units,
            "method": self.method,
        }

    def other_scales(self) -> dict[str, object]:
        log_odds, log_odds_se = self._log_odds_errors()
        interval, pooled = log_odds.summary(), self.pooled.estimate().summary(self.bound)
        return {
            "pooled_ci_low": pooled["ci_low"],
            "pooled_ci_high": pooled["ci_high"],
            "log_odds": log_odds.value,
            "log_odds_se": log_odds_se,
            "log_odds_ci_low": interval["ci_low"],
            "log_odds_ci_high": interval["ci_high"],
        }

    @property
    def key(self) -> dict[str, object]:
        """The columns that say which effect a row of any table is about."""
        return {"procedure": self.answers.procedure, "cue": self.term.cue, "level": self.term.level}


def cue_effects(answers: Comparisons, with_errors: bool = True) -> list[CueEffect]:
    """One for each term: the experiment's own cues, then position, then the covariates."""
    procedure = ProcedureFit(answers)
    return [
        CueEffect(procedure, term, with_errors) for term in (*procedure.terms, *answers.reactive)
    ]


def _variance_shared_by_pair(answers: Comparisons, sensitivity: NDArray, fitted: NDArray) -> float:
    """What clustering by pair adds. Where sides were drawn once for a pair, whatever the model
    misses about that pair is common to all its judges, and does not average out over them."""
    pair = answers.displays.pair
    residuals = answers.wins - answers.totals * fitted
    by_pair = np.bincount(pair, sensitivity * residuals)
    if answers.context is None:
        squares = answers.wins - fitted * (answers.wins + residuals) - answers.ties / 4
        return max(float(by_pair @ by_pair - sensitivity**2 @ squares), 0.0)
    moved = sensitivity[answers.display] * (answers.won - fitted[answers.display])
    # What a pair's answers share within one context is counted with the contexts already.
    within = joint_codes(pair[answers.display], [answers.context])
    by_cell = np.bincount(within, answers.weighted(moved))
    return max(float(by_pair @ by_pair - by_cell @ by_cell), 0.0)
