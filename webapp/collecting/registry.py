"""The studies that a database holds, each with the design under which its data was collected."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any, Literal

from sqlalchemy import Connection, delete, exists, select, update

import analysis
from webapp.design.format1 import upgrade
from webapp.design.loading import HostedStudy, design_of
from webapp.design.stimuli import Summary
from webapp.design.study import Study
from webapp.storage.database import Database
from webapp.storage.schema import participants, studies

State = Literal["trial", "open", "paused", "closed"]


def register(database: Database, hosted: HostedStudy) -> list[str]:
    """Store a study's design, unless people have taken part under another. Returns notes."""
    study = hosted.study
    row = {
        "definition": study.model_dump(),
        "pictures": hosted.picture_digests,
        "design_digest": hosted.design_digest,
        "quotas": study.quotas,
        "stimuli": hosted.stimuli.summary,
    }
    notes = []
    with database.writing() as connection:
        connection.execute(
            database.insert(studies).on_conflict_do_nothing(),
            {"name": study.name, "state": "open", "created_at": datetime.now(UTC), **row},
        )
        if require_same_design(connection, hosted, lock=True):
            for run, what in ("bot", "bots"), ("trial", "trial runs"):
                outdated = delete(participants).filter_by(study=study.name, run=run)
                if count := connection.execute(outdated).rowcount:
                    notes.append(
                        f"The design of {study.name} changed; its {count} {what} were removed."
                    )
        this = update(studies).where(studies.c.name == study.name).values(row)
        if (state := connection.scalar(this.returning(studies.c.state))) != "open":
            notes.append(f"{study.name} is in the state {state!r}. `webapp open` admits workers.")
    return notes


def require_same_design(connection: Connection, hosted: HostedStudy, *, lock: bool) -> bool:
    """Refuse a design that differs from the one people saw. Returns whether it differs."""
    name = hosted.study.name
    query = select(studies).where(studies.c.name == name)
    stored = connection.execute(query.with_for_update() if lock else query).first()
    if stored is None:
        return False
    before = design_of(_study(stored.definition), stored.pictures, stored.stimuli)
    changed = [key for key, value in hosted.design.items() if value != before[key]]
    people = exists().where(participants.c.study == name, participants.c.run == "real")
    if changed and connection.scalar(select(people)):
        raise analysis.InputError(
            f"People have already joined {name!r}, and this file changes what they are shown or "
            f"assigned: {', '.join(changed)}. Undo the change, or run it as a new study by giving "
            f'it another name, such as name = "{name}-2". The answers so far are kept either way. '
            "If they were only trying it out, mark them with `webapp trial ID`. "
            "Quotas, `lease_minutes` and the recruiter can be changed at any time."
        )
    return bool(changed)


def stored_studies(database: Database) -> list[Study]:
    with database.reading() as connection:
        definitions = connection.scalars(select(studies.c.definition).order_by(studies.c.name))
        return list(map(_study, definitions))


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


def stored_stimuli(connection: Connection, study: Study) -> Summary | None:
    """The summary of a study's stimuli, if it has a table or folder of them."""
    query = select(studies.c.stimuli).where(studies.c.name == study.name)
    return connection.scalar(query) if study.stimuli else None


def set_state(database: Database, name: str, state: State) -> None:
    with database.writing() as connection:
        connection.execute(update(studies).where(studies.c.name == name).values(state=state))


def mark_trial_run(database: Database, pseudonyms: Collection[str], trial_run: bool = True) -> None:
    """Make real runs trial runs, or the reverse. Bots stay bots."""
    these = participants.c.pseudonym.in_(pseudonyms) & (participants.c.run != "bot")
    with database.writing() as connection:
        connection.execute(
            update(participants).where(these).values(run="trial" if trial_run else "real")
        )


def _study(definition: dict[str, Any]) -> Study:
    return Study.model_validate(upgrade(definition))
