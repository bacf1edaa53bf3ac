"""Differences between procedures, the badge's directions, coding errors, drift and carry-over."""

import numpy as np
import pandas as pd
import pytest

from analysis import Crowd, analyse_effects, simulate
from analysis.core.selection import select_comparisons
from analysis.effects.backwards import backwards_arms
from analysis.effects.symmetry import cue_directions, lopsided
from tests.effects.studies import (
    EVEN_HANDED,
    arms_of,
    divided_crowd,
    with_resisters,
    with_side_habits,
)

BADGE_STUDY = arms_of("random", "bandwagon")


def alarms(responses):
    selection = select_comparisons(responses)
    backwards = backwards_arms(selection)
    return lopsided(cue_directions(selection), backwards), backwards


def detected(responses):
    tests = analyse_effects(responses).tests
    return tests[(tests["p_adjusted"] < 0.01) & tests["test"].isin(["drift", "carry-over"])]


def test_independent_procedures_differ_with_their_variances_added():
    found = analyse_effects(simulate(arms=BADGE_STUDY))
    position, badge = found.effects.iloc[0], found.effects.iloc[1]
    (difference,) = found.tests.query("test == 'procedures differ'").itertuples()
    assert difference.estimate == pytest.approx(badge["estimate"] - position["estimate"])
    assert difference.se == pytest.approx(np.hypot(badge["se"], position["se"]))


def test_people_who_take_both_procedures_are_their_own_controls():
    responses = with_side_habits(Crowd(), {"random": 100}, seed=0)
    found = analyse_effects(responses.assign(procedure=np.where(responses["trial"] % 2, "a", "b")))
    (difference,) = found.tests.query("test == 'procedures differ'").itertuples()
    assert difference.se < 0.8 * np.hypot(*found.effects["se"])


@pytest.mark.parametrize("arms", [BADGE_STUDY, {"per_question": 300}], ids=["arms", "per question"])
def test_each_direction_recovers_what_following_gives(arms):
    crowd = Crowd("follow")
    popular = crowd.preferences()[np.triu_indices(10, 1)].mean()
    directions = analyse_effects(simulate(crowd, arms=arms, scale=5)).directions
    assert list(directions["badge_on"]) == ["popular", "unpopular"]
    expected = crowd.following * np.array([1 - popular, popular])
    assert list(directions["estimate"]) == pytest.approx(expected, abs=0.015)


def test_two_arms_with_no_control_get_no_directions_and_a_note():
    found = analyse_effects(simulate("lopsided", arms=arms_of("bandwagon")))
    assert found.directions.empty
    assert [note.code for note in found.directions.attrs["notes"]] == ["symmetry_untested"]


@pytest.mark.parametrize("arms", [BADGE_STUDY, {"per_question": 400}], ids=["arms", "per question"])
def test_a_lopsided_badge_is_reported_as_that(arms):
    lopsided, backwards = alarms(simulate("lopsided", arms=arms))
    assert [(note.code, note.about["cue"]) for note in lopsided] == [("lopsided_cue", "bandwagon")]
    assert not backwards


def test_a_badge_that_works_only_on_the_popular_item_is_lopsided_too():
    strong = simulate(Crowd(badge_effect=0.5), arms={"random": 120, "popular_emphasized": 99})
    inert = simulate(Crowd(badge_effect=0), arms={"unpopular_emphasized": 96}, seed=1)
    lopsided, backwards = alarms(pd.concat([strong, inert], ignore_index=True))
    assert ([note.about["procedure"] for note in lopsided], backwards) == (["bandwagon"], [])


@pytest.mark.parametrize("badge_effect", [0, 0.35, 0.6])
@pytest.mark.parametrize("arm", ["popular_right", "popular_emphasized", "unpopular_emphasized"])
def test_an_arm_coded_backwards_is_named_whatever_the_badges_strength(arm, badge_effect):
    responses = simulate(Crowd(badge_effect=badge_effect), backwards=arm, scale=2)
    lopsided, backwards = alarms(responses)
    (sentence,) = backwards
    assert sentence.startswith(f"Arm '{arm}'")
    assert not lopsided


def test_a_reference_coded_backwards_is_not_blamed_on_the_others():
    lopsided, backwards = alarms(simulate(backwards="random"))
    (sentence,) = set(backwards)
    assert sentence.startswith("Procedure 'random' looks coded backwards")
    assert not lopsided


def test_of_two_arms_that_disagree_neither_is_singled_out():
    responses = simulate(arms=arms_of("fixed"), backwards="popular_left")
    assert alarms(responses)[1][0].startswith("Either arm")


@pytest.mark.parametrize("kind", EVEN_HANDED)
def test_even_handed_badges_raise_no_alarm_even_in_large_studies(kind):
    for crowd in (Crowd(kind), Crowd(kind, badge_effect=0.7), divided_crowd(kind)):
        assert alarms(simulate(crowd, arms=BADGE_STUDY, scale=10)) == ([], [])


@pytest.mark.parametrize("arms", [BADGE_STUDY, {"per_question": 200}], ids=["arms", "per question"])
def test_a_badge_that_some_people_resist_is_not_called_lopsided(arms):
    assert alarms(with_resisters(arms, seed=0, scale=5)) == ([], [])


def test_items_that_are_all_alike_raise_no_alarm():
    crowd = Crowd("varied", [0.0] * 10)
    assert sum(any(alarms(simulate(crowd, seed=seed))) for seed in range(20)) <= 1


def test_side_habits_tastes_and_fixed_arms_are_not_taken_for_drift_or_carry_over():
    arms = {arm: 10 * size for arm, size in arms_of("fixed", "bandwagon").items()}
    assert detected(with_side_habits(Crowd("followers"), arms, seed=0)).empty


def test_an_effect_that_starts_halfway_is_drift_of_that_size():
    responses = simulate(Crowd(position_effect=0), arms={"random": 200})
    tired = (responses["trial"] > 24) & (np.random.default_rng(1).random(len(responses)) < 0.15)
    responses.loc[tired, "chosen"] = responses["left"]
    (drift,) = detected(responses).query("test == 'drift'").itertuples()
    assert drift.ci_low < 0.15 < drift.ci_high


# One answer in five is a copy, which changes it unless it would have been a repeat anyway.
@pytest.mark.parametrize(
    ("repeated", "rise"),
    [("the same side", 0.2 * 0.5), ("the badge", 0.2 * 0.45), ("the same item", 0.2 * 0.35)],
)
def test_repeating_the_last_answer_is_carry_over_of_that_kind_and_size(repeated, rise):
    responses = simulate(Crowd(badge_effect=0.1), arms=arms_of("bandwagon"), scale=2)
    left, right, badged, chosen = (
        responses[column].cat.codes.to_numpy().copy()
        for column in ("left", "right", "emphasized", "chosen")
    )
    copies = (responses["trial"] > 1) & (np.random.default_rng(1).random(len(left)) < 0.2)
    for row in np.flatnonzero(copies):
        last, options = row - 1, (left[row], right[row])
        if repeated == "the same side":
            chosen[row] = options[int(chosen[last] == right[last])]
        elif repeated == "the badge":
            chosen[row] = (
                badged[row] if chosen[last] == badged[last] else sum(options) - badged[row]
            )
        elif chosen[last] in options:
            chosen[row] = chosen[last]
    responses["chosen"] = responses["left"].cat.categories[chosen]
    found = detected(responses).set_index("contrast")
    assert found["estimate"].idxmax() == f"choosing {repeated} again"
    assert found["estimate"].max() == pytest.approx(rise, abs=0.02)
