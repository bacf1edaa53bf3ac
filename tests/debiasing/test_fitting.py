"""The model's numerical parts against independent references."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import logsumexp

import analysis
from analysis.core.selection import select_comparisons
from analysis.debiasing.individuals import Individuals
from analysis.debiasing.population import Assumptions, Counts, Parameters, maximise
from analysis.debiasing.propagation import Belief
from analysis.debiasing.shrinkage import fit_population


@pytest.fixture(scope="module")
def counts():
    crowd = analysis.Crowd("follow", items=4, badge_effect=0.2)
    table = analysis.simulate(crowd, arms={"per_question": 30}, questions=10)
    data = select_comparisons(table).procedures["badge"]
    badge = data.displays.badge
    return Counts(data, data.won, np.column_stack([np.ones(len(badge)), badge]))


@pytest.fixture
def people(counts):
    return settled(Individuals(fit_population(counts), direction=1))


def settled(people):
    for _ in range(40):
        people.sweep(damping=0.7)
    return people


def log_likelihood(people):
    per_answer, per_person = people.beliefs.evidence_terms()
    by_kind = (np.log(people.likelihood) + per_answer) @ people.per_person + per_person
    shares = people["kinds"] - logsumexp(people["kinds"])
    return logsumexp(by_kind + shares[:, None], axis=0)


def test_with_flat_priors_the_population_is_a_probit_regression(counts):
    shown = counts.data.displays
    start = Parameters(np.zeros(4), np.zeros(2), np.zeros(6))
    fit = maximise(counts, Assumptions(utility_variance=1e6), start)
    design = np.column_stack([(np.eye(4)[shown.left] - np.eye(4)[shown.right])[:, 1:], counts.cues])
    reference = sm.Probit(counts.data.won, design[counts.data.display]).fit(disp=False).params
    ours = [*(fit.at.utilities[1:] - fit.at.utilities[0]), *fit.at.shifts]
    assert ours == pytest.approx(reference, abs=1e-3)


def test_scores_agree_with_finite_differences(people):
    scores = people.scores().sum(axis=0)
    for index, expected in enumerate(scores):
        ends = []
        for change in (1e-4, -2e-4):
            people.values[index] += change
            ends.append(log_likelihood(settled(people)).sum())
        people.values[index] += 1e-4
        assert (ends[0] - ends[1]) / 2e-4 == pytest.approx(expected, rel=0.01, abs=0.01)


def test_each_persons_likelihood_agrees_with_monte_carlo(people):
    beliefs, rng = people.beliefs, np.random.default_rng(0)
    covariance = np.linalg.inv(beliefs.prior_precision)
    drawn = rng.multivariate_normal(people["means"], covariance, 20_000)
    margins = (drawn[:, beliefs.entries] * beliefs.signs).sum(axis=2)
    lean = people.considered(Belief(margins, 0 * margins))[0]
    by_kind = []
    for follows, attends in zip(people.follows, [1, 1, 1, 0], strict=True):
        chance = 0.5 + people.choice * (
            follows * people.followed / 2 + (1 - follows) * attends * lean
        )
        by_kind.append(np.exp(np.log(chance) @ people.per_person).mean(axis=0))
    shares = np.exp(people["kinds"] - logsumexp(people["kinds"]))
    np.testing.assert_allclose(log_likelihood(people), np.log(shares @ by_kind), atol=0.15)
