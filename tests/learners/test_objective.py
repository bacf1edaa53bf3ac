import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit
from sklearn.metrics import mutual_info_score

from analysis.learners.objective import Objective, Sample, Scores
from analysis.learners.penalties import MeanFeatureInformation, MutualInformation, Unfairness

PENALTIES = [None, MutualInformation, MeanFeatureInformation, Unfairness]


def random_problem(seed, groups):
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(groups, 60), rng.integers(1, 7)
    sample = Sample(rng.random(rows), rng.uniform(0.1, 3, rows), np.arange(rows) % groups)
    X = rng.normal(size=(rows, columns)) + sample.group[:, None] * rng.normal(size=columns) / 2
    return X, sample, rng.normal(size=columns)


def central_differences(function, w, step=1e-5):
    return np.array([(function(w + e) - function(w - e)) / 2 / step for e in step * np.eye(len(w))])


@pytest.mark.parametrize("penalty", PENALTIES)
@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(2, 5), st.floats(0.01, 50), st.booleans())
def test_derivatives_agree_with_finite_differences(penalty, seed, groups, eta, as_sparse):
    X, sample, w = random_problem(seed, groups)
    design = sparse.csr_array(X) if as_sparse else X
    objective = Objective(design, sample, np.arange(len(w)) / 2, penalty and penalty(sample), eta)
    gradient = central_differences(lambda w: objective.evaluate(w)[0], w)
    hessian = central_differences(lambda w: objective.evaluate(w)[1], w)
    np.testing.assert_allclose(objective.evaluate(w)[1], gradient, rtol=1e-6, atol=1e-5)
    np.testing.assert_allclose(objective.hessian(w), hessian, rtol=1e-6, atol=1e-5)


def test_the_hessian_of_a_very_sparse_design_equals_the_dense_one():
    design = sparse.random_array((700, 40), density=0.03, format="csr", rng=0)
    sample = Sample(np.arange(700) % 3 / 2, np.ones(700), np.arange(700) % 2)
    hessians = [
        Objective(X, sample, np.ones(40), MutualInformation(sample), 5).hessian(np.ones(40))
        for X in (design, design.toarray())
    ]
    np.testing.assert_allclose(*hessians, atol=1e-10)


def test_the_default_penalty_is_the_mutual_information():
    X, sample, w = random_problem(1, groups=3)
    p = expit(X @ w)
    table = np.round(1e7 * np.array([sample.sums(p), sample.sums(1 - p)]))
    expected = mutual_info_score(None, None, contingency=table) * sample.weight.sum()
    assert MutualInformation(sample).evaluate(Scores(X @ w))[0] == pytest.approx(expected, 1e-5)


def test_equations_6_and_8_are_as_the_paper_writes_them():
    X, sample, w = random_problem(2, groups=3)

    def both_classes(p):
        return np.array([1 - p, p])

    equation6 = equation8 = 0
    overall = both_classes(expit(np.average(X, 0, sample.weight) @ w))
    for x, weight, group in zip(X, sample.weight, sample.group, strict=True):
        peers = sample.group == group
        at_mean = both_classes(expit(np.average(X[peers], 0, sample.weight[peers]) @ w))
        unfair = both_classes(np.average(sample.y[peers], weights=sample.weight[peers]))
        equation6 += weight * both_classes(expit(x @ w)) @ np.log(at_mean / overall)
        equation8 += weight * unfair @ np.log(both_classes(expit(x @ w)))
    assert MeanFeatureInformation(sample).evaluate(Scores(X @ w))[0] == pytest.approx(equation6)
    assert Unfairness(sample).evaluate(Scores(X @ w))[0] == pytest.approx(equation8)
