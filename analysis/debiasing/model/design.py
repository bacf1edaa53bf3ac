"""What every fit has: the parts of each item's utility, and a shift for each term of a cue."""

from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from scipy.special import ndtri

from analysis.core.comparisons import Comparisons, Displays
from analysis.core.cues import Cue, Term
from analysis.core.graph import components, cue_cycles
from analysis.debiasing.pairs import Pairs, summing
from analysis.effects.regression import gaps

MOST_TRENDS = 10


class Design:
    def __init__(self, data: Comparisons) -> None:
        self.data, shown, items = data, data.displays, len(data.items)
        self.pairs, self.pair, side = Pairs.shown_in(shown)
        self._paired = shown.left != shown.right
        self.of_pairs = summing(self.pair, len(self.pairs), side * self._paired).T
        self.to_pairs = self.of_pairs.T.tocsr()
        self.group = components(self.pairs.first, self.pairs.second, items, strong=False)
        self.pair_totals, met = self.by_pair(data.totals), np.zeros((items, items))
        met[self.pairs.first, self.pairs.second] = self.pair_totals
        met += met.T
        self.item_totals = met.sum(axis=1)
        lead = self.by_item(data.wins - data.totals / 2)
        self.first_guess = ndtri(0.5 + lead / (self.item_totals + 2))  # of the utilities

        # Each term is scaled to a typical size of 1, so that one prior suits any unit.
        sizes = np.linalg.norm(shown.design, axis=1) / np.count_nonzero(shown.design, axis=1) ** 0.5
        values, means = shown.design / sizes[:, None], np.zeros((len(sizes), items))
        numeric = np.array([term.numeric for term in shown.terms], dtype=bool)
        if numeric.any():
            laplacian = np.diag(self.item_totals * (1 + 1e-12) + 1e-12) - met
            means = np.linalg.solve(laplacian, self.by_item(values * data.totals).T).T
        # A term that goes with the items in every display cannot be told from them.
        kept = np.array(
            [
                np.abs(row - gaps(data, mean)).max() > 1e-4
                if term.numeric
                else _follows_no_order(shown, row)
                for term, row, mean in zip(shown.terms, values, means, strict=True)
            ],
            dtype=bool,
        )
        self.terms, self.values = list(compress(shown.terms, kept)), values[kept]
        names = {term.cue for term in self.terms}
        self.cues = [cue for cue in shown.cues if cue.assigned and cue.name in names]
        for cue in (cue for cue in self.cues if cue.numeric):
            # People may heed which number is the larger, more than by how much.
            if _follows_no_order(shown, cue.direction):
                self.add_shift(cue, cue.direction)
        # The parts of a utility, items by effects. Without the last, the prior would credit a
        # covariate with the quality that goes with it.
        self.parts = {
            "utilities": sparse.eye_array(items),
            "trends": sparse.coo_array(_trends(met)),
            "covariates": sparse.coo_array(means[kept & numeric].T),
        }
        self.basis = sparse.hstack(list(self.parts.values()), format="csr")

    def add_shift(self, cue: Cue, values: NDArray) -> None:
        """One more way in which a cue may act, with a value for each display."""
        self.terms = [*self.terms, Term(cue.name, numeric=True)]
        self.values = np.vstack([self.values, values / np.abs(values[values != 0]).mean()])

    def by_pair(self, per_display: NDArray) -> NDArray:
        return np.bincount(self.pair, per_display * self._paired)

    def by_item(self, per_display: NDArray) -> NDArray:
        """Each item's sum on the left, less its sum on the right."""
        return per_display @ self.of_pairs @ self.pairs.differences


def _follows_no_order(shown: Displays, cued: NDArray) -> bool:
    """Whether no ranking of the items explains which side has the cue."""
    return bool((cued * cue_cycles(shown.left, shown.right, cued, len(shown.items))).any())


def _trends(met: NDArray) -> NDArray:
    """Patterns of utility that are smooth over the comparison graph, items by patterns.

    Where items meet only their like, as on a ladder, independent priors would flatten the ladder.
    These are the eigenvectors of the normalised Laplacian with eigenvalues ℓ below ½, each with a
    deviation of 1/ℓ − 2. A graph in which items meet at random has none, or only faint ones.
    """
    root = np.maximum(met.sum(axis=1), 1) ** -0.5
    walk = met * root * root[:, None]
    # A random pattern that dies out within twenty steps shows cheaply that there are none.
    pattern = np.random.default_rng(0).standard_normal(len(met))
    for _ in range(20):
        pattern = walk @ pattern
    if np.abs(pattern - walk @ pattern).max() < 1e-13:
        return np.empty((len(met), 0))
    values, vectors = linalg.eigh(walk, subset_by_value=(0.5, 1 - 1e-9))
    trends = (vectors * root[:, None] * (1 / (1 - values) - 2))[:, -MOST_TRENDS:]
    return trends / np.sqrt(max((root**2).mean(), (trends**2).sum() / len(met)))
