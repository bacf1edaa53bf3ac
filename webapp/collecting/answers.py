"""Storing answers: in order, once, and durably before anyone is told so."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, NotRequired, Self, TypedDict

from pydantic import Field, model_validator
from sqlalchemy import Connection, Row, bindparam, insert, select, update

from webapp.collecting.places import let_start
from webapp.collecting.refusal import RefusedError
from webapp.collecting.sessions import ending_of, finish, require_holder, survey_left
from webapp.design.fields import Section
from webapp.design.study import MAX_PRACTICE, MAX_QUESTIONS, Layout, Study
from webapp.storage.schema import answers, participants, tokens, trials

MAX_BATCH = 200


class Answer(Section):
    trial: int = Field(ge=1, le=MAX_PRACTICE + MAX_QUESTIONS)
    side: Literal["left", "right", "tie"]
    response_ms: float = Field(ge=0, le=1e15)
    input_device: Literal["mouse", "touch", "pen", "keyboard"] | None = None
    lost_focus: bool = False
    layout: Layout | None = None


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
    withdrawn: NotRequired[bool]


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
    select(answers.c.side == trials.c.expected)
    .join_from(answers, trials)
    .where(trials.c.participant == bindparam("participant"), trials.c.expected.is_not(None))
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
    refusals: dict[int, RefusedError] = {}
    unsettled: dict[int, Submission] = {}
    for index, submission in enumerate(submissions):
        study, digest, given = submission
        try:
            if (participant := owners.get(digest)) is None:
                raise RefusedError("unknown_token")
            _require_in_turn(connection, submission, answered[participant])
        except RefusedError as refusal:
            refusals[index] = refusal
            continue
        # Repeats are passed over, so the first answer stands.
        for answer in given[answered[participant] + 1 - given[0].trial :]:
            rows.append({"participant": participant, "answered_at": now, **vars(answer)})
            answered[participant] = answer.trial
            if answer.trial == study.plan_length or answer.trial in study.check_trials:
                unsettled[participant] = submission

    if rows:
        connection.execute(_STORE, rows)
        moved = {row["participant"] for row in rows}
        connection.execute(
            _UPDATE,
            [{"participant": one, "answered": answered[one], "seen_at": now} for one in moved],
        )
    for participant, (study, digest, _) in unsettled.items():
        _count_checks(connection, study, participant)
        if answered[participant] == study.plan_length and not study.survey_of("after"):
            finish(connection, study, digest)
    return [
        refusals.get(index) or _receipt(connection, each, answered[owners[each.digest]])
        for index, each in enumerate(submissions)
    ]


def receipt_of(holder: Row[Any]) -> Receipt:
    receipt = Receipt(answered=holder.answered, ending=ending_of(holder))
    if holder.progress == "withdrawn":
        receipt["withdrawn"] = True
    return receipt


def _require_in_turn(connection: Connection, submission: Submission, answered: int) -> None:
    study, digest, given = submission
    if given[-1].trial > study.plan_length:
        raise RefusedError("malformed", f"The plan has {study.plan_length} trials.")
    if study.tie is None and any(answer.side == "tie" for answer in given):
        raise RefusedError("malformed", "This study offers no tie.")
    if given[0].trial > answered + 1:
        raise RefusedError("out_of_order")
    if answered == 0:
        holder = require_holder(connection, digest)
        if "before" in survey_left(connection, study, holder):
            raise RefusedError("out_of_order", "The questionnaire comes first.")
        if not holder.started:
            let_start(connection, study, holder)


def _receipt(connection: Connection, submission: Submission, answered: int) -> Receipt:
    if answered < submission.study.plan_length:
        return Receipt(answered=answered, ending=None)
    return receipt_of(require_holder(connection, submission.digest))


def _count_checks(connection: Connection, study: Study, participant: int) -> None:
    """Record the checks so far, so that a failure frees its place at once."""
    passed = connection.scalars(_CHECKS_PASSED, {"participant": participant}).all()
    counts = {
        "checks_left": len(study.check_trials) - len(passed),
        "failed_checks": len(passed) - sum(passed),
    }
    connection.execute(_UPDATE, {"participant": participant, **counts})
