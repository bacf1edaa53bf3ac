"""SQLite and PostgreSQL behind two kinds of transaction: a snapshot and a durable write."""

import math
import re
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Table, create_engine, event, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

import analysis

POOL_SIZE = 8
WAIT_SECONDS = 20
# What is raised when the database fails, or has no connection to spare.
UNAVAILABLE = (DBAPIError, PoolTimeoutError)
# Without the second, a request would wait a quarter of an hour for a host that has vanished.
_POSTGRES_TIMEOUTS = {"connect_timeout": 5, "tcp_user_timeout": WAIT_SECONDS * 1000}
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
            connect_args={"timeout": WAIT_SECONDS} if self.is_sqlite else _POSTGRES_TIMEOUTS,
            pool_size=POOL_SIZE,
            pool_timeout=WAIT_SECONDS,
            pool_recycle=-1 if self.is_sqlite else 300,
            hide_parameters=True,  # errors are logged, and parameters include worker ids
        )
        event.listen(self.engine, "connect", _set_up_sqlite if self.is_sqlite else _set_up_postgres)
        # SQLite has one writer. Threads that queue here are woken at once; SQLite would poll.
        self._turn: AbstractContextManager[Any] = (
            threading.Lock() if self.is_sqlite else nullcontext()
        )
        self._last_commit = -math.inf
        weakref.finalize(self, self.engine.dispose)  # SQLite then removes its side files

    def __str__(self) -> str:
        return str(self.path or self._url.set(drivername="postgresql", query={}))

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A transaction that sees one moment, and holds up no writer."""
        with self.engine.connect() as connection:
            connection.exec_driver_sql(
                "BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            )
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends, or else raises."""
        with self._turn, self.engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
        self._last_commit = time.monotonic()

    def give_way(self, working_since: float) -> None:
        """Pause a long read while this process is busy writing, since they share one interpreter.

        The pause is at most three times the work before it, so the read always goes on.
        """
        since, now = working_since, time.monotonic()
        until = now + 3 * (now - working_since)
        while self._last_commit >= since and (since := time.monotonic()) < until:
            time.sleep(0.01)

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An INSERT that takes `on_conflict_do_nothing` and `on_conflict_do_update`."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def scrub(self) -> None:
        """Empty SQLite's log, which can hold deleted rows, into its file, if no reader needs it."""
        if self.is_sqlite:
            with self._turn, self.engine.connect() as connection:
                # Writers wait while this does, so it must not wait for a long export.
                connection.exec_driver_sql("PRAGMA busy_timeout = 100")
                try:
                    connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
                finally:
                    connection.exec_driver_sql(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000}")

    def close(self) -> None:
        self.engine.dispose()


def open_database(url: str, *, create: bool = False) -> Database:
    """Connect to a database of this version. With `create`, make or migrate it as needed."""
    from webapp.storage.revisions import migrate, require_current

    database = Database(url)
    if database.path and not database.path.exists():
        if not create:
            raise analysis.InputError(
                f"There is no database at {database}. Run this in the folder where "
                "`webapp serve` ran, or name the database with --database."
            )
        database.path.parent.mkdir(parents=True, exist_ok=True)
        database.path.touch(mode=0o600)  # it will hold worker ids
    try:
        (migrate if create else require_current)(database)
    except DBAPIError as error:
        raise analysis.InputError(
            f"The database {database} cannot be used: {first_line(error)}. Check --database "
            "or DATABASE_URL."
        ) from error
    return database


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


def _set_up_postgres(connection: Any, _record: Any) -> None:
    # A server tuned for speed would otherwise confirm commits that a crash can lose.
    connection.execute(
        "SELECT set_config('synchronous_commit', 'on', false)"
        " WHERE current_setting('synchronous_commit') = 'off'"
    )
    connection.execute("SET TIME ZONE 'UTC'")
    connection.execute("SET default_transaction_isolation = 'read committed'")
    connection.commit()
