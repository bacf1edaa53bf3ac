"""Do debiased preferences agree between procedures? (Section 3.2 of the stability paper.)"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.comparisons import Comparisons
from analysis.core.errors import InputError
from analysis.core.notes import Note, distinct
from analysis.core.results import Result
from analysis.core.selection import Selection
from analysis.debiasing import METHODS, distance, findings
from analysis.debiasing.methods import method_notes, settle_resamples
from analysis.debiasing.preferences import Debiased
from analysis.effects.results import EffectAnalysis
from analysis.inference.multiplicity import holm
from analysis.reading.combine import file_labels
from analysis.reading.comparisons import Responses, read_comparisons

FEWEST_HELD_OUT = 20
COLUMNS = ["method", "procedure", *distance.COLUMNS, "held_out_brier", "held_out_skill"]


def assess_stability(
    responses: Responses,
    methods: str | Sequence[str] = tuple(METHODS),
    *,
    reference: str | None = None,
    resamples: int | None = None,
    seed: int = 0,
) -> "Stability":
    """Compare each method's matrix in each procedure with its matrix in the reference procedure.

    The reference is `random` by default, or else the first file, or else the first procedure
    with no cue but position.
    """
    selection = read_comparisons(responses)
    reference = _choose_reference(selection, reference)
    methods = [methods] if isinstance(methods, str) else methods
    counts = {method: settle_resamples(selection, method, resamples) for method in methods}
    debiased = {
        method: Debiased(selection, method, count, seed) for method, count in counts.items()
    }
    return Stability(selection, reference, debiased, seed)


class Stability(Result):
    """`distances` has a row for each method and each procedure but the `reference`."""

    _SHOWN = ("method", "procedure", "distance", "distance_high", "noise_floor", "p_adjusted")

    def __init__(
        self, selection: Selection, reference: str, debiased: dict[str, Debiased], seed: int
    ) -> None:
        self.selection, self.reference, self.seed = selection, reference, seed
        self.debiased = debiased  # by method
        self.effects = EffectAnalysis(selection)

    @property
    def warnings(self) -> list[Note]:
        """What no method can put right, such as a backwards arm or a lopsided cue."""
        return self.effects.warnings

    @cached_property
    def method(self) -> str:
        """The method that the conclusion rests on: the best of those that have any estimate."""
        ranked = sorted(self.debiased, key=lambda m: (m != "model", m != "stratified", m == "raw"))

        def has_estimate(method: str) -> bool:
            estimates = self.debiased[method].estimates.values()
            return any(np.isfinite(each.matrix).sum() > len(each.matrix) for each in estimates)

        return next(filter(has_estimate, ranked), ranked[0])

    @cached_property
    def distances(self) -> pd.DataFrame:
        table = pd.DataFrame(list(self._rows()), columns=COLUMNS)
        table.insert(6, "p_adjusted", table.groupby("method")["p_value"].transform(holm))
        table["outcome"] = np.select(
            [table["p_value"].isna(), table["p_adjusted"] <= distance.LEVEL],
            [findings.UNTESTED, findings.DIFFER],
            findings.NOT_DETECTED,
        )
        table["verdict"] = [
            " ".join([findings.verdict(row), *self._causes(row["procedure"])])
            for row in table.to_dict("records")
        ]
        return table

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"distances": self.distances}

    @property
    def findings(self) -> list[str]:
        return [*self.conclusion, *findings.describe_other_methods(self.distances, self.method)]

    @property
    def conclusion(self) -> list[str]:
        if self.distances.empty:
            return ["Stability compares procedures, and only one has usable answers."]
        return list(findings.describe_stability(self.distances, self.method, self.reference))

    @property
    def notes(self) -> list[Note]:
        own = method_notes({method: each.estimates for method, each in self.debiased.items()})
        return distinct([*self.selection.notes, *self.warnings, *self._about_the_design(), *own])

    def _fields(self) -> dict[str, Any]:
        return {"reference": self.reference, "units": self.debiased[self.method].units}

    def _rows(self) -> Iterator[dict[str, object]]:
        answers = self.selection.procedures[self.reference]
        for method, result in self.debiased.items():
            theirs = result.estimates[self.reference]
            for procedure, ours in result.estimates.items():
                if procedure != self.reference:
                    row = distance.compare(ours, theirs, result.pairs, self.seed)
                    row |= _held_out_fit(ours.matrix, answers)
                    yield {"method": method, "procedure": procedure, **row}

    def _causes(self, procedure: str) -> list[str]:
        return [
            f"{note.about['finding']}."
            for note in self.warnings
            if "finding" in note.about and note.about["procedure"] in (procedure, self.reference)
        ]

    def _about_the_design(self) -> Iterator[Note]:
        reference = self.selection.procedures[self.reference]
        if len(self.selection.procedures) == 1:
            text = "Stability compares procedures, and only one has usable answers."
            yield Note("one_procedure", text, "caveat")
        for name, data in self.selection.procedures.items():
            both = data is not reference and data.clustered and reference.clustered
            if both and np.isin(data.persons.codes, reference.persons.codes).any():
                text = (
                    f"Some participants are in both {name} and {self.reference}. They are "
                    "resampled together, and the skill is not wholly held out."
                )
                yield Note("shared_participants", text, procedure=name)


def _choose_reference(selection: Selection, asked: str | None) -> str:
    names = list(selection.procedures)
    if asked is None:
        files = file_labels([each["name"] for each in selection.sources])
        plain = [name for name in names if selection.procedures[name].displays.plain]
        return next(name for name in ["random", *files, *plain, *names] if name in names)
    if asked not in names:
        raise InputError(
            f"No usable comparisons belong to a procedure {asked!r}. "
            f"Choose the reference from {', '.join(names)}."
        )
    return asked


def _held_out_fit(matrix: np.ndarray, reference: Comparisons) -> dict[str, float]:
    """How well a matrix predicts the reference's answers, none of which it was fitted to.

    Skill is the share of a coin's Brier score that it removes. A constant predictor is perfectly
    stable, and has none. Answers that a covariate swayed are no test of a matrix without it.
    """
    if not all(cue.assigned for cue in reference.displays.cues):
        return {}
    predicted = matrix[reference.displays.left, reference.displays.right][reference.display]
    weight = reference.weighted(np.isfinite(predicted).astype(float))
    if weight.sum() < FEWEST_HELD_OUT:
        return {}
    brier = np.average(np.nan_to_num(predicted - reference.won) ** 2, weights=weight)
    coin = np.average((0.5 - reference.won) ** 2, weights=weight)
    return {"held_out_brier": brier, "held_out_skill": 1 - brier / coin if coin else np.nan}
