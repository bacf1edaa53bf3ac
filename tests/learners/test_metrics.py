import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, mutual_info_score, normalized_mutual_info_score

from analysis import InputError, learners
from analysis.learners import CaldersVerwerDiscretizer, cv_score, fairness_metrics


def test_each_measure_agrees_with_an_independent_computation(applicants):
    X, y = applicants
    predicted, groups = np.where(X["salary"] > 45_000, "yes", "no"), X["sex"] + X["region"]
    shares = [pd.crosstab(labels, groups, normalize=True).to_numpy() for labels in (y, predicted)]
    rates = (pd.Series(predicted) == "yes").groupby(groups).mean()
    expected = {
        "accuracy": np.mean(y == predicted),
        "nmi": normalized_mutual_info_score(y, predicted, average_method="geometric"),
        "pi": mutual_info_score(predicted, groups),
        "npi": normalized_mutual_info_score(predicted, groups, average_method="geometric"),
        "uei": np.sqrt(1 - np.sqrt(shares[0] * shares[1]).sum()),
        "cv_score": rates.max() - rates.min(),
        "pi_over_mi": mutual_info_score(predicted, groups) / mutual_info_score(predicted, y),
    }
    assert fairness_metrics(y, predicted, groups) == pytest.approx(expected)
    assert [
        learners.accuracy(y, predicted),
        learners.nmi(y, predicted),
        learners.prejudice_index(predicted, groups),
        learners.normalized_prejudice_index(predicted, groups),
        learners.underestimation_index(y, predicted, groups),
        learners.cv_score(predicted, groups),
        learners.pi_over_mi(y, predicted, groups),
    ] == pytest.approx(list(expected.values()))


def test_group_rates_and_equalized_odds_agree_with_scikit_learns_confusion_matrices(applicants):
    X, y = applicants
    predicted = pd.Series(np.where(X["salary"] > 45_000, "yes", "no"))
    rates = learners.group_rates(y, predicted, X[["sex", "region"]])
    expected = []
    for group, rows in X.groupby(["sex", "region"]).groups.items():
        (_, false), (_, true) = confusion_matrix(y[rows], predicted[rows], normalize="true")
        expected.append([len(rows), np.mean(predicted[rows] == "yes"), true, false])
        assert rates.index[len(expected) - 1] == group
    np.testing.assert_allclose(rates, expected)
    odds = learners.equalized_odds(y, predicted, X[["sex", "region"]])
    assert odds == pytest.approx(np.ptp(expected, axis=0)[2:].max())
    flipped = learners.group_rates(y, predicted, X[["sex", "region"]], positive="no")
    np.testing.assert_allclose(flipped["true_positive_rate"], 1 - rates["false_positive_rate"])


def test_a_group_without_positive_labels_has_no_true_positive_rate():
    y, predicted, groups = [1, 1, 0, 0, 0, 0], [1, 1, 0, 1, 0, 0], [*"aaaabb"]
    assert learners.group_rates(y, predicted, groups)["true_positive_rate"].isna().tolist() == [
        0,
        1,
    ]
    assert learners.equalized_odds(y, predicted, groups) == 0.5


def test_weights_count_rows():
    y, predicted, groups, weight = [0, 1, 1, 0], [0, 1, 0, 1], [*"aabb"], [3, 1, 2, 4]
    repeated = (np.repeat(values, weight) for values in (y, predicted, groups))
    weighted = fairness_metrics(y, predicted, groups, sample_weight=weight)
    assert weighted == pytest.approx(fairness_metrics(*repeated))


def test_the_cv_score_has_a_sign_only_when_a_group_is_named(adult):
    X, y = adult
    assert cv_score(y, X["sex"]) == pytest.approx(0.19, abs=0.005)  # the paper's section 2.1
    assert cv_score(y, X["sex"], favoured="Female") == -cv_score(y, X["sex"])
    assert cv_score(y, X["sex"], favoured="Female", positive="<=50K") > 0


def test_a_constant_prediction_has_no_prejudice_and_no_information():
    measures = fairness_metrics([0, 1, 0, 1], [1, 1, 1, 1], [*"aabb"])
    assert [measures[name] for name in ("nmi", "pi", "npi", "cv_score")] == [0, 0, 0, 0]
    assert np.isnan(measures["pi_over_mi"])


@pytest.mark.parametrize(
    ("predicted", "groups", "message"),
    [
        ([0.2, 0.9, 0.4], "aab", "rather than probabilities"),
        (["0", "1", "1"], "aab", "coded like the true labels"),
        ([0, 1], "aab", "equally long"),
        ([0, 1, 1], "aaa", "needs two groups"),
        ([0, 1, 1], ["a", None, "b"], "missing values in groups"),
    ],
)
def test_unusable_arguments_are_refused(predicted, groups, message):
    with pytest.raises(InputError, match=message):
        fairness_metrics([0, 1, 1], predicted, list(groups))


def test_potential_prejudice_finds_the_features_that_stand_in_for_sex(adult):
    X, _ = learners.load_adult()
    leaks = learners.potential_prejudice(X, "sex")
    assert leaks.idxmax() == "relationship"
    assert leaks["race"] == pytest.approx(mutual_info_score(X["race"], X["sex"]))
    assert leaks["age"] == pytest.approx(mutual_info_score(adult[0]["age"], X["sex"]))


def test_adult_is_discretised_into_the_papers_levels(adult):
    levels = adult[0].drop(columns="sex").nunique().tolist()
    assert levels == [4, 7, 4, 16, 4, 7, 14, 6, 5, 2, 2, 3, 8]


def test_ties_go_down_rare_and_unseen_levels_pool_and_groups_are_kept():
    X = pd.DataFrame({"n": range(1, 9), "word": [*"aaabbbcd"], "group": [*"xxxxxxxy"]})
    new = pd.DataFrame({"n": [3, 3.5, 99, None], "word": ["a", "c", "z", None], "group": "y"})
    result = CaldersVerwerDiscretizer(rare=1, sensitive="group").fit(X).transform(new)
    assert result.astype(object).fillna("").to_dict("list") == {
        "n": ["<= 3.0", "<= 5.0", "> 7.0", ""],
        "word": ["a", "(rare)", "(rare)", ""],
        "group": ["y"] * 4,
    }


def test_a_single_column_serves_as_groups_and_bad_weights_are_refused():
    decisions, groups = [1, 1, 1, 0], np.array([["a"], ["a"], ["b"], ["b"]])
    assert cv_score(decisions, groups) == 0.5
    with pytest.raises(InputError, match="negative"):
        cv_score(decisions, groups, sample_weight=[1, 1, 1, -2])
