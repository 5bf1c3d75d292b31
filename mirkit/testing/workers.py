"""Spreading jobs over forked workers. Only an index goes to a worker, and a result comes back.

A worker that dies costs one job and is replaced, where a `multiprocessing` pool would hang.
"""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable, Generator, Sequence
from multiprocessing.connection import Connection, Pipe, wait
from typing import TypeVar

from mirkit.invocation import stop_on

Job = TypeVar("Job")
Result = TypeVar("Result")
_STOPS = signal.SIGTERM, signal.SIGINT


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
    workers: dict[Connection, int] = {}
    running: dict[Connection, int] = {}

    def assign(channel: Connection) -> None:
        running[channel] = waiting.pop()
        channel.send(running[channel])

    try:
        while waiting or running:
            while waiting and len(running) < count:
                assign(_fork(lambda index: work(jobs[index]), workers))
            ready = wait(list(running))[0]
            channel = next(each for each in running if each is ready)
            job = jobs[running.pop(channel)]
            try:
                result = channel.recv()
            except (EOFError, ConnectionError):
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


def _fork(work: Callable[[int], object], workers: dict[Connection, int]) -> Connection:
    ours, theirs = Pipe()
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
        # Passes make many small objects and little garbage; frequent collections only cost time.
        gc.freeze()
        gc.set_threshold(700_000)
        while True:
            theirs.send(work(theirs.recv()))
    except (EOFError, ConnectionError):
        pass
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)
