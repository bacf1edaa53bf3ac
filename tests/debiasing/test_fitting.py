"""The model's numerical parts against independent references."""

from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.integrate import quad
from scipy.special import expit, logsumexp, ndtr
from scipy.stats import halfcauchy, norm

import analysis
from analysis.debiasing.model import information, priors, regression, sessions, uneven
from analysis.debiasing.model.design import Design
from analysis.debiasing.model.following import WIDEST_GAP
from analysis.debiasing.model.people import People
from analysis.debiasing.model.regression import Regression, link
from analysis.inference import resampling
from analysis.reading.comparisons import read_comparisons
from analysis.simulation.scenarios import Badged


@pytest.fixture(scope="module")
def data():
    crowd = analysis.Crowd("follow", items=4, badge_effect=0.2)
    table = analysis.simulate(crowd, arms={"per_question": 30}, questions=10)
    return read_comparisons(table).procedures["badge"]


@pytest.fixture
def people(data):
    people = People(Regression(Design(data)))
    # Away from the mode, and with habits common enough to matter.
    people.values[people.names == "taste"] = 0
    people.values[people.names == "habits"] = -3
    return settled(people)


def settled(people):
    for _ in range(30):
        people.sweep()
    return people


def log_evidence(people):
    """Of each session's answers, from a person with no habit."""
    by_answer = people.sessions.total([np.log(people.likelihood)])[0]
    return (
        by_answer + people.beliefs.overlap(people.prior) + people.kinds.overlap(people.likelihood)
    )


def test_the_link_lies_between_probit_and_logit_and_has_the_right_slope():
    x = np.linspace(-6, 6, 4801)
    chance, slope = link(x)
    assert chance == pytest.approx((ndtr(x) + expit(1.7 * x)) / 2, abs=0.003)
    assert slope == pytest.approx(np.gradient(chance, x), abs=1e-4)


def test_with_flat_priors_the_population_is_a_probit_regression(data, monkeypatch):
    monkeypatch.setattr(regression, "link", lambda x: (ndtr(x), norm.pdf(x)))
    monkeypatch.setattr(regression, "TOLERANCE", 1e-3)
    for name, deviation in {"utilities": 1e3, "shifts": 1e3, "residuals": 1e-5}.items():
        monkeypatch.setitem(priors.KNOWN, name, deviation)
    fit, shown = Regression(Design(data)), data.displays
    columns = np.column_stack(
        [(np.eye(4)[shown.left] - np.eye(4)[shown.right])[:, 1:], shown.design.T]
    )
    reference = sm.Probit(data.won, columns[data.display]).fit(disp=False).params
    ours = [*(fit["utilities"][1:] - fit["utilities"][0]), *fit["shifts"]]
    assert ours == pytest.approx(reference, abs=1e-3)


def test_scores_agree_with_finite_differences(people):
    scores = people.scores() / people.ordinary
    for index in np.flatnonzero(people.names != "habits"):
        ends = []
        for change in (1e-4, -2e-4):
            people.values[index] += change
            ends.append(log_evidence(settled(people)))
        people.values[index] += 1e-4
        assert (ends[0] - ends[1]) / 2e-4 == pytest.approx(scores[index], rel=0.01, abs=0.01)


def test_each_persons_likelihood_agrees_with_monte_carlo(people, data):
    read, rng = people.sessions, np.random.default_rng(0)
    tastes = rng.normal(0, np.sqrt(people.tastes), (20_000, 4))
    shifts = rng.normal(0, np.exp(people["spread"] / 2), (20_000, 2))
    own = tastes[:, read.sides[0]] - tastes[:, read.sides[1]] + shifts @ people.cues
    gap, rate = WIDEST_GAP * expit(people["gap"]), np.abs(people.following)
    rates = (rate * (1 - gap) + gap * (rng.random((20_000, 2)) < rate)) * np.sign(people.following)
    considers = 1 - np.abs(rates) @ np.abs(people.cues)
    left = 0.5 + rates @ people.cues / 2 + considers * people.respond(own, 0 * own)[0]
    chances = np.where(data.won[read.row] == 1, left, 1 - left)
    expected = logsumexp(read.total(np.log(chances)), axis=0) - np.log(len(own))
    np.testing.assert_allclose(log_evidence(people), expected, atol=0.15)


def test_beliefs_settle_where_a_person_meets_the_same_pair_many_times():
    table = Badged("shift", items=3, each=60, answers=1200)(0).cued
    people = settled(People(Regression(Design(read_comparisons(table).procedures["cued"]))))
    before = people.beliefs.mean
    people.sweep()
    assert people.beliefs.mean == pytest.approx(before, abs=1e-5)


def test_a_deviation_shrinks_as_much_as_its_exact_posterior_does(counted):
    # Six items that all meet equally often have five equally precise differences.
    wins = np.random.default_rng(0).binomial(40, 0.5 + np.arange(15) / 100)
    pairs = zip(combinations("abcdef", 2), wins, strict=True)
    table = analysis.read_responses(
        counted(*[(*pair, n, 40 - n) for pair, n in pairs]), sides=False
    )
    fit = Regression(Design(read_comparisons(table).procedures["all"]))
    noise = 1 / (6 * np.mean(fit.totals * fit.slope * fit.per_win))
    share = 1 / (1 + noise / fit.priors.deviation[0] ** 2)
    squares = np.sum((fit["utilities"] / share) ** 2)

    def posterior(deviation):
        total, prior = deviation**2 + noise, halfcauchy.pdf(deviation, scale=0.35) * deviation
        return total**-2.5 * np.exp(-squares / total / 2) * prior**4 / deviation

    exact = quad(lambda x: posterior(x) * x**2 / (x**2 + noise), 0, 30, points=[0.3], epsabs=0)[0]
    assert share == pytest.approx(
        exact / quad(posterior, 0, 30, points=[0.3], epsabs=0)[0], abs=0.01
    )


def test_the_fit_settles_where_one_item_is_far_better_known_than_the_rest(counted, monkeypatch):
    table = counted(*[d for n in range(20) for d in (("a", f"r{n}", 2, 0), (f"r{n}", "a", 0, 1))])
    results = []
    for steps in (30, 31):
        monkeypatch.setattr(regression, "MAX_STEPS", steps)
        results.append(analysis.debias(table, resamples=100).matrices["all"])
    np.testing.assert_allclose(*results, atol=1e-3)


@pytest.mark.parametrize("columns", [[], ["participant"]], ids=["people", "answers"])
def test_the_short_cuts_for_large_tables_change_little(columns, monkeypatch):
    table = Badged("followers", items=20)(0).cued.drop(columns=columns)
    exact = analysis.debias(table).ranking.set_index("item")
    monkeypatch.setattr(resampling, "MANY_TO_SKETCH", 0)
    monkeypatch.setattr(information, "MANY_EFFECTS", 1)
    monkeypatch.setattr(sessions, "MOST_ANSWERS", 8000 if not columns else 20_000)
    monkeypatch.setattr(sessions, "MOST_TASTES", 12)
    monkeypatch.setattr(uneven, "MOST_COLUMNS", 10)
    monkeypatch.setattr(regression, "PROBES", 200)
    quick = analysis.debias(table).ranking.set_index("item").loc[exact.index]
    assert quick["score"].tolist() == pytest.approx(exact["score"].tolist(), abs=0.025)
    widths = [(each["ci_high"] - each["ci_low"]).mean() for each in (quick, exact)]
    assert widths[0] == pytest.approx(widths[1], rel=0.15)
