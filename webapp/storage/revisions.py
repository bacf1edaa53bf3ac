"""Bringing a database to the schema of this version."""

import time
from importlib.resources import files

from sqlalchemy import inspect
from sqlalchemy.exc import OperationalError

import analysis
from webapp.storage.database import WAIT_SECONDS, Database

# The newest migration. Knowing it here saves loading Alembic when there is nothing to do.
HEAD = "0001"
_MIGRATION_LOCK = 0x70616972


def migrate(database: Database) -> None:
    """Apply the migrations that are missing. Instances that start together take turns."""
    if database.is_sqlite:
        _use_write_ahead_log(database)
    if _revision(database) == HEAD:
        return

    from alembic import command
    from alembic.config import Config

    with database.writing() as connection:
        if not database.is_sqlite:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
        config = Config(attributes={"connection": connection})
        folder = str(files("webapp.migrations"))
        config.set_main_option("script_location", folder.replace("%", "%%"))
        command.upgrade(config, "head")


def require_current(database: Database) -> None:
    if _revision(database) != HEAD:
        raise analysis.InputError(
            f"The database {database} has not been set up by this version of pairbias. Check "
            "--database, or run `webapp serve` on it once."
        )


def _revision(database: Database) -> str | None:
    with database.reading() as connection:
        if not inspect(connection).has_table("alembic_version"):
            return None
        revision = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if revision is not None and not (revision.isdigit() and revision <= HEAD):
        raise analysis.InputError(
            f"The database {database} belongs to a newer pairbias or to another program. "
            "Upgrade pairbias, or name another database with --database."
        )
    return revision


def _use_write_ahead_log(database: Database) -> None:
    # Of two instances that switch at once, SQLite refuses one instead of letting it wait.
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            with database.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            return
        except OperationalError as error:
            if "locked" not in str(error.orig) or time.monotonic() > deadline:
                raise
            time.sleep(0.05)
