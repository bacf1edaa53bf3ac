import numpy as np
import pandas as pd
import pytest

import analysis
from analysis.simulation import CROWDS
from analysis.simulation.studies import item_names


@pytest.mark.parametrize("kind", CROWDS)
def test_each_crowd_has_the_effect_that_was_asked_for(kind):
    arms = {"popular_emphasized": 6000, "unpopular_emphasized": 6000}
    table = analysis.simulate(analysis.Crowd(kind, badge_effect=0.3), arms=arms)
    assert 2 * (table["chosen"] == table["emphasized"]).mean() - 1 == pytest.approx(0.3, abs=0.012)


def test_the_stated_truth_is_what_people_choose_with_no_cue():
    crowd = analysis.Crowd(position_effect=0, spread=np.linspace(0.2, 2, 10))
    table = analysis.simulate(crowd, arms={"random": 8000})
    found = analysis.debias(table, "raw", resamples=100).matrices["random"]
    names = item_names(10)
    np.testing.assert_allclose(found.loc[names, names], crowd.preferences(), atol=0.02)


def test_every_pair_comes_once_before_any_repeats():
    table = analysis.simulate(arms={"popular_left": 5})
    pairs = table[table["trial"] <= 45].groupby("participant")[["left", "right"]].value_counts()
    assert pairs.max() == 1
    assert (table["left"].astype(str) < table["right"].astype(str)).all()


def test_the_seed_decides_the_table():
    first, again, other = (analysis.simulate(scale=0.1, seed=seed) for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first, again)
    assert not first.equals(other)


@pytest.mark.parametrize(
    "options", [{"arms": {"middle": 3}}, {"backwards": "none"}, {"scale": 0}, {"scale": 1e5}]
)
def test_an_impossible_design_is_refused(options):
    with pytest.raises(analysis.InputError):
        analysis.simulate(**options)
