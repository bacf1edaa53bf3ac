"""Copying a whole database at one moment, from either kind to either kind."""

import os
from pathlib import Path

from sqlalchemy import func, insert, select

import analysis
from webapp.storage.database import Database, open_database
from webapp.storage.files import replacing
from webapp.storage.schema import metadata, participants, studies

ROWS_PER_CHUNK = 5000


def write_backup(database: Database, path: Path) -> None:
    """Write a SQLite file that can be served as it is. Participants are not held up."""
    if path.exists():
        raise analysis.InputError(f"{path} exists, and a backup replaces nothing. Use a new name.")
    with replacing(path, database) as partial:
        if database.is_sqlite:
            snapshot(database, partial)
        else:
            copy = open_database(str(partial), create=True)
            try:
                copy_database(database, copy)
                with copy.engine.connect() as connection:  # from the log into the one file
                    connection.exec_driver_sql("PRAGMA journal_mode = DELETE")
            finally:
                copy.close()
        with partial.open("r+b") as file:
            os.fsync(file.fileno())


def snapshot(database: Database, path: Path) -> None:
    """Copy a SQLite database, of any revision, to a new file."""
    path.touch(mode=0o600)
    with database.engine.connect() as connection:
        connection.exec_driver_sql("VACUUM INTO ?", (str(path),))


def copy_database(source: Database, target: Database) -> None:
    """Fill a database that holds no study with one snapshot of another, or leave it as it is."""
    with source.reading() as reader, target.writing() as writer:
        if writer.scalar(select(func.count()).select_from(studies)):
            raise analysis.InputError(
                f"{target} already holds a study, and restoring replaces nothing. Name a new "
                "database with --database."
            )
        for table in metadata.sorted_tables:
            rows = reader.execute(select(table).execution_options(yield_per=ROWS_PER_CHUNK))
            for chunk in rows.mappings().partitions():
                writer.execute(insert(table), [dict(row) for row in chunk])
        if not target.is_sqlite:
            sequence = func.pg_get_serial_sequence(participants.name, "id")
            writer.execute(select(func.setval(sequence, func.max(participants.c.id))))
