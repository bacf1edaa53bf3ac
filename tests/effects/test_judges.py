import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import analysis
from analysis.commands import main


def test_shares_agreement_and_consistency_are_what_counting_by_hand_gives():
    rows = [
        *[("steady", "a", "b", "left"), ("steady", "b", "a", "right"), ("steady", "a", "c", "tie")],
        *[("lefty", "a", "b", "left"), ("lefty", "b", "a", "left"), ("lefty", "a", "c", "left")],
        *[("third", "a", "b", "left"), ("third", "c", "a", "left")],
    ]
    responses = pd.DataFrame(rows, columns=["worker", "left", "right", "winner"])
    judges = analysis.assess_judges(responses).judges.set_index("participant")
    shares = judges[["answers", "left_share", "tie_share", "agreement", "consistency"]]
    assert list(shares.loc["steady"]) == pytest.approx([3, 1 / 2, 1 / 3, 1, 1])
    assert list(shares.loc["lefty"]) == pytest.approx([3, 1, 0, 1 / 3, 0])
    assert list(shares.loc["third"]) == pytest.approx([2, 1, 0, 1 / 2, np.nan], nan_ok=True)


def test_a_side_habit_is_named_without_any_order_and_its_weight_is_shown(cases):
    path = str(cases / "always_left.csv")
    result = json.loads(CliRunner().invoke(main, ["judges", path, "--json"]).stdout)
    assert {row["participant"]: row["flags"] for row in result["judges"] if row["flags"]} == {
        "w0": ["side_habit"]
    }
    quality = analysis.assess_quality(analysis.read_responses(path))
    assert list(quality.sensitivity["estimate"]) == pytest.approx([0.11, 0.01], abs=0.01)
    assert "w0" in CliRunner().invoke(main, ["effects", path]).stdout


def test_a_check_that_could_not_run_is_not_reported_as_passed(real_data):
    responses = analysis.read_responses(real_data / "llmfao/crowd-comparisons.csv")
    quality = analysis.assess_quality(responses)
    assert quality.arms[["dropped_out", "failed_attention", "speeders"]].isna().all(axis=None)
    totals = quality.to_dict()["totals"]
    assert [totals[key] for key in ("dropped_out", "failed_attention", "speeders")] == [None] * 3
    assert "32" in set(quality.flagged["participant"].astype(str))


def test_a_strong_taste_in_a_fixed_arm_is_no_side_habit():
    responses = analysis.simulate(arms={"popular_left": 300, "popular_right": 300})
    assert not any(
        "side_habit" in flags for flags in analysis.assess_judges(responses).judges["flags"]
    )


def test_one_who_always_ties_or_always_goes_against_the_others_is_flagged():
    responses = analysis.simulate(
        analysis.Crowd(items=np.arange(10), spread=0.1), arms={"random": 20}
    )
    person = responses["participant"].cat.codes
    other = responses["left"].where(responses["left"] != responses["chosen"], responses["right"])
    responses["chosen"] = responses["chosen"].mask(person == 0, other).mask(person == 1)
    flags = analysis.assess_judges(responses.assign(tie=person == 1)).judges["flags"]
    assert [each for each in flags if each] == [["contrary"], ["always_ties"]]


def test_a_table_that_names_no_one_is_refused_with_the_remedy(from_counts):
    with pytest.raises(analysis.InputError, match="--column participant="):
        analysis.assess_judges(from_counts(("a", "b", 3, 2)))
