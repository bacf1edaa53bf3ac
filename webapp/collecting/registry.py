"""The studies that a database holds, each with the design under which its data was collected."""

from datetime import UTC, datetime
from typing import Literal

from sqlalchemy import Connection, delete, exists, select, update

import analysis
from webapp.design.loading import HostedStudy, design_of
from webapp.design.study import Study
from webapp.storage.database import Database
from webapp.storage.schema import participants, studies

State = Literal["open", "paused", "closed"]


def register(database: Database, hosted: HostedStudy) -> list[str]:
    """Store a study's design, unless people have taken part under another. Returns notes."""
    study = hosted.study
    row = {
        "definition": study.model_dump(),
        "pictures": hosted.picture_digests,
        "design_digest": hosted.design_digest,
        "quotas": study.quotas,
    }
    notes = []
    with database.writing() as connection:
        connection.execute(
            database.insert(studies).on_conflict_do_nothing(),
            {"name": study.name, "state": "open", "created_at": datetime.now(UTC), **row},
        )
        if require_same_design(connection, hosted, lock=True):
            bots = delete(participants).where(
                participants.c.study == study.name, participants.c.simulated
            )
            if count := connection.execute(bots).rowcount:
                notes.append(f"The design of {study.name} changed; its {count} bots were removed.")
        connection.execute(update(studies).where(studies.c.name == study.name).values(row))
    return notes


def require_same_design(connection: Connection, hosted: HostedStudy, *, lock: bool) -> bool:
    """Refuse a design that differs from the one people saw. Returns whether it differs."""
    name = hosted.study.name
    query = select(studies).where(studies.c.name == name)
    stored = connection.execute(query.with_for_update() if lock else query).first()
    if stored is None:
        return False
    before = design_of(Study.model_validate(stored.definition), stored.pictures)
    now = design_of(hosted.study, hosted.picture_digests)
    changed = [key for key in now if now[key] != before[key]]
    people = exists().where(participants.c.study == name, ~participants.c.simulated)
    if changed and connection.scalar(select(people)):
        raise analysis.InputError(
            f"People have already joined {name!r}, and this file changes what they are shown or "
            f"assigned: {', '.join(changed)}. Undo the change, or run it as a new study by giving "
            f'it another name, such as name = "{name}-2". The answers so far are kept either way. '
            "Quotas, `lease_minutes` and the recruiter can be changed at any time."
        )
    return bool(changed)


def stored_studies(database: Database) -> list[Study]:
    with database.reading() as connection:
        definitions = connection.scalars(select(studies.c.definition).order_by(studies.c.name))
        return [Study.model_validate(definition) for definition in definitions]


def stored_study(database: Database, name: str | None) -> Study:
    """The study of that name, or the only one."""
    known = {study.name: study for study in stored_studies(database)}
    if name is None and len(known) == 1:
        name = next(iter(known))
    if name in known:
        return known[name]
    if not known:
        raise analysis.InputError(f"{database} holds no study yet. Run `webapp serve` first.")
    cause = "There are several studies" if name is None else f"There is no study {name!r}"
    raise analysis.InputError(f"{cause}. Choose one with --study: {', '.join(known)}.")


def set_state(database: Database, name: str, state: State) -> None:
    with database.writing() as connection:
        connection.execute(update(studies).where(studies.c.name == name).values(state=state))
