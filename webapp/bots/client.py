"""One connection to a study's HTTP interface, which repeats a request until it is answered."""

import json
import time
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import urljoin, urlsplit

import analysis


class NoServerError(analysis.InputError):
    """The server has been away, or unable to store anything, for too long."""


class Client:
    def __init__(self, link: str, patience: float) -> None:
        try:
            parts = urlsplit(link if "://" in link else f"http://{link}")
            kind = {"http": HTTPConnection, "https": HTTPSConnection}[parts.scheme]
            self._connection = kind(parts.hostname or "", parts.port, timeout=max(patience, 10))
        except (KeyError, ValueError, HTTPException) as error:
            raise analysis.InputError(
                f"{link} is not a web address. Give the link that `webapp serve` printed."
            ) from error
        self._patience = patience
        self._origin = f"{parts.scheme}://{parts.netloc}"
        self._path = parts.path.rstrip("/") + "/"

    @property
    def link(self) -> str:
        return self._origin + self._path

    def follow_to_study(self) -> None:
        """Go from a server's root to its only study."""
        status, location, _ = self._exchange("GET", "", None, {})
        if status == 302:
            self._path = urlsplit(urljoin(self.link, location)).path
        elif status != 200:
            raise analysis.InputError(
                f"There is no study at {self.link}. Give a participant link that `webapp serve` "
                "printed."
            )

    def call(self, route: str, token: str = "", body: object = None) -> dict[str, Any]:
        """POST `body`, or GET if there is none. A refusal comes back with the key `error`."""
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        content = None if body is None else json.dumps(body).encode()
        reply = self._exchange("GET" if body is None else "POST", route, content, headers)[2]
        try:
            return json.loads(reply)
        except ValueError as error:
            raise analysis.InputError(
                f"{self.link} is not a study. Give a participant link that `webapp serve` printed."
            ) from error

    def close(self) -> None:
        self._connection.close()

    def _exchange(
        self, method: str, route: str, content: bytes | None, headers: dict[str, str]
    ) -> tuple[int, str, bytes]:
        deadline = time.monotonic() + self._patience
        while True:
            try:
                self._connection.request(method, self._path + route, content, headers)
                response = self._connection.getresponse()
                reply = response.read()
                if response.status < 500 and response.status != 429:
                    return response.status, response.getheader("Location", ""), reply
                cause = f"status {response.status}"
            except (OSError, HTTPException) as error:
                self._connection.close()
                cause = getattr(error, "strerror", None) or str(error)
            if time.monotonic() >= deadline:
                raise NoServerError(
                    f"Gave up after {self._patience:g} seconds without service from {self.link} "
                    f"({cause}). Check that the server is running, or raise --patience."
                )
            time.sleep(0.1)
