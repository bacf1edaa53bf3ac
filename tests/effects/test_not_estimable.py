"""What cannot be estimated gets no number and a note with the cause; the rest is still given."""

import numpy as np
import pandas as pd
import pytest

from analysis import Crowd, analyse_effects, estimate_effects, read_responses, simulate

NUMBERS = ["estimate", "ci_low", "ci_high", "log_odds", "log_odds_se"]


def notes(table):
    return {note.code: note for note in table.attrs["notes"]}


@pytest.mark.parametrize("items", [2, 10, 200])
@pytest.mark.parametrize("arm", ["popular_left", "unpopular_emphasized"])
def test_one_arm_gives_the_pooled_figure_and_no_estimate(arm, items):
    found = analyse_effects(simulate(Crowd("shift", items), arms={"random": 30, arm: 30}))
    control, lone = found.effects.iloc[0], found.effects.iloc[1]
    assert lone[NUMBERS].isna().all()
    assert np.isfinite(lone["pooled"])
    assert control[NUMBERS].notna().all()
    assert "follows_order" in notes(found.effects)
    own = found.items[(found.items["procedure"] != "random") & (found.items["cue"] == lone["cue"])]
    assert own["estimate"].isna().all()


def test_one_stray_answer_does_not_stand_in_for_the_missing_arm():
    responses = simulate(arms={"popular_left": 50})
    responses.loc[0, ["left", "right"]] = responses.loc[0, ["right", "left"]].tolist()
    effects = estimate_effects(responses)
    assert effects.loc[0, NUMBERS].isna().all()
    assert "follows_order" in notes(effects)


@pytest.mark.parametrize("arms", [{"random": 2}, {"popular_left": 1, "popular_right": 50}])
def test_too_few_participants_get_no_interval(arms):
    effects = estimate_effects(simulate(arms=arms, questions=90))
    assert np.isfinite(effects.loc[0, "estimate"])
    assert effects.loc[0, ["ci_low", "ci_high", "p_value", "log_odds_se"]].isna().all()
    assert "few_participants" in notes(effects)


def test_a_cue_that_always_wins_has_an_effect_of_one_and_no_log_odds(from_counts):
    responses = read_responses(from_counts(("a", "b", 9, 0), ("b", "a", 7, 0)), sides=True)
    effects = estimate_effects(responses)
    assert effects.loc[0, "estimate"] == pytest.approx(1)
    assert effects.loc[0, NUMBERS[1:]].isna().all()
    assert "infinite_log_odds" in notes(effects)


def test_items_at_fault_are_named_and_the_rest_still_gives_the_log_odds(from_counts):
    sound = [("a", "b", 6, 4), ("b", "a", 7, 3), ("c", "d", 5, 3), ("d", "c", 4, 4)]
    effects = estimate_effects(from_counts(*sound, ("top", "a", 5, 0), ("a", "top", 0, 5)))
    expected = estimate_effects(from_counts(*sound))
    assert effects.loc[0, "log_odds"] == pytest.approx(expected.loc[0, "log_odds"])
    assert "'top' never loses" in notes(effects)["graph_faults"]
    assert "disconnected" in notes(effects)["graph_faults"]


def test_a_badge_that_is_always_left_is_not_also_counted_as_position(from_counts):
    responses = from_counts(("a", "b", 16, 4), ("b", "a", 12, 8))
    effects = estimate_effects(responses.assign(emphasized=responses["left"])).set_index("cue")
    assert effects.loc["bandwagon", "estimate"] == pytest.approx(0.4)
    assert effects.loc["position", NUMBERS].isna().all()
    assert "inseparable" in notes(effects)


def test_a_badge_that_is_mostly_left_is_told_apart_from_position():
    responses = simulate(Crowd(position_effect=0.3, badge_effect=0), arms={"per_question": 300})
    keep = (responses["emphasized"] == responses["left"]) | (np.arange(len(responses)) % 5 == 0)
    badge = estimate_effects(responses[keep]).iloc[0]
    assert badge["pooled"] > 0.15
    assert badge["ci_low"] < 0 < badge["ci_high"]


def test_an_item_seen_on_one_side_only_is_named(from_counts):
    found = analyse_effects(from_counts(("a", "b", 16, 4), ("b", "a", 12, 8), ("a", "c", 3, 2)))
    assert pd.isna(found.items.set_index("item").loc["c", "estimate"])
    assert notes(found.items)["item_no_estimate"].about["items"] == ["c"]


def test_items_that_hardly_recur_get_the_pooled_interval_and_no_estimate():
    responses = simulate(Crowd("shift", 280, position_effect=0.2), arms={"random": 42}, questions=8)
    effects = estimate_effects(responses)
    assert effects.loc[0, NUMBERS].isna().all()
    assert effects.loc[0, "pooled_ci_low"] < 0.2 < effects.loc[0, "pooled_ci_high"]
    assert "rare_items" in notes(effects)


def with_items_shown_once(core):
    """As many rows again, in which an item that is never shown again loses on the left."""
    core = core[["left", "right", "chosen"]].astype(str)
    tail = core.assign(left=[f"once{row}" for row in range(len(core))], chosen=core["right"])
    return estimate_effects(core), estimate_effects(pd.concat([core, tail], ignore_index=True))


def test_items_shown_once_count_in_full_where_the_others_show_random_sides():
    core = simulate(Crowd("shift", 60, position_effect=0.2), arms={"random": 20})
    alone, effects = with_items_shown_once(core)
    assert effects.loc[0, "estimate"] == pytest.approx((alone.loc[0, "estimate"] - 1) / 2)
    assert "taken_as_random" in notes(effects)


def test_items_shown_once_are_left_out_where_sides_follow_the_items():
    core = simulate(Crowd(position_effect=0.2), arms={"popular_left": 18, "popular_right": 2})
    alone, effects = with_items_shown_once(core)
    assert effects.loc[0, "estimate"] == pytest.approx(alone.loc[0, "estimate"], abs=0.01)
    assert "960 of 1,920" in notes(effects)["comparisons_left_out"]
