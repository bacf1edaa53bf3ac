"""The questionnaire: its questions, and the answers that each accepts."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

import analysis
from webapp.design.fields import (
    CONTROL_CHARACTERS,
    ColumnName,
    Identifier,
    Section,
    Text,
    require_distinct,
)

When = Literal["before", "after"]
Value = str | int | float | list[str]

MAX_TEXT_LENGTH = 500
MAX_SCALE_POINTS = 11
LARGEST_NUMBER = 1e15
CHOICES_SEPARATOR = "|"

_KEYS_OF_TYPE = {
    "choice": {"options"},
    "choices": {"options"},
    "scale": {"min", "max", "min_label", "max_label"},
    "number": {"min", "max", "whole"},
    "text": set(),
}
# The response table uses these itself, or the analysis would read them as a question's context.
_TAKEN_NAMES = {
    *(column.name for column in analysis.RESPONSE_COLUMNS),
    *("layout", "trial_run", "count", "sides", "chosen_side"),
    *("context", "prompt", "prompt_id", "question_id", "scene", "query"),
}


class Option(Section):
    name: Identifier = Field(description="The option's name in the response table.")
    label: Text = Field(description="What participants read.")


def _named_by_its_text(value: Any) -> Any:
    return {"name": value, "label": value} if isinstance(value, str) else value


class SurveyQuestion(Section):
    name: ColumnName = Field(description="Its column in the response table.")
    type: Literal["choice", "choices", "scale", "number", "text"] = Field(
        description="One of choice, choices, scale, number and text."
    )
    text: Text = Field(description="The question.")
    when: When = Field(default="after", description="Before or after the pairs.")
    optional: bool = Field(default=False, description="It may be left unanswered.")
    options: list[Annotated[Option, BeforeValidator(_named_by_its_text)]] = Field(
        default=[], max_length=300, description="What can be chosen."
    )
    min: float | None = Field(default=None, description="The lowest answer.")
    max: float | None = Field(default=None, description="The highest answer.")
    min_label: Text | None = Field(default=None, description="What the lowest point means.")
    max_label: Text | None = Field(default=None, description="What the highest point means.")
    whole: bool = Field(default=False, description="Only whole numbers are accepted.")

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        if self.name in _TAKEN_NAMES or (
            self.name.startswith(("cue_", "covariate_")) or self.name.endswith(("_left", "_right"))
        ):
            raise ValueError(f"{self.name!r} has a meaning in the response table. Rename it.")
        for key in sorted(set().union(*_KEYS_OF_TYPE.values()) - _KEYS_OF_TYPE[self.type]):
            if getattr(self, key) != type(self).model_fields[key].default:
                raise ValueError(f"A {self.type} question has no `{key}`. Remove it.")
        names = [option.name for option in self.options]
        require_distinct(names, "options")
        if "options" in _KEYS_OF_TYPE[self.type] and len(names) < 2:
            raise ValueError('Give it two or more `options`: ["Yes", "No"].')
        if self.type == "choices" and CHOICES_SEPARATOR in "".join(names):
            raise ValueError(f"{CHOICES_SEPARATOR} separates choices in the export. Remove it.")
        low, high = self.bounds
        if low is not None and high is not None:
            if low >= high:
                raise ValueError("`min` must be below `max`.")
            if self.type == "scale" and (low % 1 or high % 1 or high - low >= MAX_SCALE_POINTS):
                raise ValueError(f"A scale has up to {MAX_SCALE_POINTS} whole-numbered points.")
        return self

    @property
    def bounds(self) -> tuple[float | None, float | None]:
        if self.type != "scale":
            return self.min, self.max
        return 1 if self.min is None else self.min, 5 if self.max is None else self.max

    def accept(self, value: Value | None) -> Value | None:
        """The value as it is stored, None for no answer. Raises ValueError if it does not fit."""
        names = [option.name for option in self.options]
        if self.type == "text" and isinstance(value, str):
            value = " ".join(CONTROL_CHARACTERS.sub(" ", value).split())
        if value in (None, "", []):
            if self.optional:
                return None
            raise ValueError(f"{self.name} needs an answer.")
        match self.type, value:
            case "choice", str() if value in names:
                return value
            case "choices", list(chosen) if set(chosen) <= set(names):
                return [name for name in names if name in chosen]
            case "text", str(text) if len(text) <= MAX_TEXT_LENGTH:
                return text
            case (("scale" | "number"), (int(number) | float(number))) if self._allows(number):
                return number if number % 1 else int(number)
        raise ValueError(f"{self.name} takes {self.describe_answers()}.")

    def _allows(self, number: float) -> bool:
        low, high = self.bounds
        return (
            abs(number) <= LARGEST_NUMBER
            and (low is None or number >= low)
            and (high is None or number <= high)
            and not (number % 1 and (self.whole or self.type == "scale"))
        )

    def describe_answers(self) -> str:
        if self.options:
            names = ", ".join(option.name for option in self.options)
            return f"{'one' if self.type == 'choice' else 'any'} of: {names}"
        if self.type == "text":
            return f"a text of up to {MAX_TEXT_LENGTH} characters"
        ends = zip(("from", "up to"), self.bounds, strict=True)
        number = "a whole number" if self.whole or self.type == "scale" else "a number"
        return " ".join([number, *(f"{word} {end:g}" for word, end in ends if end is not None)])


def accept_answers(
    questions: Sequence[SurveyQuestion], given: Mapping[str, Value | None]
) -> dict[str, Value]:
    """What is stored of one part of the questionnaire. Raises ValueError if it does not fit."""
    if unknown := given.keys() - {question.name for question in questions}:
        raise ValueError(f"This part has no question {min(unknown)[:100]!r}.")
    values = {question.name: question.accept(given.get(question.name)) for question in questions}
    return {name: value for name, value in values.items() if value is not None}
