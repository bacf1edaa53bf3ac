"""Storing answers: in order, once, and durably before anyone is told so."""

from datetime import UTC, datetime
from typing import Any, Literal, Self, TypedDict

from pydantic import Field, model_validator
from sqlalchemy import Connection, bindparam, insert, select, update

from webapp.collecting.refusal import RefusedError
from webapp.collecting.sessions import ending_for, require_holder, token_digest
from webapp.design.fields import Section
from webapp.design.study import MAX_QUESTIONS, Side, Study
from webapp.storage.database import Database
from webapp.storage.schema import answers, participants, tokens, trials

MAX_BATCH = 200


class Answer(Section):
    trial: int = Field(ge=1, le=MAX_QUESTIONS)
    side: Side
    response_ms: float = Field(ge=0, le=1e15)
    input_device: Literal["mouse", "touch", "pen", "keyboard"] | None = None
    lost_focus: bool = False


class Batch(Section):
    answers: list[Answer] = Field(min_length=1, max_length=MAX_BATCH)

    @model_validator(mode="after")
    def _consecutive(self) -> Self:
        first = self.answers[0].trial
        if any(answer.trial != trial for trial, answer in enumerate(self.answers, first)):
            raise ValueError("trials must be consecutive")
        return self


class Receipt(TypedDict):
    answered: int
    ending: dict[str, Any] | None


# Moves a participant on if they are exactly where the batch begins. That one statement checks the
# token and the order, renews the lease, and locks out a second copy of the same request.
_ADVANCE = (
    update(participants)
    .where(
        participants.c.id
        == select(tokens.c.participant)
        .where(tokens.c.digest == bindparam("digest"))
        .scalar_subquery(),
        participants.c.answered == bindparam("before"),
    )
    .values(answered=bindparam("after"), seen_at=bindparam("now"))
    .returning(participants.c.id)
)
_STORE = insert(answers)
_CHECKS_PASSED = (
    select(answers.c.side == trials.c.instructed)
    .join_from(answers, trials)
    .where(trials.c.participant == bindparam("participant"), trials.c.instructed.is_not(None))
)
_SETTLE = update(participants).where(participants.c.id == bindparam("participant"))


def store_answers(database: Database, study: Study, token: str, batch: Batch) -> Receipt:
    if batch.answers[-1].trial > study.questions:
        raise RefusedError("malformed", f"The plan has {study.questions} trials.")
    with database.writing() as connection:
        return _store(connection, study, token_digest(study, token), batch.answers)


def _store(connection: Connection, study: Study, digest: str, given: list[Answer]) -> Receipt:
    before, after, now = given[0].trial - 1, given[-1].trial, datetime.now(UTC)
    participant = connection.scalar(
        _ADVANCE, {"digest": digest, "before": before, "after": after, "now": now}
    )
    if participant is None:
        holder = require_holder(connection, digest)
        if holder.answered < before:
            raise RefusedError("out_of_order")
        if holder.answered < after:  # part of it is a repeat, and the first answers stand
            return _store(connection, study, digest, given[holder.answered - before :])
        return Receipt(answered=holder.answered, ending=ending_for(study, holder))

    connection.execute(
        _STORE, [{"participant": participant, "answered_at": now, **vars(each)} for each in given]
    )
    finished = after == study.questions
    if finished or any(before < trial <= after for trial in study.check_trials):
        _settle(connection, study, participant, now if finished else None)
    ending = ending_for(study, require_holder(connection, digest)) if finished else None
    return Receipt(answered=after, ending=ending)


def _settle(
    connection: Connection, study: Study, participant: int, completed_at: datetime | None
) -> None:
    """Record the checks so far, so that a failure frees its place at once."""
    passed = connection.scalars(_CHECKS_PASSED, {"participant": participant}).all()
    failed = len(passed) - sum(passed)
    connection.execute(
        _SETTLE,
        {
            "participant": participant,
            "checks_left": len(study.attention_checks) - len(passed),
            "failed_checks": failed,
            "standing": "failed" if failed else "usable" if completed_at else "under_way",
            "completed_at": completed_at,
        },
    )
