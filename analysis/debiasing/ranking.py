"""From a matrix and its errors to intervals, scores and ranks."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.core.graph import components
from analysis.debiasing.estimate import Estimate, scores
from analysis.inference.resampling import Errors
from analysis.inference.units import margin


def interval(chance: NDArray, errors: Errors) -> tuple[NDArray, NDArray]:
    """95% intervals, bent inward near 0 and 1 as Wilson's is."""
    reach = np.maximum(margin(errors.spread), 1e-12)
    bend = reach**2 / np.maximum(chance * (1 - chance), reach)
    centre, half = chance + bend / 2, np.sqrt(reach**2 + bend**2 / 4)
    return ((centre - half) / (1 + bend)).clip(0, 1), ((centre + half) / (1 + bend)).clip(0, 1)


def rank(items: list[str], estimate: Estimate, unadjusted: NDArray) -> pd.DataFrame:
    """`unadjusted` is the matrix with nothing removed."""
    score, known = scores(estimate.matrix), np.isfinite(estimate.matrix)
    low, high = interval(score, estimate.score_errors)
    # Linking each item to its first known opponent joins full blocks without listing every pair.
    item, opponent = np.arange(len(items)), known.argmax(axis=1)
    if not np.array_equal(known, np.equal.outer(opponent, opponent)):
        item, opponent = np.nonzero(known)
    group = pd.Series(components(item, opponent, len(items), strong=False))
    group = group.where(np.isfinite(score))
    group = group.map({label: place for place, label in enumerate(group.value_counts().index, 1)})

    def ranks(values: NDArray) -> pd.DataFrame:
        return pd.DataFrame(values.T).groupby(group).rank(method="min", ascending=False)

    table = pd.DataFrame({"item": items, "score": score, "ci_low": low, "ci_high": high})
    table["rank"] = ranks(score.round(12))[0]
    table[["rank_low", "rank_high"]] = np.nan
    if len(errors := estimate.score_errors):
        # The draws are normal, so they are stretched to reach as far as the intervals do.
        stretch = margin(errors.spread) / np.maximum(1.96 * np.sqrt(errors.spread.variance), 1e-300)
        drawn = ranks(score - errors.draws * stretch).to_numpy()
        ends = np.quantile(drawn, [0.025, 0.975], axis=1, method="nearest")
        table["rank_low"] = np.minimum(ends[0], table["rank"])
        table["rank_high"] = np.maximum(ends[1], table["rank"])
    table["group"] = group
    table["unadjusted_score"] = before = scores(unadjusted)
    table["unadjusted_rank"] = ranks(before.round(12))[0]
    whole = dict.fromkeys(["rank", "rank_low", "rank_high", "group", "unadjusted_rank"], "Int64")
    return table.astype(whole).sort_values(["group", "rank"], kind="stable")
