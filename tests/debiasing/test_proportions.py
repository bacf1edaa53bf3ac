import numpy as np
import pytest

import analysis


def test_stratifying_weights_unequal_strata_equally(counted):
    # a wins 24 of 30 on the left and 4 of 10 on the right: (0.8 + 0.4) / 2, against 28 of 40 raw.
    table = counted(("a", "b", 24, 6), ("b", "a", 6, 4))
    assert analysis.debias(table, "stratified").matrices["all"].loc["a", "b"] == pytest.approx(0.6)
    assert analysis.debias(table, "raw").matrices["all"].loc["a", "b"] == pytest.approx(0.7)


def test_the_badge_is_the_stratum_where_there_is_one(counted):
    # a wins 9 + 18 of 30 with the badge, and 3 of 10 against it.
    table = counted(("a", "b", 9, 1, "a"), ("b", "a", 2, 18, "a"), ("a", "b", 3, 7, "b"))
    assert analysis.debias(table, "stratified").matrices["all"].loc["a", "b"] == pytest.approx(0.6)


def test_unbadged_questions_are_a_stratum_of_their_overall_share(counted):
    table = counted(("a", "b", 27, 3, "a"), ("a", "b", 3, 7, "b"), ("a", "b", 28, 12))
    expected = 0.25 * 0.9 + 0.25 * 0.3 + 0.5 * 0.7
    matrix = analysis.debias(table, "stratified").matrices["all"]
    assert matrix.loc["a", "b"] == pytest.approx(expected)


def test_a_pair_with_an_empty_stratum_is_named_and_the_rest_reported(counted):
    result = analysis.debias(
        counted(("a", "b", 6, 4), ("b", "a", 4, 6), ("a", "c", 7, 3)), "stratified"
    )
    assert np.isnan(result.matrices["all"].loc["a", "c"])
    assert result.matrices["all"].loc["a", "b"] == pytest.approx(0.6)
    assert any("empty stratum" in note and "a against c" in note for note in result.notes)


def test_a_tie_counts_half(counted):
    table = counted(("a", "b", 6, 4)).assign(tie=False)
    table.loc[:1, ["chosen", "tie"]] = [None, True]
    assert analysis.debias(table, "raw").matrices["all"].loc["a", "b"] == pytest.approx(0.5)


def test_independent_rows_get_wilsons_interval(counted):
    from statsmodels.stats.proportion import proportion_confint

    low, high = analysis.debias(counted(("a", "b", 160, 40)), "raw", resamples=10_000).intervals[
        "all"
    ]
    expected = proportion_confint(160, 200, method="wilson")
    assert (low.loc["a", "b"], high.loc["a", "b"]) == pytest.approx(expected, abs=0.003)


def test_repeating_each_persons_answers_does_not_narrow_the_intervals():
    once = analysis.simulate(arms={"random": 200}).drop(columns="trial")

    def width(table):
        low, high = analysis.debias(table, "stratified").intervals["random"]
        return (high - low).to_numpy().mean()

    assert width(once.loc[once.index.repeat(4)].reset_index(drop=True)) == pytest.approx(
        width(once), rel=0.02
    )


def test_answers_that_all_agree_are_not_taken_as_certain(counted):
    low, _ = analysis.debias(counted(("a", "b", 6, 0)), "raw").intervals["all"]
    assert low.loc["a", "b"] < 0.8
