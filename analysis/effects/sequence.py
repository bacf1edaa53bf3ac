"""What the order of questions does: drift of an effect, and carry-over from the last answer."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.core.comparisons import Comparisons
from analysis.core.cues import Term
from analysis.effects.overall import CueEffect
from analysis.effects.procedure import ProcedureFit
from analysis.inference.sandwich import Estimate, Scores, combine


class Sequences:
    """A procedure's answers that have a trial number, sorted by person and then by trial."""

    def __init__(self, answers: Comparisons, trial: NDArray) -> None:
        known = np.flatnonzero(np.isfinite(trial))
        span = np.ptp(trial[known]) + 2 if len(known) else 0
        # One number per answer, which differs by 1 only between a person's successive trials.
        # Rows that name nobody are taken as one sequence.
        moment = (answers.person * span * answers.clustered + trial)[known]
        order = np.argsort(moment, kind="stable")
        self.answers, self.moment = answers.subset(known[order]), moment[order]

    def drift(self, effects: list[CueEffect]) -> Iterator[tuple[CueEffect, Estimate]]:
        """Each effect in the second half of a person's questions, less that in the first."""
        person = self.answers.person * self.answers.clustered
        middle = np.bincount(person, self.moment) / np.maximum(np.bincount(person), 1)
        half = np.sign(self.moment - middle[person]).astype(np.int8)
        effects = [effect for effect in effects if effect.method and effect.term.assigned]

        def effects_in(answers: Comparisons) -> list[Estimate]:
            procedure = ProcedureFit(answers)
            return [CueEffect(procedure, effect.term).effect for effect in effects]

        if half.any():
            late, early = (effects_in(self.answers.subset(half == side)) for side in (1, -1))
            for effect, *parts in zip(effects, late, early, strict=True):
                yield effect, combine(parts, [1, -1])

    def carry_over(self, procedure: ProcedureFit) -> Iterator[tuple[str, Estimate]]:
        """How much choosing a side, a cue or an item raises the chance of doing so again."""
        answers, displays = self.answers, self.answers.displays
        if not answers.clustered or not len(answers) or answers.reactive:
            return
        expected, decided = procedure.fit.chances, answers.won != 0.5
        measured = {term.cue: term for term in procedure.terms if term not in procedure.aliased}
        for cue in reversed(displays.cues):
            if cue.assigned and cue.name in measured:
                has = cue.direction
                cued = decided & (has[answers.display] != 0)
                repeated = Term(cue.name).name if cue.optional else "the same side"
                yield repeated, self._repetition(cued, has > 0, has < 0, expected)
        # Studies hold back repeats of a pair until the end, so only first showings are shuffled.
        fresh = decided & _first_showings(answers)
        yield "the same item", self._repetition(fresh, displays.left, displays.right, expected)

    def _repetition(
        self, use: NDArray, left_key: NDArray, right_key: NDArray, expected: NDArray
    ) -> Estimate:
        """Compare successive answers with all other pairs of answers by the same person.

        The keys say whether each option has the cue, or which item it is. Questions come in random
        order, so without carry-over the two agree on average, whatever the person's habits, tastes
        and arm. A regression on the previous answer would mistake those for carry-over.
        """
        answers = self.answers
        display, person, won = answers.display[use], answers.person[use], answers.won[use] == 1
        successive = np.diff(self.moment[use]) == 1
        if not successive.any():
            return Estimate.missing()
        left, right = left_key.astype(np.int32)[display], right_key.astype(np.int32)[display]
        winner, surprise = np.where(won, left, right), won - expected[display]

        def per_person(values: NDArray) -> NDArray:
            return np.bincount(person, values, answers.people)

        pull = np.zeros(len(winner), dtype=np.int8)
        pull[1:] = successive * (
            (winner[:-1] == left[1:]).astype(np.int8) - (winner[:-1] == right[1:])
        )
        wins = sparse.csr_array(
            (np.ones(len(winner), dtype=np.int32), (person, winner)),
            shape=(answers.people, max(left.max(), right.max()) + 1),
        )
        other_left, other_right = wins[person, left] - won, wins[person, right] - ~won
        usual = per_person(surprise * (other_left - other_right))
        usual /= np.maximum(per_person(other_left + other_right), 1)
        chances = per_person(np.abs(pull))
        if not chances.any():
            return Estimate.missing()
        excess = per_person(surprise * pull) - usual * chances
        value = excess.sum() / chances.sum()
        scores = (excess - value * chances) / chances.sum()
        return Estimate.of(value, {"participants": Scores.of(answers.persons, scores, chances)})


def _first_showings(answers: Comparisons) -> NDArray:
    seen = (
        answers.person * np.int64(len(answers.items) ** 2) + answers.displays.pair[answers.display]
    )
    first = np.zeros(len(answers), dtype=bool)
    first[np.unique(seen, return_index=True)[1]] = True
    return first
