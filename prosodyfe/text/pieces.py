"""Text that arrives in pieces over time, and the signals that come between them."""

import contextvars
import enum
import queue
import threading
from collections.abc import Callable, Collection, Generator, Iterable
from contextlib import closing

# Set by hand. A language model's tokens come 10 to 100 ms apart, or 500 ms on a slow machine.
QUIET_S = 0.3
STALLED_S = 1.0


class Signal(enum.Enum):
    FLUSH = "flush"  # From the caller: speak what has come so far.
    QUIET = "quiet"  # Nothing has come for QUIET_S,
    STALLED = "stalled"  # or for STALLED_S.


FLUSH = Signal.FLUSH
Piece = str | Signal


class Feed:
    """Pieces that one thread puts and another takes, with a signal where the wait grows long.

    `on_wait` is called each time that a piece is wanted.
    """

    def __init__(self, on_wait: Callable[[], object]) -> None:
        self._on_wait = on_wait
        self._queue: queue.SimpleQueue[tuple[Piece] | BaseException | None] = queue.SimpleQueue()

    def put(self, piece: Piece) -> None:
        self._queue.put((piece,))

    def end(self, error: BaseException | None = None) -> None:
        """An `error` is raised in the taker, once it has had the pieces before it."""
        self._queue.put(error)

    def __iter__(self) -> Generator[Piece]:
        while True:
            self._on_wait()
            for wait_s, signal in ((QUIET_S, Signal.QUIET), (STALLED_S - QUIET_S, Signal.STALLED)):
                try:
                    item = self._queue.get(timeout=wait_s)
                    break
                except queue.Empty:
                    pass
                yield signal
            else:
                item = self._queue.get()
            if item is None:
                return
            if isinstance(item, BaseException):
                raise item
            yield item[0]


class ThreadedFeed(Feed):
    """Reads a blocking source on a thread of its own, up to `ahead` pieces before they are wanted.

    The thread is a daemon, since nothing can interrupt a source that never answers.
    """

    def __init__(self, source: Iterable[Piece], ahead: int = 0) -> None:
        self._room, self._closed = threading.Semaphore(ahead), False
        super().__init__(self._room.release)
        run = contextvars.copy_context().run
        name = "prosodyfe-text"
        threading.Thread(target=run, args=(self._read, source), name=name, daemon=True).start()

    def close(self) -> None:
        self._closed = True
        self._room.release()

    def _read(self, source: Iterable[Piece]) -> None:
        try:
            pieces = iter(source)
            while self._room.acquire() and not self._closed:
                self.put(next(pieces))
        except StopIteration:
            self.end()
        except BaseException as error:
            self.end(error)


def timed(source: Iterable[Piece]) -> Generator[Piece]:
    """The pieces of a source, each taken when it is needed, with the signals of its silences."""
    if isinstance(source, Collection | Feed):
        yield from source
    else:
        with closing(ThreadedFeed(source)) as feed:
            yield from feed
