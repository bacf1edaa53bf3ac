"""Consent: one place a person, in the arm that most needs them."""

import secrets
from datetime import UTC, datetime
from random import Random
from typing import Any

from pydantic import Field
from sqlalchemy import Connection, bindparam, func, insert, select

from webapp.collecting.places import Run, free_hand, lock_study, neediest_arms, turn_away
from webapp.collecting.refusal import RefusedError
from webapp.collecting.sessions import find_holder, token_digest
from webapp.design.fields import Section
from webapp.design.loading import HostedStudy
from webapp.design.plan import Trial, draw_plan
from webapp.design.recruiters import clean_id, id_key
from webapp.design.study import Arm, Study
from webapp.storage.bulk import insert_rows
from webapp.storage.database import Database
from webapp.storage.schema import participants, tokens, trials, workers

# Codes are read aloud and retyped, so 0, O, 1, I and L are left out.
CODE_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ"
CODE_LENGTH = 10


class Arrival(Section):
    entry: dict[str, str] = Field(default={}, max_length=20)
    worker_id: str | None = None


class Consent(Arrival):
    language: str | None = None
    consent_version: str | None = None
    simulated: bool = False
    # Only bots may ask for a plan and a pseudonym that can be drawn again.
    seed: int | None = None


_LAST_ID = select(func.max(participants.c.id))
_KNOWN_WORKER = select(workers.c.participant, workers.c.parameters).where(
    workers.c.study == bindparam("study"), workers.c.id_key == bindparam("id_key")
)


def enrol(database: Database, hosted: HostedStudy, token: str, consent: Consent) -> None:
    """Give a token its participation: the one it has, its worker's, or a new one."""
    study, recruiter = hosted.study, hosted.study.recruiter
    digest = token_digest(study, token)
    with database.writing() as connection:
        stored = lock_study(connection, study)
        if find_holder(connection, digest):
            return
        run: Run = "bot" if consent.simulated else "trial" if stored.state == "trial" else "real"
        # For a trial run, the researcher opens the link as it was printed.
        if run == "real" and recruiter.link_fault(consent.entry.items()):
            raise RefusedError("bad_link")
        worker = None if run == "bot" else _identify(study, consent)
        if run != "bot" and recruiter.needs_id and worker is None:
            raise RefusedError("worker_id_needed")
        known = connection.execute(_KNOWN_WORKER, worker).first() if worker else None
        entry = recruiter.read_entry(consent.entry)
        if known:
            # Their ending would open a second submission, which no payment list would hold.
            if recruiter.is_another_listing(known.parameters, entry):
                raise turn_away(study, "taken_part", entry)
            participant = known.participant
        else:
            if stored.design_digest != hosted.design_digest:
                raise RefusedError("unavailable", "This instance has an outdated study file.")
            if stored.state in ("paused", "closed"):
                raise turn_away(study, stored.state, entry)
            if not (arms := neediest_arms(connection, study, stored.quotas, run)):
                raise turn_away(study, "full", entry)
            participant = _admit(connection, hosted, arms, run, consent)
            if worker:
                connection.execute(insert(workers), {"participant": participant, **worker})
        connection.execute(
            insert(tokens), {"digest": digest, "participant": participant, "original": not known}
        )


def decline(database: Database, study: Study, arrival: Arrival) -> dict[str, Any]:
    """Nothing is stored for someone who declines, unless they consented in another browser."""
    if worker := _identify(study, arrival):
        with database.reading() as connection:
            if connection.scalar(_KNOWN_WORKER, worker) is not None:
                return {"joined": True, "ending": None}
    entry = study.recruiter.read_entry(arrival.entry)
    return {"joined": False, "ending": study.recruiter.fill("declined", entry)}


def _identify(study: Study, arrival: Arrival) -> dict[str, object] | None:
    recruiter = study.recruiter
    parameters = recruiter.read_entry(arrival.entry)
    worker_id = parameters.get(recruiter.id_parameter or "") or clean_id(arrival.worker_id or "")
    if not (recruiter.needs_id and worker_id):
        return None
    return {
        "study": study.name,
        "worker_id": worker_id,
        "id_key": id_key(worker_id),
        "parameters": {n: v for n, v in parameters.items() if n in recruiter.keep_parameters},
    }


def _admit(
    connection: Connection, hosted: HostedStudy, arms: list[Arm], run: Run, consent: Consent
) -> int:
    study = hosted.study
    language = consent.language or study.languages[0]
    if language not in study.languages:
        raise RefusedError("malformed", f"The languages are {', '.join(study.languages)}.")
    version = study.consent_version(language)
    if consent.consent_version not in (None, version):
        raise RefusedError("consent_changed")
    random, pseudonym = Random(), secrets.token_hex(8)
    if consent.simulated and consent.seed is not None:
        # The last id keeps apart two runs of the same bots on one database.
        last = connection.scalar(_LAST_ID)
        random, pseudonym = Random(consent.seed), token_digest(study, f"{consent.seed} {last}")[:16]
    arm, now = random.choice(arms), datetime.now(UTC)
    hand = free_hand(connection, study, run, arm) if study.stimuli else None
    # A code begins with a letter so that no spreadsheet takes it for a number.
    code = secrets.choice(CODE_LETTERS) + "".join(
        secrets.choice(CODE_LETTERS + "23456789") for _ in range(CODE_LENGTH - 1)
    )
    participant = connection.execute(
        insert(participants).returning(participants.c.id),
        {
            "study": study.name,
            "pseudonym": f"p{pseudonym}",
            "code": code,
            "run": run,
            "progress": "unfinished",
            "procedure": arm.procedure,
            "arm": arm.name,
            "language": language,
            "hand": hand,
            "started": False,
            "questions": study.plan_length,
            "answered": 0,
            "checks_left": len(study.check_trials),
            "failed_checks": 0,
            "consent_version": version,
            "consented_at": now,
            "seen_at": now,
        },
    ).scalar_one()
    insert_rows(
        connection,
        trials,
        [
            {"participant": participant, **trial._asdict(), **_lengths(hosted, trial)}
            for trial in draw_plan(hosted, arm, random, hand or 0)
        ],
    )
    return participant


def _lengths(hosted: HostedStudy, trial: Trial) -> dict[str, int | None]:
    if hosted.study.stimuli is None:
        return {}
    lengths = {}
    for column, item in ("left_length", trial.left_item), ("right_length", trial.right_item):
        if trial.kind == "gold":
            stimulus = hosted.stimuli.gold[item].stimulus
        else:
            stimulus = hosted.stimuli.contexts[trial.context].stimuli[item]
        lengths[column] = None if stimulus is None or stimulus.text is None else len(stimulus.text)
    return lengths
