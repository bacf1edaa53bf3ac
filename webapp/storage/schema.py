"""The tables. Whatever rule a constraint can hold, a constraint holds."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    Boolean,
    CheckConstraint,
    Column,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)


class UtcTime(TypeDecorator[datetime]):
    """A moment that goes in and comes out in UTC, whatever the zone of either server."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is not None and value.tzinfo is None:
            raise ValueError("A stored time needs a time zone.")
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(referred_table_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
    }
)

studies = Table(
    "studies",
    metadata,
    Column("name", Text, primary_key=True),
    Column("state", Text, nullable=False),
    # The study file as it was last served, and the SHA-256 of each item's picture.
    Column("definition", JSON, nullable=False),
    Column("pictures", JSON, nullable=False),
    # What every instance must agree on at each consent, apart so that it is quick to read.
    Column("design_digest", Text, nullable=False),
    Column("quotas", JSON, nullable=False),
    Column("created_at", UtcTime, nullable=False),
    CheckConstraint("state IN ('open', 'paused', 'closed')", name="state"),
)

participants = Table(
    "participants",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("study", Text, ForeignKey("studies.name"), nullable=False),
    Column("pseudonym", Text, nullable=False, unique=True),
    Column("code", Text, nullable=False, unique=True),
    Column("simulated", Boolean, nullable=False),
    # `failed` starts at the first failed check; only `completed_at` says who finished.
    Column("standing", Text, nullable=False),
    # Withdrawal empties these three.
    Column("procedure", Text),
    Column("arm", Text),
    Column("language", Text),
    Column("questions", Integer, nullable=False),
    Column("answered", Integer, nullable=False),
    Column("checks_left", Integer, nullable=False),
    Column("failed_checks", Integer, nullable=False),
    Column("consent_version", Text, nullable=False),
    Column("consented_at", UtcTime, nullable=False),
    Column("seen_at", UtcTime, nullable=False),
    Column("completed_at", UtcTime),
    CheckConstraint("standing IN ('under_way', 'usable', 'failed', 'withdrawn')", name="standing"),
    CheckConstraint("answered BETWEEN 0 AND questions", name="answered"),
    CheckConstraint("completed_at IS NULL OR answered = questions", name="completion"),
    CheckConstraint(
        "standing <> 'usable' OR (completed_at IS NOT NULL AND failed_checks = 0)", name="usable"
    ),
    CheckConstraint("(standing = 'withdrawn') = (arm IS NULL)", name="withdrawal"),
    Index(None, "study", "simulated", "standing", "arm"),
)

tokens = Table(
    "tokens",
    metadata,
    # Of the study's name and the token, so that a token opens nothing in another study.
    Column("digest", Text, primary_key=True),
    Column(
        "participant", ForeignKey("participants.id", ondelete="CASCADE"), nullable=False, index=True
    ),
    # False for someone who came back with the worker id alone, which can be guessed.
    Column("original", Boolean, nullable=False),
    sqlite_with_rowid=False,
)

workers = Table(
    "workers",
    metadata,
    Column("participant", ForeignKey("participants.id", ondelete="CASCADE"), primary_key=True),
    Column("study", Text, ForeignKey("studies.name"), nullable=False),
    Column("worker_id", Text, nullable=False),
    Column("id_key", Text, nullable=False),
    Column("parameters", JSON, nullable=False),
    UniqueConstraint("study", "id_key"),
)

trials = Table(
    "trials",
    metadata,
    Column("participant", ForeignKey("participants.id", ondelete="CASCADE"), primary_key=True),
    Column("trial", Integer, primary_key=True),
    Column("left_item", Text, nullable=False),
    Column("right_item", Text, nullable=False),
    Column("emphasized", Text),
    # The side that an attention check asks for; empty in a comparison.
    Column("instructed", Text),
    CheckConstraint("trial >= 1", name="trial"),
    CheckConstraint("left_item <> right_item", name="pair"),
    CheckConstraint("emphasized IN (left_item, right_item)", name="emphasized"),
    CheckConstraint("instructed IN ('left', 'right')", name="instructed"),
    sqlite_with_rowid=False,
)

# The migration adds a trigger that refuses every UPDATE of this table.
answers = Table(
    "answers",
    metadata,
    Column("participant", Integer, primary_key=True),
    Column("trial", Integer, primary_key=True),
    Column("side", Text, nullable=False),
    Column("response_ms", Double, nullable=False),
    Column("input_device", Text),
    Column("lost_focus", Boolean, nullable=False),
    Column("answered_at", UtcTime, nullable=False),
    ForeignKeyConstraint(
        ["participant", "trial"], ["trials.participant", "trials.trial"], ondelete="CASCADE"
    ),
    CheckConstraint("side IN ('left', 'right')", name="side"),
    CheckConstraint("response_ms >= 0", name="response_ms"),
    CheckConstraint("input_device IN ('mouse', 'touch', 'pen', 'keyboard')", name="input_device"),
    sqlite_with_rowid=False,
)

# The researcher's password hash, the key that signs sessions, and each open login, by name.
credentials = Table(
    "credentials",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

login_attempts = Table(
    "login_attempts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("attempted_at", UtcTime, nullable=False),
)

# The latest stability report of each study; `seen_at` is renewed while it is being built.
reports = Table(
    "reports",
    metadata,
    Column("study", Text, ForeignKey("studies.name"), primary_key=True),
    Column("started_at", UtcTime, nullable=False),
    Column("seen_at", UtcTime, nullable=False),
    Column("finished_at", UtcTime),
    Column("html", Text),
    Column("problem", Text),
)
