"""Removing every trace of a participant, at their request."""

from collections.abc import Sequence

from sqlalchemy import delete

from webapp.payments.ledger import Participation
from webapp.storage.database import Database
from webapp.storage.schema import participants, reports


def erase_participants(database: Database, people: Sequence[Participation]) -> None:
    """Their answers, tokens and worker ids go with them, and so do reports built from them."""
    with database.writing() as connection:
        connection.execute(
            delete(participants).where(
                participants.c.pseudonym.in_([row.pseudonym for row in people])
            )
        )
        connection.execute(delete(reports).where(reports.c.study.in_({r.study for r in people})))
    database.scrub()
