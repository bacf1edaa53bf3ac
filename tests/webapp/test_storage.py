from importlib.resources import files

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import CheckConstraint, inspect

from analysis import InputError
from tests.webapp.servers import free_port
from webapp.storage.database import open_database
from webapp.storage.revisions import HEAD
from webapp.storage.schema import metadata


def test_the_migrations_build_the_schema_that_the_code_expects(database):
    assert ScriptDirectory(str(files("webapp.migrations"))).get_current_head() == HEAD
    with database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        for table in metadata.sorted_tables:
            built = inspect(connection).get_check_constraints(table.name)
            wanted = {each.name for each in table.constraints if isinstance(each, CheckConstraint)}
            assert {each["name"] for each in built} == wanted


def test_commits_are_durable_whatever_the_server_prefers(database):
    if not database.is_sqlite:
        with database.writing() as connection:
            name = database.engine.url.database
            connection.exec_driver_sql(f"ALTER DATABASE {name} SET synchronous_commit = off")
        database.close()
    expected = {"PRAGMA journal_mode": "wal", "PRAGMA synchronous": 2}
    expected = expected if database.is_sqlite else {"SHOW synchronous_commit": "on"}
    with database.writing() as connection:
        assert {ask: connection.exec_driver_sql(ask).scalar() for ask in expected} == expected


def test_a_database_of_a_newer_version_is_left_alone(database):
    with database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="newer pairbias"):
        open_database(database.url, create=True)


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("sqlite:///missing.sqlite", "no database at"),
        ("sqlite://", "in memory"),
        ("mysql://localhost/study", "not supported"),
        ("postgres://me:secret@127.0.0.1:port/study", "cannot be read"),
        ("postgres://me:secret@127.0.0.1:{port}/study", "cannot be used"),
        ("notes.txt", "not a database"),
    ],
)
def test_an_unusable_database_gets_one_message(webapp, tmp_path, url, words):
    (tmp_path / "notes.txt").write_text("These are notes. " * 20)
    result = webapp("status", "--database", url.format(port=free_port()))
    assert result.exit_code == 2
    assert words in result.stderr
    assert "secret" not in result.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]


def test_a_failing_database_fails_the_health_check_but_not_the_page(make_app, database, webapp):
    client = make_app().test_client()
    assert client.get("/health").status_code == 200
    with database.writing() as connection:
        connection.exec_driver_sql("ALTER TABLE participants RENAME TO gone")
    assert client.get("/health").status_code == 503
    assert client.get("/s/sushi/").status_code == 200
    assert "The database failed" in webapp("status", "--database", database.url).stderr


def test_a_backup_restores_everything_and_replaces_nothing(
    make_app, write_study, join, webapp, database_url, tmp_path
):
    app = make_app(write_study())
    join(app).answer(), join(app).answer(upto=3)
    assert webapp("backup", "-o", "copy.sqlite", "--database", database_url).exit_code == 0
    assert webapp("restore", "copy.sqlite", "--database", "new.sqlite").exit_code == 0
    exports = {
        webapp("export", "--database", url).stdout
        for url in (database_url, "copy.sqlite", "new.sqlite")
    }
    assert [export.count("\n") for export in exports] == [12]
    assert (tmp_path / "copy.sqlite").stat().st_mode & 0o077 == 0
    for arguments in [
        ("backup", "-o", "copy.sqlite", "--database", database_url),
        ("restore", "copy.sqlite", "--database", database_url),
        ("export", "-o", "new.sqlite", "--database", "new.sqlite"),
    ]:
        assert webapp(*arguments).exit_code == 2
    assert webapp("export", "--database", "new.sqlite").stdout in exports


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("lost", ["*", "-wal", "replaced"])
def test_nothing_is_acknowledged_once_the_files_are_gone(
    make_app, write_study, join, visitor, database, lost
):
    app = make_app(write_study())
    person = join(app)
    person.answer(upto=7)
    for file in database.path.parent.glob(database.path.name + lost.replace("replaced", "")):
        content = file.read_bytes()
        file.unlink()
        if lost == "replaced":
            file.write_bytes(content)
    replies = [person.send(8), person.call("session"), visitor(app).consent()]
    replies.append(person.client.get("/health"))
    assert [reply.status_code for reply in replies] == [503] * 4
    assert database.path.exists() == (lost != "*")


def test_too_old_a_sqlite_is_refused_before_serving(webapp, monkeypatch, tmp_path):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    result = webapp("serve", "--port", 0)
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert "3.35" in result.stderr
