"""What every learner promises about its inputs."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from analysis import InputError
from analysis.learners import (
    LogisticBaseline,
    NaiveBayesBaseline,
    PrejudiceRemover,
    TwoNaiveBayes,
    UnfairnessHater,
)

AWARE = [
    PrejudiceRemover(sensitive="sex"),
    PrejudiceRemover(sensitive="sex", parity=True),
    PrejudiceRemover(0.5, sensitive="sex", penalty="equation6"),
    UnfairnessHater(sensitive="sex"),
    TwoNaiveBayes(sensitive="sex"),
    PrejudiceRemover(sensitive="sex", nonlinear=True),
    TwoNaiveBayes(sensitive="sex", nonlinear=True),
]
BASELINES = [LogisticBaseline(sensitive="sex"), NaiveBayesBaseline(sensitive="sex")]
every_learner = pytest.mark.parametrize("learner", AWARE + BASELINES, ids=repr)
aware_learners = pytest.mark.parametrize("learner", AWARE, ids=repr)


def log_odds(learner, X, y, weight=None, **changes):
    return clone(learner).set_params(**changes).fit(X, y, weight).decision_function(X)


@every_learner
def test_it_does_not_matter_which_group_or_class_is_coded_1(applicants, learner):
    X, y = applicants
    expected = log_odds(learner, X, y)
    swapped = X.assign(sex=(X["sex"] == "female").astype(int))
    np.testing.assert_allclose(log_odds(learner, swapped, y), expected, atol=1e-6)
    np.testing.assert_allclose(log_odds(learner, X, y == "no"), -expected, atol=1e-6)


@every_learner
def test_a_weight_counts_a_row_that_many_times(applicants, learner):
    X, y = applicants
    weight = np.random.default_rng(1).integers(0, 4, len(y))
    repeated = clone(learner).fit(X.loc[X.index.repeat(weight)], y.repeat(weight))
    np.testing.assert_allclose(
        log_odds(learner, X, y, weight), repeated.decision_function(X), atol=1e-6
    )


@every_learner
@pytest.mark.parametrize(
    "convert", [np.array, sparse.csr_matrix, sparse.coo_array, np.ndarray.tolist]
)
def test_arrays_and_sparse_matrices_give_the_data_frames_result(applicants, learner, convert):
    X, y = applicants
    X = pd.get_dummies(X.assign(sex=X["sex"] == "male", years=X["years"] - 9)).astype(float)
    result = log_odds(learner, convert(X.to_numpy()), y, sensitive=1)
    np.testing.assert_allclose(result, log_odds(learner, X, y), atol=1e-6)


@every_learner
def test_column_types_and_row_order_do_not_matter(applicants, learner):
    X, y = applicants
    expected = log_odds(learner, X, y)
    for other in (X.convert_dtypes(), X.astype(object), X.astype({"sex": "category"}), pa.table(X)):
        np.testing.assert_allclose(log_odds(learner, other, y.astype("category")), expected)
    np.testing.assert_allclose(log_odds(learner, X.to_numpy(), y.tolist(), sensitive=-3), expected)
    np.testing.assert_allclose(log_odds(learner, X[::-1], y[::-1])[::-1], expected, atol=1e-6)


@every_learner
def test_predictions_are_the_labels_that_were_given(applicants, learner):
    X, y = applicants
    before = X.copy()
    fitted = clone(learner).fit(X, y)
    assert fitted.predict(X).tolist() == [
        "yes" if p > 0.5 else "no" for p in fitted.predict_proba(X)[:, 1]
    ]
    assert fitted.score(X, y) > 0.7
    pd.testing.assert_frame_equal(X, before)


@every_learner
def test_an_unseen_or_missing_category_lies_between_the_known_ones(applicants, learner):
    X, y = applicants
    rows = X.iloc[[0] * 4].assign(region=["east", "west", "moon", None])
    east, west, unseen, missing = clone(learner).fit(X, y).decision_function(rows)
    assert east < unseen < west
    assert unseen == missing


@every_learner
def test_an_unseen_or_missing_group_is_refused_by_name(applicants, learner):
    X, y = applicants
    with pytest.raises(InputError, match="'sex' has groups unseen in training: 'other'"):
        clone(learner).fit(X, y).predict(X.assign(sex="other"))
    with pytest.raises(InputError, match=r"'sex' is missing \(NaN\) in 2 rows"):
        clone(learner).fit(X.assign(sex=X["sex"].mask(X.index < 2)), y)


@pytest.mark.parametrize(
    "learner",
    [PrejudiceRemover(), PrejudiceRemover(parity=True), UnfairnessHater(), NaiveBayesBaseline()],
    ids=repr,
)
def test_several_sensitive_columns_act_as_one_that_joins_them(applicants, learner):
    X, y = applicants
    joined = X.drop(columns="region").assign(sex=X["sex"] + X["region"])
    expected = log_odds(learner, joined, y, sensitive="sex")
    for both in (["sex", "region"], (-1, "sex"), np.array([1, 3])):
        np.testing.assert_allclose(log_odds(learner, X, y, sensitive=both), expected, atol=1e-6)
    alone = log_odds(learner, X, y, sensitive="sex")
    np.testing.assert_array_equal(log_odds(learner, X, y, sensitive=["sex"]), alone)


def test_crossed_groups_are_named_and_an_unseen_combination_is_refused(applicants):
    X, y = applicants
    seen = (X["sex"] == "male") | (X["region"] != "west")
    fitted = PrejudiceRemover(sensitive=["sex", "region"]).fit(X[seen], y[seen])
    assert fitted.groups_[:2].tolist() == [("female", "east"), ("female", "north")]
    assert fitted.coef_names_[1] == "sex=female & region=east"
    with pytest.raises(InputError, match=r"unseen in training: \('female', 'west'\)"):
        fitted.predict(X)


@aware_learners
def test_one_group_is_refused(applicants, learner):
    X, y = applicants
    with pytest.raises(InputError, match="only one group, 'male'"):
        clone(learner).fit(X, y, sample_weight=X["sex"] == "male")


@aware_learners
def test_forgetting_the_sensitive_column_is_never_silent(applicants, learner):
    X, y = applicants
    with pytest.raises(InputError, match=r"needs sensitive=.*'salary', 'sex'"):
        log_odds(learner, X, y, sensitive=None)
    with pytest.warns(UserWarning, match="removes no bias"):
        log_odds(learner, X[["years"]].to_numpy(), y, sensitive=None)


@pytest.mark.parametrize(
    ("sensitive", "message"),
    [
        ("gender", "no column 'gender'"),
        (4, "outside X"),
        (["sex", 1], "each once"),
        ([], "one column or more"),
        (1.5, "name or position"),
        ("salary", "limit is 100 groups"),
    ],
)
def test_a_wrong_sensitive_column_is_refused(applicants, sensitive, message):
    with pytest.raises(InputError, match=message):
        PrejudiceRemover(sensitive=sensitive).fit(*applicants)


def test_bad_labels_dates_and_changed_types_are_refused(applicants):
    X, y = applicants
    learner = PrejudiceRemover(sensitive="sex")
    with pytest.raises(InputError, match="3 classes"):
        learner.fit(X, X["region"])
    with pytest.raises(InputError, match="y is missing"):
        learner.fit(X, y.mask(y.index == 3))
    with pytest.raises(InputError, match="'born' holds datetime"):
        learner.fit(X.assign(born=pd.Timestamp("2000-01-01")), y)
    with pytest.raises(InputError, match="'years' held numbers in training"):
        learner.fit(X, y).predict(X.assign(years="ten"))
    with pytest.raises(InputError, match="'region' held text in training"):
        learner.fit(X, y).predict(X.assign(region=1.5))


@pytest.mark.parametrize("baseline", [LogisticBaseline, NaiveBayesBaseline])
def test_a_baseline_without_the_sensitive_feature_never_reads_it(applicants, baseline):
    X, y = applicants
    fitted = baseline(sensitive="sex", drop_sensitive=True).fit(X, y)
    expected = log_odds(baseline(), X.drop(columns="sex"), y)
    np.testing.assert_allclose(fitted.decision_function(X.assign(sex=None)), expected)


@every_learner
def test_numbers_that_numpy_turned_into_text_are_still_numbers(learner, applicants):
    X, y = applicants
    text = np.column_stack([X[name].tolist() for name in X])
    assert text.dtype.kind == "U"
    by_position = clone(learner).set_params(sensitive=1).fit(text, y)
    expected = clone(learner).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(by_position.predict_proba(text), expected, atol=1e-6)


def test_the_sensitive_column_is_found_behind_a_column_transformer(applicants):
    X, y = applicants
    scaler = make_column_transformer((StandardScaler(), ["salary"]), remainder="passthrough")
    pipeline = make_pipeline(scaler, PrejudiceRemover(sensitive="sex"))
    pipeline.set_output(transform="pandas").fit(X, y)
    assert pipeline[-1].groups_.tolist() == ["female", "male"]


def test_a_number_that_is_one_columns_name_and_anothers_position_is_refused(applicants):
    X, y = applicants
    with pytest.raises(InputError, match="could be a position"):
        PrejudiceRemover(sensitive=2).fit(X.set_axis([1, 2, 3, 4], axis="columns"), y)
