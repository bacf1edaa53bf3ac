import pytest
from statsmodels.stats.power import TTestPower

from analysis import Crowd, InputError, analyse_effects, estimate_effects, plan_sample, simulate
from tests.effects.studies import Prompts, with_cue


def test_a_plan_gives_the_promised_error_and_power_in_simulation():
    plan = plan_sample(0.1, procedures=["fixed"]).iloc[0]
    crowd = Crowd(position_effect=0.1)
    arms = dict.fromkeys(["popular_left", "popular_right"], plan["per_arm"])
    effects = [estimate_effects(simulate(crowd, arms=arms, seed=seed)) for seed in range(100)]
    assert sum(effect.loc[0, "se"] for effect in effects) / 100 == pytest.approx(
        plan["se"], rel=0.05
    )
    assert 70 <= sum(effect.loc[0, "p_value"] < 0.05 for effect in effects) <= 92


def test_a_pilot_is_scaled_as_statsmodels_scales_it():
    pilot = simulate(arms={"random": 50})
    deviation = estimate_effects(pilot).loc[0, "se"] * 50**0.5
    needed = TTestPower().solve_power(0.03 / deviation, alpha=0.01, power=0.9)
    plan = plan_sample(0.03, pilot=pilot, alpha=0.01, power=0.9).iloc[0]
    assert needed <= plan["participants"] < needed + 1


def test_the_cost_covers_attrition_and_the_recruiters_fee():
    plan = plan_sample(0.8, procedures=["bandwagon"], attrition=0.25, pay=1.5, fee=0.4).iloc[0]
    assert plan[["participants", "recruited"]].tolist() == [6, 8]
    assert plan["cost"] == pytest.approx(8 * 1.5 * 1.4)


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"effect": 5}, "0.05 for 5 points"),
        ({"effect": 0}, "not zero"),
        ({"effect": 1e-6, "procedures": ["random"]}, "Give a larger one"),
        ({"power": 80}, "as shares"),
        ({"attrition": 1}, "under 1"),
        ({"fee": 33}, "0.33 for 33%"),
        ({"procedures": ["radnom"]}, "Choose from random"),
        ({"pilot": simulate(arms={"popular_left": 9})}, "one arm only"),
        ({"pilot": simulate(arms={"random": 9}), "items": 20}, "Leave out --items"),
        ({"contrast": ["random", "fxied"]}, "Name two of the procedures"),
    ],
)
def test_a_mistake_names_its_remedy(options, remedy):
    with pytest.raises(InputError, match=remedy):
        plan_sample(**{"effect": 0.05} | options)


def test_a_plan_for_many_items_shows_each_often_enough_to_give_an_estimate():
    plan = plan_sample(0.3, procedures=["random"], items=100, questions=20).iloc[0]
    crowd = Crowd("shift", 100, position_effect=0.3)
    study = simulate(crowd, arms={"random": plan["participants"]}, questions=20)
    assert estimate_effects(study).loc[0, "se"] == pytest.approx(plan["se"], rel=0.3)


def test_fewer_questions_than_the_pilot_asked_give_the_error_of_such_a_study():
    pilot = simulate(arms={"popular_left": 400, "popular_right": 400})
    plan = plan_sample(0.05, pilot=pilot, questions=8).iloc[0]
    arms = dict.fromkeys(["popular_left", "popular_right"], plan["per_arm"])
    study = simulate(arms=arms, questions=8, seed=1)
    assert estimate_effects(study).loc[0, "se"] == pytest.approx(plan["se"], rel=0.08)


def test_a_contrast_of_two_levels_has_the_error_that_such_a_study_gives():
    shifts = {"few": 0.2, "many": 0.4}
    pilot = with_cue("votes", shifts, seed=0)
    for plan in (
        plan_sample(0.05, pilot=pilot, contrast=["few", "many"]).iloc[0],
        plan_sample(0.05, contrast="levels", questions=40).iloc[0],
    ):
        tests = analyse_effects(
            with_cue("votes", shifts, seed=1, people=plan["participants"])
        ).tests
        assert tests.query("test == 'levels differ'")["se"].item() == pytest.approx(
            plan["se"], rel=0.12
        )


def test_a_contrast_of_two_procedures_has_the_error_that_such_a_study_gives():
    plan = plan_sample(0.05, contrast=["random", "fixed"]).iloc[0]
    arms = dict.fromkeys(["random", "popular_left", "popular_right"], plan["per_arm"])
    tests = analyse_effects(simulate(arms=arms)).tests
    assert tests.query("test == 'procedures differ'")["se"].item() == pytest.approx(
        plan["se"], rel=0.1
    )


def test_more_people_cannot_make_up_for_too_few_contexts():
    with pytest.raises(InputError, match="Add contexts"):
        plan_sample(0.02, pilot=Prompts(contexts=6, people=80, by_context=1.2)(seed=0))
