"""A wild bootstrap over the sampling units, as noise in the wins of each display.

Resampling people or contexts only reweights their residuals, so a method that is close to linear in
the counts needs no refitting. A person or context has the same multipliers in every procedure, so
what they have in common cancels in a difference.
"""

import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.core.comparisons import Comparisons, Grouping
from analysis.core.progress import progress
from analysis.inference.sandwich import FEWEST_PARTICIPANTS
from analysis.inference.units import FEW_JUDGES, Spread, effective_number, overall

FEWEST_IN_ARM = 5  # to be resampled apart from the other arms
BATCH_CELLS = 4_000_000
# Past this many displays and units, drawing every unit in every draw would take most of the time.
MANY_TO_SKETCH = 15_000
OTHER = "other"  # the source of errors that an estimator draws for itself


@dataclass(frozen=True)
class Errors:
    """Draws of the errors of some estimates: a row per draw and a column per estimate.

    Each sampling unit's draws are kept apart until they are needed, since the variance over two
    units is a difference, and has to be taken after any subtraction between procedures.
    """

    sources: Mapping[str, NDArray]
    freedom: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def none(cls, estimates: int) -> "Errors":
        return cls({OTHER: np.empty((0, estimates))})

    def __len__(self) -> int:
        return len(next(iter(self.sources.values())))

    def __getitem__(self, columns: NDArray | slice) -> "Errors":
        return self.map(lambda draws: draws[:, columns])

    def map(self, linear: Callable[[NDArray], NDArray]) -> "Errors":
        """The errors of a linear function of the estimates."""
        return Errors({name: linear(draws) for name, draws in self.sources.items()}, self.freedom)

    def __add__(self, other: "Errors") -> "Errors":
        return self._joined(other, np.add)

    def __sub__(self, other: "Errors") -> "Errors":
        return self._joined(other, np.subtract)

    def _joined(self, other: "Errors", operation: np.ufunc) -> "Errors":
        sources = dict(self.sources)
        for name, draws in other.sources.items():
            sources[name] = operation(sources.get(name, 0), draws)
        freedom = {
            name: min(self.freedom.get(name, np.inf), other.freedom.get(name, np.inf))
            for name in sources
        }
        return Errors(sources, freedom)

    def plus(self, draws: NDArray) -> "Errors":
        """With further errors, independent of the sampling units."""
        return self + Errors({OTHER: draws})

    @cached_property
    def _variances(self) -> dict[str, NDArray]:
        return {
            name: np.einsum("ij,ij->j", draws, draws) / max(len(draws), 1)
            for name, draws in self.sources.items()
        }

    @cached_property
    def spread(self) -> Spread:
        """Each estimate's variance and degrees of freedom; NaN if there are no draws."""
        unknown = 1 if len(self) else np.nan
        return overall(
            {
                name: Spread(variance * unknown, self.freedom.get(name, np.inf))
                for name, variance in self._variances.items()
            }
        )

    @cached_property
    def draws(self) -> NDArray:
        """The errors from all sources together, with the variances of `spread`."""
        sources, variances = dict(self.sources), self._variances
        if sources.pop("cells", None) is not None:
            # The contexts' draws repeat the noise of the cells, which the people's hold already.
            others = sum(each for name, each in variances.items() if name in sources)
            excess = self.spread.variance - others + variances["contexts"]
            share = np.maximum(excess, 0) / np.maximum(variances["contexts"], 1e-300)
            sources["contexts"] = sources["contexts"] * np.sqrt(share)
        first, *rest = sources.values()
        return sum(rest, first)


@dataclass(frozen=True)
class Resampler:
    comparisons: Comparisons
    resamples: int
    seed: int
    group: str = ""
    """Tells apart the parts of one procedure, such as the values of `--by`."""

    @cached_property
    def sampled(self) -> Comparisons:
        """Where two judges give nearly every answer, the errors describe them and not others."""
        data = self.comparisons
        if not data.clustered or data.people > FEW_JUDGES:
            return data
        enough = effective_number(data.persons.total(data.weight)) >= FEWEST_PARTICIPANTS
        return data if enough else data.of_these_judges()

    @property
    def count(self) -> int:
        return self.resamples

    def own_rng(self, purpose: str) -> np.random.Generator:
        """Random numbers for this procedure alone, whichever others the table holds."""
        return self.common_rng(f"{purpose} {self.comparisons.procedure} {self.group}")

    def common_rng(self, purpose: str) -> np.random.Generator:
        """Random numbers that every procedure shares, for errors that they would share."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode())])

    def errors(
        self, residuals: NDArray, respond: Callable[[NDArray], NDArray], *, pooled: bool = False
    ) -> Errors:
        """The errors of estimates that are linear in the wins, from one residual per answer.

        `respond` takes changes in the wins (displays by draws) to changes in the estimates
        (estimates by draws). `pooled` says that each estimate rests on many displays, and that
        `respond` also takes a sparse matrix.
        """
        sources, freedom = {}, {}
        for unit, grouping in self.sampled.groupings.items():
            many = min(len(grouping), len(self.sampled.displays)) > MANY_TO_SKETCH
            noises = self._sketch if pooled and many else self.win_noise
            batches = [respond(noise).T for noise in noises(residuals, unit)]
            nothing = np.zeros((len(self.comparisons.displays), 1))
            sources[unit] = np.vstack(batches) if batches else respond(nothing).T[:0]
            freedom[unit] = self._effective_number(grouping) - self._strata(unit).max() - 1
        return Errors(sources, freedom)

    def win_noise(self, residuals: NDArray, unit: str) -> Iterator[NDArray]:
        """Batches of changes in the wins, displays by draws, from resampling one kind of unit."""
        data = self.sampled
        grouping, displays = data.groupings[unit], len(data.displays)
        if unit == "answers":
            deviation, rng = np.sqrt(data.per_display(residuals**2))[:, None], self.own_rng(unit)
        else:
            values = data.weighted(residuals) * self._scale(unit)[grouping.index]
            by_unit = sparse.csr_array(
                (values, (data.display, grouping.index)), shape=(displays, len(grouping))
            )
        sizes = self.batches(max(displays, len(grouping) * (unit != "answers")))
        for done, size in enumerate(progress(sizes, f"Resampling {data.procedure}")):
            if unit == "answers":
                yield deviation * rng.standard_normal((displays, size))
            else:
                yield by_unit @ self.multipliers(unit, done * sizes[0], size)

    def _sketch(self, residuals: NDArray, unit: str) -> Iterator[sparse.csr_array]:
        """Like `win_noise`, with each unit in a few draws only, which keeps the variances.

        They are so many that every draw has an answer or two about each item.
        """
        data, grouping = self.sampled, self.sampled.groupings[unit]
        each = -(-self.count * len(data.items) // len(data))
        # A unit's numbers, each a draw and a sign, go in even steps from a random start.
        rng, shape = self.common_rng(f"{unit} sketch"), (int(grouping.codes[-1]) + 1, 2)
        start, step = rng.integers(2 * self.count, size=shape, dtype=np.int32)[grouping.codes].T
        drawn = (start + np.arange(each, dtype=np.int32)[:, None] * step).T % (2 * self.count)
        drawn = drawn[grouping.index]
        values = data.weighted(residuals) * self._scale(unit)[grouping.index]
        values = values[:, None] * np.sqrt(self.count / each) * (2 * (drawn & 1) - 1)
        places = np.repeat(data.display, each), (drawn >> 1).ravel()
        yield sparse.csr_array((values.ravel(), places), shape=(len(data.displays), self.count))

    def batches(self, rows: int) -> list[int]:
        """How many draws to make at a time, so that arrays with this many rows stay small."""
        batch = 8 * max(1, BATCH_CELLS // rows // 8)
        return [min(batch, self.count - start) for start in range(0, self.count, batch)]

    def multipliers(self, unit: str, start: int, size: int) -> NDArray:
        """Random signs, units by draws, centred within arms. `start` is a multiple of eight."""
        codes = self.sampled.groupings[unit].codes
        span = int(codes[-1]) + 1
        # Each eight draws have a stream of their own, with one byte for every unit of the table.
        octets = [
            np.frombuffer(self.common_rng(f"{unit} {first}").bytes(span), np.uint8)[codes]
            for first in range(start, start + size, 8)
        ]
        signs = 2.0 * np.unpackbits(np.column_stack(octets), axis=1, count=size) - 1
        strata = self._strata(unit)
        for stratum in range(strata.max() + 1):
            mine = strata == stratum if strata.any() else slice(None)
            signs[mine] -= signs[mine].mean(axis=0)
        return signs

    def _strata(self, unit: str) -> NDArray:
        """Each unit's arm, or one stratum for all if they are not people in large enough arms."""
        data = self.sampled
        if unit == "participants" and np.bincount(data.arm).min() >= FEWEST_IN_ARM:
            return data.arm
        return np.zeros(len(data.groupings[unit]), dtype=np.int8)

    def _scale(self, unit: str) -> NDArray:
        """The correction for each unit's leverage, which is its share of its stratum's answers."""
        grouping, strata = self.sampled.groupings[unit], self._strata(unit)
        sizes = grouping.total(self.sampled.weight)
        copies = 1 if grouping.copies is None else grouping.copies
        share = sizes / copies / np.bincount(strata, sizes)[strata]
        return 1 / np.sqrt(copies * np.maximum(1 - share, 1e-6))

    def _effective_number(self, grouping: Grouping) -> float:
        return effective_number(grouping.total(self.sampled.weight), grouping.copies)
