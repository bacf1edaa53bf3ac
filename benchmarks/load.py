"""A load generator that does little beyond writing and reading bytes, since it shares the cores."""

import asyncio
import gzip
import json
import math
import re
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol
from urllib.parse import urljoin
from urllib.request import Request, urlopen

from webapp.serving import allow_many_connections

_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


class Connection:
    """One kept-alive HTTP/1.1 connection to loopback."""

    def __init__(self, port: int) -> None:
        self.port = port

    async def open(self) -> "Connection":
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", self.port)
        return self

    async def request(
        self, path: str, headers: str = "", body: str | None = None
    ) -> tuple[int, bytes, bytes]:
        start = f"{'GET' if body is None else 'POST'} {path} HTTP/1.1\r\n"
        length = "" if body is None else f"Content-Length: {len(body)}\r\n"
        host = f"Host: 127.0.0.1:{self.port}\r\n"
        self.writer.write(f"{start}{host}{headers}{length}\r\n{body or ''}".encode())
        head = await self.reader.readuntil(b"\r\n\r\n")
        if size := _LENGTH.search(head):
            content = await self.reader.readexactly(int(size[1]))
        else:  # oTree's redirects come as one empty chunk
            content = await self.reader.readuntil(b"0\r\n\r\n") if b"chunked" in head else b""
        return int(head[9:12]), head, content


class Participant(Protocol):
    async def join(self) -> None: ...

    async def answer(self, trial: int) -> None: ...


class Ours:
    """Takes the sushi study, one answer a request."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    async def join(self) -> None:
        token = secrets.token_urlsafe(32)
        self.headers = f"Authorization: Bearer {token}\r\nContent-Type: application/json\r\n"
        self.plan = json.loads(await self._post("consent", '{"simulated": true}'))["plan"]

    async def answer(self, trial: int) -> None:
        side = self.plan[trial - 1]["instructed"] or "left"
        answer = f'{{"trial": {trial}, "side": "{side}", "response_ms": 812.4}}'
        await self._post("answers", f'{{"answers": [{answer}]}}')

    async def _post(self, route: str, body: str) -> bytes:
        status, _, reply = await self.connection.request(f"/s/sushi/{route}", self.headers, body)
        if status != 200:
            raise RuntimeError(f"{route}: {status} {reply!r}")
        return reply


@dataclass
class Load:
    latencies: list[float] = field(default_factory=list)
    seconds: float = 0.0

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds

    @property
    def p99_ms(self) -> float:
        return 1000 * sorted(self.latencies)[math.ceil(0.99 * len(self.latencies)) - 1]


def drive(
    port: int,
    make: Callable[[Connection], Participant],
    seconds: float,
    concurrent: int = 16,
    rate: float | None = None,
) -> Load:
    """Keep participants answering for a time, flat out or at `rate` answers a second in all.

    Someone who finishes is replaced, and that time counts. At a set rate, latency runs from when
    an answer was due, so that a stall is charged to every answer that it delays. Any error raises.
    """
    load = Load()
    allow_many_connections()

    async def lane(participant: Participant, due: float, end: float) -> None:
        trial = 0
        while (due if rate else time.perf_counter()) < end:
            if trial == 50:
                await participant.join()
                trial = 0
            if rate:
                await asyncio.sleep(due - time.perf_counter())
            asked = due if rate else time.perf_counter()
            await participant.answer(trial := trial + 1)
            load.latencies.append(time.perf_counter() - asked)
            due += concurrent / rate if rate else 0

    async def main() -> None:
        connections = [Connection(port) for _ in range(concurrent)]
        participants = [make(connection) for connection in connections]
        for connection, participant in zip(connections, participants, strict=True):
            await connection.open()
            await participant.join()
            connection.writer.close()  # or the server would, if the others take long to join
        await asyncio.gather(*(connection.open() for connection in connections))
        start = time.perf_counter()
        await asyncio.gather(
            *(
                lane(each, start + (number / rate if rate else 0), start + seconds)
                for number, each in enumerate(participants)
            )
        )
        load.seconds = time.perf_counter() - start
        for connection in connections:
            connection.writer.close()

    asyncio.run(asyncio.wait_for(main(), seconds + 120))
    return load


def fetch(url: str) -> tuple[int, bytes, str]:
    """The bytes transferred with gzip allowed, headers included; the content; the final URL."""
    with urlopen(Request(url, headers={"Accept-Encoding": "gzip"})) as reply:
        body = reply.read()
        content = gzip.decompress(body) if reply.headers["Content-Encoding"] else body
        return len(body) + len(reply.headers.as_bytes()), content, reply.url


def first_load_bytes(url: str) -> int:
    """A page with the scripts, style sheets and icon that it names on its own server."""
    size, page, url = fetch(url)
    named = re.findall(r'<(?:script|link)\b[^>]*?(?:src|href)="(/[^/"][^"]*)"', page.decode())
    return size + sum(fetch(urljoin(url, path))[0] for path in set(named))
