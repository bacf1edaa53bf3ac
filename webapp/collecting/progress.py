"""How far a study has come, arm by arm."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

from sqlalchemy import case, func, select

from webapp.collecting.enrolment import availability, lease_start
from webapp.design.study import Study
from webapp.storage.database import Database
from webapp.storage.schema import participants


@dataclass(frozen=True)
class ArmProgress:
    procedure: str
    arm: str
    quota: int | None
    consented: int
    under_way: int
    dropped_out: int
    failed: int
    usable: int


@dataclass(frozen=True)
class Progress:
    """Those who withdrew are in no arm, since withdrawal deletes which one it was."""

    state: str
    full: bool
    arms: list[ArmProgress]
    withdrawn: int
    finished: int
    median_seconds: float | None

    @property
    def consented(self) -> int:
        return self.withdrawn + sum(arm.consented for arm in self.arms)

    @property
    def usable(self) -> int:
        return sum(arm.usable for arm in self.arms)

    @property
    def drop_out_rate(self) -> float | None:
        """Of those who are no longer under way."""
        under_way = sum(arm.under_way for arm in self.arms)
        return _share(sum(arm.dropped_out for arm in self.arms), self.consented - under_way)

    @property
    def failure_rate(self) -> float | None:
        """Of those who either failed a check or finished without."""
        failed = sum(arm.failed for arm in self.arms)
        return _share(failed, failed + self.usable)

    @property
    def withdrawal_rate(self) -> float | None:
        """Of those who reached the debrief."""
        return _share(self.withdrawn, self.finished)


def study_progress(database: Database, study: Study, simulated: bool = False) -> Progress:
    """The progress of people or, with `simulated`, of bots."""
    who = participants.c
    these = (who.study == study.name) & (who.simulated == simulated)
    lapsed = (who.standing == "under_way") & (who.seen_at <= lease_start(study))
    standing = case((lapsed, "dropped_out"), else_=who.standing).label("now_standing")
    with database.reading() as connection:
        state = availability(connection, study, simulated)
        groups = select(who.arm, standing, func.count()).where(these).group_by(who.arm, standing)
        counts = Counter({(arm, kind): count for arm, kind, count in connection.execute(groups)})
        times = select(who.consented_at, who.completed_at).where(
            these, who.completed_at.is_not(None)
        )
        seconds = [(end - start).total_seconds() for start, end in connection.execute(times)]

    arms = []
    for arm in study.arms:
        by_standing = {
            kind: counts[arm.name, kind]
            for kind in ("under_way", "dropped_out", "failed", "usable")
        }
        quota, consented = study.quotas[arm.name], sum(by_standing.values())
        arms.append(ArmProgress(arm.procedure, arm.name, quota, consented, **by_standing))
    return Progress(
        state="open" if state == "full" else state,
        full=state == "full",
        arms=arms,
        withdrawn=counts[None, "withdrawn"],
        finished=len(seconds),
        median_seconds=median(seconds) if seconds else None,
    )


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
