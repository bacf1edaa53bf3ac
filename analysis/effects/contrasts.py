"""The further tests: differences between effects, and what the order of questions does."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import combinations

import pandas as pd

from analysis.core.sequence import question_order
from analysis.effects.overall import CueEffect
from analysis.effects.sequence import Sequences
from analysis.effects.symmetry import Directions
from analysis.inference.multiplicity import holm
from analysis.inference.sandwich import Estimate, combine

Row = dict[str, object]

SUMMARY = ["estimate", "ci_low", "ci_high", "se", "p_value"]
# Drift and carry-over are corrected for multiplicity together, and every other test on its own.
SEQUENCE_TESTS = ("drift", "carry-over")
# Past this many, each is set against the first, or against the rest, and not against every other.
MOST_PAIRED = 10


def table_of(rows: Iterable[Row], *leading: str) -> pd.DataFrame:
    """One row per test that could be made; `contrast` says in words what `estimate` measures."""
    columns = [*leading, "test", "procedure", "cue", "level", "contrast", *SUMMARY]
    table = pd.DataFrame(list(rows), columns=columns).astype(dict.fromkeys(SUMMARY, float))
    table = table.dropna(subset="p_value").reset_index(drop=True)
    family = table["test"].where(~table["test"].isin(SEQUENCE_TESTS), "sequence")
    table["p_adjusted"] = table.groupby(family)["p_value"].transform(holm)
    return table


def _row(test: str, effect: CueEffect, contrast: str, estimate: Estimate) -> Row:
    return {"test": test, **effect.key, "contrast": contrast, **estimate.summary(2 * effect.bound)}


def _less(later: CueEffect, earlier: CueEffect) -> Estimate:
    return combine([later.effect, earlier.effect], [1, -1])


def between_procedures(procedures: Iterable[list[CueEffect]]) -> Iterator[Row]:
    """Each procedure's first effect against each other's, where they are on the same scale."""
    main = [effects[0] for effects in procedures if effects and effects[0].term.assigned]
    for earlier, later in combinations(main, 2):
        comparable = earlier.term == later.term or not (earlier.term.numeric or later.term.numeric)
        if comparable and (len(main) <= MOST_PAIRED or earlier is main[0]):
            contrast = (
                f"{later.term.name} here minus {earlier.term.name} in {earlier.answers.procedure}"
            )
            yield _row("procedures differ", later, contrast, _less(later, earlier))


def level_contrast(later: CueEffect, earlier: CueEffect) -> Estimate:
    """From the questions in which the two levels meet, if they do; else from their own effects."""
    direct = CueEffect(later.procedure, replace(later.term, against=earlier.term.level))
    if later.term.against is not None and direct.method:
        return direct.effect
    return _less(later, earlier)


def between_levels(effects: list[CueEffect]) -> Iterator[Row]:
    for name in dict.fromkeys(effect.term.cue for effect in effects):
        levels = [each for each in effects if each.term.cue == name and each.term.level]
        for earlier, later in combinations(levels, 2):
            if later.method and (len(levels) <= MOST_PAIRED or earlier is levels[0]):
                contrast = f"{name} '{later.term.level}' minus '{earlier.term.level}'"
                yield _row("levels differ", later, contrast, level_contrast(later, earlier))


def between_groups(test: str, groups: Mapping[str, Iterable[CueEffect]]) -> Iterator[Row]:
    """The same effect in different groups of answers, such as those of two judges."""
    alike: dict[object, dict[str, CueEffect]] = {}
    for group, effects in groups.items():
        for effect in effects:
            if effect.effect.error > 0:
                alike.setdefault((effect.answers.procedure, effect.term), {})[group] = effect
    for found in alike.values():
        if len(found) <= MOST_PAIRED:
            for (first, earlier), (second, later) in combinations(found.items(), 2):
                contrast = f"{later.term.name}, '{second}' minus '{first}'"
                yield _row(test, later, contrast, _less(later, earlier))
            continue
        mean = combine([each.effect for each in found.values()], [1 / len(found)] * len(found))
        for group, effect in found.items():
            contrast = f"{effect.term.name}, '{group}' minus the mean of all"
            yield _row(test, effect, contrast, combine([effect.effect, mean], [1, -1]))


def asymmetries(directions: Iterable[Directions]) -> Iterator[Row]:
    for each in directions:
        key = {"procedure": each.procedure, "cue": each.term.cue, "level": each.term.level}
        contrast = f"{each.term.name} on the unpopular item minus on the popular"
        yield (
            {"test": "popular against unpopular", "contrast": contrast} | key | each.gap.summary(2)
        )
        contrast = "that gap beyond an even-handed cue's range"
        yield {"test": "symmetry", "contrast": contrast} | key | each.excess


def over_the_sequence(effects: list[CueEffect], responses: pd.DataFrame) -> Iterator[Row]:
    if not effects or (trial := question_order(responses, effects[0].answers.row)) is None:
        return
    sequences = Sequences(effects[0].answers, trial)
    for effect, change in sequences.drift(effects):
        yield _row("drift", effect, f"{effect.term.name}, second half minus first", change)
    for repeated, rise in sequences.carry_over(effects[0].procedure):
        row = {"test": "carry-over", "procedure": effects[0].answers.procedure}
        yield row | {"contrast": f"choosing {repeated} again"} | rise.summary(bound=1)
