"""Part of a procedure's answers, or two procedures' answers together."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from analysis.core.comparisons import Comparisons, Displays


def subset(answers: Comparisons, keep: NDArray) -> Comparisons:
    """Some of the answers. Displays and people keep their codes, so estimates can be combined."""
    return replace(
        answers,
        display=answers.display[keep],
        won=answers.won[keep],
        person=answers.person[keep],
        row=answers.row[keep],
    )


def join(first: Comparisons, second: Comparisons) -> Comparisons:
    """Two procedures' answers as one, in which a participant of both is still one person."""
    participant = np.union1d(first.participant, second.participant)
    shown = first.displays, second.displays
    return replace(
        first,
        displays=Displays(
            first.items,
            np.concatenate([each.left for each in shown]),
            np.concatenate([each.right for each in shown]),
            np.concatenate([each.badge for each in shown]),
        ),
        display=np.concatenate([first.display, second.display + len(first.displays)]),
        won=np.concatenate([first.won, second.won]),
        person=np.concatenate(
            [
                np.searchsorted(participant, each.participant)[each.person]
                for each in (first, second)
            ]
        ),
        participant=participant,
        arm=np.zeros(len(participant), dtype=int),
        arms=("",),
        row=np.concatenate([first.row, second.row]),
    )
