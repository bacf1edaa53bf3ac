"""How far position and the badge swayed the choices: overall, per item, and under scrutiny."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain, combinations, product

import numpy as np
import pandas as pd

from analysis.core.comparisons import Selection, select_comparisons
from analysis.effects.backwards import backwards_arms
from analysis.effects.caveats import CUE_NAMES, about, effect_caveats, fit_caveats, item_caveats
from analysis.effects.findings import describe_effect, describe_items, describe_tests
from analysis.effects.items import item_effects
from analysis.effects.overall import CueEffect, cue_effects
from analysis.effects.sequence import Sequences
from analysis.effects.symmetry import Directions, badge_directions, lopsided
from analysis.effects.uncertainty import Estimate, combine, holm

SUMMARY = ["estimate", "ci_low", "ci_high", "se", "p_value"]
# Tests are corrected for multiplicity within these families.
FAMILIES = {
    "procedures differ": "procedures",
    "popular against unpopular": "directions",
    "symmetry": "symmetry",
    "drift": "sequence",
    "carry-over": "sequence",
}
# Past this many procedures, each is set against the first and not against every other.
MOST_PAIRED = 10
REPEATED = {"side": "the same side", "badge": "the badge", "item": "the same item"}


def estimate_effects(responses: pd.DataFrame) -> pd.DataFrame:
    """The total causal effect of each cue in each procedure, with notes in `attrs["notes"]`.

    `estimate` compares the same pair with the cue on one item or the other, `pooled` is the
    paper's equation 1, and `log_odds` is the cue's Bradley-Terry coefficient. Intervals treat
    participants as the sampling unit. What cannot be estimated is NaN, and a note says why.
    """
    return analyse_effects(responses).effects


def analyse_effects(responses: pd.DataFrame) -> "EffectAnalysis":
    """The effects together with those per item and the further tests."""
    return EffectAnalysis(select_comparisons(responses))


class EffectAnalysis:
    """Four tidy tables, each made when first read: `effects`, `items`, `directions`, `tests`."""

    def __init__(self, selection: Selection) -> None:
        self.selection = selection
        self._cues = {name: cue_effects(each) for name, each in selection.procedures.items()}

    @cached_property
    def effects(self) -> pd.DataFrame:
        notes = [*self.selection.notes, *self.warnings]
        for cues in self._cues.values():
            notes += [note for cue in cues for note in effect_caveats(cue)] + fit_caveats(cues)
        table = pd.DataFrame([cue.row() for cue in self._every_cue()])
        return _with_notes(table.astype({"participants": "Int64"}), notes)

    @cached_property
    def items(self) -> pd.DataFrame:
        """Each cue's effect on each item; `p_adjusted` is Holm's over the items of one cue."""
        tables, notes = [], []
        for cue in self._every_cue():
            tables.append(item_effects(cue))
            notes += item_caveats(cue, tables[-1])
        return _with_notes(pd.concat(tables, ignore_index=True), notes)

    @cached_property
    def directions(self) -> pd.DataFrame:
        """What the badge adds to the popular item's chance, and to the unpopular item's."""
        rows = [
            {"procedure": each.procedure, "badge_on": on, "control": each.control}
            | estimate.summary(bound=1)
            for each in self._directions
            for on, estimate in (("popular", each.on_popular), ("unpopular", each.on_unpopular))
        ]
        tested = {each.procedure for each in self._directions if np.isfinite(each.gap.error)}
        notes = [
            about(
                cues[0].answers,
                "The badge's two directions could not be compared. That takes the same pairs shown "
                "with the badge on either item and with none, in this procedure or another.",
            )
            for name, cues in self._cues.items()
            if cues[0].cue == "bandwagon" and name not in tested
        ]
        columns = ["procedure", "badge_on", "control", *SUMMARY]
        return _with_notes(pd.DataFrame(rows, columns=columns), notes)

    @cached_property
    def tests(self) -> pd.DataFrame:
        """One row per test; `contrast` says in words what `estimate` measures."""
        rows = [
            {"test": test, "procedure": procedure, "contrast": contrast} | summary
            for test, procedure, contrast, summary in (
                *self._differences(),
                *self._asymmetries(),
                *self._sequence_effects(),
            )
        ]
        table = pd.DataFrame(rows, columns=["test", "procedure", "contrast", *SUMMARY])
        table = table.astype(dict.fromkeys(SUMMARY, float)).dropna(subset="p_value")
        table["p_adjusted"] = table.groupby(table["test"].map(FAMILIES))["p_value"].transform(holm)
        unordered = "trial" not in self.selection.responses
        notes = ["There is no trial column, so drift and carry-over are not tested."] * unordered
        return _with_notes(table.reset_index(drop=True), notes)

    @cached_property
    def warnings(self) -> list[str]:
        """Arms that look coded backwards, and badges that look lopsided."""
        found = self.backwards, lopsided(self._directions, self.backwards)
        return list(dict.fromkeys(text for each in found for text in chain(*each.values())))

    @cached_property
    def backwards(self) -> dict[str, list[str]]:
        return backwards_arms(self.selection)

    @property
    def findings(self) -> list[str]:
        """The results in plain sentences: each effect, then what the further tests found."""
        return [
            *map(describe_effect, self.effects.to_dict("records")),
            *describe_items(self.items),
            *describe_tests(self.tests),
        ]

    @property
    def notes(self) -> list[str]:
        tables = self.effects, self.items, self.directions, self.tests
        return [note for table in tables for note in table.attrs["notes"]]

    @cached_property
    def _directions(self) -> list[Directions]:
        return badge_directions(self.selection)

    def _every_cue(self) -> list[CueEffect]:
        return [cue for cues in self._cues.values() for cue in cues]

    def _differences(self) -> Iterator[tuple[str, str, str, dict[str, float]]]:
        procedures = self.selection.procedures.values()
        everyone = 1 + max(answers.participant.max() for answers in procedures)
        main = [cues[0] for cues in self._cues.values()]
        pairs = combinations(main, 2) if len(main) <= MOST_PAIRED else product(main[:1], main[1:])
        for earlier, later in pairs:
            effects: list[Estimate] = [
                cue.effect.among(cue.answers.participant, everyone) for cue in (later, earlier)
            ]
            contrast = (
                f"{CUE_NAMES[later.cue]} here minus {CUE_NAMES[earlier.cue]} in "
                f"{earlier.answers.procedure}"
            )
            difference = combine(effects, [1, -1]).summary(bound=2)
            yield "procedures differ", later.answers.procedure, contrast, difference

    def _asymmetries(self) -> Iterator[tuple[str, str, str, dict[str, float]]]:
        for each in self._directions:
            contrast = "badge on the unpopular item minus on the popular"
            yield "popular against unpopular", each.procedure, contrast, each.gap.summary(bound=2)
            contrast = "that gap beyond an even-handed badge's range"
            yield "symmetry", each.procedure, contrast, each.excess

    def _sequence_effects(self) -> Iterator[tuple[str, str, str, dict[str, float]]]:
        if "trial" not in self.selection.responses:
            return
        for name, cues in self._cues.items():
            sequences = Sequences(cues[0].answers, self.selection.responses["trial"])
            for cue, change in sequences.drift(cues):
                contrast = f"{CUE_NAMES[cue.cue]}, second half minus first"
                yield "drift", name, contrast, change.summary(bound=2)
            for kind, rise in sequences.carry_over(cues[0].procedure):
                yield "carry-over", name, f"choosing {REPEATED[kind]} again", rise.summary(bound=1)


def _with_notes(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    table.attrs["notes"] = notes
    return table
