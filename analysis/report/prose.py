"""The report's opening findings, and a methods paragraph that says only what was done."""

from collections.abc import Iterable
from importlib.metadata import version

import pandas as pd

from analysis.core.comparisons import SOLE_PROCEDURE
from analysis.debiasing.stability import LEVEL
from analysis.report.results import Results

HOW = {
    "raw": "raw shares of wins",
    "stratified": "stratification on the cue",
    "model": "a choice model in which the cue shifts tastes or is simply followed",
    "pr": "the prejudice remover",
    "uh": "the unfairness hater",
    "cv2nb": "two naive Bayes classifiers",
    "lr": "logistic regression",
    "nb": "naive Bayes",
}


def design(results: Results) -> str:
    """What a reader who has not seen the study needs in order to follow the findings."""
    procedures = results.selection.procedures
    opening = "Each comparison is a choice between two items shown side by side"
    if any(each.displays.badge.any() for each in procedures.values()):
        opening += ", one of which may carry a badge"
    if len(procedures) == 1:
        return f"{opening}."
    sizes = _listed(f"{name} ({len(each):,} comparisons)" for name, each in procedures.items())
    return f"{opening}. They were collected in {len(procedures)} ways, called procedures: {sizes}."


def findings(results: Results) -> dict[str, list[str]]:
    """Sentences under their headings. The warnings come first."""
    groups = {
        "Warnings": list(dict.fromkeys([*results.effects.warnings, *results.quality.warnings])),
        "Did the display sway the choices?": _effects(results),
        "What do people prefer?": _preferences(results),
        "Do the procedures agree once the cue is removed?": _stability(results),
        "Who was analysed?": participants(results),
    }
    return {heading: sentences for heading, sentences in groups.items() if sentences}


def participants(results: Results) -> list[str]:
    procedures = results.selection.procedures
    unknown = [name for name, each in procedures.items() if not each.clustered]
    if not unknown:
        return results.quality.findings
    where = f" in {_listed(unknown)}" if len(unknown) < len(procedures) else ""
    return [
        *results.quality.findings,
        f"The data do not say who answered{where}, so those comparisons are taken as independent. "
        "If a few people gave many of them, the intervals are too narrow.",
    ]


def _effects(results: Results) -> list[str]:
    table = results.effects.effects
    sentences = results.effects.findings
    if table["ci_low"].notna().all():
        return sentences
    told = {*results.selection.notes, *results.effects.warnings}
    causes = [note for note in table.attrs["notes"] if note not in told]
    return [*sentences[: len(table)], *causes, *sentences[len(table) :]]


def _preferences(results: Results) -> list[str]:
    ranking, method = results.ranking.dropna(subset="score"), results.preferences.method
    if ranking.empty:
        return ["The preferences could not be estimated; the notes under Preferences say why."]
    procedure, groups = ranking["procedure"].iloc[0], ranking["group"].nunique()
    where = "" if procedure == SOLE_PROCEDURE else f" in {procedure}"
    if groups > 1:
        return [
            f"The items fall into {groups} groups{where} that cannot be set against each other, "
            "so there is no single ranking."
        ]
    lead = "With the cue's influence still in" if method == "raw" else "Without the cue"
    unranked = list(results.ranking["item"][results.ranking["score"].isna()])
    if unranked:
        lead += ", and among the items that can be ranked"
    ends = [
        _listed([f"‘{item}’" for item in ranking["item"][ranking["rank"] == rank]], most=3)
        for rank in (ranking["rank"].min(), ranking["rank"].max())
    ]
    if ranking["rank"].nunique() == 1:
        return [f"{lead}, no item comes out ahead of another{where}."]
    sentences = [
        f"{lead}, first place{where} goes to {ends[0]}, preferred {ranking['score'].iloc[0]:.0%} "
        f"of the time, and last place to {ends[1]}, with {ranking['score'].iloc[-1]:.0%}."
    ]
    rivals = ranking["item"][(ranking["rank_low"] == 1).fillna(False) & (ranking["rank"] > 1)]
    if len(rivals):
        names = _listed([f"‘{item}’" for item in rivals], most=3)
        sentences[0] += f" Within the uncertainty, {names} could also be first."
    elif ranking["rank_low"].isna().all():
        sentences[0] += " There are too few participants to say how sure that is."
    if unranked:
        names = _listed([f"‘{item}’" for item in unranked], most=3)
        sentences.append(f"The ranking leaves out {names}; the notes under Preferences say why.")
    return sentences + [
        f"{'' if name == SOLE_PROCEDURE else f'In {name}: '}{estimate.mechanism}"
        for name, estimate in results.preferences.estimates.items()
        if estimate.mechanism and estimate.mechanism.cue == "bandwagon"
    ]


def _stability(results: Results) -> list[str]:
    stability, method = results.stability, results.preferences.method
    sentences = []
    for procedure, table in stability.distances.groupby("procedure", sort=False):
        by_method = table.set_index("method")
        sentence = (
            f"Between {procedure} and {stability.reference}, by the ‘{method}’ method: "
            f"{by_method['verdict'][method]}"
        )
        others = by_method["p_value"].drop(method).dropna()
        if len(differing := others.index[others <= LEVEL]):
            sentence += f" Among the other methods, a difference shows with {_listed(differing)}."
        elif len(others):
            sentence += " No other method shows a difference."
        sentences.append(sentence)
    return sentences


def methods(results: Results) -> str:
    """A paragraph for a paper's methods section."""
    return " ".join([*_sample(results), *_estimators(results), _software(results)])


def _sample(results: Results) -> Iterable[str]:
    counts, selection = results.counts, results.selection
    clustered = [each.clustered for each in selection.procedures.values()]
    people = f" by {counts['participant']:,} participants" if all(clustered) else ""
    procedures = f", under {len(clustered)} procedures ({_listed(selection.procedures)})"
    yield (
        f"We analysed {counts['comparison']:,}{' simulated' * selection.simulated} pairwise "
        f"comparisons of {counts['item']:,} items{people}{procedures * (len(clustered) > 1)}."
    )
    reasons = {"dropped_out": "did not finish", "failed_attention": "failed the attention checks"}
    totals = results.quality.arms[list(reasons)].sum()
    if excluded := [f"{totals[key]:,} who {why}" for key, why in reasons.items() if totals[key]]:
        yield f"Of those who started, we excluded {_listed(excluded)}."
    if any((each.won == 0.5).any() for each in selection.procedures.values()):
        yield "A tie counted half to each side."


def _estimators(results: Results) -> Iterable[str]:
    effects, stability = results.effects.effects, results.stability
    ways = {
        "within pairs": "within pairs that were shown both ways",
        "model": "from a Bradley-Terry model, where most pairs were shown one way only",
    }
    if used := [way for key, way in ways.items() if key in set(effects["method"])]:
        yield (
            "We defined a cue's effect as an item's probability of being chosen with the cue "
            "minus that with the cue on the other item (Kamishima et al.), and estimated it "
            f"{', or '.join(used)}."
        )
    if effects["ci_low"].notna().any():
        clustered = {each.clustered for each in results.selection.procedures.values()}
        units = {
            (True,): "participants as the sampling unit",
            (False,): "comparisons as independent",
            (False, True): "participants as the sampling unit where they were identified",
        }
        yield (
            f"Intervals (95%) and tests treat {units[tuple(sorted(clustered))]}, and tests on "
            "single items are corrected by Holm's method."
        )
    if results.ranking["score"].notna().any():
        yield f"Preferences were estimated by {HOW[results.preferences.method]}."
    if pd.notna(stability.distances["p_value"]).any():
        yield (
            "Each procedure was fitted separately. Stability was measured as the mean absolute "
            f"difference between its preference matrix and that of {stability.reference}, and "
            "tested by a centred bootstrap within arms."
        )


def _software(results: Results) -> str:
    return f"The analysis used pairbias {version('pairbias')} with seed {results.stability.seed}."


def _listed(names: Iterable[str], most: int = 10) -> str:
    names = list(names)
    *first, last = names
    if len(names) > most:
        first, last = names[: most - 1], f"{len(names) - most + 1:,} others"
    return f"{', '.join(first)} and {last}" if first else last
