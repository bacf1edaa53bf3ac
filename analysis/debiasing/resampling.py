"""A centred bootstrap of participants within arms, as noise in the wins of each display.

Resampling people only reweights their residuals, so a method that is close to linear in the counts
needs no refitting.
"""

import sys
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from tqdm import tqdm

from analysis.core.comparisons import Comparisons
from analysis.debiasing.pairs import summing

FEWEST_PEOPLE = 5
BATCH_CELLS = 4_000_000


@dataclass(frozen=True)
class Resampler:
    comparisons: Comparisons
    resamples: int
    seed: int

    @property
    def count(self) -> int:
        return self.resamples if self.comparisons.people >= FEWEST_PEOPLE else 0

    def own_rng(self, purpose: str) -> np.random.Generator:
        """Random numbers for this procedure alone, whichever others the table holds."""
        return self.common_rng(f"{purpose} {self.comparisons.procedure}")

    def common_rng(self, purpose: str) -> np.random.Generator:
        """Random numbers that every procedure shares, for errors that they would share."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode())])

    def win_noise(
        self, residuals: np.ndarray, through: tuple[np.ndarray, np.ndarray] | None = None
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """Batches of resamples: which they are, and the change in wins, displays by resamples.

        `through` adds each person's pull on a few parameters (people by parameters), and the pull
        of those on the wins (displays by parameters).
        """
        data, rng = self.comparisons, self.own_rng("people")
        if data.clustered:
            by_person = self._by_person(residuals)
        else:
            deviation = np.sqrt(data.per_display(residuals**2))[:, None]
        batch = max(1, BATCH_CELLS // max(len(data.displays), data.people * data.clustered))
        for start in progress(range(0, self.count, batch), f"Resampling {data.procedure}"):
            size = min(batch, self.count - start)
            if data.clustered:
                weights = self._centred_weights(size, rng)
                noise = by_person @ weights
                if through:
                    noise += through[1] @ (through[0].T @ weights)
            else:
                noise = deviation * rng.standard_normal((len(deviation), size))
            yield slice(start, start + size), noise

    def counts(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each resample's wins and answers per display, for methods that must be refitted."""
        data, rng = self.comparisons, self.own_rng("people")
        if data.clustered:
            wins, totals = self._by_person(data.won), self._by_person(np.ones(len(data)))
        else:
            # Independent rows differ only in display and outcome, so those are what is drawn.
            kinds, rows = np.unique(
                3 * data.display + (2 * data.won).astype(int), return_counts=True
            )
            wins = summing(kinds // 3, len(data.displays), kinds % 3 / 2)
            totals = summing(kinds // 3, len(data.displays), np.ones(len(kinds)))
        for _ in range(self.count):
            if data.clustered:
                times = self._times_drawn(1, rng)[:, 0]
            else:
                times = rng.multinomial(len(data), rows / len(data))
            yield wins @ times, totals @ times

    def _by_person(self, values: np.ndarray) -> sparse.csr_array:
        data = self.comparisons
        shape = (len(data.displays), data.people)
        return sparse.csr_array((values, (data.display, data.person)), shape=shape)

    @cached_property
    def _strata(self) -> list[np.ndarray]:
        """The people of each arm, or everyone together if an arm is too small to resample."""
        arm = self.comparisons.arm
        if np.bincount(arm).min() < FEWEST_PEOPLE:
            return [np.arange(len(arm))]
        return [np.flatnonzero(arm == code) for code in range(arm.max() + 1)]

    def _times_drawn(self, size: int, rng: np.random.Generator) -> np.ndarray:
        """People by resamples."""
        drawn = np.vstack([rng.choice(people, (len(people), size)) for people in self._strata])
        cells = (drawn * size + np.arange(size)).ravel()
        return np.bincount(cells, minlength=len(cells)).reshape(-1, size)

    def _centred_weights(self, size: int, rng: np.random.Generator) -> np.ndarray:
        # As in Student's t, allow for the spread between people being only an estimate.
        people = self.comparisons.people
        widening = np.sqrt(people / rng.chisquare(people - len(self._strata), size))
        return (self._times_drawn(size, rng) - 1) * widening


def progress(steps: Iterable[int], label: str) -> Iterable[int]:
    """A progress bar on standard error, once the work has taken a few seconds."""
    interval = 0.5 if sys.stderr.isatty() else 10  # a log keeps every update
    return tqdm(steps, desc=label, delay=3, mininterval=interval, leave=False)
