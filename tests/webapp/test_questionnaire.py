import pytest
from sqlalchemy import select

from webapp.storage.schema import survey_answers

SURVEY = [
    {"name": "age", "type": "number", "text": "Age?", "when": "before", "min": 18, "whole": True},
    {
        "name": "diet",
        "type": "choice",
        "text": "?",
        "options": ["Any", {"name": "v", "label": "Vegan"}],
    },
    {"name": "pets", "type": "choices", "text": "?", "options": ["cat", "dog"], "optional": True},
    {"name": "sure", "type": "scale", "text": "?", "min": -2, "max": 2},
    {"name": "why", "type": "text", "text": "?", "optional": True},
]
AFTER = {"diet": "v", "pets": ["dog", "cat"], "sure": -2, "why": '=1+1, "so"\n好き'}


@pytest.fixture
def app(make_app, write_design):
    return make_app(write_design(survey=SURVEY))


def fill(person, when, **answers):
    return person.call("survey", {"when": when, "answers": answers})


def test_each_part_comes_in_its_turn_and_the_code_only_after_the_last(app, join, exported):
    person = join(app)
    assert person.session["survey_left"] == ["before", "after"]
    assert person.send(1).json["error"] == "out_of_order"
    assert fill(person, "before", age=30).json == {"answered": 0, "ending": None}
    person.answer(upto=7)
    assert fill(person, "after", **AFTER).json["error"] == "out_of_order"
    assert person.answer() == {"answered": 8, "ending": None}
    assert person.call("session").json["survey_left"] == ["after"]
    assert {row["completed"] for row in exported()} == {"false"}

    receipt = fill(person, "after", **AFTER).json
    assert receipt["ending"]["code"]
    assert fill(person, "after", diet="Any", sure=0).json == receipt
    assert fill(person, "before", age=99).json == receipt
    assert {tuple(row[key] for key in ("age", *AFTER, "completed")) for row in exported()} == {
        ("30", "v", "cat|dog", "-2", '\'=1+1, "so" 好き', "true")
    }


def test_an_answer_that_does_not_fit_stores_nothing(app, join, database):
    person = join(app)
    unfit = [("before", {"age": age}) for age in (None, 17, 20.5, "20", True, [20], 10**400)]
    unfit += [("before", {"age": 20, "diet": "v"}), ("later", {})]
    unfit += [
        ("after", AFTER | change)
        for change in [
            {"diet": "Vegan"},
            {"diet": ["v"]},
            {"pets": "cat"},
            {"pets": ["fish"]},
            {"sure": 3},
            {"sure": 0.5},
            {"why": "x" * 501},
            {"why": 5},
        ]
    ]
    replies = [fill(person, when, **answers) for when, answers in unfit]
    assert [(r.status_code, r.json["error"]) for r in replies] == [(400, "malformed")] * len(unfit)
    with database.reading() as connection:
        assert connection.execute(select(survey_answers)).all() == []


def test_withdrawal_deletes_the_questionnaire_for_good(app, join, database, exported):
    stays, leaves = join(app), join(app)
    for person in stays, leaves:
        fill(person, "before", age=30), person.answer(), fill(person, "after", diet="v", sure=0)
    assert leaves.withdraw().json["survey_left"] == []
    assert fill(leaves, "after", **AFTER).json["withdrawn"]
    with database.reading() as connection:
        assert len(connection.execute(select(survey_answers)).all()) == 2
    assert {(row["sure"], row["pets"], row["why"]) for row in exported()} == {("0", "", "")}


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ({"name": "arm", "type": "text"}, "Rename it"),
        ({"name": "cue_x", "type": "text"}, "Rename it"),
        ({"type": "choice", "options": ["Yes"]}, "two or more"),
        ({"type": "choice", "options": ["Yes", "yes"]}, "own name"),
        ({"type": "choices", "options": ["a|b", "c"]}, "separates"),
        ({"type": "number", "options": ["1", "2"]}, "has no `options`"),
        ({"type": "scale", "min": 5}, "below"),
        ({"type": "scale", "max": 100}, "up to 11"),
    ],
)
def test_a_faulty_question_names_its_remedy(write_design, mistakes, question, words):
    path = write_design(survey=[{"name": "q", "text": "?"} | question])
    assert words in mistakes(path)["survey[1]"]
