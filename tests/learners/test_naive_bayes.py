import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.naive_bayes import CategoricalNB

from analysis import InputError
from analysis.learners import NaiveBayesBaseline, TwoNaiveBayes, cv_score


def test_the_baseline_is_scikit_learns_categorical_naive_bayes():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    X = rng.binomial(3, 0.35 + 0.2 * y[:, None], (300, 5))
    prior = (np.bincount(y) + 0.5) / 301
    expected = CategoricalNB(alpha=1 / 4, class_prior=prior).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(NaiveBayesBaseline(sensitive=0).fit(X, y).predict_proba(X), expected)


def test_a_missing_value_is_skipped(applicants):
    X, y = applicants
    without = X.drop(columns="salary")
    expected = NaiveBayesBaseline().fit(without, y).predict_proba(without)
    result = NaiveBayesBaseline().fit(X, y).predict_proba(X.assign(salary=np.nan))
    np.testing.assert_allclose(result, expected)


def test_three_groups_are_refused(applicants):
    with pytest.raises(InputError, match=r"exactly two groups.*'east', 'north', 'west'"):
        TwoNaiveBayes(sensitive="region").fit(*applicants)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 300), st.sampled_from([0, 0.05, 0.5, 1]))
def test_it_always_ends_symmetrically_and_near_parity(seed, minority, rate):
    rng = np.random.default_rng(seed)
    group = np.repeat([0, 1], [minority, 300])
    y = rng.random(len(group)) < np.where(group, rng.uniform(0.1, 0.9), rate)
    X = np.column_stack([group, rng.binomial(4, 0.3 + 0.3 * y[:, None], (len(y), 3))])
    log_odds = TwoNaiveBayes(sensitive=0).fit(X, y).decision_function(X)
    assert np.isfinite(log_odds).all()
    flipped = TwoNaiveBayes(sensitive=0).fit(X, ~y).decision_function(X)
    np.testing.assert_allclose(flipped, -log_odds, atol=1e-6)
    largest_tie = pd.DataFrame(X).value_counts().div(np.bincount(group)[0]).loc[0].max()
    assert cv_score(log_odds > 0, group) <= max(largest_tie, 0.05)


def test_a_small_group_is_not_flung_past_parity():
    rng = np.random.default_rng(0)
    small = np.arange(100_000) < 400
    y = rng.random(len(small)) < np.where(small, 0.1, 0.3)
    X = pd.DataFrame(rng.normal(y[:, None] / 2, size=(len(y), 6))).assign(small=small)
    X.columns = X.columns.astype(str)
    assert cv_score(TwoNaiveBayes(sensitive="small").fit(X, y).predict(X), small) <= 0.005
