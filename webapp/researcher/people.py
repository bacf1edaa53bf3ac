"""The participants' ledger, and the lists for paying them."""

import json
import math
import secrets

from flask import Blueprint, Response, abort, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

import analysis
from webapp.collecting.registry import mark_trial_run
from webapp.design.recruiters import MAX_ID_LENGTH
from webapp.design.study import Study
from webapp.hosting import current_site
from webapp.payments.ledger import ledger_csv, read_ledger, read_ledger_page
from webapp.payments.lists import draw_up_lists, last_lists, mark_paid, parse_amount
from webapp.researcher.views import download, study_named

PARTICIPANTS_PER_PAGE = 100
# Half of what a cookie can hold.
SEARCHES_BYTES = 2000

blueprint = Blueprint("people", __name__, url_prefix="/studies/<name>")


@blueprint.get("/participants")
def participants(name: str) -> str:
    study, key = study_named(name), request.args.get("search")
    search = dict(session.get("searches", [])).get(key, "")
    page = min(max(request.args.get("page", 1, type=int), 1), 10**6)
    entries, total = read_ledger_page(
        current_site().database, study, search, page, PARTICIPANTS_PER_PAGE
    )
    return render_template(
        "researcher/participants.html",
        study=study,
        entries=entries,
        total=total,
        search=search,
        key=key if search else None,
        page=page,
        pages=math.ceil(total / PARTICIPANTS_PER_PAGE),
    )


@blueprint.post("/participants")
def search(name: str) -> ResponseReturnValue:
    """Lead to a page that Back can return to, with no worker id in its address or in any log."""
    key, text = secrets.token_hex(3), request.form.get("search", "").strip()[:MAX_ID_LENGTH]
    searches = [*session.get("searches", []), [key, text]]
    while len(json.dumps(searches)) > SEARCHES_BYTES and len(searches) > 1:
        del searches[0]
    session["searches"] = searches
    return redirect(url_for(".participants", name=study_named(name).name, search=key), 303)


@blueprint.post("/participants/runs")
def mark_run(name: str) -> ResponseReturnValue:
    """The button that was pressed is named for the kind of run, and its value is whose."""
    study_named(name)
    run = "trial" if "trial" in request.form else "real"
    participant = request.form[run]
    mark_trial_run(current_site().database, [participant], trial_run=run == "trial")
    key, page = request.args.get("search"), request.args.get("page")
    back = url_for(".participants", name=name, search=key, page=page, _anchor=participant)
    return redirect(back, 303)


@blueprint.get("/payments")
def payments(name: str) -> str:
    return _payments_page(study_named(name))


@blueprint.post("/payments")
def draw_up(name: str) -> ResponseReturnValue:
    study, bonus = study_named(name), request.form.get("bonus", "").strip()
    try:
        draw_up_lists(current_site().database, study, parse_amount(bonus) if bonus else None)
    except analysis.InputError as error:
        return _payments_page(study, problem=str(error), bonus=bonus), 400
    return redirect(url_for(".payments", name=name, drawn=1), 303)


@blueprint.post("/payments/paid")
def record_payment(name: str) -> ResponseReturnValue:
    study, database = study_named(name), current_site().database
    lists = last_lists(database, study)
    listed_at = lists.listed_at
    if listed_at and request.form.get("listed_at") != listed_at.isoformat():
        problem = "Other lists have been drawn up since, so nothing was marked. Check these first."
        return _payments_page(study, problem=problem), 409
    if listed_at:  # otherwise this is the second half of a double click
        mark_paid(database, lists)
    return redirect(url_for(".payments", name=name), 303)


@blueprint.get("/payments/<filename>")
def payment_list(name: str, filename: str) -> Response:
    study, database = study_named(name), current_site().database
    if filename == "ledger.csv":
        content = ledger_csv(study, read_ledger(database, study))
    else:
        content = last_lists(database, study).files.get(filename) or abort(404)
    return download(Response(content, mimetype="text/plain"), f"{name}-{filename}")


def _payments_page(study: Study, **form: str) -> str:
    lists = last_lists(current_site().database, study)
    payable = [entry for entry in lists.ledger if entry.payment == "approve"]
    paid = sum(entry.paid_at is not None for entry in payable)
    return render_template(
        "researcher/payments.html",
        study=study,
        lists=lists,
        paid=paid,
        owed=len(payable) - paid,
        **form,
    )
