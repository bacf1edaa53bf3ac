"""How far apart two preference matrices are, against the noise in their estimates.

The distance is the mean absolute difference between them. If both converge to the same matrix, the
difference is only the two estimates' errors. So their draws give the noise floor and the p-value,
and the same draws about a true difference give the bound and the distance that could be detected.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from analysis.debiasing.estimate import Cells, Estimate
from analysis.debiasing.pairs import Pairs

LEVEL = 0.05
POWER = 0.8
# Sizes of true differences are searched over about this many pairs, which is enough for a mean.
SEARCHED_PAIRS = 500
# A distance that is smaller than noise would give is luck, and must not shrink the bound to zero.
LUCKIEST = 0.25
# Over thousands of pairs noise is so steady that an error of this share in the floor would decide.
FLOOR_DOUBT = 0.04
# The part of a floor that comes from shrinking rests on an estimated prior, and is less sure.
PRIOR_DOUBT = 0.25
REDRAWN_PAIRS = 20_000
COLUMNS = ["distance", "distance_high", "noise_floor", "p_value", "detectable", "pairs"]


def compare(ours: Estimate, theirs: Estimate, followed: Pairs, seed: int) -> dict[str, float]:
    """Those of `COLUMNS` that the two estimates allow."""
    gaps = ours.matrix - theirs.matrix
    if not (pairs := (np.isfinite(gaps).sum() - len(gaps)) // 2):
        return {"pairs": 0}
    row = {"pairs": pairs, "distance": np.nansum(np.abs(gaps)) / (2 * pairs)}
    gaps = followed.read(gaps)
    known = np.isfinite(gaps)
    if not (len(ours.pair_errors) and len(theirs.pair_errors) and known.any()):
        return row

    rng, errors = np.random.default_rng(seed), (ours.pair_errors - theirs.pair_errors)[known]
    # As in Student's t, allow for the spread between the units being only an estimate.
    freedom = np.clip(np.median(np.asarray(errors.spread.freedom)), 1, 1e6)
    widening = np.sqrt(freedom / rng.chisquare(freedom, len(errors)))
    reliability = min(ours.reliability, theirs.reliability)
    widening *= rng.lognormal(0, FLOOR_DOUBT + PRIOR_DOUBT * (1 - reliability), len(errors))
    sizes, observed = np.abs(errors.draws).mean(axis=1), np.abs(gaps[known]).mean()
    if ours.cells and theirs.cells:
        sizes *= _for_few_answers(ours.cells(), theirs.cells(), known, rng)
    by_chance = sizes * widening
    some = slice(None, None, 1 + int(known.sum()) // SEARCHED_PAIRS)
    noise = errors.draws[:, some]
    # The searched pairs stand for all, so their noise is scaled to the size that all have.
    noise = noise * (by_chance / np.maximum(np.abs(noise).mean(axis=1), 1e-300))[:, None]
    bound = _upper_bound(noise, gaps[known][some], max(observed, np.quantile(by_chance, LUCKIEST)))
    return row | {
        "distance_high": min(bound / reliability, 1),
        "noise_floor": sizes.mean(),
        "p_value": (1 + (by_chance >= observed).sum()) / (1 + len(by_chance)),
        "detectable": _detectable(noise, np.quantile(by_chance, 1 - LEVEL), rng),
    }


def _for_few_answers(ours: Cells, theirs: Cells, known: NDArray, rng: np.random.Generator) -> float:
    """What to multiply a floor by, since shares of a few answers are far from normal.

    Both procedures are drawn again, answer by answer, from the same preferences.
    """
    means = [each.chances[known] @ each.prior for each in (ours, theirs)]
    shares = []
    for cells, mean in zip((ours, theirs), means, strict=True):
        chances = cells.chances[known] + (np.mean(means, axis=0) - mean)[:, None]
        totals = np.maximum(cells.totals[known].round(), 1).astype(np.int64)
        totals = np.broadcast_to(totals, (1 + REDRAWN_PAIRS // len(totals), *totals.shape))
        # A pair cannot be tied more often than twice the chance of its weaker item.
        tied = np.minimum(cells.tie_share, 1 - np.abs(2 * chances.clip(0, 1) - 1))
        ties = rng.binomial(totals, tied)
        wins = rng.binomial(totals - ties, ((chances - tied / 2) / (1 - tied + 1e-12)).clip(0, 1))
        shares.append((wins + ties / 2) / totals @ cells.prior)
    if_normal = np.sqrt(2 / np.pi * (ours.variance + theirs.variance)[known]).mean()
    return float(np.abs(shares[0] - shares[1]).mean() / if_normal)


def _upper_bound(noise: NDArray, gaps: NDArray, observed: float) -> float:
    """The largest true distance that gives one as small as was observed, one time in twenty.

    A true difference hides best when each pair's is in proportion to its noise, so that is the
    shape that is tried.
    """
    shape = np.where(gaps < 0, -1, 1) * np.maximum(np.abs(noise).mean(axis=0), 1e-12)
    shape /= np.abs(shape).mean()
    return _smallest(lambda size: (_distances(noise, size * shape) <= observed).mean() < LEVEL)


def _detectable(noise: NDArray, critical: float, rng: np.random.Generator) -> float:
    """The true distance, in a random direction, that the test would find four times in five."""
    direction = rng.standard_normal(noise.shape)
    direction /= np.abs(direction).mean(axis=1, keepdims=True)
    return _smallest(lambda size: (_distances(noise, size * direction) > critical).mean() >= POWER)


def _distances(noise: NDArray, truth: NDArray) -> NDArray:
    return np.abs(noise + truth).mean(axis=1)


def _smallest(is_enough: Callable[[float], bool]) -> float:
    """The smallest distance that passes, to within 1%, by bisection of its logarithm."""
    low, high = 1e-4, 1.0
    for _ in range(10):
        size = np.sqrt(low * high)
        low, high = (low, size) if is_enough(size) else (size, high)
    return high
