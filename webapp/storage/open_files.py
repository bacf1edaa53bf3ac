"""Noticing that the files of a SQLite database are no longer where they were."""

from pathlib import Path
from typing import Any


class UnavailableError(Exception):
    """The database cannot be used, for a reason that its driver does not notice."""


class OpenFiles:
    """SQLite goes on writing to files that were deleted or replaced, and reports success."""

    def __init__(self, path: Path | None) -> None:
        self._paths = [path, Path(f"{path}-wal")] if path else []
        self._inodes: dict[Path, int | None] = {}

    def before_connecting(self, *_: object) -> None:
        self.require_in_place()
        if not self._paths[0].exists():  # connecting would make an empty one
            raise UnavailableError(f"{self._paths[0]} does not exist")

    def after_connecting(self, connection: Any, _record: object) -> None:
        connection.execute("PRAGMA schema_version").close()  # the first read opens the log
        self._inodes = {path: _inode(path) for path in self._paths if path.exists()} | self._inodes

    def require_in_place(self) -> None:
        for path, inode in self._inodes.items():
            if _inode(path) != inode:
                raise UnavailableError(f"{path} was deleted or replaced while it was in use")

    def forget(self) -> None:
        self._inodes = {}


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None
