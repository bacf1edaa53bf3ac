"""What the questions show, under addresses that name no item and never change their content."""

import hashlib
import json
from pathlib import Path

from flask import Blueprint, Response, abort, current_app

from webapp.assets import send_forever
from webapp.design.clips import CLIP_TYPES, clip_without_tags
from webapp.design.metadata import picture_without_metadata
from webapp.design.prose import render_stimulus
from webapp.hosting import current_site

blueprint = Blueprint("stimuli", __name__, url_prefix="/s/<name>")


@blueprint.get("/pictures/<filename>")
def picture(name: str, filename: str) -> Response:
    path = current_site().hosted(name).picture_files.get(filename) or abort(404)
    return _send_file(path, Path(filename).stem)


@blueprint.get("/stimuli/<address>")
def stimulus(name: str, address: str) -> Response:
    found = current_site().hosted(name).stimuli.by_address.get(address) or abort(404)
    if found.path:
        return _send_file(found.path, address)
    # As JSON, so that the page cannot mistake a captive portal's page for the text.
    text = json.dumps({"html": render_stimulus(found.text or "")}, ensure_ascii=False)
    return send_forever(text.encode(), ".json")


def _send_file(path: Path, digest: str) -> Response:
    content = path.read_bytes() if path.is_file() else b""
    if not hashlib.sha256(content).hexdigest().startswith(digest):
        current_app.logger.error("%s was changed or removed. Put the original back.", path)
        abort(409, "This file was changed or removed after the server started.")
    suffix = path.suffix.lower()
    if suffix in CLIP_TYPES:
        return send_forever(clip_without_tags(content, suffix), suffix)
    return send_forever(picture_without_metadata(content), suffix)
