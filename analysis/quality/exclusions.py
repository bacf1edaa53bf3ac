"""Who was left out and why, who answered carelessly, and whether either moves the effects."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from analysis.core.notes import Note, distinct
from analysis.core.results import Result
from analysis.core.selection import INATTENTIVE, UNFINISHED, select_comparisons
from analysis.core.words import counted, joined
from analysis.effects.overall import CueEffect, cue_effects
from analysis.effects.results import KEY, EffectAnalysis, analyse_effects
from analysis.inference.multiplicity import holm
from analysis.inference.units import LEVEL
from analysis.quality.habits import fastest_allowed, people_in
from analysis.reading.comparisons import Responses

ALL_ARMS = "the arms of the study"
OUTCOMES = {"dropped_out": "drop-out", "failed_attention": "failed attention checks"}
COUNTS = ["started", "analysed", *OUTCOMES, "speeders", "same_side"]
FLAGGED_COLUMNS = [
    *("procedure", "arm", "participant", "comparisons", "median_ms", "longest_run", "left_share"),
    *("speeder", "same_side"),
]
SAMPLES = {
    "with the excluded": "If those who were left out are kept",
    "without the flagged": "Without the flagged participants",
}
# What each check needs, as a sentence calls it.
RECORDS = {
    "dropped_out": "completion",
    "failed_attention": "attention checks",
    "speeders": "response times",
}


def assess_quality(responses: Responses) -> "Quality":
    """Check a response table's participants, arm by arm."""
    return Quality(analyse_effects(responses))


class Quality(Result):
    """Four tables: `arms`, `tests`, `flagged` and `sensitivity`.

    A count is missing, and not zero, where the table does not record what its check needs.
    """

    _SHOWN = ("procedure", "arm", *COUNTS)

    def __init__(self, effects: EffectAnalysis, intervals: bool = True) -> None:
        """Without `intervals`, those of `sensitivity` may be left empty, which is quicker."""
        self._intervals = intervals
        self._effects, self._selection = effects, effects.selection
        left_out = self._selection.left_out
        self._excluded = bool(left_out[UNFINISHED].any() or left_out[INATTENTIVE].any())
        tables, with_excluded = self._everyone()
        columns = [*FLAGGED_COLUMNS, "row", "long_run", "side_habit"]
        people = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)
        self._people = self._judged(people)
        self._refits = [*with_excluded, *self._without_flagged()]

    def _everyone(self) -> tuple[list[pd.DataFrame], list[dict[str, object]]]:
        """A table of each procedure's people, excluded or not, and the effects with all kept."""
        responses, procedures = self._selection.responses, [*self._selection.procedures.values()]
        if self._excluded:
            procedures = [*select_comparisons(responses, keep_excluded=True).procedures.values()]
        tables, effects = [], []
        while procedures:  # with millions of rows, each procedure has to go once it is used
            answers = procedures.pop(0)
            if answers.judges:
                tables.append(people_in(answers, responses))
            if self._excluded:
                effects += _rows("with the excluded", cue_effects(answers, self._intervals))
        return tables, effects

    def _judged(self, people: pd.DataFrame) -> pd.DataFrame:
        responses, rows = self._selection.responses, people["row"].to_numpy(int)

        def left_out(reason: str, column: str) -> pd.Series:
            recorded = column in responses and bool(responses[column].notna().any())
            mask = pd.Series(self._selection.left_out[reason][rows], dtype="boolean")
            return mask if recorded or mask.any() else mask.mask(~mask)

        people["started"] = True
        people["dropped_out"] = left_out(UNFINISHED, "completed")
        people["failed_attention"] = left_out(INATTENTIVE, "passed_attention")
        people["analysed"] = analysed = ~people[[*OUTCOMES]].any(axis=1).astype(bool)
        times = people["median_ms"].astype(float)
        self._fastest = fastest_allowed(times)
        people["speeders"] = (
            (analysed & (times < self._fastest)).astype("boolean").mask(times.isna())
        )
        one_sided = analysed & (people["long_run"] | people["side_habit"]).astype(bool)
        people["same_side"] = one_sided.astype("boolean").mask(people["left_share"].isna())
        return people

    @cached_property
    def arms(self) -> pd.DataFrame:
        """Participants per arm: started, analysed, left out by reason, and analysed but flagged."""
        arms = self._people.groupby(["procedure", "arm"], sort=False)[COUNTS]
        return arms.sum(min_count=1).astype("Int64").reset_index()

    @cached_property
    def totals(self) -> dict[str, int | None]:
        """The same over all arms, with each person counted once. None stands for not recorded."""
        people = self._people.groupby("participant", observed=True)[COUNTS].max()
        for reason in OUTCOMES:  # someone who is analysed in any procedure is not lost
            people.loc[people["analysed"].astype(bool) & people[reason].notna(), reason] = False
        totals = people.sum(min_count=1).items()
        return {str(name): None if pd.isna(count) else int(count) for name, count in totals}

    @cached_property
    def flagged(self) -> pd.DataFrame:
        """Analysed participants who are speeders, or keep to one side. They stay in."""
        people = self._people.drop(columns="speeder", errors="ignore")
        people = people[people[["speeders", "same_side"]].any(axis=1).astype(bool)]
        return people.rename(columns={"speeders": "speeder"})[FLAGGED_COLUMNS].reset_index(
            drop=True
        )

    @cached_property
    def tests(self) -> pd.DataFrame:
        """Whether rates of drop-out and of failed checks differ between arms (chi-square, Holm)."""
        arms = self.arms.fillna(dict.fromkeys(COUNTS, 0)).astype(dict.fromkeys(COUNTS, int))
        groups = {
            f"the arms of {name}": each for name, each in arms.groupby("procedure", sort=False)
        }
        if len(groups) > 1:
            groups[ALL_ARMS] = arms
        rows = []
        for between, table in groups.items():
            finished = table["started"] - table["dropped_out"]
            for outcome, at_risk in zip(OUTCOMES, (table["started"], finished), strict=True):
                count, at_risk = table[outcome][at_risk > 0], at_risk[at_risk > 0]
                rarer = min(count.sum(), (at_risk - count).sum())
                # Cochran's condition for the chi-square test: no expected count under one.
                if len(count) > 1 and rarer * at_risk.min() >= at_risk.sum():
                    rates, rate = count / at_risk, count.sum() / at_risk.sum()
                    p_value = chdtrc(
                        len(count) - 1, at_risk @ (rates - rate) ** 2 / (rate - rate**2)
                    )
                    rows.append((OUTCOMES[outcome], between, rates.min(), rates.max(), p_value))
        tests = pd.DataFrame(rows, columns=["rate", "between", "lowest", "highest", "p_value"])
        return tests.assign(p_adjusted=holm(tests["p_value"]))

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        """Each effect as analysed, with the excluded kept, and without the flagged."""
        rows = _rows("analysed", self._effects.overall) + self._refits if self._refits else []
        table = pd.DataFrame(rows, columns=[*KEY, "sample", "estimate", "ci_low", "ci_high"])
        effect = table.groupby(KEY, sort=False, dropna=False).ngroup()
        analysed = table["estimate"].where(table["sample"] == "analysed").groupby(effect)
        table["change"] = table["estimate"] - analysed.transform("first")
        return table.iloc[np.argsort(effect, kind="stable")].reset_index(drop=True)

    def _without_flagged(self) -> Iterator[dict[str, object]]:
        if self.flagged.empty:
            return
        suspect = self._selection.responses["participant"].isin(self.flagged["participant"])
        for name, answers in self._selection.procedures.items():
            careful = ~suspect.to_numpy()[answers.row]
            if careful.all():
                effects = [each for each in self._effects.overall if each.answers.procedure == name]
            elif careful.any():
                effects = cue_effects(answers.subset(careful), self._intervals)
            else:
                continue
            yield from _rows("without the flagged", effects)

    @cached_property
    def warnings(self) -> list[Note]:
        """Arms that look coded backwards, or that lost people at different rates."""
        differing = self.tests[self.tests["p_adjusted"] < 1 - LEVEL]
        # The test over all arms adds nothing once a procedure's own arms are known to differ.
        repeated = (differing["between"] == ALL_ARMS) & differing["rate"].duplicated()
        losses = [
            Note(
                "unequal_loss",
                f"The rate of {test.rate} differs between {test.between}, from {test.lowest:.0%} "
                f"to {test.highest:.0%}, so those who remain may not be comparable.",
                "warning",
            )
            for test in differing[~repeated].itertuples()
        ]
        return distinct([*self._effects.backwards, *losses])

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: getattr(self, name) for name in ("arms", "tests", "flagged", "sensitivity")}

    @property
    def findings(self) -> list[str]:
        return [*self.summary, *self.concerns()]

    @property
    def summary(self) -> list[str]:
        """How many were analysed, and which checks could not be made."""
        if self.arms.empty:
            return []
        total = self.totals
        reasons = zip(OUTCOMES, (UNFINISHED, INATTENTIVE), strict=True)
        lost = [f"{total[key]:,} {reason}" for key, reason in reasons if total[key]]
        analysed = f"{counted(total['analysed'] or 0, 'participant')} analysed"
        sentences = [
            f"{analysed}, of {total['started']:,}: {joined(lost)}." if lost else f"{analysed}."
        ]
        if missing := [what for key, what in RECORDS.items() if total[key] is None]:
            sentences.append(f"Not recorded, and so not checked: {joined(missing)}.")
        return sentences

    def concerns(self, names: bool = True) -> list[str]:
        """Who is flagged, and how far the flagged and the excluded move the effects."""
        signs = {
            "speeder": f"answered in a median time under {self._fastest:,.0f} ms",
            "same_side": "strongly favoured one side",
        }
        found = []
        for column, sign in signs.items():
            if len(who := self.flagged["participant"][self.flagged[column].fillna(False)].unique()):
                named = f" ({joined(map(str, who), most=4)})" * names
                found.append(f"{counted(len(who), 'participant')} {sign}{named}")
        sentences = [f"{joined(found)}; they stay in the analysis."] if found else []
        changed = self.sensitivity.dropna(subset="change")
        for sample, change in changed.groupby("sample", sort=False)["change"]:
            if sample != "analysed":
                most = f"{100 * change.abs().max():.1f} points"
                sentences.append(f"{SAMPLES[sample]}, effects move by at most {most}.")
        return sentences

    @property
    def notes(self) -> list[Note]:
        return self.warnings

    def _fields(self) -> dict[str, Any]:
        return {"totals": self.totals, "warnings": self.warnings}


def _rows(sample: str, effects: list[CueEffect]) -> list[dict[str, object]]:
    return [
        {**each.key, "sample": sample, **each.effect.summary(each.bound)}
        for each in effects
        if each.term.assigned
    ]
