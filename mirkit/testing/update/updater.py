"""Regenerating one test: run its RUN lines, write the checks, and try them before they are kept.

Checks are comments, so they do not change what llc prints: llc runs once for each RUN line, and
the new checks are tried on the output that it gave.
"""

import os
import re
import tempfile
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from lit import Test, TestRunner

from mirkit.errors import MirkitError, Position, Unsupported, clip_line, did_you_mean
from mirkit.files import read_text, write_text
from mirkit.target.triple import host_triple
from mirkit.testing.lit_format import InProcessTest, failure_report
from mirkit.testing.run_lines import Command, RunLine, position_of, read_script
from mirkit.testing.shell import Outcome, Shell
from mirkit.testing.update.assembly import assembly_patterns
from mirkit.testing.update.checks import Checked, Run, write_checks
from mirkit.testing.update.layout import SWITCH, indent_of, is_check
from mirkit.testing.update.note import Options, Setting, with_note
from mirkit.testing.update.patterns import function_patterns

_TRIPLE = re.compile(r'^\s*target\s+triple\s*=\s*"(.+)"', re.M)
_ADDRESS = re.compile(r"<0x[0-9a-f]{6,}>")


class Update(NamedTuple):
    """A test's text before and after, and what its user should be told. Nothing is written yet."""

    old: str
    new: str
    errors: list[str]
    warnings: list[str]
    lack: str = ""
    """Why the test cannot run here, if that is what the errors are about."""


def regenerate(test: Test.Test, settings: Sequence[Setting] = ()) -> Update:
    """After an error `new` is `old`, unless the error only leaves a function unchecked."""
    old = ""
    try:
        old = read_text(test.getSourcePath())
        return _Updater(test).update(old, settings)
    except _RunFailed as failure:
        return Update(old, old, [failure.message], [], failure.lack or _excuse(test))
    except MirkitError as error:
        return Update(old, old, [str(error)], [])


def _excuse(test: Test.Test) -> str:
    """What lit would say, if the test is not meant to pass here."""
    try:
        script = TestRunner.parseIntegratedTestScript(test)
        if isinstance(script, Test.Result):
            return str(script.output)
        return "it is expected to fail" if test.isExpectedToFail() else ""
    except ValueError:
        return ""


def _triple(llc: Command, text: str, options: Options) -> str:
    named = [*llc.option_values("mtriple"), *_TRIPLE.findall(text), *llc.option_values("march")]
    return next(iter(named), options.settings.get("--default-march") or host_triple())


class _RunFailed(MirkitError):
    """The message is a whole report. `lack` is what mirkit lacks, if that is the cause."""

    def __init__(self, report: str, lack: str = "") -> None:
        super().__init__(report)
        self.lack = lack


class _Updater:
    def __init__(self, test: Test.Test) -> None:
        self._test = test
        self._path: str = test.getSourcePath()
        self._format: InProcessTest = test.config.test_format
        if not isinstance(self._format, InProcessTest):
            raise MirkitError(f"{self._path}: its lit configuration does not use lit's own shell")
        self._run_lines = self._format.run_lines(test, read_script(self._path))
        self._outputs: dict[int, str] = {}

    def update(self, old: str, settings: Sequence[Setting]) -> Update:
        written = [line.rstrip() for line in old.removesuffix("\n").split("\n")]
        with_note(self._path, written, settings)  # This may refuse the file before anything runs.
        self._check_switches(written)
        shell = self._format.shell(self._test)
        self._outputs = self._collect_outputs(shell)
        is_assembly = any(each.strip() and "\nname:" not in each for each in self._outputs.values())
        lines, options = with_note(self._path, written, settings, is_assembly)
        runs = self._runs(options, old)
        if not any(run.functions for run in runs):
            code = "assembly" if options.is_assembly else "MIR"
            raise MirkitError(f"{self._path}: no RUN line pipes {code} from llc into FileCheck %s")
        printed = {name for run in runs for name in run.functions}
        for name in sorted({*options.functions} - printed):
            hint = did_you_mean(name, printed)
            raise MirkitError(f"{self._path}: no RUN line prints a function '{name}'{hint}")
        checked = write_checks(lines, runs, options)
        errors = self._conflict_messages(checked)
        warnings = [*shell.warnings(self._path), *self._warnings(checked)]
        for name in checked.unplaced:
            if re.search(
                rf"""(?m)^[^;#\n]*(name: *|define .*@)['"]?{re.escape(name)}(?![\w.$])""", old
            ):
                errors.append(f"{self._path}: error: found no place for the checks of '{name}'")
            else:
                warnings.append(f"{self._path}: warning: llc makes '{name}', which gets no checks")
        # The functions that were not asked for may be out of date, and must not stand in the way.
        whole = options._replace(functions=())
        try:
            self._try_checks(
                (write_checks(lines, runs, whole) if options.functions else checked).lines
            )
        except _RunFailed as failure:
            note = "note: these were the new checks, and line numbers refer to them"
            report = self._clash(written, runs, whole) or f"{failure.message}\n{note}"
            return Update(old, old, [*errors, report], [], failure.lack or _excuse(self._test))
        line_end = "\r\n" if old.partition("\n")[0].endswith("\r") else "\n"
        return Update(old, line_end.join([*checked.lines, ""]), errors, warnings)

    def _check_switches(self, lines: list[str]) -> None:
        for number, line in enumerate(lines[1:], 2):
            switch = SWITCH.match(line)
            if (
                switch
                and switch[1].strip() not in ("--enable", "--disable")
                and "NOTE:" not in line
            ):
                message = "after the first line, UTC_ARGS may only be --enable or --disable"
                raise MirkitError(message, Position(self._path, number, switch.start(1) + 1, line))

    def _clash(self, lines: list[str], runs: list[Run], options: Options) -> str:
        """Name the first hand-written check that the new ones fail with, if they pass without."""
        prefixes = {prefix for run in runs for prefix in run.prefixes}
        suspects = [index for index, line in enumerate(lines) if is_check(line, prefixes)]

        def fails_with(count: int) -> bool:
            dropped = set(suspects[count:])
            kept = [line for index, line in enumerate(lines) if index not in dropped]
            try:
                self._try_checks(write_checks(kept, runs, options).lines)
            except _RunFailed:
                return True
            return False

        if not suspects or fails_with(0):
            return ""
        index = suspects[bisect_left(range(1, len(suspects)), True, key=fails_with)]
        return (
            f"{self._path}:{index + 1}:{indent_of(lines[index]) + 1}: error: the hand-written "
            f"'{clip_line(lines[index].strip())[0]}' clashes with the generated checks: "
            "remove it, or give it a prefix and a RUN line of its own"
        )

    def _is_own_check(self, command: Command) -> bool:
        return command.name == "FileCheck" and self._path in command.args

    def _generates(self, line: RunLine) -> bool:
        """Whether the line is `... llc ... | FileCheck %s`, with llc expected to succeed."""
        if len(line.pipelines) != 1 or len(line.pipelines[0].commands) < 2:
            return False
        *_, llc, check = line.pipelines[0].commands
        negated = llc.is_negated or check.is_negated
        return llc.name == "llc" and self._is_own_check(check) and not negated

    def _collect_outputs(self, shell: Shell) -> dict[int, str]:
        generating = [index for index, line in enumerate(self._run_lines) if self._generates(line)]
        # The lines in between may prepare llc's input.
        lines = self._run_lines[: max(generating, default=-1) + 1]
        outputs = [self._run(shell, self._without_checks(line)).output for line in lines]
        return {index: outputs[index] for index in generating}

    def _runs(self, options: Options, text: str) -> list[Run]:
        runs = []
        for index, output in self._outputs.items():
            line = self._run_lines[index]
            *_, llc, check = line.pipelines[0].commands
            if options.is_assembly:
                triple = _triple(llc, text, options)
                functions = assembly_patterns(output, triple, options.settings, options.filters)
            else:
                functions = function_patterns(output, options.filters)
            if functions or options.is_assembly:
                runs.append(Run(line.line, check.check_prefixes, functions))
        return runs

    def _without_checks(self, line: RunLine) -> RunLine:
        pipelines = [
            each._replace(commands=[c for c in each.commands if not self._is_own_check(c)])
            for each in line.pipelines
        ]
        return line._replace(pipelines=[each for each in pipelines if each.commands])

    def _try_checks(self, lines: list[str]) -> None:
        shell = self._format.shell(self._test)
        with tempfile.TemporaryDirectory() as folder:
            draft = os.path.join(folder, os.path.basename(self._path))
            write_text(draft, "\n".join([*lines, ""]))
            for index, line in enumerate(self._run_lines):
                try:
                    self._run(shell, self._reading(draft, line), self._outputs.get(index))
                except _RunFailed as failure:
                    failure.message = failure.message.replace(draft, self._path)
                    raise

    def _reading(self, draft: str, line: RunLine) -> RunLine:
        """The line with FileCheck taking its checks from `draft`."""

        def redirected(command: Command) -> Command:
            words = [draft if word == self._path else word for word in command.words]
            return command._replace(words=words) if self._is_own_check(command) else command

        pipelines = [p._replace(commands=list(map(redirected, p.commands))) for p in line.pipelines]
        return line._replace(pipelines=pipelines)

    def _run(self, shell: Shell, line: RunLine, known_output: str | None = None) -> Outcome:
        """Run the line, or only its last command if what the others print is known."""
        lack = ""
        try:
            if known_output is None:
                outcome = shell.run_line(line)
            else:
                outcome = shell.run(line.pipelines[0].commands[-1:], known_output)
        except Unsupported as error:
            lack = error.message
            outcome = Outcome(False, log=f"{error}\nnote: --llc-binary names another compiler")
        except MirkitError as error:
            outcome = Outcome(False, log=str(error))
        if not outcome.passed:
            raise _RunFailed(failure_report(self._path, shell, line, outcome.log).rstrip(), lack)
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
        warnings = [
            f"{self._path}: warning: '{name}' gets no checks, because no RUN line prints it"
            for name in checked.unprinted
        ]
        if address := _ADDRESS.search(text):
            warnings.append(
                f"{self._path}: warning: a check has the address {address[0]}, "
                "which may differ in the next run"
            )
        return warnings
