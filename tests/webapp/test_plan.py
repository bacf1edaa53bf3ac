import math
from collections import Counter
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webapp.design import plan as plans
from webapp.design.loading import SUSHI, load_study
from webapp.design.questions import as_questions
from webapp.design.study import Arm, Item

HOSTED = load_study(SUSHI)
STUDY = HOSTED.study
RANK = {item.id: rank for rank, item in enumerate(STUDY.items)}


def changed(**changes):
    return type(STUDY).model_validate(STUDY.model_dump() | changes)


def draw_plan(study, arm, random):
    hosted = replace(HOSTED, study=study)
    return as_questions(hosted, plans.draw_plan(hosted, arm, random), "en")


def comparisons(arm, study=STUDY, people=100):
    plans = (draw_plan(study, arm, Random(seed)) for seed in range(people))
    return [trial for plan in plans for trial in plan if trial["kind"] == "comparison"]


def popular(trial):
    return min(trial["left"], trial["right"], key=RANK.get)


@pytest.mark.parametrize(
    ("name", "on_the_left", "emphasized"),
    [
        ("random", 0.5, {None}),
        ("popular_left", 1, {None}),
        ("popular_right", 0, {None}),
        ("popular_emphasized", 0.5, {True}),
        ("unpopular_emphasized", 0.5, {False}),
    ],
)
def test_each_of_the_papers_arms_shows_what_it_should(name, on_the_left, emphasized):
    shown = comparisons(next(arm for arm in STUDY.arms if arm.name == name))
    assert len(shown) == 4800
    share = sum(trial["left"] == popular(trial) for trial in shown) / len(shown)
    assert share == pytest.approx(on_the_left, abs=0.03 if on_the_left == 0.5 else 0)
    assert {t["emphasized"] and t["emphasized"] == popular(t) for t in shown} == emphasized


def test_a_badge_drawn_per_question_is_independent_of_side_and_popularity():
    shown = comparisons(Arm(procedure="p", name="a", cues={"bandwagon": {"absent_share": 0.25}}))
    badged = [trial for trial in shown if trial["emphasized"]]
    assert len(badged) == 3600
    cells = Counter((t["emphasized"] == t["left"], t["emphasized"] == popular(t)) for t in badged)
    assert list(cells.values()) == pytest.approx([900] * 4, abs=90)


def test_one_check_asks_for_each_side_in_either_order():
    plans = [draw_plan(STUDY, STUDY.arms[3], Random(seed)) for seed in range(20)]
    checks = {
        tuple((t["trial"], t["instructed"], t["emphasized"]) for t in plan if t["instructed"])
        for plan in plans
    }
    assert checks == {
        ((17, "left", None), (34, "right", None)),
        ((17, "right", None), (34, "left", None)),
    }


def test_the_papers_own_choices_can_be_restored():
    study = changed(attention_checks=["right", "right"], repeat_pairs="freely")
    plan = draw_plan(study, study.arms[0], Random(0))
    assert [trial["instructed"] for trial in plan if trial["instructed"]] == ["right", "right"]
    assert len({frozenset((t["left"], t["right"])) for t in plan if not t["instructed"]}) < 40


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(2, 12), st.integers(1, 80), st.integers(0, 6), st.integers())
def test_every_pair_appears_once_before_any_repeats(items, count, checks, seed):
    study = changed(
        items=[Item(id=str(number), label="x") for number in range(items)],
        questions=count + checks,
        attention_checks=["left"] * checks,
    )
    plan = draw_plan(study, study.arms[0], Random(seed))
    assert [trial["trial"] for trial in plan] == list(range(1, count + checks + 1))
    pairs = [frozenset((t["left"], t["right"])) for t in plan if t["kind"] == "comparison"]
    assert [len(pair) for pair in pairs] == [2] * count
    total = math.comb(items, 2)
    rounds = [pairs[start : start + total] for start in range(0, count, total)]
    assert all(len(set(each)) == len(each) for each in rounds)
