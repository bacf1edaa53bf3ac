"""Everyone who took part, with two separate verdicts: whether they are paid, and analysed."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, Select, func, select

import analysis
from webapp.collecting.places import LAPSED, leases
from webapp.design.recruiters import clean_id, id_key
from webapp.design.study import Study
from webapp.storage.database import Database
from webapp.storage.schema import listings, participants, workers

Payment = Literal["approve", "failed_checks", "unfinished", "trial_run"]
Standing = Literal["usable", "failed", "withdrawn", "under_way", "dropped_out", "trial_run"]

_WHO = participants.c
_PAYMENTS: dict[str | None, Payment] = {
    "completed": "approve",
    "failed_checks": "failed_checks",
    None: "unfinished",
}


@dataclass(slots=True, eq=False)
class Entry:
    id: int
    participant: str
    worker_id: str | None
    parameters: dict[str, str]
    # Everyone has a code of their own. The one that they were given may be a shared one.
    code: str
    given_code: str | None
    payment: Payment
    standing: Standing
    arm: str | None
    answered: int
    failed_checks: int
    consented_at: datetime
    completed_at: datetime | None
    paid_at: datetime | None
    bonus_paid: Decimal | None

    @property
    def trial_run(self) -> bool:
        return self.standing == "trial_run"

    @property
    def payee(self) -> str:
        """What the recruiter knows them by: their worker id, or else their own code."""
        return self.worker_id or (self.code if self.given_code == self.code else self.participant)

    @property
    def seconds(self) -> float | None:
        if self.completed_at is None:
            return None
        return (self.completed_at - self.consented_at).total_seconds()


class Participation(NamedTuple):
    study: str
    pseudonym: str
    run: str
    completed_at: datetime | None
    worker_id: str | None


def read_ledger(database: Database, study: Study) -> list[Entry]:
    """The study's people in order of consent. Bots are not people."""
    with database.reading() as connection:
        return _entries(connection, study, _people(study).order_by(_WHO.id))


def read_ledger_page(
    database: Database, study: Study, search: str, page: int, size: int
) -> tuple[list[Entry], int]:
    """One page of them, newest first, and how many there are on all pages."""
    ids = _people(study)
    if search:
        typed = clean_id(search) or ""
        ids = ids.where(_known_as(search) | (func.lower(_WHO.given_code) == func.lower(typed)))
    with database.reading() as connection:
        total = connection.execute(ids.with_only_columns(func.count())).scalar_one()
        shown = ids.order_by(_WHO.id.desc()).limit(size).offset((page - 1) * size)
        query = _people(study).where(_WHO.id.in_(connection.scalars(shown).all()))
        return _entries(connection, study, query.order_by(_WHO.id.desc())), total


def find_participant(database: Database, name: str, study_name: str | None) -> Participation:
    """The one participation that a worker id, participant id or personal code stands for."""
    query = (
        select(_WHO.study, _WHO.pseudonym, _WHO.run, _WHO.completed_at, workers.c.worker_id)
        .select_from(participants.outerjoin(workers))
        .where(_known_as(name))
    )
    if study_name:
        query = query.where(_WHO.study == study_name)
    with database.reading() as connection:
        found = [Participation(*row) for row in connection.execute(query)]
    # A worker can type anything as their id, so the id that we gave out comes first.
    found = [row for row in found if row.pseudonym == name] or found
    if not found:
        raise analysis.InputError(
            f"Nobody in {study_name or database} has the worker id, participant id or code "
            f"{name!r}, so nothing was changed. Check the spelling in `webapp payments`' ledger."
        )
    if len(found) > 1:
        choices = ", ".join(f"{row.pseudonym} (in {row.study})" for row in found)
        raise analysis.InputError(
            f"{name!r} stands for several participations, so nothing was changed. "
            f"Name those that you mean: {choices}."
        )
    return found[0]


def _known_as(name: str) -> ColumnElement[bool]:
    """Matches a worker id, a participant id or a personal code, however it was typed."""
    key = id_key(clean_id(name) or "")
    return (workers.c.id_key == key) | (_WHO.pseudonym == key) | (_WHO.code == key.upper())


def ledger_csv(study: Study, entries: Sequence[Entry]) -> bytes:
    def each(name: str) -> list[Any]:
        return [getattr(entry, name) for entry in entries]

    columns = {
        "participant": each("participant"),
        "worker_id": each("worker_id"),
        "code": each("given_code"),
        "payment": each("payment"),
        "analysis": ["included" if entry.standing == "usable" else "excluded" for entry in entries],
        **{name: each(name) for name in ("standing", "answered", "failed_checks")},
        **{name: each(name) for name in ("consented_at", "completed_at", "paid_at")},
        "bonus_paid": [amount and float(amount) for amount in each("bonus_paid")],
    }
    for name in study.recruiter.keep_parameters:
        heading = f"link_{name}" if name in columns else name
        columns[heading] = [entry.parameters.get(name) for entry in entries]
    return as_csv(columns)


def as_csv(columns: dict[str, list[Any]]) -> bytes:
    """A table whose text stays text in a spreadsheet."""
    import pandas as pd

    with TemporaryDirectory() as folder:
        analysis.write_table(pd.DataFrame(columns), file := Path(folder, "table.csv"))
        return file.read_bytes()


def _people(study: Study) -> Select[Any]:
    people = select(_WHO.id).select_from(participants.outerjoin(workers))
    return people.where(_WHO.study == study.name, _WHO.run != "bot")


def _entries(connection: Connection, study: Study, people: Select[Any]) -> list[Entry]:
    def settled(action: str, column: ColumnElement[Any]) -> ColumnElement[Any]:
        theirs = (listings.c.participant == _WHO.id) & (listings.c.action == action)
        return select(column).where(theirs, listings.c.settled_at.is_not(None)).scalar_subquery()

    query = people.with_only_columns(
        participants,
        workers.c.worker_id,
        workers.c.parameters,
        LAPSED.label("lapsed"),
        settled("approve", listings.c.settled_at).label("paid_at"),
        settled("bonus", listings.c.amount).label("bonus_paid"),
    )
    return [
        Entry(
            id=row.id,
            participant=row.pseudonym,
            worker_id=row.worker_id,
            parameters=row.parameters or {},
            code=row.code,
            given_code=row.given_code,
            payment="trial_run" if row.run == "trial" else _PAYMENTS[row.outcome],
            standing=_standing(row),
            arm=row.arm,
            answered=row.answered,
            failed_checks=row.failed_checks,
            consented_at=row.consented_at,
            completed_at=row.completed_at,
            paid_at=row.paid_at,
            bonus_paid=row.bonus_paid and Decimal(row.bonus_paid),
        )
        for row in connection.execute(query, leases(study))
    ]


def _standing(row: Row[Any]) -> Standing:
    if row.run == "trial":
        return "trial_run"
    if row.progress == "unfinished":
        return "dropped_out" if row.lapsed else "under_way"
    if row.progress == "withdrawn":
        return "withdrawn"
    return "failed" if row.failed_checks else "usable"
