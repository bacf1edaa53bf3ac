"""The JSON interface of docs/responses.md. The rules themselves are in `webapp.collecting`."""

import re
from concurrent.futures import Future
from typing import Any, TypeVar
from wsgiref.types import WSGIEnvironment

from flask import Blueprint, abort, request
from pydantic import ValidationError
from werkzeug import Request
from werkzeug.exceptions import HTTPException

from webapp.collecting import sessions
from webapp.collecting.answers import Batch, Receipt, Submission
from webapp.collecting.enrolment import Arrival, Consent, decline, enrol
from webapp.collecting.questionnaire import SurveyPart, store_survey
from webapp.collecting.refusal import RefusedError
from webapp.design.fields import Section
from webapp.design.study import Study
from webapp.hosting import Site, current_site
from webapp.limits import MAX_BODY_BYTES

blueprint = Blueprint("api", __name__, url_prefix="/s/<name>")

_BEARER = re.compile(r"Bearer ([A-Za-z0-9_-]{32,128})")
_ANSWERS_PATH = re.compile(r"/s/([^/]+)/answers")
_RECEIPT = "pairbias.receipt"
Body = TypeVar("Body", bound=Section)


@blueprint.post("/consent")
def consent(name: str) -> sessions.Session:
    site = current_site()
    hosted, given, token = site.hosted(name), _body(Consent), _token()
    if given.simulated:
        _require_bots_allowed()
    else:
        _require_within_limit()
    enrol(site.database, hosted, token, given)
    return sessions.resume(site.database, hosted, token)


@blueprint.post("/decline")
def no_consent(name: str) -> dict[str, Any]:
    site = current_site()
    study, arrival = site.hosted(name).study, _body(Arrival)
    _require_within_limit()
    return decline(site.database, study, arrival)


@blueprint.get("/session")
def session(name: str) -> sessions.Session:
    site = current_site()
    return sessions.resume(site.database, site.hosted(name), _token())


@blueprint.post("/start")
def start(name: str) -> dict[str, Any]:
    site = current_site()
    study, _, token = site.hosted(name).study, _body(Section), _token()
    sessions.start(site.database, study, token)
    return {}


@blueprint.post("/survey")
def survey(name: str) -> Receipt:
    site = current_site()
    study, part = site.hosted(name).study, _body(SurveyPart)
    return store_survey(site.database, study, _token(), part)


@blueprint.post("/answers")
def answers(name: str) -> Receipt:
    site = current_site()
    receipt = request.environ.get(_RECEIPT) or _submit(site, site.hosted(name).study, request)
    return receipt.result()


def submit_ahead(site: Site, environ: WSGIEnvironment) -> Future[Receipt] | None:
    """Queue a request's answers, if it holds any, so that no thread need wait for their commit.

    A request that fails, here or in the commit, goes on to the view above, which words the refusal.
    """
    path = _ANSWERS_PATH.fullmatch(environ["PATH_INFO"])
    if path and environ["REQUEST_METHOD"] == "POST" and (hosted := site.studies.get(path[1])):
        try:
            environ[_RECEIPT] = _submit(site, hosted.study, Request(environ))
        except (RefusedError, HTTPException):
            environ["wsgi.input"].seek(0)
    return environ.get(_RECEIPT)


def _submit(site: Site, study: Study, sent: Request) -> Future[Receipt]:
    batch, digest = _body(Batch, sent), sessions.token_digest(study, _token(sent))
    return site.answers.submit(Submission(study, digest, batch.answers))


@blueprint.post("/withdrawal")
def withdrawal(name: str) -> sessions.Session:
    site = current_site()
    hosted, _, token = site.hosted(name), _body(Section), _token()
    sessions.withdraw(site.database, hosted.study, token)
    return sessions.resume(site.database, hosted, token)


@blueprint.get("/bots")
def bots(name: str) -> dict[str, Any]:
    hosted = current_site().hosted(name)
    _require_bots_allowed()
    study = hosted.study
    return {
        "items": list(hosted.ranks),
        "cues": {cue.name: [level.name for level in cue.levels] for cue in study.shown_cues},
        "tie": study.tie is not None,
        "survey": [question.model_dump() for question in study.survey],
    }


@blueprint.get("/bots/plan")
def bots_plan(name: str) -> dict[str, Any]:
    """A bot cannot read, so it is told the items and the gold answers of its own plan."""
    site = current_site()
    digest = sessions.token_digest(site.hosted(name).study, _token())
    _require_bots_allowed()
    with site.database.reading() as connection:
        if (holder := sessions.require_holder(connection, digest)).run != "bot":
            raise RefusedError("unknown_token")
        return {"plan": [trial._asdict() for trial in sessions.stored_plan(connection, holder)]}


@blueprint.errorhandler(RefusedError)
def refusal(error: RefusedError) -> tuple[dict[str, object], int]:
    return error.reply, error.status


@blueprint.errorhandler(400)
@blueprint.errorhandler(413)
@blueprint.errorhandler(415)
def malformed(error: HTTPException) -> tuple[dict[str, Any], int]:
    return {"error": "malformed", "message": error.description}, error.code or 400


def _require_bots_allowed() -> None:
    if not current_site().allow_bots:
        raise RefusedError("bots_not_allowed")


def _require_within_limit() -> None:
    if not current_site().consent_limit.allows(request.remote_addr):
        raise RefusedError("too_many")


def _token(sent: Request = request) -> str:
    if match := _BEARER.fullmatch(sent.environ.get("HTTP_AUTHORIZATION", "")):
        return match[1]
    raise RefusedError("unknown_token")


def _body(form: type[Body], sent: Request = request) -> Body:
    _refuse_other_sites(sent)
    if sent.mimetype != "application/json":
        abort(415, "Send application/json.")
    sent.max_content_length = MAX_BODY_BYTES
    try:
        return form.model_validate_json(sent.get_data())
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"])) or "body"
        raise RefusedError("malformed", f"{key[:100]}: {problem['msg']}") from error


def _refuse_other_sites(sent: Request) -> None:
    # Where the browser says so itself, a proxy that rewrites Host does no harm.
    if fetched_from := sent.environ.get("HTTP_SEC_FETCH_SITE"):
        foreign = fetched_from != "same-origin"
    else:
        origin = sent.environ.get("HTTP_ORIGIN")
        foreign = origin is not None and origin.partition("://")[2] != sent.host
    if foreign:
        raise RefusedError("foreign")
