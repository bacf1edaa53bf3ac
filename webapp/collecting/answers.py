"""Storing answers: in order, once, and durably before anyone is told so."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, Self, TypedDict

from pydantic import Field, model_validator
from sqlalchemy import Connection, bindparam, insert, select, update

from webapp.collecting.refusal import RefusedError
from webapp.collecting.sessions import ending_for, require_holder
from webapp.design.fields import Section
from webapp.design.study import MAX_QUESTIONS, Side, Study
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


class Submission(NamedTuple):
    study: Study
    digest: str
    answers: list[Answer]


# The lock keeps another instance from storing a second copy of the same request. Taken in the
# order of ids, it cannot deadlock.
_PLACES = (
    select(tokens.c.digest, participants.c.id, participants.c.answered)
    .join_from(tokens, participants)
    .where(tokens.c.digest.in_(bindparam("digests", expanding=True)))
    .order_by(participants.c.id)
    .with_for_update(of=participants, key_share=True)
)
_STORE = insert(answers)
_UPDATE = update(participants).where(participants.c.id == bindparam("participant"))
_CHECKS_PASSED = (
    select(answers.c.side == trials.c.instructed)
    .join_from(answers, trials)
    .where(trials.c.participant == bindparam("participant"), trials.c.instructed.is_not(None))
)


def store_answers(
    connection: Connection, submissions: Sequence[Submission]
) -> list[Receipt | RefusedError]:
    """Store what is new in several requests, within one transaction."""
    places = connection.execute(_PLACES, {"digests": [each.digest for each in submissions]}).all()
    owners = {digest: participant for digest, participant, _ in places}
    answered = {participant: count for _, participant, count in places}

    now = datetime.now(UTC)
    rows: list[dict[str, Any]] = []
    refusals, unsettled = {}, {}
    for index, (study, digest, given) in enumerate(submissions):
        if (participant := owners.get(digest)) is None:
            refusals[index] = RefusedError("unknown_token")
        elif given[-1].trial > study.questions:
            refusals[index] = RefusedError("malformed", f"The plan has {study.questions} trials.")
        elif given[0].trial > answered[participant] + 1:
            refusals[index] = RefusedError("out_of_order")
        else:
            # Repeats are passed over, so the first answer stands.
            for answer in given[answered[participant] + 1 - given[0].trial :]:
                rows.append({"participant": participant, "answered_at": now, **vars(answer)})
                answered[participant] = answer.trial
                if answer.trial == study.questions or answer.trial in study.check_trials:
                    unsettled[participant] = study

    if rows:
        connection.execute(_STORE, rows)
        moved = {row["participant"] for row in rows}
        connection.execute(
            _UPDATE,
            [{"participant": one, "answered": answered[one], "seen_at": now} for one in moved],
        )
    for participant, study in unsettled.items():
        finished = answered[participant] == study.questions
        _settle(connection, study, participant, now if finished else None)
    return [
        refusals.get(index) or _receipt(connection, each, answered[owners[each.digest]])
        for index, each in enumerate(submissions)
    ]


def _receipt(connection: Connection, submission: Submission, answered: int) -> Receipt:
    study, digest, _ = submission
    finished = answered == study.questions
    ending = ending_for(study, require_holder(connection, digest)) if finished else None
    return Receipt(answered=answered, ending=ending)


def _settle(
    connection: Connection, study: Study, participant: int, completed_at: datetime | None
) -> None:
    """Record the checks so far, so that a failure frees its place at once."""
    passed = connection.scalars(_CHECKS_PASSED, {"participant": participant}).all()
    failed = len(passed) - sum(passed)
    connection.execute(
        _UPDATE,
        {
            "participant": participant,
            "checks_left": len(study.attention_checks) - len(passed),
            "failed_checks": failed,
            "standing": "failed" if failed else "usable" if completed_at else "under_way",
            "completed_at": completed_at,
        },
    )
