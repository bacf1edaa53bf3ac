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
    # A `stimuli.Summary`, if the study has stimuli or gold questions.
    Column("stimuli", JSON(none_as_null=True)),
    CheckConstraint("state IN ('trial', 'open', 'paused', 'closed')", name="state"),
)

participants = Table(
    "participants",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("study", Text, ForeignKey("studies.name"), nullable=False),
    Column("pseudonym", Text, nullable=False, unique=True),
    Column("code", Text, nullable=False, unique=True),
    # Only real runs freeze the design, fill places, and are analysed and paid.
    Column("run", Text, nullable=False),
    # How far they have come. How attentive they were is `failed_checks`.
    Column("progress", Text, nullable=False),
    # Withdrawal empties these four.
    Column("procedure", Text),
    Column("arm", Text),
    Column("language", Text),
    # Which share of the stimuli's pairs they were dealt; see `plan.draw_plan`.
    Column("hand", Integer),
    # Whether the server has let them begin, after which they may always finish.
    Column("started", Boolean, nullable=False),
    Column("questions", Integer, nullable=False),
    Column("answered", Integer, nullable=False),
    Column("checks_left", Integer, nullable=False),
    Column("failed_checks", Integer, nullable=False),
    Column("consent_version", Text, nullable=False),
    Column("consented_at", UtcTime, nullable=False),
    Column("seen_at", UtcTime, nullable=False),
    Column("completed_at", UtcTime),
    # The ending that they were given, which later edits of the study file do not change.
    Column("outcome", Text),
    Column("given_code", Text),
    Column("redirect", Text),
    CheckConstraint("run IN ('real', 'trial', 'bot')", name="run"),
    CheckConstraint("progress IN ('unfinished', 'finished', 'withdrawn')", name="progress"),
    CheckConstraint("outcome IN ('completed', 'failed_checks')", name="outcome"),
    CheckConstraint("answered BETWEEN 0 AND questions", name="answered"),
    CheckConstraint("completed_at IS NULL OR answered = questions", name="completion"),
    CheckConstraint("(progress = 'unfinished') = (completed_at IS NULL)", name="finish"),
    CheckConstraint("(progress = 'unfinished') = (outcome IS NULL)", name="ending"),
    CheckConstraint("(progress = 'withdrawn') = (arm IS NULL)", name="withdrawal"),
    Index(None, "study", "run", "progress", "failed_checks", "arm", "hand"),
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
    Column("kind", Text, nullable=False),
    Column("context", Text),
    Column("left_item", Text, nullable=False),
    Column("right_item", Text, nullable=False),
    # {"votes": ["few", null]}: each cue's level on the left and on the right.
    Column("cues", JSON(none_as_null=True)),
    # The side that passes an attention check or a gold question.
    Column("expected", Text),
    # Characters, of stimuli that are texts. The export needs them, and has only the database.
    Column("left_length", Integer),
    Column("right_length", Integer),
    CheckConstraint("trial >= 1", name="trial"),
    CheckConstraint("kind IN ('comparison', 'attention', 'gold', 'practice')", name="kind"),
    CheckConstraint("left_item <> right_item", name="pair"),
    CheckConstraint("expected IN ('left', 'right')", name="expected"),
    CheckConstraint("(kind IN ('attention', 'gold')) = (expected IS NOT NULL)", name="checks"),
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
    # As the browser drew it, which on a narrow screen may not be the study's layout.
    Column("layout", Text),
    ForeignKeyConstraint(
        ["participant", "trial"], ["trials.participant", "trials.trial"], ondelete="CASCADE"
    ),
    CheckConstraint("side IN ('left', 'right', 'tie')", name="side"),
    CheckConstraint("layout IN ('side_by_side', 'stacked')", name="layout"),
    CheckConstraint("response_ms >= 0", name="response_ms"),
    CheckConstraint("input_device IN ('mouse', 'touch', 'pen', 'keyboard')", name="input_device"),
    sqlite_with_rowid=False,
)

# The answers to one part of the questionnaire, by name. A trigger refuses every UPDATE here too.
survey_answers = Table(
    "survey_answers",
    metadata,
    Column("participant", ForeignKey("participants.id", ondelete="CASCADE"), primary_key=True),
    Column("part", Text, primary_key=True),
    Column("answers", JSON, nullable=False),
    Column("answered_at", UtcTime, nullable=False),
    CheckConstraint("part IN ('before', 'after')", name="part"),
)

# A line of a payment list. Those without `settled_at` make up the last lists that were drawn up.
listings = Table(
    "listings",
    metadata,
    Column("participant", ForeignKey("participants.id", ondelete="CASCADE"), primary_key=True),
    Column("action", Text, primary_key=True),
    # A decimal, as text, since SQLite has no exact numbers.
    Column("amount", Text),
    Column("listed_at", UtcTime, nullable=False),
    Column("settled_at", UtcTime),
    CheckConstraint("action IN ('approve', 'bonus', 'reject', 'return')", name="action"),
    CheckConstraint("(action = 'bonus') = (amount IS NOT NULL)", name="amount"),
)

# The researcher's password hash, the key that signs sessions, and each open login, by name.
credentials = Table(
    "credentials",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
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
    # When the build of `html` began. A later build that fails leaves both as they are.
    Column("built_at", UtcTime),
)
