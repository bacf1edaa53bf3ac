"""The effects that add up to a display's margin, each a block of columns with a normal prior."""

from dataclasses import dataclass
from itertools import compress, repeat

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from scipy.special import ndtri

from analysis.core.comparisons import Comparisons
from analysis.core.graph import components, cue_cycles
from analysis.debiasing.pairs import Pairs, summing

# What each effect's deviation is taken to be before the data speak, in units of the link.
TYPICAL = {
    "utilities": 1,
    "trends": 0.3,
    "covariates": 1,
    "shifts": 2,
    "strengths": 0.04,  # as a share of the cue's effect, like the next two
    "asymmetry": 0.2,
    "pair_asymmetry": 0.05,
    "scales": 1,  # in the standard errors that the model of people gives
    "residuals": 0.025,
}
# The deviations of these are known, and not estimated.
KNOWN = ("shifts", "scales")
# The effects of a cue on single items or pairs are fitted for this many of the most shown.
MOST_COLUMNS = 500
MOST_TRENDS = 10


@dataclass(frozen=True)
class Sway:
    """How the cues act, as the model of people found it. Errors have a column per draw."""

    won: NDArray  # per answer: its outcome, less the noise that the person's other answers reveal
    weight: NDArray  # per answer: the chance that it was not given by habit
    leans: NDArray  # ways of following by displays: +1 where it leads left, −1 right
    shares: NDArray  # of the answers, for each way of following
    share_errors: NDArray
    spread_loads: NDArray  # cues by displays
    spreads: NDArray  # per cue: the variance of people's own shifts
    spread_errors: NDArray
    following: tuple[NDArray, NDArray]  # per cue: its share of the effect, and that share's error
    deviations: NDArray  # items by items: how much a margin varies between people
    scales: sparse.csc_array  # items by effects: the error of an item's part in those, as a share
    utilities: NDArray
    shifts: NDArray


class Design:
    """What every fit of one procedure shares."""

    def __init__(self, data: Comparisons) -> None:
        self.data, shown, items = data, data.displays, len(data.items)
        self.group = components(shown.left, shown.right, items, strong=False)
        self.pairs, self.pair, side = Pairs.shown_in(shown)
        side = side * (shown.left != shown.right)
        self.of_pairs = summing(self.pair, len(self.pairs), side).T.tocsr()  # displays by pairs
        self.of_items = self.of_pairs @ self.pairs.differences  # displays by items
        met = np.bincount(shown.left * items + shown.right, data.totals * side**2, items**2)
        met = met.reshape(items, items) + met.reshape(items, items).T
        self.most_shown = _most(met.sum(axis=1))
        self.trends = _trends(met)
        lead = (data.wins - data.totals / 2) @ self.of_items / (met.sum(axis=1) + 2)
        self.first_guess = ndtri(0.5 + lead)  # of the utilities

        # Each term is scaled to a typical size of 1, so that one prior suits any unit.
        sizes = np.sqrt((shown.design**2.0).sum(axis=1) / np.count_nonzero(shown.design, axis=1))
        values = shown.design / sizes[:, None]
        numeric = np.array([term.numeric for term in shown.terms], dtype=bool)
        by_item = np.zeros((items, len(values)))
        if numeric.any():
            laplacian = np.diag(met.sum(axis=1) * (1 + 1e-12) + 1e-12) - met
            by_item = np.linalg.solve(laplacian, (values * data.totals @ self.of_items).T)
        # A term that goes with the items in every display cannot be told from them.
        kept = np.array(
            [
                np.abs(row - self.of_items @ means).max() > 1e-4
                if term.numeric
                else (row * cue_cycles(shown.left, shown.right, row, items)).any()
                for term, row, means in zip(shown.terms, values, by_item.T, strict=True)
            ],
            dtype=bool,
        )
        self.terms, self.values = list(compress(shown.terms, kept)), values[kept]
        self.item_means = by_item[:, kept & numeric]
        names = {term.cue for term in self.terms}
        self.cues = [cue for cue in shown.cues if cue.assigned and cue.name in names]

    def blocks(self) -> dict[str, NDArray]:
        """What every fit has besides the items' own utilities."""
        return {
            "trends": self.of_items @ self.trends,
            # Without these, the prior would credit a covariate with the quality that goes with it.
            "covariates": self.of_items @ self.item_means,
            "shifts": self.values.T,
        }

    def strength_blocks(self, pulls: NDArray, sway: Sway) -> dict[str, NDArray]:
        """For cues, with these effects by display, that may act more strongly on some items."""
        bearers = np.where(pulls > 0, self.data.displays.left, self.data.displays.right)
        each = map(summing, bearers, repeat(len(self.group)), pulls)
        margin = self.of_items @ sway.utilities + sway.shifts @ self.values
        return {
            "strengths": sum(each, next(each))[self.most_shown].T,
            # An item that divides people damps every margin that it is in, the cue's part too.
            # Without this block, that would pass for a weaker cue.
            "scales": abs(self.of_items) @ sway.scales * -margin[:, None],
        }

    def asymmetry_blocks(self, pulls: NDArray, utilities: NDArray) -> dict[str, NDArray]:
        """For cues that may help the weaker item more, by the utilities with no cue shown."""
        totals, margin, load = self.data.totals, self.of_items @ utilities, abs(pulls).sum(axis=0)
        # It shows only against questions without a cue, so it is allowed as far as there are both.
        without = totals @ (load == 0) / totals.sum()
        load = 2 * np.sqrt(without * (1 - without)) * load[:, None]
        pairs = _most(np.bincount(self.pair, totals))
        return {
            "asymmetry": np.column_stack([margin, np.sign(margin)]) * load,
            "pair_asymmetry": self.of_pairs[:, pairs] * load,
        }


def _most(times: NDArray) -> NDArray:
    return np.argsort(-times, kind="stable")[:MOST_COLUMNS]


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
