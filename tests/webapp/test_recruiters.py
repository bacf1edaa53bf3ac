import json
import re

import pytest
from sqlalchemy import select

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


def test_one_failed_check_excludes_but_only_two_cost_the_pay(make_app, write_study, join, exported):
    app = make_app(write_study(recruiter=PROLIFIC))
    codes = [join(app, worker_id=f"W{n}").answer(fail=n)["ending"]["code"] for n in range(3)]
    assert codes == ["DONE", "DONE", "FAILED"]
    assert [row["passed_attention"] for row in exported()[::8]] == ["true", "false", "false"]


def test_an_unfilled_placeholder_is_no_id(make_app, write_study, visitor):
    person = visitor(make_app(write_study(recruiter=PROLIFIC)))
    assert page_config(person, "?PROLIFIC_PID={{%25PROLIFIC_PID%25}}")["ask_worker_id"]
    for unusable in "{{%PROLIFIC_PID%}}", "%SURVEY_CODE%", " ", "a\0b", "x" * 201:
        reply = person.consent(worker_id=unusable)
        assert reply.json["error"] == "worker_id_needed"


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
