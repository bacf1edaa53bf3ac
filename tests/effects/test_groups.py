"""A result for each value of an attribute, and for each of a few judges."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import expit

import analysis
from analysis.commands import main
from tests.effects.studies import pairs, table, with_cue


@pytest.fixture(scope="module")
def phones():
    """The cue sways people on phones, and no one else."""
    on_phone = np.arange(200) % 2
    responses = with_cue("glow", {"on": 1.0}, seed=0, strength=on_phone)
    person = responses["participant"]
    return responses.assign(
        device=np.where(on_phone[person], "phone", "desk"), age=18 + person // 4
    )


@pytest.fixture(scope="module")
def three_judges():
    rng = np.random.default_rng(0)
    judge = np.arange(3000) // 1000
    chose_left = np.arange(3000) % 1000 / 1000 < 0.5 + np.array([0.36, -0.09, 0.05])[judge] / 2
    return table(*pairs(6, 3000, rng), chose_left, judge=np.array(["a", "b", "c"])[judge])


def test_each_value_gets_what_its_rows_alone_would_and_the_difference_is_tested(phones):
    found = analysis.analyse_effects(phones, by="device")
    glow = found.effects.query("cue == 'glow'").set_index("by")
    alone = analysis.estimate_effects(phones[phones["device"] == "phone"]).iloc[0]
    assert list(glow.loc["phone", ["estimate", "se"]]) == pytest.approx(
        list(alone[["estimate", "se"]])
    )
    tests = found.tests.query("test == 'groups differ'").set_index("cue")
    assert tests.loc["glow", "ci_low"] < np.tanh(0.5) < tests.loc["glow", "ci_high"]
    assert list(tests["p_adjusted"] < 0.05) == [True, False]


def test_a_number_is_cut_into_bins_and_a_missing_value_is_a_group(phones):
    responses = phones.assign(age=phones["age"].mask(phones["participant"] >= 160))
    effects = analysis.estimate_effects(responses, by="age").drop_duplicates("by")
    assert list(effects["by"]) == ["18 to 27", "28 to 37", "38 to 47", "48 to 57", "(not given)"]
    assert list(effects["participants"]) == [40] * 5


def test_an_unknown_column_is_refused_with_those_that_exist(phones):
    with pytest.raises(analysis.InputError, match="'device'"):
        analysis.estimate_effects(phones, by="devcie")


def test_rankings_by_group_differ_only_where_tastes_do():
    groups = {"x": [1, 0, -1], "y": [1, 0, -1], "z": [-1, 0, 1]}
    responses = pd.concat(
        analysis.simulate(analysis.Crowd(items=taste), arms={"random": 30}, questions=6, seed=seed)
        .assign(region=name)
        .assign(participant=lambda table: table["participant"].astype(str) + table["region"])
        for seed, (name, taste) in enumerate(groups.items())
    )
    result = analysis.debias(responses.reset_index(drop=True), by="region", resamples=200)
    assert list(result.ranking.query("rank == 1")["item"]) == ["item1", "item1", "item3"]
    differ = result.tests.set_index(["against", "by"])["p_adjusted"] < 0.05
    assert differ.to_dict() == {("x", "y"): False, ("x", "z"): True, ("y", "z"): True}


@pytest.mark.parametrize(("command", "key"), [("effects", "effects"), ("debias", "ranking")])
def test_the_commands_put_the_value_under_the_key_by(three_judges, tmp_path, command, key):
    three_judges.to_csv(tmp_path / "judged.csv", index=False)
    arguments = [command, str(tmp_path / "judged.csv"), "--by", "judge"]
    result = json.loads(CliRunner().invoke(main, [*arguments, "--json"]).stdout)
    assert {row["by"] for row in result[key]} == {"a", "b", "c"}
    assert result["tests"]
    assert CliRunner().invoke(main, [*arguments, "--details"]).exit_code == 0


def test_a_few_judges_each_get_their_own_effect_and_it_leads_the_findings(three_judges):
    found = analysis.analyse_effects(three_judges)
    assert found.effects.loc[0, "p_value"] > 0.05
    judges = found.judges.set_index("participant")
    assert (
        (judges["ci_low"] < [0.36, -0.09, 0.05]) & (judges["ci_high"] > [0.36, -0.09, 0.05])
    ).all()
    assert f"{100 * judges.loc['a', 'estimate']:+.1f}" in found.findings[0]
    own = analysis.assess_judges(three_judges).judges
    assert list(own["effect"]) == pytest.approx(list(judges["estimate"]))


def test_pooled_files_each_get_their_own_effect_and_unnamed_rows_are_not_people(
    three_judges, tmp_path
):
    files = [tmp_path / f"{name}.csv" for name in "abc"]
    for file, (name, rows) in zip(files, three_judges.groupby("judge"), strict=True):
        named = {"worker": np.arange(1000) % 20} if name == "c" else {}
        rows.drop(columns="judge").assign(**named).to_csv(file, index=False)
    found = analysis.analyse_effects(analysis.read_responses(files))
    assert list(found.judges["estimate"]) == pytest.approx([0.36, -0.09, 0.05], abs=0.02)
    assert list(found.judges["units"]) == ["answers", "answers", "participants"]
    assert "'a'" in found.findings[0]
    assert found.effects.loc[0, "participants"] == 20
    judges = analysis.assess_judges(analysis.read_responses(files[:2])).judges
    assert list(judges["participant"]) == ["a", "b"]


def test_judges_of_whom_one_gives_most_answers_get_intervals_that_describe_them(three_judges):
    uneven = three_judges[(three_judges["judge"] == "a") | (three_judges.index % 10 == 0)]
    result = analysis.debias(uneven, resamples=100)
    assert list(result.units.values()) == ["answers"]
    assert (result.ranking["ci_high"] - result.ranking["ci_low"]).max() < 0.15


@pytest.mark.parametrize("seed", range(4))
def test_a_few_judges_of_close_items_get_the_scores_that_a_crowd_would(seed):
    rng, quality = np.random.default_rng(seed), np.linspace(0.1, -0.1, 5)
    left, right = pairs(5, 3000, rng)
    chose_left = rng.random(3000) < expit(quality[left] - quality[right] + 0.3)
    responses = table(left, right, chose_left, participant=np.arange(3000) % 3)
    ranking = analysis.debias(responses, resamples=100).ranking.sort_values("item")
    truth = (expit(np.subtract.outer(quality, quality)).sum(axis=1) - 0.5) / 4
    assert list(ranking["score"]) == pytest.approx(truth, abs=0.04)
    assert (ranking["ci_high"] - ranking["ci_low"]).mean() < 0.2
