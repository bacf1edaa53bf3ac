"""Every item that was compared gets a score and an interval, and small files get the right ones."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import analysis

CASES = Path(__file__).parents[1] / "cases"


def ranked(source, **reading):
    table = (
        analysis.read_responses(CASES / source, **reading) if isinstance(source, str) else source
    )
    ranking = analysis.debias(table).ranking.set_index("item")
    assert ((ranking["ci_low"] < ranking["score"]) & (ranking["score"] < ranking["ci_high"])).all()
    return ranking


def test_a_chain_of_one_way_wins_is_ranked_in_order():
    assert list(ranked("chain.csv").index) == ["a", "b", "c", "d"]


def test_an_item_that_never_loses_is_first_and_is_named():
    plum = ranked("unbeaten.csv").loc["plum"]
    assert plum["rank"] == 1
    assert 0.7 < plum["ci_low"] < 0.9 < plum["score"] < 1
    notes = analysis.debias(analysis.read_responses(CASES / "unbeaten.csv")).notes
    assert any(note.code == "graph_faults" and "plum" in note for note in notes)


def test_groups_that_never_met_do_not_affect_each_other():
    alone, together = (
        ranked(name).loc["a"] for name in ("pair_alone.csv", "pair_with_strangers.csv")
    )
    assert alone["score"] == pytest.approx(0.78, abs=0.02)
    assert together["score"] == pytest.approx(alone["score"], abs=0.005)


def test_prompts_judged_twice_count_once():
    new = ranked("prompts_judged_twice.csv").loc["new"]
    assert [new["ci_low"], new["ci_high"]] == pytest.approx([0.48, 0.67], abs=0.015)


def test_one_judge_gets_intervals():
    x = ranked("one_judge.csv", columns={"left": "first", "right": "second", "chosen": "pick"}).loc[
        "x"
    ]
    assert [x["score"], x["ci_low"], x["ci_high"]] == pytest.approx([0.6, 0.5, 0.69], abs=0.015)


@pytest.mark.parametrize("sides", ["drawn", "in one order"])
def test_a_perfectly_consistent_round_robin_is_ranked_in_order(sides):
    order, pairs = list("cafbed"), list(combinations("abcdef", 2))
    if sides == "drawn":
        pairs = np.random.default_rng(0).permuted(pairs, axis=1).tolist()
    table = pd.DataFrame(pairs, columns=["left", "right"])
    table["chosen"] = [min(pair, key=order.index) for pair in pairs]
    assert list(ranked(table).index) == order
    codes = [note.code for note in analysis.debias(table).notes]
    assert ("not_removed" in codes) == (sides == "in one order")


def test_a_knockout_tournament_is_ranked():
    games, field, rng = [], [f"team{seed:02}" for seed in range(16)], np.random.default_rng(0)
    while len(field) > 1:
        games += [
            (*rng.permutation(pair), pair[0]) for pair in zip(field[::2], field[1::2], strict=True)
        ]
        field = field[::2]
    ranking = ranked(pd.DataFrame(games, columns=["left", "right", "chosen"]))
    assert (len(ranking), ranking.index[0]) == (16, "team00")


def test_three_participants_get_wide_intervals():
    ranking = ranked(analysis.simulate(arms={"random": 3}))
    assert (ranking["ci_high"] - ranking["ci_low"]).mean() > 0.3


def test_one_pair_is_given_nearly_its_share_of_wins():
    fig = ranked("counts_without_sides.csv", sides=False).loc["fig"]
    assert fig["score"] == pytest.approx(0.7, abs=0.03)


def test_counts_in_millions_give_their_shares():
    wins = {"left_wins": [7e6, 8e6, 6e6], "right_wins": [3e6, 2e6, 4e6]}
    table = pd.DataFrame({"left": list("aab"), "right": list("bcc"), **wins})
    ranking = ranked(analysis.read_responses(table, sides=False))
    assert ranking["score"].tolist() == pytest.approx([0.75, 0.45, 0.3], abs=1e-3)
    assert (ranking["ci_high"] - ranking["ci_low"]).max() < 1e-3
