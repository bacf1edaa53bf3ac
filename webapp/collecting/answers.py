"""Storing answers: in order, once, and durably before anyone is told so."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, NotRequired, Self, TypedDict

from pydantic import Field, model_validator
from sqlalchemy import Connection, Row, bindparam, select, update

from webapp.collecting.places import let_start, slow_to_start
from webapp.collecting.refusal import RefusedError
from webapp.collecting.sessions import ending_of, finish, require_holder, survey_left
from webapp.design.fields import Section
from webapp.design.study import MAX_PRACTICE, MAX_QUESTIONS, Layout, Study
from webapp.storage.bulk import insert_rows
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
    select(
        tokens.c.digest, *participants.c["id", "answered", "run", "progress", "started", "seen_at"]
    )
    .join_from(tokens, participants)
    .where(tokens.c.digest.in_(bindparam("digests", expanding=True)))
    .order_by(participants.c.id)
    .with_for_update(of=participants, key_share=True)
)
_ADVANCE = (
    update(participants)
    .where(participants.c.id.in_(bindparam("ids", expanding=True)))
    .values(answered=participants.c.answered + bindparam("step"), started=True)
)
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
    found = connection.execute(_PLACES, {"digests": [each.digest for each in submissions]})
    places = {place.digest: place for place in found.all()}
    answered = {place.id: place.answered for place in places.values()}

    now = datetime.now(UTC)
    rows: list[dict[str, Any]] = []
    refusals: dict[int, RefusedError] = {}
    unsettled: dict[int, Submission] = {}
    for index, submission in enumerate(submissions):
        study, digest, given = submission
        try:
            if (place := places.get(digest)) is None:
                raise RefusedError("unknown_token")
            participant = place.id
            _require_in_turn(connection, submission, place, answered[participant])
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
        insert_rows(connection, answers, rows)
    # Nearly everyone sends one answer at a time, so one statement usually moves them all on.
    steps = Counter(row["participant"] for row in rows)
    for step in set(steps.values()):
        ids = [participant for participant in steps if steps[participant] == step]
        connection.execute(_ADVANCE, {"ids": ids, "step": step, "seen_at": now})
    for participant, (study, digest, _) in unsettled.items():
        _count_checks(connection, study, participant)
        if answered[participant] == study.plan_length and not study.survey_of("after"):
            finish(connection, study, digest)
    return [
        refusals.get(index) or _receipt(connection, each, answered[places[each.digest].id])
        for index, each in enumerate(submissions)
    ]


def receipt_of(holder: Row[Any]) -> Receipt:
    receipt = Receipt(answered=holder.answered, ending=ending_of(holder))
    if holder.progress == "withdrawn":
        receipt["withdrawn"] = True
    return receipt


def _require_in_turn(
    connection: Connection, submission: Submission, place: Row[Any], answered: int
) -> None:
    study, digest, given = submission
    if given[-1].trial > study.plan_length:
        raise RefusedError("malformed", f"The plan has {study.plan_length} trials.")
    if study.tie is None and any(answer.side == "tie" for answer in given):
        raise RefusedError("malformed", "This study offers no tie.")
    if given[0].trial > answered + 1:
        raise RefusedError("out_of_order")
    if answered == 0:
        if "before" in survey_left(connection, study, place):
            raise RefusedError("out_of_order", "The questionnaire comes first.")
        if not place.started and slow_to_start(study, place):
            let_start(connection, study, require_holder(connection, digest))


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
