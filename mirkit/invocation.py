"""How a command is called, so that the same code serves a shell and a test's RUN line."""

import signal
from collections.abc import Callable, Mapping
from typing import NamedTuple, TextIO

from mirkit.errors import MirkitError, Unsupported
from mirkit.files import MAX_SIZE, check_encoding, check_size, read_data, write_text
from mirkit.tally import Tally

# These names of a stream mean the command's own, which in-process is not that of the process.
STREAM_FILES = {
    path: number
    for number, name in enumerate(("stdin", "stdout", "stderr"))
    for path in (f"/dev/{name}", f"/dev/fd/{number}")
}


class Invocation(NamedTuple):
    """A command's arguments, without its name, and its surroundings.

    A caller that gives a `tally` reports on validation itself, so the command's output is the same
    as without `--validate`. One that gives `liberties` gets there, in place of warnings, what
    mirkit accepted but LLVM would not.
    """

    args: list[str]
    stdin: TextIO
    stdout: TextIO
    stderr: TextIO
    environ: Mapping[str, str]
    tally: Tally | None = None
    liberties: list[MirkitError] | None = None

    def read(self, path: str) -> str:
        """The text of a file named on the command line, where `-` is standard input."""
        return check_encoding(self.read_data(path), "<stdin>" if path == "-" else path)

    def read_data(self, path: str) -> str:
        """The same, for a file that need not be text."""
        if not is_stdin(path):
            return read_data(path)
        return check_size(self.stdin.read(MAX_SIZE + 1), "<stdin>").removeprefix("\ufeff")

    def write(self, path: str, text: str) -> None:
        """Write a file named on the command line, where `-` is standard output."""
        if path == "-" or STREAM_FILES.get(path) == 1:
            self.stdout.write(text)
        elif STREAM_FILES.get(path) == 2:
            self.stderr.write(text)
        else:
            write_text(path, text)


def is_stdin(path: str) -> bool:
    return path == "-" or STREAM_FILES.get(path) == 0


class Stopped(BaseException):
    """A signal asked the process to end. Like `KeyboardInterrupt`, it runs every clean-up."""

    def __init__(self, number: int) -> None:
        self.status = 128 + number


def stop_on(*signals: signal.Signals) -> None:
    """Raise `Stopped` at the first of these signals. A second one must not cut clean-up short."""

    def stop(number: int, _frame: object) -> None:
        for each in signals:
            signal.signal(each, signal.SIG_IGN)
        raise Stopped(number)

    for each in signals:
        signal.signal(each, stop)


Tool = Callable[[Invocation], int]
"""A command that returns its exit status. It may raise a `MirkitError`."""


def run_tool(tool: Tool, call: Invocation) -> int:
    """Run `tool` and report its error. `Unsupported` is left to the caller: it is no verdict."""
    try:
        return tool(call)
    except Unsupported:
        raise
    except MirkitError as error:
        print(error, file=call.stderr)
        return 1
