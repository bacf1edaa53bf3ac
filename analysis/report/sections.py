"""The body of the report: what each section says, and its figures and tables in order."""

from analysis.debiasing import METHODS
from analysis.debiasing.findings import describe_change, describe_other_methods
from analysis.effects.caveats import NO_ESTIMATE
from analysis.effects.findings import describe_items, describe_sequence
from analysis.output import tables
from analysis.report import charts, prose, study
from analysis.report.exhibits import Section
from analysis.report.results import Results


def sections_of(results: Results) -> list[Section]:
    parts = _findings, _effects, _preferences, _stability, _participants, _as_in_the_paper
    return [section for part in parts if (section := part(results))]


def _findings(results: Results) -> Section:
    """What stands under the three opening findings: the figure that shows them, and the design."""
    figure = charts.effects(results) or charts.ranking(results)
    return Section("findings", "Findings", [], [figure, study.procedures(results)])


def _effects(results: Results) -> Section | None:
    effects = results.effects
    if effects.effects.empty:
        return None
    own = [
        note for note in effects.notes if note not in {*results.selection.notes, *results.warnings}
    ]
    causes = [note for note in own if note.code in NO_ESTIMATE]
    sentences = [
        *prose.effect_sentences(results)[1:],
        *causes,
        *describe_items(effects.items, results.labels),
        *describe_sequence(effects.tests),
    ]
    tests = effects.tests[effects.tests["test"] != "judges differ"]  # it names them
    return Section(
        "effects",
        "Effects of the display",
        [
            "A cue is something in the display that should not matter, such as being on the left. "
            "Its swing is an item's chance of being chosen when it has the cue, less its chance "
            "when its rival has it, for the same pair.",
            *sentences,
        ],
        [
            tables.effects(effects.effects),
            tables.judge_effects(results.judges),
            charts.item_effects(results),
            tables.item_effects(results.labelled(effects.items)),
            tables.other_scales(effects.effects),
            tables.directions(effects.directions),
            tables.tests(tests),
        ],
        [note for note in own if note not in causes],
    )


def _preferences(results: Results) -> Section:
    preferences, method = results.preferences, results.preferences.method
    mechanisms = preferences.mechanisms
    # Position's split is barely known and of no use, unless there is a cue to set it beside.
    if all(each.displays.plain for each in results.selection.procedures.values()):
        mechanisms = mechanisms[:0]
    change = " ".join(describe_change(results.labelled(preferences.ranking)))
    alone = " Each procedure is fitted on its own answers alone." * (len(preferences.estimates) > 1)
    return Section(
        "preferences",
        "Preferences",
        [
            f"These come from the method called {method}. {METHODS[method]}{alone}",
            *[change] * bool(change),
        ],
        [
            charts.ranking(results) if charts.effects(results) else None,
            tables.ranking(results.labelled(preferences.ranking)),
            charts.matrices(results),
            tables.pairs(results.labelled(preferences.chances)),
            tables.mechanisms(mechanisms),
        ],
        [note for note in results.stability.notes if "methods" in note.about],
    )


def _stability(results: Results) -> Section | None:
    stability = results.stability
    if stability.distances.empty:
        return None
    others = " ".join(describe_other_methods(stability.distances, stability.method))
    told = {*results.selection.notes, *results.warnings}
    return Section(
        "stability",
        "Stability",
        [
            "If a method really removes the cue, it finds the same preferences whichever way the "
            "items were displayed. The distance is the mean difference, over pairs, between the "
            f"preferences in a procedure and in the reference, {stability.reference}. Two samples "
            "never agree exactly: the noise floor is the distance to expect from sampling alone. "
            "A method that always said 50% would be perfectly stable, so its skill is shown too.",
            *[others] * bool(others),
        ],
        [
            charts.distances(results),
            tables.distances(stability.distances, stability.reference),
            tables.methods(stability.debiased),
        ],
        [note for note in stability.notes if note not in told and "methods" not in note.about],
    )


def _participants(results: Results) -> Section:
    quality = results.quality
    return Section(
        "quality",
        "Participants and data quality",
        [" ".join(prose.participants(results))],
        [
            study.flow(results),
            study.questionnaire(results),
            tables.arms(quality.arms),
            tables.attrition(quality.tests),
            tables.sensitivity(quality.sensitivity),
        ],
        results.plain(note for note in results.selection.notes if note not in results.warnings),
    )


def _as_in_the_paper(results: Results) -> Section | None:
    effects = results.effects.effects
    if effects.empty:
        return None
    caution = " Where the effect has no estimate above, the pooled figure may be mere preference."
    return Section(
        "paper",
        "As in the stability paper",
        [
            "These data in the tables and figures of Kamishima, Akaho, Baba and Kashima's paper, "
            "for comparison with it. They use its pooled effect, which unequal arms bias, and its "
            "stratification, which a strong cue pulls toward one half."
            + caution
            * bool(effects["estimate"].isna().any())
        ],
        [
            tables.paper_table_1(results.quality.arms),
            tables.paper_table_2(effects),
            charts.paper_figure_3(results),
            charts.paper_figure_4(results),
        ],
    )
