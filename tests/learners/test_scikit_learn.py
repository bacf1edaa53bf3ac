import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from analysis.learners import (
    CaldersVerwerDiscretizer,
    LogisticBaseline,
    NaiveBayesBaseline,
    PrejudiceRemover,
    TwoNaiveBayes,
    UnfairnessHater,
    cv_score,
    fairness_scorer,
    potential_prejudice,
)


class GroupsFromFirstColumn:
    """scikit-learn's checks supply no groups, so derive two from the digits of the first column."""

    def _learn_groups(self, table):
        self._positions = []
        group = self._read_groups(table)
        self.groups_ = np.arange(2 if 0 < group.sum() < len(group) else 1)
        return group % len(self.groups_)

    def _read_groups(self, table):
        first = table[:, [0]].toarray() if sparse.issparse(table) else np.asarray(table)[:, :1]
        digits = [
            hash(round(float(x), 3)) // 7 % 2 if isinstance(x, float) else 0 for x in first.flat
        ]
        return np.array(digits) % len(getattr(self, "groups_", range(2)))


class GroupedRemover(GroupsFromFirstColumn, PrejudiceRemover):
    pass


class GroupedHater(GroupsFromFirstColumn, UnfairnessHater):
    pass


class GroupedBayes(GroupsFromFirstColumn, TwoNaiveBayes):
    pass


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        PrejudiceRemover(),
        UnfairnessHater(),
        TwoNaiveBayes(),
        LogisticBaseline(),
        NaiveBayesBaseline(),
        CaldersVerwerDiscretizer(),
        GroupedRemover(),
        GroupedRemover(parity=True),
        GroupedRemover(nonlinear=True),
        GroupedHater(),
        GroupedBayes(),
    ],
    ids=repr,
)
def test_check_estimator_passes_with_no_exemption(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 40
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


@pytest.mark.parametrize("learner", [PrejudiceRemover, UnfairnessHater, TwoNaiveBayes])
def test_clones_and_pickles_predict_the_same(applicants, learner):
    X, y = applicants
    fitted = learner(sensitive="sex").fit(X, y)
    for copy in (clone(fitted).fit(X, y), pickle.loads(pickle.dumps(fitted))):
        np.testing.assert_array_equal(copy.predict_proba(X), fitted.predict_proba(X))


def test_a_search_over_a_pipeline_finds_the_fairer_eta(applicants):
    scale = make_column_transformer(
        (StandardScaler(), ["salary"]), remainder="passthrough", verbose_feature_names_out=False
    ).set_output(transform="pandas")
    pipeline = make_pipeline(scale, PrejudiceRemover(sensitive="sex"))
    scorer = pickle.loads(pickle.dumps(fairness_scorer("cv_score", "sex")))
    search = GridSearchCV(pipeline, {"prejudiceremover__eta": [0, 30]}, scoring=scorer)
    assert search.fit(*applicants).best_params_ == {"prejudiceremover__eta": 30}


def test_scorers_report_the_measures_with_losses_negated(applicants):
    X, y = applicants
    pipeline = make_pipeline(
        CaldersVerwerDiscretizer(sensitive="sex"), NaiveBayesBaseline(sensitive="sex")
    )
    gains = ["accuracy", "nmi"]
    losses = ["pi", "npi", "uei", "cv_score", "pi_over_mi", "potential_prejudice"]
    scoring = {name: fairness_scorer(name, "sex") for name in gains + losses}
    everything = [(np.arange(len(y)),) * 2]
    scores = cross_validate(pipeline, X, y, scoring=scoring, cv=everything, error_score="raise")
    assert all(scores[f"test_{name}"] > 0 for name in gains)
    assert all(scores[f"test_{name}"] < 0 for name in losses)
    assert scores["test_accuracy"] == pytest.approx(pipeline.fit(X, y).score(X, y))
    assert scores["test_cv_score"] == pytest.approx(-cv_score(pipeline.predict(X), X["sex"]))
    leak = potential_prejudice(pipeline[0].transform(X), "sex").max()
    assert scores["test_potential_prejudice"] == pytest.approx(-leak)
