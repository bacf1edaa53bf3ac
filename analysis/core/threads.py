"""Linear algebra on one thread.

The matrices here are small or are waiting on memory, so more threads gain nothing. On a busy
machine their waiting for one another has made a minute's work take twenty.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any


@contextmanager
def one_thread() -> Iterator[None]:
    """Also a decorator. The caller's own setting is back afterwards."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield


@cache
def _libraries() -> Any:
    # The controller sees only what is loaded, and numpy and scipy each bring a library.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
