"""A cue against questions that have none: its lift, on the popular item and on the unpopular one.

The two directions (the paper's section 3.3) need not be equal for the cue to be even-handed, since
the unpopular item has more choices left to win. The gap between them is zero when the cue shifts
tastes slightly, and widest when it decides answers outright, whether people follow it or go against
it. There it is (the share of answers that it decides)·(2·Pr[popular chosen] − 1). A cue is lopsided
outside that range.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.comparisons import Comparisons
from analysis.core.cues import Term
from analysis.core.notes import Note, where
from analysis.core.selection import Selection
from analysis.core.words import capitalised, points
from analysis.effects.procedure import ProcedureFit
from analysis.effects.regression import Regression, Strata, cue_order, gaps, popularity
from analysis.effects.samples import join
from analysis.inference.sandwich import Estimate, combine, unit_scores

ALARM_LEVEL = 0.01
OWN_CONTROL = "its questions without the cue"
# A procedure is its own control when at least this share of its questions lacks the cue.
OWN_CONTROL_SHARE = 0.05
# An arm whose cue follows an order of the items this closely was designed on that order.
DESIGNED_ORDER = 0.4


@dataclass(frozen=True)
class Directions:
    procedure: str
    term: Term
    control: str
    lift: Estimate
    on_popular: Estimate
    on_unpopular: Estimate
    popular_chosen: Estimate
    """With no cue."""
    opposed: float
    """The share of answers that the cue decides in opposite ways, so that they cancel."""

    @property
    def gap(self) -> Estimate:
        return combine([self.on_unpopular, self.on_popular], [1, -1])

    @property
    def excess(self) -> dict[str, Any]:
        """How far the gap lies outside an even-handed cue's range, with its interval and test."""
        room = 2 * self.popular_chosen.value - 1
        both = self.on_popular.value + self.on_unpopular.value
        decided, way = abs(both) + self.opposed, np.sign(both)
        terms = [self.on_unpopular, self.on_popular, self.popular_chosen]
        past_deciding = replace(
            combine(terms, [1 - way * room, -1 - way * room, -2 * decided]),
            value=self.gap.value - decided * room,
        )
        below, above = sorted([past_deciding, self.gap], key=lambda edge: edge.value)
        lower, upper = below.summary(), above.summary()
        if below.value > 0:
            return lower
        if above.value < 0:
            return upper
        known = np.isfinite(lower["se"] + upper["se"])
        return {"estimate": 0.0, "p_value": 1.0} if known else {"p_value": np.nan}

    def warning(self) -> Note:
        finding = f"{capitalised(self.term.name)}{where(self.procedure)} looks lopsided"
        doubt = "" if self.control == OWN_CONTROL else ", unless the two crowds' tastes differ"
        text = (
            f"{finding}{doubt}: against {self.control}, it changes the unpopular item's chance by "
            f"{points(self.on_unpopular.value)} and the popular item's by "
            f"{points(self.on_popular.value)}, an asymmetry that an even-handed cue does not "
            "produce. Debiasing that assumes symmetry will be off."
        )
        about = {"procedure": self.procedure, "cue": self.term.cue, "finding": finding}
        return Note("lopsided_cue", text, "warning", **about)


def lopsided(directions: list[Directions], backwards: list[Note]) -> list[Note]:
    """A warning for each cue that acts unequally in its two directions."""
    # An arm coded backwards, on either side of the comparison, would pass for a lopsided cue.
    suspect = {note.about["procedure"] for note in backwards}
    return [
        each.warning()
        for each in directions
        if not {each.procedure, each.control} & suspect and each.excess["p_value"] < ALARM_LEVEL
    ]


def measurable_terms(answers: Comparisons) -> list[Term]:
    """The terms that an option either has or lacks, and that a question could go without."""
    cues = [cue for cue in answers.displays.cues if cue.assigned and cue.optional]
    return [term for cue in cues for term in cue.columns if not (term.numeric or term.against)]


def cue_directions(selection: Selection) -> list[Directions]:
    """For each such term that has questions without its cue to be set against."""
    procedures = selection.procedures.values()
    reference = next((each for each in procedures if each.displays.plain), None)
    found = []
    for answers in procedures:
        for term in measurable_terms(answers):
            cue = answers.displays.cue(term.cue)
            assert cue is not None
            without = answers.totals @ cue.absent / answers.size
            if reference is not None and without < OWN_CONTROL_SHARE:
                found.append(_measure(term, answers, join(answers, reference), reference.procedure))
            elif without:
                found.append(_measure(term, answers, answers, OWN_CONTROL))
    return found


def _measure(term: Term, own: Comparisons, both: Comparisons, control: str) -> Directions:
    displays, cue = both.displays, both.displays.cue(term.cue)
    assert cue is not None
    cued = cue.side_of(term)
    held, numbers = ProcedureFit(both).held_fixed(term)
    strata = Strata.holding(held, displays, both.totals * ((cued != 0) | cue.absent), cued)
    lift = Regression(both, np.vstack([cued, numbers]), strata).estimate()

    # The displays of `own` come first in `both`.
    order = _popularity_order(own, cued[: len(own.displays)], both)
    popular_side = 2 * (gaps(both, order) > 0).astype(np.int8) - 1
    on_popular = cued == popular_side
    features = np.vstack([cued * on_popular, cued * ~on_popular, numbers])
    up, down = map(Regression(both, features, strata).estimate, (0, 1))

    plain = strata.matched & cue.absent
    sensitivity = plain * popular_side / max(both.totals[plain].sum(), 1)
    lead = sensitivity @ (both.wins - both.totals / 2)
    expected = 0.5 + lead * popular_side
    popular_chosen = Estimate.of(0.5 + lead, unit_scores(both, sensitivity, expected, 1))
    opposed = _opposed(own, cued, expected)
    return Directions(own.procedure, term, control, lift, up, down, popular_chosen, opposed)


def _opposed(answers: Comparisons, cued: NDArray, expected: NDArray) -> float:
    """How far the mean size of people's own effects can exceed the size of their mean effect.

    Two upper bounds hold, and the smaller is taken: the mean size of their observed effects, which
    noise inflates, and the root mean square with that noise taken out.
    """
    has = cued[answers.display]
    swing = 2 * has * (answers.won - expected[answers.display])
    shown, sums, squares = (
        answers.persons.total(answers.weighted(each)) for each in (has != 0, swing, swing**2)
    )
    if not answers.clustered or not (several := shown > 1).any():
        return 0.0
    shown, sums, squares, arm = (each[several] for each in (shown, sums, squares, answers.arm))
    mean = sums.sum() / shown.sum()
    # A product of two of a person's answers is free of the noise in each.
    own_square = (sums**2 - squares) / (shown * (shown - 1))
    arm_mean = (np.bincount(arm, sums) / np.maximum(np.bincount(arm, shown), 1))[arm]
    between = max(np.average(own_square - arm_mean**2, weights=shown), 0)
    return float(min(np.abs(sums).sum() / shown.sum(), np.sqrt(mean**2 + between)) - abs(mean))


def _popularity_order(own: Comparisons, cued: NDArray, both: Comparisons) -> NDArray:
    """The study's own order where its arms reveal one; otherwise the order in the answers.

    All answers count alike toward it. An order taken from the control alone would favour the
    items that were lucky there, and fake a gap.
    """
    observed = popularity(both)
    arm = own.arm[own.person]
    designed, explained = cue_order(own.subset(arm == np.bincount(arm).argmax()), cued)
    if explained > DESIGNED_ORDER:
        return designed if designed @ observed > 0 else -designed
    return observed
