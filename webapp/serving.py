"""Running the application on granian."""

import gc
import multiprocessing
import os
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import analysis
from webapp.design.loading import HostedStudy
from webapp.storage.database import Database

SHUTDOWN_SECONDS = 10


@dataclass(frozen=True)
class Settings:
    """What each worker is given. The studies travel whole, so a later edit reaches no worker."""

    database_url: str
    studies: dict[str, HostedStudy]
    allow_bots: bool
    public_url: str | None


def claim_address(host: str, port: int) -> tuple[str, int]:
    """Resolve an address and see that it is free. Port 0 stands for any free one.

    granian shares a port with another granian without a word, which would split one study's
    participants between two databases.
    """
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        with socket.create_server(address[:2], family=family) as probe:
            return probe.getsockname()[:2]
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise analysis.InputError(
            f"Cannot listen on {host}, port {port}: {cause}. Stop the program that is using it, "
            "or choose another --port or --host."
        ) from error


def reachable(address: str) -> str:
    """An address at which this machine finds a server that listens on `address`."""
    return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)


def run_server(
    settings: Settings, address: str, port: int, workers: int, on_ready: Callable[[], None]
) -> None:
    """Serve until interrupted. Requests under way are then finished before the workers stop."""
    from granian import Granian
    from granian.constants import HTTPModes, Interfaces
    from granian.log import LogLevels

    def announce() -> None:
        while True:
            try:
                socket.create_connection((reachable(address), port), timeout=1).close()
            except OSError:
                time.sleep(0.02)
            else:
                return on_ready()

    allow_many_connections()
    server = Granian(
        "pairbias",
        address=address,
        port=port,
        interface=Interfaces.RSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=workers,
        backlog=4096,
        backpressure=4096,
        respawn_failed_workers=True,
        workers_kill_timeout=SHUTDOWN_SECONDS,
        log_level=LogLevels.error,
    )
    threading.Thread(target=announce, daemon=True).start()
    server.serve(target_loader=partial(_start_worker, settings), wrap_loader=False)


def _start_worker(settings: Settings) -> Callable[..., object]:
    threading.Thread(target=_exit_with_parent, daemon=True).start()

    from webapp.app import create_app
    from webapp.gateway import Gateway
    from webapp.hosting import Site

    site = Site(Database(settings.database_url), settings.studies, settings.allow_bots)
    app = create_app(site, settings.public_url)
    gc.freeze()  # or each full collection would hold up every answer to look through the libraries
    return Gateway(app, site)


def _exit_with_parent() -> None:
    """A server that is killed cannot stop its workers, and they would keep its port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def allow_many_connections() -> None:
    """Each participant holds a connection, and the usual allowance is 256 or 1,024 files."""
    if os.name == "posix":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10240 if hard == resource.RLIM_INFINITY else min(hard, 65536)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
