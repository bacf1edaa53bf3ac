"""How far a study has come, arm by arm."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import median

from sqlalchemy import case, func, select

from webapp.collecting.places import LAPSED, Run, availability, leases
from webapp.design.study import Study
from webapp.storage.database import Database
from webapp.storage.schema import participants


@dataclass(frozen=True)
class ArmProgress:
    """`failed` is about attention, so it overlaps `under_way` and `dropped_out`."""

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


def study_progress(database: Database, study: Study, run: Run = "real") -> Progress:
    """The progress of real participants, of trial runs or of bots."""
    who = participants.c
    these = (who.study == study.name) & (who.run == run)
    stage = case((LAPSED, "dropped_out"), else_=who.progress).label("stage")
    groups = select(who.arm, stage, who.failed_checks, func.count()).where(these)
    groups = groups.group_by(who.arm, stage, who.failed_checks)
    times = select(who.consented_at, who.completed_at).where(these, who.completed_at.is_not(None))
    counts: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
    with database.reading() as connection:
        state = availability(connection, study, run)
        for arm, reached, failed, people in connection.execute(groups, leases(study)):
            counts[arm].update({reached: people, "consented": people})
            if failed or reached == "finished":
                counts[arm]["failed" if failed else "usable"] += people
        seconds = [(end - start).total_seconds() for start, end in connection.execute(times)]

    keys = ("consented", "unfinished", "dropped_out", "failed", "usable")
    quotas = dict.fromkeys(study.quotas) if run == "trial" else study.quotas
    arms = [
        ArmProgress(one.procedure, one.name, quotas[one.name], *(counts[one.name][k] for k in keys))
        for one in study.arms
    ]
    return Progress(
        state="open" if state == "full" else state,
        full=state == "full",
        arms=arms,
        withdrawn=counts[None]["withdrawn"],
        finished=len(seconds),
        median_seconds=median(seconds) if seconds else None,
    )


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
