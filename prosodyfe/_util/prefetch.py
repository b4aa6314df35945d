"""Overlaps getting speech with editing it."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

DEPTH = 12  # Items that the second thread may be ahead by: about one aligner window's.
T = TypeVar("T")


def prefetch(items: Iterator[T], threaded: bool) -> Generator[T]:
    """Draw on a second thread, if `threaded`. The heavy loops release the interpreter's lock."""
    if not threaded:
        yield from items
        return
    pool = ThreadPoolExecutor(1)
    try:
        queue = deque(pool.submit(next, items, None) for _ in range(DEPTH))
        while (item := queue.popleft().result()) is not None:
            queue.append(pool.submit(next, items, None))
            yield item
    finally:
        pool.shutdown(cancel_futures=True)
