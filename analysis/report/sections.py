"""The body of the report: what each section says, and its figures and tables in order."""

from pathlib import PurePath

from analysis.debiasing import METHODS
from analysis.debiasing.preferences import method_notes
from analysis.report import charts, prose, tables
from analysis.report.exhibits import Section
from analysis.report.results import Results


def sections_of(results: Results) -> list[Section]:
    return [
        each(results) for each in (_effects, _preferences, _stability, _quality, _as_in_the_paper)
    ]


def _effects(results: Results) -> Section:
    told = {*results.selection.notes, *results.effects.warnings}
    return Section(
        "effects",
        "Effects of the display",
        [
            "A cue is something in the display that should not matter: being on the left, or "
            "carrying a badge. Its effect is an item's chance of being chosen when it has the cue, "
            "less its chance when the other item has it. An effect of 0.05 is 5 percentage points.",
            "The estimate compares like with like: the same pair, with the cue on one item or the "
            "other. The pooled effect sets all cued items against all others, so it also picks up "
            "any difference between the items that happened to be cued.",
        ],
        [
            charts.effects(results),
            tables.effects(results),
            charts.item_effects(results),
            tables.item_effects(results),
            tables.directions(results),
            tables.tests(results),
        ],
        [note for note in dict.fromkeys(results.effects.notes) if note not in told],
    )


def _preferences(results: Results) -> Section:
    method = results.preferences.method
    return Section(
        "preferences",
        "Preferences",
        [
            f"These come from the ‘{method}’ method: {METHODS[method]}. Each procedure is fitted "
            "on its own answers alone."
        ],
        [
            charts.ranking(results),
            tables.ranking(results),
            charts.matrices(results),
            tables.matrices(results),
            tables.mechanisms(results),
        ],
        method_notes(results.stability.debiased.values()),
    )


def _stability(results: Results) -> Section:
    stability = results.stability
    told = {*results.selection.notes, *stability.warnings.values()}
    told |= set(method_notes(stability.debiased.values()))
    notes = [note for note in stability.notes if note not in told]
    if stability.distances.empty:
        lone = (
            "Stability compares procedures, and only one has usable answers, so it is not tested."
        )
        return Section("stability", "Stability", [lone], [])
    return Section(
        "stability",
        "Stability",
        [
            "If a method really removes the cue, it finds the same preferences whichever way the "
            "items were displayed. The distance is the mean difference, over pairs, between the "
            f"preferences in a procedure and in the reference, {stability.reference}. Two samples "
            "never agree exactly: the noise floor is the distance to expect from sampling alone. "
            "A method that always said 50% would be perfectly stable, so its skill is shown too."
        ],
        [charts.distances(results), tables.distances(results), tables.methods(results)],
        notes,
    )


def _quality(results: Results) -> Section:
    notes = list(results.selection.notes)
    for source in results.sources:  # a co-author has no use for the author's folders
        notes = [note.replace(source["name"], PurePath(source["name"]).name) for note in notes]
    return Section(
        "quality",
        "Data quality",
        [" ".join(prose.participants(results))],
        [
            tables.arms(results),
            tables.attrition(results),
            tables.sensitivity(results),
        ],
        notes,
    )


def _as_in_the_paper(results: Results) -> Section:
    caution = " Where the effect has no estimate above, the pooled figure may be mere preference."
    return Section(
        "paper",
        "As in the paper",
        [
            "These data in the tables and figures of Kamishima, Akaho, Baba and Kashima's "
            "stability paper, for comparison with it. They use its pooled effect, which unequal "
            "arms bias, and its stratification, which a strong cue pulls toward one half."
            + caution
            * bool(results.effects.effects["estimate"].isna().any())
        ],
        [
            tables.paper_table_1(results),
            tables.paper_table_2(results),
            charts.paper_figure_3(results),
            charts.paper_figure_4(results),
        ],
    )
