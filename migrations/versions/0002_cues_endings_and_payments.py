"""Cues, contexts and questionnaires; progress apart from attention; endings and payments."""

import json
import re
from typing import Any
from urllib.parse import quote

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

# SQLite alters a table by copying it, and would give the copy a row id.
_WITHOUT_ROWID: dict[str, Any] = {"table_kwargs": {"sqlite_with_rowid": False}}
_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.drop_table("login_attempts")
    op.add_column("reports", sa.Column("built_at", _TIME))
    op.execute("UPDATE reports SET built_at = started_at WHERE html IS NOT NULL")
    _alter_studies()
    _alter_participants()
    _alter_trials()
    _alter_answers()
    _create_tables()
    _forbid_changing("survey_answers")


def _alter_studies() -> None:
    with op.batch_alter_table("studies") as table:
        table.add_column(sa.Column("stimuli", sa.JSON()))
        table.drop_constraint(op.f("ck_studies_state"))
        table.create_check_constraint("state", "state IN ('trial', 'open', 'paused', 'closed')")


def _alter_participants() -> None:
    for name in ("run", "progress", "outcome", "given_code", "redirect"):
        op.add_column("participants", sa.Column(name, sa.Text()))
    op.add_column("participants", sa.Column("hand", sa.Integer()))
    op.add_column("participants", sa.Column("started", sa.Boolean()))
    op.execute(
        "UPDATE participants SET started = (answered > 0),"
        " run = CASE WHEN simulated THEN 'bot' ELSE 'real' END,"
        " progress = CASE WHEN standing = 'withdrawn' THEN 'withdrawn'"
        " WHEN completed_at IS NULL THEN 'unfinished' ELSE 'finished' END"
    )
    _store_endings()
    op.drop_index("ix_participants_study_simulated_standing_arm")
    with op.batch_alter_table("participants") as table:
        for name in ("standing", "usable", "withdrawal"):
            table.drop_constraint(op.f(f"ck_participants_{name}"))
        table.drop_column("standing")
        table.drop_column("simulated")
        for name in ("run", "progress", "started"):
            table.alter_column(name, nullable=False)
        for name, rule in {
            "run": "run IN ('real', 'trial', 'bot')",
            "progress": "progress IN ('unfinished', 'finished', 'withdrawn')",
            "outcome": "outcome IN ('completed', 'failed_checks')",
            "finish": "(progress = 'unfinished') = (completed_at IS NULL)",
            "ending": "(progress = 'unfinished') = (outcome IS NULL)",
            "withdrawal": "(progress = 'withdrawn') = (arm IS NULL)",
        }.items():
            table.create_check_constraint(name, rule)
    columns = ["study", "run", "progress", "failed_checks", "arm", "hand"]
    op.create_index(op.f(f"ix_participants_{'_'.join(columns)}"), "participants", columns)


def _store_endings() -> None:
    """Revision 0001 worked each ending out anew, from the recruiter that was served last."""
    connection = op.get_bind()
    definitions = sa.text("SELECT name, definition FROM studies").columns(definition=sa.JSON())
    recruiters = {name: study["recruiter"] for name, study in connection.execute(definitions)}
    finished = sa.text(
        "SELECT id, participants.study, code, failed_checks, worker_id, parameters"
        " FROM participants LEFT JOIN workers ON participant = id WHERE completed_at IS NOT NULL"
    ).columns(parameters=sa.JSON())
    if endings := [_ending(row, recruiters[row.study]) for row in connection.execute(finished)]:
        assignments = "outcome = :outcome, given_code = :code, redirect = :redirect"
        connection.execute(
            sa.text(f"UPDATE participants SET {assignments} WHERE id = :id"), endings
        )


def _ending(row: sa.Row[Any], recruiter: dict[str, Any]) -> dict[str, Any]:
    rejected = recruiter["failed_checks"] and row.failed_checks >= recruiter["reject_after"]
    outcome = "failed_checks" if rejected else "completed"
    code, redirect = recruiter[outcome]["code"], recruiter[outcome]["redirect"]
    if code is None and (redirect is None or "{code}" in redirect):
        code = row.code
    values = {**(row.parameters or {}), "worker_id": row.worker_id, "code": code}
    redirect = redirect and re.sub(
        r"\{([^{}]*)\}", lambda match: quote(values.get(match[1]) or "", safe=""), redirect
    )
    return {"id": row.id, "outcome": outcome, "code": code, "redirect": redirect}


def _alter_trials() -> None:
    for name in ("kind", "context", "expected"):
        op.add_column("trials", sa.Column(name, sa.Text()))
    op.add_column("trials", sa.Column("cues", sa.JSON()))
    op.add_column("trials", sa.Column("left_length", sa.Integer()))
    op.add_column("trials", sa.Column("right_length", sa.Integer()))
    cast = "" if op.get_bind().dialect.name == "sqlite" else "::json"
    left, right = (json.dumps({"bandwagon": both}) for both in (["badge", None], [None, "badge"]))
    op.get_bind().exec_driver_sql(
        "UPDATE trials SET expected = instructed,"
        " kind = CASE WHEN instructed IS NULL THEN 'comparison' ELSE 'attention' END,"
        f" cues = CASE emphasized WHEN left_item THEN '{left}' WHEN right_item THEN '{right}' END"
        + cast
    )
    with op.batch_alter_table("trials", **_WITHOUT_ROWID) as table:
        for name in ("emphasized", "instructed"):
            table.drop_constraint(op.f(f"ck_trials_{name}"))
            table.drop_column(name)
        table.alter_column("kind", nullable=False)
        for name, rule in {
            "kind": "kind IN ('comparison', 'attention', 'gold', 'practice')",
            "expected": "expected IN ('left', 'right')",
            "checks": "(kind IN ('attention', 'gold')) = (expected IS NOT NULL)",
        }.items():
            table.create_check_constraint(name, rule)


def _alter_answers() -> None:
    with op.batch_alter_table("answers", **_WITHOUT_ROWID) as table:
        table.add_column(sa.Column("layout", sa.Text()))
        table.drop_constraint(op.f("ck_answers_side"))
        table.create_check_constraint("side", "side IN ('left', 'right', 'tie')")
        table.create_check_constraint("layout", "layout IN ('side_by_side', 'stacked')")
    if op.get_bind().dialect.name == "sqlite":  # the trigger went with the old table
        _forbid_changing("answers")


def _create_tables() -> None:
    def participant() -> sa.Column[int]:
        owner = sa.ForeignKey("participants.id", ondelete="CASCADE")
        return sa.Column("participant", sa.Integer(), owner, primary_key=True)

    op.create_table(
        "survey_answers",
        participant(),
        sa.Column("part", sa.Text(), primary_key=True),
        sa.Column("answers", sa.JSON(), nullable=False),
        sa.Column("answered_at", _TIME, nullable=False),
        sa.CheckConstraint("part IN ('before', 'after')", name="part"),
    )
    op.create_table(
        "listings",
        participant(),
        sa.Column("action", sa.Text(), primary_key=True),
        sa.Column("amount", sa.Text()),
        sa.Column("listed_at", _TIME, nullable=False),
        sa.Column("settled_at", _TIME),
        sa.CheckConstraint("action IN ('approve', 'bonus', 'reject', 'return')", name="action"),
        sa.CheckConstraint("(action = 'bonus') = (amount IS NOT NULL)", name="amount"),
    )


def _forbid_changing(table: str) -> None:
    if op.get_bind().dialect.name == "sqlite":
        action = "BEGIN SELECT RAISE(ABORT, 'answers are never changed'); END"
    else:
        action = "EXECUTE FUNCTION refuse_change()"
    op.execute(f"CREATE TRIGGER {table}_stand BEFORE UPDATE ON {table} FOR EACH ROW {action}")
