"""What release 0.1.0 printed with --json for `analysis simulate --seed 1` still holds."""

import json
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from analysis.commands import main

RECORDED = Path(__file__).parents[1] / "stored/0.1.0/analysis"


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    """A command's recorded result and today's, which has at least the same keys."""
    path = str(tmp_path_factory.mktemp("released") / "simulated.csv")
    CliRunner().invoke(main, ["simulate", "-o", path, "--seed", "1"])

    def run(name, command, *options):
        arguments = [command, *[path] * (command != "power"), *options, "--json"]
        then = json.loads((RECORDED / f"{name}.json").read_text("utf-8"))
        now = json.loads(CliRunner().invoke(main, arguments).stdout)
        assert then.keys() <= now.keys()
        return then, now

    return run


def assert_close(then, now, reworded=(), **tolerance):
    then = pd.DataFrame(then).drop(columns=list(reworded))
    pd.testing.assert_frame_equal(pd.DataFrame(now)[then.columns], then, **tolerance)


def test_every_effect_and_test_is_unchanged(both):
    then, now = both("effects", "effects")
    for name in ("effects", "items", "directions"):
        assert_close(then[name], now[name], rtol=1e-6)
    assert_close(then["tests"], now["tests"], ["contrast"], rtol=1e-6)
    assert_close(then["quality"]["arms"], now["quality"]["arms"], ["speeders"])


def test_the_plans_are_unchanged(both):
    then, now = both("power", "power")
    assert_close(then["plans"], now["plans"], rtol=1e-6)


@pytest.mark.parametrize(("method", "moves"), [("stratified", 1e-9), ("model", 0.015)])
def test_scores_hold_and_intervals_move_only_by_the_luck_of_resampling(both, method, moves):
    then, now = both(f"debias_{method}", "debias", "--method", method)
    then, now = (
        pd.DataFrame(each["ranking"]).set_index(["procedure", "item"]) for each in (then, now)
    )
    assert (now["score"] - then["score"]).abs().max() < moves
    widths = [(each["ci_high"] - each["ci_low"]).mean() for each in (then, now)]
    assert widths[1] == pytest.approx(widths[0], rel=0.15)


def test_distances_hold_for_every_method_but_the_model(both):
    then, now = (pd.DataFrame(each["distances"]) for each in both("stability", "stability"))
    assert set(then) <= set(now)
    others = then["method"] != "model"
    assert_close(then[others][["distance", "held_out_skill"]], now[others], atol=1e-5)
    assert_close(then[others][["noise_floor"]], now[others], rtol=0.12)
