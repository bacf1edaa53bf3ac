"""The JSON interface of docs/responses.md. The rules themselves are in `webapp.collecting`."""

import re
from typing import Any, TypeVar

from flask import Blueprint, abort, request
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from webapp.collecting import sessions
from webapp.collecting.answers import Batch, Receipt, Submission
from webapp.collecting.enrolment import Consent, enrol
from webapp.collecting.refusal import RefusedError
from webapp.design.fields import Section
from webapp.hosting import current_site
from webapp.participant.limits import MAX_BODY_BYTES

blueprint = Blueprint("api", __name__, url_prefix="/s/<name>")

_BEARER = re.compile(r"Bearer ([A-Za-z0-9_-]{32,128})")
Body = TypeVar("Body", bound=Section)


@blueprint.post("/consent")
def consent(name: str) -> sessions.Session:
    site = current_site()
    hosted, given, token = site.hosted(name), _body(Consent), _token()
    if given.simulated:
        _require_bots_allowed()
    elif not site.consent_limit.allows(request.remote_addr):
        raise RefusedError("too_many")
    enrol(site.database, hosted, token, given)
    return sessions.resume(site.database, hosted.study, token)


@blueprint.get("/session")
def session(name: str) -> sessions.Session:
    site = current_site()
    return sessions.resume(site.database, site.hosted(name).study, _token())


@blueprint.post("/answers")
def answers(name: str) -> Receipt:
    site = current_site()
    study, batch = site.hosted(name).study, _body(Batch)
    digest = sessions.token_digest(study, _token())
    return site.answers.submit(Submission(study, digest, batch.answers))


@blueprint.post("/withdrawal")
def withdrawal(name: str) -> sessions.Session:
    site = current_site()
    study, _, token = site.hosted(name).study, _body(Section), _token()
    sessions.withdraw(site.database, study, token)
    return sessions.resume(site.database, study, token)


@blueprint.get("/bots")
def bots(name: str) -> dict[str, Any]:
    study = current_site().hosted(name).study
    _require_bots_allowed()
    return {"items": [item.id for item in study.items]}


@blueprint.errorhandler(RefusedError)
def refusal(error: RefusedError) -> tuple[dict[str, str], int]:
    return {"error": error.name, "message": str(error)}, error.status


@blueprint.errorhandler(400)
@blueprint.errorhandler(413)
@blueprint.errorhandler(415)
def malformed(error: HTTPException) -> tuple[dict[str, Any], int]:
    return {"error": "malformed", "message": error.description}, error.code or 400


def _require_bots_allowed() -> None:
    if not current_site().allow_bots:
        raise RefusedError("bots_not_allowed")


def _token() -> str:
    if match := _BEARER.fullmatch(request.environ.get("HTTP_AUTHORIZATION", "")):
        return match[1]
    raise RefusedError("unknown_token")


def _body(form: type[Body]) -> Body:
    _refuse_other_sites()
    if request.mimetype != "application/json":
        abort(415, "Send application/json.")
    request.max_content_length = MAX_BODY_BYTES
    try:
        return form.model_validate_json(request.get_data())
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"])) or "body"
        raise RefusedError("malformed", f"{key[:100]}: {problem['msg']}") from error


def _refuse_other_sites() -> None:
    # Where the browser says so itself, a proxy that rewrites Host does no harm.
    if fetched_from := request.environ.get("HTTP_SEC_FETCH_SITE"):
        foreign = fetched_from != "same-origin"
    else:
        origin = request.environ.get("HTTP_ORIGIN")
        foreign = origin is not None and origin.partition("://")[2] != request.host
    if foreign:
        raise RefusedError("foreign")
