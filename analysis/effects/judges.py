"""Each judge's own effects, where judges are few. Their mean can hide large, opposite effects.

Files that were pooled into one procedure are kept apart in the same way, since a file often holds
one language model's verdicts.
"""

import numpy as np
import pandas as pd

from analysis.core.selection import Selection
from analysis.effects.overall import CueEffect, cue_effects
from analysis.inference.units import FEW_JUDGES


def judge_effects(selection: Selection, fewest: int = 1) -> dict[str, list[CueEffect]]:
    """By participant or file, in the procedures that have few, and at least `fewest`."""
    found: dict[str, list[CueEffect]] = {}
    responses = selection.responses
    for answers in selection.procedures.values():
        by_person = 0 < answers.judges <= FEW_JUDGES
        if not (by_person or "file" in responses):
            continue
        names = responses["participant" if by_person else "file"].iloc[answers.row]
        if by_person and "file" in responses:
            names = names.astype(object).fillna(responses["file"].iloc[answers.row].astype(object))
        codes, judges = pd.factorize(names)
        if fewest <= len(judges) <= FEW_JUDGES and (by_person or len(judges) > 1):
            for code in np.argsort(judges.astype(str)):
                own = cue_effects(answers.part(codes == code))
                found.setdefault(str(judges[code]), []).extend(own)
    return found
