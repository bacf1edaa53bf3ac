"""A blind learner uses the groups to fit, and never to decide."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from analysis import InputError
from analysis.learners import (
    LogisticBaseline,
    NaiveBayesBaseline,
    PrejudiceRemover,
    TwoNaiveBayes,
    UnfairnessHater,
    fairness_metrics,
    load_adult,
)

pytestmark = pytest.mark.filterwarnings("error")
BLIND = [
    PrejudiceRemover(blind=True),
    PrejudiceRemover(blind=True, nonlinear=True),
    PrejudiceRemover(0.5, blind=True, penalty="equation6"),
    UnfairnessHater(blind=True),
    LogisticBaseline(blind=True),
    NaiveBayesBaseline(blind=True),
]


@pytest.mark.parametrize("learner", BLIND, ids=repr)
@pytest.mark.parametrize("sensitive", ["sex", ["region", "sex"]])
def test_the_sensitive_columns_may_be_changed_emptied_or_left_out(applicants, learner, sensitive):
    X, y = applicants
    fitted = clone(learner).set_params(sensitive=sensitive).fit(X, y)
    expected = fitted.predict_proba(X)
    for other in (
        X.assign(sex=X["sex"].map({"male": "female", "female": "male"})),
        X.assign(sex="unseen"),
        X.assign(sex=np.nan),
        X.drop(columns="sex"),
        X.drop(columns=sensitive),
    ):
        np.testing.assert_array_equal(fitted.predict_proba(other), expected)


@pytest.mark.parametrize("convert", [np.array, sparse.csr_array, pd.DataFrame, np.ndarray.tolist])
def test_a_table_without_names_may_lack_the_sensitive_column(applicants, convert):
    X, y = applicants
    X = pd.get_dummies(X.assign(sex=X["sex"] == "male")).to_numpy(float)
    fitted = PrejudiceRemover(sensitive=1, blind=True).fit(convert(X), y)
    without = convert(np.delete(X, 1, axis=1))
    np.testing.assert_array_equal(fitted.predict_proba(without), fitted.predict_proba(convert(X)))


def test_another_missing_column_is_not_taken_for_the_sensitive_one(applicants):
    X, y = applicants
    with pytest.raises(ValueError, match="years"):
        PrejudiceRemover(sensitive="sex", blind=True).fit(X, y).predict(X.drop(columns="years"))
    with pytest.raises(ValueError, match="sex"):
        PrejudiceRemover(sensitive="sex").fit(X, y).predict(X.drop(columns="sex"))


def test_without_a_penalty_it_is_the_baseline_that_never_saw_the_column(applicants):
    X, y = applicants
    blind = PrejudiceRemover(0, sensitive="sex", blind=True).fit(X, y)
    expected = LogisticBaseline().fit(X.drop(columns="sex"), y)
    assert blind.coef_names_.tolist() == expected.coef_names_.tolist()
    np.testing.assert_allclose(blind.coef_, expected.coef_, atol=1e-8)


@pytest.mark.parametrize("learner", [PrejudiceRemover(parity=True), TwoNaiveBayes()], ids=repr)
def test_a_method_that_decides_by_group_says_that_it_cannot_be_blind(applicants, learner):
    with pytest.raises(InputError, match="cannot be blind"):
        learner.set_params(sensitive="sex", blind=True).fit(*applicants)


def test_on_adult_it_matches_fairlearns_exponentiated_gradient():
    X, y = load_adult()
    remover = PrejudiceRemover(11, sensitive="sex", blind=True)
    predicted = cross_val_predict(remover, X, y, cv=PredefinedSplit(np.arange(len(y)) % 5))
    measures = fairness_metrics(y, predicted, X["sex"])
    assert measures["cv_score"] <= 0.016
    assert measures["accuracy"] >= 0.834 - 0.002
