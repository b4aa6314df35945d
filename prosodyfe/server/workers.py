"""A few threads that always do the most urgent work first."""

import contextvars
import itertools
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import PriorityQueue
from typing import Any, TypeVar

T = TypeVar("T")


class Workers:
    """Work is due when its listener would run out of audio.

    So a new request's first sentence goes ahead of the rest of a long one, which is never starved.
    """

    def __init__(self, count: int) -> None:
        self._pool = ThreadPoolExecutor(count, "prosodyfe")
        self._waiting: PriorityQueue[tuple[float, int, Future[Any], Callable[[], Any]]]
        self._waiting, self._order = PriorityQueue(), itertools.count()

    def submit(self, due_s: float, work: Callable[[], T]) -> Future[T]:
        result: Future[T] = Future()
        context = contextvars.copy_context()
        self._waiting.put((due_s, next(self._order), result, lambda: context.run(work)))
        self._pool.submit(self._most_urgent)
        return result

    def _most_urgent(self) -> None:
        _, _, result, work = self._waiting.get()
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(work())
            except BaseException as error:
                result.set_exception(error)
