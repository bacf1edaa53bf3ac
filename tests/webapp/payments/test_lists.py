import csv
from pathlib import Path

import pytest

import analysis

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
