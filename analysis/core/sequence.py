"""The order in which people answered, and cues that followed their earlier answers.

When the winner stays on the left for the next question, the left item is one that this person
likes, and their taste passes for an effect of position. No estimator can undo that.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.core.comparisons import Comparisons, Displays
from analysis.core.notes import Note, in_procedure

# A false alarm takes away a valid effect, so it must happen in under one file in 100,000.
ALARM_Z = 4.5
# A file's rows may have been sorted, so their order is believed only where the pattern is strong.
# With the winner always staying, the pattern's strength is about 0.3.
STRENGTH_IN_ROW_ORDER = 0.1
# Rows that repeat the pair before them this often were sorted by pair, or written out from counts.
SORTED_BY_PAIR = 0.25
# This many answers show the pattern beyond doubt, if it is there.
MOST_CHECKED = 20_000


def question_order(responses: pd.DataFrame, rows: NDArray) -> NDArray | None:
    """Numbers that rise through each person's questions; NaN or None where not recorded."""
    if "trial" not in responses:
        return None
    trial = responses["trial"].iloc[rows].to_numpy(dtype=float, na_value=np.nan)
    return trial if np.isfinite(trial).any() else None


def without_reactive_cues(
    answers: Comparisons, responses: pd.DataFrame
) -> tuple[Comparisons, list[Note]]:
    """Set aside each cue that depends on the person's earlier answers, with a warning."""
    displays = answers.displays
    if displays.main is None or answers.weight is not None:
        return answers, []
    reactive = _reactive(answers, responses)
    if not reactive:
        return answers, []
    kept = [cue for cue in displays.cues if cue.name not in reactive]
    merged, display = Displays.among(displays.items, displays.left, displays.right, kept)
    terms = tuple(term for term in displays.terms if term.cue in reactive)
    notes = [
        in_procedure(
            answers.procedure,
            "reactive_cue",
            f"Which item has {term.name if term.level is None else term.cue} depends on the "
            "person's earlier answers, as when the winner stays on the left. Their taste would "
            "pass for its effect, so no effect is given, and none is removed from the ranking. "
            "Draw it afresh for each question.",
            "warning",
            cue=term.cue,
        )
        for term in terms
    ]
    return replace(
        answers, displays=merged, display=display[answers.display], reactive=terms
    ), notes


def _reactive(answers: Comparisons, responses: pd.DataFrame) -> list[str]:
    """Link each showing of an item to the same person's last one, and look both ways in time.

    If the plan is fixed beforehand, an item's cue goes with its last result just as much as with
    its next, whatever the tastes and the arms. If the cue reacts, it goes with the last.
    """
    displays = answers.displays
    person = answers.person * answers.clustered
    checked = np.flatnonzero(person <= person.max() * MOST_CHECKED / len(answers))[:MOST_CHECKED]
    order = question_order(responses, answers.row[checked])
    display, moment = answers.display[checked], checked if order is None else order
    if order is None and (np.diff(displays.pair[display]) == 0).sum() > SORTED_BY_PAIR * len(
        display
    ):
        return []
    # Against the display's usual result, a sequence that is the same for everyone cancels out.
    usual = (answers.wins[display] + 1) / (answers.totals[display] + 2)
    side = np.repeat([1, -1], len(checked))
    surprise = side * np.tile(answers.won[checked] - usual, 2)
    left, right = displays.left[display], displays.right[display]
    item, rival = np.concatenate([left, right]), np.concatenate([right, left])
    who = np.tile(person[checked], 2)
    in_turn = np.lexsort((np.tile(moment, 2), item, who))
    last, this = in_turn[:-1], in_turn[1:]
    # A pair that returns with its sides exchanged is a design, and not a reaction.
    linked = (who[last] == who[this]) & (item[last] == item[this]) & (rival[last] != rival[this])
    last, this = last[linked], this[linked]

    reactive = []
    for cue in displays.cues:
        if cue.assigned and len(last):
            has = side * np.tile(cue[display].direction, 2)
            excess = has[this] * surprise[last] - has[last] * surprise[this]
            strong = order is not None or abs(excess.mean()) > STRENGTH_IN_ROW_ORDER
            if strong and abs(excess.sum()) > ALARM_Z * np.sqrt(excess @ excess):
                reactive.append(cue.name)
    return reactive
