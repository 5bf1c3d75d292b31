"""Regenerating one test: run its RUN lines, write the checks, and try them before they are kept.

Checks are comments, so they do not change what llc prints: llc runs once for each RUN line, and
the new checks are tried on the output that it gave.
"""

import os
import re
import tempfile
from typing import NamedTuple

from lit import Test

from mirkit.errors import MirkitError, Unsupported
from mirkit.files import read_text, write_text
from mirkit.testing.lit_format import InProcessTest, failure_report
from mirkit.testing.run_lines import Command, RunLine, position_of, read_script
from mirkit.testing.shell import Outcome, Shell
from mirkit.testing.update.checks import Checked, Run, write_checks
from mirkit.testing.update.note import with_note
from mirkit.testing.update.patterns import function_patterns

_METADATA_NUMBER = re.compile(r"!\d+\b")
_ADDRESS = re.compile(r"<0x[0-9a-f]{6,}>")


class Update(NamedTuple):
    """A test's text before and after, and what its user should be told. Nothing is written yet."""

    old: str
    new: str
    errors: list[str]
    warnings: list[str]


def regenerate(test: Test.Test, print_fixed_stack: bool = False) -> Update:
    """After an error `new` is `old`, except that a conflict only leaves its function unchecked."""
    old = ""
    try:
        old = read_text(test.getSourcePath())
        return _Updater(test).update(old, print_fixed_stack)
    except _RunFailed as failure:
        return Update(old, old, [failure.message], [])
    except MirkitError as error:
        return Update(old, old, [str(error)], [])


class _RunFailed(MirkitError):
    """The message is a whole report."""


class _Updater:
    def __init__(self, test: Test.Test) -> None:
        self._test = test
        self._path: str = test.getSourcePath()
        self._format: InProcessTest = test.config.test_format
        if not isinstance(self._format, InProcessTest):
            raise MirkitError(f"{self._path}: its lit configuration does not use lit's own shell")
        self._run_lines = self._format.run_lines(test, read_script(self._path))
        self._outputs: dict[int, str] = {}
        self._used_own_llc = False

    def update(self, old: str, print_fixed_stack: bool) -> Update:
        lines = [line.rstrip() for line in old.removesuffix("\n").split("\n")]
        lines, print_fixed_stack = with_note(self._path, lines, print_fixed_stack)
        runs = self._collect_runs()
        if not runs:
            raise MirkitError(f"{self._path}: no RUN line pipes MIR from llc into FileCheck %s")
        checked = write_checks(lines, runs, print_fixed_stack)
        line_end = "\r\n" if old.partition("\n")[0].endswith("\r") else "\n"
        new = line_end.join(checked.lines) + line_end
        errors = self._conflict_messages(checked)
        try:
            self._try_checks(new)
        except _RunFailed as failure:
            note = "note: these were the new checks, and line numbers refer to them"
            return Update(old, old, [*errors, f"{failure.message}\n{note}"], [])
        return Update(old, new, errors, self._warnings(checked))

    def _is_own_check(self, command: Command) -> bool:
        return command.name == "FileCheck" and self._path in command.args

    def _generates(self, line: RunLine) -> bool:
        """Whether the line is `... llc ... | FileCheck %s`, with llc expected to succeed."""
        if len(line.pipelines) != 1 or len(line.pipelines[0].commands) < 2:
            return False
        *_, llc, check = line.pipelines[0].commands
        negated = {"not", "!"} & {*llc.wrappers, *check.wrappers}
        return llc.name == "llc" and self._is_own_check(check) and not negated

    def _collect_runs(self) -> list[Run]:
        shell = self._format.shell(self._test)
        generating = [index for index, line in enumerate(self._run_lines) if self._generates(line)]
        runs = []
        # The lines in between may prepare llc's input.
        for index, line in enumerate(self._run_lines[: max(generating, default=-1) + 1]):
            output = self._run(shell, self._without_checks(line)).output
            if index in generating and (functions := function_patterns(output)):
                *_, llc, check = line.pipelines[0].commands
                self._outputs[index] = output
                self._used_own_llc |= self._format.tools.resolve(llc.words)[0] is not None
                runs.append(Run(line.line, check.check_prefixes, functions))
        return runs

    def _without_checks(self, line: RunLine) -> RunLine:
        pipelines = [
            each._replace(commands=[c for c in each.commands if not self._is_own_check(c)])
            for each in line.pipelines
        ]
        return line._replace(pipelines=[each for each in pipelines if each.commands])

    def _try_checks(self, text: str) -> None:
        shell = self._format.shell(self._test)
        with tempfile.TemporaryDirectory() as folder:
            draft = os.path.join(folder, os.path.basename(self._path))
            write_text(draft, text)
            for index, line in enumerate(self._run_lines):
                try:
                    self._run(shell, self._reading(draft, line), self._outputs.get(index))
                except _RunFailed as failure:
                    raise _RunFailed(failure.message.replace(draft, self._path)) from None

    def _reading(self, draft: str, line: RunLine) -> RunLine:
        """The line with FileCheck taking its checks from `draft`."""

        def redirected(command: Command) -> Command:
            words = [draft if word == self._path else word for word in command.words]
            return command._replace(words=words) if self._is_own_check(command) else command

        pipelines = [p._replace(commands=list(map(redirected, p.commands))) for p in line.pipelines]
        return line._replace(pipelines=pipelines)

    def _run(self, shell: Shell, line: RunLine, known_output: str | None = None) -> Outcome:
        """Run the line, or only its last command if what the others print is known."""
        try:
            if known_output is None:
                outcome = shell.run_line(line)
            else:
                outcome = shell.run(line.pipelines[0].commands[-1:], known_output)
        except Unsupported as error:
            outcome = Outcome(False, log=f"{error}\nnote: --llc-binary names another compiler")
        except MirkitError as error:
            outcome = Outcome(False, log=str(error))
        if not outcome.passed:
            raise _RunFailed(failure_report(self._path, shell, line, outcome.log).rstrip())
        return outcome

    def _conflict_messages(self, checked: Checked) -> list[str]:
        unchecked: dict[int, list[str]] = {}
        for run, function in checked.conflicts:
            unchecked.setdefault(run.line, []).append(f"'{function}'")
        return [
            position_of(self._path, line).annotate(
                "error",
                f"this RUN line leaves {', '.join(functions)} unchecked, because each of its "
                "prefixes is shared with a line that prints something else; add one of its own",
            )
            for line, functions in unchecked.items()
        ]

    def _warnings(self, checked: Checked) -> list[str]:
        text = "\n".join(checked.checks)
        warnings = []
        if self._used_own_llc and (number := _METADATA_NUMBER.search(text)):
            warnings.append(
                f"{self._path}: warning: a check has the metadata number {number[0]}; "
                "llc renumbers metadata and mirkit does not, so it may fail with llc"
            )
        if address := _ADDRESS.search(text):
            warnings.append(
                f"{self._path}: warning: a check has the address {address[0]}, "
                "which may differ in the next run"
            )
        return warnings
