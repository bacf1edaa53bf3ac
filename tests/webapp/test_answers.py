from datetime import UTC, datetime

import pytest
from sqlalchemy import event, insert, select, update
from sqlalchemy.exc import DBAPIError

from webapp.collecting.answers import Answer, Submission, store_answers
from webapp.collecting.sessions import token_digest
from webapp.storage.schema import answers, participants, trials


@pytest.fixture
def app(make_app, write_study):
    return make_app(write_study(), write_study(name="other"))


def one(**changes):
    return {"answers": [{"trial": 1, "side": "left", "response_ms": 5} | changes]}


def test_the_export_holds_the_planned_display_and_the_side_sent(app, join, exported):
    person = join(app)
    sides = ["left", "right", "right", "left", "right", "left", "left", "right"]
    for trial, side in enumerate(sides, 1):
        assert person.send(trial, side).json["answered"] == trial
    keys = ("left", "right", "emphasized", "kind")
    assert [[row[key] for key in (*keys, "chosen")] for row in exported("fruit")] == [
        [*(trial[key] or "" for key in keys), trial[side]]
        for trial, side in zip(person.session["plan"], sides, strict=True)
    ]


def test_there_is_no_ending_until_every_answer_is_stored(app, join):
    person = join(app)
    assert person.answer(upto=7)["ending"] is None
    assert person.call("session").json["ending"] is None
    assert len(person.answer()["ending"]["code"]) == 10


def test_a_repeat_is_harmless_and_the_first_answer_stands(app, join, exported):
    person = join(app)
    person.send(1, "right")
    person.send(2, "right")
    assert person.send(1, "left").json == {"answered": 2, "ending": None}
    person.answer(upto=4)  # trials 1 to 4, all on the left but for the check
    rows = exported("fruit")
    assert [row["trial"] for row in rows] == ["1", "2", "3", "4"]
    assert [row["chosen"] == row["right"] for row in rows[:2]] == [True, True]


def test_a_return_resumes_at_the_right_question_or_shows_the_same_code(app, join):
    person = join(app)
    person.answer(upto=3)
    assert person.call("session").json == person.session
    ending = person.answer()["ending"]
    assert person.call("session").json["ending"] == ending
    assert person.send(8).json["ending"] == ending
    assert person.consent().json["ending"] == ending


def test_an_answer_cannot_skip_a_question(app, join, exported):
    reply = join(app).send(2)
    assert (reply.status_code, reply.json["error"]) == (409, "out_of_order")
    assert exported("fruit") == []


def test_malformed_oversized_and_foreign_requests_store_nothing(app, join, exported):
    person = join(app)
    as_json = {"content_type": "application/json"}
    requests = [
        *(
            (400, {"body": body})
            for body in [
                [],
                {},
                {"answers": []},
                {"answers": one()["answers"] * 2},
                one(trial=0),
                one(trial=9),
                one(trial=10**30),
                one(trial="1"),
                one(trial=True),
                one(side="middle"),
                one(chosen="apple"),
                one(response_ms=-1),
                one(response_ms=float("nan")),
                one(input_device="=1+1"),
            ]
        ),
        (400, {"data": b"\xff{", **as_json}),
        (400, {"data": "[" * 30_000, **as_json}),
        (413, {"data": " " * 70_000, **as_json}),
        (415, {"data": {"trial": "1"}}),
        (403, {"body": one(), "headers": {"Sec-Fetch-Site": "cross-site"}}),
        (403, {"body": one(), "headers": {"Origin": "https://elsewhere.example"}}),
        (401, {"body": one(), "headers": {"Authorization": ""}}),
        (401, {"body": one(), "headers": {"Authorization": "Bearer " + "x" * 40}}),
    ]
    replies = [person.call("answers", **options) for _, options in requests]
    assert [reply.status_code for reply in replies] == [status for status, _ in requests]
    assert all(reply.json["message"] for reply in replies)
    assert exported("fruit") == []
    assert person.call("answers", one(), headers={"Origin": "http://localhost"}).status_code == 200


def test_a_token_opens_nothing_in_another_study(app, join):
    person = join(app, "fruit")
    person.answer()
    person.root = "/s/other/"
    replies = [person.call("session"), person.send(1), person.withdraw()]
    assert [reply.status_code for reply in replies] == [401] * 3


def test_requests_that_share_a_commit_each_get_their_own_reply(app, join, database, exported):
    study = app.extensions["site"].studies["fruit"].study
    first, second = (token_digest(study, join(app).token) for _ in range(2))

    def submission(digest, side, *numbers):
        given = [Answer(trial=number, side=side, response_ms=1) for number in numbers]
        return Submission(study, digest, given)

    group = [
        submission(first, "right", 1),
        submission(second, "left", 2),
        submission(first, "left", 1, 2),
        submission("unknown", "left", 1),
    ]
    with database.writing() as connection:
        outcomes = store_answers(connection, group)
    summary = [getattr(outcome, "name", None) or outcome["answered"] for outcome in outcomes]
    assert summary == [2, "out_of_order", 2, "unknown_token"]
    assert [row["chosen"] == row["left"] for row in exported("fruit")] == [False, True]


def test_withdrawal_deletes_the_answers_and_keeps_the_code(app, join, database, exported):
    stays, leaves = join(app), join(app)
    stays.answer()
    leaves.answer(upto=7)
    assert leaves.withdraw().json["error"] == "unfinished"
    ending = leaves.answer()["ending"]
    for _ in range(2):
        session = leaves.withdraw().json
        assert (session["withdrawn"], session["plan"], session["ending"]) == (True, [], ending)
    assert leaves.send(1).json["withdrawn"]  # a request from a second tab
    assert {row["participant"] for row in exported("fruit")} == {stays.session["participant"]}
    with database.reading() as connection:
        assert len(connection.execute(select(trials)).all()) == 8
        assert sorted(connection.scalars(select(participants.c.arm.is_(None)))) == [False, True]


def test_the_database_itself_refuses_to_break_the_rules(app, join, database):
    join(app).send(1)
    row = {"participant": 1, "side": "left", "response_ms": 1, "lost_focus": False}
    row["answered_at"] = datetime.now(UTC)
    for statement in [
        update(answers).values(side="right"),
        insert(answers).values(trial=1, **row),
        insert(answers).values(trial=9, **row),
        update(participants).values(completed_at=datetime.now(UTC)),
        update(participants).values(progress="finished"),
        update(trials).values(kind="gold", expected=None),
    ]:
        with pytest.raises(DBAPIError), database.writing() as connection:
            connection.execute(statement)
    with database.writing() as connection:
        assert connection.execute(insert(answers).values(trial=2, **row)).rowcount


def test_a_tie_is_refused_unless_the_study_offers_one(app, join):
    assert join(app).send(1, "tie").json["error"] == "malformed"


def test_the_layout_is_exported_once_a_screen_has_changed_it(app, join, exported):
    join(app).call("answers", one(layout="side_by_side"))
    assert "layout" not in exported("fruit")[0]
    join(app).call("answers", one(layout="stacked"))
    assert [row["layout"] for row in exported("fruit")] == ["side_by_side", "stacked"]


def test_a_crowds_first_answers_take_no_more_statements_than_one_persons(app, join, database):
    study, statements = app.extensions["site"].studies["fruit"].study, []
    answer = Answer(trial=1, side="left", response_ms=0.1 + 0.2)
    digests = [token_digest(study, join(app).token) for _ in range(6)]
    event.listen(database.engine, "before_cursor_execute", lambda *_: statements.append(1))
    counts = []
    for group in digests[:1], digests[1:]:
        statements.clear()
        with database.writing() as connection:
            store_answers(connection, [Submission(study, digest, [answer]) for digest in group])
        counts.append(len(statements))
    assert counts[0] == counts[1]
    with database.reading() as connection:
        stored = select(*participants.c["answered", "started"], answers.c.response_ms).join(
            answers, answers.c.participant == participants.c.id
        )
        assert connection.execute(stored).all() == [(1, True, 0.1 + 0.2)] * 6
