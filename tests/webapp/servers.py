"""A real `webapp serve` and real databases on loopback, for the benchmarks and the tests."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

import psycopg

START_SECONDS = 120
PGBOUNCER = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
# PostgreSQL and PgBouncer refuse to run as root.
_UNPRIVILEGED = "nobody" if os.name == "posix" and os.geteuid() == 0 else None


def free_port() -> int:
    """A port below the range that outgoing connections use, so it stays free over a restart."""
    while True:
        port = 15000 + secrets.randbelow(15000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


class Server:
    def __init__(
        self, database_url: str, studies: Sequence[str | Path] = (), options: Sequence[str] = ()
    ) -> None:
        self.database_url = database_url
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.output = ""
        self._command = [sys.executable, "-m", "webapp", "serve", *map(str, studies), *options]
        self._command += ["--port", str(self.port), "--database", database_url]

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def password(self) -> str | None:
        match = re.search(r"^Password: +(\S+)", self.output, re.MULTILINE)
        return match and match[1]

    def start(self) -> Self:
        self.process = subprocess.Popen(
            self._command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        settled, ready = threading.Event(), threading.Event()

        def read(process: subprocess.Popen[str]) -> None:
            with process.stdout as lines:
                for line in lines:
                    self.output += line
                    if line.startswith("Researcher:"):
                        ready.set()
                        settled.set()
            settled.set()

        self._reader = threading.Thread(target=read, args=[self.process], daemon=True)
        self._reader.start()
        settled.wait(START_SECONDS)
        if not ready.is_set():
            self.kill()
            raise RuntimeError(f"The server did not start:\n{self.output}")
        return self

    def kill(self) -> None:
        """SIGKILL the first process alone, and wait until its workers have gone too."""
        self.process.kill()
        self._wait()

    def stop(self) -> int:
        self.process.terminate()
        return self._wait()

    def worker_pids(self) -> list[int]:
        """Linux only."""
        pids = []
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                parent = int(stat.read_text().rpartition(")")[2].split()[1])
                if parent == self.process.pid and b"spawn_main" in (
                    stat.with_name("cmdline").read_bytes()
                ):
                    pids.append(int(stat.parent.name))
        return pids

    def _wait(self) -> int:
        status = self.process.wait(START_SECONDS)
        self._reader.join(START_SECONDS)  # the pipe closes when its last holder exits
        if self._reader.is_alive():
            raise RuntimeError("A worker outlived the server.")
        return status


class Postgres:
    """A cluster in a temporary folder."""

    def __init__(self, durable: bool = True) -> None:
        if (programs := self.find()) is None:
            raise RuntimeError("PostgreSQL's initdb and pg_ctl are not installed.")
        self._programs = programs
        self._user = _UNPRIVILEGED
        self._durable = durable
        self.port = free_port()
        self._url = f"postgres://postgres@127.0.0.1:{self.port}"

    @staticmethod
    def find() -> Path | None:
        on_path = shutil.which("initdb")
        debian = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
        return Path(on_path).resolve().parent if on_path else debian

    def __enter__(self) -> Self:
        self._folder = Path(tempfile.mkdtemp(prefix="pairbias-postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run(
            "initdb", "--no-sync", "--auth=trust", "-U", "postgres", "-E", "UTF8", "--locale=C"
        )
        with (self._folder / "data" / "postgresql.conf").open("a") as settings:
            settings.write(
                f"port = {self.port}\nlisten_addresses = '127.0.0.1'\n"
                f"unix_socket_directories = ''\nfsync = {self._durable}\n"
                "timezone = 'Asia/Tokyo'\n"  # so that a time that depends on the zone shows
            )
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.crash()
        shutil.rmtree(self._folder)

    def start(self) -> None:
        self._run("pg_ctl", "start", "--wait", "--log", str(self._folder / "log"))

    def crash(self) -> None:
        """Stop at once, with no checkpoint: the next start has to recover from the log."""
        self._run("pg_ctl", "stop", "--mode=immediate")

    def new_database(self, copy_of: str | None = None) -> str:
        name = f"study_{secrets.token_hex(6)}"
        template = copy_of.rpartition("/")[2] if copy_of else "template1"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return f"{self._url}/{name}"

    def drop_database(self, url: str) -> None:
        self._execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _execute(self, statement: str) -> None:
        with psycopg.connect(f"{self._url}/postgres", autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, program: str, *arguments: str) -> None:
        command = [self._programs / program, *arguments, "-D", self._folder / "data"]
        done = subprocess.run(
            command, user=self._user, cwd=self._folder, capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(f"{program} failed:\n{done.stdout}{done.stderr}")


@contextmanager
def pooled(database_url: str) -> Iterator[str]:
    """The same database behind PgBouncer, which gives each transaction any of a few sessions."""
    direct, port = urlsplit(database_url), free_port()
    with tempfile.TemporaryDirectory(prefix="pairbias-pgbouncer-") as folder:
        Path(folder).chmod(0o755)
        Path(folder, "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={direct.port} user=postgres\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 4\n"
            "server_round_robin = 1\n"
            # Whatever a transaction leaves in its session is gone by the next.
            "server_reset_query = DISCARD ALL\nserver_reset_query_always = 1\n"
        )
        command = [PGBOUNCER, "--quiet", "pgbouncer.ini"]
        with subprocess.Popen(command, cwd=folder, user=_UNPRIVILEGED) as pooler:
            try:
                while pooler.poll() is None:
                    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                        break
                    time.sleep(0.02)
                yield database_url.replace(f":{direct.port}/", f":{port}/")
            finally:
                pooler.kill()


@contextmanager
def new_sqlite() -> Iterator[str]:
    with tempfile.TemporaryDirectory(prefix="pairbias-") as folder:
        yield f"sqlite:///{folder}/pairbias.sqlite"
