"""A study's overview: its progress, state, previews, export and report. No page reads answers."""

from typing import Any

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from webapp.collecting.codebook import codebook
from webapp.collecting.export import export_csv
from webapp.collecting.progress import study_progress
from webapp.collecting.registry import State, set_state
from webapp.design.study import Study
from webapp.hosting import current_site
from webapp.participant.page import render_page
from webapp.researcher import reports

# The report is one file with its styles and figures inside. It may run nothing and fetch nothing.
REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; "
    "frame-ancestors 'none'; sandbox allow-downloads"
)

blueprint = Blueprint("views", __name__)


@blueprint.get("/")
def studies() -> ResponseReturnValue:
    site = current_site()
    if len(site.studies) == 1:
        return _to_overview(next(iter(site.studies)))
    rows = [(one.study, study_progress(site.database, one.study)) for one in site.studies.values()]
    return render_template("researcher/studies.html", rows=rows)


@blueprint.get("/studies/<name>/")
def overview(name: str) -> str:
    return render_template("researcher/overview.html", **_live_figures(study_named(name)))


@blueprint.get("/studies/<name>/live")
def live(name: str) -> str:
    """The parts of the overview that change, for the page to fetch again and again."""
    return render_template("researcher/live.html", **_live_figures(study_named(name)))


@blueprint.post("/studies/<name>/<any(trial, open, paused, closed):state>")
def change_state(name: str, state: State) -> ResponseReturnValue:
    set_state(current_site().database, study_named(name).name, state)
    return _to_overview(name)


@blueprint.get("/studies/<name>/preview")
def preview(name: str) -> ResponseReturnValue:
    hosted = current_site().hosted(name)
    arms = {arm.name: arm for arm in hosted.study.arms}
    return render_page(hosted, arms.get(request.args.get("arm", "")) or abort(404))


@blueprint.get("/studies/<name>/responses.csv")
def responses(name: str) -> Response:
    trial_runs = "trial_runs" in request.args
    rows = export_csv(current_site().database, study_named(name).name, trial_runs=trial_runs)
    filename = f"{name}-{'trial-runs' if trial_runs else 'responses'}.csv"
    return download(Response(rows, mimetype="text/csv"), filename)


@blueprint.get("/studies/<name>/codebook.md")
def download_codebook(name: str) -> Response:
    text = codebook(current_site().database, study_named(name).name)
    return download(Response(text, mimetype="text/markdown"), f"{name}-codebook.md")


@blueprint.post("/studies/<name>/report")
def build_report(name: str) -> ResponseReturnValue:
    site = current_site()
    reports.start_building(site.database, name, site.hosted(name).folder)
    return _to_overview(name, "report")


@blueprint.get("/studies/<name>/report.html")
def report(name: str) -> ResponseReturnValue:
    html = reports.read_report(current_site().database, study_named(name).name)
    if html is None:
        return _to_overview(name, "report")
    response = Response(html, headers={"Content-Security-Policy": REPORT_POLICY})
    return download(response, f"{name}-report.html") if "download" in request.args else response


def study_named(name: str) -> Study:
    return current_site().hosted(name).study


def download(response: Response, filename: str) -> Response:
    response.headers.set("Content-Disposition", "attachment", filename=filename)
    return response


def _live_figures(study: Study) -> dict[str, Any]:
    database = current_site().database
    return {
        "study": study,
        "progress": study_progress(database, study),
        "trial_runs": study_progress(database, study, run="trial"),
        "bots": study_progress(database, study, run="bot"),
        "report": reports.report_status(database, study.name),
    }


def _to_overview(name: str, section: str | None = None) -> ResponseReturnValue:
    return redirect(url_for(".overview", name=name, _anchor=section), 303)
