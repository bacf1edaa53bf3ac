"""What a token gives its holder: the plan, the place in it, the ending, and withdrawal."""

import hashlib
from contextlib import suppress
from datetime import UTC, datetime
from random import Random
from typing import Any, TypedDict, get_args

from sqlalchemy import Connection, Row, bindparam, delete, select, update

from webapp.collecting.places import let_start
from webapp.collecting.refusal import RefusedError
from webapp.design.loading import HostedStudy
from webapp.design.plan import Trial, draw_plan
from webapp.design.questions import Question, as_questions
from webapp.design.study import Arm, Study
from webapp.design.survey import When
from webapp.storage.database import UNAVAILABLE, Database
from webapp.storage.schema import participants, survey_answers, tokens, trials, workers


class Session(TypedDict):
    participant: str
    language: str | None
    trial_run: bool
    plan: list[Question]
    answered: int
    survey_left: list[When]
    ending: dict[str, Any] | None
    withdrawn: bool
    can_withdraw: bool


_HOLDER = (
    select(participants, tokens.c.original, workers.c.worker_id, workers.c.parameters)
    .select_from(tokens.join(participants).outerjoin(workers))
    .where(tokens.c.digest == bindparam("digest"))
)
_LOCKED_HOLDER = _HOLDER.with_for_update(of=participants, key_share=True)
_PLAN = (
    select(*trials.c[Trial._fields])
    .where(trials.c.participant == bindparam("id"))
    .order_by(trials.c.trial)
)
_SURVEYED = select(survey_answers.c.part).where(survey_answers.c.participant == bindparam("id"))
_UPDATE = update(participants).where(participants.c.id == bindparam("participant"))


def token_digest(study: Study, token: str) -> str:
    return hashlib.sha256(f"{study.name} {token}".encode()).hexdigest()


def find_holder(connection: Connection, digest: str, *, lock: bool = False) -> Row[Any] | None:
    """The participant to whom a token belongs, with their worker id."""
    return connection.execute(_LOCKED_HOLDER if lock else _HOLDER, {"digest": digest}).first()


def require_holder(connection: Connection, digest: str, *, lock: bool = False) -> Row[Any]:
    if (holder := find_holder(connection, digest, lock=lock)) is None:
        raise RefusedError("unknown_token")
    return holder


def stored_plan(connection: Connection, holder: Row[Any]) -> list[Trial]:
    return list(map(Trial._make, connection.execute(_PLAN, {"id": holder.id}).all()))


def resume(database: Database, hosted: HostedStudy, token: str) -> Session:
    with database.reading() as connection:
        holder = require_holder(connection, token_digest(hosted.study, token))
        plan = stored_plan(connection, holder)
        parts = survey_left(connection, hosted.study, holder)
    return Session(
        participant=holder.pseudonym,
        language=holder.language,
        trial_run=holder.run == "trial",
        plan=as_questions(hosted, plan, holder.language),
        answered=holder.answered,
        survey_left=parts,
        ending=ending_of(holder),
        withdrawn=holder.progress == "withdrawn",
        can_withdraw=holder.original,
    )


def preview_session(hosted: HostedStudy, arm: Arm, language: str) -> Session:
    """A session that is stored nowhere, and so has its ending from the start."""
    study, random = hosted.study, Random()
    ending = study.recruiter.completed.fill("PREVIEW", {})
    return Session(
        participant="preview",
        language=language,
        trial_run=False,
        plan=as_questions(
            hosted, draw_plan(hosted, arm, random, random.randrange(10**6)), language
        ),
        answered=0,
        survey_left=[part for part in get_args(When) if study.survey_of(part)],
        ending={"outcome": "completed", **ending, "withheld": False},
        withdrawn=False,
        can_withdraw=True,
    )


def survey_left(connection: Connection, study: Study, holder: Row[Any]) -> list[When]:
    """The parts of the questionnaire that are still to be answered."""
    if not study.survey or holder.progress != "unfinished":
        return []
    done = connection.scalars(_SURVEYED, {"id": holder.id}).all()
    return [part for part in get_args(When) if study.survey_of(part) and part not in done]


def start(database: Database, study: Study, token: str) -> None:
    with database.writing() as connection:
        holder = require_holder(connection, token_digest(study, token), lock=True)
        if holder.answered == 0:
            let_start(connection, study, holder)


def finish(connection: Connection, study: Study, digest: str) -> None:
    """Settle the ending of someone whose every answer is stored."""
    holder = require_holder(connection, digest)
    outcome = study.recruiter.outcome(holder.failed_checks)
    values = {**(holder.parameters or {}), "worker_id": holder.worker_id or ""}
    ending = getattr(study.recruiter, outcome).fill(holder.code, values)
    connection.execute(
        _UPDATE,
        {
            "participant": holder.id,
            "progress": "finished",
            "completed_at": datetime.now(UTC),
            "outcome": outcome,
            "given_code": ending["code"],
            "redirect": ending["redirect"],
        },
    )


def ending_of(holder: Row[Any]) -> dict[str, Any] | None:
    """The code or redirect, which exists only once every answer is stored."""
    if holder.outcome is None:
        return None
    withheld = holder.given_code == holder.code and not holder.original
    code, redirect = (None, None) if withheld else (holder.given_code, holder.redirect)
    return {"outcome": holder.outcome, "code": code, "redirect": redirect, "withheld": withheld}


def withdraw(database: Database, study: Study, token: str) -> None:
    """Delete a participant's plan and answers, and keep what paying them needs."""
    with database.writing() as connection:
        holder = require_holder(connection, token_digest(study, token), lock=True)
        if not holder.original:
            raise RefusedError("original_token_needed")
        if holder.progress == "unfinished":
            raise RefusedError("unfinished")
        emptied = dict.fromkeys(["procedure", "arm", "language", "hand"])
        connection.execute(_UPDATE, {"participant": holder.id, "progress": "withdrawn", **emptied})
        for table in trials, survey_answers:
            connection.execute(delete(table).where(table.c.participant == holder.id))
    with suppress(*UNAVAILABLE):  # the withdrawal stands, and a later checkpoint empties the log
        database.scrub()
