"""The shell that executes parsed RUN lines. Its folder and variables last for one test."""

import contextlib
import shlex
import signal
import threading
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from lit import ShCommands, TestRunner
from lit.ShellEnvironment import InternalShellError, ShellEnvironment, updateEnv

from mirkit.tally import Tally
from mirkit.testing.run_lines import Command, Glob, Pipeline, RunLine
from mirkit.testing.stages import BrokenCommand, Call, Process, Stream, text_of
from mirkit.testing.toolbox import Toolbox, is_llc

_LIT_BUILTINS = frozenset({"cd", "pushd", "popd", "export", "mkdir", "rm", ":"})
_LOG_LIMIT = 20_000


class TimedOut(BaseException):
    """Not an `Exception`, so that no tool catches it by accident."""


class Outcome(NamedTuple):
    """Whether a pipeline succeeded, its standard output, and what its commands complained of."""

    passed: bool
    output: str = ""
    log: str = ""


class Shell:
    """`tally` counts the proofs, if the tools have every llc validate."""

    def __init__(
        self, tools: Toolbox, folder: str, environ: Mapping[str, str], pipefail: bool = True
    ) -> None:
        self.tally = Tally() if "--validate" in tools.llc_options else None
        self._tools = tools
        self._state = ShellEnvironment(folder, environ)
        self._pipefail = pipefail

    def run_line(self, line: RunLine) -> Outcome:
        outcome = Outcome(passed=True)
        for pipeline in line.pipelines:
            if pipeline.operator == ";" or outcome.passed == (pipeline.operator == "&&"):
                outcome = self.run(pipeline.commands)
        return outcome

    def run(self, commands: list[Command], stdin: str = "") -> Outcome:
        """Run one pipeline. Raises `Unsupported` or `BrokenCommand` where there is no verdict."""
        try:
            with contextlib.chdir(self._state.cwd), contextlib.ExitStack() as cleanup:
                if len(commands) == 1 and commands[0].words[0] in _LIT_BUILTINS:
                    return self._run_builtin(commands[0])
                stages = []
                stream: Stream = stdin
                for command in commands:
                    stages.append(self._start(command, stream, cleanup))
                    stream = stages[-1].output
                output = text_of(stream)
                return self._judge(commands, [stage.wait() for stage in stages], output)
        except OSError as error:
            raise BrokenCommand(f"cannot use '{error.filename}': {error.strerror}") from None
        except InternalShellError as error:
            raise BrokenCommand(error.message) from None

    def spell(self, line: RunLine) -> str:
        """The RUN line as a user would type it to see what its commands print."""
        return "".join(
            (f" {pipeline.operator} " if index else "") + self._spell_pipeline(pipeline)
            for index, pipeline in enumerate(line.pipelines)
        )

    def _spell_pipeline(self, pipeline: Pipeline) -> str:
        stages = []
        for command in pipeline.commands:
            words = [*_without_negations(command), *self._tools.shell_words(command.words)]
            spelt = [word if isinstance(word, Glob) else shlex.quote(word) for word in words]
            for stream, operator, target in command.redirects:
                spelt.append(f"{stream or ''}{operator}{shlex.quote(target)}")
            stages.append(" ".join(spelt))
        return " | ".join(stages)

    def _start(
        self, command: Command, source: Stream, cleanup: contextlib.ExitStack
    ) -> Call | Process:
        state = self._state
        if "env" in command.wrappers:
            state = ShellEnvironment(state.cwd, state.env)
            settings = [word for word in _without_negations(command) if word != "env"]
            updateEnv(state, ["env", *settings])
        tool, words = self._tools.resolve(self._expand(command))
        if tool is None:
            return Process(words, command.redirects, source, state.env, cleanup)
        tally = self.tally if is_llc(words) else None
        return Call(tool, words, command.redirects, source, state.env, tally)

    def _expand(self, command: Command) -> list[str]:
        words: list[str] = []
        for word in command.words:
            if isinstance(word, Glob):
                words += sorted(ShCommands.GlobItem(word).resolve(self._state.cwd))
            elif "%{readfile:" in word:
                words += TestRunner._expandLateSubstitutions(command, [word], self._state.cwd)
            else:
                words.append(word)
        return words

    def _run_builtin(self, command: Command) -> Outcome:
        pipeline = ShCommands.Pipeline([ShCommands.Command(self._expand(command), [])])
        results: list[TestRunner.ShellCommandResult] = []
        status, _ = TestRunner.executeShCmd(pipeline, self._state, results)
        return self._judge([command], [(status, "".join(each.stderr for each in results))], "")

    def _judge(self, commands: list[Command], ends: list[tuple[int, str]], output: str) -> Outcome:
        passed, log = True, ""
        for command, (status, errors) in zip(commands, ends, strict=True):
            complaint = _complaint(command, status)
            counts = self._pipefail or command is commands[-1]
            passed = passed and not (complaint and counts)
            log += _shortened(errors) + complaint
        return Outcome(passed, output, log if passed else _shortened(output) + log)


@contextlib.contextmanager
def time_limit(seconds: float, error: type[BaseException] = TimedOut) -> Iterator[None]:
    """Raise `error` in the block after this long. Zero means no limit."""

    def expire(*_: object) -> None:
        raise error

    # Only the main thread receives signals.
    if not seconds or threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGALRM, expire)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


def _without_negations(command: Command) -> list[str]:
    return [word for word in command.wrappers if word not in ("not", "--crash", "!")]


def _complaint(command: Command, status: int) -> str:
    """Why this status fails the command, if it does. A plain `not` does not accept a crash."""
    result, expectation = status, ""
    wrappers = command.wrappers[::-1]
    for index, wrapper in enumerate(wrappers):
        if wrapper == "not" and index and wrappers[index - 1] == "--crash":
            result, expectation = int(result >= 0), ", but 'not --crash' expects a crash"
        elif wrapper == "not":
            result, expectation = int(result <= 0), ", but 'not' expects an error exit"
        elif wrapper == "!":
            result, expectation = int(result == 0), ", but '!' expects a failure"
    if result == 0:
        return ""
    ending = f"crashed (signal {-status})" if status < 0 else f"exited with status {status}"
    return f"'{command.words[0]}' {ending}{expectation}\n"


def _shortened(text: str) -> str:
    if len(text) > _LOG_LIMIT:
        return f"{text[:_LOG_LIMIT]}\n[{len(text) - _LOG_LIMIT} more characters]\n"
    return text if not text or text.endswith("\n") else text + "\n"
