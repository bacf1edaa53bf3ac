"""What release 0.1.0 stored opens whole."""

import csv
import json
import shutil
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import select, update
from sqlalchemy.exc import DBAPIError

from webapp.design.loading import load_study
from webapp.storage.database import Database
from webapp.storage.schema import answers, reports

STORED = Path(__file__).parents[1] / "stored" / "0.1.0"
STUDIES = ("fruit", "tea")

pytestmark = pytest.mark.blank_database


@pytest.fixture
def database_url(database_url):
    if path := Database(database_url).path:
        shutil.copy(STORED / "sqlite" / "pairbias.sqlite", path)
    else:
        with psycopg.connect(database_url, autocommit=True) as connection:
            connection.execute((STORED / "postgresql" / "pairbias.sql").read_text("utf-8"))
    return database_url


@pytest.fixture
def before(database_url):
    return STORED / ("sqlite" if database_url.startswith("sqlite") else "postgresql")


@pytest.fixture
def people(make_app, visitor, before):
    """Everyone, with their old token and with the session that they were last given."""
    app, people = make_app(*(STORED / name for name in STUDIES)), {}
    for study, sessions in json.loads((before / "sessions.json").read_text("utf-8")).items():
        for name, session in sessions.items():
            person = people[name] = visitor(app, study)
            person.token, person.session = name.ljust(32, "_"), session
    return people


def ledger(path, *columns):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [[row[name] for name in columns] for row in csv.DictReader(file)]


@pytest.mark.parametrize("study", STUDIES)
def test_the_export_is_the_same_and_the_same_people_are_owed(webapp, database_url, before, study):
    options = ("--study", study, "--database", database_url)
    assert (
        webapp("export", *options).stdout_bytes == (before / study / "responses.csv").read_bytes()
    )
    assert webapp("payments", "--bonus", "0.50", *options).exit_code == 0
    for name in "approve.txt", "bonus.txt":
        assert Path("payments", name).read_bytes() == (before / study / name).read_bytes()
    columns = ["participant", "worker_id", "code", "payment", "analysis", "answered"]
    columns += ["failed_checks", "consented_at", "completed_at"]
    assert ledger(Path("payments/ledger.csv"), *columns) == ledger(
        before / study / "ledger.csv", *columns
    )


def test_everyone_is_told_what_they_were_told_before(people):
    for person in people.values():
        now = person.call("session").json
        keys = ("trial", "kind", "left", "right", "emphasized", "instructed")
        now["plan"] = [{key: question[key] for key in keys} for question in now["plan"]]
        assert {key: now[key] for key in person.session} == person.session


def test_whoever_was_under_way_can_finish_and_newcomers_can_join(people, exported, visitor):
    endings = {
        name: people[name].answer(fail=name == "slipped-under-way")["ending"]["code"]
        for name in ("under-way", "slipped-under-way", "consented")
    }
    assert endings == {"under-way": "DONE", "slipped-under-way": "FAILED", "consented": "DONE"}
    assert len(people["tea-under-way"].answer()["ending"]["code"]) == 10
    newcomer = visitor(people["passed"].client.application, "fruit")
    newcomer.consent(worker_id="new")
    assert newcomer.answer()["ending"]["code"] == "DONE"
    assert len(exported("fruit")) == 9 * 8


def test_the_rules_of_the_database_still_hold(people, database, exported):
    with pytest.raises(DBAPIError, match="never changed"), database.writing() as connection:
        connection.execute(update(answers).values(side="left"))
    rows = len(exported("fruit"))
    people["passed"].withdraw()
    with database.reading() as connection:
        assert len(connection.execute(select(answers)).all()) == rows - 8 + len(exported("tea"))
        report = connection.execute(select(reports)).one()
    assert (bool(report.html), report.built_at) == (True, report.started_at)


def test_an_old_backup_is_restored_and_left_as_it_is(webapp, tmp_path):
    backup = Path(shutil.copy(STORED / "sqlite" / "pairbias.sqlite", tmp_path / "monday.sqlite"))
    assert webapp("restore", backup).exit_code == 0
    exported = webapp("export", "--study", "fruit").stdout_bytes
    assert exported == (STORED / "sqlite" / "fruit" / "responses.csv").read_bytes()
    assert backup.read_bytes() == (STORED / "sqlite" / "pairbias.sqlite").read_bytes()


def test_a_study_rewritten_in_format_2_is_the_same_design(tmp_path):
    folder = shutil.copytree(STORED / "fruit", tmp_path / "fruit")
    text = (folder / "study.toml").read_text("utf-8").replace("format = 1", "format = 2")
    text = text.replace(
        "[emphasis]", '[[cues]]\nname = "bandwagon"\n[[cues.levels]]\nname = "badge"'
    )
    text = text.replace('badge = "random"\nunbadged_share', "cues.bandwagon.absent_share")
    (folder / "study.toml").write_text(text, "utf-8")
    assert load_study(folder).design_digest == load_study(STORED / "fruit").design_digest


def test_the_built_in_study_is_still_the_one_that_people_began():
    assert load_study("sushi").design_digest == load_study(STORED / "sushi.toml").design_digest
