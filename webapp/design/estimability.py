"""Whether a procedure's displays can tell preference, position and each cue apart.

Take one pair of items, and model the choice of its more popular item. Each display is then a row of
a design matrix: 1 for the preference, ±1 for that item's side, and for each level +1 if that item
has it, -1 if the other has, and 0 if neither. Effects can be told apart if their columns share no
direction, which is when the ranks of the columns add up.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from webapp.design.cues import Cue, Placement
from webapp.design.study import Arm

_SIDES = {"random": (1, -1), "popular_left": (1,), "popular_right": (-1,)}


def why_not_estimable(arms: Sequence[Arm], cues: Mapping[str, Cue]) -> str | None:
    """The cause and its remedy, or None if every effect can be estimated."""
    matrix = np.array([row for arm in arms for row in _displays(arm, cues)])
    preference, position = matrix[:, :1], matrix[:, 1:2]
    if not _apart(preference, position):
        return (
            "each item of a pair is always on the same side, so position cannot be told from "
            'preference. Set sides = "random", or add an arm with the opposite sides.'
        )
    starts = np.cumsum([2, *(len(cue.levels) for cue in cues.values())])
    blocks = dict(zip(cues, np.hsplit(matrix, starts)[1:], strict=False))
    for name, block in blocks.items():
        # An effect compares the same pair with the level on one item and on the other.
        one_way = (block.max(axis=0) != -block.min(axis=0)).any()
        if one_way or not _apart(preference, block):
            return (
                f"a level of {name!r} is always on the same item of a pair, so it cannot be told "
                'from preference. Place it at "random", or add an arm with it on the other item.'
            )
        if not _apart(preference, position, block):
            return (
                f"{name!r} always goes with the same side, so it cannot be told from position. "
                'Place it at "random", or set sides = "random".'
            )
    if not _apart(preference, position, *blocks.values()):
        names = ", ".join(repr(name) for name, block in blocks.items() if block.any())
        return (
            f"some of the cues {names} always go together, so one cannot be told from another. "
            'Place each at "random", or give each an `absent_share`.'
        )
    return None


def _apart(*blocks: np.ndarray) -> bool:
    rank = np.linalg.matrix_rank
    return bool(rank(np.hstack(blocks)) == sum(map(rank, blocks)))


def _displays(arm: Arm, cues: Mapping[str, Cue]) -> Iterator[list[int]]:
    """Cues are drawn independently, so rows that vary one at a time span all that can be shown."""
    for side in _SIDES[arm.sides]:
        shown = {name: _cue_rows(cue, arm.cues.get(name), side) for name, cue in cues.items()}
        first = {name: rows[0] for name, rows in shown.items()}
        varied = [first | {name: row} for name, rows in shown.items() for row in rows[1:]]
        for display in [first, *varied]:
            yield [1, side, *(value for row in display.values() for value in row)]


def _cue_rows(cue: Cue, placement: Placement | None, side: int) -> list[list[int]]:
    absent = [0] * len(cue.levels)
    if placement is None:
        return [absent]
    fixed = {"popular": [1], "unpopular": [-1], "left": [side], "right": [-side]}
    rows = [
        [sign * ((level.name == own) - (level.name == other)) for level in cue.levels]
        for own, other in placement.pairings(cue)
        for sign in fixed.get(placement.on, [1, -1])
    ]
    return [*rows, absent] if placement.absent_share else rows
