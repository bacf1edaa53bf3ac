"""Each judge's own effects, where judges are few. Their mean can hide large, opposite effects."""

import numpy as np

from analysis.core.selection import Selection
from analysis.effects.overall import CueEffect, cue_effects

# With more than this, a procedure has a crowd, and its mean effect speaks for new people.
FEW_JUDGES = 8


def judge_effects(selection: Selection) -> dict[str, list[CueEffect]]:
    """By participant, in the procedures that have few. The intervals describe that judge alone."""
    found: dict[str, list[CueEffect]] = {}
    for answers in selection.procedures.values():
        if not 0 < answers.judges <= FEW_JUDGES:
            continue
        names = selection.responses["participant"].iloc[answers.row]
        for name in sorted(names.dropna().unique()):
            own = answers.part((names == name).to_numpy(np.bool_, na_value=False))
            found.setdefault(str(name), []).extend(cue_effects(own))
    return found
