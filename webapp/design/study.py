"""The study file's keys, with their defaults and meanings."""

import hashlib
import re
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from webapp.design.cues import Cue, Placement
from webapp.design.fields import Identifier, Section, Text
from webapp.design.recruiters import Recruiter
from webapp.design.survey import SurveyQuestion, When

Side = Literal["left", "right"]
Layout = Literal["side_by_side", "stacked"]

MAX_ITEMS = 5000
MAX_QUESTIONS = 1000
MAX_PRACTICE = 50


def _link_name(value: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,59}", value):
        raise ValueError("It goes into the link: use up to 60 of a-z, 0-9, - and _.")
    return value


def _language_code(value: str) -> str:
    if not re.fullmatch(r"[a-z]{2,3}(-[A-Za-z0-9]{2,8}){0,2}", value):
        raise ValueError('Write a language code, such as "en", "ja" or "pt-BR".')
    return value


class Item(Section):
    id: Identifier = Field(description="The item's name in the response table.")
    label: Text = Field(description="Its caption, or all of it if it has no picture.")
    picture: str | None = Field(default=None, description="A file, relative to the study file.")


class GoldOption(Section):
    content: str | None = Field(default=None, description="A text, in Markdown.")
    file: str | None = Field(default=None, description="A file, relative to the study file.")
    label: Text | None = Field(default=None, description="A caption, as an item has.")

    @model_validator(mode="after")
    def _shows_one_thing(self) -> Self:
        if self.content is not None and self.file is not None:
            raise ValueError("Give it `content` or a `file`, not both.")
        if self.content is None and self.file is None and self.label is None:
            raise ValueError("Give it `content`, a `file` or a `label`.")
        return self


class Gold(Section):
    prompt: str | None = Field(default=None, description="Shown above the pair. Markdown.")
    better: GoldOption = Field(description="The option that an attentive person chooses.")
    worse: GoldOption = Field(description="The other option.")

    @model_validator(mode="after")
    def _options_differ(self) -> Self:
        if self.better == self.worse:
            raise ValueError("`better` and `worse` are the same. Change one.")
        return self


class Arm(Section):
    procedure: Identifier = Field(description="Arms of one procedure are analysed together.")
    name: Identifier = Field(description="The arm's name, unique in the study.")
    sides: Literal["random", "popular_left", "popular_right"] = Field(
        default="random", description="Where the more popular item of each pair goes."
    )
    cues: dict[str, Placement] = Field(default={}, description="Where each cue goes, by name.")
    quota: int | None = Field(
        default=None, ge=1, description="Overrides the study's quota for this arm."
    )


class Study(Section):
    format: Literal[2] = Field(description="The version of the file's format.")
    name: Annotated[str, AfterValidator(_link_name)] = Field(
        description="Names the study in its link and in the database."
    )
    languages: list[Annotated[str, AfterValidator(_language_code)]] = Field(
        default=["en"],
        min_length=1,
        description="The first is shown if the browser asks for no other.",
    )
    title: Text = Field(description="The heading of the page.")
    question: Text = Field(description="What is asked about each pair.")
    consent: Text = Field(description="Shown before anything is stored. Markdown.")
    instructions: Text = Field(description="Shown before the first question. Markdown.")
    debrief: Text = Field(description="Shown after the last question. Markdown.")
    captions: bool = Field(
        default=True,
        description="Show labels under pictures. If false, only screen readers get them.",
    )
    questions: int = Field(
        default=50,
        ge=1,
        le=MAX_QUESTIONS,
        description="Questions per participant, checks included.",
    )
    attention_checks: list[Side] = Field(
        default=["left", "right"], description="The side that each check asks for."
    )
    gold: list[Gold] = Field(
        default=[], max_length=50, description="Checks that look like any other question."
    )
    practice: int = Field(
        default=0, ge=0, le=MAX_PRACTICE, description="Further questions, asked before the others."
    )
    tie: Text | None = Field(default=None, description="The text of a third answer.")
    layout: Layout = Field(default="side_by_side", description="How the two options are placed.")
    repeat_pairs: Literal["after_all", "freely"] = Field(
        default="after_all", description="Whether every pair appears once before any repeats."
    )
    quota: int | None = Field(
        default=None, ge=1, description="Usable participants wanted in each arm."
    )
    lease_minutes: float = Field(
        default=15.0, gt=0, le=10080, description="How long a silent participant keeps their place."
    )
    cues: list[Cue] = Field(default=[], max_length=20, description="What arms can add to options.")
    survey: list[SurveyQuestion] = Field(
        default=[], max_length=30, description="The questionnaire."
    )
    recruiter: Recruiter = Field(default=Recruiter(), description="How workers arrive and leave.")
    arms: list[Arm] = Field(min_length=1, max_length=100, description="The groups compared.")
    items: list[Item] = Field(
        default=[], max_length=MAX_ITEMS, description="In reference order: most popular first."
    )
    stimuli: str | None = Field(
        default=None, description="A table or a folder of stimuli, instead of `items`."
    )

    @cached_property
    def plan_length(self) -> int:
        return self.practice + self.questions

    @cached_property
    def check_trials(self) -> list[int]:
        """The positions of the attention checks and gold questions, which are spread evenly."""
        parts = len(self.attention_checks) + len(self.gold) + 1
        return [self.practice + part * (self.questions + 1) // parts for part in range(1, parts)]

    @cached_property
    def shown_cues(self) -> list[Cue]:
        """The cues that some arm shows, each with only the levels that are shown."""
        shown = []
        for cue in self.cues:
            placements = [arm.cues[cue.name] for arm in self.arms if cue.name in arm.cues]
            names = {name for one in placements for pair in one.pairings(cue) for name in pair}
            if levels := [level for level in cue.levels if level.name in names]:
                shown.append(cue.model_copy(update={"levels": levels}))
        return shown

    @property
    def confirms(self) -> bool:
        """Whether answers need a confirming press. All do if any does, to keep effort equal."""
        return any(level.preselected for cue in self.shown_cues for level in cue.levels)

    def survey_of(self, when: When) -> list[SurveyQuestion]:
        return [question for question in self.survey if question.when == when]

    @property
    def quotas(self) -> dict[str, int | None]:
        return {arm.name: arm.quota or self.quota for arm in self.arms}

    def consent_version(self, language: str) -> str:
        return hashlib.sha256(self.consent[language].encode()).hexdigest()[:12]
