"""How much one request may hold, and how fast one address may take places."""

import threading
import time
from collections import Counter

MAX_BODY_BYTES = 64 << 10
CONSENTS_PER_MINUTE = 1000


class RateLimit:
    """Counts by address within the current minute, in memory, and then forgets them all."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._counts: Counter[int] = Counter()
        self._started = time.monotonic()
        self._lock = threading.Lock()

    def allows(self, address: str | None) -> bool:
        with self._lock:
            if time.monotonic() - self._started >= 60:
                self._counts.clear()
                self._started = time.monotonic()
            self._counts[hash(address)] += 1
            return self._counts[hash(address)] <= self._per_minute
