import numpy as np
import pytest
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from analysis import InputError
from analysis.learners import fairness_intervals, intervals


def decisions(rng, people, rows_each, true_rates, false_rates):
    """Simulated labels and decisions. Most of a person's rows repeat that person's own luck."""
    who = np.arange(people).repeat(rows_each)
    group = rng.integers(len(true_rates), size=people)[who]

    def luck():
        own = rng.random(len(who)) < 0.6
        return np.where(own, rng.random(people)[who], rng.random(len(who)))

    y = luck() < 0.35
    return y, luck() < np.where(y, np.take(true_rates, group), np.take(false_rates, group)), group


@pytest.mark.parametrize(
    ("people", "rows_each", "true_rates", "false_rates"),
    [
        (600, 1, [0.7, 0.7, 0.7], [0.2, 0.2, 0.2]),
        (600, 1, [0.6, 0.7], [0.1, 0.2]),
        (80, 10, [0.6, 0.8], [0.1, 0.2]),
    ],
    ids=["no gap", "equal gaps", "several rows each"],
)
def test_intervals_cover_the_truth(people, rows_each, true_rates, false_rates, monkeypatch):
    monkeypatch.setattr(intervals, "_DRAWS", 500)
    true_rates, false_rates = np.array(true_rates), np.array(false_rates)
    truth = [
        np.mean(0.35 * true_rates + 0.65 * (1 - false_rates)),
        np.ptp(0.35 * true_rates + 0.65 * false_rates),
        max(np.ptp(true_rates), np.ptp(false_rates)),
    ]
    rng, covered = np.random.default_rng(0), []
    who = np.arange(people).repeat(rows_each) if rows_each > 1 else None
    for seed in range(120):
        sample = decisions(rng, people, rows_each, true_rates, false_rates)
        found = fairness_intervals(*sample, participants=who, seed=seed)
        covered.append((found["low"] <= truth) & (found["high"] >= truth))
    assert np.mean(covered, axis=0).min() >= 0.89
    assert 0.92 <= np.mean(covered) <= 0.98


def test_plain_rates_have_the_intervals_of_statsmodels():
    y, predicted, group = decisions(np.random.default_rng(1), 3000, 1, [0.5, 0.8], [0.1, 0.3])
    found = fairness_intervals(y, predicted, group, favoured=1)[["low", "high"]]
    counts = [count for at in (1, 0) for count in (predicted[group == at].sum(), sum(group == at))]
    gap = confint_proportions_2indep(*counts, method="agresti-caffo")
    np.testing.assert_allclose(found.loc["cv_score"], gap, atol=5e-4)
    accuracy = proportion_confint(sum(y == predicted), len(y))
    np.testing.assert_allclose(found.loc["accuracy"], accuracy, atol=1e-4)
    unsigned = fairness_intervals(y, predicted, group).loc["cv_score", ["low", "high"]]
    np.testing.assert_allclose(unsigned, gap, atol=2e-3)


def test_one_persons_rows_are_one_observation():
    y, predicted, group = decisions(np.random.default_rng(2), 200, 10, [0.5, 0.8], [0.1, 0.3])
    who = np.arange(200).repeat(10)
    fit = OLS(predicted * 1.0, np.column_stack([np.ones(len(y)), group]))
    expected = fit.fit(cov_type="cluster", cov_kwds={"groups": who}, use_t=True).conf_int()[1]
    found = fairness_intervals(y, predicted, group, participants=who, favoured=1)
    np.testing.assert_allclose(found.loc["cv_score", ["low", "high"]], expected, atol=1e-3)


def test_people_and_contexts_together_give_the_two_way_clustered_interval():
    rng = np.random.default_rng(4)
    who, context = np.indices((150, 100)).reshape(2, -1)
    group, y = rng.integers(2, size=150)[who], rng.integers(2, size=len(who))
    chance = 0.5 + rng.uniform(-0.15, 0.15, 150)[who] + group * rng.uniform(-0.3, 0.3, 100)[context]
    predicted = rng.random(len(who)) < chance
    fit = OLS(predicted * 1.0, np.column_stack([np.ones(len(y)), group]))
    both = {"groups": np.column_stack([who, context])}
    expected = fit.fit(cov_type="cluster", cov_kwds=both, use_t=True).conf_int()[1]
    found = fairness_intervals(y, predicted, group, participants=who, contexts=context, favoured=1)
    np.testing.assert_allclose(found.loc["cv_score", ["low", "high"]], expected, atol=1e-3)


def test_a_weight_counts_a_row_that_many_times():
    sample = decisions(np.random.default_rng(3), 200, 1, [0.5, 0.8], [0.1, 0.3])
    weight = np.arange(200) % 4
    repeated = fairness_intervals(*(values.repeat(weight) for values in sample))
    np.testing.assert_allclose(fairness_intervals(*sample, sample_weight=weight), repeated)


def test_rates_of_zero_still_leave_doubt():
    found = fairness_intervals([0, 1] * 10, [0] * 20, [*"aabb"] * 5)
    assert found.loc["cv_score", "estimate"] == found.loc["cv_score", "low"] == 0
    assert 0.1 < found.loc["cv_score", "high"] < 0.4


def test_a_group_of_one_person_gives_the_gap_no_interval():
    who, groups = [0, 0, 1, 1, 2, 2], [*"aabbbb"]
    found = fairness_intervals([0, 1] * 3, [0, 1, 1, 1, 0, 0], groups, participants=who)
    assert found["low"].isna().tolist() == [False, True, True]
    with pytest.raises(InputError, match="whose each row is"):
        fairness_intervals([0, 1] * 3, [0, 1] * 3, groups, participants=who[1:])
