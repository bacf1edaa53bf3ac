"""`estimate_effects` and `analyse_effects`: the effects as tables, findings and notes."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd

from analysis.core.groups import split_by
from analysis.core.notes import Note, distinct, in_procedure
from analysis.core.results import Result
from analysis.core.selection import Selection
from analysis.core.sequence import question_order
from analysis.effects import contrasts, findings
from analysis.effects.backwards import backwards_arms
from analysis.effects.caveats import effect_caveats, fit_caveats, item_caveats
from analysis.effects.contrasts import SUMMARY, Row
from analysis.effects.items import item_effects
from analysis.effects.judges import judge_effects
from analysis.effects.overall import MODEL, CueEffect, cue_effects
from analysis.effects.symmetry import Directions, cue_directions, lopsided, measurable_terms
from analysis.inference.sandwich import Estimate, combine
from analysis.reading.comparisons import Responses, read_comparisons

KEY = ["procedure", "cue", "level"]
EFFECT_COLUMNS = [
    *(*KEY, "against", "assigned", "numeric", *SUMMARY, "lift", "lift_ci_low", "lift_ci_high"),
    *("pooled", "pooled_ci_low", "pooled_ci_high"),
    *("log_odds", "log_odds_se", "log_odds_ci_low", "log_odds_ci_high"),
    *("participants", "contexts", "comparisons", "units", "method"),
]


def estimate_effects(responses: Responses, *, by: str | None = None) -> pd.DataFrame:
    """The effect of each cue and level in each procedure, with notes in `attrs["notes"]`.

    `estimate` compares the same pair with the cue on one item or the other, `lift` compares it with
    questions that lack the cue, `pooled` is the paper's equation 1, and `log_odds` is the cue's
    Bradley-Terry coefficient. Intervals hold for new participants and new contexts. What cannot be
    estimated is NaN, and a note says why. `by` names a column whose values each get rows.
    """
    return analyse_effects(responses, by=by).effects


def analyse_effects(responses: Responses, *, by: str | None = None) -> "EffectAnalysis":
    """The effects together with those per item and per judge, and the further tests."""
    return EffectAnalysis(read_comparisons(responses), by)


class _Sample:
    """The effects in all the comparisons, or in those with one value of `by`."""

    def __init__(self, selection: Selection) -> None:
        self.selection = selection
        self.procedures = [cue_effects(each) for each in selection.procedures.values()]
        self.effects = list(chain(*self.procedures))

    @cached_property
    def directions(self) -> list[Directions]:
        return cue_directions(self.selection)

    def effect_rows(self) -> Iterator[Row]:
        for effect in self.effects:
            lift = self._lift(effect).summary(bound=1)
            ends = {"lift_ci_low": lift["ci_low"], "lift_ci_high": lift["ci_high"]}
            yield effect.row() | {"lift": lift["estimate"]} | ends

    def scale_rows(self) -> Iterator[Row]:
        return map(CueEffect.other_scales, self.effects)

    def _lift(self, effect: CueEffect) -> Estimate:
        for each in self.directions:
            if (each.procedure, each.term) == (effect.answers.procedure, effect.term):
                # Pairs are then too rare to match. One item's gain is the other's loss, so over
                # both items of a pair the lift is half the swing.
                return combine([effect.effect], [0.5]) if effect.method == MODEL else each.lift
        return Estimate.missing()

    def effect_notes(self) -> Iterator[Note]:
        for answers, effects in zip(
            self.selection.procedures.values(), self.procedures, strict=True
        ):
            if not effects:
                text = (
                    "Neither sides nor any other cue were recorded, so there is no effect to give."
                )
                yield in_procedure(answers.procedure, "no_cues", text, "caveat")
            yield from chain(*map(effect_caveats, effects), fit_caveats(effects))

    def direction_rows(self) -> Iterator[Row]:
        for each in self.directions:
            for on, estimate in (("popular", each.on_popular), ("unpopular", each.on_unpopular)):
                key = zip(KEY, (each.procedure, each.term.cue, each.term.level), strict=True)
                yield {**dict(key), "badge_on": on, "control": each.control} | estimate.summary(1)

    def direction_notes(self) -> Iterator[Note]:
        tested = {(each.procedure, each.term) for each in self.directions if each.gap.error > 0}
        for name, answers in self.selection.procedures.items():
            for term in measurable_terms(answers):
                if (name, term) not in tested:
                    text = (
                        f"Whether {term.name} acts alike on popular and unpopular items was not "
                        "tested. That takes the same pairs shown with it on either item and "
                        "without it, in this procedure or another."
                    )
                    yield in_procedure(name, "symmetry_untested", text, cue=term.cue)

    def level_rows(self) -> Iterator[Row]:
        return chain(*map(contrasts.between_levels, self.procedures))

    def test_rows(self) -> Iterator[Row]:
        yield from contrasts.between_procedures(self.procedures)
        yield from contrasts.asymmetries(self.directions)
        for effects in self.procedures:
            yield from contrasts.over_the_sequence(effects, self.selection.responses)


class EffectAnalysis(Result):
    """Tidy tables, each made when first read: `effects`, `items`, `directions`, `judges`, `tests`.

    Each has its own notes in `attrs["notes"]`. With `by`, each but `judges` has a column `by`.
    """

    _SHOWN = ("by", *KEY, "estimate", "ci_low", "ci_high", "lift", "comparisons", "units")

    def __init__(self, selection: Selection, by: str | None = None) -> None:
        self.selection, self.by = selection, by
        parts, self._binning = ({"": selection}, []) if by is None else split_by(selection, by)
        self._samples = {value: _Sample(part) for value, part in parts.items()}

    @cached_property
    def overall(self) -> list[CueEffect]:
        """The effects in all the comparisons, whatever `by` is."""
        return (self._samples[""] if self.by is None else _Sample(self.selection)).effects

    @cached_property
    def effects(self) -> pd.DataFrame:
        table, scales = self.swings, pd.DataFrame(list(self._rows(_Sample.scale_rows)))
        return table.assign(**scales.drop(columns="by", errors="ignore"))

    @cached_property
    def swings(self) -> pd.DataFrame:
        """`effects`, with the log-odds and the pooled intervals left empty, which is quicker."""
        # The checks come before the fits, which are kept, so that both are not in memory at once.
        notes = [*self.selection.notes, *self._binning, *self.warnings]
        table = self._table(_Sample.effect_rows, EFFECT_COLUMNS)
        types = {"participants": "Int64", "contexts": "Int64", "assigned": bool, "numeric": bool}
        return _with_notes(table.astype(types), notes + self._notes(_Sample.effect_notes))

    @cached_property
    def items(self) -> pd.DataFrame:
        """Each effect on each item; `p_adjusted` is Holm's over the items of one effect."""
        tables, notes = [], []
        for value, sample in self._samples.items():
            for effect in sample.effects:
                if not effect.term.numeric and effect.totals.any():
                    table = item_effects(effect)
                    notes += [self._placed(note, value) for note in item_caveats(effect, table)]
                    tables.append(table.assign(by=value))
        columns = self._by_first([*KEY, "item", *SUMMARY, "p_adjusted", "pooled", "comparisons"])
        table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)
        return _with_notes(table[columns], notes)

    @cached_property
    def directions(self) -> pd.DataFrame:
        """What a cue adds to the popular item's chance, and to the unpopular item's."""
        table = self._table(_Sample.direction_rows, [*KEY, "badge_on", "control", *SUMMARY])
        return _with_notes(table, self._notes(_Sample.direction_notes))

    @cached_property
    def judges(self) -> pd.DataFrame:
        """Each judge's own effects, where a procedure has only a few judges."""
        return _with_notes(judges_table(self._judges), [])

    @cached_property
    def _differences(self) -> list[Row]:
        """The tests that the headlines need, which unlike drift take no fits of their own."""
        groups = {value: sample.effects for value, sample in self._samples.items()}
        return [
            *contrasts.between_groups("groups differ", groups),
            *contrasts.between_groups("judges differ", self._judges),
            *self._rows(_Sample.level_rows),
        ]

    @cached_property
    def tests(self) -> pd.DataFrame:
        """One row per test; `contrast` says in words what `estimate` measures."""
        rows = chain(self._differences, self._rows(_Sample.test_rows))
        text = "The order of questions is not recorded, so drift and carry-over are not tested."
        notes = [
            in_procedure(name, "no_order", text)
            for name, answers in self.selection.procedures.items()
            if question_order(self.selection.responses, answers.row) is None
        ]
        return _with_notes(contrasts.table_of(rows, *self._by_first([])), notes)

    @cached_property
    def warnings(self) -> list[Note]:
        """Cues that react to answers, arms that look coded backwards, and lopsided cues."""
        directions = [each for sample in self._samples.values() for each in sample.directions]
        found = [note for note in self.selection.notes if note.level == "warning"]
        return distinct([*found, *self.backwards, *lopsided(directions, self.backwards)])

    @cached_property
    def backwards(self) -> list[Note]:
        return backwards_arms(self.selection)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            name: getattr(self, name)
            for name in ("effects", "items", "directions", "judges", "tests")
        }

    @property
    def headlines(self) -> list[str]:
        """The effects in sentences, the largest first, and how groups, judges and levels differ."""
        tests = contrasts.table_of(self._differences, "by")
        return [
            *findings.describe_judges(self.judges, tests),
            *findings.describe_differences(tests, "groups differ", f"the values of {self.by}"),
            *findings.describe_effects(self.swings, self.by),
            *findings.describe_differences(tests, "levels differ", "the levels", self.by),
        ]

    @property
    def findings(self) -> list[str]:
        """The headlines, then what the tests on single items and on the sequence found."""
        items = [] if self.by else findings.describe_items(self.items)
        return [*self.headlines, *items, *findings.describe_sequence(self.tests)]

    @property
    def notes(self) -> list[Note]:
        return distinct(note for table in self.tables.values() for note in table.attrs["notes"])

    @cached_property
    def _judges(self) -> dict[str, list[CueEffect]]:
        return judge_effects(self.selection, fewest=2) if self.by is None else {}

    def _by_first(self, columns: list[str]) -> list[str]:
        return columns if self.by is None else ["by", *columns]

    def _rows(self, rows_of: Callable[[_Sample], Iterable[Row]]) -> Iterator[Row]:
        for value, sample in self._samples.items():
            yield from (row | {"by": value} for row in rows_of(sample))

    def _table(
        self, rows_of: Callable[[_Sample], Iterable[Row]], columns: list[str]
    ) -> pd.DataFrame:
        table = pd.DataFrame(list(self._rows(rows_of)), columns=self._by_first(columns))
        return table.astype(dict.fromkeys(SUMMARY, float))

    def _notes(self, notes_of: Callable[[_Sample], Iterable[Note]]) -> list[Note]:
        samples = self._samples.items()
        return [self._placed(note, value) for value, each in samples for note in notes_of(each)]

    def _placed(self, note: Note, value: str) -> Note:
        return note if self.by is None else note.within(self.by, value)


def judges_table(judges: dict[str, list[CueEffect]]) -> pd.DataFrame:
    rows = [
        {"participant": name} | effect.row()
        for name, effects in judges.items()
        for effect in effects
    ]
    columns = [
        "participant",
        *KEY,
        "against",
        "assigned",
        "numeric",
        *SUMMARY,
        "comparisons",
        "units",
    ]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(SUMMARY, np.float64))


def _with_notes(table: pd.DataFrame, notes: Iterable[Note]) -> pd.DataFrame:
    table.attrs["notes"] = distinct(notes)
    return table
