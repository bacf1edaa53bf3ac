"""The report's three opening findings, and a methods paragraph that says only what was done."""

from collections.abc import Iterable
from importlib.metadata import version

from analysis.core.words import counted, joined
from analysis.debiasing import findings as on_preferences
from analysis.effects import findings as on_effects
from analysis.effects.caveats import NO_ESTIMATE
from analysis.report import study
from analysis.report.results import Results

HOW = {
    "raw": "raw shares of wins",
    "stratified": "stratification on the cue",
    "model": "a choice model that removes the cues, whether they tip choices or are just followed",
    "pr": "the prejudice remover",
    "uh": "the unfairness hater",
    "cv2nb": "two naive Bayes classifiers",
    "lr": "logistic regression",
    "nb": "naive Bayes",
}


def effect_sentences(results: Results) -> list[str]:
    """The largest effect first."""
    effects = results.effects
    return [
        *on_effects.describe_judges(results.judges, effects.tests),
        *on_effects.describe_effects(effects.effects),
        *on_effects.describe_differences(effects.tests, "levels differ", "the levels"),
    ]


def findings(results: Results) -> dict[str, str]:
    """Three questions, each with its answer."""
    nothing = "Neither sides nor any other cue were recorded, so this cannot be told."
    sway = effect_sentences(results)[:1] or [nothing]
    if results.effects.effects["estimate"].isna().all():
        sway += [note for note in results.effects.notes if note.code in NO_ESTIMATE][:1]
    answers = {
        "Did the display sway the choices?": " ".join(sway),
        "What is preferred?": " ".join(ranking_sentences(results)),
    }
    if results.stability.distances.empty:
        return answers | {"Who was analysed?": " ".join(participants(results))}
    return answers | {"Do the procedures agree?": " ".join(results.stability.conclusion)}


def ranking_sentences(results: Results) -> Iterable[str]:
    removed = results.preferences.removed(results.ranking["procedure"].iloc[0])
    return on_preferences.describe_ranking(results.ranking, removed, results.labels)


def participants(results: Results) -> list[str]:
    """Who was analysed, without anyone's id."""
    procedures = results.selection.procedures
    sentences = [*results.quality.summary, *results.quality.concerns(names=False)]
    if unknown := [name for name, each in procedures.items() if not each.judges]:
        place = f" in {joined(unknown)}" * (len(unknown) < len(procedures))
        sentences.append(
            f"The data do not say who answered{place}. The intervals there hold for the same "
            "judges, and would be too narrow for new ones."
        )
    return sentences


def methods(results: Results) -> str:
    """A paragraph for a paper's methods section."""
    return " ".join([*_sample(results), *_estimators(results), _software(results)])


def _sample(results: Results) -> Iterable[str]:
    counts, selection = results.counts, results.selection
    procedures = selection.procedures
    start, started, lost = study.losses(results)
    if lost:
        who = "who consented" if start == study.CONSENTED else "in the data"
        gone = joined(f"{count:,} {reason}" for reason, count in lost.items())
        yield f"Of {counted(started, 'participant')} {who}, {gone}."
    named = [name for name, each in procedures.items() if each.judges]
    people = f" by {counted(selection.participants, 'participant')}" * (
        len(named) == len(procedures)
    )
    contexts = f" in {counted(selection.contexts, 'context')}" * bool(selection.contexts)
    under = f", under {len(procedures)} procedures ({joined(procedures)})" * (len(procedures) > 1)
    yield (
        f"We analysed {counts['comparison']:,}{' simulated' * selection.simulated} pairwise "
        f"comparisons of {counts['item']:,} items{contexts}{people}{under}."
    )
    if ties := sum(each.ties.sum() for each in procedures.values()):
        yield f"Ties, {ties / selection.size:.0%} of the answers, counted half to each side."


def _estimators(results: Results) -> Iterable[str]:
    effects, stability = results.effects.effects, results.stability
    ways = {
        "within pairs": "within pairs that were shown both ways",
        "model": "from a Bradley-Terry model, where most pairs were shown one way only",
    }
    assigned, observed = effects[effects["assigned"]], effects[~effects["assigned"]]
    if used := [way for key, way in ways.items() if key in set(assigned["method"])]:
        yield (
            "We defined a cue's effect as an item's probability of being chosen with the cue "
            "minus that with the cue on the other item (Kamishima et al.), and estimated it "
            f"{', or '.join(used)}."
        )
    if len(covariates := observed.dropna(subset="estimate")["cue"].unique()):
        yield f"We adjusted for {joined(covariates)}, which we report as an association."
    if effects["ci_low"].notna().any():
        units = {name: each.units for name, each in results.selection.procedures.items()}
        clauses = [
            ("took answers as independent" if each == "answers" else f"were clustered on {each}")
            + f" in {joined(name for name in units if units[name] == each)}"
            * (len(set(units.values())) > 1)
            for each in dict.fromkeys(units.values())
        ]
        yield f"Intervals (95%) and tests {', and '.join(clauses)}."
        yield "Tests on single items were corrected by Holm's method."
    if results.ranking["score"].notna().any():
        yield f"Preferences were estimated by {HOW[results.preferences.method]}."
    if stability.distances["p_value"].notna().any():
        yield (
            "Each procedure was fitted separately. Stability was measured as the mean absolute "
            f"difference between its preference matrix and that of {stability.reference}, and "
            "tested by a wild bootstrap of the sampling units, with Holm's correction over the "
            "procedures."
        )


def _software(results: Results) -> str:
    return f"The analysis used pairbias {version('pairbias')} with seed {results.stability.seed}."
