"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "credentials",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_credentials")),
    )
    op.create_table(
        "login_attempts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("attempted_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_login_attempts")),
    )
    op.create_table(
        "studies",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("definition", sa.JSON(), nullable=False),
        sa.Column("pictures", sa.JSON(), nullable=False),
        sa.Column("design_digest", sa.Text(), nullable=False),
        sa.Column("quotas", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.CheckConstraint("state IN ('open', 'paused', 'closed')", name=op.f("ck_studies_state")),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_studies")),
    )
    op.create_table(
        "participants",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("study", sa.Text(), nullable=False),
        sa.Column("pseudonym", sa.Text(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.Column("standing", sa.Text(), nullable=False),
        sa.Column("procedure", sa.Text(), nullable=True),
        sa.Column("arm", sa.Text(), nullable=True),
        sa.Column("language", sa.Text(), nullable=True),
        sa.Column("questions", sa.Integer(), nullable=False),
        sa.Column("answered", sa.Integer(), nullable=False),
        sa.Column("checks_left", sa.Integer(), nullable=False),
        sa.Column("failed_checks", sa.Integer(), nullable=False),
        sa.Column("consent_version", sa.Text(), nullable=False),
        sa.Column("consented_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("completed_at", sa.DateTime(timezone=True), nullable=True),
        sa.CheckConstraint(
            "(standing = 'withdrawn') = (arm IS NULL)", name=op.f("ck_participants_withdrawal")
        ),
        sa.CheckConstraint(
            "standing <> 'usable' OR (completed_at IS NOT NULL AND failed_checks = 0)",
            name=op.f("ck_participants_usable"),
        ),
        sa.CheckConstraint(
            "standing IN ('under_way', 'usable', 'failed', 'withdrawn')",
            name=op.f("ck_participants_standing"),
        ),
        sa.CheckConstraint(
            "answered BETWEEN 0 AND questions", name=op.f("ck_participants_answered")
        ),
        sa.CheckConstraint(
            "completed_at IS NULL OR answered = questions", name=op.f("ck_participants_completion")
        ),
        sa.ForeignKeyConstraint(["study"], ["studies.name"], name=op.f("fk_participants_studies")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_participants")),
        sa.UniqueConstraint("code", name=op.f("uq_participants_code")),
        sa.UniqueConstraint("pseudonym", name=op.f("uq_participants_pseudonym")),
    )
    op.create_index(
        op.f("ix_participants_study_simulated_standing_arm"),
        "participants",
        ["study", "simulated", "standing", "arm"],
        unique=False,
    )
    op.create_table(
        "reports",
        sa.Column("study", sa.Text(), nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("html", sa.Text(), nullable=True),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["study"], ["studies.name"], name=op.f("fk_reports_studies")),
        sa.PrimaryKeyConstraint("study", name=op.f("pk_reports")),
    )
    op.create_table(
        "tokens",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("participant", sa.Integer(), nullable=False),
        sa.Column("original", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["participant"],
            ["participants.id"],
            name=op.f("fk_tokens_participants"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_tokens")),
        sqlite_with_rowid=False,
    )
    op.create_index(op.f("ix_tokens_participant"), "tokens", ["participant"], unique=False)
    op.create_table(
        "trials",
        sa.Column("participant", sa.Integer(), nullable=False),
        sa.Column("trial", sa.Integer(), nullable=False),
        sa.Column("left_item", sa.Text(), nullable=False),
        sa.Column("right_item", sa.Text(), nullable=False),
        sa.Column("emphasized", sa.Text(), nullable=True),
        sa.Column("instructed", sa.Text(), nullable=True),
        sa.CheckConstraint("instructed IN ('left', 'right')", name=op.f("ck_trials_instructed")),
        sa.CheckConstraint(
            "emphasized IN (left_item, right_item)", name=op.f("ck_trials_emphasized")
        ),
        sa.CheckConstraint("left_item <> right_item", name=op.f("ck_trials_pair")),
        sa.CheckConstraint("trial >= 1", name=op.f("ck_trials_trial")),
        sa.ForeignKeyConstraint(
            ["participant"],
            ["participants.id"],
            name=op.f("fk_trials_participants"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("participant", "trial", name=op.f("pk_trials")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "workers",
        sa.Column("participant", sa.Integer(), nullable=False),
        sa.Column("study", sa.Text(), nullable=False),
        sa.Column("worker_id", sa.Text(), nullable=False),
        sa.Column("id_key", sa.Text(), nullable=False),
        sa.Column("parameters", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["participant"],
            ["participants.id"],
            name=op.f("fk_workers_participants"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(["study"], ["studies.name"], name=op.f("fk_workers_studies")),
        sa.PrimaryKeyConstraint("participant", name=op.f("pk_workers")),
        sa.UniqueConstraint("study", "id_key", name=op.f("uq_workers_study_id_key")),
    )
    op.create_table(
        "answers",
        sa.Column("participant", sa.Integer(), nullable=False),
        sa.Column("trial", sa.Integer(), nullable=False),
        sa.Column("side", sa.Text(), nullable=False),
        sa.Column("response_ms", sa.Double(), nullable=False),
        sa.Column("input_device", sa.Text(), nullable=True),
        sa.Column("lost_focus", sa.Boolean(), nullable=False),
        sa.Column("answered_at", sa.DateTime(timezone=True), nullable=False),
        sa.CheckConstraint(
            "input_device IN ('mouse', 'touch', 'pen', 'keyboard')",
            name=op.f("ck_answers_input_device"),
        ),
        sa.CheckConstraint("side IN ('left', 'right')", name=op.f("ck_answers_side")),
        sa.CheckConstraint("response_ms >= 0", name=op.f("ck_answers_response_ms")),
        sa.ForeignKeyConstraint(
            ["participant", "trial"],
            ["trials.participant", "trials.trial"],
            name=op.f("fk_answers_trials"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("participant", "trial", name=op.f("pk_answers")),
        sqlite_with_rowid=False,
    )
    _forbid_changing_answers()


def _forbid_changing_answers() -> None:
    if op.get_bind().dialect.name == "sqlite":
        action = "BEGIN SELECT RAISE(ABORT, 'answers are never changed'); END"
    else:
        op.execute(
            "CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql"
            " AS $$ BEGIN RAISE EXCEPTION 'answers are never changed'; END $$"
        )
        action = "EXECUTE FUNCTION refuse_change()"
    op.execute(f"CREATE TRIGGER answers_stand BEFORE UPDATE ON answers FOR EACH ROW {action}")
