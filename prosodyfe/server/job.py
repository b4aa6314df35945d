"""One request's work, and the warnings that it causes."""

import asyncio
import json
import time
import warnings
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, asynccontextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from fastapi import FastAPI, Request

from prosodyfe.core.audio import Audio
from prosodyfe.core.errors import ProsodyWarning
from prosodyfe.server.errors import Refusal, log
from prosodyfe.server.workers import Workers

T = TypeVar("T")

WARNINGS_HEADER = "X-Prosodyfe-Warnings"
MAX_HEADER_BYTES = 3000  # nginx takes 4 KiB of headers by default.

_current: ContextVar["Job"] = ContextVar("job")


class Job:
    """Takes turns on the workers, one at a time, each due when its listener runs dry."""

    def __init__(self, workers: Workers, request: Request | None = None) -> None:
        self._workers, self._request, self._due_s = workers, request, time.monotonic()
        self._turn: Future[Any] = Future()
        self._turn.set_result(None)
        self._warnings: dict[str, None] = {}
        self._taken = 0
        self._logging = False
        self.resources = ExitStack()
        _current.set(self)

    async def run(self, work: Callable[[], T], slack_s: float = 0.0) -> T:
        self._turn = self._workers.submit(self._due_s + slack_s, work)
        try:
            return await asyncio.wrap_future(self._turn)
        except Exception as error:
            raise Refusal.of(error) from error

    def played(self, blocks: Iterable[Audio]) -> Iterator[Audio]:
        """The same blocks, each of which puts off the next turn for as long as it plays."""

        def counted(block: Audio) -> Audio:
            self._due_s = max(self._due_s, time.monotonic()) + block.duration_s
            return block

        return map(counted, blocks)

    def close(self) -> None:
        """Free the `resources`, once no worker is using them."""
        self._turn.add_done_callback(lambda _: self.resources.close())

    async def check_client(self) -> None:
        if self._request is not None and await self._request.is_disconnected():
            raise Refusal(499, "the client has gone")

    def warn(self, message: str) -> None:
        if self._logging and message not in self._warnings:
            log.warning("Too late for %s: %r", WARNINGS_HEADER, message)
        self._warnings[message] = None

    def take_warnings(self) -> list[str]:
        """Those that the client has not been given."""
        untold = list(self._warnings)[self._taken :]
        self._taken += len(untold)
        return untold

    def take_headers(self) -> dict[str, str]:
        """As many warnings as fit. The rest, and any later ones, go to the log."""
        self._logging, listed = True, list[str]()
        for message in self._warnings:
            if len(json.dumps([*listed, message])) > MAX_HEADER_BYTES:
                break
            listed.append(message)
        self._taken = len(listed)
        if rest := list(self._warnings)[self._taken :]:
            log.warning("Too many for %s: %r", WARNINGS_HEADER, rest)
            listed.append(f"and {len(rest)} more, in the server's log")
        return {WARNINGS_HEADER: json.dumps(listed)} if listed else {}


@asynccontextmanager
async def collecting_warnings(_: FastAPI) -> AsyncIterator[None]:
    """Send each of our warnings to the job that caused it. Python would remember them all."""
    with warnings.catch_warnings():
        usual = warnings.showwarning

        def show(message: Warning | str, *rest: Any, **keywords: Any) -> None:
            if isinstance(message, ProsodyWarning) and (job := _current.get(None)):
                job.warn(str(message))
            else:
                usual(message, *rest, **keywords)

        warnings.simplefilter("always", ProsodyWarning)
        warnings.showwarning = show
        yield
