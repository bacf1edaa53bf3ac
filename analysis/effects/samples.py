"""Two procedures' answers as one, so that one can be the other's control."""

from dataclasses import replace

import numpy as np

from analysis.core.codes import joint_codes
from analysis.core.comparisons import Comparisons, Displays, Grouping
from analysis.core.cues import NONE, Cue


def join(first: Comparisons, second: Comparisons) -> Comparisons:
    """A participant or context of both is still one. Arms are not kept."""
    both = first, second
    shown = [each.displays for each in both]
    cues = {cue.name: cue for displays in shown for cue in displays.cues}
    weight = None
    if first.weight is not None and second.weight is not None:
        weight = np.concatenate([first.weight, second.weight])

    def units(*groupings: Grouping | None) -> Grouping:
        """Where a procedure names no units, each of its rows is one."""
        codes, copies = [], []
        for answers, grouping in zip(both, groupings, strict=True):
            named = grouping is not None
            own = grouping or Grouping.of(answers.row, answers.weight)
            codes.append(2 * own.codes[own.index].astype(np.int64) + named)
            copies.append(np.ones(len(answers)) if own.copies is None else own.copies[own.index])
        return Grouping.of(
            np.concatenate(codes), None if weight is None else np.concatenate(copies)
        )

    persons = units(*(each.persons if each.clustered else None for each in both))
    clustered = first.clustered or second.clustered
    contexts = cells = None
    if first.contexts is not None or second.contexts is not None:
        contexts = units(first.contexts, second.contexts)
        cells = Grouping.of(joint_codes(persons.index, [contexts.index])) if clustered else None
    return replace(
        first,
        displays=Displays(
            first.items,
            np.concatenate([each.left for each in shown]),
            np.concatenate([each.right for each in shown]),
            tuple(_in_both(cue, shown) for cue in cues.values()),
        ),
        display=np.concatenate([first.display, second.display + len(first.displays)]),
        won=np.concatenate([first.won, second.won]),
        weight=weight,
        row=np.concatenate([first.row, second.row]),
        persons=persons,
        clustered=clustered,
        contexts=contexts,
        cells=cells,
        arm=np.zeros(len(persons), dtype=int),
        arms=("",),
    )


def _in_both(cue: Cue, shown: list[Displays]) -> Cue:
    sides = []
    for displays in shown:
        own, none = displays.cue(cue.name), np.nan if cue.numeric else np.int8(NONE)
        sides.append(np.full((2, len(displays)), none) if own is None else [own.left, own.right])
    left, right = np.hstack(sides)
    return replace(cue, left=left, right=right)
