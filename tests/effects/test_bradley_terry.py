import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit

from analysis.core.graph import graph_faults
from analysis.inference.bradley_terry import fit_bradley_terry
from analysis.inference.least_squares import DIRECT_SOLVE_ITEMS


def tournament(n_items, n_displays, seed=0):
    rng = np.random.default_rng(seed)
    left = rng.integers(n_items, size=n_displays)
    right = (left + rng.integers(1, n_items, size=n_displays)) % n_items
    cues = np.array([np.ones(n_displays), rng.integers(-1, 2, size=n_displays)])
    strength = rng.normal(size=n_items)
    totals = rng.integers(2, 9, size=n_displays).astype(float)
    chance = expit(strength[left] - strength[right] + np.array([0.2, 0.7]) @ cues)
    return left, right, rng.binomial(totals.astype(int), chance).astype(float), totals, cues


def reference(left, right, wins, totals, cues, n_items):
    items = np.eye(n_items)[left] - np.eye(n_items)[right]
    design = np.column_stack([cues.T, items[:, 1:]])
    return sm.GLM(np.column_stack([wins, totals - wins]), design, sm.families.Binomial()).fit()


@pytest.mark.parametrize("n_items", [2, 12, DIRECT_SOLVE_ITEMS + 10])
def test_coefficients_match_statsmodels(n_items):
    data = tournament(n_items, 10 * n_items)
    fit, expected = fit_bradley_terry(*data, n_items), reference(*data, n_items)
    assert fit.coefficients == pytest.approx(expected.params[:2], abs=1e-6)
    assert expit(fit.log_odds) == pytest.approx(expected.fittedvalues, abs=1e-6)


def test_sensitivity_matches_finite_differences():
    left, right, wins, totals, cues = tournament(6, 40)
    wins = np.clip(wins, 0.5, totals - 0.5)
    by_cue, by_display = np.array([0.3, -1.0]), np.linspace(-1, 1, 40)

    def statistic(wins):
        fit = fit_bradley_terry(left, right, wins, totals, cues, 6)
        return by_cue @ fit.coefficients + by_display @ fit.log_odds

    slopes = [(statistic(wins + h) - statistic(wins - h)) / 2e-3 for h in 1e-3 * np.eye(40)]
    fit = fit_bradley_terry(left, right, wins, totals, cues, 6)
    assert fit.sensitivity(by_cue, by_display) == pytest.approx(slopes, abs=1e-4)


def test_an_item_that_never_loses_leaves_the_cues_to_the_other_comparisons():
    left, right, wins, totals, cues = tournament(8, 200)
    wins = np.where(left == 7, totals, np.where(right == 7, 0, wins))
    rest = (left != 7) & (right != 7)
    expected = reference(left[rest], right[rest], wins[rest], totals[rest], cues[:, rest], 7)
    fit = fit_bradley_terry(left, right, wins, totals, cues, 8)
    assert fit.coefficients == pytest.approx(expected.params[:2], abs=1e-6)


@pytest.mark.parametrize("n_items", [8, DIRECT_SOLVE_ITEMS + 10])
def test_a_cue_that_always_wins_has_no_coefficient_and_the_other_cue_keeps_its_own(n_items):
    left, right, wins, totals, cues = tournament(n_items, 30 * n_items)
    wins = np.where(cues[1] == 0, wins, totals * (cues[1] > 0))
    plain = cues[1] == 0
    expected = reference(
        left[plain], right[plain], wins[plain], totals[plain], cues[:1, plain], n_items
    )
    fit = fit_bradley_terry(left, right, wins, totals, cues, n_items)
    assert fit.coefficients[0] == pytest.approx(expected.params[0], abs=1e-6)
    assert np.isnan(fit.coefficients[1])


def test_cues_that_always_coincide_have_no_coefficients():
    left, right, wins, totals, cues = tournament(8, 200)
    fit = fit_bradley_terry(left, right, wins, totals, np.ones_like(cues), 8)
    assert np.isnan(fit.coefficients).all()


def faults(*games):
    left, right = np.array([["abcdef".index(item) for item in game] for game in games]).T
    return " ".join(graph_faults(left, right, np.ones(len(left)), np.ones(len(left)), "abcdef"))


def test_a_circle_of_wins_has_no_fault_even_with_items_never_shown():
    assert faults("ab", "bc", "ca") == ""


def test_items_that_never_lose_or_never_win_are_named():
    assert faults("ab", "bc", "cb", "cd", "ce") == "'a' never loses. 'd', 'e' never win."


def test_the_groups_of_a_disconnected_graph_are_named():
    assert "('d', 'e'; 'a', 'b', 'c')" in faults("ab", "bc", "ca", "de", "ed")


def test_a_group_that_never_loses_to_the_rest_is_named():
    assert faults("ab", "ba", "cd", "dc", "ac").endswith("only to one another: 'a', 'b'.")
