"""A study's report, with what the analysis cannot learn from the export alone."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import func, select

import analysis
from webapp.collecting.export import write_export
from webapp.collecting.registry import stored_study
from webapp.design.study import Study
from webapp.storage.database import Database
from webapp.storage.schema import participants


def write_study_report(
    database: Database, study_name: str | None, path: Path, folder: Path | None = None
) -> None:
    """`folder` holds the study file, and so its pictures."""
    study = stored_study(database, study_name)
    flow = _flow(database, study)
    if flow["consented"] == flow["withdrew"] + flow["left before answering"]:
        raise analysis.InputError("Nobody has answered yet.")
    with TemporaryDirectory() as scratch:
        table = Path(scratch, f"{study.name}-responses.csv")
        write_export(database, study.name, table)
        try:
            analysis.write_report(
                analysis.read_responses(table),
                path,
                labels={item.id: item.label[study.languages[0]] for item in study.items},
                pictures={i.id: folder / i.picture for i in study.items if folder and i.picture},
                flow=flow,
                questionnaire=[question.name for question in study.survey],
            )
        except analysis.InputError as error:
            raise analysis.InputError(str(error).replace(scratch + os.sep, "")) from error


def _flow(database: Database, study: Study) -> dict[str, int]:
    """Those who are not in the export. As in the analysis, bots count only if nobody else does."""
    who = participants.c
    counts = select(
        func.count(),
        func.count().filter(who.progress == "withdrawn"),
        func.count().filter(who.answered == 0),
    ).where(who.study == study.name)
    with database.reading() as connection:
        for run in ("real", "bot"):
            consented, withdrew, silent = connection.execute(counts.where(who.run == run)).one()
            if consented > withdrew + silent:
                break
    return {"consented": consented, "withdrew": withdrew, "left before answering": silent}
