"""Choosing, running and recording the tests of one `mirkit test`."""

import contextlib
import io
import multiprocessing
import os
import re
import time
import traceback
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from typing import Any

from lit import Test, worker

from mirkit.testing.workers import in_workers


def filtered(
    tests: Sequence[Test.Test], wanted: re.Pattern[str] | None, unwanted: re.Pattern[str] | None
) -> list[Test.Test]:
    return [
        test
        for test in tests
        if (wanted is None or wanted.search(test.getFullName()))
        and not (unwanted and unwanted.search(test.getFullName()))
    ]


def expect_failures(
    tests: Sequence[Test.Test], names: Collection[str], except_: Collection[str]
) -> None:
    """A name is a test's path in its suite, with or without `SUITE :: ` before it."""
    for test in tests:
        own_names = {"/".join(test.path_in_suite), test.getFullName()}
        if not own_names.isdisjoint(names):
            test.xfails.append("*")
        test.xfail_not = not own_names.isdisjoint(except_)


def run_tests(
    tests: Sequence[Test.Test], lit_config: Any, workers: int
) -> Generator[Test.Test, None, None]:
    """Yield each test when it has its result. Closing the generator stops the others."""
    semaphores = {
        group: multiprocessing.BoundedSemaphore(limit)
        for group, limit in lit_config.parallelism_groups.items()
        if limit is not None
    }

    def run(test: Test.Test) -> Test.Result:
        with semaphores.get(_group(test)) or worker.NopSemaphore():
            return run_test(test, lit_config)

    # The long tests go first, so that none of them is left to run alone at the end.
    tests = sorted(tests, key=_size, reverse=True) if workers > 1 else tests
    # A time-out can stop a tool anywhere, even halfway through filling a cache.
    results = in_workers(run, tests, workers, lambda each: each.code is Test.TIMEOUT)
    with contextlib.closing(results):
        for test, result in results:
            test.result = result or Test.Result(Test.FAIL, "the worker that ran this test died\n")
            yield test


def until_failures(finished: Iterable[Test.Test], most: int | None) -> Iterator[Test.Test]:
    failures = 0
    for test in finished:
        yield test
        failures += test.isFailure()
        if failures == most:
            return


def run_test(test: Test.Test, lit_config: Any) -> Test.Result:
    """Run the test in this process. XFAIL is already applied to the result."""
    test.result, start = None, time.monotonic()
    # Unlike lit's worker, this lets a signal through.
    try:
        result = worker._adapt_result(test.config.test_format.execute(test, lit_config))
    except Exception:
        result = Test.Result(Test.UNRESOLVED, traceback.format_exc())
    result.elapsed = time.monotonic() - start
    test.setResult(result)
    return test.result


def junit_report(tests: Sequence[Test.Test], seconds: float) -> str:
    # This import takes as long as several tests.
    from lit.reports import XunitReport

    report, text = XunitReport(""), io.StringIO()
    report._get_skip_reason = lambda test: test.result.output
    report._write_results_to_file(list(tests), seconds, text)
    return text.getvalue()


def _size(test: Test.Test) -> int:
    path = test.getSourcePath()
    return os.path.getsize(path) if os.path.isfile(path) else 0


def _group(test: Test.Test) -> Any:
    group = test.config.parallelism_group
    return group(test) if callable(group) else group
