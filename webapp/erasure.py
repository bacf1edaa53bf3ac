"""Removing every trace of a participant, at their request."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import delete, select

import analysis
from webapp.payments.ledger import known_as
from webapp.storage.database import Database
from webapp.storage.schema import participants, reports, workers

_WHO = participants.c


class Participation(NamedTuple):
    study: str
    pseudonym: str
    completed_at: datetime | None
    worker_id: str | None


def find_participant(database: Database, name: str, study_name: str | None) -> Participation:
    """The one participation that a worker id, participant id or personal code stands for."""
    query = (
        select(_WHO.study, _WHO.pseudonym, _WHO.completed_at, workers.c.worker_id)
        .select_from(participants.outerjoin(workers))
        .where(known_as(name))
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
            f"{name!r}, so nothing was erased. Check the spelling in `webapp payments`' ledger."
        )
    if len(found) > 1:
        choices = ", ".join(f"{row.pseudonym} (in {row.study})" for row in found)
        raise analysis.InputError(
            f"{name!r} stands for several participations, so nothing was erased. "
            f"Name those that you mean: {choices}."
        )
    return found[0]


def erase_participants(database: Database, people: Sequence[Participation]) -> None:
    """Their answers, tokens and worker ids go with them, and so do reports built from them."""
    with database.writing() as connection:
        connection.execute(
            delete(participants).where(_WHO.pseudonym.in_([row.pseudonym for row in people]))
        )
        connection.execute(delete(reports).where(reports.c.study.in_({r.study for r in people})))
    database.scrub()
