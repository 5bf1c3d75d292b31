"""Running one stage of a pipeline, as a function call or as a process.

Text passes from an in-process tool as a string, and from a process through a real pipe, so
neighbouring processes run at the same time and two in-process tools need no file at all.
"""

import contextlib
import io
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import traceback
from collections.abc import Iterator, Mapping
from typing import Any, TextIO

from mirkit.errors import MirkitError, Unsupported, system_failure
from mirkit.invocation import STREAM_FILES, Invocation, Tool, run_tool
from mirkit.pipeline.registry import forgetting_plugins
from mirkit.tally import Tally
from mirkit.testing.run_lines import Glob, Redirect

# What an in-process tool returns where LLVM's would abort.
_ABORTED = 128 + signal.SIGABRT
_AS_TEXT: dict[str, Any] = {"encoding": "utf-8", "errors": "surrogateescape", "newline": ""}

Stream = str | TextIO


class BrokenCommand(MirkitError):
    """A command gave no verdict, so neither `not` nor XFAIL can turn this into a success."""


def text_of(stream: Stream) -> str:
    return stream if isinstance(stream, str) else stream.read()


class Call:
    """An in-process stage. It has finished when it is made."""

    def __init__(
        self,
        tool: Tool,
        words: list[str],
        redirects: list[Redirect],
        source: Stream,
        environ: Mapping[str, str],
        tally: Tally | None = None,
        liberties: list[MirkitError] | None = None,
    ) -> None:
        pipe, log = io.StringIO(), io.StringIO()
        with contextlib.ExitStack() as files:
            streams = _redirect([io.StringIO(text_of(source)), pipe, log], redirects, files)
            call = Invocation(words[1:], *streams, environ, tally, liberties)
            self._status = _call(tool, words[0], call)
        self.output: Stream = pipe.getvalue()
        self._log = log.getvalue()

    def wait(self) -> tuple[int, str]:
        """The exit status, negative after a crash, and what went to standard error."""
        return -signal.SIGABRT if self._status == _ABORTED else self._status, self._log


class Process:
    """A stage that is a process. When `cleanup` closes, it and its children are gone."""

    def __init__(
        self,
        words: list[str],
        redirects: list[Redirect],
        source: Stream,
        environ: Mapping[str, str],
        cleanup: contextlib.ExitStack,
    ) -> None:
        program = shutil.which(words[0], path=environ.get("PATH"))
        if program is None:
            name = os.path.basename(words[0])
            raise BrokenCommand(f"'{words[0]}' was not found; name it with --tool {name}=COMMAND")
        read_end, write_end = os.pipe()
        self.output: Stream = cleanup.enter_context(os.fdopen(read_end, **_AS_TEXT))
        self._log = cleanup.enter_context(_file_holding(""))
        with contextlib.ExitStack() as files:
            pipe = files.enter_context(os.fdopen(write_end, "w"))
            feed = files.enter_context(_file_holding(source) if isinstance(source, str) else source)
            stdin, stdout, stderr = _redirect([feed, pipe, self._log], redirects, files)
            files.enter_context(_signals_deferred())
            self._process = subprocess.Popen(
                [program, *words[1:]],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                env=environ,
                process_group=0,
            )
            cleanup.callback(self._kill)

    def wait(self) -> tuple[int, str]:
        """The exit status, negative after a crash, and what went to standard error."""
        status = self._process.wait()
        self._log.seek(0)
        return status, self._log.read()

    def _kill(self) -> None:
        if self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()


@contextlib.contextmanager
def _signals_deferred() -> Iterator[None]:
    """A stop must wait until a new child is known. Blocking signals would block the child's too."""
    arrived: list[int] = []
    stops = signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGALRM
    handlers = {
        stop: signal.signal(stop, lambda number, _: arrived.append(number))
        for stop in stops
        if callable(signal.getsignal(stop))
        and threading.current_thread() is threading.main_thread()
    }
    try:
        yield
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
        for number in arrived:
            signal.raise_signal(number)


def _call(tool: Tool, name: str, call: Invocation) -> int:
    try:
        with (
            forgetting_plugins(),
            # A plug-in pass may simply print.
            contextlib.redirect_stdout(call.stdout),
            contextlib.redirect_stderr(call.stderr),
        ):
            return run_tool(tool, call)
    except Unsupported:
        raise
    except OSError as error:
        raise BrokenCommand(f"'{name}' {system_failure(error)}") from None
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except Exception:
        details = traceback.format_exc().rstrip()
        raise BrokenCommand(f"'{name}' raised an unexpected exception\n{details}") from None


def _file_holding(text: str) -> Any:
    file = tempfile.TemporaryFile("w+", **_AS_TEXT)  # noqa: SIM115 (the caller closes it)
    file.write(text)
    file.seek(0)
    return file


def _redirect(
    streams: list[Any], redirects: list[Redirect], files: contextlib.ExitStack
) -> tuple[TextIO, TextIO, TextIO]:
    """Standard input, output and error after the redirections, which apply from left to right."""

    def opened(path: str, mode: str) -> Any:
        if isinstance(path, Glob):
            path, *others = path.files(os.getcwd())
            if others:
                raise BrokenCommand(f"cannot redirect to both '{path}' and '{others[0]}'")
        if path in STREAM_FILES:
            return streams[STREAM_FILES[path]]
        return files.enter_context(open(path, mode, **_AS_TEXT))

    for stream, operator, target in redirects:
        if operator == "<" and not stream:
            streams[0] = opened(target, "r")
        elif operator in (">", ">>") and stream in (None, 1, 2):
            streams[stream or 1] = opened(target, "w" if operator == ">" else "a")
        elif operator == ">&" and stream in (None, 1, 2) and target in ("1", "2"):
            streams[stream or 1] = streams[int(target)]
        elif operator in (">&", "&>") and stream is None:
            streams[1] = streams[2] = opened(target, "w")
        else:
            raise BrokenCommand(f"cannot redirect with '{stream or ''}{operator}{target}'")
    return streams[0], streams[1], streams[2]
