"""Where tasks run. Local processes and Dask are both a `concurrent.futures` executor."""

import multiprocessing
import os
import signal
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    wait,
)
from contextlib import AbstractContextManager, contextmanager

from threadpoolctl import threadpool_limits

from prosodyfe.batch.task import Outcome, Task
from prosodyfe.core.errors import ProsodyError, require

# An executor, and how many tasks to give it at a time.
Pool = AbstractContextManager[tuple[Executor, int]]
_CONNECT_S, _FIRST_WORKER_S = 10, 60


def completed(
    tasks: Iterable[Task], open_pool: Callable[[], Pool]
) -> Iterator[tuple[Task, Future[Outcome]]]:
    """Each task once it is over. If a process dies, the tasks in hand are tried again one at a
    time on a new pool, so that only the one that killed it fails.
    """
    waiting, suspects = deque(tasks), deque[Task]()
    while waiting or suspects:
        with open_pool() as (executor, width):
            running: dict[Future[Outcome], Task] = {}
            broken = False
            while running or (not broken and (waiting or suspects)):
                if not running:
                    queue = suspects or waiting
                alone = queue is suspects
                try:
                    while queue and not broken and len(running) < (1 if alone else width):
                        running[executor.submit(queue[0])] = queue[0]
                        queue.popleft()
                except BrokenExecutor:
                    broken = True
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    task = running.pop(future)
                    died = not future.cancelled() and isinstance(future.exception(), BrokenExecutor)
                    broken |= died
                    if died and not alone:
                        suspects.append(task)
                    else:
                        yield task, future


@contextmanager
def local(jobs: int) -> Iterator[tuple[Executor, int]]:
    context = multiprocessing.get_context("spawn")  # Forking a process with threads can hang.
    lifeline, held = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(jobs, context, _start_worker, (lifeline.poll,))
    try:
        if pool.submit(os.getpid).exception():  # Or each item in turn would take the blame.
            raise ProsodyError(
                'cannot start a worker process; does the script lack `if __name__ == "__main__":`?'
            )
        yield pool, 2 * jobs
        pool.shutdown()
    finally:
        held.close()
        pool.shutdown(cancel_futures=True)


def _start_worker(wait_for_parent: Callable[[None], bool]) -> None:
    """End as soon as the parent lets go, as it also does by being killed."""

    def watch() -> None:
        try:
            wait_for_parent(None)
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    threadpool_limits(1)  # There is already a process for each core.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.formatwarning = lambda message, *_, **__: f"prosodyfe: warning: {message}\n"


@contextmanager
def cluster(address: str) -> Iterator[tuple[Executor, int]]:
    """Dask itself moves a lost worker's tasks to another."""
    distributed = require("distributed", extra="dask")
    try:
        client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ProsodyError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_S)
        except TimeoutError as error:
            raise ProsodyError(f"the Dask scheduler at {address} has no workers") from error
        try:
            yield client.get_executor(pure=False), max(256, 4 * sum(client.nthreads().values()))
        except Exception as error:
            if client.status == "running":
                raise
            raise ProsodyError(
                f"lost the Dask scheduler at {address}; run again to resume"
            ) from error
