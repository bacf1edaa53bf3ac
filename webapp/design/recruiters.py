"""Recruiters: which parameters of the link identify a worker, and how the study ends.

Prolific and SONA are presets of that one mechanism.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self, get_args
from urllib.parse import quote, urlsplit

from pydantic import AfterValidator, Field, model_validator

from webapp.design.fields import CONTROL_CHARACTERS, Identifier, Section

Outcome = Literal["completed", "failed_checks"]
# The endings of those about whom nothing is stored.
Departure = Literal["declined", "turned_away"]
ENDINGS = (*get_args(Outcome), *get_args(Departure))

MAX_ID_LENGTH = 200
PRESETS: dict[str, dict[str, Any]] = {
    "prolific": {"id_parameter": "PROLIFIC_PID", "keep_parameters": ["STUDY_ID", "SESSION_ID"]},
    "sona": {"id_parameter": "survey_code"},
}
LINK_QUERIES = {
    "prolific": "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}"
    "&SESSION_ID={{%SESSION_ID%}}",
    "sona": "survey_code=%SURVEY_CODE%",
}
_PROLIFIC_EXIT = "https://app.prolific.com/submissions/complete?cc={code}"
_SONA_BLANK = re.compile(r"(?<=[?&]survey_code=)[^&#]*")
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
# What a recruiter leaves in the link when it has not filled it in.
_UNFILLED = re.compile(r"\$?\{.*\}|\[?%.*%\]?|WORKER_ID")


def _web_address(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in ("http", "https") or not parts.netloc or "{" in parts.netloc:
        raise ValueError("Write a whole address that starts with https://.")
    return value


class Ending(Section):
    code: Identifier | None = Field(
        default=None, description="The code that everyone gets. Without one, each gets their own."
    )
    redirect: Annotated[str, AfterValidator(_web_address)] | None = Field(
        default=None,
        description="Where to send them. May hold {code}, {worker_id} and kept parameters.",
    )

    @property
    def is_personal(self) -> bool:
        """Whether this ending reveals the participant's own code."""
        return self.code is None and (self.redirect is None or "{code}" in self.redirect)

    def fill(self, own_code: str, values: Mapping[str, str]) -> dict[str, str | None]:
        code = own_code if self.is_personal else self.code
        known = {**values, "code": code or ""}
        redirect = self.redirect and _PLACEHOLDER.sub(
            lambda match: quote(known.get(match[1], ""), safe=""), self.redirect
        )
        return {"code": code, "redirect": redirect}


class Recruiter(Section):
    preset: Literal["prolific", "sona"] | None = Field(
        default=None, description="Fills in the keys below for a known recruiter."
    )
    id_parameter: Identifier | None = Field(
        default=None, description="The parameter of the link that holds the worker's id."
    )
    keep_parameters: list[Identifier] = Field(
        default=[], max_length=10, description="Further parameters to keep beside the worker's id."
    )
    ask_id: bool = Field(default=False, description="Ask for the worker's id on the consent page.")
    reject_after: int = Field(
        default=2, ge=1, description="How many failed checks lead to the `failed_checks` ending."
    )
    completed: Ending = Field(default=Ending(), description="The ending for those who are paid.")
    failed_checks: Ending | None = Field(
        default=None,
        description="The ending for those who are not. Without it, all who finish are paid.",
    )
    declined: Ending | None = Field(
        default=None, description="The ending for those who do not consent."
    )
    turned_away: Ending | None = Field(
        default=None, description="The ending for those who find the study full, paused or closed."
    )

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, values: Any) -> Any:
        if not isinstance(values, dict) or str(values.get("preset")) not in PRESETS:
            return values
        values = PRESETS[values["preset"]] | values
        for outcome in ENDINGS:
            ending = values.get(outcome)
            if not isinstance(ending, dict):
                continue
            if values["preset"] == "prolific":
                values[outcome] = {"redirect": _PROLIFIC_EXIT} | ending
            elif isinstance(redirect := ending.get("redirect"), str):
                values[outcome] = ending | {"redirect": _SONA_BLANK.sub("{worker_id}", redirect)}
        return values

    @model_validator(mode="after")
    def _endings_can_be_filled(self) -> Self:
        problems = []
        known = {"code", *self.keep_parameters, *(["worker_id"] if self.needs_id else [])}
        for outcome in ENDINGS:
            if (ending := getattr(self, outcome)) is None:
                continue
            if ending.is_personal and self.preset == "prolific":
                problems.append(f'Copy the code from Prolific: {outcome} = {{ code = "..." }}.')
            elif ending.is_personal and outcome in get_args(Departure):
                problems.append(f"Give `{outcome}` a code: nothing is stored for those who get it.")
            if unknown := set(_PLACEHOLDER.findall(ending.redirect or "")) - known:
                problems.append(
                    f"The redirect of `{outcome}` holds {{{min(unknown)}}}, which has no value. "
                    f"It can hold: {', '.join(sorted(known))}."
                )
        if self.keep_parameters and not self.needs_id:
            problems.append(
                "`keep_parameters` are kept beside a worker's id, and there is none. Set "
                "`id_parameter` or `ask_id`."
            )
        if self.preset == "sona" and "{worker_id}" not in (self.completed.redirect or ""):
            problems.append(
                "Paste SONA's client-side completion URL, with its survey_code parameter: "
                'completed = { redirect = "..." }.'
            )
        if problems:
            raise ValueError(" ".join(problems))
        return self

    @property
    def needs_id(self) -> bool:
        return self.ask_id or self.id_parameter is not None

    @property
    def link_query(self) -> str:
        """The query string to give the recruiter with the participant link."""
        if self.preset and self.id_parameter == PRESETS[self.preset]["id_parameter"]:
            return LINK_QUERIES[self.preset]
        return f"{self.id_parameter}=WORKER_ID" if self.id_parameter else ""

    def outcome(self, failed_checks: int) -> Outcome:
        """How a finished participation ends. One failed check excludes but need not cost pay."""
        rejected = self.failed_checks is not None and failed_checks >= self.reject_after
        return "failed_checks" if rejected else "completed"

    def fill(self, departure: Departure, entry: Mapping[str, str]) -> dict[str, str | None] | None:
        """The code and redirect for someone who came with these parameters and takes no part."""
        ending: Ending | None = getattr(self, departure)
        worker_id = entry.get(self.id_parameter or "", "")
        return ending.fill("", {**entry, "worker_id": worker_id}) if ending else None

    def read_entry(self, parameters: Mapping[str, str]) -> dict[str, str]:
        """The filled-in parameters of a link that this recruiter is known to send."""
        names = filter(None, [self.id_parameter, *self.keep_parameters])
        return {name: value for name in names if (value := clean_id(parameters.get(name, "")))}

    def is_another_listing(self, first: Mapping[str, str], second: Mapping[str, str]) -> bool:
        """Whether two links came from different studies on Prolific, each of which would pay."""
        listings = {entry.get("STUDY_ID") for entry in (first, second)} - {None}
        return self.preset == "prolific" and len(listings) > 1

    def link_fault(
        self, parameters: Iterable[tuple[str, str]]
    ) -> Literal["repeated", "placeholder"] | None:
        """Why a link cannot say who is to be paid, if it cannot."""
        known = [
            pair for pair in parameters if pair[0] in (self.id_parameter, *self.keep_parameters)
        ]
        if any(_UNFILLED.fullmatch(value.strip()) for _, value in known):
            return "placeholder"
        ids = {id_key(value) for name, value in known if name == self.id_parameter}
        return "repeated" if len(ids) > 1 else None


def clean_id(typed: str) -> str | None:
    """A worker's id without full-width forms and stray spaces, or None if it is no id."""
    cleaned = " ".join(unicodedata.normalize("NFKC", typed).replace("\u200b", "").split())
    if len(cleaned) > MAX_ID_LENGTH or _UNFILLED.fullmatch(cleaned):
        return None
    return None if CONTROL_CHARACTERS.search(cleaned) else cleaned or None


def id_key(worker_id: str) -> str:
    """What two spellings of one worker's id have in common."""
    return "".join(
        unicodedata.normalize("NFKC", worker_id).replace("\u200b", "").split()
    ).casefold()
