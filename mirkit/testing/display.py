"""What `mirkit test` prints: progress, each failure, and a summary."""

import os
import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple, TextIO

from lit import Test

from mirkit.tally import REFUTED, Tally
from mirkit.testing.lit_format import remarks_on

_REASONS_SHOWN = 20
_SLOWEST_SHOWN = 20


class Style(NamedTuple):
    """How much is printed. The names are those of the options."""

    quiet: bool = False
    succinct: bool = False
    verbose: bool = False
    show_all: bool = False
    progress_bar: bool = True
    time_tests: bool = False
    listed: Collection[Test.ResultCode] = ()
    """The verdicts whose tests are always listed."""


def name_of(test: Test.Test) -> str:
    """The test's path, relative to the current folder if it is inside it."""
    path: str = test.getFilePath()
    return path.removeprefix(os.getcwd() + os.sep)


class Display:
    """`options` are those that a user needs to run one of the tests again in the same way."""

    def __init__(self, out: TextIO, options: Sequence[str], style: Style) -> None:
        self._out = out
        self._options = options
        self._style = style

    def follow(self, finished: Iterable[Test.Test], total: int) -> None:
        style = self._style
        has_bar = self._out.isatty() and style.progress_bar and not style.quiet
        is_wordy = style.verbose or not (has_bar or style.quiet)
        lists_all = style.show_all or (is_wordy and not style.succinct)
        for test in self._with_bar(finished, total) if has_bar else finished:
            warns = remarks_on(test.result).warnings and not style.quiet
            if test.isFailure() or lists_all or warns or test.result.code in style.listed:
                erase_bar = "\r\x1b[K" if has_bar else ""
                print(erase_bar + self._entry(test), file=self._out, flush=True)

    def summarise(self, tests: Sequence[Test.Test], seconds: float) -> None:
        lines = []
        reasons = Counter(_reason(t) for t in tests if t.result.code is Test.UNSUPPORTED)
        if reasons:
            shown = reasons.most_common(None if self._style.verbose else _REASONS_SHOWN)
            lines += ["", "Unsupported:", *(f"{count:6}  {reason}" for reason, count in shown)]
            if rest := reasons.total() - sum(count for _, count in shown):
                lines.append(f"{rest:6}  for other reasons, which --verbose lists")
        if self._style.time_tests:
            slowest = sorted(tests, key=lambda test: -(test.result.elapsed or 0))[:_SLOWEST_SHOWN]
            times = [f"{test.result.elapsed or 0:8.2f} s  {name_of(test)}" for test in slowest]
            lines += ["", "Slowest:", *times]
        if failed := [test for test in tests if test.isFailure()]:
            lines += ["", "Failed:", *(f"  {name_of(test)}" for test in failed)]
        if refuted := list(_refutations(tests)):
            lines += ["", "Refuted:", *refuted]
        codes = Counter(test.result.code.label.lower() for test in tests)
        counts = ", ".join(f"{count} {label}" for label, count in codes.most_common())
        lines += ["", f"{counts or 'no tests in this shard'} in {seconds:.2f} s"]
        remarks = [remarks_on(test.result) for test in tests]
        runners = sum((Counter(each.runners) for each in remarks), Counter[str]())
        if runners:
            own = runners.pop("mirkit", 0)
            real = "".join(f", {count} in {name}" for name, count in runners.items())
            lines.append(f"llc commands: {own} in mirkit{real or ', none elsewhere'}")
        if count := sum(each.takes_liberties for each in remarks):
            lines.append(f"warning: {count} of them did what LLVM's own tools would not")
        if tallies := [each.tally for each in remarks if each.tally]:
            total = Tally()
            for tally in tallies:
                total.add(tally)
            lines.append(f"validation: {total}")
        print("\n".join(lines), file=self._out)

    def _entry(self, test: Test.Test) -> str:
        heading = f"{test.result.code.name}: {name_of(test)}"
        if test.result.code is Test.UNSUPPORTED:
            return f"{heading} ({_reason(test)})"
        remarks = remarks_on(test.result)
        parts = [heading, remarks.transcript if self._style.show_all else ""]
        parts += [
            test.result.output if test.isFailure() or self._style.show_all else remarks.warnings
        ]
        entry = "\n".join(part.rstrip() for part in parts if part)
        again = shlex.join(["mirkit", "test", *self._options, name_of(test)])
        return f"{entry}\nTo reproduce: {again}\n" if test.isFailure() else entry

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


def _refutations(tests: Sequence[Test.Test]) -> Iterator[str]:
    for test in tests:
        tally = remarks_on(test.result).tally
        for name, count in tally.passes[REFUTED].items() if tally else ():
            yield f"  {name_of(test)}: {name}{f', {count} times' * (count > 1)}"


def _reason(test: Test.Test) -> str:
    return str(test.result.output).partition("\n")[0]
