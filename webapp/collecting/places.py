"""Places in the arms: who holds one, when it lapses, and which arm needs the next person."""

from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, bindparam, func, select, union_all, update

from webapp.collecting.refusal import RefusedError
from webapp.design.study import Arm, Study
from webapp.storage.schema import participants, studies

Run = Literal["real", "trial", "bot"]

# How long a place is kept for someone who has answered nothing, if the study's lease is longer.
FIRST_LEASE_MINUTES = 5

_WHO = participants.c
_STUDY = select(studies.c.state, studies.c.design_digest, studies.c.quotas).where(
    studies.c.name == bindparam("study")
)
_LOCKED_STUDY = _STUDY.with_for_update(key_share=True)
# Its two parameters are those of `leases`.
LAPSED: ColumnElement[bool] = (_WHO.progress == "unfinished") & (
    (_WHO.seen_at <= bindparam("lease_start"))
    | ((_WHO.answered == 0) & (_WHO.seen_at <= bindparam("first_lease_start")))
)
_ATTENTIVE = select(_WHO.arm).where(
    _WHO.study == bindparam("study"), _WHO.run == bindparam("run"), _WHO.failed_checks == 0
)
_HOLDERS = (
    _ATTENTIVE.where(_WHO.progress == "finished"),
    _ATTENTIVE.where(_WHO.progress == "unfinished", ~LAPSED),
)
# One statement, so that someone who finishes meanwhile is counted exactly once.
_TAKEN = union_all(*(some.add_columns(func.count()).group_by(_WHO.arm) for some in _HOLDERS))
_HANDS = union_all(
    *(some.with_only_columns(_WHO.hand).where(_WHO.arm == bindparam("arm")) for some in _HOLDERS)
)


def leases(study: Study) -> dict[str, datetime]:
    """Whoever was last heard from before these moments no longer holds a place."""
    now, minutes = datetime.now(UTC), study.lease_minutes
    return {
        "lease_start": now - timedelta(minutes=minutes),
        "first_lease_start": now - timedelta(minutes=min(minutes, FIRST_LEASE_MINUTES)),
    }


def lock_study(connection: Connection, study: Study) -> Any:
    """Its state, digest and quotas. Claims on its places queue here, in every instance."""
    return connection.execute(_LOCKED_STUDY, {"study": study.name}).one()


def availability(connection: Connection, study: Study, run: Run = "real") -> str:
    """What a newcomer would find: trial, open, paused, closed or full."""
    stored = connection.execute(_STUDY, {"study": study.name}).one()
    if stored.state != "open" or not all(stored.quotas.values()):
        return stored.state
    return "open" if neediest_arms(connection, study, stored.quotas, run) else "full"


def neediest_arms(
    connection: Connection, study: Study, quotas: Mapping[str, int | None], run: Run
) -> list[Arm]:
    """The open arms with the fewest usable completions plus live leases."""
    if run == "trial":  # which takes the arms in turn, and never finds them full
        quotas = dict.fromkeys(quotas)
    taken = _taken(connection, study, run)
    # Arms with unequal quotas fill in proportion, so that none is left to late-comers alone.
    proportional = all(quotas.values())
    loads = {
        name: taken[name] / quota if proportional and quota else taken[name]
        for name, quota in quotas.items()
        if quota is None or taken[name] < quota
    }
    least = min(loads.values(), default=-1)
    return [arm for arm in study.arms if loads.get(arm.name) == least]


def free_hand(connection: Connection, study: Study, run: Run, arm: Arm) -> int:
    """The first share of the pairs that nobody in the arm holds, so that those lost are redealt."""
    values = {"study": study.name, "run": run, "arm": arm.name, **leases(study)}
    held = set(connection.scalars(_HANDS, values).all())
    return next(hand for hand in count() if hand not in held)


def slow_to_start(study: Study, holder: Row[Any]) -> bool:
    """Whether the place of someone who has answered nothing has lapsed."""
    return holder.run != "trial" and holder.seen_at <= leases(study)["first_lease_start"]


def let_start(connection: Connection, study: Study, holder: Row[Any]) -> None:
    """Let someone who has answered nothing begin, unless their place has gone to another."""
    if slow_to_start(study, holder):
        stored = lock_study(connection, study)
        quota = stored.quotas.get(holder.arm)
        if stored.state == "closed":
            raise turn_away(study, "closed", _entry_of(study, holder))
        if quota and _taken(connection, study, holder.run)[holder.arm] >= quota:
            raise turn_away(study, "full", _entry_of(study, holder))
    renewed = {"started": True, "seen_at": datetime.now(UTC)}
    connection.execute(update(participants).where(_WHO.id == holder.id), renewed)


def turn_away(study: Study, reason: str, entry: Mapping[str, str]) -> RefusedError:
    return RefusedError(reason, ending=study.recruiter.fill("turned_away", entry))


def _entry_of(study: Study, holder: Row[Any]) -> dict[str, str]:
    return {study.recruiter.id_parameter or "": holder.worker_id or "", **(holder.parameters or {})}


def _taken(connection: Connection, study: Study, run: Run) -> Counter[str]:
    taken: Counter[str] = Counter()
    for arm, people in connection.execute(
        _TAKEN, {"study": study.name, "run": run, **leases(study)}
    ):
        taken[arm] += people
    return taken
