"""The model against known truths. benchmarks/debiasing_accuracy.py has the long versions."""

from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import analysis
from analysis.simulation.scenarios import Badged, Tournament

BADGED_ARMS = {"popular_emphasized": 99, "unpopular_emphasized": 96}


class Measured(NamedTuple):
    error: float
    coverage: float
    width: float


@cache
def measured(scenario, studies, method="model"):
    rows = []
    for study in map(scenario, range(studies)):
        result = analysis.debias(study.cued, method, resamples=200)
        if result.intervals:
            low, high = map(study.misses, result.intervals["cued"])
        else:
            ranking = result.ranking.set_index("item")
            low, high = (ranking[end] - study.scores for end in ("ci_low", "ci_high"))
        error = np.abs(study.misses(result.matrices["cued"])).mean()
        rows.append((error, np.mean((low <= 0) & (high >= 0)), np.mean(high - low)))
    return Measured(*np.mean(rows, axis=0))


def scores_covered(scenario, studies):
    covered = []
    for study in map(scenario, range(studies)):
        ranking = analysis.debias(study.cued, resamples=200).ranking.set_index("item")
        covered += list(study.scores[ranking.index].between(ranking["ci_low"], ranking["ci_high"]))
    return np.mean(covered)


def test_it_beats_stratifying_and_its_intervals_cover():
    crowds = [Badged(kind, "sushi") for kind in ("shift", "follow", "varied", "followers")]
    model, stratified = (
        np.array([measured(crowd, 3, method) for crowd in crowds])
        for method in ("model", "stratified")
    )
    assert stratified[:, 0].mean() / model[:, 0].mean() > 1.7
    assert model[:, 1].mean() > 0.92
    assert (model[:, 0] < 1.1 * stratified[:, 0]).all()
    assert model[:, 2].mean() < 0.13


# The limits lie between what the model gives and what it gives without the part that is named.
HARD_CASES = {
    "ten answers each": (Badged(each=10), 3, 0.027),
    "three answers each": (Badged(each=3), 3, 0.027),
    "one answer each": (Badged(each=1, ids=False), 3, 0.03),
    "doubt where ids are missing": (Badged("shift", ids=False), 6, 0.027),
    "habits in few answers": (Badged("followers", each=10), 3, 0.025),
    "habits that slip": (Badged("followers", position_following=0.05), 3, 0.03),
    "habits against the cue": (Badged(contrarians=0.15), 3, 0.03),
    "two cues followed": (Badged(position_following=0.3), 3, 0.035),
    "the luck of following": (Badged("follow", "sushi"), 3, 0.0249),
    "people's own shifts": (Badged("varied", "sushi"), 3, 0.017),
    "3 items": (Badged(items=3), 3, 0.035),
    "items that a person seldom meets twice": (Badged(items=300, each=3, answers=6000), 1, 0.125),
    "41 items": (Badged(items=41), 3, 0.045),
    "distrust of unknown tastes": (Badged("followers", items=300, each=100, answers=6000), 1, 0.1),
    "strengths": (Badged(item_strength=0.65), 3, 0.032),
    "variances and correlations of taste": (Badged("shift", "divisive"), 3, 0.0257),
    "scales": (Badged("shift", "divisive", each=1, ids=False), 6, 0.04),
    "tastes far from normal": (Badged("shift", "camps"), 3, 0.031),
    "design effects": (Badged("followers", "close"), 3, 0.03),
    "asymmetry": (Badged("lopsided", "sushi", per_question=True), 3, 0.03),
    "asymmetry among many items": (Badged("lopsided", "sushi", 30, per_question=True), 2, 0.05),
    "lapses": (Badged("shift", careless=(0, 0.2), answers=20_000), 2, 0.017),
    "a narrow prior for few answers": (Tournament(7, 55, spread=0.6, people=55), 30, 0.1075),
    "strengths of four items": (Badged(items=4, each=12, item_strength=0.65), 4, 0.022),
    "following that differs by person": (Badged(following_by="person"), 3, 0.03),
    "a cue that puts people off": (Badged(item_strength=0.65, strength_offset=1.5), 2, 0.035),
    "a cue that helps and hurts": (Badged(item_strength=0.65, strength_offset=0.65), 3, 0.03),
    "one baseline": (Tournament(30, 1500, baseline=True, spread=1), 3, 0.065),
    "trends": (Tournament(reach=3), 3, 0.03),
    "quality that goes with a covariate": (Tournament(100, 1500, spread=1, verbosity=1.5), 3, 0.05),
}


@pytest.mark.parametrize("case", HARD_CASES)
def test_it_is_accurate_and_covers_on_hard_crowds_and_designs(case):
    scenario, studies, error = HARD_CASES[case]
    found = measured(scenario, studies)
    assert found.error < error
    assert found.coverage > 0.88


def test_following_is_found_in_full_even_among_many_items():
    for scenario, studies, least in (
        (Badged("follow", "sushi"), 3, 0.95),
        (Badged(items=200), 1, 0.7),
    ):
        found = pd.concat(
            analysis.debias(scenario(seed).cued).mechanisms for seed in range(studies)
        )
        assert found["following"].sum() > least * found["effect"].sum()


def test_one_more_answer_a_person_changes_little():
    table = Badged(each=12, answers=4800)(0).cued
    results = [analysis.debias(table[table["trial"] <= most]) for most in range(8, 13)]
    matrices = np.array([each.matrices["cued"].sort_index().sort_index(axis=1) for each in results])
    assert np.abs(np.diff(matrices, axis=0)).mean(axis=(1, 2)).max() < 0.02


@pytest.mark.parametrize(("kind", "following"), [("shift", 0), ("follow", 0.3451)])
def test_it_tells_shift_from_following(kind, following):
    found = analysis.debias(analysis.simulate(kind, arms=BADGED_ARMS)).mechanisms.squeeze()
    assert found["following_low"] <= following <= found["following_high"]
    assert found["following_high"] - found["following_low"] < 0.12
    assert found["effect"] == pytest.approx(0.3451, abs=0.03)
    assert found["evidence"] == "participants"


def test_pooled_counts_leave_the_mechanism_open():
    found = analysis.debias(Badged(ids=False)(0).cued).mechanisms.squeeze()
    assert found["following_high"] - found["following_low"] > 0.6 * found["effect"]
    assert found["evidence"] == "counts"


def test_a_cue_that_repels_is_removed_too():
    table = analysis.simulate("follow", arms=BADGED_ARMS)
    moved = table.assign(
        emphasized=table["left"].where(table["left"] != table["emphasized"], table["right"])
    )
    drawn, repelled = (analysis.debias(each) for each in (table, moved))
    assert repelled.mechanisms["following"][0] == pytest.approx(
        -drawn.mechanisms["following"][0], abs=0.005
    )
    # The strengths now belong to the other item of each pair, so the two differ a little.
    gaps = repelled.matrices["bandwagon"] - drawn.matrices["bandwagon"]
    assert gaps.abs().to_numpy().mean() < 0.008


def test_it_says_when_it_assumed_symmetry():
    for arms, assumed in ((BADGED_ARMS, True), ({"per_question": 200}, False)):
        notes = analysis.debias(analysis.simulate(arms=arms, scale=0.1)).notes
        assert any(note.code == "symmetry_assumed" for note in notes) == assumed


def test_a_cycle_of_preferences_survives(counted):
    cycle = [("rock", "scissors"), ("scissors", "paper"), ("paper", "rock")]
    table = counted(*[(a, b, 400, 100) for a, b in cycle], *[(b, a, 100, 400) for a, b in cycle])
    matrix = analysis.debias(table).matrices["all"]
    assert [matrix.loc[pair] for pair in cycle] == pytest.approx([0.8] * 3, abs=0.02)


def test_with_enough_uncued_answers_any_asymmetry_is_left_out():
    rng, names = np.random.default_rng(0), list("abcde")
    rows = []
    for first, second in combinations(range(5), 2):
        truth, lean = 0.5 + 0.04 * (second - first), rng.uniform(-0.1, 0.1)
        for badged, chance in (
            (None, truth),
            (first, truth + lean + 0.15),
            (second, truth + lean - 0.15),
        ):
            for left, right, wins in ((first, second, chance), (second, first, 1 - chance)):
                badge = None if badged is None else names[badged]
                rows.append(
                    (names[left], names[right], badge, round(1e5 * wins), round(1e5 * (1 - wins)))
                )
    table = pd.DataFrame(rows, columns=["left", "right", "emphasized", "left_wins", "right_wins"])
    matrix = analysis.debias(analysis.read_responses(table)).matrices["all"].loc[names, names]
    assert matrix.to_numpy() == pytest.approx(
        0.5 + 0.04 * -np.subtract.outer(range(5), range(5)), abs=0.005
    )


def test_people_who_follow_the_larger_number_are_removed():
    study, rng = Badged()(0), np.random.default_rng(0)
    table = study.cued
    fewer, more = np.sort(rng.lognormal(4, 1.3, (2, len(table))), axis=0)
    on_left = table["emphasized"] == table["left"]
    table = table.drop(columns="emphasized").assign(
        cue_votes_left=np.where(on_left, more, fewer),
        cue_votes_right=np.where(on_left, fewer, more),
    )
    assert np.abs(study.misses(analysis.debias(table).matrices["cued"])).mean() < 0.035


def test_following_that_differs_by_item_is_mostly_removed():
    scenario = Badged(following_by="item")
    assert measured(scenario, 3).error < 0.4 * measured(scenario, 3, "stratified").error
    assert measured(scenario, 3).error < 0.033


def test_the_second_round_changes_little_where_it_begins(monkeypatch):
    table, matrices = Badged(item_strength=0.15)(0).cued, []
    for threshold in (0, np.inf):
        monkeypatch.setattr("analysis.debiasing.model.UNEVEN", threshold)
        matrices.append(analysis.debias(table, resamples=100).matrices["cued"].to_numpy())
    assert 0 < np.abs(np.subtract(*matrices)).mean() < 0.006


def test_two_judges_with_long_sessions_show_how_the_cue_acts():
    study = Badged(each=1500, answers=3000, per_question=True)
    found = pd.concat(analysis.debias(study(seed).cued).mechanisms for seed in range(3))
    assert found["following_low"].mean() > 0.15


def test_a_fifth_of_a_real_file_with_five_contexts_predicts_the_rest(real_data):
    table = analysis.read_responses(real_data / "pwcmp" / "tone_mapping.csv")
    rng, errors = np.random.default_rng(0), []
    for _ in range(20):
        fitted = rng.permutation(len(table)) < len(table) / 5
        chances = analysis.debias(table[fitted], resamples=100).matrices["all"].stack()
        rest = table[~fitted]
        predicted = chances.loc[list(zip(rest["left"], rest["right"], strict=True))]
        errors += list(predicted.to_numpy() - (rest["chosen"] == rest["left"]))
    # choix 0.4.1, with the best penalty in hindsight, has a skill of 0.228 on the same splits.
    assert 1 - np.mean(np.square(errors)) / 0.25 > 0.228 - 0.01


def test_strengths_that_the_data_cannot_show_widen_the_intervals_within_bounds(counted):
    # With one baseline and two rivals, a strength for the baseline looks like a utility.
    displays = [
        (*sides, *wins, badge)
        for rival in "bc"
        for sides in (("a", rival), (rival, "a"))
        for badge, wins in zip(sides, ((700, 300), (300, 700)), strict=True)
    ]
    low, high = analysis.debias(counted(*displays)).intervals["all"]
    assert (high - low).loc["a", "c"] > 0.06
    assert (high - low).loc["b", "c"] < 0.125


def test_a_sparse_design_of_many_items_is_ranked():
    assert 0.9 < scores_covered(Tournament(items=400, answers=20_000, spread=1, taste=1), 1) < 0.99


@pytest.mark.parametrize(("contexts", "people"), [(5, 18), (30, 8)])
def test_scores_hold_for_new_people_and_contexts(contexts, people):
    scenario = Tournament(8, 2000, spread=0.7, people=people, taste=0.4, contexts=contexts)
    assert 0.89 < scores_covered(scenario, 15) < 1


def test_verbose_but_worse_items_come_out_in_their_true_order():
    study = Tournament(items=6, answers=30_000, spread=0.7, verbosity=1.5)(1)
    ranking = analysis.debias(study.cued).ranking.set_index("item")
    assert ranking["score"].sort_index().to_numpy() == pytest.approx(study.scores, abs=0.02)
    assert ranking["unadjusted_score"].corr(study.scores) < -0.9


def test_a_covariate_that_each_item_always_has_is_left_in_with_a_warning():
    table = Tournament(items=6, answers=600)(0).cued
    lengths = {
        f"covariate_length_{side}": table[side].cat.codes ** 2 * 1.0 for side in ("left", "right")
    }
    result = analysis.debias(table.assign(**lengths))
    assert [note.level for note in result.notes if note.code == "not_removed"] == ["warning"]
    pd.testing.assert_frame_equal(result.matrices["cued"], analysis.debias(table).matrices["cued"])


def test_each_procedure_is_fitted_on_its_own_data_whatever_the_seed():
    table = analysis.simulate("follow", scale=0.4)
    together = analysis.debias(table).matrices["bandwagon"]
    alone = analysis.debias(table[table["procedure"] == "bandwagon"], seed=1).matrices["bandwagon"]
    np.testing.assert_allclose(alone.loc[together.index, together.index], together, atol=1e-6)
