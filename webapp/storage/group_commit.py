"""Letting the requests that arrive during one commit share the next."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

from sqlalchemy import Connection

from webapp.storage.database import Database

Request = TypeVar("Request")
Reply = TypeVar("Reply")


class GroupCommit(Generic[Request, Reply]):
    """A disk syncs a hundred rows as fast as one, so this is what sets the rate of answers.

    `write` takes a transaction and some requests, and gives each its reply or its refusal. Nobody
    gets either until the transaction is committed; if that fails, they all get the error.
    """

    def __init__(
        self,
        database: Database,
        write: Callable[[Connection, Sequence[Request]], Sequence[Reply | Exception]],
    ) -> None:
        self._database, self._write = database, write
        self._waiting: deque[tuple[Request, Future[Reply]]] = deque()
        self._writer = ThreadPoolExecutor(1, "group-commit")

    def submit(self, request: Request) -> Future[Reply]:
        reply: Future[Reply] = Future()
        self._waiting.append((request, reply))
        self._writer.submit(self._commit_waiting)
        return reply

    def _commit_waiting(self) -> None:
        waiting = [self._waiting.popleft() for _ in range(len(self._waiting))]
        group = [each for each in waiting if each[1].set_running_or_notify_cancel()]
        if not group:  # an earlier turn took them along, or they gave up
            return
        try:
            with self._database.writing() as connection:
                outcomes = self._write(connection, [request for request, _ in group])
        except Exception as error:
            outcomes = [error] * len(group)
        for (_, reply), outcome in zip(group, outcomes, strict=True):
            if isinstance(outcome, Exception):
                reply.set_exception(outcome)
            else:
                reply.set_result(outcome)
