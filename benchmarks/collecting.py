"""Collecting and exporting answers on each database, side by side with oTree."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, build_opener, urlopen

from sqlalchemy import func, insert, select

from benchmarks.harness import Result, Usage, best_seconds, run_process
from benchmarks.load import Load, Ours, drive, fetch, first_load_bytes
from benchmarks.otree_peer import Live, Paged, otree_server, prepare_places
from tests.webapp.servers import Postgres, Server, new_sqlite
from webapp.bots.crowd import Bots
from webapp.design.loading import load_study
from webapp.storage.database import open_database
from webapp.storage.schema import answers, participants, tokens, trials

PEOPLE = 536
SECONDS = 5
EXPORT = "/researcher/studies/sushi/responses.csv"
# Downloads the export over and over, in a process that cannot delay the load generator.
DOWNLOADER = """
import sys, urllib.request as web
while True:
    reply = web.urlopen(web.Request(sys.argv[1], headers={"Cookie": sys.argv[2]}))
    while reply.read(1 << 16): pass
"""


@dataclass
class Peer:
    pages: Load
    live: Load
    export_seconds: float
    first_load: int


def run() -> Iterator[Result]:
    with new_sqlite() as url:
        peer = measure_otree(None)
        yield from first_load(url, peer)
    with new_sqlite() as url:
        yield from measure("SQLite", url, peer)
    with Postgres() as postgres:
        peer = measure_otree(postgres.new_database())
        yield from measure("PostgreSQL", postgres.new_database(), peer)


def measure_otree(postgres_url: str | None) -> Peer:
    with otree_server(postgres_url) as port:
        root = f"http://127.0.0.1:{port}"
        places = prepare_places(port, "live", 200)
        live = drive(port, lambda connection: Live(connection, places), SECONDS)
        places = prepare_places(port, "paged", PEOPLE)
        pages = drive(port, lambda connection: Paged(connection, places), SECONDS)
        export = best_seconds(lambda: urlopen(f"{root}/api/export_app?app=paged").read())
        return Peer(pages, live, export, first_load_bytes(root + next(places)))


def first_load(database_url: str, peer: Peer) -> Iterator[Result]:
    with Server(database_url) as server:
        link = f"{server.url}/s/sushi/"
        page = first_load_bytes(link) / 1000
        names = load_study("sushi").picture_names.values()
        pictures = sum(fetch(f"{link}pictures/{name}")[0] for name in names) / 1000
    theirs = peer.first_load / 1000
    yield Result("First load without pictures", page, "kB", "oTree", theirs, "≤ 40", page <= 40)
    yield Result("The ten pictures", pictures, "kB", target="≤ 100", met=pictures <= 100)


def measure(name: str, database_url: str, peer: Peer) -> Iterator[Result]:
    def result(work: str, value: float, unit: str, target: str, met: bool) -> Result:
        return Result(f"{name}: {work}", value, unit, target=target, met=met)

    with Server(database_url, options=["--allow-bots"]) as server:
        cookie, download = log_in(server)
        Bots(server.url, PEOPLE, answers_per_request=50).run()
        work, seconds = f"{name}: export of 26,800 rows", best_seconds(download)
        yield Result.against(work, seconds, "s", "oTree", peer.export_seconds, times=2)
        small_export = export_command(database_url)

        rate = drive(server.port, Ours, SECONDS).rate
        for form, theirs, times in ("pages", peer.pages, 10), ("live pages", peer.live, 5):
            work, other = f"{name}: 16 participants", f"oTree {form}"
            yield Result.against(
                work, rate, "answers/s", other, theirs.rate, times=times, higher_is_better=True
            )
        p99 = drive(server.port, Ours, SECONDS, rate=peer.live.rate).p99_ms
        work = f"{name}: p99 at oTree's top rate"
        yield Result.against(work, p99, "ms", "oTree live pages", peer.live.p99_ms, times=5)

        before = count_answers(database_url)
        crowd = drive(server.port, Ours, 9, concurrent=2000, rate=2000 / 3)
        lost = len(crowd.latencies) - (count_answers(database_url) - before)
        yield result("2,000 participants, p99", crowd.p99_ms, "ms", "< 100", crowd.p99_ms < 100)
        yield result("2,000 participants, answers lost", lost, "", "0", lost == 0)

        fill_to_a_million(database_url)
        share = 100 * drive(server.port, Ours, SECONDS).rate / rate
        yield result("rate with a million answers stored", share, "%", "≥ 80", share >= 80)
        command = [sys.executable, "-c", DOWNLOADER, server.url + EXPORT, cookie]
        with subprocess.Popen(command) as downloader:
            try:
                time.sleep(0.5)
                share = 100 * drive(server.port, Ours, SECONDS).rate / rate
                exporting = downloader.poll() is None
            finally:
                downloader.kill()
        yield result("rate while exporting", share, "%", "≥ 50", exporting and share >= 50)

    large_export = export_command(database_url)
    yield Result(f"{name}: `webapp export` of a million rows", large_export.seconds, "s")
    growth = large_export.megabytes - small_export.megabytes
    work = f"its memory beyond the {small_export.megabytes:.0f} MB for 26,800 rows"
    yield result(work, growth, "MB", "< 10", growth < 10)


def log_in(server: Server) -> tuple[str, Callable[[], bytes]]:
    """The researcher's cookie, and a function that downloads the export."""
    cookies = HTTPCookieProcessor()
    browser, login = build_opener(cookies), f"{server.url}/researcher/login"
    token = re.search(r'name="csrf_token" value="([^"]+)"', browser.open(login).read().decode())[1]
    browser.open(login, urlencode({"csrf_token": token, "password": server.password}).encode())
    cookie = "; ".join(f"{each.name}={each.value}" for each in cookies.cookiejar)

    def download() -> bytes:
        content = browser.open(server.url + EXPORT).read()
        if content.count(b"\n") != 1 + PEOPLE * 50:
            raise RuntimeError("The export is not whole.")
        return content

    return cookie, download


def export_command(database_url: str) -> Usage:
    options = ["-o", os.devnull, "--database", database_url]
    return run_process(sys.executable, "-m", "webapp", "export", *options)


def count_answers(database_url: str) -> int:
    with closing(open_database(database_url)) as database, database.reading() as connection:
        return connection.scalar(select(func.count()).select_from(answers))


def fill_to_a_million(database_url: str) -> None:
    """Copy the first participants inside the database, which is quicker than answering."""
    copies = 1 + (1_000_000 - count_answers(database_url)) // (PEOPLE * 50)
    with closing(open_database(database_url)) as database:
        with database.writing() as connection:
            if not database.is_sqlite:  # the copies need no checking of their foreign keys
                connection.exec_driver_sql("SET LOCAL session_replication_role = replica")
            last = connection.scalar(select(func.max(participants.c.id)))
            for shift in range(last, last + copies * PEOPLE, PEOPLE):
                for table in participants, tokens, trials, answers:
                    key = table.c.id if table is participants else table.c.participant
                    unique = ("pseudonym", "code", "digest")
                    values = [
                        key + shift
                        if each is key
                        else each + f"-{shift}"
                        if each.name in unique
                        else each
                        for each in table.c
                    ]
                    connection.execute(
                        insert(table).from_select(table.c, select(*values).where(key <= PEOPLE))
                    )
            if not database.is_sqlite:
                connection.exec_driver_sql(
                    "SELECT setval('participants_id_seq', max(id)) FROM participants"
                )
                connection.exec_driver_sql("ANALYZE")
        # Leave the database at rest, as one would be that had filled over days.
        database.scrub()
        if not database.is_sqlite:
            with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as idle:
                idle.exec_driver_sql("VACUUM participants")
                idle.exec_driver_sql("CHECKPOINT")
