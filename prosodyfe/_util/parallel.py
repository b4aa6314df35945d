"""Runs calls on several threads, and gives their results in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self, TypeVar

AHEAD = 4  # Calls in hand for each thread, so that a long one leaves no other thread idle.
T = TypeVar("T")


def cores() -> int:
    """Those that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Threads:
    """With a count of 1, every call is made on the caller's own thread."""

    def __init__(self, count: int) -> None:
        self._count, self._pool = count, ThreadPoolExecutor(count)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def in_order(self, calls: Iterable[Callable[[], T]]) -> Iterator[T]:
        """`calls` is drawn on the caller's thread, only a little ahead of the results."""
        if self._count == 1:
            yield from (call() for call in calls)
            return
        queue: deque[Future[T]] = deque()
        for call in calls:
            queue.append(self._pool.submit(call))
            if len(queue) > AHEAD * self._count:
                yield queue.popleft().result()
        while queue:
            yield queue.popleft().result()
