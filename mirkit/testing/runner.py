"""Choosing, running and recording the tests of one `mirkit test`."""

import io
import multiprocessing
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from lit import Test, worker

from mirkit.files import write_text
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


def run_tests(tests: Sequence[Test.Test], lit_config: Any, workers: int) -> Iterator[Test.Test]:
    """Yield each test when it has its result."""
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
    for test, result in in_workers(run, tests, workers, lambda each: each.code is Test.TIMEOUT):
        test.result = result or Test.Result(Test.FAIL, "the worker that ran this test died\n")
        yield test


def run_test(test: Test.Test, lit_config: Any) -> Test.Result:
    """Run the test in this process. XFAIL is already applied to the result."""
    test.result = None
    test.setResult(worker._execute(test, lit_config))
    return test.result


def write_junit(path: str, tests: Sequence[Test.Test], seconds: float) -> None:
    # This import takes as long as several tests.
    from lit.reports import XunitReport

    report, text = XunitReport(path), io.StringIO()
    report._get_skip_reason = lambda test: test.result.output
    report._write_results_to_file(list(tests), seconds, text)
    write_text(path, text.getvalue())


def _size(test: Test.Test) -> int:
    path = test.getSourcePath()
    return os.path.getsize(path) if os.path.isfile(path) else 0


def _group(test: Test.Test) -> Any:
    group = test.config.parallelism_group
    return group(test) if callable(group) else group
