"""Cues that the code has never heard of: with levels, on both options, or as numbers."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import analysis
from tests.effects.studies import pairs, table, winner_stays, with_cue

SHIFTS = {"dim": 0.3, "bright": 1.0}
SWINGS = {level: np.tanh(shift / 2) for level, shift in SHIFTS.items()}


def codes(result):
    return {note.code for note in result.attrs["notes"]}


@pytest.mark.parametrize("items", [6, 150], ids=["within pairs", "model"])
def test_each_level_has_its_swing_and_its_lift_and_the_levels_are_contrasted(items):
    found = analysis.analyse_effects(with_cue("glow", SHIFTS, seed=0, people=400, items=items))
    glow = found.effects.query("cue == 'glow'").set_index("level")
    for level, swing in SWINGS.items():
        assert glow.loc[level, "estimate"] == pytest.approx(swing, abs=0.035)
        assert glow.loc[level, "lift"] == pytest.approx(swing / 2, abs=0.02)
        assert glow.loc[level, "log_odds"] == pytest.approx(SHIFTS[level], abs=0.1)
    (contrast,) = found.tests.query("test == 'levels differ'").itertuples()
    assert contrast.ci_low < SWINGS["dim"] - SWINGS["bright"] < contrast.ci_high
    assert found.effects.query("cue == 'position'")["lift"].isna().all()


def test_with_no_question_that_lacks_the_cue_there_is_no_lift():
    effects = analysis.estimate_effects(with_cue("glow", SHIFTS, seed=0, absent=0))
    assert effects["lift"].isna().all()
    assert effects["estimate"].notna().all()


def test_levels_that_only_meet_each_other_are_measured_against_the_first():
    shifts = {"a": 0.0, "b": 0.5, "c": 1.5}
    found = analysis.analyse_effects(with_cue("stars", shifts, seed=1, people=400, both=True))
    stars = found.effects.query("cue == 'stars'")
    assert stars[["level", "against"]].to_numpy().tolist() == [["b", "a"], ["c", "a"]]
    assert list(stars["estimate"]) == pytest.approx(np.tanh([0.25, 0.75]), abs=0.04)
    (contrast,) = found.tests.query("test == 'levels differ'").itertuples()
    assert contrast.estimate == pytest.approx(np.tanh(0.5), abs=0.04)


def test_the_badge_under_another_name_gives_the_same_numbers():
    responses = analysis.simulate(arms={"per_question": 60})
    renamed = responses.drop(columns="emphasized")
    for side in ("left", "right"):
        renamed[f"cue_halo_{side}"] = np.where(
            responses["emphasized"] == responses[side], "on", None
        )
    numbers = ["estimate", "se", "lift", "pooled", "log_odds", "log_odds_se"]
    pd.testing.assert_frame_equal(
        analysis.estimate_effects(renamed)[numbers], analysis.estimate_effects(responses)[numbers]
    )
    for method in ("stratified", "model"):
        ours, theirs = (
            analysis.debias(each, method, resamples=100) for each in (renamed, responses)
        )
        pd.testing.assert_frame_equal(ours.ranking, theirs.ranking)


@pytest.mark.parametrize("unit", [1, 10_000])
def test_a_numeric_cue_has_an_effect_a_unit_on_any_scale(unit):
    rng = np.random.default_rng(0)
    stars = rng.integers(1, 6, (2, 20_000))
    chose_left = rng.random(20_000) < 0.5 + 0.05 * (stars[0] - stars[1])
    shown = {"cue_stars_left": unit * stars[0], "cue_stars_right": unit * stars[1]}
    effect = analysis.estimate_effects(table(*pairs(5, 20_000, rng), chose_left, **shown)).iloc[0]
    assert (effect["cue"], effect["assigned"]) == ("stars", True)
    assert effect["ci_low"] < 0.1 / unit < effect["ci_high"]
    assert effect["se"] < 0.005 / unit


def test_a_covariate_that_goes_with_the_left_is_not_taken_for_position():
    rng = np.random.default_rng(0)
    extra = rng.normal(0.5, 1, 20_000)
    shown = {"covariate_size_left": extra, "covariate_size_right": 0.0}
    responses = table(*pairs(5, 20_000, rng), rng.random(20_000) < expit(0.4 * extra), **shown)
    found = analysis.analyse_effects(responses)
    position, size = found.effects.itertuples()
    assert position.ci_low < 0 < position.ci_high < position.pooled
    assert found.items["estimate"].abs().max() < 0.04
    assert size.estimate == pytest.approx(
        0.8 * np.mean(expit(0.4 * extra) * expit(-0.4 * extra)), abs=0.02
    )


def test_a_covariate_that_is_fixed_for_each_item_has_no_estimate():
    responses = analysis.simulate(arms={"random": 20})
    for side in ("left", "right"):
        responses[f"covariate_price_{side}"] = responses[side].cat.codes.astype(float) ** 2
    effects = analysis.estimate_effects(responses)
    assert effects["estimate"].isna().tolist() == [False, True]
    assert "fixed_for_item" in codes(effects)


@pytest.mark.parametrize("dropped", [[], ["trial"], ["trial", "participant"]])
def test_a_side_that_follows_the_last_answer_gets_no_causal_figure(dropped):
    responses = winner_stays(seed=0).drop(columns=dropped)
    effects = analysis.estimate_effects(responses)
    assert effects.loc[0, ["estimate", "pooled", "log_odds"]].isna().all()
    assert "reactive_cue" in codes(effects)
    result = analysis.debias(responses, resamples=100)
    assert "reactive_cue" in {note.code for note in result.notes}
    assert result.ranking["score"].notna().all()


def test_a_badge_on_the_last_winner_gets_no_figure_while_position_keeps_its_own():
    responses = winner_stays(seed=1).assign(emphasized=lambda table: table["left"])
    swap = np.random.default_rng(0).random(len(responses)) < 0.5
    responses.loc[swap, ["left", "right"]] = responses.loc[swap, ["right", "left"]].to_numpy()
    effects = analysis.estimate_effects(responses).set_index("cue")
    assert np.isnan(effects.loc["bandwagon", "estimate"])
    assert effects.loc["position", "ci_low"] < 0 < effects.loc["position", "ci_high"]


@pytest.mark.parametrize("by", [["chosen"], ["left", "right", "chosen"], ["left"], ["participant"]])
def test_a_sorted_file_is_not_taken_for_a_cue_that_reacts(by):
    responses = analysis.simulate(analysis.Crowd(position_effect=0.3)).drop(columns="trial")
    assert "reactive_cue" not in codes(analysis.estimate_effects(responses.sort_values(by)))


def test_one_sequence_for_everyone_is_not_taken_for_a_cue_that_reacts():
    rng = np.random.default_rng(0)
    left, right = (np.tile(side, 2000) for side in pairs(6, 12, rng))
    chose_left = rng.random(len(left)) < expit(0.5 + 0.6 * (right - left))
    order = {"participant": np.arange(len(left)) // 12, "trial": np.arange(len(left)) % 12}
    assert "reactive_cue" not in codes(
        analysis.estimate_effects(table(left, right, chose_left, **order))
    )


def test_an_item_against_itself_measures_position(cases):
    effect = analysis.estimate_effects(analysis.read_responses(cases / "self_pairs.csv")).iloc[0]
    assert effect["estimate"] == pytest.approx(-0.5)
    assert effect["ci_high"] < 0


def test_items_that_never_recur_count_where_sides_are_drawn_at_random(cases):
    effect = analysis.estimate_effects(analysis.read_responses(cases / "rare_items.csv")).iloc[0]
    assert effect["estimate"] == pytest.approx(0.2, abs=0.015)


def test_counts_give_what_their_rows_would():
    rows = analysis.simulate(arms={"random": 30})[["left", "right", "chosen"]]
    counts = rows.value_counts().loc[lambda counts: counts > 0].reset_index()
    counted = analysis.analyse_effects(analysis.read_responses(counts, columns={"count": "count"}))
    expanded = analysis.analyse_effects(rows)
    pd.testing.assert_frame_equal(counted.effects, expanded.effects)
    pd.testing.assert_frame_equal(counted.items, expanded.items)


def test_a_procedure_without_the_cue_is_the_reference_whatever_it_is_called():
    responses = analysis.simulate(arms={"random": 10, "per_question": 10})
    responses["procedure"] = responses["procedure"].cat.rename_categories({"random": "plain"})
    assert analysis.assess_stability(responses, "raw", resamples=100).reference == "plain"
