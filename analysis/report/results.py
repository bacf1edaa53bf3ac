"""Everything that the report tells, each computed once."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

import pandas as pd

from analysis.core.notes import Note, distinct
from analysis.core.selection import Selection
from analysis.debiasing.preferences import Debiased
from analysis.debiasing.stability import Stability
from analysis.effects.results import EffectAnalysis
from analysis.quality.exclusions import Quality


@dataclass(frozen=True)
class Results:
    stability: Stability
    given_labels: Mapping[str, str]
    flow: Mapping[str, int]
    questionnaire: Sequence[str] | None

    @property
    def selection(self) -> Selection:
        return self.stability.selection

    @property
    def effects(self) -> EffectAnalysis:
        return self.stability.effects

    @cached_property
    def quality(self) -> Quality:
        return Quality(self.effects)

    @cached_property
    def warnings(self) -> list[Note]:
        return distinct([*self.effects.warnings, *self.quality.warnings])

    @property
    def preferences(self) -> Debiased:
        return self.stability.debiased[self.stability.method]

    @cached_property
    def stratified(self) -> Debiased:
        """The paper's method, which its Figure 4 shows whichever methods were compared."""
        return self.stability.debiased.get("stratified") or Debiased(
            self.selection, "stratified", resamples=0, seed=self.stability.seed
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

    @cached_property
    def labels(self) -> dict[str, str]:
        """What each item is called. Items with the same label are told apart by their ids."""
        given = {item: self.given_labels.get(item) or item for item in self.selection.items}
        uses = Counter(given.values())
        return {
            item: f"{text} ({item})" if uses[text] > 1 else text for item, text in given.items()
        }

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """With the items' labels beside their ids, if they have any."""
        names = {"label": "item", "rival": "against"} if self.given_labels else {}
        return table.assign(
            **{new: table[old].map(self.labels) for new, old in names.items() if old in table}
        )

    @cached_property
    def judges(self) -> pd.DataFrame:
        """Each of a few judges' effects. People are numbered, since their ids may identify them."""
        table = self.effects.judges
        roles = self.selection.responses.attrs.get("roles", {})
        if any(name.casefold() == "judge" for name, role in roles.items() if role == "participant"):
            return table
        names = table["participant"]
        numbers = pd.Series([f"judge {code + 1}" for code in pd.factorize(names)[0]], dtype=object)
        files = self.selection.responses.get("file", pd.Series()).unique()
        return table.assign(participant=names.where(names.isin(list(files)), numbers))

    def plain(self, notes: Iterable[str]) -> list[str]:
        """Without the folders of the author's machine, for which a co-author has no use."""
        texts = list(map(str, notes))
        for source in self.selection.sources:
            texts = [text.replace(source["name"], PurePath(source["name"]).name) for text in texts]
        return texts

    @cached_property
    def checksums(self) -> list[tuple[str, str]]:
        """Each input's name and SHA-256."""
        if sources := self.selection.sources:
            return [(PurePath(each["name"]).name, each["sha256"]) for each in sources]
        rows = pd.util.hash_pandas_object(self.selection.responses, index=False)
        return [("a table in memory", hashlib.sha256(rows.to_numpy().tobytes()).hexdigest())]

    @cached_property
    def counts(self) -> dict[str, int]:
        """What was analysed. What the table does not record is left out."""
        selection = self.selection
        counts = {
            "participant": selection.participants,
            "comparison": selection.size,
            "item": len(selection.items),
            "context": selection.contexts,
            "procedure": len(selection.procedures) * (len(selection.procedures) > 1),
        }
        return {noun: count for noun, count in counts.items() if count}
