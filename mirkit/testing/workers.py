"""Spreading jobs over forked workers. Only an index goes to a worker, and a result comes back.

A worker that dies costs one job and is replaced, where a `multiprocessing` pool would hang.
"""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection, Pipe, wait
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


def in_workers(
    work: Callable[[Job], Result],
    jobs: Sequence[Job],
    count: int,
    spoils_worker: Callable[[Result], bool] = lambda _: False,
) -> Iterator[tuple[Job, Result | None]]:
    """Yield each job with its result as it finishes; the result is None if its worker died."""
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
            channel.close()
            if channel in running:
                os.kill(process, signal.SIGINT)
        for process in workers.values():
            os.waitpid(process, 0)


def _fork(work: Callable[[int], object], workers: dict[Connection, int]) -> Connection:
    ours, theirs = Pipe()
    sys.stdout.flush()
    process = os.fork()
    if process:
        theirs.close()
        workers[ours] = process
        return ours
    try:
        for channel in ours, *workers:
            channel.close()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        # Passes make many small objects and little garbage; frequent collections only cost time.
        gc.freeze()
        gc.set_threshold(100_000)
        while True:
            theirs.send(work(theirs.recv()))
    except (EOFError, ConnectionError):
        pass
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)
