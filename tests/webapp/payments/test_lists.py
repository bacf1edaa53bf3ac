import csv
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from sqlalchemy import update

import analysis
from webapp.collecting.registry import stored_study
from webapp.payments import prolific
from webapp.payments.ledger import read_ledger_page
from webapp.storage.schema import participants

PROLIFIC = {"preset": "prolific", "completed": {"code": "OK"}, "failed_checks": {"code": "NO"}}


def test_excluded_is_not_the_same_as_not_paid(make_app, write_study, join, pay, written):
    app = make_app(write_study(recruiter=PROLIFIC))
    people = {
        name: join(app, entry={"PROLIFIC_PID": name, "SESSION_ID": f"s-{name}"})
        for name in ("passed", "slipped", "failed", "withdrew", "left")
    }
    for name, failures in [("passed", 0), ("slipped", 1), ("failed", 2), ("withdrew", 0)]:
        people[name].answer(fail=failures)
    people["withdrew"].withdraw()
    people["left"].answer(upto=7)
    join(app, simulated=True).answer()

    result = pay("--bonus", "0.10")
    assert Path("payments/approve.txt").read_text() == "passed\nslipped\nwithdrew\n"
    assert Path("payments/bonus.txt").read_text() == "passed,0.10\nslipped,0.10\nwithdrew,0.10\n"
    assert (result["bonus_total"], result["approved_but_excluded"]) == ("0.30", 2)
    assert "1 are still under way" in result["notes"][0]
    keys = ("SESSION_ID", "code", "payment", "analysis")
    assert [tuple(row[key] for key in keys) for row in written("ledger.csv")] == [
        ("s-passed", "OK", "approve", "included"),
        ("s-slipped", "OK", "approve", "excluded"),
        ("s-failed", "NO", "failed_checks", "excluded"),
        ("s-withdrew", "OK", "approve", "excluded"),
        ("s-left", "", "unfinished", "excluded"),
    ]


def test_study_without_worker_ids_is_paid_by_code(make_app, write_study, join, pay):
    app = make_app(write_study())
    assert pay()["approve"] == []
    code = join(app).answer(fail=2)["ending"]["code"]  # with no ending for failure, all are paid
    assert pay()["approve"] == [code]


def test_typed_ids_stay_text_and_cannot_set_their_own_bonus(
    make_app, write_study, join, pay, written
):
    app = make_app(write_study(recruiter={"ask_id": True}))
    ids = ["=HYPERLINK(1)", "thief,500", "0071", "山田 太郎"]
    for worker_id in ids:
        join(app, worker_id=worker_id).answer()

    assert "unusual characters" in pay("--bonus", "５０")["notes"][0]
    lines = Path("payments/bonus.txt").read_text("utf-8").splitlines()
    assert list(csv.reader(lines)) == [[name, "50"] for name in ["'=HYPERLINK(1)", *ids[1:]]]
    assert written("ledger.csv")[0]["worker_id"] == "'=HYPERLINK(1)"
    assert analysis.read_table("payments/ledger.csv")["worker_id"].tolist() == ids


@pytest.mark.parametrize("amount", ["0,50", "1,000", "£1", "0", "-1", "0.005", "1e3", "nan", ""])
def test_doubtful_bonus_is_refused(webapp, amount):
    result = webapp("payments", f"--bonus={amount}")
    assert result.exit_code == 2
    assert "is no amount" in result.stderr


def test_a_bonus_list_from_an_earlier_run_is_pointed_out(make_app, pay):
    make_app()
    assert pay()["notes"] == []
    Path("payments/bonus.txt").write_text("someone,1\n")
    assert "bonus.txt is from an earlier run" in pay()["notes"][0]


def test_only_those_on_the_last_lists_are_marked_and_nobody_is_listed_twice(
    make_app, write_study, join, pay, written
):
    app = make_app(write_study(recruiter={"ask_id": True}))
    join(app, worker_id="early").answer()
    pay("--bonus", "0.50")
    join(app, worker_id="meanwhile").answer()
    marked = pay("--mark-paid")["marked"]
    assert marked["approve"] == marked["bonus"] == ["early"]

    assert pay()["approve"] == ["meanwhile"]
    assert not Path("payments/bonus.txt").exists()
    pay("--mark-paid")
    result = pay("--bonus", "0.75")
    assert (result["approve"], result["paid"], result["bonus_total"]) == ([], 2, "0.75")
    assert Path("payments/bonus.txt").read_text() == "meanwhile,0.75\n"
    assert [(bool(row["paid_at"]), row["bonus_paid"]) for row in written("ledger.csv")] == [
        (True, "0.5"),
        (True, ""),
    ]


def test_lists_that_were_paid_and_not_marked_are_pointed_out_and_can_still_be_marked(
    make_app, write_study, join, pay
):
    app = make_app(write_study(recruiter={"ask_id": True}))
    join(app, worker_id="monday").answer()
    pay()
    assert pay("--bonus", "1")["notes"] == pay("--bonus", "1")["notes"] == []
    join(app, worker_id="friday").answer()
    for action in "approve", "bonus":  # which were listed one after the other
        assert "--oldest" in pay("--bonus", "1")["notes"][0]
        marked = pay("--mark-paid", "--oldest")["marked"]
        assert {name: some for name, some in marked.items() if some} == {action: ["monday"]}
    result = pay("--bonus", "1")
    assert result["approve"] == result["bonus"] == ["friday"]
    assert not any("--oldest" in note for note in result["notes"])


def test_a_look_at_the_lists_does_not_forget_the_bonuses_that_wait(
    make_app, write_study, join, pay
):
    join(make_app(write_study(recruiter={"ask_id": True})), worker_id="W1").answer()
    pay("--bonus", "1")
    pay()
    assert pay("--mark-paid")["marked"]["bonus"] == ["W1"]
    assert pay("--bonus", "1")["bonus"] == []


def test_what_was_never_listed_cannot_be_marked(
    make_app, write_study, join, pay, webapp, database_url
):
    join(make_app(write_study())).answer()
    assert webapp("payments", "--mark-paid", "--database", database_url).exit_code == 2
    owed = pay()["approve"]
    assert (
        webapp("payments", "--mark-paid", "--bonus", 1, "--database", database_url).exit_code == 2
    )
    assert pay()["approve"] == owed != []


def test_prolific_gets_lists_per_study_and_of_the_advised_length(
    make_app, write_study, join, pay, monkeypatch
):
    monkeypatch.setattr(prolific, "LINES_PER_LIST", 2)
    app = make_app(write_study(recruiter=PROLIFIC))
    for name, study in zip("abcde", ["s1", "s1", "s2", "s1", "../../x"], strict=True):
        join(app, entry={"PROLIFIC_PID": name, "STUDY_ID": study}).answer()
        pay("--bonus", "1")  # whose files must not outlive the next run

    def contents(pattern):
        return sorted(file.read_text() for file in Path("payments").glob(pattern))

    assert contents("bonus*") == ["a,1\nb,1\n", "c,1\n", "d,1\n", "e,1\n"]
    assert contents("approve_form*") == ["a,b", "c", "d", "e"]
    assert contents("approve[-.]*") == ["a\nb\nd\n", "c\n", "e\n"]
    assert contents("bonus-s1.2.txt") == ["d,1\n"]


def test_prolific_gets_whom_to_reject_or_ask_to_return_and_by_when(
    make_app, write_study, join, pay, written, database
):
    app = make_app(write_study(recruiter=PROLIFIC | {"reject_after": 1}))
    for name, upto, failures in ("two", 8, 2), ("one", 8, 1), ("gone", 2, 0), ("fine", 8, 0):
        join(app, entry={"PROLIFIC_PID": name, "SESSION_ID": f"s-{name}"}).answer(upto, failures)
    with database.writing() as connection:
        connection.execute(update(participants).values(seen_at=datetime(2020, 1, 1, tzinfo=UTC)))
    join(app, worker_id="busy").answer(upto=1)

    result = pay()
    assert (result["reject"], result["return"]) == (["two"], ["one", "gone"])
    rows = written("reject.csv") + written("return.csv")
    assert [row["SESSION_ID"] for row in rows] == ["s-two", "s-one", "s-gone"]
    assert all(len(row["message"]) >= 100 for row in rows)
    finished = datetime.fromisoformat(written("ledger.csv")[0]["completed_at"])
    assert datetime.fromisoformat(rows[0]["review_by"]) - finished == timedelta(days=21)
    assert any("21 days" in note for note in result["notes"])
    pay("--mark-paid")
    assert (pay()["reject"], written("return.csv")) == ([], [])


def test_a_search_finds_everyone_who_was_given_a_shared_code(make_app, write_study, join, database):
    app = make_app(write_study(recruiter=PROLIFIC))
    for name, failures in ("a", 0), ("b", 2), ("c", 0):
        join(app, worker_id=name).answer(fail=failures)
    entries, total = read_ledger_page(database, stored_study(database, None), " ｏｋ", 1, 10)
    assert ([entry.worker_id for entry in entries], total) == (["c", "a"], 2)
