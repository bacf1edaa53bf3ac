"""Variances over sampling units: participants, contexts, or both at once.

One person's answers are correlated, and so are all answers in one context. With both, the variance
is V(participants) + V(contexts) − V(cells), where a cell is one person in one context (Cameron,
Gelbach and Miller, 2011). It is never taken as less than either alone, and Student's t has
Satterthwaite's degrees of freedom.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtr, stdtrit

LEVEL = 0.95
# With more than this, a procedure has a crowd, and its mean speaks for new people.
FEW_JUDGES = 8
NO_VARIATION = 1e-9


class Spread(NamedTuple):
    """A variance, and the degrees of freedom with which it is known."""

    variance: Any  # a number, or an array with one for each estimate
    freedom: Any


def effective_number(weights: NDArray, copies: NDArray | None = None) -> float:
    """How many equal units these are worth: (Σ weight)² / Σ weight².

    A weight with `copies` is shared among that many units.
    """
    each = weights / (1 if copies is None else copies)
    return float(weights.sum() ** 2 / (weights @ each)) if each.any() else 0.0


def overall(spreads: Mapping[str, Spread]) -> Spread:
    """Combine the units' variances. Any unit besides the three above is independent of them."""
    none = Spread(0.0, np.inf)
    people, contexts, cells = (
        spreads.get(unit, none) for unit in ("participants", "contexts", "cells")
    )
    variance = np.add(people.variance, contexts.variance) - cells.variance
    doubt = _doubt(people) + _doubt(contexts) + _doubt(cells)
    if "cells" in spreads:
        # Subtracting can leave fewer degrees of freedom than the scarcer unit has by itself.
        fewest = np.minimum(people.freedom, contexts.freedom)
        doubt = np.minimum(doubt, _doubt(Spread(variance, fewest)))
        for alone in (people, contexts):
            doubt = np.where(variance < alone.variance, _doubt(alone), doubt)
            variance = np.maximum(variance, alone.variance)
    for unit in spreads.keys() - {"participants", "contexts", "cells"}:
        variance, doubt = variance + spreads[unit].variance, doubt + _doubt(spreads[unit])
    return Spread(variance, np.divide(variance**2, np.maximum(doubt, 1e-300)))


def _doubt(spread: Spread) -> NDArray:
    return np.square(spread.variance) / np.maximum(spread.freedom, 1)


def margin(spread: Spread) -> NDArray:
    """Half the width of the 95% interval."""
    return stdtrit(np.clip(spread.freedom, 1, 1e9), (1 + LEVEL) / 2) * np.sqrt(spread.variance)


def summarise(value: ArrayLike, spread: Spread, bound: float) -> dict[str, NDArray]:
    """The 95% interval, kept within ±`bound`, and the two-sided p-value for zero."""
    # Answers that all agree give an error of zero, which no finite sample can justify.
    variance = np.where(np.greater(spread.variance, NO_VARIATION**2), spread.variance, np.nan)
    reach, error = margin(Spread(variance, spread.freedom)), np.sqrt(variance)
    return {
        "estimate": np.asarray(value),
        "ci_low": np.maximum(value - reach, -bound),
        "ci_high": np.minimum(value + reach, bound),
        "se": error,
        "p_value": 2 * stdtr(np.clip(spread.freedom, 1, 1e9), -np.abs(value / error)),
    }
