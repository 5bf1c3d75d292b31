"""What `mirkit test` prints: progress, each failure, and a summary."""

import os
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

from lit import Test

from mirkit.tally import UNDECIDED, Tally

_REASONS_SHOWN = 20


def name_of(test: Test.Test) -> str:
    """The test's path, relative to the current folder if it is inside it."""
    path: str = test.getFilePath()
    return path.removeprefix(os.getcwd() + os.sep)


class Display:
    """`options` are those that a user needs to run one of the tests again in the same way."""

    def __init__(self, out: TextIO, options: Sequence[str], quiet: bool, verbose: bool) -> None:
        self._out = out
        self._options = options
        self._quiet = quiet
        self._verbose = verbose

    def follow(self, finished: Iterable[Test.Test], total: int) -> None:
        has_bar = self._out.isatty() and not self._quiet
        lists_all = self._verbose or not (has_bar or self._quiet)
        for test in self._with_bar(finished, total) if has_bar else finished:
            if test.isFailure() or lists_all or (_is_undecided(test) and not self._quiet):
                erase_bar = "\r\x1b[K" if has_bar else ""
                print(erase_bar + self._entry(test), file=self._out, flush=True)

    def summarise(self, tests: Sequence[Test.Test], seconds: float) -> None:
        lines = []
        reasons = Counter(_reason(t) for t in tests if t.result.code is Test.UNSUPPORTED)
        if reasons:
            shown = reasons.most_common(None if self._verbose else _REASONS_SHOWN)
            lines += ["", "Unsupported:", *(f"{count:6}  {reason}" for reason, count in shown)]
            if rest := reasons.total() - sum(count for _, count in shown):
                lines.append(f"{rest:6}  for other reasons, which --verbose lists")
        if failed := [test for test in tests if test.isFailure()]:
            lines += ["", "Failed:", *(f"  {name_of(test)}" for test in failed)]
        codes = Counter(test.result.code.label.lower() for test in tests)
        counts = ", ".join(f"{count} {label}" for label, count in codes.most_common())
        lines += ["", f"{counts or 'no tests in this shard'} in {seconds:.2f} s"]
        if tallies := [tally for test in tests if (tally := _tally(test))]:
            total = Tally()
            for tally in tallies:
                total.add(tally)
            lines.append(f"validation: {total}")
        print("\n".join(lines), file=self._out)

    def _entry(self, test: Test.Test) -> str:
        heading = f"{test.result.code.name}: {name_of(test)}"
        if test.result.code is Test.UNSUPPORTED:
            return f"{heading} ({_reason(test)})"
        if not test.isFailure():
            return f"{heading}\n{test.result.output}" if _is_undecided(test) else heading
        again = shlex.join(["mirkit", "test", *self._options, name_of(test)])
        return "\n".join(
            filter(None, [heading, test.result.output.rstrip(), f"To reproduce: {again}\n"])
        )

    def _with_bar(self, finished: Iterable[Test.Test], total: int) -> Iterator[Test.Test]:
        from rich import progress
        from rich.console import Console

        # No thread draws the bar, because workers are forked while it is shown.
        with progress.Progress(
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            console=Console(file=self._out),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        ) as bar:
            task = bar.add_task("", total=total)
            for test in finished:
                yield test
                bar.update(task, advance=1, refresh=True)


def _tally(test: Test.Test) -> Tally | None:
    return getattr(test.result, "tally", None)


def _is_undecided(test: Test.Test) -> bool:
    tally = _tally(test)
    return tally is not None and bool(tally.passes[UNDECIDED])


def _reason(test: Test.Test) -> str:
    return str(test.result.output).partition("\n")[0]
