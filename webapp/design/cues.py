"""Cues: what the experiment adds to an option, and where an arm puts it."""

from collections.abc import Iterator
from itertools import combinations
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from webapp.design.fields import ColumnName, Identifier, Section, Text, require_distinct

# The response table holds the cue of this name as one column, `emphasized`, which has no levels.
EMPHASIS_CUE = "bandwagon"
# The analysis reports its own effects under these names.
_TAKEN_NAMES = ("position", "length")
# In a cue's column, the analysis reads these words as it does an empty cell.
_NO_LEVEL = ("none", "false", "null", "na", "n/a", "#n/a", "<na>", "nan", "nat", "?")


class Level(Section):
    name: Identifier = Field(description="The level's name in the response table.")
    label: Text | None = Field(default=None, description="A badge on the option.")
    line: Text | None = Field(default=None, description="A line under the option.")
    scale: float = Field(
        default=1.0, ge=0.5, le=2, description="How many times larger the option is drawn."
    )
    preselected: bool = Field(default=False, description="The option starts out selected.")

    @property
    def look(self) -> tuple[object, ...]:
        return self.label, self.line, self.scale, self.preselected

    @model_validator(mode="after")
    def _can_be_seen(self) -> Self:
        if self.look == (None, None, 1, False):
            raise ValueError(
                "This is a cue that nobody could see. Set a `label`, a `line`, a `scale` or "
                "`preselected`."
            )
        return self

    @field_validator("name")
    @classmethod
    def _is_read_as_a_level(cls, name: str) -> str:
        if name.lower() in _NO_LEVEL:
            raise ValueError(
                f"The analysis would take {name!r} to mean that no cue was shown. Name the level "
                "after what it shows."
            )
        return name

    def describe(self, language: str) -> str:
        """The look in words, for the export and its codebook."""
        parts = [
            self.label and f"badge: {self.label[language]}",
            self.line and f"line: {self.line[language]}",
            self.scale != 1 and f"size: {self.scale:g}",
            self.preselected and "preselected",
        ]
        return " / ".join(" ".join(part.split()) for part in parts if part)


class Cue(Section):
    name: ColumnName = Field(description="The cue's name in the response table.")
    levels: list[Level] = Field(min_length=1, max_length=20, description="Its looks.")

    @model_validator(mode="after")
    def _levels_differ(self) -> Self:
        require_distinct((level.name for level in self.levels), "levels")
        for first, second in combinations(self.levels, 2):
            if first.look == second.look:
                raise ValueError(f"{first.name!r} and {second.name!r} look the same. Change one.")
        if self.name in _TAKEN_NAMES:
            raise ValueError(f"The analysis uses the name {self.name!r}. Choose another.")
        if self.name == EMPHASIS_CUE and len(self.levels) > 1:
            raise ValueError(f"A cue named {self.name!r} has one level. Choose another name.")
        return self


class Placement(Section):
    on: Literal["random", "popular", "unpopular", "left", "right", "both"] = Field(
        default="random", description="Which option gets the cue."
    )
    levels: list[Identifier] | None = Field(
        default=None, min_length=1, description="The levels to draw from, if not all of them."
    )
    other: Identifier | None = Field(
        default=None, description="The level that the other option gets."
    )
    absent_share: float = Field(
        default=0.0, ge=0, lt=1, description="Share of questions without the cue."
    )

    def pairings(self, cue: Cue) -> list[tuple[str, str | None]]:
        """What a question can show: the level of the option named by `on`, and of the other."""
        names = [level.name for level in cue.levels if level.name != self.other]
        names = [name for name in names if self.levels is None or name in self.levels]
        if self.on == "both":
            return list(combinations(names, 2))
        return [(name, self.other) for name in names]

    def mistakes(self, cue: Cue) -> Iterator[str]:
        known = [level.name for level in cue.levels]
        named = [*(self.levels or []), *filter(None, [self.other])]
        if unknown := [name for name in named if name not in known]:
            yield f"There is no level {unknown[0]!r}. The levels are: {', '.join(known)}."
        elif self.on == "both" and self.other:
            yield '`other` needs one option to start from. Remove it, or set on = "random".'
        elif not self.pairings(cue):
            yield "The two options need different levels. Add a level."
