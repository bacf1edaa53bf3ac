"""Intervals that hold for new people and for new contexts."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import analysis
from tests.effects.studies import Prompts, Verbose, coverage, with_side_habits

LLMFAO = {"crowd": (0.0898, 0.0321), "gpt3-crowd": (0.8905, 0.1115)}


def test_the_error_over_people_and_contexts_is_that_of_statsmodels():
    responses = Prompts(contexts=20, people=30)(seed=0)
    design = pd.get_dummies(responses["left"], dtype=float)
    design = (design - pd.get_dummies(responses["right"], dtype=float)).assign(m0=1.0)
    fit = sm.Logit(responses["chosen"] == responses["left"], design).fit(
        disp=False,
        cov_type="cluster",
        cov_kwds={"groups": responses[["participant", "context"]].to_numpy()},
    )
    effect = analysis.estimate_effects(responses).iloc[0]
    assert effect["log_odds"] == pytest.approx(fit.params["m0"])
    assert effect["log_odds_se"] == pytest.approx(fit.bse["m0"], rel=0.002)
    assert (effect["units"], effect["contexts"]) == ("participants and contexts", 20)


def test_intervals_hold_for_new_contexts_where_people_alone_would_not():
    study = Prompts(contexts=6, people=80, by_context=1.2)
    tables = [study(seed) for seed in range(40)]
    both = pd.concat(map(analysis.estimate_effects, tables))
    alone = pd.concat(analysis.estimate_effects(each.drop(columns="context")) for each in tables)
    assert coverage(both, study.effect) >= 0.87
    assert coverage(alone, study.effect) <= 0.65


def test_a_prompt_judged_in_both_orders_counts_once(cases):
    ranking = analysis.debias(analysis.read_responses(cases / "prompts_judged_twice.csv")).ranking
    new = ranking.set_index("item").loc["new"]
    assert [new["ci_low"], new["ci_high"]] == pytest.approx([0.48, 0.67], abs=0.015)
    assert new["rank_high"] == 2


def test_a_judge_who_never_changes_with_the_order_has_no_effect_with_an_interval(cases):
    effect = analysis.estimate_effects(analysis.read_responses(cases / "prompts_judged_twice.csv"))
    assert effect.loc[0, "ci_low"] < effect.loc[0, "estimate"] == 0 < effect.loc[0, "ci_high"]


def test_one_judge_gets_intervals_that_describe_that_judge(cases):
    columns = {"left": "first", "right": "second", "chosen": "pick"}
    result = analysis.debias(analysis.read_responses(cases / "one_judge.csv", columns=columns))
    x = result.ranking.set_index("item").loc["x"]
    assert [x["score"], x["ci_low"], x["ci_high"]] == pytest.approx([0.6, 0.5, 0.69], abs=0.02)
    assert "one_judge" in {note.code for note in result.notes}
    assert not any("copies" in note for note in result.notes)


def test_two_contexts_cannot_speak_for_others_and_a_note_says_so():
    effects = analysis.estimate_effects(Prompts(contexts=2, people=30)(seed=0))
    assert effects.loc[0, "units"] == "participants"
    assert "few_contexts" in {note.code for note in effects.attrs["notes"]}


def test_people_who_took_several_procedures_are_counted_once_and_resampled_together():
    crowd = analysis.Crowd(spread=2.0)
    first = with_side_habits(crowd, {"random": 40}, seed=0)
    second = first.assign(procedure="again", trial=first["trial"] + 100)
    changed = np.random.default_rng(0).random(len(first)) < 0.05
    second["chosen"] = second["chosen"].mask(changed, second["left"])
    strangers = second.assign(participant=second["participant"].astype(str) + "b")

    def floor(other):
        table = pd.concat([first, other], ignore_index=True)
        return analysis.assess_stability(table, "raw", resamples=200).distances.loc[
            0, "noise_floor"
        ]

    assert floor(second) < 0.7 * floor(strangers)
    quality = analysis.assess_quality(pd.concat([first, second], ignore_index=True))
    assert quality.totals["analysed"] == 40


def test_verbose_but_worse_models_come_out_in_their_true_order():
    study = Verbose()
    responses = analysis.read_responses(study(seed=0), length=("length_a", "length_b"))
    ranking = analysis.debias(responses, resamples=100).ranking.set_index("item")
    assert list(ranking.index) == list(study.scores.index)
    assert list(ranking["unadjusted_rank"]) == [5, 4, 3, 2, 1]
    assert list(ranking["score"]) == pytest.approx(list(study.scores), abs=0.02)
    length = analysis.estimate_effects(responses).set_index("cue").loc["length"]
    assert not length["assigned"]
    assert length["log_odds_ci_low"] < 1 < length["log_odds_ci_high"]


@pytest.mark.parametrize("judge", LLMFAO)
def test_length_in_public_data_has_the_reference_coefficients(real_data, judge):
    answers = pd.read_json(real_data / "llmfao/results.jsonl", lines=True)
    texts = answers.set_index(["prompt", "name"])["result"]
    table = pd.read_csv(real_data / f"llmfao/{judge}-comparisons.csv")
    for side in ("left", "right"):
        table[f"{side}_text"] = texts.loc[
            list(zip(table["prompt"], table[side], strict=True))
        ].values
    effects = analysis.estimate_effects(
        analysis.read_responses(table, length=("left_text", "right_text"))
    )
    assert list(effects["cue"]) == ["position", "length"]
    assert list(effects["log_odds"]) == pytest.approx(LLMFAO[judge], abs=0.001)


def test_answers_that_length_swayed_are_not_used_to_judge_a_matrix_without_it():
    table = Verbose()(seed=0, contexts=200)
    table["procedure"] = np.where(table["prompt"] % 2, "one", "other")
    responses = analysis.read_responses(table, length=("length_a", "length_b"))
    distances = analysis.assess_stability(responses, "model", resamples=100).distances
    assert distances["held_out_skill"].isna().all()
    assert distances["distance_high"].notna().all()
