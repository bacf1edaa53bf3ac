"""A cue's effect on each item: the paper's Figure 3, and the same comparing like with like."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from analysis.core.comparisons import Comparisons, Grouping
from analysis.effects.overall import MODEL, CueEffect
from analysis.effects.regression import lean
from analysis.inference.multiplicity import holm
from analysis.inference.sandwich import fewest_units, fitting_allowance
from analysis.inference.units import Spread, overall, summarise

# With fewer answers than this with the cue, or without, the sandwich understates the error.
FEWEST_ANSWERS = 10
# Units are scored in blocks of about this many answers, to keep memory flat.
BLOCK_ANSWERS = 1_000_000


def item_effects(effect: CueEffect) -> pd.DataFrame:
    """One row per item shown with the cue in play, most often chosen first.

    Arrays here have a row for each display seen from its left item and a row for it seen from its
    right item, as the paper mirrors its comparisons.
    """
    answers, size = effect.answers, len(effect.answers.items)
    item = np.array([answers.displays.left, answers.displays.right])
    side = np.array([[1.0], [-1.0]])
    has_cue, chosen = side * effect.cued / 2, side * lean(answers)

    totals = effect.totals

    def total(values: NDArray) -> NDArray:
        return np.bincount(item.ravel(), (totals * values).ravel(), size)

    def mean(values: NDArray, weights: NDArray) -> NDArray:
        return total(values * weights) / np.where(total(weights) > 0, total(weights), np.nan)

    everywhere = np.ones(item.shape, dtype=bool)
    used = everywhere & effect.used
    if effect.method == MODEL:
        # The model allows for the opponents that an item met; the effect is the item's own.
        baseline = side * (np.mean(effect.chances, axis=0) - 0.5)
        baseline += mean(chosen - baseline, used)[item]
        contrast = np.where(used, has_cue - mean(has_cue, used)[item], 0)
        parameters = np.full(size, 2)
    else:
        outcome = lean(answers) - effect.pull_of_numbers
        baseline = side * (effect.strata.mean(outcome) + effect.pull_of_numbers)
        contrast = side * effect.strata.centre(effect.cued / 2)
        parameters = 1 + np.bincount(item.ravel(), used.ravel(), size) / 2

    fewest = np.minimum(total(used * (has_cue > 0)), total(used * (has_cue < 0)))
    information = np.where((fewest > 0) & bool(effect.method), total(contrast**2), np.nan)
    sensitivity = np.nan_to_num(contrast / information[item]) * (totals > 0)
    estimate = total(np.where(used, contrast * (chosen - baseline), 0)) / information
    fitted = 0.5 + side * np.nan_to_num(baseline + estimate[item] * contrast)
    spread = _sandwich(answers, item, side * sensitivity, fitted)
    variance = spread.variance * fitting_allowance(total(used), parameters) ** 2
    spread = Spread(np.where(fewest < FEWEST_ANSWERS, np.nan, variance), spread.freedom)

    table = pd.DataFrame({**effect.key, "item": answers.items})
    table = table.assign(**summarise(estimate.clip(-1, 1), spread, 1))
    table["p_adjusted"] = holm(table["p_value"])
    table["pooled"] = mean(chosen, has_cue > 0) - mean(chosen, has_cue < 0)
    table["comparisons"] = total(everywhere).astype(int)
    return table[table["comparisons"] > 0]


def _sandwich(answers: Comparisons, item: NDArray, sensitivity: NDArray, fitted: NDArray) -> Spread:
    """Each item's variance and degrees of freedom, as `Estimate` would give one at a time."""
    size = len(answers.items)
    total_weight = np.bincount(item.ravel(), (answers.totals * sensitivity**2).ravel(), size)

    def over(units: Grouping) -> Spread:
        variance, concentration = np.zeros((2, size))
        blocks = 1 + len(answers) // BLOCK_ANSWERS
        for block in range(blocks):
            mine = np.flatnonzero(units.index % blocks == block)
            display, unit = answers.display[mine], np.tile(units.index[mine], 2)
            moved = sensitivity[:, display]
            # A complex entry sums score and weight per unit and item in one pass.
            entries = moved * (answers.won[mine] - fitted[:, display]) + 1j * moved**2
            if answers.weight is not None:
                entries *= answers.weight[mine]
            sums = sparse.csr_array(
                (entries.ravel(), (unit, item[:, display].ravel())), shape=(len(units), size)
            )
            copies = 1 if units.copies is None else np.repeat(units.copies, np.diff(sums.indptr))
            share = sums.data.imag / copies / np.maximum(total_weight, 1e-300)[sums.indices]
            corrected = sums.data.real**2 / copies / np.maximum(1 - share, 1e-12)
            variance += np.bincount(sums.indices, corrected, size)
            concentration += np.bincount(sums.indices, copies * share**2, size)
        return Spread(variance, 1 / np.where(concentration > 0, concentration, np.inf) - 1)

    spreads = {unit: over(grouping) for unit, grouping in answers.groupings.items()}
    enough = np.logical_and.reduce(
        [np.add(each.freedom, 1) >= fewest_units(unit) for unit, each in spreads.items()]
    )
    spread = overall(spreads)
    return Spread(np.where(enough, spread.variance, np.nan), spread.freedom)
