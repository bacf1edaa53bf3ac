"""A study of 10,000 contexts with 10 items each: starting it, and a consent beside the sushi's."""

import asyncio
import csv
import secrets
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random

import tomli_w

from benchmarks.harness import Result
from benchmarks.load import Connection
from tests.webapp.servers import Postgres, Server, new_sqlite

CONTEXTS, ITEMS = 10_000, 10
CONSENTS = 500
STUDY = {
    "format": 2,
    "name": "prompts",
    **dict.fromkeys(["title", "question", "consent", "instructions", "debrief"], "Simulated"),
    "stimuli": "stimuli.csv",
    "arms": [{"procedure": "random", "name": "random"}],
}


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder, new_sqlite() as sqlite, Postgres() as postgres:
        write_study(Path(folder))
        for name, url in ("SQLite", sqlite), ("PostgreSQL", postgres.new_database()):
            start = time.perf_counter()
            with Server(url, [folder, "sushi"], ["--allow-bots"]) as server:
                seconds = time.perf_counter() - start
                ours, sushi = asyncio.run(consent_ms(server.port))
            yield Result(f"{name}: start", seconds, "s", target="< 10", met=seconds < 10)
            target = f"{ours / sushi:.2f}×, aim ≤ 2×"
            yield Result(f"{name}: consent", ours, "ms", "sushi", sushi, target, ours <= 2 * sushi)


def write_study(folder: Path) -> None:
    random = Random(0)
    words = [f"word{number}" for number in range(1000)]
    with (folder / "stimuli.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["context", "item", "prompt", "content"])
        for context in range(CONTEXTS):
            for item in range(ITEMS):
                text = " ".join(random.choices(words, k=50))
                table.writerow([context, f"model{item}", f"Prompt {context}", text])
    (folder / "study.toml").write_text(tomli_w.dumps(STUDY))


async def consent_ms(port: int) -> tuple[float, float]:
    """The median time of a consent to each study, taken in turns."""
    connection = await Connection(port).open()
    times: dict[str, list[float]] = {"prompts": [], "sushi": []}
    for study in list(times) * CONSENTS:
        headers = f"Authorization: Bearer {secrets.token_urlsafe(32)}\r\n"
        headers += "Content-Type: application/json\r\nAccept-Encoding: gzip\r\n"
        start = time.perf_counter()
        status, _, reply = await connection.request(
            f"/s/{study}/consent", headers, '{"simulated": true}'
        )
        times[study].append(1000 * (time.perf_counter() - start))
        if status != 200:
            raise RuntimeError(f"{status} {reply!r}")
    connection.writer.close()
    return statistics.median(times["prompts"]), statistics.median(times["sushi"])
