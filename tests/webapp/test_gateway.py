"""The part of the server that stands before Flask, with a small application in Flask's place."""

import asyncio
import threading
from types import SimpleNamespace

import pytest
from flask import Flask, Response

from webapp import gateway
from webapp.storage.database import UnavailableError


class Client:
    """What granian hands to an application, for one GET."""

    def __init__(self, view, accept="*/*"):
        app = Flask("small")
        app.add_url_rule("/", view_func=view)
        self.status, self.content, self.aborted = None, b"", False
        addresses = {"server": "127.0.0.1:80", "client": "127.0.0.1:1", "scheme": "http"}
        scope = SimpleNamespace(
            method="GET",
            path="/",
            query_string="",
            headers={"accept": accept},
            http_version="1.1",
            **addresses,
        )
        self.call = lambda: asyncio.run(gateway.Gateway(app, None)(scope, self))

    def write_bytes(self, status, _headers, content):
        self.status, self.content = status, content

    def writer(self, status, _headers):
        async def write(chunk):
            self.content += chunk

        self.status = status
        return SimpleNamespace(write_bytes=write, abort=lambda: setattr(self, "aborted", True))


def failing_after(*chunks):
    yield from chunks
    raise UnavailableError


def test_a_view_that_hangs_gets_its_reply_from_the_gateway(monkeypatch):
    monkeypatch.setattr(gateway, "REPLY_SECONDS", 0.05)
    released = threading.Event()
    client = Client(lambda: str(released.wait()), accept="text/html")
    client.call()
    released.set()
    assert (client.status, client.content.startswith(b"{")) == (503, False)


def test_a_download_that_fails_never_passes_for_a_whole_one():
    at_once = Client(lambda: Response(failing_after()))
    at_once.call()
    midway = Client(lambda: Response(failing_after(b"a", b"b")))
    with pytest.raises(UnavailableError):
        midway.call()
    assert (at_once.status, midway.content, midway.aborted) == (503, b"ab", True)
