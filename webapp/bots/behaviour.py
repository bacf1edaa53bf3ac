"""How bots answer: pairs by the model of `analysis simulate`, and questionnaires at random."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

import analysis
from webapp.design.survey import CHOICES_SEPARATOR, SurveyQuestion, Value, When

# The paper's effect of a badge, as 2·Pr[cued option chosen] − 1. A cue's last level has this one.
STRONGEST_EFFECT = 0.3451
TIE_SHARE = 0.05
SKIP_SHARE = 0.1
# A crowd holds a covariance between all items, so a longer list shares this many places.
MAX_PLACES = 200


class Behaviour:
    """`study` is the reply to `GET bots`. `effects` and `answers` override the defaults by name."""

    def __init__(
        self,
        study: Mapping[str, Any],
        kind: str,
        effects: Mapping[str, float],
        answers: Mapping[str, str],
    ) -> None:
        items, self._offers_tie = study["items"], study["tie"]
        places = min(len(items), MAX_PLACES)
        self._place = {item: rank * places // len(items) for rank, item in enumerate(items)}
        position = {"position_effect": effects["position"]} if "position" in effects else {}
        self._crowd = analysis.Crowd(kind, places, badge_effect=STRONGEST_EFFECT, **position)
        self.effects = _planted(study["cues"], effects)
        # The crowd knows one cue, of which each level is worth a multiple.
        multiples = {
            effect: math.copysign(
                _strength(analysis.Crowd(kind, places, badge_effect=abs(effect))), effect
            )
            / _strength(self._crowd)
            for effect in set(self.effects.values())
        }
        self._multiples = {name: multiples[effect] for name, effect in self.effects.items()}
        self._survey = [SurveyQuestion.model_validate(each) for each in study["survey"]]
        self._fixed = {name: self._parse(name, text) for name, text in answers.items()}

    def choose(
        self, plan: list[dict[str, Any]], rng: np.random.Generator, attentive: bool
    ) -> list[dict[str, Any]]:
        """An answer to each question. In `plan`, `instructed` also gives away the gold answers."""
        left, right = (
            np.array([self._place.get(each[side], 0) for each in plan])
            for side in ("left", "right")
        )
        pull = np.array([self._pull(*each["options"]) for each in plan])
        picks_left = self._crowd.choose_left(self._crowd.draw(1, rng), left, right, pull, rng)
        times = rng.lognormal(np.log(1500), 0.4, len(plan))
        answers = []
        for question, is_left, milliseconds in zip(plan, picks_left, times, strict=True):
            if question["instructed"]:
                side = "left" if (question["instructed"] == "left") == attentive else "right"
            elif self._offers_tie and rng.random() < TIE_SHARE:
                side = "tie"
            else:
                side = "left" if is_left else "right"
            answers.append({"trial": question["trial"], "side": side, "response_ms": milliseconds})
        return answers

    def fill_in(self, when: When, rng: np.random.Generator) -> dict[str, Value | None]:
        return {
            question.name: self._fixed.get(question.name, _any_answer(question, rng))
            for question in self._survey
            if question.when == when
        }

    def _pull(self, left: Mapping[str, Any], right: Mapping[str, Any]) -> float:
        """How far the cues draw a bot to the left."""
        return sum(
            sign * self._multiples[f"{cue}.{level}"]
            for sign, option in ((1, left), (-1, right))
            for cue, level in option["cues"].items()
        )

    def _parse(self, name: str, text: str) -> Value | None:
        questions = {question.name: question for question in self._survey}
        if (question := questions.get(name)) is None:
            known = ", ".join(questions) or "none"
            raise analysis.InputError(f"The study asks no {name!r}. Its questions are: {known}.")
        try:
            if question.type in ("scale", "number"):
                return question.accept(float(text))
            return question.accept(
                text.split(CHOICES_SEPARATOR) if question.type == "choices" else text
            )
        except ValueError as error:
            raise analysis.InputError(f"{name} takes {question.describe_answers()}.") from error


def _planted(cues: Mapping[str, list[str]], effects: Mapping[str, float]) -> dict[str, float]:
    """Each level's effect, by `cue.level`. Unless told, they rise evenly to the strongest."""
    planted = {
        f"{cue}.{level}": effects.get(
            f"{cue}.{level}", effects.get(cue, STRONGEST_EFFECT * number / len(levels))
        )
        for cue, levels in cues.items()
        for number, level in enumerate(levels, 1)
    }
    known = ["position", *cues, *planted]
    if unknown := [name for name in effects if name not in known]:
        raise analysis.InputError(
            f"The study shows no {unknown[0]!r}. Name one of: {', '.join(known)}."
        )
    return planted


def _strength(crowd: Any) -> float:
    """A crowd either shifts its odds towards a cue, or follows it outright some of the time."""
    return crowd.following or crowd.shift


def _any_answer(question: SurveyQuestion, rng: np.random.Generator) -> Value | None:
    if question.optional and rng.random() < SKIP_SHARE:
        return None
    if question.type == "text":
        return "A simulated answer"
    if names := [option.name for option in question.options]:
        chosen = rng.permutation(names)[: rng.integers(1, len(names), endpoint=True)].tolist()
        return chosen if question.type == "choices" else chosen[0]
    low, high = question.bounds
    low = low if low is not None else min(0, (high or 100) - 100)
    high = high if high is not None else low + 100
    if math.ceil(low) > math.floor(high):  # no whole number lies between them
        return (low + high) / 2
    return int(rng.integers(math.ceil(low), math.floor(high), endpoint=True))
