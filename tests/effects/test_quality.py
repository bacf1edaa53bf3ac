import numpy as np
import pytest
from scipy.stats import chi2_contingency

from analysis import Crowd, Quality, analyse_effects, assess_quality, estimate_effects, simulate

FIXED = {"popular_left": 40, "popular_right": 40}


@pytest.fixture
def study():
    responses = simulate(arms=FIXED).assign(response_ms=1500.0)
    return responses, responses["participant"].cat.codes


def test_a_clean_study_has_nothing_to_warn_of(study):
    quality = assess_quality(study[0])
    assert list(quality.arms["analysed"]) == [40, 40]
    assert quality.flagged.empty
    assert quality.sensitivity.empty
    assert quality.warnings == []


def test_who_was_left_out_is_counted_once_by_arm_and_reason(study):
    responses, person = study
    responses["completed"] = ~person.isin([0, 1, 2, 40])
    responses["passed_attention"] = ~person.isin([0, 3, 41, 42])
    arms = assess_quality(responses).arms.set_index("arm")
    counts = arms[["started", "dropped_out", "failed_attention", "analysed"]]
    assert counts.to_numpy().tolist() == [[40, 3, 1, 36], [40, 1, 2, 37]]


def test_drop_out_that_differs_between_arms_is_a_warning(study):
    responses, person = study
    quality = assess_quality(responses.assign(completed=(person >= 16) & (person != 40)))
    expected = chi2_contingency([[16, 24], [1, 39]], correction=False).pvalue
    assert list(quality.tests["p_value"]) == pytest.approx([expected])
    assert "drop-out differs between the arms of fixed, from 2% to 40%" in quality.warnings[0]


def test_speeders_and_same_side_runs_are_flagged_and_stay_in(study):
    responses, person = study
    responses.loc[person == 4, "response_ms"] = 200
    responses.loc[person == 50, "chosen"] = responses["right"]
    quality = assess_quality(responses.sample(frac=1, random_state=0))
    flagged = quality.flagged.set_index("participant")
    assert flagged[["speeder", "same_side"]].to_dict("index") == {
        "sim05": {"speeder": True, "same_side": False},
        "sim51": {"speeder": False, "same_side": True},
    }
    assert flagged.loc["sim51", "longest_run"] == 48
    assert quality.arms["analysed"].sum() == 80


def test_the_effects_are_given_with_the_excluded_and_without_the_flagged(study):
    responses, person = study
    responses.loc[person < 6, "chosen"] = responses["left"]
    samples = {"analysed": person >= 3, "with the excluded": person >= 0}
    samples["without the flagged"] = person >= 6
    expected = [estimate_effects(responses[kept]).loc[0, "estimate"] for kept in samples.values()]
    table = assess_quality(responses.assign(passed_attention=person >= 3)).sensitivity
    assert list(table["sample"]) == list(samples)
    assert list(table["estimate"]) == pytest.approx(expected)
    assert list(table["change"]) == pytest.approx(np.subtract(expected, expected[0]))


def test_an_arm_in_which_nobody_finished_is_still_listed(study):
    responses, person = study
    quality = assess_quality(responses.assign(completed=person < 40))
    assert list(quality.arms["analysed"]) == [40, 0]


def test_an_arm_coded_backwards_is_a_warning():
    assert "coded backwards" in assess_quality(simulate(backwards="popular_left")).warnings[0]


def test_leaving_out_the_intervals_changes_no_estimate():
    table = simulate(Crowd("shift", 60), scale=0.1)
    found = analyse_effects(table.assign(completed=table["participant"].cat.codes % 9 > 0))
    whole, quick = (Quality(found, intervals).sensitivity for intervals in (True, False))
    assert set(found.effects["method"]) == {"model"}
    assert whole["ci_low"].notna().all() and quick["ci_low"].isna().any()
    assert quick["estimate"].tolist() == whole["estimate"].tolist()
    assert found.swings.dropna(axis=1).equals(found.effects[found.swings.dropna(axis=1).columns])
