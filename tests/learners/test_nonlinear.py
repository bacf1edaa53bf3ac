import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from analysis import InputError
from analysis.learners import (
    LogisticBaseline,
    NaiveBayesBaseline,
    PrejudiceRemover,
    fairness_metrics,
    load_adult,
    shapes,
)

pytestmark = pytest.mark.filterwarnings("error")
TRUTHS = {
    "line": lambda x: x,
    "bowl": lambda x: x**2 - 1,
    "wave": lambda x: 2 * np.sin(2 * x),
    "jump": lambda x: np.where(x > 0.3, 1.5, -1),
    "band": lambda x: np.where(abs(x - 1) < 0.1, 3, -1),
}


def simulated(truth, rows=5000):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=rows), "noise": rng.normal(size=rows)})
    chance = expit(TRUTHS[truth](X["x"]))
    return X, rng.random(rows) < chance, chance


@pytest.mark.parametrize("truth", TRUTHS)
def test_a_shape_follows_the_true_chance(truth):
    X, y, chance = simulated(truth)
    linear, shaped = (
        abs(LogisticBaseline(nonlinear=shape).fit(X, y).predict_proba(X)[:, 1] - chance).mean()
        for shape in (False, True)
    )
    assert shaped < (0.025 if truth == "line" else min(0.04, linear / 2))


def test_naive_bayes_cuts_at_a_jump_that_the_quartiles_miss():
    X, y, chance = simulated("band")
    quartiles, steps = (
        abs(NaiveBayesBaseline(nonlinear=shape).fit(X, y).predict_proba(X)[:, 1] - chance).mean()
        for shape in (False, True)
    )
    assert steps < quartiles / 2


def test_a_timestamp_gets_the_same_steps_as_a_small_number():
    X, y, _ = simulated("jump")
    X["x"] = (1000 * X["x"]).round()
    small, large = (
        LogisticBaseline(nonlinear=True).fit(table, y).predict_proba(table)
        for table in (X, X.assign(x=X["x"] + 1.7e12))
    )
    np.testing.assert_allclose(large, small, atol=1e-5)


def test_every_weight_has_a_name_and_two_valued_columns_get_no_shape():
    X, y, _ = simulated("jump")
    fitted = LogisticBaseline(nonlinear=True).fit(X.assign(noise=X["noise"] > 0, constant=3), y)
    names = fitted.coef_names_.tolist()
    assert len(set(names)) == fitted.coef_.shape[1]
    assert names[:2] + names[-2:] == ["x", "x: spline 1", "noise", "constant"]
    assert sum(name.startswith("x in (") for name in names) >= 2


def test_values_outside_the_training_range_get_finite_scores():
    X, y, _ = simulated("bowl")
    far = pd.DataFrame({"x": [-1e6, 1e6], "noise": 0.0})
    assert np.isfinite(LogisticBaseline(nonlinear=True).fit(X, y).decision_function(far)).all()


def test_too_many_numeric_features_are_refused(monkeypatch):
    monkeypatch.setattr(shapes, "MAX_SHAPES", 1)
    with pytest.raises(InputError, match="up to 1 numeric"):
        LogisticBaseline(nonlinear=True).fit(*simulated("line", 50)[:2])


def test_on_adult_it_passes_boosted_trees_at_parity():
    X, y = load_adult()
    remover = PrejudiceRemover(sensitive="sex", parity=True, nonlinear=True)
    predicted = cross_val_predict(remover, X, y, cv=PredefinedSplit(np.arange(len(y)) % 5))
    measures = fairness_metrics(y, predicted, X["sex"])
    assert measures["cv_score"] < 0.005
    assert measures["accuracy"] >= 0.848
