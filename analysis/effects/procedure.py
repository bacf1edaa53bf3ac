"""The Bradley-Terry fit that the effects in one procedure share."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from analysis.core.comparisons import Comparisons
from analysis.core.cues import Cue, Term
from analysis.inference.bradley_terry import BradleyTerryFit, fit_bradley_terry

# The model would credit a rarer item's few wins to its strength, and none to the cue.
FEWEST_SHOWINGS = 5


class ProcedureFit:
    """Each part is made when first needed."""

    def __init__(self, answers: Comparisons) -> None:
        self.answers = answers
        self.terms = answers.displays.terms

    @cached_property
    def aliased(self) -> dict[Term, list[Term]]:
        """Each term that always goes with earlier ones, as position does with a badge on one side.

        Such a term has no effect of its own, and the effects of the earlier ones include it.
        """
        if len(self.terms) < 2:
            return {}
        design = self.answers.displays.design
        products = (design * self.answers.totals) @ design.T
        scale = np.sqrt(np.maximum(products.diagonal(), 1e-300))
        products /= np.outer(scale, scale)
        found: dict[Term, list[Term]] = {}
        for row, term in enumerate(self.terms):
            shares = np.linalg.pinv(products[:row, :row], hermitian=True) @ products[:row, row]
            if shares @ products[:row, row] > 1 - 1e-9:
                found[term] = [self.terms[at] for at in np.flatnonzero(np.abs(shares) > 1e-6)]
        return found

    @cached_property
    def design(self) -> NDArray:
        """The displays' design, with zeros for the aliased terms."""
        design = self.answers.displays.design
        if not self.aliased:
            return design
        return design * np.array([term not in self.aliased for term in self.terms])[:, None]

    def held_fixed(self, term: Term) -> tuple[list[Cue], NDArray]:
        """What else a comparison of like with like must hold: cues by matching, numbers by fit."""
        displays = self.answers.displays
        others = [each for each in self.terms if each not in self.aliased and each != term]
        by_level = {each.cue for each in others} - {term.cue}
        cues = [cue for cue in displays.cues if cue.name in by_level and not cue.numeric]
        # An item against itself has no stratum to absorb the other cues.
        if not (displays.left == displays.right).any():
            others = [each for each in others if (cue := displays.cue(each.cue)) and cue.numeric]
        rows = [self.terms.index(each) for each in others if each.cue != term.cue or not term.level]
        return cues, self.design[rows]

    @cached_property
    def fit(self) -> BradleyTerryFit:
        return self.fit_with(self.design)

    def fit_with(self, design: NDArray, use: NDArray | bool = True) -> BradleyTerryFit:
        displays = self.answers.displays
        wins, totals = self.answers.wins * use, self.answers.totals * use
        return fit_bradley_terry(
            displays.left, displays.right, wins, totals, design, len(displays.items)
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
            if not (rare & np.greater(showings, 0)).any():
                return kept
            kept &= ~(rare[displays.left] | rare[displays.right])

    @cached_property
    def all_recur(self) -> bool:
        return bool(self.answers.totals @ self.recurring == self.answers.size)

    @cached_property
    def among_recurring(self) -> Comparisons:
        answers = self.answers
        return answers if self.all_recur else answers.subset(self.recurring[answers.display])
