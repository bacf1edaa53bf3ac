"""Further effects for the last fit, since a cue other than position may act unevenly."""

from functools import reduce
from itertools import compress, repeat
from operator import add
from typing import cast

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.core.cues import NONE, Cue
from analysis.debiasing.model.information import scaled
from analysis.debiasing.model.people import People
from analysis.debiasing.model.regression import Regression
from analysis.debiasing.pairs import summing
from analysis.effects.regression import gaps

# A fit costs the cube of its effects, so only this many items or pairs get one each.
MOST_COLUMNS = 500
# A cue with no effect on average may still help some items and hurt others.
LEAST_EFFECT = 0.1


class Uneven:
    """`blocks` has displays by effects for each kind."""

    def __init__(self, first: Regression, people: People) -> None:
        design, shown, count = first.design, first.data.displays, len(first.data.items)
        # Each cue's effect on the people whose answers the last fit keeps.
        pulls = people.toward * np.maximum(np.abs(people.ordinary_effects), LEAST_EFFECT)[:, None]
        optional, items = [cue.optional for cue in design.cues], _most(design.item_totals)
        pulls, cues = pulls[optional], compress(design.cues, optional)
        bearers = np.where(list(map(_on_left, cues, pulls)), shown.left, shown.right)
        strengths = map(summing, bearers, repeat(count), pulls)
        self.blocks = {"strengths": reduce(add, strengths)[items].T}

        # An item that divides people damps every margin that it is in, which would otherwise pass
        # for a weaker cue. Damping by c adds −(cᵢ + cⱼ)(uᵢ − uⱼ + shifts) to a margin. The columns
        # differ from that by a utility for each item, so that a c common to all moves no chance.
        # The error of c is twice what that of the item's variance gives, as correlations err too.
        self.scales = sparse.diags_array(people.tastes * people.taste_doubt).tocsc()[:, items]
        utilities = people["stretch"] * first.utilities(first.effects)
        self.sums, shifts = np.add.outer(utilities, utilities), people["shifts"] @ design.values
        sums = self.sums[shown.left, shown.right]
        sides = summing(shown.left, count, sums - shifts)
        sides -= summing(shown.right, count, sums + shifts)
        self.blocks["scales"] = sides.T @ self.scales

        # Whether a cue helps the weaker item more shows only against questions with no cue. So it
        # is fitted as far as there are both, and only those questions say which item is weaker.
        load, self.control = np.abs(pulls).sum(axis=0), None
        if uncued := first.totals @ (load == 0) / first.totals.sum():
            self.control = Regression(design, (load == 0)[first.data.display])
            load = 2 * np.sqrt(uncued * (1 - uncued)) * load[:, None]
            lead = gaps(first.data, self.control.utilities(self.control.effects))
            error = np.sqrt(2 / self.control.information.diagonal[:count].mean())
            ahead = np.tanh(lead / error)  # the expected sign of the lead
            self.blocks["asymmetry"] = np.column_stack([lead, ahead]) * load
            self.blocks["pair_asymmetry"] = design.of_pairs[:, _most(design.pair_totals)] * load
            self._by_lead = np.column_stack([np.ones(len(lead)), (1 - ahead**2) / error]) * load

    def passed_on(self, noise: NDArray, last: Regression) -> NDArray:
        """How far noise in the wins moves the fitted wins, through which item seems weaker."""
        control = cast(Regression, self.control)
        score = scaled(noise, control.per_win * (control.totals > 0))
        effects = control.information.solve_effects(*control.information.gradient(score))
        by_lead = last.totals * last.slope * (self._by_lead @ last["asymmetry"])
        return by_lead[:, None] * gaps(last.data, control.utilities(effects))


def _on_left(cue: Cue, pull: NDArray) -> NDArray:
    """Whether the left item bears the cue. If both have one, it is the item that gains by it."""
    left, right = (~np.isnan(x) if cue.numeric else x != NONE for x in (cue.left, cue.right))
    return np.where(left == right, pull > 0, left)


def _most(times: NDArray) -> NDArray:
    return np.argsort(-times, kind="stable")[:MOST_COLUMNS]
