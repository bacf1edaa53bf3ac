"""Static files and pictures, under addresses that change with their content."""

import gzip
import hashlib
import re
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, request

from webapp.design.clips import CLIP_TYPES
from webapp.design.pictures import PICTURE_TYPES

STATIC_FOLDER = Path(str(files("webapp.static")))
FOREVER = "public, max-age=31536000, immutable"
# Named here since Windows takes types from its registry, where .js can be text/plain.
_TYPES = (
    PICTURE_TYPES
    | CLIP_TYPES
    | {".css": "text/css", ".js": "text/javascript", ".json": "application/json"}
)
# Comments that start a line are left out: they would be a seventh of the first load.
_COMMENT_LINES = re.compile(rb"^ *(//[^\n]*|/\*.*?\*/)", re.MULTILINE | re.DOTALL)


def serve_static_files(app: Flask) -> None:
    """Route `static`. One version covers the whole folder, so that relative imports keep it."""
    contents = {
        path.relative_to(STATIC_FOLDER).as_posix(): _COMMENT_LINES.sub(b"", path.read_bytes())
        for path in sorted(STATIC_FOLDER.rglob("*"))
        if path.is_file() and path.suffix in _TYPES
    }
    current = hashlib.sha256(b"".join(contents.values())).hexdigest()[:10]

    @app.get("/static/<version>/<path:filename>", endpoint="static")
    def static(version: str, filename: str) -> Response:
        if filename not in contents:
            abort(404)
        response = send_forever(contents[filename], Path(filename).suffix)
        if version != current:  # a page from before an upgrade
            response.headers["Cache-Control"] = "no-cache"
        return response

    @app.url_defaults
    def add_version(endpoint: str, values: dict[str, Any]) -> None:
        if endpoint == "static":
            values["version"] = current


def send_forever(content: bytes, suffix: str) -> Response:
    mimetype = _TYPES[suffix]
    response = Response(content, mimetype=mimetype, headers={"Cache-Control": FOREVER})
    if mimetype == "image/svg+xml":
        # An SVG file can hold scripts, which would run if it were opened by itself.
        response.headers["Content-Security-Policy"] = (
            "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
        )
    return response


def compress(response: Response) -> None:
    """Gzip a text reply if the browser can take it."""
    if response.is_streamed or response.direct_passthrough or response.status_code != 200:
        return
    content = response.get_data()
    if len(content) < 600 or not any(
        word in (response.mimetype or "") for word in ("text/", "json", "svg")
    ):
        return
    response.vary.add("Accept-Encoding")
    if request.accept_encodings["gzip"]:
        lasting = response.headers.get("Cache-Control") == FOREVER
        response.set_data(_compressed_once(content) if lasting else gzip.compress(content, 5))
        response.headers["Content-Encoding"] = "gzip"


_compressed_once = lru_cache(maxsize=256)(gzip.compress)
