"""How a command is called, so that the same code serves a shell and a test's RUN line."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TextIO

from mirkit.errors import MirkitError, Unsupported
from mirkit.files import MAX_SIZE, check_size, read_text, write_text
from mirkit.tally import Tally


class Invocation(NamedTuple):
    """A command's arguments, without its name, and its surroundings.

    A caller that gives a `tally` reports on validation itself, so the command's output is the same
    as without `--validate`.
    """

    args: list[str]
    stdin: TextIO
    stdout: TextIO
    stderr: TextIO
    environ: Mapping[str, str]
    tally: Tally | None = None

    def read(self, path: str) -> str:
        """The text of a file named on the command line, where `-` is standard input."""
        if path != "-":
            return read_text(path)
        return check_size(self.stdin.read(MAX_SIZE + 1), "<stdin>").removeprefix("\ufeff")

    def write(self, path: str, text: str) -> None:
        """Write a file named on the command line, where `-` is standard output."""
        if path == "-":
            self.stdout.write(text)
        else:
            write_text(path, text)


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
