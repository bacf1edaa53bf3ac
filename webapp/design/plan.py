"""The questions that one participant will see, drawn before any is shown."""

import math
from random import Random
from typing import Literal, TypedDict

from webapp.design.study import Arm, Side, Study


class Trial(TypedDict):
    trial: int
    kind: Literal["comparison", "attention"]
    left: str
    right: str
    emphasized: str | None
    instructed: Side | None


def make_trial(
    number: int, left: str, right: str, emphasized: str | None, instructed: Side | None
) -> Trial:
    return Trial(
        trial=number,
        kind="attention" if instructed else "comparison",
        left=left,
        right=right,
        emphasized=emphasized,
        instructed=instructed,
    )


def draw_plan(study: Study, arm: Arm, random: Random) -> list[Trial]:
    count = study.questions - len(study.attention_checks)
    pairs = _draw_pairs(study, count, random)
    badged = _draw_badged(count, arm.unbadged_share, random)
    sides = random.sample(study.attention_checks, len(study.attention_checks))
    checks = dict(zip(study.check_trials, sides, strict=True))

    plan = []
    for number in range(1, study.questions + 1):
        instructed, emphasized = checks.get(number), None
        if instructed:
            left, right = (item.id for item in random.sample(study.items, 2))
        else:
            left, right = popular, unpopular = pairs.pop()
            if arm.sides == "popular_right" or (arm.sides == "random" and random.random() < 0.5):
                left, right = right, left
            if badged.pop() and arm.badge != "none":
                on_popular = random.random() < 0.5 if arm.badge == "random" else None
                emphasized = popular if on_popular or arm.badge == "popular" else unpopular
        plan.append(make_trial(number, left, right, emphasized, instructed))
    return plan


def _draw_pairs(study: Study, count: int, random: Random) -> list[tuple[str, str]]:
    """Pairs as (more popular, less popular), the first question last.

    Pairs are drawn by their number, so that a study of many items never lists them all.
    """
    total = math.comb(len(study.items), 2)
    numbers = random.choices(range(total), k=count) if study.repeat_pairs == "freely" else []
    while len(numbers) < count:
        numbers += random.sample(range(total), min(total, count - len(numbers)))
    pairs = []
    for number in reversed(numbers):
        later = (1 + math.isqrt(1 + 8 * number)) // 2
        pairs.append((study.items[number - math.comb(later, 2)].id, study.items[later].id))
    return pairs


def _draw_badged(count: int, unbadged_share: float, random: Random) -> list[bool]:
    # Rounding at random keeps the share exact on average, however few the questions.
    unbadged = math.floor(count * unbadged_share + random.random())
    return random.sample([False] * unbadged + [True] * (count - unbadged), count)
