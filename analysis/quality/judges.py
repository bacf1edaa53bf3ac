"""`assess_judges`: how each participant answered, beside the others and beside themselves."""

from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import bdtr

from analysis.core.codes import an_example, joint_codes, text_codes
from analysis.core.errors import InputError
from analysis.core.notes import Note, distinct
from analysis.core.results import Result
from analysis.core.selection import Selection, select_comparisons
from analysis.core.words import counted, joined
from analysis.effects import contrasts, findings
from analysis.effects.judges import judge_effects
from analysis.effects.results import judges_table
from analysis.quality.habits import CHANCE, fastest_allowed, people_in
from analysis.reading.comparisons import Responses, read_comparisons

# Someone who ties this often, over this many answers, has hardly chosen at all.
TYING_SHARE = 0.9
FEWEST_FOR_TYING = 10
FLAGS = {
    "side_habit": "chose one side far more often than chance would",
    "long_run": "gave an improbably long run of answers on one side",
    "speeder": "answered very fast",
    "always_ties": "nearly always answered with a tie",
    "contrary": "went against the others more often than a coin would",
}


def assess_judges(responses: Responses) -> "Judges":
    """A row for each participant, and their own effects where a procedure has only a few.

    Of several files that name no participants, each is taken as one judge.
    """
    selection = read_comparisons(responses)
    table = selection.responses
    if "participant" not in table and "file" in table:
        selection = select_comparisons(table.assign(participant=table["file"]))
    return Judges(selection)


class Judges(Result):
    """`judges` has a row per participant; `effects` and `tests` are for procedures with few."""

    _SHOWN = (
        "participant",
        "answers",
        "left_share",
        "tie_share",
        "agreement",
        "consistency",
        "flags",
    )

    def __init__(self, selection: Selection) -> None:
        self.selection = selection
        if not any(answers.judges for answers in selection.procedures.values()):
            raise InputError("The table does not say who answered. Give --column participant=NAME.")
        self._effects = judge_effects(selection)

    @cached_property
    def judges(self) -> pd.DataFrame:
        answers = _Answers(self.selection)
        agreed, compared = answers.agreement()
        table = pd.DataFrame(
            {
                "participant": answers.names,
                "answers": answers.total(1).astype(int),
                "left_share": _share(
                    answers.total(answers.sided & (answers.won == 1)),
                    answers.total(answers.sided & (answers.won != 0.5)),
                ),
                "tie_share": _share(answers.total(answers.won == 0.5), answers.total(1)),
                "agreement": _share(agreed, compared),
                "consistency": _share(*answers.consistency()),
            }
        ).set_index("participant")
        signs = self._habits().reindex(table.index, fill_value=False)
        signs["always_ties"] = (table["tie_share"] >= TYING_SHARE) & (
            table["answers"] >= FEWEST_FOR_TYING
        )
        signs["contrary"] = bdtr(agreed, compared.astype(int), 0.5) < CHANCE
        table["flags"] = [[flag for flag in FLAGS if row[flag]] for row in signs.to_dict("records")]
        own = self.effects.drop_duplicates("participant").set_index("participant")
        table[["effect", "ci_low", "ci_high"]] = own[["estimate", "ci_low", "ci_high"]]
        return table.drop(index="", errors="ignore").reset_index()

    @cached_property
    def effects(self) -> pd.DataFrame:
        return judges_table(self._effects)

    @cached_property
    def tests(self) -> pd.DataFrame:
        return contrasts.table_of(contrasts.between_groups("judges differ", self._effects))

    def _habits(self) -> pd.DataFrame:
        named = [each for each in self.selection.procedures.values() if each.judges]
        people = pd.concat([people_in(each, self.selection.responses) for each in named])
        people["speeder"] = people["median_ms"] < fastest_allowed(people["median_ms"])
        who = people["participant"].astype(str)
        return people[["side_habit", "long_run", "speeder"]].groupby(who).any()

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"judges": self.judges, "effects": self.effects, "tests": self.tests}

    @property
    def findings(self) -> list[str]:
        table, sentences = self.judges, findings.describe_judges(self.effects, self.tests)
        for flag, meaning in FLAGS.items():
            if who := [row.participant for row in table.itertuples() if flag in row.flags]:
                share = f"{len(who):,} of {counted(len(table), 'participant')}"
                sentences.append(f"{share} {meaning}: {joined(who, most=6)}.")
        if not table["flags"].map(len).any():
            sentences.append(f"No one is flagged among {counted(len(table), 'participant')}.")
        return sentences

    @property
    def notes(self) -> list[Note]:
        responses, table = self.selection.responses, self.judges
        lacking = {
            "response times, so speed was not checked": "response_ms" not in responses,
            "the order of questions, so runs on one side were not checked": "trial"
            not in responses,
            "sides, so side habits were not checked": table["left_share"].isna().all(),
        }
        notes = [
            Note("not_recorded", f"Not recorded: {what}.")
            for what, absent in lacking.items()
            if absent
        ]
        if table["consistency"].isna().all():
            text = "No one saw a pair again with its sides exchanged, so consistency is unknown."
            notes.append(Note("no_exchanged_pairs", text))
        return distinct([*self.selection.notes, *notes])


def _share(part: NDArray, whole: NDArray) -> NDArray:
    return part / np.where(whole > 0, whole, np.nan)


class _Answers:
    """Every procedure's answers together, each seen from the first item of its pair."""

    def __init__(self, selection: Selection) -> None:
        responses, procedures = selection.responses, selection.procedures.values()
        rows = selection.rows
        left = np.concatenate([each.displays.left[each.display] for each in procedures])
        right = np.concatenate([each.displays.right[each.display] for each in procedures])
        self.won = np.concatenate([each.won for each in procedures])
        self.weight = np.concatenate([each.weighted(np.ones(len(each))) for each in procedures])
        used = responses[
            [name for name in ("participant", "context", "sides") if name in responses]
        ].iloc[rows]
        self.judge, self.names = text_codes(used, "participant")
        self.sided = used["sides"].to_numpy(bool) if "sides" in used else np.ones(len(rows), bool)
        self.order = np.sign(right - left)
        # +1 if the pair's first item won, −1 if the other did, and 0 for a tie.
        self.vote = self.order * np.sign(self.won - 0.5).astype(int)
        sides = [np.maximum(left, right), text_codes(used, "context")[0]]
        self.question = joint_codes(np.minimum(left, right), sides)
        self.own = joint_codes(self.question, [self.judge])

    def total(self, values: NDArray | int) -> NDArray:
        return np.bincount(self.judge, self.weight * values, len(self.names))

    def agreement(self) -> tuple[NDArray, NDArray]:
        """Per judge, the choices that side with most others on that question, and those judged."""
        votes = self.weight * self.vote
        others = np.bincount(self.question, votes)[self.question]
        majority = np.sign(others - np.bincount(self.own, votes)[self.own]) * self.vote
        return self.total(majority > 0), self.total(majority != 0)

    def consistency(self) -> tuple[NDArray, NDArray]:
        """Per judge, over the questions seen both ways round: the sum of the chances that the two
        orders got the same verdict, and the number of those questions."""
        cell = 6 * self.own.astype(np.int64) + 3 * (self.order > 0) + self.vote + 1
        weight = self.weight * self.sided * (self.order != 0)
        counts = np.bincount(cell, weight, 6 * (self.own.max() + 1)).reshape(-1, 2, 3)
        pairings = counts.sum(axis=2).prod(axis=1)
        alike = counts.prod(axis=1).sum(axis=1) / np.maximum(pairings, 1)
        judge, size = self.judge[an_example(self.own)], len(self.names)
        return np.bincount(judge, alike, size), np.bincount(judge, pairings > 0, size)
