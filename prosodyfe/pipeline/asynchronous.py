"""Runs the blocking pipeline for a coroutine, on a thread, so that the event loop stays free."""

import asyncio
import atexit
import contextvars
import copy
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Generator, Iterable
from concurrent.futures import Future
from contextlib import ExitStack, aclosing, closing
from queue import SimpleQueue
from threading import Thread
from typing import Any, Generic, TypeVar

from prosodyfe.host import caller
from prosodyfe.text.pieces import Feed, Piece, ThreadedFeed

MAX_PIECES_AHEAD = 10_000  # About an hour of speech, as tokens.
# After a stop, the time that a stage in mid-call and an engine's clean-up are waited for.
# A slower one finishes unwatched, since a new reply must not wait for an old one.
MAX_STOP_WAIT_S = 0.2

T = TypeVar("T")


def iterate(
    function: Callable[[Any, Any], Iterable[T]], text: object, context: object
) -> AsyncGenerator[T]:
    """The items of `function(text, context)`, where the text may be an async iterable."""
    # A chat's history is often added to while its reply is still being spoken.
    return _iterate(function, text, copy.copy(context))


async def call(function: Callable[[Any, Any], T], text: object, context: object) -> T:
    """The result of `function(text, context)`, likewise."""
    async with aclosing(iterate(lambda *given: [function(*given)], text, context)) as results:
        return await anext(results)


async def _iterate(
    function: Callable[[Any, Any], Iterable[T]], text: object, context: object
) -> AsyncGenerator[T]:
    waiting = caller.Caller(asyncio.get_running_loop())
    with ExitStack() as stack:
        if isinstance(text, Iterable | AsyncIterable) and not isinstance(text, str | bytes):
            text = _feed(text, waiting, stack)
        worker = _Worker(lambda: function(text, context), waiting)
        try:
            while made := await worker.next():
                yield made[0]
        finally:
            stack.close()
            await worker.stop()


class _Worker(Generic[T]):
    """Makes each item when it is asked for.

    It has a thread of its own: in a pool, streams that wait for text would starve the others.
    That is a daemon, so that a stream whose loop was abandoned cannot keep the program alive.
    """

    def __init__(self, items: Callable[[], Iterable[T]], waiting: caller.Caller) -> None:
        self._items, self._waiting = items, waiting
        self._requests: SimpleQueue[Future[list[T]] | None] = SimpleQueue()
        self._finished: Future[None] = Future()
        run = contextvars.copy_context().run
        self._thread = Thread(target=run, args=[self._work], name="prosodyfe-worker", daemon=True)
        self._thread.start()

    async def next(self) -> list[T]:
        """The next item in a list, which is empty at the end."""
        self._requests.put(request := Future[list[T]]())
        return await asyncio.wrap_future(request)

    async def stop(self) -> None:
        self._waiting.stop()
        atexit.register(self._thread.join)  # Native code may crash if Python exits under it.
        self._requests.put(None)
        finished = asyncio.wrap_future(self._finished)
        await asyncio.wait([finished, *self._waiting.tasks], timeout=MAX_STOP_WAIT_S)
        if finished.done():
            self._thread.join()  # It has only to exit.

    def _work(self) -> None:
        caller.current.set(self._waiting)
        with closing(self._listed()) as items:
            while request := self._requests.get():
                if request.set_running_or_notify_cancel():
                    try:
                        request.set_result(next(items, []))
                    except BaseException as error:
                        request.set_exception(error)
        atexit.unregister(self._thread.join)
        self._finished.set_result(None)

    def _listed(self) -> Generator[list[T]]:
        for item in self._items():
            yield [item]


def _feed(
    source: Iterable[Piece] | AsyncIterable[Piece], waiting: caller.Caller, stack: ExitStack
) -> Feed:
    """Start reading a source ahead of its speech, until `stack` closes."""
    feed: Feed
    if isinstance(source, AsyncIterable):
        room = asyncio.Semaphore(MAX_PIECES_AHEAD)
        feed = Feed(lambda: waiting.loop.call_soon_threadsafe(room.release))
        waiting.tasks.add(asyncio.create_task(_read(source, feed, room)))
    else:
        feed = ThreadedFeed(source, MAX_PIECES_AHEAD)
        stack.callback(feed.close)
    stack.callback(feed.end, caller.Stopped())  # It wakes a worker that waits for text.
    return feed


async def _read(source: AsyncIterable[Piece], feed: Feed, room: asyncio.Semaphore) -> None:
    try:
        async for piece in source:
            feed.put(piece)
            await room.acquire()
            await asyncio.sleep(0)  # The source itself may never yield to the loop.
    except (Exception, asyncio.CancelledError) as error:
        feed.end(error)
        if isinstance(source, AsyncGenerator):
            await source.aclose()
    else:
        feed.end()
