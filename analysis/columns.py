"""The response table's columns: one definition for the export, the codebook and the reader."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Column:
    name: str
    type: Literal["text", "integer", "number", "boolean", "time"]
    meaning: str
    required: bool = False


RESPONSE_COLUMNS = (
    Column("participant", "text", "Pseudonymous id of the person who answered."),
    Column("procedure", "text", "random, fixed, bandwagon, or the study's own name."),
    Column("arm", "text", "The group within the procedure."),
    Column("trial", "integer", "Position in the participant's sequence, from 1."),
    Column("kind", "text", "comparison, or attention for an attention check."),
    Column("left", "text", "Id of the item shown on the left.", required=True),
    Column("right", "text", "Id of the item shown on the right.", required=True),
    Column("emphasized", "text", "Id of the item that carried the badge; empty if neither did."),
    Column("chosen", "text", "Id of the item chosen; empty for a tie.", required=True),
    Column("tie", "boolean", "true for a tie, which only imported data has."),
    Column("response_ms", "number", "Milliseconds from painting the pair to the answer."),
    Column("answered_at", "time", "When the server stored the answer, in UTC (ISO 8601)."),
    Column("completed", "boolean", "Whether the participant answered every question."),
    Column(
        "passed_attention",
        "boolean",
        "Whether the participant passed the attention checks; empty until that is decided.",
    ),
    Column("simulated", "boolean", "true for bots and for simulated tables."),
    Column("input_device", "text", "mouse, touch, pen or keyboard, as the browser reported it."),
    Column("lost_focus", "boolean", "Whether the page lost focus while the question was shown."),
)
