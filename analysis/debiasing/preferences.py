"""`debias`: one method's estimates in each procedure, as tables."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from typing import Any, overload

import numpy as np
import pandas as pd

from analysis.core.cues import Term
from analysis.core.groups import split_by
from analysis.core.notes import Note, distinct, where
from analysis.core.results import Result
from analysis.core.selection import Selection, describe_units
from analysis.debiasing import distance, findings
from analysis.debiasing.methods import (
    MOST_ITEMS_WITH_PAIR_INTERVALS,
    apply_method,
    method_notes,
    pairs_to_follow,
    settle_resamples,
    unadjusted_matrix,
)
from analysis.debiasing.pairs import Pairs
from analysis.debiasing.ranking import interval, rank
from analysis.effects.results import EffectAnalysis
from analysis.inference.multiplicity import holm
from analysis.inference.resampling import Resampler
from analysis.reading.comparisons import Responses, read_comparisons

# Past this many groups, each is set against the first and not against every other.
MOST_PAIRED = 6
_MECHANISM_COLUMNS = [
    *("procedure", "cue", "level", "effect", "shift", "following", "following_low"),
    *("following_high", "evidence"),
]
_RANKING_SHOWN = (
    "by",
    "procedure",
    "item",
    "rank",
    "score",
    "ci_low",
    "ci_high",
    "unadjusted_score",
)


@overload
def debias(
    responses: Responses, method: str = ..., *, resamples: int | None = ..., seed: int = ...
) -> "Debiased": ...
@overload
def debias(
    responses: Responses,
    method: str = ...,
    *,
    by: str | None,
    resamples: int | None = ...,
    seed: int = ...,
) -> "Debiased | DebiasedGroups": ...
def debias(
    responses: Responses,
    method: str = "model",
    *,
    by: str | None = None,
    resamples: int | None = None,
    seed: int = 0,
) -> "Debiased | DebiasedGroups":
    """Estimate the preferences without the cues, fitting each procedure on its own data alone.

    `by` names a column, and gives a result for each of its values and a test of their difference.
    `resamples` is 1,000 by default, or 200 for the learners and past 100,000 distinct displays.
    """
    selection = read_comparisons(responses)
    resamples = settle_resamples(selection, method, resamples)
    warnings = EffectAnalysis(selection).warnings
    if by is None:
        return Debiased(selection, method, resamples, seed, warnings=warnings)
    return DebiasedGroups(selection, by, method, resamples, seed, warnings)


class Debiased(Result):
    """One method's preferences in each procedure. NaN stands where there is no estimate."""

    _SHOWN = _RANKING_SHOWN

    def __init__(
        self,
        selection: Selection,
        method: str,
        resamples: int,
        seed: int,
        *,
        warnings: Sequence[Note] = (),
        group: str = "",
        pairs: Pairs | None = None,
    ) -> None:
        self.selection, self.method, self.items = selection, method, list(selection.items)
        self.warnings = list(warnings)
        self.pairs = pairs_to_follow(selection, method) if pairs is None else pairs
        self.estimates, self.units = {}, {}
        for name, data in selection.procedures.items():
            resampler = Resampler(data, resamples, seed, group)
            self.estimates[name] = apply_method(method, resampler, self.pairs)
            self.units[name] = resampler.sampled.units

    @cached_property
    def matrices(self) -> dict[str, pd.DataFrame]:
        """Pr[row preferred to column], by procedure."""
        return {name: self._label(each.matrix) for name, each in self.estimates.items()}

    @cached_property
    def intervals(self) -> dict[str, tuple[pd.DataFrame, pd.DataFrame]]:
        """The low and high ends of each entry's 95% interval, by procedure; up to 150 items."""
        if len(self.items) > MOST_ITEMS_WITH_PAIR_INTERVALS:
            return {}
        intervals = {}
        for name, each in self.estimates.items():
            low, high = interval(self.pairs.read(each.matrix), each.pair_errors)
            ends = self.pairs.fill(low, 1 - high), self.pairs.fill(high, 1 - low)
            intervals[name] = self._label(ends[0]), self._label(ends[1])
        return intervals

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """Each item's mean chance of being preferred, and its rank, with 95% intervals.

        Items are ranked within their `group`. There is one, unless some cannot be compared.
        `unadjusted_score` and `unadjusted_rank` are the same with no cue removed.
        """
        tables = {}
        for name, each in self.estimates.items():
            data = self.selection.procedures[name]
            before = unadjusted_matrix(self.method, data) if self.removed(name) else each.matrix
            tables[name] = rank(self.items, each, before)
        return pd.concat(tables, names=["procedure"]).reset_index(level=0).reset_index(drop=True)

    @cached_property
    def mechanisms(self) -> pd.DataFrame:
        """For `model`: each cue's effect, and how much of it is shift and how much is following."""
        rows = [
            {"procedure": name, "cue": each.term.cue, "level": each.term.level, **vars(each)}
            for name, estimate in self.estimates.items()
            for each in estimate.mechanisms
        ]
        table = pd.DataFrame(rows, columns=_MECHANISM_COLUMNS)
        return table.assign(shift=table["effect"] - table["following"])

    @cached_property
    def chances(self) -> pd.DataFrame:
        """The matrices and their intervals with a row for each pair; up to 150 items."""
        names, pairs = np.array(self.items, dtype=object), self.pairs
        columns = ["procedure", "item", "against", "chance", "ci_low", "ci_high"]
        tables = []
        for name, ends in self.intervals.items():
            values = (pairs.read(each.to_numpy()) for each in (self.matrices[name], *ends))
            cells = name, names[pairs.first], names[pairs.second], *values
            tables.append(pd.DataFrame(dict(zip(columns, cells, strict=True))))
        table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)
        return table.dropna(subset="chance")

    @property
    def coverage(self) -> str:
        return describe_units(self.units)

    def removed(self, procedure: str) -> list[str]:
        """What the method takes out of a procedure, in words."""
        displays = self.selection.procedures[procedure].displays
        cues = list(displays.cues)
        if self.method != "model":
            own = [cue for cue in cues if cue.assigned and (cue.optional or displays.plain)]
            cues = {"raw": [], "stratified": own}.get(self.method, own[:1])
        return [Term(cue.name).name for cue in cues]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"ranking": self.ranking, "mechanisms": self.mechanisms}

    @property
    def findings(self) -> list[str]:
        return [
            *(
                sentence
                for name, table in self.ranking.groupby("procedure", sort=False)
                for sentence in findings.describe_ranking(table, self.removed(str(name)))
            ),
            *findings.describe_change(self.ranking),
        ]

    @property
    def notes(self) -> list[Note]:
        own = method_notes({self.method: self.estimates})
        return distinct([*self.selection.notes, *self.warnings, *own])

    def _fields(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "items": self.items,
            "units": self.units,
            "matrices": {name: each.matrix for name, each in self.estimates.items()},
            "intervals": {
                name: {"ci_low": low.to_numpy(), "ci_high": high.to_numpy()}
                for name, (low, high) in self.intervals.items()
            },
        }

    def _label(self, matrix: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(matrix, self.items, self.items, copy=False)


class DebiasedGroups(Result):
    """A `Debiased` for each value of a column in `groups`, and their tables with a column `by`."""

    _SHOWN = _RANKING_SHOWN

    def __init__(
        self,
        selection: Selection,
        by: str,
        method: str,
        resamples: int,
        seed: int,
        warnings: Sequence[Note],
    ) -> None:
        self.selection, self.by, self.method, self._seed = selection, by, method, seed
        self.items, self.warnings = list(selection.items), list(warnings)
        parts, self._binning = split_by(selection, by)
        self._pairs = pairs_to_follow(selection, method)
        self.groups = {
            value: Debiased(part, method, resamples, seed, group=value, pairs=self._pairs)
            for value, part in parts.items()
        }

    @property
    def matrices(self) -> dict[str, dict[str, pd.DataFrame]]:
        """By value, and then by procedure."""
        return {value: each.matrices for value, each in self.groups.items()}

    @cached_property
    def ranking(self) -> pd.DataFrame:
        return self._stacked("ranking")

    @cached_property
    def mechanisms(self) -> pd.DataFrame:
        return self._stacked("mechanisms")

    @cached_property
    def chances(self) -> pd.DataFrame:
        return self._stacked("chances")

    @property
    def coverage(self) -> str:
        said = {value: each.coverage for value, each in self.groups.items()}
        if len(set(said.values())) == 1:
            return next(iter(said.values()))
        return describe_units(
            {
                f"'{value}'{where(name)}": units
                for value, each in self.groups.items()
                for name, units in each.units.items()
            }
        )

    @cached_property
    def tests(self) -> pd.DataFrame:
        """The distance between two values' matrices in each procedure, as in the stability test."""
        rows: list[dict[str, object]] = []
        for name in self.selection.procedures:
            found = {
                v: each.estimates[name] for v, each in self.groups.items() if name in each.estimates
            }
            for first, second in combinations(found, 2):
                if len(found) <= MOST_PAIRED or first == next(iter(found)):
                    row = distance.compare(found[second], found[first], self._pairs, self._seed)
                    rows.append({"procedure": name, "by": second, "against": first, **row})
        table = pd.DataFrame(rows, columns=["procedure", "by", "against", *distance.COLUMNS])
        return table.assign(p_adjusted=holm(table["p_value"]))

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"ranking": self.ranking, "mechanisms": self.mechanisms, "tests": self.tests}

    @property
    def findings(self) -> list[str]:
        tested = self.tests.dropna(subset="p_value")
        if tested.empty:
            return [f"The values of {self.by} share no procedure and items to compare them in."]
        if (clear := tested[tested["p_adjusted"] <= distance.LEVEL]).empty:
            bound = findings.distance_in_points(tested["distance_high"].max())
            return [
                f"No difference in preferences was detected between the values of {self.by}. "
                f"They agree to within {bound} a pair."
            ]
        row = clear.loc[clear["distance"].idxmax()]
        return [
            f"The preferences differ by {self.by} in {len(clear):,} of {len(tested):,} tests, most "
            f"between '{row['against']}' and '{row['by']}'{where(row['procedure'])}: by "
            f"{findings.distance_in_points(row['distance'])} a pair, where noise alone gives "
            f"{findings.distance_in_points(row['noise_floor'])}."
        ]

    @property
    def notes(self) -> list[Note]:
        places: dict[Note, list[str]] = {}
        for value, each in self.groups.items():
            for note in each.notes:
                # Each value having items of its own is no fault.
                if note.code != "never_shown":
                    places.setdefault(note, []).append(value)
        own = [
            each
            for note, values in places.items()
            for each in (
                [note]
                if len(values) == len(self.groups)
                else [note.within(self.by, v) for v in values]
            )
        ]
        return distinct([*self.selection.notes, *self._binning, *self.warnings, *own])

    def _fields(self) -> dict[str, Any]:
        fields = {value: each._fields() for value, each in self.groups.items()}
        return {"method": self.method, "items": self.items} | {
            key: {value: each[key] for value, each in fields.items()}
            for key in ("units", "matrices", "intervals")
        }

    def _stacked(self, name: str) -> pd.DataFrame:
        tables = {value: getattr(each, name) for value, each in self.groups.items()}
        return pd.concat(tables, names=["by"]).reset_index(level=0).reset_index(drop=True)
