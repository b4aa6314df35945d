"""Which requests are worked on, so that clients that do not read cannot keep out those that do."""

import asyncio
import time
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from prosodyfe.server.errors import Refusal

# Set by hand. A client that has fallen MAX_LAG_S behind this rate is not listening as it reads.
MIN_BYTES_PER_S = 8000  # Two thirds of the compressed formats' rate.
MAX_LAG_S = 15.0  # TCP shows a listener's progress only in steps of several seconds.

T = TypeVar("T")


class Stalled(Exception):
    """The client stops reading, or stops sending. The message says why it is dropped."""


class Client:
    """Knows how long the client of one request keeps the server waiting."""

    def __init__(self, timeout_s: float) -> None:
        self._timeout_s = timeout_s
        self._timeout: asyncio.Timeout | None = None
        self._since_s = self._lag_s = 0.0
        self._evicted = False

    @property
    def blocked(self) -> bool:
        return self._timeout is not None

    @property
    def lag_s(self) -> float:
        """How far the client is behind `MIN_BYTES_PER_S`. Only meaningful while `blocked`."""
        return self._lag_s + time.monotonic() - self._since_s

    def evict(self) -> None:
        self._evicted = True
        if self._timeout and not self._timeout.expired():
            self._timeout.reschedule(0)

    async def wait(self, transfer: Awaitable[T], size: int = 0, fault: str = "read nothing") -> T:
        """`size` is the bytes that the client takes in it."""
        self._since_s = time.monotonic()
        try:
            async with asyncio.timeout(self._timeout_s) as self._timeout:
                result = await transfer
        except TimeoutError:
            if not self._evicted:
                raise Stalled(f"it {fault} for {self._timeout_s:g} s") from None
        finally:
            self._timeout = None
        if self._evicted:
            raise Stalled("it was the slowest reader of a full server")
        self._lag_s = max(self.lag_s - size / MIN_BYTES_PER_S, 0)
        return result


class Admission:
    """A reply that waits for its client does no work, so it does not count as a request.

    It does hold a buffer, so only twice `max_requests` replies are open in all. There is no
    lock, as only the event loop comes here.
    """

    def __init__(self, max_requests: int) -> None:
        self._max_requests = max_requests
        self._open: set[Client] = set()

    @contextmanager
    def admitted(self, client: Client) -> Iterator[None]:
        self._make_room()
        self._open.add(client)
        try:
            yield
        finally:
            self._open.discard(client)

    def _make_room(self) -> None:
        blocked = [client for client in self._open if client.blocked]
        if len(self._open) - len(blocked) < self._max_requests:
            if len(self._open) < 2 * self._max_requests:
                return
            slowest = max(blocked, key=lambda client: client.lag_s)
            if slowest.lag_s > MAX_LAG_S:
                self._open.remove(slowest)
                return slowest.evict()
        message = f"the server is busy with {len(self._open)} requests; try again shortly"
        raise Refusal(429, message, code="rate_limit_exceeded")
