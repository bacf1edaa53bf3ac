"""Payments and the researcher's pages: at the paper's size, at ten times that, and beyond."""

import secrets
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from importlib.resources import files
from pathlib import Path
from shutil import copytree
from urllib.request import Request, urlopen

from benchmarks.collecting import PEOPLE, fill_to_a_million, log_in
from benchmarks.harness import Result, best_seconds, run_process
from tests.webapp.servers import Postgres, Server, new_sqlite
from webapp.app import create_app
from webapp.design.loading import load_studies
from webapp.hosting import Site
from webapp.storage.database import open_database

PAGES = {
    "overview": "",
    "list of participants": "participants",
    "preview": "preview?arm=random",
}


def run() -> Iterator[Result]:
    with new_sqlite() as url:
        yield from measure("SQLite", url)
    if Postgres.find():
        with Postgres(durable=False) as cluster:
            yield from measure("PostgreSQL", cluster.new_database())


def measure(name: str, database_url: str) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        study = copytree(str(files("webapp") / "studies" / "sushi"), folder / "sushi")
        with (study / "study.toml").open("a", encoding="utf-8") as file:
            file.write("\n[recruiter]\nask_id = true\n")
        command = [sys.executable, "-m", "webapp", "payments", "--database", database_url]
        command += ["-o", scratch, "--bonus", "0.5"]
        pasted, rows = folder / "pasted.csv", []

        with Server(database_url, [study]) as server:
            cookie, _ = log_in(server)
            for people in (PEOPLE, 10 * PEOPLE):
                rows += take_part(database_url, study, range(len(rows), people))
                pasted.write_text("作業者,完了コード\n" + "".join(rows), encoding="cp932")
                size = f"{name}, {people:,} people"
                yield from time_pages(size, server, cookie)
                yield Result(f"{size}: `webapp payments`", run_process(*command).seconds, "s")
                checking = run_process(*command, "--codes", pasted)
                yield Result(f"{size}: the same with pasted codes", checking.seconds, "s")
            fill_to_a_million(database_url)
            yield from time_pages(f"{name}, a million answers", server, cookie)


def take_part(database_url: str, study: Path, numbers: range) -> Iterator[str]:
    """Let workers finish the study. Yields their rows of a recruiter's result file."""
    with closing(open_database(database_url)) as database:
        client = create_app(Site(database, load_studies([str(study)]))).test_client()
        for number in numbers:
            sender = {
                "headers": {"Authorization": f"Bearer {secrets.token_urlsafe()}"},
                "environ_base": {"REMOTE_ADDR": f"127.0.0.{number % 200}"},
            }
            consent = {"worker_id": f"worker{number}"}
            plan = client.post("/s/sushi/consent", json=consent, **sender).json["plan"]
            answers = [
                {"trial": one["trial"], "side": one["instructed"] or "left", "response_ms": 900}
                for one in plan
            ]
            reply = client.post("/s/sushi/answers", json={"answers": answers}, **sender)
            yield f"worker{number},{reply.json['ending']['code']}\n"


def time_pages(size: str, server: Server, cookie: str) -> Iterator[Result]:
    for page, path in PAGES.items():
        address = f"{server.url}/researcher/studies/sushi/{path}"

        def load(address: str = address) -> None:
            with urlopen(Request(address, headers={"Cookie": cookie})) as reply:
                if reply.url != address or not reply.read():
                    raise RuntimeError(f"{address} was not served.")

        yield Result(f"{size}: {page}", 1000 * best_seconds(load), "ms")
