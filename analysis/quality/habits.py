"""Signs that someone answered without looking: speed, a long run on one side, a side habit."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import bdtr, betaln, gammaln

from analysis.core.codes import an_example
from analysis.core.comparisons import Comparisons
from analysis.core.sequence import question_order
from analysis.effects.overall import UNEVEN_CUE
from analysis.effects.regression import cue_order

# A speeder's median time is under this, or under a third of the median participant's.
SPEEDER_MS = 300
SPEEDER_SHARE = 1 / 3
# A run, or a habit, is flagged if chance would give it to fewer participants than this.
RUN_CHANCE = 0.001
CHANCE = 0.0001
# A habit also takes twice as many answers on one side as on the other.
HABIT_SHARE = 2 / 3
# It takes this many others to say how often people usually choose a side.
FEWEST_PEERS = 9


def people_in(answers: Comparisons, responses: pd.DataFrame) -> pd.DataFrame:
    """A row for each named participant of a procedure. What was not recorded is NaN."""
    person = answers.person if answers.clustered else np.zeros(len(answers), dtype=np.int32)
    first = an_example(person)
    arm = answers.arm[answers.person[first]]
    people = pd.DataFrame(
        {
            "procedure": answers.procedure,
            "arm": np.array(answers.arms, dtype=object)[arm],
            "participant": responses["participant"].iloc[answers.row[first]].to_numpy(),
            "row": answers.row[first],
            "comparisons": np.bincount(person, answers.weight).astype(int),
            **dict.fromkeys(["median_ms", "longest_run", "left_share"], np.nan),
            **dict.fromkeys(["long_run", "side_habit"], False),
        }
    )
    if "response_ms" in responses:
        times = responses["response_ms"].iloc[answers.row].to_numpy(dtype=float, na_value=np.nan)
        people["median_ms"] = pd.Series(times).groupby(person).median()
    if "sides" not in responses or responses["sides"].iloc[answers.row].all():
        lefts, rights = (np.bincount(person, answers.weighted(answers.won == w)) for w in (1, 0))
        people["left_share"] = lefts / np.where(lefts + rights, lefts + rights, np.nan)
        people["side_habit"] = _side_habits(answers, arm, lefts, rights)
        if (trial := question_order(responses, answers.row)) is not None:
            people["longest_run"] = run = _longest_runs(person, trial, answers.won)
            # Where the popular item is always on one side, long runs there are to be expected.
            usual = np.bincount(arm, lefts) / np.maximum(np.bincount(arm, lefts + rights), 1)
            usual = np.maximum(usual, 1 - usual)[arm]
            people["long_run"] = (people["comparisons"] - run + 1) * usual ** (
                run - 1.0
            ) < RUN_CHANCE
    return people[people["participant"].notna()].sort_values("arm", kind="stable")


def fastest_allowed(median_ms: pd.Series) -> float:
    """The median time under which a participant is a speeder."""
    return max(SPEEDER_MS, SPEEDER_SHARE * median_ms.median()) if median_ms.notna().any() else 0


def _longest_runs(person: NDArray, trial: NDArray, won: NDArray) -> NDArray:
    """Per person, the most answers in a row on one side."""
    longest = np.zeros(person.max() + 1, dtype=int)
    known = np.flatnonzero(np.isfinite(trial))
    order = known[
        np.argsort(person[known] * (np.ptp(trial[known]) + 1) + trial[known], kind="stable")
    ]
    person, won = person[order], won[order]
    starts = np.flatnonzero(np.diff(3 * person + 2 * won, prepend=-1))
    lengths = np.diff(starts, append=len(won)) * (won[starts] != 0.5)
    np.maximum.at(longest, person[starts], lengths)
    return longest


def _side_habits(answers: Comparisons, arm: NDArray, lefts: NDArray, rights: NDArray) -> NDArray:
    """Whether each person chose one side far more often than chance and their arm explain."""
    decided, rarer = lefts + rights, np.minimum(lefts, rights)
    habit = (decided > 0) & (rarer <= (1 - HABIT_SHARE) * decided)
    for code in np.unique(arm):
        mine = arm == code
        if not (suspects := np.flatnonzero(habit & mine)).size:
            continue
        own_arm = answers.subset(answers.arm[answers.person] == code) if arm.any() else answers
        ordered = cue_order(own_arm, np.ones(len(answers.displays)))[1] > UNEVEN_CUE
        # The others' share of left choices, and from it their share on the suspect's rarer side.
        left = (lefts[mine].sum() - lefts + 1) / (decided[mine].sum() - decided + 2)
        usual = np.minimum(np.where(lefts > rights, 1 - left, left), 0.5)
        crowd = mine.sum() > FEWEST_PEERS
        if not ordered:
            share = usual[suspects] if crowd else 0.5
            chance = bdtr(rarer[suspects], decided[suspects].astype(int), share)
        elif crowd:
            # Sides follow the items, so tastes spread the shares, and only an outlier is a habit.
            spread = _correlation(lefts[mine], decided[mine])
            chance = np.array([_tail(rarer[at], decided[at], usual[at], spread) for at in suspects])
        else:
            chance = np.ones(len(suspects))
        habit[suspects] = 2 * chance < CHANCE
    return habit


def _correlation(lefts: NDArray, decided: NDArray) -> float:
    """Between two answers of one person, by the method of moments."""
    share = lefts.sum() / decided.sum()
    excess = ((lefts - share * decided) ** 2).sum() / max(share * (1 - share), 1e-9) - decided.sum()
    return float(np.clip(excess / max(decided @ (decided - 1), 1), 1e-6, 0.999))


def _tail(rarer: float, decided: float, share: float, correlation: float) -> float:
    """The beta-binomial chance of choosing a side this rarely."""
    count, size = np.arange(rarer + 1), 1 / correlation - 1
    a, b = share * size, (1 - share) * size
    ways = gammaln(decided + 1) - gammaln(count + 1) - gammaln(decided - count + 1)
    return float(np.exp(ways + betaln(count + a, decided - count + b) - betaln(a, b)).sum())
