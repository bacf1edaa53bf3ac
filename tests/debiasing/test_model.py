"""The model against known truths. benchmarks/debiasing_accuracy.py has the long versions."""

import numpy as np
import pytest

import analysis
from analysis.simulation.studies import item_names
from benchmarks.crowds import BANDWAGON_ARMS, SYMMETRIC, Camps, divisive, score


def average(crowd, studies, columns=None, **design):
    """Mean error of `stratified` and of `model`, and the latter's coverage."""
    truth, rows = crowd.preferences(), []
    for seed in range(studies):
        table = analysis.simulate(crowd, seed=seed, **{"arms": BANDWAGON_ARMS} | design)
        table = table.drop(columns=columns or [])
        procedure = table["procedure"].iloc[0]
        stratified, model = (score(table, m, truth, procedure) for m in ("stratified", "model"))
        rows.append((stratified.error, model.error, model.coverage))
    return np.mean(rows, axis=0)


def test_it_beats_stratifying_and_its_intervals_cover():
    results = np.array([average(analysis.Crowd(kind), 3) for kind in SYMMETRIC])
    stratified, model, coverage = results.mean(axis=0)
    assert stratified / model > 1.5
    assert coverage > 0.9
    assert (results[:, 1] < 1.1 * results[:, 0]).all()


@pytest.mark.parametrize("crowd", [divisive("shift"), Camps("shift")], ids=["divisive", "camps"])
def test_divisive_items_are_not_mistaken_for_following(crowd):
    stratified, model, _ = average(crowd, 1, scale=4)
    assert model < stratified


def test_pooled_counts_alone_do_not_over_correct_either():
    stratified, model, _ = average(divisive("shift"), 5, ["participant", "trial"], scale=10)
    assert model < stratified


@pytest.mark.parametrize(("kind", "following"), [("shift", 0), ("follow", 0.3451)])
def test_it_tells_shift_from_following(kind, following):
    table = analysis.simulate(kind, arms=BANDWAGON_ARMS)
    found = analysis.debias(table).mechanisms.iloc[0]
    assert found["following_low"] <= following <= found["following_high"]
    assert found["following_high"] - found["following_low"] < 0.12
    assert found["effect"] == pytest.approx(0.3451, abs=0.03)


def test_a_cue_that_repels_is_removed_too():
    table = analysis.simulate("follow", arms=BANDWAGON_ARMS)
    moved = table.assign(
        emphasized=table["left"].where(table["left"] != table["emphasized"], table["right"])
    )
    drawn, repelled = (analysis.debias(each) for each in (table, moved))
    assert repelled.mechanisms["following"][0] == pytest.approx(-drawn.mechanisms["following"][0])
    np.testing.assert_allclose(
        repelled.matrices["bandwagon"], drawn.matrices["bandwagon"], atol=1e-4
    )


def test_unbadged_questions_correct_a_lopsided_badge():
    stratified, model, _ = average(analysis.Crowd("lopsided"), 2, arms={"per_question": 200})
    assert model < 0.04 < stratified


def test_it_says_when_it_assumed_symmetry():
    notes = analysis.debias(analysis.simulate(arms=BANDWAGON_ARMS, scale=0.1)).notes
    assert any("assume symmetry" in note for note in notes)


def test_a_cycle_of_preferences_survives(counted):
    cycle = [("rock", "scissors"), ("scissors", "paper"), ("paper", "rock")]
    table = counted(*[(a, b, 400, 100) for a, b in cycle], *[(b, a, 100, 400) for a, b in cycle])
    matrix = analysis.debias(table).matrices["all"]
    assert [matrix.loc[pair] for pair in cycle] == pytest.approx([0.8] * 3, abs=0.02)


def test_a_sparse_design_of_many_items_is_ranked():
    crowd = analysis.Crowd(items=400, position_effect=0.2)
    result = analysis.debias(analysis.simulate(crowd, arms={"random": 600}), resamples=200)
    ranking = result.ranking.set_index("item").loc[item_names(400)]
    truth = (crowd.preferences().sum(axis=1) - 0.5) / 399
    assert np.corrcoef(ranking["score"], truth)[0, 1] > 0.9
    assert 0.9 < np.mean((ranking["ci_low"] <= truth) & (truth <= ranking["ci_high"])) < 0.99


def test_each_procedure_is_fitted_on_its_own_data():
    table = analysis.simulate("follow", scale=0.4)
    together = analysis.debias(table).matrices["bandwagon"]
    alone = analysis.debias(table[table["procedure"] == "bandwagon"]).matrices["bandwagon"]
    np.testing.assert_allclose(alone.loc[together.index, together.index], together, atol=1e-6)


def test_items_that_hardly_differ_are_not_driven_apart():
    crowd = analysis.Crowd("followers", np.linspace(0.05, -0.05, 10))
    stratified, model, _ = average(crowd, 6)
    assert model < stratified
