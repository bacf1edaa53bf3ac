"""The questions that one participant will see, drawn before any is shown."""

import math
from collections.abc import Iterator
from itertools import chain, repeat
from random import Random
from typing import Literal, NamedTuple, TypeVar

from webapp.design.cues import Cue, Placement
from webapp.design.loading import HostedStudy
from webapp.design.stimuli import Context, gold_items
from webapp.design.study import Arm, Side

Kind = Literal["comparison", "attention", "gold", "practice"]
# For each cue that a question shows, its level on the left and its level on the right.
Levels = dict[str, tuple[str | None, str | None]]
Choice = TypeVar("Choice")

_TRIES_FOR_A_NEW_PAIR = 20


class Trial(NamedTuple):
    """One question, as the table `trials` holds it."""

    trial: int
    kind: Kind
    context: str | None
    left_item: str
    right_item: str
    cues: Levels | None = None
    # The side that passes an attention check or a gold question.
    expected: Side | None = None


class _Pair(NamedTuple):
    context: str | None
    popular: str
    unpopular: str


def draw_plan(hosted: HostedStudy, arm: Arm, random: Random, hand: int = 0) -> list[Trial]:
    """`hand` says which share of the stimuli's pairs this participant is dealt."""
    study = hosted.study
    count = study.questions - len(study.check_trials)
    if study.repeat_pairs == "freely":
        pairs = [_any_pair(hosted, random) for _ in range(count)]
    elif study.stimuli is None:
        pairs = _pairs_of_items(hosted, count, random)
    else:
        pairs = random.sample(_dealt_pairs(hosted, range(hand * count, (hand + 1) * count)), count)
    used = set(pairs)
    practice = [_new_pair(hosted, used, random) for _ in range(study.practice)]
    questions = chain(
        _displays(hosted, arm, practice, "practice", random),
        _displays(hosted, arm, pairs, "comparison", random),
    )

    checks = []
    for side in study.attention_checks:
        context, *items = _new_pair(hosted, used, random)
        random.shuffle(items)
        checks.append(Trial(0, "attention", context, items[0], items[1], expected=side))
    sides: list[Side] = ["left", "right"]
    for number, side in enumerate(_evenly(sides, len(study.gold), random), 1):
        left, right = gold_items(number)[:: 1 if side == "left" else -1]
        checks.append(Trial(0, "gold", None, left, right, expected=side))
    random.shuffle(checks)
    placed = dict(zip(study.check_trials, checks, strict=True))
    return [
        Trial(number, *(placed.get(number) or next(questions))[1:])
        for number in range(1, study.plan_length + 1)
    ]


def _displays(
    hosted: HostedStudy, arm: Arm, pairs: list[_Pair], kind: Kind, random: Random
) -> Iterator[Trial]:
    """Give pairs their sides and their cues."""
    draws = [
        (cue.name, placement.on, iter(_draw_levels(cue, placement, len(pairs), random)))
        for cue in hosted.study.cues
        if (placement := arm.cues.get(cue.name))
    ]
    for context, popular, unpopular in pairs:
        popular_left = (
            random.random() < 0.5 if arm.sides == "random" else arm.sides == "popular_left"
        )
        on_left = {
            "left": True,
            "right": False,
            "popular": popular_left,
            "unpopular": not popular_left,
        }
        cues: Levels = {}
        for name, on, drawn in draws:
            if levels := next(drawn):
                cues[name] = levels if on_left.get(on, random.random() < 0.5) else levels[::-1]
        left, right = (popular, unpopular) if popular_left else (unpopular, popular)
        yield Trial(0, kind, context, left, right, cues or None)


def _draw_levels(
    cue: Cue, placement: Placement, count: int, random: Random
) -> list[tuple[str, str | None] | None]:
    # Rounding at random keeps the share exact on average, however few the questions.
    absent = math.floor(count * placement.absent_share + random.random())
    levels = [*_evenly(placement.pairings(cue), count - absent, random), *repeat(None, absent)]
    random.shuffle(levels)
    return levels


def _evenly(choices: list[Choice], count: int, random: Random) -> list[Choice]:
    """Each choice as often as any other, to within one, in random order."""
    rounds, rest = divmod(count, len(choices))
    return random.sample(choices * rounds + random.sample(choices, rest), count)


def _pairs_of_items(hosted: HostedStudy, count: int, random: Random) -> list[_Pair]:
    """Every pair once before any repeats. They are drawn by number, and never all listed."""
    items = [item.id for item in hosted.study.items]
    total = math.comb(len(items), 2)
    numbers: list[int] = []
    while len(numbers) < count:
        numbers += random.sample(range(total), min(total, count - len(numbers)))
    return [_numbered_pair(hosted, None, items, number) for number in numbers]


def _dealt_pairs(hosted: HostedStudy, places: range) -> list[_Pair]:
    """A stretch of one endless sequence, which visits the contexts in turn.

    Each visit takes that context's next pair. Consecutive stretches thus cover the contexts evenly,
    and the pairs within each, at a cost that does not depend on how many there are.
    """
    contexts: list[Context] = hosted.stimuli.dealing_order
    visits = (divmod(place, len(contexts)) for place in places)
    return [
        _numbered_pair(hosted, contexts[index].id, contexts[index].dealing_order, visit)
        for visit, index in visits
    ]


def _numbered_pair(
    hosted: HostedStudy, context: str | None, items: list[str], number: int
) -> _Pair:
    """A game of a round-robin tournament by the circle method, so that items appear evenly too."""
    circle = len(items) - 1 + len(items) % 2
    turn, game = divmod(number % math.comb(len(items), 2), len(items) // 2)
    distance = game + len(items) % 2
    first = items[(turn + distance) % circle]
    second = items[(turn - distance) % circle] if distance else items[-1]
    return _ordered(hosted, context, first, second)


def _any_pair(hosted: HostedStudy, random: Random) -> _Pair:
    if hosted.study.stimuli is None:
        first, second = random.sample(hosted.study.items, 2)
        return _ordered(hosted, None, first.id, second.id)
    context = random.choice(hosted.stimuli.dealing_order)
    return _ordered(hosted, context.id, *random.sample(context.dealing_order, 2))


def _new_pair(hosted: HostedStudy, used: set[_Pair], random: Random) -> _Pair:
    """For practice or a check: if one is easily found, a pair that is not asked again."""
    all_used = len(used) == math.comb(len(hosted.study.items), 2)
    for _ in range(1 if all_used else _TRIES_FOR_A_NEW_PAIR):
        if (pair := _any_pair(hosted, random)) not in used:
            break
    used.add(pair)
    return pair


def _ordered(hosted: HostedStudy, context: str | None, first: str, second: str) -> _Pair:
    if hosted.ranks[first] > hosted.ranks[second]:
        first, second = second, first
    return _Pair(context, first, second)
