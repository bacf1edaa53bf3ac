"""The participant's page, which holds everything but the plan, and the items' pictures."""

import hashlib
from pathlib import Path
from urllib.parse import urlencode

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug import Response
from werkzeug.datastructures import LanguageAccept

from webapp.assets import send_forever
from webapp.collecting.places import availability
from webapp.collecting.sessions import Session, preview_session
from webapp.design.loading import HostedStudy
from webapp.design.metadata import picture_without_metadata
from webapp.design.prose import render_prose
from webapp.design.study import Study
from webapp.hosting import current_site
from webapp.storage.database import UNAVAILABLE
from webapp.translations import interface_text

blueprint = Blueprint("page", __name__)


@blueprint.get("/")
def only_study() -> Response:
    studies = current_site().studies
    if len(studies) > 1:
        abort(404, "Please use the link that you were given for your study.")
    query = urlencode(list(request.args.items(multi=True)))
    return redirect(url_for(".study", name=next(iter(studies))) + (query and f"?{query}"))


@blueprint.get("/s/<name>/")
def study(name: str) -> str:
    return render_page(current_site().hosted(name))


@blueprint.get("/s/<name>/pictures/<filename>")
def picture(name: str, filename: str) -> Response:
    hosted = current_site().hosted(name)
    path = hosted.picture_files.get(filename) or abort(404)
    content = path.read_bytes()
    if not hashlib.sha256(content).hexdigest().startswith(Path(filename).stem):
        abort(409, "This picture was changed after the server started. Put the original back.")
    return send_forever(picture_without_metadata(content), filename)


def render_page(hosted: HostedStudy, preview_arm: str | None = None) -> str:
    """The page in the visitor's language. A preview carries its own plan and stores nothing."""
    study, recruiter = hosted.study, hosted.study.recruiter
    language = _language(study)
    entry = recruiter.read_entry(request.args)
    values = entry | {"worker_id": entry.get(recruiter.id_parameter or "", "")}
    root = url_for("page.study", name=study.name)
    pictures = {item: f"{root}pictures/{file}" for item, file in hosted.picture_names.items()}
    level = next((cue.levels[0] for cue in study.shown_cues), None)
    config = {
        "study": study.name,
        "api": root,
        "language": language,
        "consent_version": study.consent_version(language),
        "state": "open" if preview_arm else _state(study),
        "questions": study.questions,
        "captions": study.captions,
        # In the order of their ids, which gives the reference order away to nobody.
        "items": {
            item.id: {"label": item.label[language], "picture": pictures.get(item.id)}
            for item in sorted(study.items, key=lambda item: item.id)
        },
        "emphasis": {
            "label": level and level.label and level.label[language],
            "scale": level.scale if level else 1,
        },
        "entry": entry,
        "ask_worker_id": recruiter.needs_id and recruiter.id_parameter not in entry,
        "declined": recruiter.declined and recruiter.declined.fill("", values),
        "preview": preview_arm and _preview(hosted, preview_arm, language),
    }
    return render_template(
        "participant.html",
        language=language,
        text=interface_text(language),
        languages=[
            {"code": code, "url": "?" + urlencode({**entry, "lang": code})}
            for code in study.languages
        ],
        title=study.title[language],
        question=study.question[language],
        consent=render_prose(study.consent[language]),
        instructions=render_prose(study.instructions[language]),
        debrief=render_prose(study.debrief[language]),
        config=config,
    )


def _state(study: Study) -> str:
    try:
        with current_site().database.reading() as connection:
            return availability(connection, study)
    except UNAVAILABLE:
        return "open"  # better than an error: the page waits for the database, and then asks


def _language(study: Study) -> str:
    if (asked := request.args.get("lang")) in study.languages:
        return asked
    # The browser's first wish that the study can meet, even if only as ja for ja-JP.
    for wish in sorted(request.accept_languages, key=lambda wish: -wish[1]):
        if match := LanguageAccept([wish]).best_match(study.languages):
            return match
    return study.languages[0]


def _preview(hosted: HostedStudy, arm_name: str, language: str) -> Session:
    arm = next((arm for arm in hosted.study.arms if arm.name == arm_name), None) or abort(404)
    return preview_session(hosted, arm, language)
