"""The study file's keys, with their defaults and meanings."""

import hashlib
import re
from functools import cached_property
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from webapp.design.fields import Identifier, Section, Text
from webapp.design.recruiters import Recruiter

Side = Literal["left", "right"]

MAX_ITEMS = 5000
MAX_QUESTIONS = 1000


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


class Emphasis(Section):
    label: Text | None = Field(
        default=None, description="The badge's text. Without it, only size differs."
    )
    scale: float = Field(
        default=1.0, ge=1, le=2, description="How many times larger the item is drawn."
    )


class Arm(Section):
    procedure: Identifier = Field(description="Arms of one procedure are analysed together.")
    name: Identifier = Field(description="The arm's name, unique in the study.")
    sides: Literal["random", "popular_left", "popular_right"] = Field(
        default="random", description="Where the more popular item of each pair goes."
    )
    badge: Literal["none", "random", "popular", "unpopular"] = Field(
        default="none", description="Which item of each pair is emphasised."
    )
    unbadged_share: float = Field(
        default=0.0, ge=0, lt=1, description="Share of questions with no badge."
    )
    quota: int | None = Field(
        default=None, ge=1, description="Overrides the study's quota for this arm."
    )


class Study(Section):
    format: Literal[1] = Field(description="The version of the file's format.")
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
    repeat_pairs: Literal["after_all", "freely"] = Field(
        default="after_all", description="Whether every pair appears once before any repeats."
    )
    quota: int | None = Field(
        default=None, ge=1, description="Usable participants wanted in each arm."
    )
    lease_minutes: float = Field(
        default=15.0, gt=0, le=10080, description="How long a silent participant keeps their place."
    )
    emphasis: Emphasis = Field(default=Emphasis(), description="How an emphasised item looks.")
    recruiter: Recruiter = Field(default=Recruiter(), description="How workers arrive and leave.")
    arms: list[Arm] = Field(min_length=1, max_length=100, description="The groups compared.")
    items: list[Item] = Field(
        min_length=2, max_length=MAX_ITEMS, description="In reference order: most popular first."
    )

    @cached_property
    def check_trials(self) -> list[int]:
        """The positions of the attention checks, spread evenly through the questions."""
        parts = len(self.attention_checks) + 1
        return [part * (self.questions + 1) // parts for part in range(1, parts)]

    @property
    def quotas(self) -> dict[str, int | None]:
        return {arm.name: arm.quota or self.quota for arm in self.arms}

    def consent_version(self, language: str) -> str:
        return hashlib.sha256(self.consent[language].encode()).hexdigest()[:12]
