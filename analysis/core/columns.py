"""The response table's columns: one definition for the export, the codebook and the reader."""

import re
from collections.abc import Iterable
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
    Column("kind", "text", "comparison; or attention, practice or gold, which are not analysed."),
    Column("left", "text", "Id of the item shown on the left.", required=True),
    Column("right", "text", "Id of the item shown on the right.", required=True),
    Column("emphasized", "text", "Id of the item that carried the badge; empty if neither did."),
    Column("chosen", "text", "Id of the item chosen; empty for a tie.", required=True),
    Column("tie", "boolean", "true if the answer was that neither item is preferred."),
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

CONTEXT = Column("context", "text", "Id of what the pair was about, such as a prompt or a scene.")

# What only imported data needs. A table has each of these only where it says something.
IMPORTED_COLUMNS = (
    Column("count", "integer", "How many identical answers the row stands for."),
    Column("sides", "boolean", "false where left and right are not positions on a screen."),
    Column("chosen_side", "text", "left or right, where an item was shown against itself."),
)

ALL_COLUMNS = (*RESPONSE_COLUMNS, CONTEXT, *IMPORTED_COLUMNS)

# In an export with cues, these say in words what the cues on each side looked like.
LOOKS = ("look_left", "look_right")

# The values of `kind`. Only the first is analysed.
KINDS = ("comparison", "attention", "practice", "gold")

_PAIRED = re.compile(r"(cue|covariate)_(.+)_left")


def paired_columns(kind: Literal["cue", "covariate"], name: str) -> tuple[str, str]:
    """The two columns that hold a cue or a covariate, left and then right."""
    return f"{kind}_{name}_left", f"{kind}_{name}_right"


def paired_names(kind: Literal["cue", "covariate"], columns: Iterable[str]) -> list[str]:
    """The names of the cues, or of the covariates, that a table's columns hold."""
    found = (_PAIRED.fullmatch(str(column)) for column in columns)
    return [match[2] for match in found if match and match[1] == kind]
