"""The response table as CSV, streamed from one snapshot, and its codebook."""

import codecs
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import Executable, bindparam, case, func, select

import analysis
from webapp.collecting.registry import stored_study
from webapp.design.study import Study
from webapp.storage.database import Database
from webapp.storage.files import replacing
from webapp.storage.schema import answers, participants, trials

ROWS_PER_CHUNK = 2000

_WHO = participants.c
_NEXT_PARTICIPANTS = (
    select(
        _WHO.id,
        _WHO.pseudonym,
        _WHO.procedure,
        _WHO.arm,
        _WHO.simulated,
        _WHO.completed_at.is_not(None).label("completed"),
        case((_WHO.failed_checks > 0, False), (_WHO.checks_left == 0, True)).label("passed"),
    )
    # Not as a bare column, which would tempt SQLite to sort the whole study for each chunk.
    .where(_WHO.id > bindparam("after"), _WHO.study.concat("") == bindparam("study"))
    .order_by(_WHO.id)
    .limit(bindparam("count"))
)
_FLAGS = {True: "true", False: "false", None: ""}


def export_csv(database: Database, study_name: str | None) -> Iterator[bytes]:
    study = stored_study(database, study_name)
    names = [item.id for item in study.items] + [arm.name + arm.procedure for arm in study.arms]
    # Excel needs the mark to read UTF-8; other programs are spared it where it changes nothing.
    mark = b"" if "".join(names).isascii() else codecs.BOM_UTF8
    yield mark + ",".join(column.name for column in analysis.RESPONSE_COLUMNS).encode() + b"\n"

    page = {"study": study.name, "after": 0, "count": ROWS_PER_CHUNK // study.questions}
    query = _answers_of_some(database)
    with database.reading() as connection:
        while people := connection.execute(_NEXT_PARTICIPANTS, page).all():
            started = time.monotonic()
            ids = [person.id for person in people]
            some = {"ids": ids, "first": ids[0], "last": ids[-1]}
            if rows := connection.execute(query, some).all():
                cells = _cells(people, rows)
                columns = (cells[column.name] for column in analysis.RESPONSE_COLUMNS)
                chunk = "\n".join(map(",".join, zip(*columns, strict=True))).encode() + b"\n"
                database.give_way(started)
                yield chunk
            page["after"] = ids[-1]


def _answers_of_some(database: Database) -> Executable:
    """The database spells times and flags, in a fraction of the time that Python would take."""
    if database.is_sqlite:  # which stores 2020-01-31 09:00:00.000000, in UTC
        moment = func.replace(func.substr(answers.c.answered_at, 1, 23), " ", "T").concat("Z")
    else:  # whose connections are set to UTC
        moment = func.to_char(answers.c.answered_at, 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')
    return (
        select(
            answers.c.participant,
            answers.c.trial,
            case((trials.c.instructed.is_(None), "comparison"), else_="attention"),
            trials.c.left_item,
            trials.c.right_item,
            trials.c.emphasized,
            case((answers.c.side == "left", trials.c.left_item), else_=trials.c.right_item),
            answers.c.response_ms,
            moment,
            answers.c.input_device,
            case((answers.c.lost_focus, "true"), else_="false"),
        )
        .join_from(answers, trials)
        .where(answers.c.participant.in_(bindparam("ids", expanding=True)))
        # Implied, but it shows PostgreSQL that it need not read all of this table.
        .where(trials.c.participant.between(bindparam("first"), bindparam("last")))
        .order_by(answers.c.participant, answers.c.trial)
    )


def _cells(people: Sequence[Any], rows: Sequence[Any]) -> dict[str, Iterable[str]]:
    """Each column's cells. Whole columns at a time keep the work per row out of Python."""
    owner, trial, kind, left, right, badge, chosen, ms, at, device, lost_focus = zip(
        *rows, strict=True
    )
    text = cache(_text_cell)

    def of_owner(values: Iterable[str]) -> Iterable[str]:
        by_id = dict(zip((person.id for person in people), values, strict=True))
        return map(by_id.__getitem__, owner)

    return {
        "participant": of_owner(person.pseudonym for person in people),
        "procedure": of_owner(text(person.procedure) for person in people),
        "arm": of_owner(text(person.arm) for person in people),
        "trial": map(str, trial),
        "kind": kind,
        "left": map(text, left),
        "right": map(text, right),
        "emphasized": map(text, badge),
        "chosen": map(text, chosen),
        "tie": ["false"] * len(rows),
        "response_ms": [f"{value:.1f}" for value in ms],
        "answered_at": at,
        "completed": of_owner(_FLAGS[person.completed] for person in people),
        "passed_attention": of_owner(_FLAGS[person.passed] for person in people),
        "simulated": of_owner(_FLAGS[person.simulated] for person in people),
        "input_device": map(text, device),
        "lost_focus": lost_focus,
    }


def _text_cell(value: str | None) -> str:
    cell = analysis.escape_cell(value or "")
    # Semicolons too, or a spreadsheet that splits on them would start a new cell there.
    return '"' + cell.replace('"', '""') + '"' if re.search(r'[",;]', cell) else cell


def codebook(study: Study) -> str:
    """What the columns, arms and items of an export mean, in Markdown."""
    language = study.languages[0]
    columns = [(column.name, column.type, column.meaning) for column in analysis.RESPONSE_COLUMNS]
    arms = [
        (arm.procedure, arm.name, arm.sides, arm.badge, arm.unbadged_share) for arm in study.arms
    ]
    items = [(rank, item.id, item.label[language]) for rank, item in enumerate(study.items, 1)]
    sections = [
        f"# Codebook of the study {study.name}",
        "One row per answered question. Everyone is included, with flags, except those who "
        f"withdrew. Each participant is asked {study.questions} questions, of which "
        f"{len(study.attention_checks)} are attention checks. An id that a spreadsheet would run "
        "or respell has an apostrophe before it.",
        "## Columns",
        _table(("Column", "Type", "Meaning"), columns),
        "## Arms",
        _table(("Procedure", "Arm", "Sides", "Badge", "Share with no badge"), arms),
        "## Items, in reference order",
        _table(("Rank", "Id", "Label"), items),
    ]
    return "\n\n".join(sections) + "\n"


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object) -> str:
        return re.sub(r"[\\|<\[`*]", r"\\\g<0>", " ".join(str(value).split()))

    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)


def write_export(database: Database, study_name: str | None, path: Path) -> list[Path]:
    """Write the response table, and its codebook beside it. Returns the files written."""
    study = stored_study(database, study_name)
    with replacing(path, database) as partial, partial.open("wb") as file:
        file.writelines(export_csv(database, study.name))
    if not path.is_file():
        return [path]
    beside = path.with_name(f"{path.stem}.codebook.md")
    beside.write_text(codebook(study), encoding="utf-8")
    return [path, beside]
