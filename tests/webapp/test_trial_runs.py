import json

import pytest

from analysis import InputError

TYPED = {"ask_id": True}


@pytest.fixture
def run(webapp, database_url):
    return lambda *arguments: webapp(*arguments, "--database", database_url)


def test_trial_runs_are_stored_but_fill_no_place_and_are_neither_analysed_nor_paid(
    make_app, write_study, join, run, exported
):
    app = make_app(write_study(quota=1, recruiter=TYPED))
    run("trial")
    tries = [join(app, worker_id=f"me{number}") for number in range(3)]
    tries[0].answer()
    run("open")
    assert tries[1].answer()["ending"]["code"]
    workers = [join(app, worker_id=name) for name in ("W1", "W2")]
    workers[0].answer()

    assert [one.session["trial_run"] for one in tries + workers] == [True] * 3 + [False] * 2
    assert {row["participant"] for row in exported()} == {workers[0].session["participant"]}
    header, *rows = run("export", "--trial-runs").stdout.splitlines()
    assert (header[-10:], {row[-5:] for row in rows}, len(rows)) == (",trial_run", {",true"}, 16)
    listed = json.loads(run("payments", "--bonus", "1", "--json").stdout)
    assert (listed["approve"], listed["bonus"], listed["trial_runs"]) == (["W1"], ["W1"], 3)
    (status,) = json.loads(run("status", "--json").stdout)["studies"]
    assert (status["consented"], status["trial_runs"]["consented"]) == (2, 3)


def test_a_run_marked_afterwards_frees_the_design_under_the_same_name(
    make_app, write_study, join, run, exported
):
    join(make_app(write_study(recruiter=TYPED)), worker_id="me").answer()
    changed = write_study(recruiter=TYPED, questions=9)
    with pytest.raises(InputError):
        make_app(changed)
    assert run("trial", "me", "nobody").exit_code == 2
    assert len(exported()) == 8
    assert (run("trial", "ME").exit_code, exported()) == (0, [])
    assert (run("trial", "--undo", "me").exit_code, len(exported())) == (0, 8)

    run("trial", "me")
    again = join(make_app(changed), worker_id="me").session
    assert (len(again["plan"]), again["trial_run"]) == (9, False)
