"""Everything that the report tells, each computed once."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

import pandas as pd

from analysis.core.comparisons import Selection
from analysis.core.errors import InputError
from analysis.debiasing.preferences import RESAMPLE_RANGE, Debiased, apply_method
from analysis.debiasing.stability import Stability, assess_stability
from analysis.effects import EffectAnalysis, analyse_effects
from analysis.quality.exclusions import Quality, quality_of


@dataclass(frozen=True)
class Results:
    effects: EffectAnalysis
    quality: Quality
    stability: Stability

    @classmethod
    def of(cls, responses: pd.DataFrame, stability: Stability | None) -> "Results":
        effects = analyse_effects(responses)
        selection = effects.selection
        stability = stability or assess_stability(selection.responses)
        for each in stability.debiased.values():
            if (each.items, [*each.estimates]) != ([*selection.items], [*selection.procedures]):
                raise InputError("`stability` was computed from another table. Pass this table's.")
        return cls(effects, quality_of(selection, effects.backwards), stability)

    @property
    def selection(self) -> Selection:
        return self.effects.selection

    @cached_property
    def preferences(self) -> Debiased:
        """The method whose ranking and matrices are shown: the best that has any estimate."""
        debiased = self.stability.debiased
        methods = sorted(
            debiased, key=lambda name: (name != "model", name != "stratified", name == "raw")
        )
        usable = (name for name in methods if debiased[name].ranking["score"].notna().any())
        return debiased[next(usable, methods[0])]

    @cached_property
    def stratified(self) -> Debiased:
        """The paper's method, which its Figure 4 shows whichever methods were compared."""
        return self.stability.debiased.get("stratified") or apply_method(
            self.selection, "stratified", RESAMPLE_RANGE[0], self.stability.seed
        )

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """The preferences in the reference procedure, or in the first that has any."""
        ranking = self.preferences.ranking
        estimated = list(ranking.dropna(subset="score")["procedure"].unique())
        reference = self.stability.reference
        shown = reference if reference in estimated or not estimated else estimated[0]
        return ranking[ranking["procedure"] == shown]

    @property
    def order(self) -> list[str]:
        """The items as every figure lists them, most preferred first."""
        return list(self.ranking["item"])

    @property
    def sources(self) -> list[dict[str, str]]:
        return self.selection.responses.attrs["sources"]

    @cached_property
    def checksums(self) -> list[tuple[str, str]]:
        """Each input's name, without the folders of the author's machine, and its SHA-256."""
        if self.sources:
            return [(PurePath(each["name"]).name, each["sha256"]) for each in self.sources]
        rows = pd.util.hash_pandas_object(self.selection.responses, index=False)
        return [("a table in memory", hashlib.sha256(rows.to_numpy().tobytes()).hexdigest())]

    @cached_property
    def counts(self) -> dict[str, int]:
        """What was analysed. Participants are left out if the table does not say who answered."""
        procedures = self.selection.procedures.values()
        people = {code for each in procedures if each.clustered for code in each.participant}
        counts = {
            "participant": len(people),
            "comparison": sum(map(len, procedures)),
            "item": len(self.selection.items),
            "procedure": len(procedures),
        }
        return {noun: count for noun, count in counts.items() if count}
