"""Unordered pairs of items, which are the entries of a preference matrix."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from analysis.core.comparisons import Displays


@dataclass(frozen=True)
class Pairs:
    """Pairs with `first` < `second`, in sorted order."""

    first: np.ndarray
    second: np.ndarray
    items: int

    @classmethod
    def every(cls, items: int) -> "Pairs":
        return cls(*np.triu_indices(items, 1), items)

    @classmethod
    def shown_in(cls, displays: Displays) -> tuple["Pairs", np.ndarray, np.ndarray]:
        """The pairs shown, each display's pair, and +1 where its first item is left, else -1."""
        left, right, pair = displays.left, displays.right, displays.pair
        first, second = np.empty((2, pair.max() + 1), dtype=int)
        first[pair], second[pair] = np.minimum(left, right), np.maximum(left, right)
        return cls(first, second, len(displays.items)), pair, np.where(left < right, 1.0, -1.0)

    @classmethod
    def sample(cls, known: np.ndarray, most: int) -> "Pairs":
        """The pairs that a square mask marks, or a fixed random sample where they are too many."""
        first, second = np.nonzero(np.triu(known, 1))
        pairs = cls(first, second, len(known))
        if len(pairs) <= most:
            return pairs
        return pairs[np.sort(np.random.default_rng(0).choice(len(pairs), most, replace=False))]

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, which: np.ndarray) -> "Pairs":
        return Pairs(self.first[which], self.second[which], self.items)

    @cached_property
    def differences(self) -> sparse.csr_array:
        """The matrix that takes a value per item to first minus second, per pair."""
        columns = np.column_stack([self.first, self.second]).ravel().astype(np.int32)
        return sparse.csr_array(
            (
                np.tile([1.0, -1.0], len(self)),
                columns,
                2 * np.arange(len(self) + 1, dtype=np.int32),
            ),
            shape=(len(self), self.items),
        )

    def find(self, wanted: "Pairs") -> tuple[np.ndarray, np.ndarray]:
        """Which of the wanted pairs are among these, and where."""
        keys, sought = (pairs.first * self.items + pairs.second for pairs in (self, wanted))
        place = np.minimum(np.searchsorted(keys, sought), len(keys) - 1)
        found = keys[place] == sought
        return found, place[found]

    def read(self, matrix: np.ndarray) -> np.ndarray:
        return matrix[self.first, self.second]

    def fill(self, values: np.ndarray, mirrored: np.ndarray) -> np.ndarray:
        """A matrix with `values` above the diagonal, `mirrored` below, and NaN elsewhere."""
        matrix = np.full((self.items, self.items), np.nan)
        np.fill_diagonal(matrix, 0.5)
        matrix[self.first, self.second] = values
        matrix[self.second, self.first] = mirrored
        return matrix


def summing(group: np.ndarray, groups: int, weight: np.ndarray) -> sparse.csc_array:
    """The matrix that adds up weighted entries by group."""
    starts = np.arange(len(group) + 1, dtype=np.int32)
    return sparse.csc_array((weight, group.astype(np.int32), starts), shape=(groups, len(group)))
