"""The response table as CSV, streamed from one snapshot."""

import codecs
import json
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, Text, bindparam, case, cast, func, select

import analysis
from webapp.collecting.codebook import codebook
from webapp.collecting.columns import SIDES, cues_with_columns, export_columns
from webapp.collecting.registry import stored_stimuli, stored_study
from webapp.design.questions import emphasized_side
from webapp.design.study import Study
from webapp.design.survey import CHOICES_SEPARATOR, Value
from webapp.storage.database import Database
from webapp.storage.files import replacing
from webapp.storage.schema import answers, participants, survey_answers, trials

ROWS_PER_CHUNK = 2000

_WHO = participants.c
_NEXT_PARTICIPANTS = (
    select(
        _WHO.id,
        _WHO.pseudonym,
        _WHO.procedure,
        _WHO.arm,
        _WHO.run,
        _WHO.completed_at.is_not(None).label("completed"),
        case((_WHO.failed_checks > 0, False), (_WHO.checks_left == 0, True)).label("passed"),
    )
    # Not as a bare column, which would tempt SQLite to sort the whole study for each chunk.
    .where(_WHO.id > bindparam("after"), _WHO.study.concat("") == bindparam("study"))
    .where((_WHO.run == "trial") == bindparam("trial_runs"))
    .order_by(_WHO.id)
    .limit(bindparam("count"))
)
_SURVEYS = select(survey_answers.c.participant, survey_answers.c.answers).where(
    survey_answers.c.participant.in_(bindparam("ids", expanding=True))
)
_FLAGS = {True: "true", False: "false", None: ""}
Cells = dict[str, Iterable[str]]


def export_csv(
    database: Database, study_name: str | None, trial_runs: bool = False
) -> Iterator[bytes]:
    """Trial runs are left out, so that no program analyses them. `trial_runs` gives them alone."""
    study = stored_study(database, study_name)
    page = {"study": study.name, "after": 0, "trial_runs": trial_runs}
    page["count"] = max(1, ROWS_PER_CHUNK // study.plan_length)
    with database.reading() as connection:
        names = [column.name for column in export_columns(connection, study, trial_runs)]
        # Excel needs the mark to read UTF-8; other programs are spared it where it changes nothing.
        mark = b"" if _stays_ascii(connection, study) else codecs.BOM_UTF8
        yield mark + ",".join(names).encode() + b"\n"

        if not database.is_sqlite:
            # Both tables are then read once, in the order of their keys. Left to itself, and with
            # no statistics yet on a new study, PostgreSQL reads every answer for each chunk.
            connection.exec_driver_sql("SET LOCAL enable_sort = 0; SET LOCAL enable_nestloop = 0")
        query = _answers_of_some(database, study, names)
        while people := connection.execute(_NEXT_PARTICIPANTS, page).all():
            started = time.monotonic()
            ids = [person.id for person in people]
            some = {"ids": ids, "first": ids[0], "last": ids[-1]}
            with connection.execute(query, some) as result:
                # The driver's own tuples need no conversion, which would take a tenth of the time.
                fields, rows = result.keys(), result.cursor.fetchall()
            if rows:
                stored = dict(zip(fields, zip(*rows, strict=True), strict=True))
                cells = _answer_cells(study, stored)
                for name, by_id in _person_cells(connection, study, people).items():
                    cells[name] = map(by_id.__getitem__, stored["participant"])
                lines = map(",".join, zip(*(cells[name] for name in names), strict=True))
                chunk = "\n".join(lines).encode() + b"\n"
                database.give_way(started)
                yield chunk
            page["after"] = ids[-1]


def write_export(
    database: Database, study_name: str | None, path: Path, trial_runs: bool = False
) -> list[Path]:
    """Write the response table, and its codebook beside it. Returns the files written."""
    with replacing(path, database) as unfinished, unfinished.open("wb") as file:
        file.writelines(export_csv(database, study_name, trial_runs))
    if not path.is_file():
        return [path]
    beside = path.with_name(f"{path.stem}.codebook.md")
    with replacing(beside, database) as unfinished:
        unfinished.write_text(codebook(database, study_name, trial_runs), encoding="utf-8")
    return [path, beside]


def _stays_ascii(connection: Connection, study: Study) -> bool:
    texts = [item.id for item in study.items] + [arm.name + arm.procedure for arm in study.arms]
    texts += [option.name for question in study.survey for option in question.options]
    if cues_with_columns(study):
        levels = [level for cue in study.shown_cues for level in cue.levels]
        texts += [level.name + level.describe(study.languages[0]) for level in levels]
    stimuli = stored_stimuli(connection, study)
    typed = any(question.type == "text" for question in study.survey)
    return "".join(texts).isascii() and not typed and (stimuli is None or stimuli["ascii"])


def _answers_of_some(database: Database, study: Study, names: Sequence[str]) -> Select[Any]:
    """The database spells times and flags, in a fraction of the time that Python would take."""
    stored_at = answers.c.answered_at
    if database.is_sqlite:  # which stores 2020-01-31 09:00:00.000000, in UTC
        moment = func.replace(func.substr(stored_at, 1, 23), " ", "T").concat("Z")
    else:  # whose snapshots are read in UTC
        moment = func.to_char(stored_at, 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')
    items = {"left": trials.c.left_item, "right": trials.c.right_item}
    columns: dict[str, ColumnElement[Any]] = {
        **{
            name: answers.c[name]
            for name in ("participant", "trial", "response_ms", "input_device")
        },
        **items,
        "kind": trials.c.kind,
        "chosen": case(items, value=answers.c.side),
        "answered_at": moment,
        "lost_focus": case((answers.c.lost_focus, "true"), else_="false"),
        "context": trials.c.context,
        "length_left": trials.c.left_length,
        "length_right": trials.c.right_length,
        "layout": func.coalesce(answers.c.layout, study.layout),
    }
    wanted = [column.label(name) for name, column in columns.items() if name in names]
    return (
        # As text, since few values recur and each need be parsed only once.
        select(*wanted, cast(trials.c.cues, Text).label("cues"))
        .join_from(answers, trials)
        .where(answers.c.participant.in_(bindparam("ids", expanding=True)))
        # Implied, but it shows PostgreSQL that it need not read all of this table.
        .where(trials.c.participant.between(bindparam("first"), bindparam("last")))
        .order_by(answers.c.participant, answers.c.trial)
    )


def _answer_cells(study: Study, stored: dict[str, tuple[Any, ...]]) -> Cells:
    """Each column's cells. Whole columns at a time keep the work per row out of Python."""
    spell = cache(_cell)
    cells: Cells = {name: map(spell, values) for name, values in stored.items()}
    cells |= {name: stored[name] for name in ("kind", "answered_at", "lost_focus")}
    cells["response_ms"] = [f"{value:.1f}" for value in stored["response_ms"]]
    cells["tie"] = ["true" if chosen is None else "false" for chosen in stored["chosen"]]

    shown = {text: json.loads(text or "{}") for text in set(stored["cues"])}
    sides = {text: emphasized_side(levels) for text, levels in shown.items()}
    cells["emphasized"] = [
        "" if side is None else spell(right if side else left)
        for side, left, right in zip(
            map(sides.get, stored["cues"]), stored["left"], stored["right"], strict=True
        )
    ]
    for name, describe in _cue_columns(study):
        by_text = {text: spell(describe(levels)) for text, levels in shown.items()}
        cells[name] = map(by_text.__getitem__, stored["cues"])
    return cells


def _cue_columns(study: Study) -> Iterator[tuple[str, Callable[[Any], str | None]]]:
    """Each column's name, and what it says of a question that shows some levels."""

    def level(cue: str, side: int, shown: dict[str, Any]) -> str | None:
        return shown[cue][side] if cue in shown else None

    def look(side: int, shown: dict[str, Any]) -> str:
        return " / ".join(
            one.describe(study.languages[0])
            for cue in study.shown_cues
            for one in cue.levels
            if one.name == level(cue.name, side, shown)
        )

    for side, word in enumerate(SIDES):
        yield f"look_{word}", partial(look, side)
        for cue in cues_with_columns(study):
            yield f"cue_{cue.name}_{word}", partial(level, cue.name, side)


def _person_cells(
    connection: Connection, study: Study, people: Sequence[Any]
) -> dict[str, dict[int, str]]:
    """The columns that are the same on each of a participant's rows, by participant."""
    cells = {
        "participant": {one.id: one.pseudonym for one in people},
        "procedure": {one.id: _cell(one.procedure) for one in people},
        "arm": {one.id: _cell(one.arm) for one in people},
        "completed": {one.id: _FLAGS[one.completed] for one in people},
        "passed_attention": {one.id: _FLAGS[one.passed] for one in people},
        "simulated": {one.id: _FLAGS[one.run == "bot"] for one in people},
        "trial_run": {one.id: _FLAGS[one.run == "trial"] for one in people},
    }
    if study.survey:
        cells |= {question.name: defaultdict(str) for question in study.survey}
        for participant, given in connection.execute(_SURVEYS, {"ids": [one.id for one in people]}):
            for name, value in given.items():
                cells[name][participant] = _cell(value)
    return cells


def _cell(value: Value | None) -> str:
    if isinstance(value, int | float):
        return str(value)
    cell = analysis.escape_cell(
        CHOICES_SEPARATOR.join(value) if isinstance(value, list) else value or ""
    )
    # Semicolons too, or a spreadsheet that splits on them would start a new cell there.
    return '"' + cell.replace('"', '""') + '"' if re.search(r'[",;]', cell) else cell
