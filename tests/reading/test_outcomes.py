"""Files that say who won without sides, as counts, as scores, or in both orders at once."""

import numpy as np
import pandas as pd
import pytest

import analysis

WINS = {
    ("fig", "kiwi"): 6,
    ("fig", "lime"): 7,
    ("kiwi", "fig"): 2,
    ("kiwi", "lime"): 5,
    ("lime", "fig"): 1,
    ("lime", "kiwi"): 3,
}


def wins(responses):
    assert not responses.sides.any()
    assert responses.chosen.equals(responses.left)
    weighted = responses.assign(count=responses.get("count", 1))
    return weighted.groupby(["left", "right"])["count"].sum().to_dict()


def codes(responses):
    return [note.code for note in responses.attrs["notes"]]


@pytest.mark.parametrize(
    "header",
    ["winner,loser", "Won,Lost", "chosen,not_chosen", "Candidate Chosen,Candidate Not Chosen"],
)
def test_winner_and_loser_columns_have_no_sides(read, header):
    rows = "".join(f"{winner},{loser}\n" * times for (winner, loser), times in WINS.items())
    assert wins(read(f"{header}\n{rows}")) == WINS


def test_winners_are_called_by_name_where_several_columns_describe_them(read):
    header = "winner_id,winner_hand,winner_name,loser_id,loser_hand,loser_name\n"
    assert wins(read(header + "1,R,Ann,2,L,Bo\n")) == {("Ann", "Bo"): 1}
    named = {"winner": "winner_hand", "loser": "loser_hand"}
    assert wins(read(header + "1,R,Ann,2,L,Bo\n", columns=named)) == {("R", "L"): 1}


def test_a_tally_of_winners_and_losers_is_not_taken_for_single_answers(read):
    with pytest.raises(analysis.InputError, match="--column count=Freq"):
        read("winner,loser,Freq\nx,y,4\ny,x,2\n")


def test_a_pair_of_measurements_is_not_taken_for_the_items(read):
    with pytest.raises(analysis.InputError, match="no column for left or right"):
        read("p,q,words_left,words_right,winner\nx,y,12,30,left\n")


def test_counts_of_games_won_and_lost_are_not_taken_for_items(read):
    with pytest.raises(analysis.InputError, match="no column for left"):
        read("player1,player2,won,lost\nAnn,Bo,3,1\n")


@pytest.mark.parametrize(
    "content",
    [
        "fig,kiwi,lime\n0,6,7\n2,0,5\n1,3,0\n",
        ",fig,kiwi,lime\nlime,1,3,\nfig,,6,7\nkiwi,2,,5\n",
        "Wins\n\nfruit;fig;kiwi;lime\nfig;-;6;7\nkiwi;2;-;5\nlime;1;3;-\n",
        '"fig" "kiwi" "lime"\n"fig" NA 6 7\n"kiwi" 2 NA 5\n"lime" 1 3 NA\n',
    ],
)
def test_a_matrix_of_wins_has_its_winners_in_rows(read, content):
    responses = read(content)
    assert wins(responses) == WINS
    assert "win_matrix" in codes(responses)


def test_a_matrix_may_be_a_dataframe_and_a_square_table_need_not_be_one(read):
    assert wins(analysis.read_responses(pd.Series(WINS).unstack().iloc[::-1])) == WINS
    with pytest.raises(analysis.InputError, match="no column for"):
        read("p,q,pick\n1,2,1\n2,3,3\n3,1,1\n")


def test_a_side_that_wins_every_row_is_not_a_side(case, read):
    with pytest.raises(analysis.InputError, match="--no-sides"):
        case("winner_always_first.csv")
    assert wins(case("winner_always_first.csv", sides=False)) == wins(case("winner_loser.csv"))
    assert "sides" not in case("winner_always_first.csv", sides=True)
    assert len(read("left,right,chosen\n" + "x,y,y\n" * 9)) == 9
    with pytest.raises(analysis.InputError, match="right item wins in all 10"):
        read("left,right,chosen\n" + "x,y,y\n" * 10)


def test_counts_stay_counts(read, cells):
    columns = {"left_wins": "hw", "right_wins": "aw"}
    responses = read(
        "Home;Away;HW;AW;ties\nx;y;30.000.000;3;1\ny;x;0;2;0\nx;x;0;0;0\n", columns=columns
    )
    assert cells(responses, "left", "chosen", "tie", "count") == [
        ("x", "x", False, 30_000_000),
        ("x", "y", False, 3),
        ("x", None, True, 1),
        ("y", "x", False, 2),
    ]


@pytest.mark.parametrize(
    "content",
    [
        "HomeTeam,AwayTeam,FTR\nx,y,H\nx,y,A\ny,x,D\ny,x,\n",
        "home_team,away_team,home_score,away_score\nx,y,2,1\nx,y,9,10\ny,x,0,0\ny,x,NA,NA\n",
    ],
)
def test_games_are_won_by_a_result_or_by_the_higher_score(read, cells, content):
    assert cells(read(content)) == [("x", "y", "x"), ("x", "y", "y"), ("y", "x", None)]


def test_an_item_against_itself_keeps_the_side_that_was_chosen(case, read, cells):
    sides = case("self_pairs.csv").chosen_side
    assert (sides == "left").mean() - (sides == "right").mean() == -0.5
    responses = read("left,right,winner\nx,x,right\nx,x,tie\nx,y,left\n")
    assert cells(responses, "chosen", "chosen_side") == [("x", "right"), (None, None), ("x", None)]


def test_both_orders_become_two_rows_in_one_context(case):
    responses = case("both_orders.jsonl")
    assert 2 * (responses.chosen == responses.left).mean() - 1 == pytest.approx(0.4)
    assert (responses.chosen == "x").mean() == 0.5
    assert set(responses.context.value_counts()) == {2}


@pytest.mark.parametrize(
    ("first", "again"), [("left", "right"), ("x", "x"), ("one", "one"), ("A", "B")]
)
def test_the_second_order_is_read_as_it_was_shown(read, cells, first, again):
    responses = read(
        f"one,two,v1,v2,n1,n2\nx,y,{first},{again},5,7\nx,y,{first},error,5,7\n",
        columns={"left": "one", "right": "two", "chosen": "v1", "chosen_swapped": "v2"},
        covariates={"n": ("n1", "n2")},
    )
    assert cells(responses, "left", "chosen", "covariate_n_left") == [("x", "x", 5), ("y", "x", 7)]
    assert responses.context.nunique() == 1


def test_verdicts_that_merge_both_orders_claim_no_position_but_warn_of_it(read, cells):
    responses = read(
        "judge,model_a,model_b,winner\n"
        "gpt4_pair,x,y,model_a\ngpt4_pair,x,z,tie (inconsistent)\nexpert_1,x,y,model_b\n"
    )
    assert cells(responses, "chosen", "sides") == [("x", False), (None, False), ("y", True)]
    (warning,) = (note for note in responses.attrs["notes"] if note.level == "warning")
    assert (warning.code, warning.about["changed"], warning.about["rows"]) == (
        "merged_orders",
        1,
        2,
    )


@pytest.mark.parametrize("seed", range(5))
def test_a_table_with_every_kind_of_column_survives_being_written(tmp_path, cells, seed):
    random = np.random.default_rng(seed)
    given = pd.DataFrame(
        {name: random.choice(["x", "y", "007"], 30) for name in ("left", "right", "scene")}
        | {name: random.integers(0, 3, 30) for name in ("left_wins", "right_wins", "ties", "age")}
        | {f"cue_votes_{side}": random.choice(["few", "=", ""], 30) for side in ("left", "right")}
        | {f"covariate_cost_{side}": random.normal(size=30) for side in ("left", "right")}
    )
    first = analysis.read_responses(given, sides=None if seed else False)
    analysis.write_table(first, tmp_path / "again.csv")
    for second in map(analysis.read_responses, (tmp_path / "again.csv", first.iloc[::-1][::-1])):
        assert list(second) == list(first)
        assert cells(second, *first) == cells(first, *first)
