"""The stability report, built by a process of its own so that participants never wait for it.

The result is kept in the database, where every worker and instance finds it.
"""

import logging
import os
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from sqlalchemy import exists, select, update
from sqlalchemy.exc import SQLAlchemyError

from webapp.storage.database import Database
from webapp.storage.schema import participants, reports

HEARTBEAT = timedelta(seconds=10)
# A build that has been silent for this long died with its server.
SILENCE = 4 * HEARTBEAT
_ONE_CORE = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT"], "1"
)


@dataclass(frozen=True)
class ReportStatus:
    """The last report that was built, and how the latest attempt went."""

    built_at: datetime | None
    started_at: datetime
    building: bool
    problem: str | None
    # Answers have come in since the attempt began, so its problem may have passed.
    outdated: bool


def report_status(database: Database, study_name: str) -> ReportStatus | None:
    newer = exists().where(
        participants.c.study == study_name,
        participants.c.answered > 0,
        participants.c.seen_at > reports.c.started_at,
    )
    columns = reports.c["built_at", "started_at", "seen_at", "finished_at", "problem"]
    query = select(*columns, newer.label("outdated")).where(reports.c.study == study_name)
    with database.reading() as connection:
        row = connection.execute(query).first()
    if row is None:
        return None
    building, problem = row.finished_at is None, row.problem
    if building and row.seen_at < datetime.now(UTC) - SILENCE:
        building, problem = False, "The server stopped while building it."
    return ReportStatus(row.built_at, row.started_at, building, problem, row.outdated)


def read_report(database: Database, study_name: str) -> str | None:
    with database.reading() as connection:
        return connection.scalar(select(reports.c.html).where(reports.c.study == study_name))


def start_building(database: Database, study_name: str, folder: Path) -> None:
    """Start a build, unless one is under way. The last report stays until there is a new one."""
    now = datetime.now(UTC)
    fresh = {"started_at": now, "seen_at": now, "finished_at": None, "problem": None}
    idle = reports.c.finished_at.is_not(None) | (reports.c.seen_at < now - SILENCE)
    claim = (
        database.insert(reports)
        .values(study=study_name, **fresh)
        .on_conflict_do_update(index_elements=[reports.c.study], set_=fresh, where=idle)
        .returning(reports.c.study)
    )
    with database.writing() as connection:
        claimed = connection.scalar(claim)
    if claimed:
        threading.Thread(
            target=_supervise, args=(database, study_name, folder, now), daemon=True
        ).start()


def _supervise(database: Database, study_name: str, folder: Path, started_at: datetime) -> None:
    def record(**values: Any) -> None:
        this_build = (reports.c.study == study_name) & (reports.c.started_at == started_at)
        with database.writing() as connection:
            connection.execute(update(reports).where(this_build).values(values))

    builder = subprocess.Popen(
        [sys.executable, "-P", "-m", "webapp.researcher.report_builder", study_name, folder],
        # Not as an argument, where other users of the machine could read its password.
        env=os.environ | _ONE_CORE | {"DATABASE_URL": database.url, "PYTHONUTF8": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
    )
    while True:
        try:
            output, errors = builder.communicate(timeout=HEARTBEAT.total_seconds())
            break
        except subprocess.TimeoutExpired:
            with suppress(SQLAlchemyError):  # the build may well outlast a restart of the database
                record(seen_at=datetime.now(UTC))

    if builder.returncode == 0:
        result: dict[str, Any] = {"html": output, "built_at": started_at}
    elif builder.returncode == 2 and output:
        result = {"problem": output}
    else:
        logging.getLogger(__name__).error("The report of %s failed:\n%s", study_name, errors)
        result = {"problem": "It failed unexpectedly. The server's log has the cause."}
    record(finished_at=datetime.now(UTC), **result)
