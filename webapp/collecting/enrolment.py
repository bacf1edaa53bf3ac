"""Consent: one place a person, in the arm that most needs them."""

import secrets
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from random import Random

from pydantic import Field
from sqlalchemy import Connection, bindparam, func, insert, select, union_all

from webapp.collecting.refusal import RefusedError
from webapp.collecting.sessions import find_holder, token_digest
from webapp.design.fields import Section
from webapp.design.loading import HostedStudy
from webapp.design.plan import draw_plan
from webapp.design.recruiters import clean_id, id_key
from webapp.design.study import Arm, Study
from webapp.storage.database import Database
from webapp.storage.schema import participants, studies, tokens, trials, workers

# Codes are read aloud and retyped, so 0, O, 1, I and L are left out.
CODE_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ"
CODE_LENGTH = 10


class Consent(Section):
    language: str | None = None
    consent_version: str | None = None
    entry: dict[str, str] = Field(default={}, max_length=20)
    worker_id: str | None = None
    simulated: bool = False
    # Only bots may ask for a plan and a pseudonym that can be drawn again.
    seed: int | None = None


_STUDY = select(studies.c.state, studies.c.design_digest, studies.c.quotas).where(
    studies.c.name == bindparam("study")
)
_LOCKED_STUDY = _STUDY.with_for_update(key_share=True)
_BY_ARM = (
    select(participants.c.arm, func.count())
    .where(participants.c.study == bindparam("study"))
    .where(participants.c.simulated == bindparam("simulated"))
    .group_by(participants.c.arm)
)
# One statement, so that someone who finishes meanwhile is counted exactly once.
_PLACES_TAKEN = union_all(
    _BY_ARM.where(participants.c.standing == "usable"),
    _BY_ARM.where(
        participants.c.standing == "under_way", participants.c.seen_at > bindparam("lease_start")
    ),
)
_LAST_ID = select(func.max(participants.c.id))
_KNOWN_WORKER = select(workers.c.participant).where(
    workers.c.study == bindparam("study"), workers.c.id_key == bindparam("id_key")
)


def enrol(database: Database, hosted: HostedStudy, token: str, consent: Consent) -> None:
    """Give a token its participation: the one it has, its worker's, or a new one."""
    study = hosted.study
    digest = token_digest(study, token)
    with database.writing() as connection:
        # Consents to one study queue on its row, in every instance.
        stored = connection.execute(_LOCKED_STUDY, {"study": study.name}).one()
        if find_holder(connection, digest):
            return
        worker = _identify(study, consent)
        participant = worker and connection.scalar(_KNOWN_WORKER, worker)
        original = participant is None
        if original:
            if stored.design_digest != hosted.design_digest:
                raise RefusedError("unavailable", "This instance has an outdated study file.")
            if stored.state != "open":
                raise RefusedError(stored.state)
            arms = _neediest_arms(connection, study, stored.quotas, consent.simulated)
            if not arms:
                raise RefusedError("full")
            participant = _admit(connection, study, arms, consent)
            if worker:
                connection.execute(insert(workers), {"participant": participant, **worker})
        connection.execute(
            insert(tokens), {"digest": digest, "participant": participant, "original": original}
        )


def availability(connection: Connection, study: Study, simulated: bool = False) -> str:
    """What a newcomer would find: open, paused, closed or full."""
    stored = connection.execute(_STUDY, {"study": study.name}).one()
    if stored.state != "open" or not all(stored.quotas.values()):
        return stored.state
    return "open" if _neediest_arms(connection, study, stored.quotas, simulated) else "full"


def lease_start(study: Study) -> datetime:
    """Whoever was last heard from before this moment no longer holds a place."""
    return datetime.now(UTC) - timedelta(minutes=study.lease_minutes)


def _identify(study: Study, consent: Consent) -> dict[str, object] | None:
    recruiter = study.recruiter
    if consent.simulated or not recruiter.needs_id:
        return None
    parameters = recruiter.read_entry(consent.entry)
    worker_id = parameters.get(recruiter.id_parameter or "")
    if not (worker_id := worker_id or clean_id(consent.worker_id or "")):
        raise RefusedError("worker_id_needed")
    return {
        "study": study.name,
        "worker_id": worker_id,
        "id_key": id_key(worker_id),
        "parameters": {n: v for n, v in parameters.items() if n in recruiter.keep_parameters},
    }


def _neediest_arms(
    connection: Connection, study: Study, quotas: Mapping[str, int | None], simulated: bool
) -> list[Arm]:
    """The open arms with the fewest usable completions plus live leases."""
    taken: Counter[str] = Counter()
    for arm, count in connection.execute(
        _PLACES_TAKEN,
        {"study": study.name, "simulated": simulated, "lease_start": lease_start(study)},
    ):
        taken[arm] += count
    # Arms with unequal quotas fill in proportion, so that none is left to late-comers alone.
    proportional = all(quotas.values())
    loads = {
        name: taken[name] / quota if proportional and quota else taken[name]
        for name, quota in quotas.items()
        if quota is None or taken[name] < quota
    }
    least = min(loads.values(), default=-1)
    return [arm for arm in study.arms if loads.get(arm.name) == least]


def _admit(connection: Connection, study: Study, arms: list[Arm], consent: Consent) -> int:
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
            "simulated": consent.simulated,
            "standing": "under_way",
            "procedure": arm.procedure,
            "arm": arm.name,
            "language": language,
            "questions": study.questions,
            "answered": 0,
            "checks_left": len(study.attention_checks),
            "failed_checks": 0,
            "consent_version": version,
            "consented_at": now,
            "seen_at": now,
        },
    ).scalar_one()
    connection.execute(
        insert(trials),
        [
            {
                "participant": participant,
                "trial": trial["trial"],
                "left_item": trial["left"],
                "right_item": trial["right"],
                "emphasized": trial["emphasized"],
                "instructed": trial["instructed"],
            }
            for trial in draw_plan(study, arm, random)
        ],
    )
    return participant
