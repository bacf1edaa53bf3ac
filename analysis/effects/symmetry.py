"""The badge on the popular item against the badge on the unpopular one (the paper's section 3.3).

Each direction is measured against questions with no badge. The two need not be equal for the badge
to be even-handed: the unpopular item has more choices left to win. The gap is widest when people
simply follow the badge, where it is (sum of the two effects)·(2·Pr[popular chosen] − 1), and it
shrinks toward zero when the badge shifts their tastes. A badge is lopsided outside that range.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from analysis.core.comparisons import Comparisons, Selection
from analysis.effects.regression import Strata, cue_order, gaps, popularity, regress
from analysis.effects.samples import join, subset
from analysis.effects.uncertainty import Estimate, combine, participant_scores

ALARM_LEVEL = 0.01
OWN_CONTROL = "its unbadged questions"
# A procedure is its own control when at least this share of its questions has no badge.
OWN_CONTROL_SHARE = 0.05
# An arm whose badge follows an order of the items this closely was designed on that order.
DESIGNED_ORDER = 0.4


@dataclass(frozen=True)
class Directions:
    procedure: str
    control: str
    on_popular: Estimate
    on_unpopular: Estimate
    popular_chosen: Estimate
    """With no badge."""

    @property
    def gap(self) -> Estimate:
        return combine([self.on_unpopular, self.on_popular], [1, -1])

    @property
    def excess(self) -> dict[str, float]:
        """How far the gap lies outside an even-handed badge's range, with its interval and test."""
        room = 2 * self.popular_chosen.value - 1
        both = self.on_popular.value + self.on_unpopular.value
        terms = [self.on_unpopular, self.on_popular, self.popular_chosen]
        past_following = replace(
            combine(terms, [1 - room, -1 - room, -2 * both]), value=self.gap.value - both * room
        )
        below, above = sorted([past_following, self.gap], key=lambda edge: edge.value)
        lower, upper = below.summary(), above.summary()
        if below.value > 0:
            return lower
        if above.value < 0:
            return upper
        known = np.isfinite(lower["se"] + upper["se"])
        return {"estimate": 0.0, "p_value": 1.0} if known else {"p_value": np.nan}

    def findings(self) -> list[str]:
        if not self.excess["p_value"] < ALARM_LEVEL:
            return []
        doubt = "" if self.control == OWN_CONTROL else ", unless the two crowds' tastes differ"
        return [
            f"The badge in {self.procedure} looks lopsided{doubt}: against {self.control}, it "
            f"changes the unpopular item's chance by {self.on_unpopular.value:+.3f} and the "
            f"popular item's by {self.on_popular.value:+.3f}, an asymmetry that an even-handed "
            "badge does not produce. Debiasing that assumes symmetry will be off."
        ]


def lopsided(directions: list[Directions], backwards: dict[str, list[str]]) -> dict[str, list[str]]:
    """Sentences by procedure, for those whose badge acts unequally in its two directions."""
    # An arm coded backwards, on either side of the comparison, would pass for a lopsided badge.
    return {
        each.procedure: findings
        for each in directions
        if not {each.procedure, each.control} & set(backwards) and (findings := each.findings())
    }


def badge_directions(selection: Selection) -> list[Directions]:
    """For each procedure that has a badge and something without one to set it against."""
    procedures = selection.procedures.values()
    reference = next((each for each in procedures if each.displays.cue == "position"), None)
    found = []
    for answers in procedures:
        if answers.displays.cue != "bandwagon":
            continue
        unbadged = answers.totals[answers.displays.badge == 0].sum() / len(answers)
        if reference is not None and unbadged < OWN_CONTROL_SHARE:
            found.append(_measure(answers, join(answers, reference), reference.procedure))
        elif unbadged:
            found.append(_measure(answers, answers, OWN_CONTROL))
    return found


def _measure(badged: Comparisons, both: Comparisons, control: str) -> Directions:
    displays = both.displays
    popular_side = np.where(gaps(both, _popularity_order(badged, both)) > 0, 1, -1)
    on_popular = displays.badge == popular_side
    keys = displays.left * len(displays.items) + displays.right
    strata = Strata.of(keys, both.totals)
    effects = regress(both, displays.badge * np.array([on_popular, ~on_popular], float), strata)

    plain = strata.matched & (displays.badge == 0)
    sensitivity = plain * popular_side / max(both.totals[plain].sum(), 1)
    lead = sensitivity @ (both.wins - both.totals / 2)
    scores = participant_scores(both, sensitivity, 0.5 + lead * popular_side, 1)
    return Directions(
        badged.procedure, control, effects[0], effects[1], Estimate.from_scores(0.5 + lead, *scores)
    )


def _popularity_order(badged: Comparisons, both: Comparisons) -> NDArray:
    """The study's own order where its arms reveal one; otherwise the order in the answers.

    All answers count alike toward it. An order taken from the control alone would favour the
    items that were lucky there, and fake a gap.
    """
    observed = popularity(both)
    arm = badged.arm[badged.person]
    largest = subset(badged, arm == np.bincount(arm).argmax())
    if largest.totals @ np.abs(badged.displays.badge):
        designed, explained = cue_order(largest, badged.displays.badge.astype(float))
        if explained > DESIGNED_ORDER:
            return designed if designed @ observed > 0 else -designed
    return observed
