"""Runs the blocking pipeline for a coroutine, on a thread, so that the event loop stays free."""

import asyncio
import contextvars
import copy
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, aclosing
from typing import Any, TypeVar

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
    def work() -> Generator[list[T]]:
        caller.current.set(waiting)
        for item in function(text, context):
            yield [item]

    waiting = caller.Caller(asyncio.get_running_loop())
    # A thread of its own: in a shared pool, streams that wait for text would starve the others.
    pool = ThreadPoolExecutor(1, "prosodyfe-worker")
    steps, run = work(), contextvars.copy_context().run
    try:
        with ExitStack() as stack:
            if isinstance(text, Iterable | AsyncIterable) and not isinstance(text, str | bytes):
                text = _feed(text, waiting, stack)
            while made := await asyncio.wrap_future(pool.submit(run, next, steps, [])):
                yield made[0]
    finally:
        waiting.stop()
        closed = asyncio.wrap_future(pool.submit(run, steps.close))
        pool.shutdown(wait=False)
        await asyncio.wait([closed, *waiting.tasks], timeout=MAX_STOP_WAIT_S)
        if closed.done():
            pool.shutdown()  # The thread has only to exit.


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
