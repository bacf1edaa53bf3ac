"""Whether an answer could be stored just now, found out by storing one."""

from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy import Connection, delete, insert

from webapp.storage.schema import answers, participants, tokens, trials

# No real participant has this id, and nobody sees it: it is gone before the commit.
_PROBE = -1


def probe(connection: Connection, study_names: Sequence[str]) -> list[None]:
    """Write to each table that taking part writes to, and take it back. One probe serves all."""
    now = datetime.now(UTC)
    person = {"id": _PROBE, "study": study_names[0], "run": "bot", "progress": "unfinished"}
    person |= dict.fromkeys(["pseudonym", "code", "arm", "consent_version"], "probe")
    person |= dict.fromkeys(["questions", "answered", "checks_left", "failed_checks"], 0)
    connection.execute(
        insert(participants), {**person, "started": True, "consented_at": now, "seen_at": now}
    )
    for table, row in {
        tokens: {"digest": "probe", "original": False},
        trials: {"trial": 1, "kind": "practice", "left_item": "a", "right_item": "b"},
        answers: {"trial": 1, "side": "left", "response_ms": 0, "lost_focus": False}
        | {"answered_at": now},
    }.items():
        connection.execute(insert(table), {"participant": _PROBE, **row})
    connection.execute(delete(participants).where(participants.c.id == _PROBE))
    return [None] * len(study_names)
