import numpy as np
import pandas as pd
import pytest

import analysis
from analysis.simulation.scenarios import Tournament

METHODS = ["stratified", "model"]


def verdicts(table, methods=METHODS, **options):
    distances = analysis.assess_stability(table, methods, **options).distances
    return distances.set_index(["method", "procedure"])


def test_distance_and_held_out_fit_match_a_hand_calculation(counted):
    table = pd.concat(
        [
            counted(("a", "b", 8, 2), ("b", "c", 6, 4)).assign(procedure="random"),
            counted(("a", "b", 5, 5), ("b", "c", 7, 3), ("a", "c", 1, 1)).assign(procedure="other"),
        ],
        ignore_index=True,
    )
    row = verdicts(table, "raw").loc["raw", "other"]
    assert row["pairs"] == 2
    assert row["distance"] == pytest.approx((0.3 + 0.1) / 2)
    assert row["held_out_brier"] == pytest.approx((10 * 0.25 + 6 * 0.09 + 4 * 0.49) / 20)


def test_with_no_cue_distances_match_their_floor_and_p_values_are_uniform():
    crowd = analysis.Crowd(position_effect=0, badge_effect=0)
    table = pd.concat(
        verdicts(
            analysis.simulate(crowd, scale=0.4, questions=20, seed=seed), resamples=200, seed=seed
        )
        for seed in range(30)
    )
    for _, rows in table.groupby("method"):
        assert rows["distance"].mean() == pytest.approx(rows["noise_floor"].mean(), rel=0.08)
        assert rows["p_value"].mean() == pytest.approx(0.5, abs=0.1)
        assert (rows["p_value"] <= 0.05).mean() <= 0.11


def test_following_makes_stratifying_unstable_but_not_the_model():
    table = verdicts(analysis.simulate("follow", scale=3))
    assert table.loc[("stratified", "bandwagon"), "outcome"] == "differ"
    assert table.loc[("model", "bandwagon"), "outcome"] == "not detected"
    assert 0.01 < table.loc[("model", "bandwagon"), "detectable"] < 0.04


@pytest.mark.parametrize(
    ("study", "cause"),
    [
        ({"crowd": "lopsided"}, "lopsided"),
        ({"backwards": "unpopular_emphasized"}, "coded backwards"),
    ],
)
def test_the_verdict_names_the_cause(study, cause):
    table = verdicts(analysis.simulate(**study), "stratified")
    assert cause in table.loc[("stratified", "bandwagon"), "verdict"]
    assert cause not in table.loc[("stratified", "fixed"), "verdict"]


def test_results_do_not_change_with_row_order_or_item_names():
    table = analysis.simulate("varied", scale=0.3)
    renamed = analysis.simulate("varied", scale=0.3, names=[*"zyxwvuト", "007", "NA", "left"])
    shuffled = renamed.sample(frac=1, random_state=0)
    ours, theirs = (verdicts(each, [*METHODS, "pr"]) for each in (table, shuffled))
    numbers = ["distance", "noise_floor", "p_value", "held_out_brier"]
    np.testing.assert_allclose(ours[numbers], theirs[numbers], atol=1e-7)


def test_one_procedure_has_nothing_to_be_compared_with():
    result = analysis.assess_stability(analysis.simulate(arms={"random": 10}), "raw")
    assert result.distances.empty
    assert any("only one" in note for note in result.notes)


def test_an_unknown_reference_is_refused_with_the_choices():
    with pytest.raises(analysis.InputError, match="random, fixed, bandwagon"):
        analysis.assess_stability(analysis.simulate(scale=0.1), reference="control")


@pytest.mark.parametrize("ties", [0, 0.4])
def test_floors_are_right_with_one_answer_a_display(ties):
    table = Tournament(items=80, answers=6320, spread=1, people=100, taste=0.7)(0).responses
    tied = np.random.default_rng(0).random(len(table)) < ties
    rows = verdicts(
        table.assign(chosen=table["chosen"].mask(tied), tie=tied), ["raw", "stratified"]
    )
    assert rows["noise_floor"].tolist() == pytest.approx(rows["distance"].tolist(), rel=0.08)
    assert (rows["outcome"] == "not detected").all()


@pytest.mark.parametrize("items", [10, 200])
def test_the_bound_holds_a_true_distance_and_is_not_far_above_it(items):
    for seed in range(3):
        table, true = Tournament(items, 3000, spread=1, taste=0.5)(seed).with_other_tastes(seed)
        table = table[table["procedure"] != "random"]
        row = verdicts(table, "model", reference="cued", resamples=200).iloc[0]
        assert true <= row["distance_high"] < 1.5 * true + 1.5 * row["noise_floor"]


def test_items_that_do_not_differ_are_stable_to_within_a_useful_bound():
    same = Tournament(20, 2000, spread=0)
    rows = pd.concat(
        verdicts(same(seed).responses, "model", resamples=200) for seed in range(16, 36)
    )
    assert (rows["p_value"] <= 0.05).sum() <= 2
    assert rows["distance_high"].mean() < 0.08


def test_estimates_that_agree_by_luck_do_not_give_a_bound_of_zero(counted):
    half = counted(("a", "b", 30, 20), ("b", "a", 20, 30))
    table = pd.concat([half.assign(procedure=name) for name in ("random", "other")])
    row = verdicts(table.reset_index(drop=True), "model").iloc[0]
    assert row["distance"] == pytest.approx(0, abs=1e-6)
    assert row["distance_high"] > row["noise_floor"]
