"""The answers that the model of people reads, arranged so that its cost is in step with them."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from analysis.core.codes import an_example, dense_codes
from analysis.core.comparisons import Comparisons

# More answers than this add little to what is known of how a cue acts, so a sample is read.
MOST_ANSWERS = 100_000
# A person's answers are dealt into sessions of at most this many, which count as separate people.
# So a few judges with thousands of answers each still show how much the estimates vary.
LONGEST_SESSION = 64
# A session's cost is the cube of the tastes that are tracked. The others count as noise.
MOST_TASTES = 16


class Sessions:
    """Arrays have one entry per answer that is read, unless they say otherwise."""

    def __init__(self, data: Comparisons) -> None:
        self.row, self.session, self.copies = _sample(data)
        self.display = data.display[self.row]
        self.sizes = np.bincount(self.session)  # per session
        self.sides = np.stack([data.displays.left, data.displays.right])[:, self.display]

        items = len(data.items)
        met, meeting, times = np.unique(
            (self.session.astype(np.int64) * items + self.sides).ravel(),
            return_inverse=True,
            return_counts=True,
        )
        meeting = meeting.reshape(2, -1)
        session, item = np.divmod(met, items)
        slot = _places(session, -times)
        tracked = (times > 1) & (slot < min(MOST_TASTES, self.sizes.mean()))
        # Sessions by slots: the items that each met most often. An empty slot holds `items`.
        self.items = np.full((len(self.sizes), slot[tracked].max(initial=0) + 1), items)
        self.items[session[tracked], slot[tracked]] = item[tracked]
        self.slots, self.tracked = (slot * tracked)[meeting], tracked[meeting]  # for both sides

    def total(self, values: Iterable[NDArray]) -> NDArray:
        """Each row's sums by session."""
        return np.array([np.bincount(self.session, row) for row in values])


def _sample(data: Comparisons) -> tuple[NDArray, NDArray, NDArray]:
    """The rows to read, each one's session, and how many alike sessions each stands for."""
    kind = 3 * data.display.astype(np.int64) + (2 * data.won).astype(int)
    if not data.clustered:
        kind = dense_codes(kind)[0]
        # Without people there is less to learn, and each answer costs a session.
        copies = _thinned(np.bincount(kind, data.weight), MOST_ANSWERS // 10)
        read = np.flatnonzero(copies)
        return an_example(kind)[read], np.arange(len(read)), copies[read]
    row = np.arange(len(data))
    if data.weight is not None:
        row = np.repeat(row, _thinned(data.weight, MOST_ANSWERS))
    person = data.person[row]
    count = -(-np.bincount(person) // LONGEST_SESSION)
    session = (np.cumsum(count) - count)[person]
    if count.max() > 1:
        session += _places(person, kind[row]) % count[person]
    chosen = np.random.default_rng(0).random(count.sum()) < MOST_ANSWERS / len(row)
    read = chosen[session]
    return row[read], dense_codes(session[read])[0], np.ones(chosen.sum())


def _thinned(counts: NDArray, most: int) -> NDArray:
    """Whole counts in the same proportions that add up to no more than `most`."""
    ends = np.ceil(np.cumsum(counts) * min(1, most / counts.sum()))
    return np.diff(ends, prepend=0).astype(int)


def _places(group: NDArray, key: NDArray) -> NDArray:
    """Each entry's place from 0 within its group, in the order of `key`."""
    sizes, places = np.bincount(group), np.empty(len(group), dtype=int)
    starts = np.repeat(np.cumsum(sizes) - sizes, sizes)
    places[np.lexsort((key, group))] = np.arange(len(group)) - starts
    return places
