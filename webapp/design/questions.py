"""A plan as the browser gets it: all that it needs to draw each question, and no more."""

from collections.abc import Iterable
from typing import Literal, TypedDict

from webapp.design.cues import EMPHASIS_CUE
from webapp.design.loading import HostedStudy
from webapp.design.plan import Levels, Trial
from webapp.design.stimuli import Medium, Stimulus
from webapp.design.study import Side


class Part(TypedDict):
    medium: Medium | None
    url: str | None


class Option(Part):
    label: str | None
    cues: dict[str, str]


class Question(TypedDict):
    trial: int
    kind: Literal["comparison", "attention", "practice"]
    instructed: Side | None
    prompt: list[Part]
    options: list[Option]
    # The ids of [[items]]. Those of stimuli and of gold questions are secret.
    left: str | None
    right: str | None
    emphasized: str | None


def as_questions(hosted: HostedStudy, plan: Iterable[Trial], language: str) -> list[Question]:
    return [_question(hosted, trial, language) for trial in plan]


def emphasized_side(cues: Levels | None) -> int | None:
    """Which option the column `emphasized` names: 0 for the left one, 1 for the right."""
    levels = cues and cues.get(EMPHASIS_CUE)
    return int(levels[0] is None) if levels else None


def _question(hosted: HostedStudy, trial: Trial, language: str) -> Question:
    items = trial.left_item, trial.right_item
    named = hosted.study.stimuli is None and trial.kind != "gold"
    options: list[Option] = []
    prompt: list[Stimulus] = []
    for side, item in enumerate(items):
        if named:
            label = hosted.study.items[hosted.ranks[item]].label
            name = hosted.picture_names.get(item)
            part = Part(medium="picture", url=f"pictures/{name}") if name else _part(None)
        elif trial.kind == "gold":
            prompt, gold_label, stimulus = hosted.stimuli.gold[item]
            label, part = gold_label or {}, _part(stimulus)
        else:
            context = hosted.stimuli.contexts[trial.context]
            prompt, label, part = context.prompt, {}, _part(context.stimuli[item])
        cues = {cue: level for cue, both in (trial.cues or {}).items() if (level := both[side])}
        options.append({**part, "label": label.get(language), "cues": cues})
    emphasized = emphasized_side(trial.cues)
    return {
        "trial": trial.trial,
        "kind": "comparison" if trial.kind == "gold" else trial.kind,
        "instructed": trial.expected if trial.kind == "attention" else None,
        "prompt": [] if trial.kind == "attention" else [_part(each) for each in prompt],
        "options": options,
        "left": items[0] if named else None,
        "right": items[1] if named else None,
        "emphasized": items[emphasized] if named and emphasized is not None else None,
    }


def _part(stimulus: Stimulus | None) -> Part:
    if stimulus is None:
        return {"medium": None, "url": None}
    return {"medium": stimulus.medium, "url": f"stimuli/{stimulus.address}"}
