"""The effect of each cue in one procedure: the paper's equation 1, like with like, and log-odds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from analysis.core.comparisons import Comparisons, Cue
from analysis.core.graph import cue_cycles
from analysis.effects.regression import Strata, cue_features, cue_order, gaps, regress
from analysis.effects.uncertainty import Estimate, fitting_allowance, participant_scores
from analysis.inference.bradley_terry import BradleyTerryFit, fit_bradley_terry

WITHIN_PAIRS = "within pairs"
MODEL = "model"
# Past this share, a cue that tends to follow an order of the items is adjusted for that order.
ORDERED_CUE = 0.05
# The model would credit a rarer item's few wins to its strength, and none to the cue.
FEWEST_SHOWINGS = 5


class ProcedureFit:
    """The Bradley-Terry fit that a procedure's cues share, made when first needed."""

    def __init__(self, answers: Comparisons) -> None:
        self.answers = answers
        badge = answers.displays.badge[answers.totals > 0]
        self.badge_on_one_side = bool((badge == 1).all() or (badge == -1).all())
        self.cues = cue_features(answers)
        if self.badge_on_one_side:
            self.cues[0] = 0

    @cached_property
    def fit(self) -> BradleyTerryFit:
        return self.fit_with(self.cues)

    def fit_with(self, cues: NDArray, use: NDArray | bool = True) -> BradleyTerryFit:
        displays = self.answers.displays
        wins, totals = self.answers.wins * use, self.answers.totals * use
        return fit_bradley_terry(
            displays.left, displays.right, wins, totals, cues, len(displays.items)
        )

    @cached_property
    def recurring(self) -> NDArray:
        """The displays among items that are shown often enough against one another."""
        displays, size = self.answers.displays, len(self.answers.items)
        kept = self.answers.totals > 0
        while True:
            totals = self.answers.totals * kept
            showings = sum(
                np.bincount(side, totals, size) for side in (displays.left, displays.right)
            )
            rare = np.less(showings, FEWEST_SHOWINGS)
            dropped = kept & (rare[displays.left] | rare[displays.right])
            if not dropped.any():
                return kept
            kept &= ~dropped


@dataclass(frozen=True)
class CueEffect:
    procedure: ProcedureFit
    cue: Cue

    @property
    def answers(self) -> Comparisons:
        return self.procedure.answers

    @property
    def cued(self) -> NDArray:
        """Per display, +1 if the left item has the cue, −1 if the right has it, 0 if neither."""
        badge = self.answers.displays.badge
        return badge if self.cue == "bandwagon" else np.ones_like(badge)

    @property
    def _index(self) -> int:
        return int(self.cue == "bandwagon")

    @property
    def totals(self) -> NDArray:
        return self.answers.totals if self.cued.all() else self.answers.totals * np.abs(self.cued)

    @cached_property
    def strata(self) -> Strata:
        """Displays that differ in this cue alone: same pair, and the other cue on the same item."""
        displays = self.answers.displays
        if self.cue == "bandwagon" and not self.procedure.badge_on_one_side:
            keys = displays.left * len(displays.items) + displays.right
            return Strata.of(keys, self.totals)
        mirrored = np.sign(displays.right - displays.left)
        other_cue = displays.badge * mirrored if self.cue == "position" else 0
        return Strata.of(3 * displays.pair + other_cue + 1, self.totals, mirrored)

    @cached_property
    def follows_an_order(self) -> bool:
        """Whether some ranking of the items says, without exception, which item gets the cue."""
        displays, shown = self.answers.displays, self.answers.totals > 0
        left, right, cued = displays.left[shown], displays.right[shown], self.cued[shown]
        return not cued[cue_cycles(left, right, cued, len(displays.items))].any()

    @cached_property
    def method(self) -> str | None:
        ways = self.strata.ways
        if (ways > 1).sum() >= (ways == 1).sum() and (ways > 1).any():
            return WITHIN_PAIRS
        if self.follows_an_order or np.isnan(self._model.coefficients[self._index]):
            return None
        return MODEL

    @property
    def used(self) -> NDArray:
        """The displays that the estimate rests on."""
        return self.procedure.recurring if self.method == MODEL else self.strata.matched

    @cached_property
    def pooled(self) -> Estimate:
        """The paper's equation 1, which is 2·Pr[cued item chosen] − 1."""
        return regress(self.answers, self.cued[None] / 2, None)[0]

    @cached_property
    def effect(self) -> Estimate:
        """Pr[chosen with the cue] − Pr[chosen when the other item has it], for the same pair."""
        if self.method == WITHIN_PAIRS:
            return regress(self.answers, self.cued[None] / 2, self.strata)[0]
        if self.method is None:
            return Estimate.missing(self.answers.people)
        on_left, on_right = self.chances
        share = self.totals * self.used / (self.totals @ self.used)
        slope_left, slope_right = on_left * (1 - on_left), on_right * (1 - on_right)
        by_display = share * (slope_left - slope_right)
        by_cue = np.zeros(len(self._model.coefficients))
        by_cue[self._index] = share @ (slope_left + slope_right) - by_display @ self.cued
        sensitivity = self._model.sensitivity(by_cue, by_display)
        return self._fitted(share @ (on_left - on_right), sensitivity, self._model)[0]

    @property
    def chances(self) -> tuple[NDArray, NDArray]:
        """The model's Pr[left chosen] per display, were the cue on the left, and on the right."""
        shift = self._model.coefficients[self._index]
        plain = self._model.log_odds - shift * self.cued
        return expit(plain + shift), expit(plain - shift)

    @cached_property
    def order(self) -> tuple[NDArray, float]:
        return cue_order(self.answers, self.cued)

    @cached_property
    def _model(self) -> BradleyTerryFit:
        scores, explained = self.order
        cues, recurring = self.procedure.cues, self.procedure.recurring
        if explained > ORDERED_CUE:
            # With unequal arms the order would leak into the cue, as it does with one arm.
            cues = np.vstack([cues, np.sign(gaps(self.answers, scores).round(9))])
        elif self.answers.totals @ recurring == len(self.answers):
            return self.procedure.fit
        return self.procedure.fit_with(cues, recurring)

    @cached_property
    def log_odds(self) -> tuple[Estimate, float]:
        """The cue's coefficient, and its clustered standard error as statsmodels gives it."""
        if self.method is None or np.isnan(value := self.procedure.fit.coefficients[self._index]):
            return Estimate.missing(self.answers.people), np.nan
        if np.isnan(self.effect.error):
            return replace(self.effect, value=value), np.nan
        fit = self.procedure.fit
        return self._fitted(value, fit.sensitivity(np.eye(2)[self._index]), fit)

    def _fitted(
        self, value: float, sensitivity: NDArray, fit: BradleyTerryFit
    ) -> tuple[Estimate, float]:
        answers, fitted = self.answers, expit(fit.log_odds)
        scores, weights = participant_scores(answers, sensitivity, fitted, fit.parameters)
        estimate = Estimate.from_scores(value, scores, weights)
        if np.isnan(estimate.summary()["se"]):
            return estimate, np.nan
        if self.method == MODEL:
            shared = _variance_shared_by_pair(answers, sensitivity, fitted)
            widening = np.sqrt(1 + shared / estimate.error**2)
            estimate = replace(estimate, scores=estimate.scores * widening)
        # statsmodels corrects for the sample's size only where there are clusters.
        people = np.count_nonzero(weights)
        correction = np.sqrt(people / (people - 1))
        if not answers.clustered:
            correction = 1 / fitting_allowance(people, fit.parameters)
        return estimate, float(np.sqrt(scores @ scores) * correction)

    def row(self) -> dict[str, object]:
        answers = self.answers
        log_odds, log_odds_se = self.log_odds
        interval, pooled = log_odds.summary(), self.pooled.summary(bound=1)
        saw_cue = np.bincount(answers.person, np.abs(self.cued)[answers.display])
        return {
            "procedure": answers.procedure,
            "cue": self.cue,
            **self.effect.summary(bound=1),
            "pooled": pooled["estimate"],
            "pooled_ci_low": pooled["ci_low"],
            "pooled_ci_high": pooled["ci_high"],
            "log_odds": log_odds.value,
            "log_odds_se": log_odds_se,
            "log_odds_ci_low": interval["ci_low"],
            "log_odds_ci_high": interval["ci_high"],
            "participants": np.count_nonzero(saw_cue) if answers.clustered else None,
            "comparisons": int(self.totals.sum()),
            "method": self.method,
        }


def cue_effects(answers: Comparisons) -> list[CueEffect]:
    """The procedure's own cue first; where that is a badge, position follows."""
    procedure = ProcedureFit(answers)
    cues: list[Cue] = [answers.displays.cue, "position"]
    return [CueEffect(procedure, cue) for cue in dict.fromkeys(cues)]


def _variance_shared_by_pair(answers: Comparisons, sensitivity: NDArray, fitted: NDArray) -> float:
    """What two-way clustering adds. Where sides were drawn once for a pair, whatever the model
    misses about that pair is common to all its judges, and does not average out over them."""
    residuals = answers.wins - answers.totals * fitted
    by_pair = np.bincount(answers.displays.pair, sensitivity * residuals)
    squares = answers.per_display((answers.won - fitted[answers.display]) ** 2)
    return max(float(by_pair @ by_pair - sensitivity**2 @ squares), 0.0)
