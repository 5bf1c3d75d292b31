"""What the commands that work with the user's llc share: its name, its options and its input."""

from __future__ import annotations

import contextlib
import io
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from typing import Final, TextIO

from mirkit.cli.llc import read_module
from mirkit.cli.llc_options import VARIABLE, is_ir, parse_llc_arguments
from mirkit.cli.llvm_options import Arguments, Option, split_options
from mirkit.errors import MirkitError
from mirkit.external.job import Job
from mirkit.external.pipeline import Point
from mirkit.external.program import DEFAULT_SECONDS, Llc
from mirkit.files import write_text
from mirkit.invocation import Invocation, is_stdin
from mirkit.ir import Module
from mirkit.pipeline.ranges import BOUNDS
from mirkit.syntax.dumps import TargetChoice

# A job sets these itself, for each run.
JOB_OPTIONS: Final = (
    *(Option(name, value="NAME") for name in BOUNDS),
    Option("x", value="LANGUAGE"),
    Option("filetype", value="TYPE", choices=("asm", "obj", "null")),
)


def named_llc(call: Invocation, program: str, seconds: float | None, purpose: str) -> Llc:
    """The llc that an option or the environment names. `purpose` is what needs it."""
    program = program or call.environ.get(VARIABLE, "")
    if not program:
        raise MirkitError(f"{purpose} needs an llc: give --llc-binary PROGRAM, or set {VARIABLE}")
    return Llc(program, (), DEFAULT_SECONDS if seconds is None else seconds, call.environ)


def llc_of(call: Invocation, arguments: Arguments, purpose: str) -> Llc:
    """The same, from `PROGRAM_OPTIONS`."""
    seconds = arguments.seconds("llc-timeout", DEFAULT_SECONDS)
    return named_llc(call, arguments.value("llc-binary"), seconds, purpose)


def with_run_line_target(call: Invocation, path: str, text: str, args: list[str]) -> list[str]:
    """`args`, with the target of the file's RUN line if they name none."""
    if "RUN:" not in text:
        return args
    from mirkit.cli.inputs import llc_run_line, with_target

    return with_target(call, args, llc_run_line(path, text))


@contextlib.contextmanager
def open_job(
    call: Invocation, llc: Llc, path: str, text: str, args: list[str], keeps_files: bool = True
) -> Iterator[Job]:
    """`text` is the file's, and `args` are llc's options.

    The job's folder stays if an error names a file there, so that its command can be repeated.
    """
    own, options = split_options(args, JOB_OPTIONS)
    if own.positional:
        raise MirkitError(f"llc reads one file, not {path} and {own.positional[0]}")
    arguments = parse_llc_arguments(options)[0]
    quiet = call._replace(stderr=io.StringIO())

    def read(mir: str, name: str) -> Module:
        return read_module(quiet, mir, name, arguments)

    folder, is_kept = tempfile.mkdtemp(prefix="mirkit-llc-"), False
    try:
        with progress_on(call.stderr) as progress:
            source = _source(path, text, own.value("x"), folder)
            job = Job(llc.with_options(options), source, text, folder, read, progress)
            job.choice = target_choice(arguments)
            job.start, job.stop = (
                [f"-{name}={own.value(name)}" for name in BOUNDS if name in own and end in name]
                for end in ("start", "stop")
            )
            yield job
    except MirkitError as error:
        is_kept = keeps_files and folder in error.message
        raise
    finally:
        if not is_kept:
            shutil.rmtree(folder, ignore_errors=True)


def target_choice(arguments: Arguments) -> TargetChoice:
    return TargetChoice(
        arguments.value("mtriple") or arguments.value("march"),
        arguments.value("mcpu"),
        ",".join(arguments.values("mattr")),
        arguments.value("target-abi"),
        arguments.value("target-file"),
    )


def start_at(call: Invocation, job: Job, point: Point, reason: str) -> None:
    job.start = [job.pipeline.option("start", point)]
    print(f"note: using {job.start[0]}, since the code {reason}", file=call.stderr)


def _source(path: str, text: str, language: str, folder: str) -> list[str]:
    """llc reads the user's own file, unless that is a stream or starts with a BOM."""
    if not language and not (is_ir(path) or path.endswith(".mir")):
        language = "mir" if re.search(r"(?m)^(name|body):", text) else "ir"
    if is_stdin(path) or not os.path.isfile(path) or _has_bom(path):
        path = os.path.join(folder, "stdin" if is_stdin(path) else os.path.basename(path))
        write_text(path, text)
    return [*([f"-x={language}"] if language else []), f"./{path}" if path[0] == "-" else path]


def _has_bom(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(3) == "\ufeff".encode()


@contextlib.contextmanager
def progress_on(stream: TextIO) -> Iterator[Callable[[str], None]]:
    """A line on a terminal that says what is being done. The next output overwrites it."""

    def show(activity: str) -> None:
        if stream.isatty():
            width = shutil.get_terminal_size().columns - 1
            print(f"\x1b[K{activity[:width]}", end="\r", file=stream, flush=True)

    try:
        yield show
    finally:
        show("")
