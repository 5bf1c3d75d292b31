"""What the real llc would not take in a test, found without running it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mirkit.cli.liberties import is_mir, option_liberties, stream_liberties
from mirkit.cli.llc_options import input_path, parse_llc_arguments
from mirkit.cli.llvm_options import Arguments
from mirkit.errors import MirkitError
from mirkit.pipeline import Registry
from mirkit.syntax import parse_module
from mirkit.testing.run_lines import Redirect, position_of, read_run_lines

# A substitution of the suite's own may stand for any option.
_OWN_SUBSTITUTION = re.compile("%(?![sStp](?![A-Za-z_]))")


class LlcCall(NamedTuple):
    line: int
    arguments: Arguments
    reads_test: bool


def llc_calls(path: str) -> Iterator[LlcCall]:
    """Those of the test that are meant to succeed, and whose options can all be seen."""
    for run in read_run_lines(path):
        for command in (each for pipeline in run.pipelines for each in pipeline.commands):
            is_hidden = any(map(_OWN_SUBSTITUTION.search, command.args))
            if command.name != "llc" or command.is_negated or is_hidden:
                continue
            try:
                arguments, _ = parse_llc_arguments([a.replace("%s", path) for a in command.args])
                source = input_path(arguments)
            except MirkitError:
                continue  # An option that mirkit lacks has a value; `mirkit test` names it.
            is_piped = source == "-" and Redirect(None, "<", "%s") in command.redirects
            yield LlcCall(run.line, arguments, source == path or is_piped)


def run_line_liberties(path: str, text: str, calls: list[LlcCall]) -> Iterator[MirkitError]:
    for line, arguments, reads_test in calls:
        found = option_liberties(arguments, Registry([]))
        if is_mir(text) and not path.endswith(".ll") if reads_test else "run-pass" in arguments:
            found += stream_liberties(arguments)
        for liberty in found:
            yield MirkitError(liberty.message, position_of(path, line))


def mir_liberties(path: str, text: str, calls: list[LlcCall]) -> list[MirkitError]:
    """The unknown keys and the like, for the first target that the test is read for."""
    arguments = next((call.arguments for call in calls if call.reads_test), None)
    if arguments is None or path.endswith(".ll") or not is_mir(text):
        return []
    triple, march, cpu = (arguments.value(name) for name in ("mtriple", "march", "mcpu"))
    return parse_module(text, path, triple=triple, march=march, cpu=cpu, lenient=True).liberties
