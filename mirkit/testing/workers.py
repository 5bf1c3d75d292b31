"""Spreading jobs over forked workers. Only an index goes to a worker, and a result comes back.

A worker that dies costs one job and is replaced, where a `multiprocessing` pool would hang.
"""

import gc
import os
import pickle
import signal
import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from select import select
from typing import Any, TypeVar

from mirkit.invocation import stop_on

Job = TypeVar("Job")
Result = TypeVar("Result")
_STOPS = signal.SIGTERM, signal.SIGINT
_ALLOCATIONS_BETWEEN_COLLECTIONS = 2_000_000


class _Channel:
    """One side of two pipes. `multiprocessing` has such a class, but is slow to import."""

    def __init__(self, reading: int, writing: int) -> None:
        self._input, self._output = os.fdopen(reading, "rb"), os.fdopen(writing, "wb")
        self.closed = False

    def fileno(self) -> int:
        return self._input.fileno()

    def send(self, message: object) -> None:
        pickle.dump(message, self._output)
        self._output.flush()

    def recv(self) -> Any:
        return pickle.load(self._input)

    def close(self) -> None:
        self.closed = True
        self._input.close()
        with suppress(BrokenPipeError):
            self._output.close()


def in_workers(
    work: Callable[[Job], Result],
    jobs: Sequence[Job],
    count: int,
    spoils_worker: Callable[[Result], bool] = lambda _: False,
) -> Generator[tuple[Job, Result | None], None, None]:
    """Yield each job with its result as it finishes; the result is None if its worker died.

    Closing the generator stops the workers, and waits until they have cleaned up.
    """
    waiting = list(reversed(range(len(jobs))))
    workers: dict[_Channel, int] = {}
    running: dict[_Channel, int] = {}

    def assign(channel: _Channel) -> None:
        running[channel] = waiting.pop()
        channel.send(running[channel])

    try:
        while waiting or running:
            while waiting and len(running) < count:
                assign(_fork(lambda index: work(jobs[index]), workers))
            channel = select(list(running), [], [])[0][0]
            job = jobs[running.pop(channel)]
            try:
                result = channel.recv()
            except (EOFError, pickle.UnpicklingError):
                result = None
            if waiting and result is not None and not spoils_worker(result):
                assign(channel)
            else:
                channel.close()
            yield job, result
    finally:
        for channel, process in workers.items():
            if not channel.closed:
                channel.close()
                os.kill(process, signal.SIGTERM)
        for process in workers.values():
            os.waitpid(process, 0)


def _fork(work: Callable[[int], object], workers: dict[_Channel, int]) -> _Channel:
    jobs, results = os.pipe(), os.pipe()
    ours, theirs = _Channel(results[0], jobs[1]), _Channel(jobs[0], results[1])
    sys.stdout.flush()
    # A signal waits until the worker can clean up, and until the caller knows of the worker.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)
    process = os.fork()
    if process:
        theirs.close()
        workers[ours] = process
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return ours
    try:
        stop_on(*_STOPS)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        for channel in ours, *workers:
            channel.close()
        # What a job makes lives until its end. It is freed then, while it is still in the cache.
        gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
        gc.freeze()
        job = theirs.recv()
        while True:
            theirs.send(work(job))
            job = theirs.recv()
            gc.collect()
            gc.freeze()
    except (EOFError, ConnectionError):
        pass
    except Exception:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(0)
