"""Everyone who took part, with two separate verdicts: whether they are paid, and analysed."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import ColumnElement, Connection, Select, func, select

from webapp.collecting.enrolment import lease_start
from webapp.design.recruiters import clean_id, id_key
from webapp.design.study import Study
from webapp.storage.database import Database
from webapp.storage.schema import participants, workers

Payment = Literal["approve", "failed_checks", "unfinished"]
Standing = Literal["usable", "failed", "withdrawn", "under_way", "dropped_out"]

_WHO = participants.c
_PEOPLE = participants.outerjoin(workers)


@dataclass(slots=True, eq=False)
class Entry:
    participant: str
    worker_id: str | None
    parameters: dict[str, str]
    code: str
    payment: Payment
    standing: Standing
    arm: str | None
    answered: int
    failed_checks: int
    consented_at: datetime
    completed_at: datetime | None

    @property
    def seconds(self) -> float | None:
        if self.completed_at is None:
            return None
        return (self.completed_at - self.consented_at).total_seconds()


def read_ledger(database: Database, study: Study) -> list[Entry]:
    """The study's people in order of consent. Bots are not people."""
    with database.reading() as connection:
        return _entries(connection, study, _people(study).order_by(_WHO.id))


def read_ledger_page(
    database: Database, study: Study, search: str, page: int, size: int
) -> tuple[list[Entry], int]:
    """One page of them, newest first, and how many there are on all pages."""
    ids = _people(study).with_only_columns(_WHO.id)
    if search:
        ids = ids.where(known_as(search))
    with database.reading() as connection:
        total = connection.execute(ids.with_only_columns(func.count())).scalar_one()
        shown = ids.order_by(_WHO.id.desc()).limit(size).offset((page - 1) * size)
        query = _people(study).where(_WHO.id.in_(connection.scalars(shown).all()))
        return _entries(connection, study, query.order_by(_WHO.id.desc())), total


def known_as(name: str) -> ColumnElement[bool]:
    """Matches a worker id, a participant id or a personal code, however it was typed."""
    key = id_key(clean_id(name) or "")
    return (workers.c.id_key == key) | (_WHO.pseudonym == key) | (_WHO.code == key.upper())


def _people(study: Study) -> Select:
    return (
        select(
            _WHO.pseudonym,
            workers.c.worker_id,
            workers.c.parameters,
            _WHO.code,
            _WHO.standing,
            (_WHO.seen_at <= lease_start(study)).label("lapsed"),
            _WHO.arm,
            _WHO.answered,
            _WHO.failed_checks,
            _WHO.consented_at,
            _WHO.completed_at,
        )
        .select_from(_PEOPLE)
        .where(_WHO.study == study.name, ~_WHO.simulated)
    )


def _entries(connection: Connection, study: Study, query: Select) -> list[Entry]:
    return [
        Entry(
            participant=row.pseudonym,
            worker_id=row.worker_id,
            parameters=row.parameters or {},
            code=row.code,
            payment=_payment(study, row.failed_checks) if row.completed_at else "unfinished",
            standing="dropped_out" if row.standing == "under_way" and row.lapsed else row.standing,
            arm=row.arm,
            answered=row.answered,
            failed_checks=row.failed_checks,
            consented_at=row.consented_at,
            completed_at=row.completed_at,
        )
        for row in connection.execute(query)
    ]


def _payment(study: Study, failed_checks: int) -> Payment:
    return "approve" if study.recruiter.outcome(failed_checks) == "completed" else "failed_checks"
