"""Who chooses an item, with an attribute of the people as the sensitive feature."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import expit
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from analysis import InputError
from analysis.commands import main
from analysis.learners import PrejudiceRemover, choice_design

ITEMS = np.array(["tuna", "egg", "eel", "squid"])
ROLES = ["--item", "tuna", "--sensitive", "region"]


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def survey(link, people=400):
    """Simulated answers. Older people like tuna more, and are `link` years older in the north."""
    rng = np.random.default_rng(0)
    north = np.arange(people) % 2 == 0
    age = rng.normal(45 + link * (north - 0.5), 10).round()
    who = np.arange(people).repeat(12)
    left = rng.integers(4, size=len(who))
    right = (left + rng.integers(1, 4, len(who))) % 4
    taste = np.column_stack([(age - 45) / 10, np.tile([-0.5, 0, 0.5], (people, 1))])
    left_won = rng.random(len(who)) < expit(taste[who, left] - taste[who, right] + 0.2)
    return pd.DataFrame(
        {
            "participant": who,
            "left": ITEMS[left],
            "right": ITEMS[right],
            "chosen": ITEMS[np.where(left_won, left, right)],
            "age": age[who],
            "region": np.where(north, "north", "south")[who],
        }
    )


def run(responses, *options):
    responses.to_csv("responses.csv", index=False)
    return CliRunner().invoke(main, ["learn", "responses.csv", *options], catch_exceptions=False)


def learn(responses, *options):
    quick = ["--method", "lr", "--method", "pr", "--eta", "30", "--predictions", "out.csv"]
    result = run(responses, *options, *quick, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout), pd.read_csv("out.csv")


def test_a_gap_that_comes_through_age_falls_to_under_a_third():
    result, out = learn(survey(link=14), *ROLES)
    (summary,) = result["results"]
    plain, remover = summary["rows"]
    assert plain["cv_score"] > summary["gap_before"] > 0.2
    assert abs(remover["cv_score"]) < summary["gap_before"] / 3
    assert remover["accuracy"] > 0.62
    assert (out.groupby("participant")["fold"].nunique() == 1).all()


def test_with_no_link_the_remover_changes_next_to_nothing():
    result, out = learn(survey(link=0), *ROLES)
    plain, remover = result["results"][0]["rows"]
    assert max(abs(plain["cv_score"]), abs(remover["cv_score"])) < 0.1
    assert remover["accuracy"] == pytest.approx(plain["accuracy"], abs=0.01)
    assert np.mean(out["lr"] == out["pr eta=30"]) > 0.96


def test_the_command_learns_from_the_public_design():
    responses = survey(link=14, people=60)
    responses["age"] = responses["age"].mask(responses["participant"] < 5)
    _, out = learn(responses, *ROLES)
    design = choice_design(responses, "tuna")
    learner, folds = PrejudiceRemover(sensitive="region"), PredefinedSplit(out["fold"])
    expected = cross_val_predict(learner, design.X, design.y, cv=folds, method="predict_proba")
    np.testing.assert_allclose(out["pr eta=30 probability"], expected[:, 1], atol=1e-5)


def test_each_question_is_written_from_the_items_side():
    table = pd.DataFrame(
        {
            "participant": ["p", "p", "q", "q", "q"],
            "procedure": ["a", "b", "a", "a", "a"],
            "left": ["fig", "kiwi", "lime", "kiwi", "fig"],
            "right": ["kiwi", "fig", "fig", "lime", "fig"],
            "chosen": ["fig", "kiwi", None, "kiwi", None],
            "tie": [False, False, True, False, True],
            "emphasized": [None, "kiwi", None, None, None],
            "cue_votes_left": ["many", None, "few", None, None],
            "cue_votes_right": ["few", None, "many", None, None],
            "covariate_price_left": [3, 1, 2, 1, 3],
            "covariate_price_right": [1, 3, 3, 2, 3],
            "age": [30, 30, 50, 50, 50],
            "winner_again": ["fig", "kiwi", "none", "kiwi", "none"],
        }
    )
    design = choice_design(table, "fig")
    rows = design.X.assign(y=design.y, weight=design.sample_weight, who=design.groups)
    assert rows.to_dict("list") == {
        "rival": ["kiwi", "lime", "lime", "kiwi"],
        "cue_votes=few": [-1, -1, -1, 0],
        "cue_votes=many": [1, 1, 1, 0],
        "cue_position": [1, -1, -1, -1],
        "covariate_price": [2, 1, 1, 2],
        "cue_bandwagon": [0, 0, 0, -1],
        "age": [30, 50, 50, 30],
        "y": [1, 0, 1, 0],
        "weight": [1, 0.5, 0.5, 1],
        "who": [0, 1, 1, 0],
    }
    assert [note.about for note in design.X.attrs["notes"]] == [{"columns": ["winner_again"]}]


def test_unanswered_and_lone_groups_are_left_out_and_free_text_is_not_a_feature():
    responses = survey(link=14, people=60)
    who = responses["participant"]
    responses["region"] = responses["region"].mask(who == 0).mask(who == 1, "abroad")
    result, out = learn(responses.assign(comment="thanks " + who.astype(str)), *ROLES)
    assert set(out["participant"]) == set(range(2, 60))
    codes = {note["code"] for note in result["diagnostics"]}
    assert codes == {"rows_without_value", "group_of_one", "column_left_out"}


def test_a_copy_of_the_answer_is_no_feature_even_where_nobody_is_named():
    responses = survey(link=0, people=30).drop(columns="participant")
    copies = {"liked": responses["chosen"], "key": responses["chosen"] == responses["left"]}
    design = choice_design(responses.assign(**copies), "tuna")
    assert list(design.X) == ["rival", "cue_position", "age", "region"]


def test_each_ticked_option_is_a_feature():
    responses = survey(link=0, people=5)
    ticked = np.array(["price", "photos", "price|photos", None, "price"])[responses["participant"]]
    design = choice_design(responses.assign(looks_at=ticked), "tuna")
    options = design.X[["looks_at=price", "looks_at=photos"]].groupby(design.groups).max()
    assert options.to_numpy().tolist() == [[1, 0], [0, 1], [1, 1], [0, 0], [1, 0]]


def test_with_no_gap_the_answer_recommends_no_method():
    north = survey(link=0, people=40).assign(region="north")
    south = north.assign(region="south", participant=north["participant"] + 40)
    result, _ = learn(pd.concat([north, south]), *ROLES)
    assert "pr eta=30" not in " ".join(result["findings"])


def test_a_column_about_the_question_can_be_sensitive():
    responses = survey(link=0, people=30)
    responses["input_device"] = np.where(responses.index % 3, "mouse", "touch")
    assert "input_device" not in choice_design(responses, "tuna").X
    design = choice_design(responses, "TUNA", "input_device")
    assert design.X[design.sensitive].nunique() == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--sensitive", "region"], "need --item"),
        (["--item", "tuna"], "needs --sensitive"),
        (["--item", "carp", "--sensitive", "region"], "no item 'carp'"),
        (["--item", "tuna", "--sensitive", "gender"], "no column 'gender'"),
        (["--item", "tuna", "--sensitive", "chosen"], "cannot be sensitive"),
        (["--item", "tuna", "--sensitive", "age"], "only one participant"),
        (["--nonlinear"], "needs --target or --item"),
    ],
)
def test_a_mistake_gets_one_message(options, message):
    result = run(survey(link=0, people=30), *options)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_word_among_the_ages_is_refused_by_participant():
    responses = survey(link=0, people=100)
    responses["age"] = responses["age"].astype(str).mask(responses["participant"] == 7, "thirty")
    assert "participant 7 has 'thirty'" in run(responses, *ROLES).stderr


def test_an_attribute_that_changes_for_one_person_is_still_a_feature():
    responses = survey(link=0, people=30)
    responses.loc[:11, "age"] += np.arange(12)
    assert "age" in choice_design(responses, "tuna").X


def test_an_unknown_item_is_refused_in_python_too():
    with pytest.raises(InputError, match="'eel', 'egg', 'squid', 'tuna'"):
        choice_design(survey(link=0, people=5), "carp")
