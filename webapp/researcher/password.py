"""The researcher's password and logins. They live in the database, so all instances share them."""

import hashlib
import secrets
from datetime import UTC, datetime, timedelta

from sqlalchemy import delete, func, insert, select
from werkzeug.security import check_password_hash, generate_password_hash

from webapp.storage.database import Database
from webapp.storage.schema import credentials, login_attempts

ATTEMPTS_PER_MINUTE = 10
LOGIN_LIFETIME = timedelta(hours=12)

_PASSWORD = "password_hash"
_SIGNING_KEY = "signing_key"
# A login is a row of its own, which holds when it ends, so that logging out really ends it.
_LOGIN = "login "


class ThrottledError(Exception):
    """Too many wrong passwords were tried within the last minute."""


def ensure_password(database: Database) -> str | None:
    """Generate the password if there is none yet. Returns it only then."""
    if _read(database, _PASSWORD):
        return None
    password, hashed = _new_password()
    return password if _keep_first(database, _PASSWORD, hashed) == hashed else None


def reset_password(database: Database) -> str:
    """Replace the password, end every login, and lift the throttle."""
    password, hashed = _new_password()
    with database.writing() as connection:
        connection.execute(delete(credentials).where(credentials.c.name != _SIGNING_KEY))
        connection.execute(insert(credentials), {"name": _PASSWORD, "value": hashed})
        connection.execute(delete(login_attempts))
    return password


def signing_key(database: Database) -> str:
    return _read(database, _SIGNING_KEY) or _keep_first(database, _SIGNING_KEY, secrets.token_hex())


def log_in(database: Database, password: str) -> str | None:
    """A new login's secret, or None if the password is wrong."""
    attempt = _count_attempt(database)
    hashed = _read(database, _PASSWORD)
    if not (hashed and check_password_hash(hashed, password.strip())):
        return None
    secret, now = secrets.token_urlsafe(), datetime.now(UTC)
    over = credentials.c.name.startswith(_LOGIN) & (credentials.c.value < now.isoformat())
    with database.writing() as connection:
        connection.execute(delete(login_attempts).where(login_attempts.c.id == attempt))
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


def _count_attempt(database: Database) -> int:
    """Record an attempt, or refuse it. The limit is for the site, since no address is stored."""
    now = datetime.now(UTC)
    is_recent = login_attempts.c.attempted_at > now - timedelta(minutes=1)

    def recent() -> int:
        with database.reading() as connection:
            return connection.execute(select(func.count()).where(is_recent)).scalar_one()

    if recent() >= ATTEMPTS_PER_MINUTE:  # a flood causes no writes
        raise ThrottledError
    with database.writing() as connection:
        connection.execute(delete(login_attempts).where(~is_recent))
        added = insert(login_attempts).values(attempted_at=now).returning(login_attempts.c.id)
        attempt = connection.execute(added).scalar_one()
    if recent() > ATTEMPTS_PER_MINUTE:  # others passed the first count at the same moment
        raise ThrottledError
    return attempt


def _new_password() -> tuple[str, str]:
    password = secrets.token_hex(12)
    return password, generate_password_hash(password)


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
