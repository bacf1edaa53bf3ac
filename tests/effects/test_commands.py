import json
import warnings

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from analysis import analyse_effects, estimate_effects, simulate
from analysis.commands import main

KEYS = ["estimate", "ci_low", "ci_high", "pooled", "log_odds", "log_odds_se", "participants"]


@pytest.fixture
def run_effects(tmp_path):
    def run(responses, *options):
        responses.to_csv(tmp_path / "responses.csv", index=False)
        arguments = ["effects", str(tmp_path / "responses.csv"), *options]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return run


def test_json_holds_what_python_returns_with_null_for_no_number(run_effects):
    responses = simulate(arms={"random": 20, "popular_left": 20})
    result = json.loads(run_effects(responses, "--json").stdout)
    random, fixed = result["effects"]
    assert [random[key] for key in KEYS] == pytest.approx(
        list(estimate_effects(responses).loc[0, KEYS])
    )
    assert (fixed["cue"], fixed["estimate"], fixed["comparisons"]) == ("position", None, 960)
    assert len(result["items"]) == 20
    assert "The data are simulated." in result["notes"]


def test_the_text_opens_with_the_largest_effect_and_holds_the_warnings(run_effects):
    responses = simulate("lopsided")
    result = run_effects(responses)
    badge = estimate_effects(responses).query("cue == 'bandwagon'").iloc[0]
    assert f"{100 * badge['estimate']:+.1f} points" in result.stdout.splitlines()[0]
    assert result.stdout.index("lopsided") < result.stdout.index("Procedure")
    assert "simulated" in result.stdout
    assert max(map(len, result.stdout.splitlines())) <= 100


@pytest.mark.parametrize("command", ["effects", "debias", "stability", "judges"])
def test_each_command_takes_35_lines_at_most_on_the_papers_design(command, tmp_path):
    simulate("follow").to_csv(tmp_path / "paper.csv", index=False)
    result = CliRunner().invoke(main, [command, str(tmp_path / "paper.csv")])
    assert result.exit_code == 0
    assert len([line for line in result.output.splitlines() if "%|" not in line]) <= 35


def test_a_file_with_no_sides_has_no_effect_to_give(cases):
    result = CliRunner().invoke(main, ["effects", str(cases / "winner_loser.csv")])
    assert result.exit_code == 2
    assert "analysis debias" in result.stderr


def test_printing_a_result_shows_its_intervals_and_json_is_the_commands(run_effects):
    responses = simulate(arms={"random": 20})
    found = analyse_effects(responses)
    assert f"{found.effects.loc[0, 'ci_high']:.3f}" in repr(found)
    printed, own = json.loads(run_effects(responses, "--json").stdout), json.loads(found.to_json())
    assert {key: printed[key] for key in own} == own
    assert own["diagnostics"][0] == {
        "code": "simulated",
        "level": "info",
        "about": {},
        "text": own["notes"][0],
    }


def scrap(seed):
    """A tiny, ragged table of the kind that leaves most things inestimable."""
    rng = np.random.default_rng(seed)
    size, items = rng.choice([1, 3, 10, 100]), rng.choice([2, 5, 30])
    left = rng.integers(items, size=size)
    right = (left + rng.integers(1, items, size=size)) % items
    person = rng.integers(rng.choice([1, 3, 20]), size=size)
    chosen = np.where(rng.random(size) < rng.choice([0.5, 1]), left, right)
    badged = pd.Series(np.where(rng.random(size) < rng.choice([0.5, 1]), left, right), dtype=str)
    optional = {
        "participant": person,
        "procedure": np.where(person % 3, "other", "random"),
        "arm": person % 2,
        "emphasized": badged.where(rng.random(size) < 0.7),
        "trial": pd.Series(person).groupby(person).cumcount() + 1,
        "completed": (person % 4 != 1) | (person == person[0]),
        "response_ms": rng.lognormal(6, 1, size),
        "context": rng.integers(rng.choice([1, 4, 50]), size=size),
    }
    kept = {name: column for name, column in optional.items() if rng.random() < 0.7}
    for side in ("left", "right") * (seed % 2):
        kept[f"cue_glow_{side}"] = rng.choice(["dim", "bright", ""], size)
        kept[f"covariate_size_{side}"] = rng.choice([1, 2.5, np.nan], size)
    return pd.DataFrame({"left": left, "right": right, "chosen": chosen} | kept)


@pytest.mark.parametrize("seed", range(30))
def test_scraps_of_data_get_a_clean_answer(run_effects, seed):
    with warnings.catch_warnings(action="error"):
        result = run_effects(scrap(seed), "--all-items", "--sides")
    assert result.exit_code == 0
    assert not {"nan", "+nan", "inf", "+inf", "-inf", "<NA>"} & set(result.output.split())


def test_power_prints_the_same_plan_as_text_and_as_json():
    arguments = ["power", "--effect", "0.05", "--procedure", "random", "--pay", "2", "--fee", "0.5"]
    (plan,) = json.loads(CliRunner().invoke(main, [*arguments, "--json"]).stdout)["plans"]
    text = CliRunner().invoke(main, arguments).stdout.split()
    assert {str(plan["participants"]), f"{3 * plan['recruited']:.2f}"} <= set(text)
