"""Storing a part of the questionnaire: in its turn, once, and durably."""

from datetime import UTC, datetime

from pydantic import Field
from sqlalchemy import insert

from webapp.collecting.answers import Receipt, receipt_of
from webapp.collecting.places import let_start
from webapp.collecting.refusal import RefusedError
from webapp.collecting.sessions import finish, require_holder, survey_left, token_digest
from webapp.design.fields import Section
from webapp.design.study import Study
from webapp.design.survey import Value, When, accept_answers
from webapp.storage.database import Database
from webapp.storage.schema import survey_answers


class SurveyPart(Section):
    when: When
    answers: dict[str, Value | None] = Field(max_length=100)


def store_survey(database: Database, study: Study, token: str, part: SurveyPart) -> Receipt:
    if not (questions := study.survey_of(part.when)):
        raise RefusedError("malformed", f"The study asks nothing {part.when} the pairs.")
    try:
        values = accept_answers(questions, part.answers)
    except ValueError as error:
        raise RefusedError("malformed", str(error)) from error
    digest = token_digest(study, token)
    with database.writing() as connection:
        holder = require_holder(connection, digest, lock=True)
        # A repeat is passed over, so the first answers stand.
        if part.when in survey_left(connection, study, holder):
            if part.when == "after" and holder.answered < holder.questions:
                raise RefusedError("out_of_order")
            if not holder.started:
                let_start(connection, study, holder)
            row = {"participant": holder.id, "part": part.when, "answers": values}
            connection.execute(insert(survey_answers), {**row, "answered_at": datetime.now(UTC)})
            if part.when == "after":
                finish(connection, study, digest)
        return receipt_of(require_holder(connection, digest))
