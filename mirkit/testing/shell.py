"""The shell that executes parsed RUN lines. Its folder and variables last for one test."""

import contextlib
import os
import shlex
import signal
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from lit import TestRunner
from lit.ShellEnvironment import InternalShellError, ShellEnvironment, updateEnv

from mirkit.errors import Detour, MirkitError, Unsupported, system_failure
from mirkit.invocation import Invocation, Tool, run_tool
from mirkit.tally import Tally
from mirkit.testing.builtins import misuses, shell_builtin, with_limits, with_script
from mirkit.testing.run_lines import Command, Glob, Pipeline, RunLine, position_of
from mirkit.testing.stages import BrokenCommand, Call, Process, Stream, text_of
from mirkit.testing.toolbox import Partner, Toolbox, is_llc

_LOG_LIMIT = 20_000


class TimedOut(BaseException):
    """Not an `Exception`, so that no tool catches it by accident."""


class Outcome(NamedTuple):
    """Whether a pipeline succeeded, its standard output, and what its commands complained of."""

    passed: bool
    output: str = ""
    log: str = ""


class Shell:
    """`tally` counts the proofs, if the tools have every llc validate.

    `liberties` has, for a RUN line's number, what worked here but would not in LLVM.
    `runners` counts who ran each llc command, where there is a choice.
    """

    def __init__(
        self, tools: Toolbox, folder: str, environ: Mapping[str, str], pipefail: bool = True
    ) -> None:
        self.tally = Tally() if "--validate" in tools.llc_options else None
        self.liberties: dict[int, list[MirkitError]] = {}
        self.runners: Counter[str] = Counter()
        self._real_commands: dict[int, list[str]] = {}
        self._line = 0
        self._tools = tools
        self._state = ShellEnvironment(folder, environ)
        self._pipefail = pipefail

    def run_line(self, line: RunLine) -> Outcome:
        self._line = line.line
        outcome = Outcome(passed=True)
        for pipeline in line.pipelines:
            if pipeline.operator == ";" or outcome.passed == (pipeline.operator == "&&"):
                outcome = self.run(pipeline.commands)
        return outcome

    def run(self, commands: list[Command], stdin: str = "") -> Outcome:
        """Run one pipeline. Raises `Unsupported` or `BrokenCommand` where there is no verdict."""
        try:
            with contextlib.chdir(self._state.cwd), contextlib.ExitStack() as cleanup:
                if self._state.umask >= 0:
                    cleanup.callback(os.umask, os.umask(self._state.umask))
                stages = []
                stream: Stream = stdin
                for command in commands:
                    stages.append(self._start(command, stream, cleanup, len(commands) == 1))
                    stream = stages[-1].output
                output = text_of(stream)
                return self._judge(commands, [stage.wait() for stage in stages], output)
        except OSError as error:
            raise BrokenCommand(system_failure(error)) from None
        except InternalShellError as error:
            raise BrokenCommand(error.message) from None

    def spell(self, line: RunLine) -> str:
        """The RUN line as a user would type it to see what its commands print."""
        return "".join(
            (f" {pipeline.operator} " if index else "") + self._spell_pipeline(pipeline)
            for index, pipeline in enumerate(line.pipelines)
        )

    def warnings(self, path: str, said: str = "") -> list[str]:
        """Each liberty that is not `said` yet, at its own place or else at its RUN line."""
        return list(
            dict.fromkeys(
                (each.position or position_of(path, line)).annotate("warning", each.message)
                for line, liberties in self.liberties.items()
                for each in liberties
                if each.message not in said
            )
        )

    def _spell_pipeline(self, pipeline: Pipeline) -> str:
        stages = []
        for command in pipeline.commands:
            real = self._real_commands.get(id(command))
            own = [*real, *command.words[1:]] if real else self._tools.shell_words(command.words)
            words = [*_without_negations(command), *own]
            spelt = [word if isinstance(word, Glob) else shlex.quote(word) for word in words]
            for stream, operator, target in command.redirects:
                spelt.append(f"{stream or ''}{operator}{shlex.quote(target)}")
            stages.append(" ".join(spelt))
        return " | ".join(stages)

    def _start(
        self, command: Command, source: Stream, cleanup: contextlib.ExitStack, is_alone: bool
    ) -> Call | Process:
        state = self._state
        if "env" in command.wrappers:
            state = ShellEnvironment(state.cwd, state.env)
            settings = [word for word in _without_negations(command) if word != "env"]
            updateEnv(state, ["env", *self._with_files_read(command, settings)])
        written, limits = self._expand(command), self._state.ulimit
        liberties = self.liberties.setdefault(self._line, [])
        if written[0] == "llc" and self._tools.partner and not limits:
            shared = partial(self._with_partner, self._tools.partner, command)
            return Call(shared, written, command.redirects, source, state.env, self.tally)
        tool, words = self._tools.resolve(written)
        if tool is not None and limits:
            raise Unsupported(f"ulimit cannot hold for '{words[0]}', which runs in-process")
        if tool is None and written[0] not in self._tools.commands:
            tool = shell_builtin(words[0], state) if is_alone else None
            words = with_script(words, liberties)
            liberties += misuses(command, is_alone)
        if tool is None:
            words, environ = with_limits(words, state.env, limits)
            return Process(words, command.redirects, source, environ, cleanup)
        if not is_llc(words):
            return Call(tool, words, command.redirects, source, state.env)
        tool = _refusing(tool, liberties) if command.is_negated else tool
        return Call(tool, words, command.redirects, source, state.env, self.tally, liberties)

    def _with_partner(self, partner: Partner, command: Command, call: Invocation) -> int:
        status, is_real = partner.run(call)
        if is_real:
            self._real_commands[id(command)] = [partner.llc.name, *partner.llc.options]
        if partner.mirkit_first:
            self.runners[partner.llc.name if is_real else "mirkit"] += 1
        return status

    def _expand(self, command: Command) -> list[str]:
        words: list[str] = []
        for word in command.words:
            words += word.files(self._state.cwd) if isinstance(word, Glob) else [word]
        return self._with_files_read(command, words)

    def _with_files_read(self, command: Command, words: list[str]) -> list[str]:
        if not any("%{readfile:" in word for word in words):
            return words
        return list(TestRunner._expandLateSubstitutions(command, words, self._state.cwd))

    def _judge(self, commands: list[Command], ends: list[tuple[int, str]], output: str) -> Outcome:
        passed, log = True, ""
        for command, (status, errors) in zip(commands, ends, strict=True):
            complaint = _complaint(command, status)
            counts = self._pipefail or command is commands[-1]
            passed = passed and not (complaint and counts)
            log += shortened(errors) + complaint
        return Outcome(passed, output, log if passed else shortened(output) + log)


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


def _refusing(llc: Tool, liberties: list[MirkitError]) -> Tool:
    """An llc under `not`. Where only its leniency would fail the test, it refuses as LLVM's."""

    def run(call: Invocation) -> int:
        taken: list[MirkitError] = []
        status = run_tool(llc, call._replace(liberties=taken))
        if not taken or isinstance(taken[0], Detour) or (status and "--strict" not in call.args):
            liberties.extend(taken)
        elif not status:
            print(taken[0].render_as_llc(), file=call.stderr)
            return 1
        return status

    return run


def _without_negations(command: Command) -> list[str]:
    return [word for word in command.wrappers if word not in ("not", "--crash", "!")]


def _complaint(command: Command, status: int) -> str:
    """Why this status fails the command, if it does. A lone `not` does not accept a crash."""
    negations = [word for word in command.wrappers if word in ("not", "!", "--crash")]
    if "--crash" in negations:
        # Each negation around `not --crash` inverts it, and one inside it hides the crash.
        at = negations.index("--crash")
        passed = (status < 0 and at == len(negations) - 1) == (at % 2 == 1)
        expectation = ", but 'not --crash' expects a crash" if at % 2 else ""
    elif negations == ["not"]:
        passed, expectation = status > 0, ", but 'not' expects an error exit"
    elif len(negations) % 2:
        passed, expectation = status != 0, f", but '{' '.join(negations)}' expects a failure"
    else:
        passed, expectation = status == 0, ""
    if passed:
        return ""
    ending = f"crashed (signal {-status})" if status < 0 else f"exited with status {status}"
    return f"'{command.words[0]}' {ending}{expectation}\n"


def shortened(text: str) -> str:
    if len(text) > _LOG_LIMIT:
        return f"{text[:_LOG_LIMIT]}\n[{len(text) - _LOG_LIMIT} more characters]\n"
    return text if not text or text.endswith("\n") else text + "\n"
