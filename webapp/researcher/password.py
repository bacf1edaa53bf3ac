"""The researcher's password and logins. They live in the database, so all instances share them.

Nobody chooses the password: it is 96 random bits, which no rate of guessing finds. So it needs
neither a slow hash nor a limit on attempts, with which anyone could lock the researcher out.
"""

import hashlib
import secrets
import threading
from datetime import UTC, datetime, timedelta

from sqlalchemy import delete, insert, select, update
from werkzeug.security import check_password_hash, generate_password_hash

from webapp.storage.database import Database
from webapp.storage.schema import credentials

LOGIN_LIFETIME = timedelta(hours=12)

_PASSWORD = "password_hash"
_SIGNING_KEY = "signing_key"
# A login is a row of its own, which holds when it ends, so that logging out really ends it.
_LOGIN = "login "
_QUICK_HASH = "pbkdf2:sha256:1"
# A stored password may have a slow hash until its next login. Guesses at it get one core at most.
_HASHING = threading.Lock()


class BusyError(Exception):
    """The password was not looked at, since many others were waiting."""


def ensure_password(database: Database) -> str | None:
    """Generate the password if there is none yet. Returns it only then."""
    if _read(database, _PASSWORD):
        return None
    password, hashed = _new_password()
    return password if _keep_first(database, _PASSWORD, hashed) == hashed else None


def reset_password(database: Database) -> str:
    """Replace the password, and end every login."""
    password, hashed = _new_password()
    with database.writing() as connection:
        connection.execute(delete(credentials).where(credentials.c.name != _SIGNING_KEY))
        connection.execute(insert(credentials), {"name": _PASSWORD, "value": hashed})
    return password


def signing_key(database: Database) -> str:
    return _read(database, _SIGNING_KEY) or _keep_first(database, _SIGNING_KEY, secrets.token_hex())


def log_in(database: Database, password: str) -> str | None:
    """A new login's secret, or None if the password is wrong."""
    password, hashed = password.strip(), _read(database, _PASSWORD)
    if not (hashed and _matches(hashed, password)):
        return None
    secret, now = secrets.token_urlsafe(), datetime.now(UTC)
    over = credentials.c.name.startswith(_LOGIN) & (credentials.c.value < now.isoformat())
    with database.writing() as connection:
        connection.execute(
            update(credentials)
            .where(credentials.c.name == _PASSWORD, credentials.c.value == hashed)
            .values(value=generate_password_hash(password, _QUICK_HASH))
        )
        connection.execute(delete(credentials).where(over))
        connection.execute(
            insert(credentials),
            {"name": _login_name(secret), "value": (now + LOGIN_LIFETIME).isoformat()},
        )
    return secret


def is_logged_in(database: Database, secret: str) -> bool:
    until = _read(database, _login_name(secret))
    return until is not None and datetime.now(UTC) < datetime.fromisoformat(until)


def log_out(database: Database, secret: str) -> None:
    with database.writing() as connection:
        connection.execute(delete(credentials).where(credentials.c.name == _login_name(secret)))


def _matches(hashed: str, password: str) -> bool:
    if not _HASHING.acquire(timeout=2):
        raise BusyError
    try:
        return check_password_hash(hashed, password)
    finally:
        _HASHING.release()


def _new_password() -> tuple[str, str]:
    password = secrets.token_hex(12)
    return password, generate_password_hash(password, _QUICK_HASH)


def _login_name(secret: str) -> str:
    return _LOGIN + hashlib.sha256(secret.encode()).hexdigest()


def _read(database: Database, name: str) -> str | None:
    with database.reading() as connection:
        return connection.scalar(select(credentials.c.value).where(credentials.c.name == name))


def _keep_first(database: Database, name: str, value: str) -> str:
    """Store a value unless another instance was quicker. Returns the one that stands."""
    with database.writing() as connection:
        row = {"name": name, "value": value}
        connection.execute(database.insert(credentials).on_conflict_do_nothing(), row)
        stored = select(credentials.c.value).where(credentials.c.name == name)
        return connection.execute(stored).scalar_one()
