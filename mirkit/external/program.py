"""Runs llc. Its arguments are a list, so no shell reads them, and it never outlives the caller."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Final, NamedTuple

from mirkit.errors import MirkitError

DEFAULT_SECONDS: Final = 600
_LINES_QUOTED: Final = 20
_WIDEST: Final = 400
# What follows a crash's message, but for the names of the pass and the function.
_STACK_FRAME: Final = re.compile(
    r"^(?: *#?\d+ +\S* *0x\w+.*|Stack dump.*|0\.\tProgram arg.*|PLEASE submit.*)\n?", re.M
)


class Finished(NamedTuple):
    """`status` is negative after a signal, and None if the program was stopped at `seconds`."""

    words: list[str]
    status: int | None
    output: str
    errors: str
    seconds: float

    @property
    def ending(self) -> str:
        if self.status is None:
            return f"takes more than {self.seconds:g} s"
        if self.status < 0:
            return f"crashes ({signal.strsignal(-self.status)})"
        return f"exits with status {self.status}"


class LlcFailed(MirkitError):
    """The message has the command, and the end of what the program said."""

    def __init__(self, run: Finished) -> None:
        said = _STACK_FRAME.sub("", run.errors).strip().split("\n")[-_LINES_QUOTED:]
        said = [line[:_WIDEST] for line in said]
        heading = f"{os.path.basename(run.words[0])} {run.ending}"
        super().__init__("\n".join([heading, f"$ {shlex.join(run.words)}", *said]).rstrip())
        self.run = run


def run_program(
    words: list[str],
    seconds: float,
    stdin: str = "",
    environ: Mapping[str, str] = os.environ,
    merges: bool = False,
) -> Finished:
    """Zero seconds is no limit. If it `merges`, the errors are part of the output, as with `2>&1`.

    Output that is not text comes back as `write_text` takes it.
    """
    try:
        process = subprocess.Popen(
            words,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if merges else subprocess.PIPE,
            process_group=0,
            # Naming the frames of a crash takes LLVM longer than the run itself.
            env={"LLVM_DISABLE_SYMBOLIZATION": "1", **environ},
        )
    except OSError as error:
        raise MirkitError(f"cannot run '{words[0]}': {error.strerror}") from None
    said: tuple[bytes | None, bytes | None]
    with process:
        try:
            said = process.communicate(stdin.encode(errors="surrogateescape"), seconds or None)
        except subprocess.TimeoutExpired as late:
            said = late.stdout, late.stderr
        finally:
            status = process.returncode
            if status is None:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
    output, errors = ((each or b"").decode(errors="surrogateescape") for each in said)
    return Finished(words, status, output, errors, seconds)


class Llc:
    """A program, with the options that every run of it gets."""

    def __init__(
        self,
        program: str,
        options: Sequence[str] = (),
        seconds: float = DEFAULT_SECONDS,
        environ: Mapping[str, str] = os.environ,
    ) -> None:
        found = shutil.which(program, path=environ.get("PATH"))
        if found is None:
            is_there = os.sep in program and os.path.exists(program)
            cause = "it is not a program" if is_there else "there is no such program"
            raise MirkitError(f"cannot run '{program}': {cause}")
        self.name = program
        self.path = os.path.abspath(found)
        self.options = list(options)
        self.seconds = seconds
        self._environ = environ

    def with_options(self, options: Sequence[str]) -> Llc:
        return Llc(self.path, options, self.seconds, self._environ)

    def with_environment(self, environ: Mapping[str, str]) -> Llc:
        return Llc(self.path, self.options, self.seconds, environ)

    def attempt(self, *args: str, stdin: str = "", merges: bool = False) -> Finished:
        words = [self.path, *self.options, *args]
        return run_program(words, self.seconds, stdin, self._environ, merges)

    def run(self, *args: str, stdin: str = "") -> Finished:
        """Raises `LlcFailed` unless it succeeds."""
        finished = self.attempt(*args, stdin=stdin)
        if finished.status != 0:
            raise LlcFailed(finished)
        return finished

    @property
    def folder(self) -> str:
        """Where the other tools of its LLVM are. `llc-22` is only a link into there."""
        return os.path.dirname(os.path.realpath(self.path))

    def tool(self, name: str) -> Llc:
        return Llc(os.path.join(self.folder, name), (), self.seconds, self._environ)

    @cached_property
    def version_text(self) -> str:
        return self.with_options(()).run("--version").output

    def knows(self, option: str) -> bool:
        return option in self._option_names

    @cached_property
    def _option_names(self) -> set[str]:
        listing = self.with_options(()).run("--help-list-hidden").output
        return set(re.findall(r"^ +--?([-\w.]+)", listing, re.M))
