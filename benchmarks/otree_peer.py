"""oTree on its production server, and participants who take its two forms of the task."""

import html
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from benchmarks.harness import peer_python
from benchmarks.load import Connection
from tests.webapp.servers import START_SECONDS, free_port

REQUIREMENTS = ["otree==6.0.15", "psycopg2-binary"]


@contextmanager
def otree_server(postgres_url: str | None) -> Iterator[int]:
    """Run `otree prodserver` on loopback, and give its port."""
    programs, port = peer_python("otree", REQUIREMENTS).parent, free_port()
    environment = {"PATH": f"{programs}:{os.defpath}", "OTREE_PRODUCTION": "1"}
    if postgres_url:
        environment["DATABASE_URL"] = postgres_url
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(Path(__file__).with_name("otree_app"), folder, dirs_exist_ok=True)
        Path(folder, "_static").mkdir()
        log = Path(folder, "log")
        with log.open("w") as output:
            server = subprocess.Popen(
                [programs / "otree", "prodserver", f"127.0.0.1:{port}"],
                cwd=folder,
                env=environment,
                stdout=output,
                stderr=output,
                start_new_session=True,  # it starts a second process, which has to end too
            )
        try:
            deadline = time.monotonic() + START_SECONDS
            while not _listening(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"oTree did not start:\n{log.read_text()}")
                time.sleep(0.1)
            yield port
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def prepare_places(port: int, app: str, places: int) -> Iterator[str]:
    """Create a session, and give the path at which each of its participants starts."""

    def post(path: str, body: dict[str, object]) -> dict:
        request = Request(f"http://127.0.0.1:{port}/api/{path}", json.dumps(body).encode())
        with urlopen(request) as reply:
            return json.load(reply)

    code = post("sessions", {"session_config_name": app, "num_participants": places})["code"]
    people = post(f"get_session/{code}", {})["participants"]
    return iter([f"/InitializeParticipant/{person['code']}" for person in people])


class Paged:
    """An answer is a form post, and then the next page."""

    def __init__(self, connection: Connection, places: Iterator[str]) -> None:
        self.connection, self.places = connection, places

    async def join(self) -> None:
        await self._visit(next(self.places))

    async def answer(self, trial: int) -> None:
        before = self.path
        await self._visit(before, "side=left&response_ms=812.4")
        if self.path == before:
            raise RuntimeError("oTree did not accept the answer.")

    async def _visit(self, path: str, form: str | None = None) -> None:
        kind = "Content-Type: application/x-www-form-urlencoded\r\n" if form else ""
        status, head, self.page = await self.connection.request(path, kind, form)
        if status in (302, 307):
            location = re.search(r"(?i)location: (\S+)", head.decode())[1]
            return await self._visit(urlsplit(location).path)
        if status != 200:
            raise RuntimeError(f"{path}: {status} {self.page[:500]!r}")
        self.path = path


class Live(Paged):
    """An answer is a WebSocket message, and then its confirmation."""

    async def join(self) -> None:
        if hasattr(self, "socket"):
            self.socket.writer.close()
        # oTree closes a connection that has been idle for five seconds.
        self.connection.writer.close()
        await self.connection.open()
        await super().join()
        path = html.unescape(re.search(r'data-socket-url="(/live[^"]+)"', self.page.decode())[1])
        self.socket = await Connection(self.connection.port).open()
        upgrade = "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
        await self.socket.request(path, f"{upgrade}Sec-WebSocket-Key: {'A' * 22}==\r\n")

    async def answer(self, trial: int) -> None:
        message = f'{{"trial": {trial}, "side": "left", "response_ms": 812.4}}'.encode()
        # One short text frame, under a mask of zeros.
        self.socket.writer.write(bytes([0x81, 0x80 | len(message), 0, 0, 0, 0]) + message)
        _, length = await self.socket.reader.readexactly(2)
        reply = json.loads(await self.socket.reader.readexactly(length))
        if reply["live_method_payload"] != {"answered": trial}:
            raise RuntimeError(f"oTree replied {reply}")
