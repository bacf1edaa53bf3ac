"""Coverage and width of intervals where quality varies by context, on seeded simulated studies."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

import analysis
from benchmarks.effects_accuracy import repeat, within
from benchmarks.harness import Result
from tests.effects.studies import Prompts, Verbose, coverage

STUDIES = 200
DESIGNS = [Prompts(5, 18), Prompts(5, 120), Prompts(13, 120), Prompts(13, 8), Prompts(30, 8)]
DESIGNS += [Prompts(200, 40), Prompts(30, 40, by_context=0)]


def errors(study: Prompts, responses: pd.DataFrame) -> pd.DataFrame:
    """The effect and the scores with their intervals, each less its truth."""
    responses = analysis.read_responses(responses)
    ends = ["ci_low", "ci_high"]
    effect = analysis.estimate_effects(responses)[["estimate", *ends]] - study.effect
    ranking = analysis.debias(responses, resamples=400).ranking.set_index("item")
    scores = (
        ranking[["score", *ends]].sub(study.scores, axis=0).rename(columns={"score": "estimate"})
    )
    effect.attrs.clear()
    return pd.concat([effect.assign(of="effect"), scores.assign(of="scores")])


def run() -> Iterator[Result]:
    for study in DESIGNS:
        idle = ", which do not matter" * (not study.by_context)
        name = f"{study.people} people, {study.contexts} contexts{idle}"
        for what, found in repeat(partial(errors, study), study, STUDIES).groupby("of"):
            yield within(f"Coverage of the {what}, {name}", coverage(found, 0), 92, 98)
            ideal = 2 * found["estimate"].abs().quantile(0.95)
            width = (found["ci_high"] - found["ci_low"]).mean() / ideal
            limit = ("at most 1.25", width <= 1.25) if study.contexts >= 13 else ("", None)
            yield Result("  Width", width, "× the ideal", target=limit[0], met=limit[1])

    verbose = Verbose()

    def misses(responses: pd.DataFrame) -> pd.DataFrame:
        responses = analysis.read_responses(responses, length=("length_a", "length_b"))
        scores = analysis.debias(responses, resamples=100).ranking.set_index("item")["score"]
        in_order = list(scores.index) == list(verbose.scores.index)
        return pd.DataFrame(
            {"error": [(scores - verbose.scores).abs().max()], "in_order": in_order}
        )

    found = repeat(misses, verbose, 20)
    yield within("Verbose but worse models in their true order", found["in_order"].mean(), 100, 100)
    error = found["error"].mean()
    yield Result(
        "  A study's largest error in a score", error, "", target="0.02", met=error <= 0.02
    )
