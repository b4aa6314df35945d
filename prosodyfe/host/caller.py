"""The coroutine that a worker thread works for: it lends its event loop, and may stop the work."""

from __future__ import annotations

import inspect
import os
import threading
from collections.abc import Awaitable
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, Any

from prosodyfe.core.errors import ProsodyError

if TYPE_CHECKING:  # It is slow to import, and most programs never need it.
    import asyncio


class Stopped(BaseException):
    """Unwinds a worker whose result is no longer wanted, past every handler of errors."""


class Caller:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.loop = loop
        self.stopped = False
        self.tasks: set[asyncio.Future[Any]] = set()  # What the loop is running for the worker.

    def stop(self) -> None:
        """Call this on the loop."""
        self.stopped = True
        for task in self.tasks:
            task.cancel()

    async def run(self, awaitable: Awaitable[Any]) -> Any:
        import asyncio

        task = asyncio.ensure_future(awaitable)
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)
        if self.stopped:
            task.cancel()
        return await task


current: ContextVar[Caller | None] = ContextVar("caller", default=None)


def check_wanted() -> None:
    if (caller := current.get()) and caller.stopped:
        raise Stopped


def awaited(result: Any) -> Any:
    """A stage's result, which an async stage makes on the caller's loop while this thread waits."""
    if not inspect.isawaitable(result):
        return result
    import asyncio

    caller = current.get()
    if caller is None and _loop_is_running():
        # The engine may need the very loop that this call would block.
        if inspect.iscoroutine(result):
            result.close()
        raise ProsodyError("the engine is async and an event loop is running: use asay or astream")
    caller = caller or _background_caller(os.getpid())
    try:
        return asyncio.run_coroutine_threadsafe(caller.run(result), caller.loop).result()
    finally:
        check_wanted()


def _loop_is_running() -> bool:
    import asyncio

    try:
        return asyncio.get_running_loop().is_running()
    except RuntimeError:
        return False


@cache
def _background_caller(process_id: int) -> Caller:
    """One loop serves a process's plain calls, since an engine's connections are bound to it."""
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="prosodyfe-engine-loop", daemon=True).start()
    return Caller(loop)
