"""Between granian and Flask: whatever waits on a client or a clock, so that no thread has to.

granian's own WSGI mode lends a thread to a request before its body has arrived, and sets no time
limit. A few stalled clients, or a database that hangs, would then leave nobody with a reply.
"""

import asyncio
import io
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple
from wsgiref.types import WSGIApplication, WSGIEnvironment

from granian.rsgi.types import RSGIProtocolClosed, RSGIReadError
from werkzeug.wsgi import ClosingIterator

from webapp.app import DEFAULT_HEADERS
from webapp.collecting.refusal import RefusedError
from webapp.hosting import Site
from webapp.limits import MAX_BODY_BYTES
from webapp.participant.api import submit_ahead
from webapp.storage.database import UNAVAILABLE

BODY_SECONDS = 10
REPLY_SECONDS = 20
# A download that has not moved for this long is broken off, since it holds a database snapshot.
STALLED_DOWNLOAD_SECONDS = 120
THREADS = 32


class Reply(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    content: bytes
    # What follows `content`, if the reply is streamed.
    rest: ClosingIterator | None = None


class Gateway:
    """The application behind granian's asynchronous interface, RSGI."""

    def __init__(self, application: WSGIApplication, site: Site) -> None:
        self._application, self._site = application, site
        self._threads = ThreadPoolExecutor(THREADS, "request")

    async def __call__(self, scope: Any, protocol: Any) -> None:
        try:
            reply = await self._reply(scope, protocol)
        except RSGIReadError:  # the client has gone
            return
        if reply.rest is None:
            protocol.write_bytes(reply.status, reply.headers, reply.content)
        else:
            await self._stream(
                protocol.writer(reply.status, reply.headers), reply.content, reply.rest
            )

    async def _reply(self, scope: Any, protocol: Any) -> Reply:
        try:
            async with asyncio.timeout(BODY_SECONDS):
                body = await _read_body(scope, protocol)
        except TimeoutError:
            return _refusal(RefusedError("too_slow"), scope)
        try:
            async with asyncio.timeout(REPLY_SECONDS):
                return await self._dispatch(_environ(scope, body))
        except (TimeoutError, *UNAVAILABLE):  # the first chunk of a stream comes after Flask's turn
            return _refusal(RefusedError("unavailable"), scope)

    async def _dispatch(self, environ: WSGIEnvironment) -> Reply:
        # Nearly every request is an answer, and a thread and Flask would double what it costs.
        if receipt := submit_ahead(self._site, environ):
            with suppress(Exception):  # the view raises it again
                return _json(200, await asyncio.wrap_future(receipt))
        return await self._in_thread(self._run, environ)

    def _run(self, environ: WSGIEnvironment) -> Reply:
        head: list[Any] = []

        def start_response(*given: Any) -> Any:
            head.extend(given)

        chunks = ClosingIterator(self._application(environ, start_response))
        status, headers = int(head[0][:3]), head[1]
        if environ["REQUEST_METHOD"] == "GET" and all(n != "Content-Length" for n, _ in headers):
            return Reply(status, headers, next(chunks, b""), chunks)
        try:
            return Reply(status, headers, b"".join(chunks))
        finally:
            chunks.close()

    async def _stream(self, writer: Any, chunk: bytes | None, rest: Any) -> None:
        try:
            while chunk is not None:
                await asyncio.wait_for(writer.write_bytes(chunk), STALLED_DOWNLOAD_SECONDS)
                chunk = await self._in_thread(next, rest, None)
        except (RSGIProtocolClosed, TimeoutError):
            writer.abort()
        except Exception:
            writer.abort()  # or half an export would pass for a whole one
            raise
        finally:
            await self._in_thread(rest.close)

    def _in_thread(self, work: Any, *arguments: Any) -> asyncio.Future[Any]:
        return asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)


async def _read_body(scope: Any, protocol: Any) -> bytes:
    """The body, or enough of one that is too long for Flask to refuse it."""
    body = b""
    if scope.method not in ("GET", "HEAD"):
        async for chunk in protocol.reader():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                break
    return body


def _environ(scope: Any, body: bytes) -> WSGIEnvironment:
    environ: WSGIEnvironment = {}
    for name, value in scope.headers.items():
        if "_" not in name:  # or X_Forwarded_For would pass for the proxy's X-Forwarded-For
            key = "HTTP_" + name.upper().replace("-", "_")
            environ[key] = f"{environ[key]},{value}" if key in environ else value
    environ.pop("HTTP_TRANSFER_ENCODING", None)
    host, _, port = scope.server.rpartition(":")
    return environ | {
        "REQUEST_METHOD": scope.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "CONTENT_TYPE": environ.get("HTTP_CONTENT_TYPE", ""),
        "CONTENT_LENGTH": str(len(body)),
        "REMOTE_ADDR": scope.client.rpartition(":")[0],
        "SERVER_NAME": host,
        "SERVER_PORT": port,
        "SERVER_PROTOCOL": f"HTTP/{scope.http_version}",
        "wsgi.url_scheme": scope.scheme,
        "wsgi.input": io.BytesIO(body),
        "wsgi.errors": sys.stderr,
    }


def _json(status: int, content: object) -> Reply:
    headers = [("Content-Type", "application/json"), *DEFAULT_HEADERS.items()]
    return Reply(status, headers, json.dumps(content).encode())


def _refusal(error: RefusedError, scope: Any) -> Reply:
    """JSON for a program, and the message alone for someone who asked for a page."""
    reply = _json(error.status, error.reply)
    if "text/html" in scope.headers.get("accept", ""):
        headers = [("Content-Type", "text/plain; charset=utf-8"), *DEFAULT_HEADERS.items()]
        reply = Reply(error.status, headers, str(error).encode())
    reply.headers.append(("Connection", "close"))
    return reply
