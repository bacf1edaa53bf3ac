"""Do debiased preferences agree between procedures? (Section 3.2 of the stability paper.)

The distance is the mean absolute difference between two matrices. Under the hypothesis that a
method converges to the same matrix in both procedures, the difference is only the two estimates'
errors. So their draws give the noise floor, the p-value and the distance that could be detected.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.core.comparisons import Comparisons, Selection, select_comparisons
from analysis.core.errors import InputError
from analysis.debiasing import METHODS
from analysis.debiasing.preferences import Debiased, apply_method, method_notes, warnings_about
from analysis.reading.combine import file_labels

LEVEL = 0.05
POWER = 0.8
FEW_ANSWERS = 5
FEWEST_HELD_OUT = 20
COLUMNS = [
    *("method", "procedure", "distance", "noise_floor", "p_value", "detectable", "pairs"),
    *("held_out_brier", "held_out_skill", "verdict"),
]


@dataclass(frozen=True, repr=False)
class Stability:
    reference: str
    distances: pd.DataFrame  # a row for each method and each procedure but the reference
    debiased: dict[str, Debiased]  # by method
    warnings: dict[str, str]  # by procedure: a lopsided badge, or an arm coded backwards
    seed: int
    notes: list[str]

    def __repr__(self) -> str:
        table = self.distances.drop(columns="verdict")
        return "\n".join([f"Distances from {self.reference}", str(table), *self.notes])


def assess_stability(
    responses: pd.DataFrame,
    methods: str | Sequence[str] = tuple(METHODS),
    *,
    reference: str | None = None,
    resamples: int | None = None,
    seed: int = 0,
) -> Stability:
    """Compare each method's matrix in each procedure with its matrix in the reference procedure.

    The reference is `random` by default, or else the first file, or else the first procedure.
    """
    selection = select_comparisons(responses)
    reference = _choose_reference(selection, reference)
    methods = [methods] if isinstance(methods, str) else list(dict.fromkeys(methods))
    debiased = {method: apply_method(selection, method, resamples, seed) for method in methods}
    warnings = warnings_about(selection)
    rows = [
        _compare(result, procedure, selection.procedures[reference], warnings, seed)
        for result in debiased.values()
        for procedure in selection.procedures
        if procedure != reference
    ]
    notes = [*selection.notes, *warnings.values(), *_about_the_design(selection, reference)]
    notes += method_notes(debiased.values())
    distances = pd.DataFrame(rows, columns=COLUMNS)
    return Stability(reference, distances, debiased, warnings, seed, notes)


def _choose_reference(selection: Selection, asked: str | None) -> str:
    names = list(selection.procedures)
    if asked is None:
        files = file_labels([each["name"] for each in selection.responses.attrs["sources"]])
        return next(name for name in ["random", *files, *names] if name in names)
    if asked not in names:
        raise InputError(
            f"No usable comparisons belong to a procedure {asked!r}. "
            f"Choose the reference from {', '.join(names)}."
        )
    return asked


def _about_the_design(selection: Selection, reference: str) -> list[str]:
    others = [data for name, data in selection.procedures.items() if name != reference]
    if not others:
        return [f"Stability compares procedures, and only one has usable answers: {reference}."]
    people = selection.procedures[reference].participant
    sparse = [
        f"In {name} a display typically has fewer than {FEW_ANSWERS} answers. The noise floors of "
        "raw and stratified then err on the high side, so their tests can miss a difference."
        for name, data in selection.procedures.items()
        if np.median(data.totals) < FEW_ANSWERS
    ]
    return sparse + [
        f"Some participants are in both {data.procedure} and {reference}. They are resampled "
        "separately, which overstates the noise floor, and the fit is not wholly held out."
        for data in others
        if np.isin(data.participant, people).any()
    ]


def _compare(
    result: Debiased, procedure: str, reference: Comparisons, warnings: dict[str, str], seed: int
) -> dict[str, object]:
    ours, theirs = result.estimates[procedure], result.estimates[reference.procedure]
    gaps = np.abs(ours.matrix - theirs.matrix)
    pairs = int(np.triu(np.isfinite(gaps), 1).sum())
    row = {"method": result.method, "procedure": procedure, "pairs": pairs}
    row |= _held_out_fit(ours.matrix, reference)
    if not pairs:
        return row | {"verdict": "Cannot tell: no pair has an estimate in both procedures."}
    row["distance"] = distance = np.nansum(gaps) / (2 * pairs)
    followed = result.pairs.read(gaps)
    known = np.isfinite(followed)
    if not (len(ours.pair_errors) and len(theirs.pair_errors) and known.any()):
        return row | {"verdict": "Cannot tell: there are too few participants for a test."}

    noise = (ours.pair_errors - theirs.pair_errors)[:, known]
    by_chance = np.abs(noise).mean(axis=1)
    floor = by_chance.mean()
    p_value = (1 + (by_chance >= followed[known].mean()).sum()) / (1 + len(by_chance))
    detectable = _detectable(noise, np.quantile(by_chance, 1 - LEVEL), seed)
    if p_value <= LEVEL:
        verdict = (
            f"The preferences differ: a distance of {distance:.3f}, where noise alone gives about "
            f"{floor:.3f}."
        )
    else:
        verdict = (
            f"No difference detected. The data could have shown a true distance of about "
            f"{detectable:.3f} or more; a smaller one may remain."
        )
    if cause := warnings.get(procedure) or warnings.get(reference.procedure):
        verdict += f" {cause.partition(':')[0]}."
    return row | {
        "noise_floor": floor,
        "p_value": p_value,
        "detectable": detectable,
        "verdict": verdict,
    }


def _detectable(noise: np.ndarray, critical: float, seed: int) -> float:
    """The true distance, in a random direction, that the test would find four times in five."""
    noise = noise[:, :: 1 + noise.shape[1] // 500]
    direction = np.random.default_rng(seed).standard_normal(noise.shape)
    direction /= np.abs(direction).mean(axis=1, keepdims=True)
    low, high = 0.0, 4 * critical
    for _ in range(12):
        size = (low + high) / 2
        found = np.abs(noise + size * direction).mean(axis=1) > critical
        low, high = (low, size) if found.mean() >= POWER else (size, high)
    return high


def _held_out_fit(matrix: np.ndarray, reference: Comparisons) -> dict[str, float]:
    """How well a matrix predicts the reference's answers, none of which it was fitted to.

    Skill is the share of a coin's Brier score that it removes. A constant predictor is perfectly
    stable, and has none.
    """
    predicted = matrix[reference.displays.left, reference.displays.right][reference.display]
    known = np.isfinite(predicted)
    if known.sum() < FEWEST_HELD_OUT:
        return {}
    brier = np.mean((predicted - reference.won)[known] ** 2)
    coin = np.mean((0.5 - reference.won[known]) ** 2)
    return {"held_out_brier": brier, "held_out_skill": 1 - brier / coin if coin else np.nan}
