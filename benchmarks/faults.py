"""Crashes, full disks and races against a real server, at a larger size than in the tests."""

from collections.abc import Iterator
from contextlib import ExitStack

from benchmarks.harness import Result
from tests.webapp import faults
from tests.webapp.servers import Postgres, new_sqlite, pooled


def run() -> Iterator[Result]:
    with Postgres() as postgres, ExitStack() as files:
        for name, new, instances in [
            ("SQLite", lambda: files.enter_context(new_sqlite()), 1),
            ("PostgreSQL", postgres.new_database, 2),
            ("PgBouncer", lambda: files.enter_context(pooled(postgres.new_database())), 2),
        ]:
            yield _result(f"{name}: 20 SIGKILLs while bots answer", faults.kills(new(), 20))
            yield _result(f"{name}: writes fail as on a full disk", faults.failing_writes(new()))
            yield _result(f"{name}: 500 consent at once", faults.rush(new(), instances, 500))
            yield _result(f"{name}: quotas of 40, 30% lost", faults.attrition(new(), 40))
            yield _result(
                f"{name}: one id, one answer, 20 at once", faults.duplicates(new(), instances)
            )
            yield _result(f"{name}: backup under load", faults.backup_under_load(new(), new()))
        yield _result("PostgreSQL crashes 5 times while bots answer", faults.restarts(postgres, 5))


def _result(work: str, found: list[str]) -> Result:
    return Result(" ".join([work, *found]), len(found), "faults", target="0", met=not found)
