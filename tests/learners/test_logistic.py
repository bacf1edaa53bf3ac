import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from analysis import InputError
from analysis.learners import (
    LogisticBaseline,
    PrejudiceRemover,
    UnfairnessHater,
    cv_score,
    load_adult,
    solver,
)

pytestmark = pytest.mark.filterwarnings("error")


def reference(l2=1.0):
    return LogisticRegression(C=1 / l2, solver="newton-cholesky", tol=1e-12)


def indicators(X):
    return pd.get_dummies(X.assign(sex=X["sex"] == "male", salary=X["salary"] / 1e4)).astype(float)


@pytest.mark.parametrize("l2", [0.1, 1, 10])
@pytest.mark.parametrize("learner", [PrejudiceRemover(0), UnfairnessHater(0), LogisticBaseline()])
def test_eta_0_is_scikit_learns_logistic_regression(applicants, learner, l2):
    X, y = applicants
    weight = np.random.default_rng(0).uniform(0.2, 2, len(y))
    expected = reference(l2).fit(indicators(X), y, weight)
    X = X.assign(salary=X["salary"] / 1e4)
    learner.set_params(sensitive="sex", l2=l2).fit(X, y, weight)
    names = ["salary", "sex=male", "years", "region=east", "region=north", "region=west"]
    assert learner.coef_names_.tolist() == names
    np.testing.assert_allclose(learner.coef_, expected.coef_, atol=1e-6)
    np.testing.assert_allclose(learner.intercept_, expected.intercept_, atol=1e-6)


def test_the_hater_is_logistic_regression_on_soft_labels(applicants):
    X, y = applicants
    X, y, eta = indicators(X), (y == "yes").to_numpy(float), 0.2
    soft = (y - eta * pd.Series(y).groupby(X["sex"]).transform("mean").to_numpy()) / (1 - eta)
    fitted = UnfairnessHater(eta, sensitive="sex").fit(X, y)
    residual = (1 - eta) * (soft - fitted.predict_proba(X)[:, 1])
    np.testing.assert_allclose(X.T @ residual, fitted.coef_[0], atol=1e-4)


@pytest.mark.parametrize(("scale", "shift"), [(1e6, 0), (1, 1.7e12), (1e9, -1e15)])
def test_units_and_offsets_do_not_change_the_fit(applicants, scale, shift):
    X, y = applicants
    expected = PrejudiceRemover(sensitive="sex").fit(X, y).predict_proba(X)
    X = X.assign(salary=X["salary"] * scale + shift, constant=7.0)
    X = X.assign(copy=X["salary"])
    result = PrejudiceRemover(sensitive="sex").fit(X, y).predict_proba(X)
    np.testing.assert_allclose(result, expected, atol=1e-5)


@pytest.mark.parametrize("eta", [0, 30, 1e6])
def test_raw_adult_converges_at_any_eta(eta):
    X, y = load_adult()
    assert PrejudiceRemover(eta, sensitive="sex").fit(X, y).score(X, y) > 0.83


def test_the_solver_for_wide_designs_reaches_the_same_optimum(applicants, monkeypatch):
    X, y = applicants
    X = sparse.csr_array(indicators(X).to_numpy())
    expected = PrejudiceRemover(sensitive=1).fit(X, y).predict_proba(X)
    monkeypatch.setattr(solver, "MAX_NEWTON_COLUMNS", 0)
    result = PrejudiceRemover(sensitive=1).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(result, expected, atol=1e-4)


def test_more_than_two_groups_are_all_brought_together(applicants):
    X, y = applicants
    X = X.assign(both=X.pop("sex") + " " + X.pop("region"))

    def gap(learner):
        return cv_score(learner.set_params(sensitive="both").fit(X, y).predict(X), X["both"])

    assert gap(LogisticBaseline()) > 0.4
    assert gap(UnfairnessHater()) > 0.3
    assert gap(PrejudiceRemover(100)) < 0.1
    assert gap(PrejudiceRemover(parity=True)) <= 1 / X["both"].value_counts().min()


def test_parity_says_when_it_can_only_treat_everyone_alike():
    X = pd.DataFrame({"sex": ["f"] * 100 + ["m"] * 100, "x": [1] * 10 + [0] * 130 + [1] * 60})
    with pytest.warns(UserWarning, match="same decision"):
        PrejudiceRemover(sensitive="sex", parity=True).fit(X, X["x"])


def test_non_convergence_is_never_silent(applicants):
    with pytest.warns(ConvergenceWarning, match="did not converge in 2 iterations"):
        assert not PrejudiceRemover(sensitive="sex", max_iter=2).fit(*applicants).converged_


def test_missing_numbers_are_refused_by_column(applicants):
    X, y = applicants
    with pytest.raises(InputError, match=r"missing \(NaN\).* in 'years'.*SimpleImputer"):
        PrejudiceRemover(sensitive="sex").fit(X.assign(years=X["years"].mask(X.index == 5)), y)


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (UnfairnessHater(1.5), "above 1 its data term is concave"),
        (PrejudiceRemover(10, penalty="equation6"), "makes equation 6 degenerate"),
        (PrejudiceRemover(-1), "eta must be"),
        (PrejudiceRemover(np.nan), "eta must be"),
        (PrejudiceRemover(l2=0), "l2 must be"),
        (PrejudiceRemover(penalty="l2"), "penalty must be"),
    ],
)
def test_a_degenerate_objective_is_refused_with_its_cause(adult, learner, message):
    with pytest.raises(InputError, match=message):
        learner.set_params(sensitive="sex").fit(*adult)


def test_the_hater_at_eta_1_is_the_limit_from_below_and_says_that_it_is_overconfident(adult):
    X, y = adult
    with pytest.warns(UserWarning, match="worse than guessing"):
        near, at = (UnfairnessHater(eta, sensitive="sex").fit(X, y) for eta in (0.9999, 1))
    assert np.mean(near.predict(X) == at.predict(X)) > 0.999


def test_the_hater_is_refused_where_unscaled_columns_let_it_run_away():
    with (
        pytest.warns(ConvergenceWarning),
        pytest.raises(InputError, match="scale the numeric columns"),
    ):
        UnfairnessHater(0.5, sensitive="sex", max_iter=30).fit(*load_adult())
