"""The participant's page, which holds everything but the plan and the stimuli."""

import math
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug import Response
from werkzeug.datastructures import LanguageAccept

from webapp.assets import STATIC_FOLDER
from webapp.collecting.places import availability
from webapp.collecting.sessions import preview_session
from webapp.design.loading import HostedStudy
from webapp.design.pictures import aspect_ratio
from webapp.design.prose import render_prose
from webapp.design.study import Arm, Study
from webapp.design.survey import MAX_TEXT_LENGTH, SurveyQuestion
from webapp.hosting import current_site
from webapp.storage.database import UNAVAILABLE
from webapp.translations import interface_text

# A longer label is set as running text.
LONG_LABEL = 60
PICTURES_MEASURED = 200

blueprint = Blueprint("page", __name__)

_MODULES = sorted({file.stem for file in STATIC_FOLDER.glob("participant/*.js")} - {"start"})


@blueprint.get("/")
def only_study() -> Response:
    studies = current_site().studies
    if len(studies) > 1:
        abort(404, "Please use the link that you were given for your study.")
    query = urlencode(list(request.args.items(multi=True)))
    return redirect(url_for(".study", name=next(iter(studies))) + (query and f"?{query}"))


@blueprint.get("/s/<name>/")
def study(name: str) -> tuple[str, int]:
    return render_page(current_site().hosted(name))


def render_page(hosted: HostedStudy, preview: Arm | None = None) -> tuple[str, int]:
    """The page in the visitor's language. A preview carries its own plan and stores nothing."""
    study, recruiter = hosted.study, hosted.study.recruiter
    language = _language(study)
    text = interface_text(language)
    entry = recruiter.read_entry(request.args)
    state = "open" if preview else _state(study)
    fault = recruiter.link_fault(request.args.items(multi=True))
    if fault == "placeholder" and state == "trial":
        fault = None  # the researcher has opened the link as it was printed
    surveys = {when: part for when in ("before", "after") if (part := study.survey_of(when))}
    config = {
        "api": url_for("page.study", name=study.name),
        "language": language,
        "consent_version": study.consent_version(language),
        "state": state,
        "entry": entry,
        "link_fault": fault,
        "identified": recruiter.id_parameter in entry,
        "ask_worker_id": recruiter.needs_id and recruiter.id_parameter not in entry,
        "declined": recruiter.fill("declined", entry),
        "turned_away": recruiter.fill("turned_away", entry),
        "ask_to_return": recruiter.preset == "prolific",
        "surveys": list(surveys),
        "preview": preview and preview_session(hosted, preview, language),
        **_display(hosted, language),
    }
    link = entry | ({"arm": preview.name} if preview else {})
    page = render_template(
        "participant.html",
        language=language,
        text=text,
        languages=[
            {"code": code, "url": "?" + urlencode(link | {"lang": code})}
            for code in study.languages
        ],
        modules=_MODULES,
        preview_arm=preview and preview.name,
        title=study.title[language],
        question=study.question[language],
        consent=render_prose(study.consent[language]),
        instructions=render_prose(study.instructions[language]),
        debrief=render_prose(study.debrief[language]),
        surveys=surveys,
        number_rule=partial(_number_rule, text),
        longest_text=MAX_TEXT_LENGTH,
        config=config,
    )
    return page, 400 if fault else 200


def _display(hosted: HostedStudy, language: str) -> dict[str, Any]:
    """What the layout follows from. It is the same in every arm, and names no item."""
    study = hosted.study
    labels = (item.label[language] for item in study.items if study.captions or not item.picture)
    return {
        "layout": study.layout,
        "captions": study.captions,
        "tie": study.tie and study.tie[language],
        "confirms": study.confirms,
        "long_labels": any(len(label) > LONG_LABEL for label in labels),
        "aspect_ratios": _aspect_ratios(tuple(hosted.picture_files.values())),
        "cues": {
            cue.name: {
                level.name: {
                    "label": level.label and level.label[language],
                    "line": level.line and level.line[language],
                    "scale": level.scale,
                    "preselected": level.preselected,
                }
                for level in cue.levels
            }
            for cue in study.shown_cues
        },
        "smaller_scale": _smaller_scale(study),
    }


def _smaller_scale(study: Study) -> float:
    """How large the smaller option of a pair can be: above 1 only if cues enlarge both."""
    bounds = []
    for cue in study.shown_cues:
        scales = {None: 1.0} | {level.name: level.scale for level in cue.levels}
        placements = [arm.cues[cue.name] for arm in study.arms if cue.name in arm.cues]
        pairs = [pair for placement in placements for pair in placement.pairings(cue)]
        bounds.append(max(1.0, *(min(scales[one], scales[other]) for one, other in pairs)))
    return math.prod(bounds)


@cache
def _aspect_ratios(pictures: tuple[Path, ...]) -> tuple[float, float] | None:
    """Of the tallest and the widest picture. The page copes with one that the sample missed."""
    ratios = []
    for picture in pictures[:: 1 + len(pictures) // PICTURES_MEASURED]:
        try:
            ratios.append(aspect_ratio(picture))
        except (OSError, SyntaxError):
            continue  # the question that needs it says that it is missing
    return (min(ratios), max(ratios)) if ratios else None


def _number_rule(text: dict[str, str], question: SurveyQuestion) -> str:
    sentences = [text["whole_number" if question.whole else "number"]]
    for key, bound in zip(("at_least", "at_most"), question.bounds, strict=True):
        if bound is not None:
            sentences.append(text[key].format(number=f"{bound:.15g}"))
    return " ".join(sentences)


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
