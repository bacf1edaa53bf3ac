"""SQLite and PostgreSQL behind two kinds of transaction: a snapshot and a durable write."""

import math
import re
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Table, create_engine, event, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

import analysis
from webapp.storage.open_files import OpenFiles, UnavailableError
from webapp.storage.revisions import HEAD, apply_missing, stored_revision

POOL_SIZE = 8
# The longest wait for a connection, and for a lock.
WAIT_SECONDS = 5
MIGRATION_WAIT_SECONDS = 600
OLDEST_SQLITE = (3, 35)
# What is raised when the database fails, or has no connection to spare.
UNAVAILABLE = (DBAPIError, sqlite3.DatabaseError, PoolTimeoutError, UnavailableError)

# A process counts as busy writing for this long after a commit.
_BUSY_SECONDS = 0.05
_MIGRATION_LOCK = 0x70616972
# A pooler such as PgBouncer may give each transaction another session. So nothing is prepared or
# set for the session, and `Database` begins each transaction itself, with all that it relies on.
_POSTGRES_OPTIONS = {
    "autocommit": True,
    "prepare_threshold": None,
    "connect_timeout": WAIT_SECONDS,
    # Without it, a request would wait a quarter of an hour for a host that has vanished.
    "tcp_user_timeout": 4 * WAIT_SECONDS * 1000,
}
_POSTGRES_READ = (
    f"BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL lock_timeout = '{WAIT_SECONDS}s';"
    "SET LOCAL TIME ZONE 'UTC'"
)
# A server tuned for speed would otherwise confirm commits that a crash can lose.
_POSTGRES_WRITE = (
    f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '{WAIT_SECONDS}s';"
    "SELECT set_config('synchronous_commit', 'on', true)"
    " WHERE current_setting('synchronous_commit') = 'off'"
)
# A scheme, a login or libpq's keywords. Taken for a file's name, a mistyped address would send the
# answers to a new file that nobody looks in. One letter before a colon is a Windows drive.
_MEANT_AS_ADDRESS = re.compile(r"^[^/\\:]{2,}:|(^|\s)(host|dbname)=")


class Database:
    def __init__(self, url: str) -> None:
        self._url = _parse(url)
        self.url = self._url.render_as_string(hide_password=False)
        self.is_sqlite = self._url.get_backend_name() == "sqlite"
        self.path = Path(self._url.database or "") if self.is_sqlite else None
        self.engine = create_engine(
            self._url,
            connect_args={"timeout": WAIT_SECONDS} if self.is_sqlite else _POSTGRES_OPTIONS,
            pool_size=POOL_SIZE,
            pool_timeout=WAIT_SECONDS,
            pool_recycle=-1 if self.is_sqlite else 300,
            hide_parameters=True,  # errors are logged, and parameters include worker ids
        )
        self._files = OpenFiles(self.path)
        if self.is_sqlite:
            event.listen(self.engine, "do_connect", self._files.before_connecting)
            event.listen(self.engine, "connect", _set_up_sqlite)
            event.listen(self.engine, "connect", self._files.after_connecting)
        self._turn = threading.Lock()
        self._last_commit = -math.inf
        weakref.finalize(self, self.engine.dispose)  # SQLite then removes its side files

    def __str__(self) -> str:
        return str(self.path or self._url.set(drivername="postgresql", query={}))

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A transaction that sees one moment, and holds up no writer."""
        self._files.require_in_place()
        with self.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN" if self.is_sqlite else _POSTGRES_READ)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends, or else raises."""
        with self._take_turn(), self.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else _POSTGRES_WRITE)
            yield connection
        self._files.require_in_place()
        self._last_commit = time.monotonic()

    @contextmanager
    def _take_turn(self) -> Iterator[None]:
        """SQLite has one writer. Threads that queue here are woken at once; SQLite would poll."""
        if not self.is_sqlite:
            yield
            return
        if not self._turn.acquire(timeout=WAIT_SECONDS):
            raise UnavailableError("database is locked")
        try:
            yield
        finally:
            self._turn.release()

    def give_way(self, working_since: float) -> None:
        """Pause a long read while this process is busy writing, since they share one interpreter.

        The pause is at most three times the work before it, so the read always goes on.
        """
        now = time.monotonic()
        until = now + 3 * (now - working_since)
        while time.monotonic() < min(until, self._last_commit + _BUSY_SECONDS):
            time.sleep(0.01)

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An INSERT that takes `on_conflict_do_nothing` and `on_conflict_do_update`."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def scrub(self) -> None:
        """Empty SQLite's log, which can hold deleted rows, into its file, if no reader needs it."""
        if self.is_sqlite:
            with self._take_turn(), self.engine.connect() as connection:
                # Writers wait while this does, so it must not wait for a long export.
                connection.exec_driver_sql("PRAGMA busy_timeout = 100")
                try:
                    connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
                finally:
                    connection.exec_driver_sql(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000}")

    def close(self) -> None:
        self.engine.dispose()
        self._files.forget()


def open_database(url: str, *, create: bool = False) -> Database:
    """Connect to a database, and migrate it if it is older. With `create`, make it if need be."""
    database = Database(url)
    if database.is_sqlite and sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise analysis.InputError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and pairbias needs "
            f"{'.'.join(map(str, OLDEST_SQLITE))} or later. Use a newer Python, such as one from "
            "python.org or conda, or name a PostgreSQL database with --database."
        )
    if database.path and not database.path.exists():
        if not create:
            raise analysis.InputError(
                f"There is no database at {database}. Run this in the folder where "
                "`webapp serve` ran, or name the database with --database."
            )
        database.path.parent.mkdir(parents=True, exist_ok=True)
        database.path.touch(mode=0o600)  # it will hold worker ids
    try:
        _bring_up_to_date(database, create)
    except DBAPIError as error:
        raise analysis.InputError(
            f"The database {database} cannot be used: {first_line(error)}. Check --database "
            "or DATABASE_URL."
        ) from error
    return database


def _bring_up_to_date(database: Database, create: bool) -> None:
    if create and database.is_sqlite:
        _use_write_ahead_log(database)
    with database.reading() as connection:
        revision = stored_revision(connection)
    if revision is None and not create:
        raise analysis.InputError(
            f"The database {database} has not been set up by pairbias. Check --database, or run "
            "`webapp serve` on it once."
        )
    if revision is not None and not (revision.isdigit() and revision <= HEAD):
        raise analysis.InputError(
            f"The database {database} belongs to a newer pairbias or to another program. "
            "Upgrade pairbias, or name another database with --database."
        )
    if revision != HEAD:
        _migrate(database)
    if revision not in (None, HEAD):
        analysis.print_notes(
            ["The database was migrated to this version. Restart any server that is using it."]
        )


def _migrate(database: Database) -> None:
    """In one transaction. Instances that start together take turns."""
    if database.is_sqlite:
        # SQLite alters a table by copying it, and dropping the old one would delete the answers.
        opening = ["PRAGMA foreign_keys = OFF"]
        opening += [f"PRAGMA busy_timeout = {MIGRATION_WAIT_SECONDS * 1000}", "BEGIN IMMEDIATE"]
    else:
        opening = [_POSTGRES_WRITE, f"SET LOCAL lock_timeout = '{MIGRATION_WAIT_SECONDS}s'"]
        opening += [f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"]
    try:
        with database.engine.begin() as connection:
            for statement in opening:
                connection.exec_driver_sql(statement)
            apply_missing(connection)
    finally:
        database.close()  # later connections start with the usual settings


def _use_write_ahead_log(database: Database) -> None:
    # Of two instances that switch at once, SQLite refuses one instead of letting it wait.
    deadline = time.monotonic() + 4 * WAIT_SECONDS
    while True:
        try:
            with database.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            return
        except OperationalError as error:
            if "locked" not in str(error.orig) or time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def first_line(error: Exception) -> str:
    """The cause of a database error, without the later lines that can quote stored values."""
    return str(getattr(error, "orig", None) or error).partition("\n")[0].rstrip(".")


def _parse(text: str) -> URL:
    remedy = "Write sqlite:///path/to/file.sqlite or postgresql://user:password@host/name."
    try:
        is_address = _MEANT_AS_ADDRESS.search(text)
        url = make_url(text) if is_address else URL.create("sqlite", database=text)
    except (ArgumentError, ValueError) as error:
        raise analysis.InputError(f"The database's URL cannot be read. {remedy}") from error
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite":
        raise analysis.InputError(f"{url.get_backend_name()} is not supported. {remedy}")
    if url.host:
        raise analysis.InputError(f"A SQLite URL has three slashes before the path. {remedy}")
    if url.database in (None, "", ":memory:"):
        raise analysis.InputError(f"A database in memory would lose every answer. {remedy}")
    return URL.create("sqlite", database=str(Path(url.database).expanduser().absolute()))


def _set_up_sqlite(connection: Any, _record: Any) -> None:
    connection.isolation_level = None  # transactions begin where `Database` says
    for pragma in (
        "synchronous = FULL",
        "fullfsync = ON",
        "foreign_keys = ON",
        "secure_delete = ON",
    ):
        connection.execute(f"PRAGMA {pragma}")
