"""The one way in which long work shows its progress."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Step = TypeVar("Step")


def progress(steps: Iterable[Step], label: str, total: int | None = None) -> Iterable[Step]:
    """A progress bar on standard error, once the work has taken a few seconds."""
    interval = 0.5 if sys.stderr.isatty() else 10  # a log keeps every update
    return tqdm(steps, label, total, delay=3, mininterval=interval, leave=False)
