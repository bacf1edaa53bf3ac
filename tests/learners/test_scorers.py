import numpy as np
import pytest
from sklearn import config_context
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV, cross_validate

from analysis import InputError
from analysis.learners import PrejudiceRemover, cv_score, equalized_odds, fairness_scorer

pytestmark = pytest.mark.filterwarnings("error")
SPLIT = [(np.arange(600), np.arange(600, 900))]
WEIGHT = np.random.default_rng(0).exponential(size=900)


def weighted_gap(X, y):
    fitted = PrejudiceRemover(1, sensitive="sex").fit(X[:600], y[:600], WEIGHT[:600])
    predicted, groups = fitted.predict(X[600:]), X["sex"][600:]
    gap = cv_score(predicted, groups, sample_weight=WEIGHT[600:])
    assert gap != pytest.approx(cv_score(predicted, groups), abs=0.005)
    return gap


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("several", [False, True])
def test_a_search_hands_its_weights_to_the_scorer(applicants, routing, several):
    with config_context(enable_metadata_routing=routing):
        learner, scoring = PrejudiceRemover(sensitive="sex"), fairness_scorer("cv_score", "sex")
        if routing:
            learner.set_fit_request(sample_weight=True)
        if several:
            scoring = {"score": scoring, "accuracy": fairness_scorer("accuracy", "sex")}
        search = GridSearchCV(learner, {"eta": [1]}, scoring=scoring, cv=SPLIT, refit=False)
        search.fit(*applicants, sample_weight=WEIGHT)
    assert search.cv_results_["mean_test_score"][0] == pytest.approx(-weighted_gap(*applicants))


def test_under_routing_the_weights_can_have_another_name(applicants):
    with config_context(enable_metadata_routing=True):
        learner = PrejudiceRemover(1, sensitive="sex").set_fit_request(sample_weight=True)
        scorer = fairness_scorer("cv_score", "sex").set_score_request(sample_weight="scored")
        params = {"sample_weight": WEIGHT, "scored": WEIGHT}
        scores = cross_validate(learner, *applicants, scoring=scorer, cv=SPLIT, params=params)
    assert scores["test_score"][0] == pytest.approx(-weighted_gap(*applicants))


def test_a_threshold_is_tuned_for_accuracy_and_refused_for_a_measure_that_needs_x(applicants):
    def tuned(scoring):
        learner = PrejudiceRemover(sensitive="sex")
        return TunedThresholdClassifierCV(learner, scoring=scoring, thresholds=9).fit(*applicants)

    assert tuned(fairness_scorer("accuracy", "sex")).best_score_ == tuned("accuracy").best_score_
    with pytest.raises(InputError, match="TunedThresholdClassifierCV"):
        tuned(fairness_scorer("cv_score", "sex"))


def test_several_sensitive_columns_are_crossed(applicants):
    X, y = applicants
    fitted = PrejudiceRemover(sensitive="sex").fit(X, y)
    expected = equalized_odds(y, fitted.predict(X), X["sex"] + X["region"])
    assert fairness_scorer("equalized_odds", ["sex", "region"])(fitted, X, y) == -expected
