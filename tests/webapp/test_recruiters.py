import json
import re
from urllib.parse import parse_qsl

import pytest
from sqlalchemy import select

from webapp.collecting.registry import set_state
from webapp.design.recruiters import Recruiter
from webapp.storage.schema import workers

PROLIFIC = {
    "preset": "prolific",
    "completed": {"code": "DONE"},
    "failed_checks": {"code": "FAILED"},
    "declined": {"code": "NO"},
}
EXIT = "https://app.prolific.com/submissions/complete?cc="


def page_config(person, query):
    return json.loads(re.search(r'id="config">(.*?)</script>', person.call(query).text)[1])


def test_prolific_workers_are_known_by_their_link(
    make_app, write_study, visitor, database, exported
):
    person = visitor(make_app(write_study(recruiter=PROLIFIC)))
    query = "?PROLIFIC_PID=5f1cab&STUDY_ID=s1&SESSION_ID=e1&redirect=https://elsewhere.example"
    config = page_config(person, query)
    assert not config["ask_worker_id"]
    assert config["declined"]["redirect"] == f"{EXIT}NO"
    person.consent(entry=config["entry"] | {"redirect": "https://elsewhere.example"})
    assert person.answer()["ending"]["redirect"] == f"{EXIT}DONE"
    with database.reading() as connection:
        worker = connection.execute(select(workers)).one()
    assert (worker.worker_id, worker.parameters) == (
        "5f1cab",
        {"STUDY_ID": "s1", "SESSION_ID": "e1"},
    )
    assert "5f1cab" not in str(exported())


def test_a_second_prolific_study_gives_no_second_completion_code(
    make_app, write_study, join, visitor
):
    app = make_app(write_study(recruiter=PROLIFIC | {"turned_away": {"code": "RETURN"}}))
    first = {"PROLIFIC_PID": "5f1cab", "STUDY_ID": "s1", "SESSION_ID": "e1"}
    join(app, entry=first).answer()
    again = visitor(app)
    reply = again.consent(entry=first | {"STUDY_ID": "s2", "SESSION_ID": "e2"}).json
    assert (reply["error"], reply["ending"]["code"]) == ("taken_part", "RETURN")
    assert again.call("session").status_code == 401
    for same in first, {"PROLIFIC_PID": "5f1cab"}:
        assert join(app, entry=same).session["ending"]["code"] == "DONE"


def test_one_failed_check_excludes_but_only_two_cost_the_pay(make_app, write_study, join, exported):
    app = make_app(write_study(recruiter=PROLIFIC))
    codes = [join(app, worker_id=f"W{n}").answer(fail=n)["ending"]["code"] for n in range(3)]
    assert codes == ["DONE", "DONE", "FAILED"]
    assert [row["passed_attention"] for row in exported()[::8]] == ["true", "false", "false"]


def test_an_unfilled_placeholder_is_no_id(make_app, write_study, visitor):
    person = visitor(make_app(write_study(recruiter=PROLIFIC)))
    for unusable in "{{%PROLIFIC_PID%}}", "%SURVEY_CODE%", " ", "a\0b", "x" * 201:
        reply = person.consent(worker_id=unusable)
        assert reply.json["error"] == "worker_id_needed"


@pytest.mark.parametrize(
    ("query", "fault"),
    [
        ("PROLIFIC_PID=a1&STUDY_ID=s&other={{x}}", None),
        ("PROLIFIC_PID=a1&PROLIFIC_PID=A1", None),
        ("PROLIFIC_PID=a1&PROLIFIC_PID=b2", "repeated"),
        ("PROLIFIC_PID={{%25PROLIFIC_PID%25}}&PROLIFIC_PID=a1", "placeholder"),
        ("PROLIFIC_PID=a1&STUDY_ID={{%25STUDY_ID%25}}", "placeholder"),
        ("PROLIFIC_PID=WORKER_ID", "placeholder"),
    ],
)
def test_a_link_that_cannot_say_who_is_paid_is_faulty(query, fault):
    assert Recruiter.model_validate(PROLIFIC).link_fault(parse_qsl(query)) == fault


def test_a_placeholder_is_refused_except_in_a_trial(make_app, write_study, visitor, database):
    person = visitor(make_app(write_study(recruiter=PROLIFIC)))
    arrival = {"entry": {"PROLIFIC_PID": "{{%PROLIFIC_PID%}}"}, "worker_id": "me"}
    assert person.consent(**arrival).json["error"] == "bad_link"
    set_state(database, "fruit", "trial")
    assert person.consent(**arrival).json["trial_run"]


def test_the_no_consent_code_is_not_for_someone_who_took_part(make_app, write_study, join, visitor):
    app = make_app(write_study(recruiter=PROLIFIC))
    join(app, worker_id="W1").answer()
    replies = [visitor(app).call("decline", {"entry": {"PROLIFIC_PID": w}}) for w in ("w1", "W2")]
    assert [reply.json for reply in replies] == [
        {"joined": True, "ending": None},
        {"joined": False, "ending": {"code": "NO", "redirect": f"{EXIT}NO"}},
    ]


def test_editing_the_recruiter_changes_no_ending_that_was_given(
    make_app, write_study, join, webapp, database_url
):
    person = join(make_app(write_study(recruiter=PROLIFIC)), worker_id="W1")
    ending = person.answer(fail=1)["ending"]
    app = make_app(
        write_study(recruiter=PROLIFIC | {"reject_after": 1, "completed": {"code": "NEW"}})
    )
    person.client = app.test_client()
    assert person.call("session").json["ending"] == person.send(8).json["ending"] == ending
    assert join(app, worker_id="W2").answer(fail=1)["ending"]["code"] == "FAILED"
    listed = json.loads(webapp("payments", "--json", "--database", database_url).stdout)
    assert (ending["code"], listed["approve"]) == ("DONE", ["W1"])


def test_an_id_typed_another_way_is_the_same_worker(make_app, write_study, join):
    app = make_app(write_study(recruiter={"ask_id": True}))
    spellings = ["abc123", " ABC123\n", "ａｂｃ１２３　", "abc 123"]
    assert len({join(app, worker_id=typed).session["participant"] for typed in spellings}) == 1
    assert join(app, worker_id="abc124").session["can_withdraw"]


def test_the_id_alone_allows_only_the_remaining_answers(make_app, write_study, join):
    app = make_app(write_study(recruiter={"ask_id": True}))
    original = join(app, worker_id="W1")
    original.answer(upto=2)
    guesser = join(app, worker_id="W1")
    assert (guesser.session["answered"], guesser.session["can_withdraw"]) == (2, False)
    withheld = {"outcome": "completed", "code": None, "redirect": None, "withheld": True}
    assert guesser.answer()["ending"] == guesser.call("session").json["ending"] == withheld
    assert guesser.withdraw().json["error"] == "original_token_needed"
    assert original.call("session").json["ending"]["code"]


def test_one_worker_can_take_two_studies(make_app, write_study, join):
    app = make_app(*(write_study(name=name, recruiter={"ask_id": True}) for name in "ab"))
    assert all(join(app, name, worker_id="W1").session["can_withdraw"] for name in "ab")


@pytest.mark.parametrize(
    ("recruiter", "entry", "expected"),
    [
        (
            {
                "preset": "sona",
                "completed": {"redirect": "https://s.example/c?t=1&survey_code=XXXX"},
            },
            {"survey_code": "4711"},
            "https://s.example/c?t=1&survey_code=4711",
        ),
        (
            {
                "id_parameter": "who",
                "keep_parameters": ["job"],
                "completed": {"redirect": "https://r.example/{job}?id={worker_id}"},
            },
            {"who": "a&b=c", "job": "../{code}"},
            "https://r.example/..%2F%7Bcode%7D?id=a%26b%3Dc",
        ),
    ],
)
def test_a_redirect_is_filled_in_with_values_that_stay_values(
    make_app, write_study, join, recruiter, entry, expected
):
    ending = join(make_app(write_study(recruiter=recruiter)), entry=entry).answer()["ending"]
    assert (ending["redirect"], ending["code"]) == (expected, None)


def test_the_id_parameter_fills_a_redirect_when_it_is_also_kept(make_app, write_study, join):
    ending = {"redirect": "https://recruiter.example/?id={pid}"}
    recruiter = {"id_parameter": "pid", "keep_parameters": ["pid"], "completed": ending}
    person = join(make_app(write_study(recruiter=recruiter)), entry={"pid": "W7"})
    assert person.answer()["ending"]["redirect"] == "https://recruiter.example/?id=W7"
