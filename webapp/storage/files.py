"""Writing a file so that a failure leaves the earlier one as it was."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import analysis
from webapp.storage.database import Database

_SQLITE_HEADER = b"SQLite format 3\0"


@contextmanager
def replacing(path: Path, database: Database) -> Iterator[Path]:
    """Give a path to write to, whose content takes the place of `path` once it is whole."""
    if path.exists() and not path.is_file():  # a pipe or a device
        yield path
        return
    path = path.resolve()
    live = database.path and database.path.resolve()
    if live and str(path) in (str(live), f"{live}-wal", f"{live}-shm"):
        raise analysis.InputError(f"{path} is the database itself. Choose another name.")
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER:
                raise analysis.InputError(f"{path} is a database or a backup. Choose another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
