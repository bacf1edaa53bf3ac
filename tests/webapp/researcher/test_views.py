import re
import time
from datetime import UTC, datetime

from sqlalchemy import insert
from sqlalchemy.exc import OperationalError

from webapp.collecting.export import export_csv
from webapp.researcher import people, reports
from webapp.storage import schema


def words(reply):
    assert reply.status_code == 200
    return " ".join(re.sub(r"<[^>]*>", " ", reply.text).split())


def finished_report(database):
    deadline = time.monotonic() + 600  # it runs at low priority, so other tests go first
    while (status := reports.report_status(database, "fruit")).building:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return status


def test_overview_counts_people_apart_from_bots(make_app, write_study, join, log_in):
    app = make_app(write_study(arms=[{"procedure": "random", "name": "only"}], quota=9))
    people = [join(app) for _ in range(5)]
    for person, failures in zip(people, [0, 0, 0, 1], strict=False):
        person.answer(fail=failures)
    people[0].withdraw()
    join(app, simulated=True).answer()

    page = words(log_in(app).get("studies/fruit/"))
    assert "Usable 2 of 5 who consented" in page
    assert "Failed a check 33.3%" in page
    assert "Withdrew 25.0% 1 of 4 who finished" in page
    assert re.findall(r"only random ([\d of]+) ", page) == ["2 of 9 1 0 1 4", "1 of 9 0 0 0 1"]


def test_pausing_and_closing_concern_one_study(make_app, write_study, log_in, visitor):
    app = make_app(write_study(), write_study(name="other"))
    researcher = log_in(app)
    for state in ("paused", "closed", "open"):
        researcher.post(f"studies/fruit/{state}")
        assert visitor(app, "fruit").consent().json.get("error", "open") == state
        assert f"fruit Fruit {state.title()}" in words(researcher.get(""))
        assert visitor(app, "other").consent().status_code == 200
    assert researcher.post("studies/absent/closed").status_code == 404


def test_participants_are_paged_and_found_by_any_id(
    make_app, write_study, join, log_in, monkeypatch
):
    monkeypatch.setattr(people, "PARTICIPANTS_PER_PAGE", 2)
    app = make_app(write_study(recruiter={"ask_id": True}))
    workers = [join(app, worker_id=f"worker{number}") for number in range(3)]
    code = workers[1].answer(fail=1)["ending"]["code"]
    researcher = log_in(app)

    def listed(reply):
        return re.findall(r"worker(\d)", words(reply))

    assert listed(researcher.get("studies/fruit/participants")) == ["2", "1"]
    assert listed(researcher.get("studies/fruit/participants?page=2")) == ["0"]
    assert listed(researcher.get(f"studies/fruit/participants?page={10**30}")) == []
    for search in (" ＷＯＲＫＥＲ１", code.lower(), workers[1].session["participant"]):
        reply = researcher.submit("studies/fruit/participants", search=search)
        assert listed(reply) == ["1"]
        assert f"1 Failed a check {code} Owed" in words(reply)
    assert listed(researcher.submit("studies/fruit/participants", search="\0")) == []


def test_code_that_many_share_finds_them_all_page_by_page(
    make_app, write_study, join, log_in, monkeypatch
):
    monkeypatch.setattr(people, "PARTICIPANTS_PER_PAGE", 2)
    app = make_app(write_study(recruiter={"ask_id": True, "completed": {"code": "SHARED"}}))
    for number in range(4):
        join(app, worker_id=f"worker{number}").answer(upto=1 if number == 1 else None)
    researcher = log_in(app)
    first = researcher.submit("studies/fruit/participants", search="shared")
    older = re.search(r'href="([^"]+)">Older', first.text)[1].replace("&amp;", "&")
    found = [re.findall(r"worker(\d)", words(one)) for one in (first, researcher.client.get(older))]
    assert found == [["3", "2"], ["0"]]


def test_run_marked_as_a_trial_leaves_the_export_until_it_is_marked_back(
    make_app, write_study, join, log_in, exported
):
    app = make_app(write_study())
    person, researcher = join(app), log_in(app)
    person.answer()
    address, who = "studies/fruit/participants/runs", person.session["participant"]
    assert "Trial run" in words(researcher.submit(address, trial=who)).split("Mark as")[1]
    assert exported() == []
    assert len(researcher.get("studies/fruit/responses.csv?trial_runs").text.splitlines()) == 9
    assert "Trial runs" in words(researcher.get("studies/fruit/"))
    researcher.post(address, real=who)
    assert len(exported()) == 8


def test_lists_hold_only_who_is_owed_and_only_those_on_show_are_marked(
    make_app, write_study, join, log_in
):
    app = make_app(write_study(recruiter={"ask_id": True}))
    researcher, page = log_in(app), "studies/fruit/payments"

    def draw_up(bonus="0.50"):
        shown = researcher.submit(page, bonus=bonus)
        return re.search(r'name="listed_at" value="(.+?)"', shown.text)[1]

    join(app, worker_id="ann").answer()
    assert researcher.post(page, bonus="a lot").status_code == 400
    stale, current = draw_up("0.25"), draw_up()
    join(app, worker_id="bob").answer()
    assert researcher.get(f"{page}/bonus.txt").text == "ann,0.50\n"
    assert researcher.post(f"{page}/paid", listed_at=stale).status_code == 409
    for _ in range(2):
        assert "Still owed 1" in words(researcher.submit(f"{page}/paid", listed_at=current))
    draw_up()
    assert researcher.get(f"{page}/bonus.txt").text == "bob,0.50\n"
    assert "ann" in researcher.get(f"{page}/ledger.csv").text
    assert re.search(
        "Owed .* Paid .* bonus 0.5", words(researcher.get("studies/fruit/participants"))
    )


def test_database_that_fails_gives_a_page(database, make_app, write_study, log_in, monkeypatch):
    def locked():
        raise OperationalError("", {}, Exception("database is locked"))

    researcher = log_in(make_app(write_study()))
    monkeypatch.setattr(database, "writing", locked)
    reply = researcher.post("studies/fruit/paused")
    assert (reply.status_code, reply.mimetype) == (503, "text/html")


def test_downloads_are_the_export_and_its_codebook(database, make_app, write_study, join, log_in):
    app = make_app(write_study())
    join(app).answer()
    researcher = log_in(app)
    export = b"".join(export_csv(database, "fruit"))
    assert researcher.get("studies/fruit/responses.csv").data == export
    assert "| chosen |" in researcher.get("studies/fruit/codebook.md").text


def test_report_is_built_once_in_the_background_and_served_by_any_instance(
    database, make_app, write_study, join, log_in
):
    app = make_app(write_study())
    for _ in range(12):
        join(app).answer()
    researcher = log_in(app)
    researcher.post("studies/fruit/report")
    started = reports.report_status(database, "fruit").started_at
    researcher.post("studies/fruit/report")
    assert "Building" in words(researcher.get("studies/fruit/live"))

    assert finished_report(database) == reports.ReportStatus(started, started, False, None, False)
    report = log_in(make_app(write_study())).get("studies/fruit/report.html")
    assert "bandwagon" in words(report)
    assert "sandbox" in report.headers["Content-Security-Policy"]


def test_report_that_cannot_be_built_says_why_until_answers_come(
    database, make_app, write_study, log_in, join
):
    app = make_app(write_study())
    researcher = log_in(app)
    long_ago = datetime.now(UTC) - 2 * reports.SILENCE
    with database.writing() as connection:
        abandoned = {"study": "fruit", "started_at": long_ago, "seen_at": long_ago}
        abandoned |= {"html": "<p>The last report</p>", "built_at": long_ago}
        connection.execute(insert(schema.reports), abandoned)
    assert "The server stopped while building it." in words(researcher.get("studies/fruit/"))

    researcher.post("studies/fruit/report")
    assert "Read the report" in words(researcher.get("studies/fruit/"))
    problem = finished_report(database).problem
    assert problem.strip() in words(researcher.get("studies/fruit/"))
    assert words(researcher.get("studies/fruit/report.html")) == "The last report"
    join(app).answer()
    assert problem.strip() not in words(researcher.get("studies/fruit/"))
