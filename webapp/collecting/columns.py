"""The columns of one study's export: those that every export has, and those that it needs."""

from typing import NamedTuple

from sqlalchemy import Connection, exists, select

import analysis
from webapp.collecting.registry import stored_stimuli
from webapp.design.cues import EMPHASIS_CUE, Cue
from webapp.design.study import Study
from webapp.design.survey import CHOICES_SEPARATOR, SurveyQuestion
from webapp.storage.schema import answers, participants

SIDES = ("left", "right")


class Column(NamedTuple):
    name: str
    type: str
    meaning: str


def export_columns(connection: Connection, study: Study, trial_runs: bool) -> list[Column]:
    columns = [Column(one.name, one.type, one.meaning) for one in analysis.RESPONSE_COLUMNS]

    def add_pair(stem: str, kind: str, meaning: str) -> None:
        columns.extend(Column(f"{stem}_{side}", kind, meaning % side) for side in SIDES)

    stimuli = stored_stimuli(connection, study)
    if stimuli and stimuli["contexts"]:
        columns.append(Column("context", "text", "Id of what the pair was about."))
    for cue in cues_with_columns(study):
        add_pair(f"cue_{cue.name}", "text", "The cue's level on the %s; empty for none.")
    if cues_with_columns(study):
        add_pair("look", "text", "What the cues on the %s looked like.")
    if stimuli and stimuli["has_texts"]:
        add_pair("length", "integer", "Characters in the text on the %s, Markdown included.")
    if study.stimuli or study.layout == "stacked" or _any_stacked(connection, study):
        meaning = "side_by_side, or stacked: then left was on top, and right below it."
        columns.append(Column("layout", "text", meaning))
    columns += [_survey_column(question, study.languages[0]) for question in study.survey]
    if trial_runs:
        columns.append(Column("trial_run", "boolean", "true: these runs only tried the study out."))
    return columns


def cues_with_columns(study: Study) -> list[Cue]:
    return [cue for cue in study.shown_cues if cue.name != EMPHASIS_CUE]


def _any_stacked(connection: Connection, study: Study) -> bool:
    """A narrow screen stacks long labels, whatever the study's layout."""
    stacked = select(answers.c.trial).join(participants, participants.c.id == answers.c.participant)
    stacked = stacked.where(participants.c.study == study.name, answers.c.layout == "stacked")
    return connection.execute(select(exists(stacked))).scalar_one()


def _survey_column(question: SurveyQuestion, language: str) -> Column:
    sentences = [
        f'Asked {question.when} the pairs: "{question.text[language]}"',
        f"The answer is {question.describe_answers()}.",
        question.type == "choices" and f"Several are joined by {CHOICES_SEPARATOR}.",
        *(
            label and f"{end:g} is {label[language]}."
            for end, label in zip(
                question.bounds, (question.min_label, question.max_label), strict=True
            )
        ),
        *(
            f"{option.name} is {option.label[language]}."
            for option in question.options
            if option.name != option.label[language]
        ),
        "Empty if it was not answered.",
    ]
    kind = {"scale": "integer", "number": "number"}.get(question.type, "text")
    return Column(question.name, kind, " ".join(sentence for sentence in sentences if sentence))
