"""Crashes, full disks and races against a real server. The benchmarks run the same, larger.

Each function returns the faults that it found, as sentences: none is the target.
"""

import csv
import io
import random
import resource
import secrets
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import psycopg
import tomli_w

from tests.webapp.servers import Postgres, Server
from webapp.bots.client import Client, NoServerError
from webapp.bots.crowd import Bots, Tally
from webapp.collecting.export import export_csv
from webapp.collecting.progress import Progress, study_progress
from webapp.collecting.registry import stored_study
from webapp.design.loading import SUSHI, load_study
from webapp.storage.backup import copy_database, write_backup
from webapp.storage.database import open_database

BOTS = ["--allow-bots"]
PATIENCE = 120


def kills(database_url: str, times: int) -> list[str]:
    with Server(database_url, options=BOTS) as server:
        return _survives(server, times, lambda: (server.kill(), server.start()))


def restarts(postgres: Postgres, times: int) -> list[str]:
    with Server(postgres.new_database(), options=BOTS) as server:
        return _survives(server, times, lambda: (postgres.crash(), postgres.start()))


def failing_writes(database_url: str) -> list[str]:
    with Server(database_url, options=BOTS) as server, closing(_client(server, 0)) as client:
        token = secrets.token_urlsafe(32)
        plan = client.call("consent", token, {"simulated": True})["plan"]
        given = [{"trial": each["trial"], "side": "left", "response_ms": 1} for each in plan]
        client.call("answers", token, {"answers": given[:-1]})
        faults = []

        def fill_the_disk() -> None:
            with _full_disk(server):
                for route, who, body in [
                    ("answers", token, {"answers": given[-1:]}),
                    ("consent", secrets.token_urlsafe(32), {"simulated": True}),
                ]:
                    try:
                        faults.append(f"{route} got {client.call(route, who, body)}.")
                    except NoServerError as error:
                        faults.extend([str(error)] if "status 503" not in str(error) else [])
                if (status := health(server)) != 503:
                    faults.append(f"The health check said {status} while writes failed.")
                time.sleep(0.3)
            if (status := health(server)) != 200:
                faults.append(f"The health check said {status} once the disk had room.")
            if client.call("session", token)["ending"]:
                faults.append("A code was given without the last answer.")

        faults += _survives(server, 2, fill_the_disk, others=len(given) - 1)
        if not client.call("answers", token, {"answers": given[-1:]})["ending"]:
            faults.append("No code was given once the disk had room.")
        return faults


def health(server: Server) -> int:
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status


def rush(database_url: str, instances: int, people: int) -> list[str]:
    with _instances(database_url, instances) as servers:
        replies = _at_once(
            servers, [("consent", secrets.token_urlsafe(32), {}) for _ in range(people)]
        )
    sizes = [arm.consented for arm in _progress(database_url, "real").arms]
    admitted = len({reply.get("participant") for reply in replies} - {None})
    even = admitted == sum(sizes) == people and max(sizes) - min(sizes) <= 1
    return [] if even else [f"{admitted} were admitted, to arms of {sizes}."]


def attrition(database_url: str, quota: int) -> list[str]:
    """Recruit in waves, as a platform refills the places of those who leave."""
    with _instances(database_url, 1, quota=quota, lease_minutes=0.02) as (server,):
        for wave in range(100):
            usable = [arm.usable for arm in _progress(database_url, "bot").arms]
            if min(usable) >= quota:
                return []
            behaviour = {"drop_out": 0.15, "fail": 0.15, "answers_per_request": 25}
            if Bots(server.url, 5 * quota, **behaviour, seed=wave).run().turned_away:
                time.sleep(0.4)
    return [f"The arms stopped at {usable} usable participants."]


def duplicates(database_url: str, instances: int) -> list[str]:
    with _instances(database_url, instances, recruiter={"ask_id": True}) as servers:
        tokens = [secrets.token_urlsafe(32) for _ in range(20)]
        sessions = _at_once(servers, [("consent", one, {"worker_id": "W1"}) for one in tokens])
        answer = {"answers": [{"trial": 1, "side": "left", "response_ms": 1}]}
        receipts = _at_once(servers, [("answers", one, answer) for one in tokens[:10] * 2])
    counts = {
        "participants": _progress(database_url, "real").consented,
        "plans": len({str(session["plan"]) for session in sessions}),
        "original tokens": sum(session["can_withdraw"] for session in sessions),
        "answers": _stored(database_url).total(),
        "answers by the highest receipt": max(receipt["answered"] for receipt in receipts),
    }
    return [f"There are {count} {what}." for what, count in counts.items() if count != 1]


def backup_under_load(database_url: str, restored_url: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "backup.sqlite")
        with Server(database_url, options=BOTS) as server, _crowd(server) as tally:
            _await_answers(tally, 500)
            before = list(tally.acknowledged)
            with closing(open_database(database_url)) as live:
                write_backup(live, file)
        with (
            closing(open_database(str(file))) as backup,
            closing(open_database(restored_url, create=True)) as restored,
        ):
            copy_database(backup, restored)
    with Server(restored_url, options=BOTS) as server:
        after = Bots(server.url, 3, answers_per_request=25).run().acknowledged
    missing = Counter(before + after) - _stored(restored_url)
    return [f"{missing.total()} acknowledged answers are missing."] if missing else []


def _survives(
    server: Server, times: int, fault: Callable[[], object], others: int = 0
) -> list[str]:
    """Let `fault` strike while bots answer, and compare what they were told with what is stored."""
    with _crowd(server) as tally:
        for _ in range(times):
            _await_answers(tally, random.randint(30, 300))
            fault()
    told, stored = Counter(tally.acknowledged), _stored(server.database_url)
    counts = {
        "acknowledged answers are missing": (told - stored).total(),
        "answers are stored twice or unacknowledged": (stored - told).total() - others,
        "bots did not finish": sum(n != 50 for n in Counter(row[0] for row in told).values()),
    }
    return [f"{count} {what}." for what, count in counts.items() if count]


@contextmanager
def _crowd(server: Server) -> Iterator[Tally]:
    """Waves of bots until the block ends. Those under way then finish."""
    tally, enough = Tally(), threading.Event()

    def waves() -> None:
        while not enough.is_set():
            bots = Bots(server.url, 16, patience=PATIENCE)
            bots.tally = tally
            bots.run()

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(waves)
        try:
            yield tally
        finally:
            enough.set()
            running.result()


def _await_answers(tally: Tally, more: int) -> None:
    wanted, deadline = len(tally.acknowledged) + more, time.monotonic() + PATIENCE
    while len(tally.acknowledged) < wanted:
        if time.monotonic() > deadline:
            raise RuntimeError("The bots have stopped answering.")
        time.sleep(0.005)


@contextmanager
def _full_disk(server: Server) -> Iterator[None]:
    """SQLite's writes fail in the kernel. PostgreSQL's fail last of all, at the commit."""
    if server.database_url.startswith("sqlite"):
        (worker,) = server.worker_pids()
        allowed = resource.prlimit(worker, resource.RLIMIT_FSIZE)
        resource.prlimit(worker, resource.RLIMIT_FSIZE, (0, allowed[1]))
        try:
            yield
        finally:
            resource.prlimit(worker, resource.RLIMIT_FSIZE, allowed)
        return
    with psycopg.connect(server.database_url, autocommit=True) as connection:
        connection.execute(
            "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql"
            " AS $$ BEGIN RAISE disk_full; END $$"
        )
        for table in "answers", "tokens":
            connection.execute(
                f"CREATE CONSTRAINT TRIGGER no_room AFTER INSERT ON {table}"
                " INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION no_room()"
            )
        try:
            yield
        finally:
            for table in "answers", "tokens":
                connection.execute(f"DROP TRIGGER no_room ON {table}")
            connection.execute("DROP FUNCTION no_room")


@contextmanager
def _instances(database_url: str, count: int, **changes: object) -> Iterator[list[Server]]:
    """Servers of the sushi study with some keys changed, all starting at the same moment."""
    values = load_study(SUSHI).study.model_dump(exclude_none=True) | changes
    for item in values["items"]:
        item["picture"] = str(SUSHI.parent / item["picture"])
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        Path(folder, "study.toml").write_text(tomli_w.dumps(values), encoding="utf-8")
        servers = [Server(database_url, [folder], BOTS) for _ in range(count)]
        with ThreadPoolExecutor(count) as pool:
            list(pool.map(running.enter_context, servers))
        yield servers


def _at_once(
    servers: Sequence[Server], requests: Sequence[tuple[str, str, object]]
) -> list[dict[str, Any]]:
    start = threading.Barrier(len(requests))

    def send(number: int) -> dict[str, Any]:
        with closing(_client(servers[number % len(servers)], PATIENCE)) as client:
            start.wait()
            return client.call(*requests[number])

    with ThreadPoolExecutor(len(requests)) as pool:
        return list(pool.map(send, range(len(requests))))


def _client(server: Server, patience: float) -> Client:
    return Client(f"{server.url}/s/sushi/", patience)


def _stored(database_url: str) -> Counter[tuple[str, int, str]]:
    with closing(open_database(database_url)) as database:
        rows = csv.DictReader(io.StringIO(b"".join(export_csv(database, None)).decode()))
    return Counter((row["participant"], int(row["trial"]), row["chosen"]) for row in rows)


def _progress(database_url: str, run: str) -> Progress:
    with closing(open_database(database_url)) as database:
        return study_progress(database, stored_study(database, None), run)
