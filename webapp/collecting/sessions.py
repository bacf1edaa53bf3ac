"""What a token gives its holder: the plan, the place in it, the ending, and withdrawal."""

import hashlib
from typing import Any, TypedDict

from sqlalchemy import Connection, Row, bindparam, delete, select, update

from webapp.collecting.refusal import RefusedError
from webapp.design.plan import Trial, make_trial
from webapp.design.study import Study
from webapp.storage.database import Database
from webapp.storage.schema import participants, tokens, trials, workers


class Session(TypedDict):
    participant: str
    plan: list[Trial]
    answered: int
    ending: dict[str, Any] | None
    withdrawn: bool
    can_withdraw: bool


_HOLDER = (
    select(participants, tokens.c.original, workers.c.worker_id, workers.c.parameters)
    .select_from(tokens.join(participants).outerjoin(workers))
    .where(tokens.c.digest == bindparam("digest"))
)
_PLAN = (
    select(*trials.c["trial", "left_item", "right_item", "emphasized", "instructed"])
    .where(trials.c.participant == bindparam("id"))
    .order_by(trials.c.trial)
)


def token_digest(study: Study, token: str) -> str:
    return hashlib.sha256(f"{study.name} {token}".encode()).hexdigest()


def find_holder(connection: Connection, digest: str) -> Row[Any] | None:
    """The participant to whom a token belongs, with their worker id."""
    return connection.execute(_HOLDER, {"digest": digest}).first()


def require_holder(connection: Connection, digest: str) -> Row[Any]:
    if (holder := find_holder(connection, digest)) is None:
        raise RefusedError("unknown_token")
    return holder


def resume(database: Database, study: Study, token: str) -> Session:
    with database.reading() as connection:
        holder = require_holder(connection, token_digest(study, token))
        plan = [make_trial(*row) for row in connection.execute(_PLAN, {"id": holder.id}).all()]
    return Session(
        participant=holder.pseudonym,
        plan=plan,
        answered=holder.answered,
        ending=ending_for(study, holder),
        withdrawn=holder.standing == "withdrawn",
        can_withdraw=holder.original,
    )


def ending_for(study: Study, holder: Row[Any]) -> dict[str, Any] | None:
    """The code or redirect, which exists only once every answer is stored."""
    if holder.completed_at is None:
        return None
    outcome = study.recruiter.outcome(holder.failed_checks)
    ending = getattr(study.recruiter, outcome)
    if ending.is_personal and not holder.original:
        return {"outcome": outcome, "code": None, "redirect": None, "withheld": True}
    values = {**(holder.parameters or {}), "worker_id": holder.worker_id or ""}
    return {"outcome": outcome, **ending.fill(holder.code, values), "withheld": False}


def withdraw(database: Database, study: Study, token: str) -> None:
    """Delete a participant's plan and answers, and keep what paying them needs."""
    with database.writing() as connection:
        holder = require_holder(connection, token_digest(study, token))
        if not holder.original:
            raise RefusedError("original_token_needed")
        if holder.completed_at is None:
            raise RefusedError("unfinished")
        connection.execute(
            update(participants)
            .where(participants.c.id == holder.id)
            .values(standing="withdrawn", procedure=None, arm=None, language=None)
        )
        connection.execute(delete(trials).where(trials.c.participant == holder.id))
    database.scrub()
