"""The lit test format: lit reads a test's directives, and mirkit's shell executes them."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from lit import Test, TestRunner
from lit.formats import ShTest

from mirkit.errors import MirkitError, Unsupported
from mirkit.files import read_text
from mirkit.tally import REFUTED, UNDECIDED, Tally
from mirkit.testing.run_lines import RunLine, as_one_word, expand_script, position_of
from mirkit.testing.shell import Shell, TimedOut, shortened, time_limit
from mirkit.testing.stages import BrokenCommand
from mirkit.testing.toolbox import Toolbox


class Remarks(NamedTuple):
    """What is known of a test beside its verdict. `warnings` are part of its output too."""

    transcript: str = ""
    """The RUN lines that passed, with what they printed."""
    warnings: str = ""
    takes_liberties: bool = False
    tally: Tally | None = None
    runners: Mapping[str, int] = {}


def remarks_on(result: Test.Result) -> Remarks:
    return getattr(result, "remarks", Remarks())


class InProcessTest(ShTest):  # type: ignore[misc]
    """Like lit's `ShTest`, but the tools of the toolbox run inside the worker."""

    def __init__(
        self,
        tools: Toolbox,
        extra_substitutions: Sequence[tuple[str, str]] = (),
        preamble_commands: Sequence[str] = (),
    ) -> None:
        super().__init__(False, extra_substitutions, preamble_commands)
        self.tools = tools

    def execute(self, test: Test.Test, lit_config: Any) -> Test.Result:
        if test.config.unsupported:
            default = "the folder's lit configuration marks it unsupported"
            reason = test.config.unsupported
            return Test.Result(Test.UNSUPPORTED, reason if isinstance(reason, str) else default)
        try:
            script = TestRunner.parseIntegratedTestScript(
                test, require_script=not self.preamble_commands
            )
            if isinstance(script, Test.Result):
                if script.code is Test.UNRESOLVED:
                    read_text(test.getSourcePath())  # This says if the encoding hid the RUN lines.
                return script
            lines = self.run_lines(test, script)
        except (MirkitError, OSError, ValueError) as error:
            return Test.Result(Test.UNRESOLVED, str(error))
        if lit_config.noExecute:
            return Test.Result(Test.PASS)
        result = self._attempt(test, lines)
        for _ in range(test.allowed_retries if result.code is Test.FAIL else 0):
            if (retry := self._attempt(test, lines)).code is Test.PASS:
                retry.code = Test.FLAKYPASS
                return retry
        return result

    def run_lines(self, test: Test.Test, script: Sequence[Any]) -> list[RunLine]:
        """The test's directives, substituted and parsed. Makes the folders that they need."""
        config = test.config
        scratch, scratch_base = TestRunner.getTempPaths(test)
        substitutions = TestRunner.getDefaultSubstitutions(test, scratch, scratch_base)
        configured = len(config.substitutions)
        paths = [(name, as_one_word(path)) for name, path in substitutions[configured:]]
        preamble = [TestRunner.buildPdbgCommand("preamble", c) for c in self.preamble_commands]
        lines = expand_script(
            test.getSourcePath(),
            [*preamble, *script],
            [*self.extra_substitutions, *config.substitutions, *paths],
            config.available_features,
            config.recursiveExpansionLimit,
        )
        uses_scratch = any(scratch in line.text for line in lines)
        os.makedirs(scratch if uses_scratch else os.path.dirname(scratch), exist_ok=True)
        return lines

    def shell(self, test: Test.Test) -> Shell:
        folder = os.path.dirname(test.getExecPath())
        return Shell(self.tools, folder, test.config.environment, test.config.pipefail)

    def _attempt(self, test: Test.Test, lines: list[RunLine]) -> Test.Result:
        shell = self.shell(test)
        transcript: list[str] = []
        result = self._run_script(test, shell, lines, transcript)
        if result.code is Test.UNSUPPORTED:
            result.remarks = Remarks(tally=shell.tally)
            return result
        tally, liberties = (
            shell.tally or Tally(),
            shell.warnings(test.getSourcePath(), result.output),
        )
        # A `not` before llc must not hide what was found.
        is_strict = "--strict" in self.tools.llc_options
        is_failure = tally.passes[REFUTED] or (is_strict and (tally.has_gaps or liberties))
        if is_failure and result.code is Test.PASS:
            result.code = Test.FAIL
        reports = [each for each in tally.reports if each not in result.output]
        warnings = printable("\n".join([*liberties, *reports, ""]))
        result.output += warnings
        shown = warnings if liberties or (tally.passes[UNDECIDED] and reports) else ""
        result.remarks = Remarks(
            printable("".join(transcript)), shown, bool(liberties), shell.tally, shell.runners
        )
        return result

    def _run_script(
        self, test: Test.Test, shell: Shell, lines: list[RunLine], transcript: list[str]
    ) -> Test.Result:
        seconds = test.config.maxIndividualTestTime
        line = None
        try:
            with time_limit(seconds):
                for line in lines:
                    outcome = shell.run_line(line)
                    if not outcome.passed:
                        code, log = Test.FAIL, outcome.log
                        break
                    said = shortened(outcome.output) + outcome.log
                    transcript.append(f"$ {shell.spell(line)}\n{said}")
                else:
                    return Test.Result(Test.PASS)
        except Unsupported as error:
            return Test.Result(Test.UNSUPPORTED, error.message)
        except BrokenCommand as error:
            # lit would count a FAIL as the failure that XFAIL expects.
            code, log = Test.UNRESOLVED if test.xfails else Test.FAIL, f"{error}\n"
        except TimedOut:
            code, log = Test.TIMEOUT, f"stopped after the time limit of {seconds:g} s\n"
        if line is not None:
            log = failure_report(test.getSourcePath(), shell, line, log)
        return Test.Result(code, printable(log))


def failure_report(path: str, shell: Shell, line: RunLine, log: str) -> str:
    place = position_of(path, line.line)
    return f"{place}: error: this RUN line failed\n$ {shell.spell(line)}\n{log}"


def printable(text: str) -> str:
    """The text with its undecodable bytes spelt out, as lit's reports need it."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
