from datetime import UTC, datetime

import pytest
from sqlalchemy import insert, select

from webapp.storage.schema import metadata, reports

TYPED = {"ask_id": True}


@pytest.fixture
def erase(webapp, database_url):
    return lambda *arguments: webapp("erase", "--database", database_url, *arguments)


def everything(database):
    with database.reading() as connection:
        return {name: connection.execute(select(t)).all() for name, t in metadata.tables.items()}


@pytest.mark.parametrize("by", ["worker id", "participant id", "code"])
def test_erasure_leaves_no_trace_and_touches_nobody_else(
    by, database, make_app, write_study, join, erase
):
    app = make_app(write_study(recruiter=TYPED))
    join(app, worker_id="stays").answer()
    before = everything(database)
    person = join(app, worker_id="forget-me")
    code = person.answer()["ending"]["code"]
    with database.writing() as connection:
        now = datetime.now(UTC)
        connection.execute(insert(reports).values(study="fruit", started_at=now, seen_at=now))

    names = {"worker id": "Forget-Me ", "participant id": person.session["participant"]}
    assert erase(names.get(by, code), "--yes").exit_code == 0
    assert everything(database) == before
    assert person.call("session").status_code == 401
    if database.path:
        files = database.path.parent.glob(f"{database.path.name}*")
        assert not any(b"forget-me" in file.read_bytes() for file in files)


def test_nothing_is_erased_when_in_doubt(database, make_app, write_study, join, erase, pay):
    app = make_app(write_study(recruiter=TYPED), write_study(name="other", recruiter=TYPED))
    for study in ("fruit", "other"):
        person = join(app, study, worker_id="twice")
        person.answer()
        person.withdraw()
    before = everything(database)
    for arguments, cause in [
        (["twice", "--yes"], "several participations"),
        (["twice", "nobody", "--study", "fruit", "--yes"], "Nobody in fruit"),
        (["twice", "--study", "fruit"], "add --yes"),
    ]:
        result = erase(*arguments)
        assert (result.exit_code, everything(database)) == (2, before)
        assert cause in result.stderr

    erase("twice", "--study", "fruit", "--yes")
    assert [pay("--study", name)["approve"] for name in ("fruit", "other")] == [[], ["twice"]]
