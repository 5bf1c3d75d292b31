"""What the commands that read MIR share: their options, and finding a file's target."""

from __future__ import annotations

import os
import shlex
import tempfile
from typing import TYPE_CHECKING, Annotated

import typer

from mirkit.cli.llc_options import TARGET_OPTIONS, VARIABLE
from mirkit.files import write_text
from mirkit.invocation import Invocation, is_stdin

if TYPE_CHECKING:
    from mirkit.testing.run_lines import Pipeline

# The values of these may start with a dash.
_WITH_DASHES = ("--mattr", "--against-options")


def _completed_passes(incomplete: str) -> list[str]:
    from mirkit.pipeline import Registry

    earlier, comma, _ = incomplete.rpartition(",")
    return [earlier + comma + name for name in Registry().names() if "<" not in name]


Passes = Annotated[
    str,
    typer.Argument(
        metavar="PASS[,PASS]", help="See `mirkit passes`.", autocompletion=_completed_passes
    ),
]
File = Annotated[str, typer.Argument(metavar="FILE", help="A MIR file, or - for standard input.")]
FileOrIr = Annotated[
    str,
    typer.Argument(metavar="FILE", help="MIR, - for standard input, or a .ll file for your llc."),
]
Triple = Annotated[str, typer.Option("--mtriple", metavar="TRIPLE", help="Such as amdgcn.")]
Processor = Annotated[str, typer.Option("--mcpu", metavar="NAME", help="Such as gfx900.")]
Features = Annotated[str, typer.Option("--mattr", metavar="+A,-B", help="Features, on or off.")]
TargetFile = Annotated[str, typer.Option(metavar="FILE", help="A target that you describe.")]
Plugins = Annotated[
    list[str] | None, typer.Option("--plugin", metavar="FILE", help="Load this file's passes.")
]
Page = Annotated[
    str, typer.Option("--html", metavar="OUT", help="Also write a page that shows it all.")
]
LlcBinary = Annotated[
    str, typer.Option(metavar="PROGRAM", help="Lowers a .ll file.", show_default=f"${VARIABLE}")
]
LlcTimeout = Annotated[
    float, typer.Option(min=0, metavar="SECONDS", help="The limit for each run of llc; 0 is none.")
]
LlcOptions = Annotated[list[str] | None, typer.Option("--llc", hidden=True)]
Strict = Annotated[
    bool,
    typer.Option("--strict", help="Fail on what llc would refuse, or --validate cannot prove."),
]


def accept_llc_options(args: list[str]) -> list[str]:
    """Rewrite llc's options, such as `-stress-regalloc=8`, as values of the hidden `--llc`."""
    spelled_out = {f"-{option.name}" for option in TARGET_OPTIONS}
    rewritten: list[str] = []
    for arg in args:
        previous = rewritten[-1] if rewritten else ""
        is_option = arg.startswith("-") and not arg.startswith("--") and len(arg) > 2
        if previous.removeprefix("--llc=") in spelled_out:
            rewritten[-1] += f"={arg}"
        else:
            rewritten.append(f"--llc={arg}" if is_option and previous not in _WITH_DASHES else arg)
    return rewritten


def llc_arguments(**options: str | bool | list[str] | None) -> list[str]:
    """llc's spelling of the options that are set: `mcpu="gfx900"` gives `-mcpu=gfx900`."""
    args = []
    for keyword, setting in options.items():
        name = keyword.replace("_", "-")
        for value in setting if isinstance(setting, list) else [setting]:
            if value:
                args.append(f"-{name}" if value is True else f"-{name}={value}")
    return args


def words_of(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError as error:
        raise typer.BadParameter(f"{error} in: {command}") from None


def llc_run_line(path: str, text: str, prefix: str = "") -> Pipeline | None:
    """The file's first RUN line that calls llc; the first that checks `prefix`, if one does."""
    pipelines = llc_run_lines(path, text)
    return min(pipelines, key=lambda pipeline: prefix not in pipeline.check_prefixes, default=None)


def llc_run_lines(path: str, text: str) -> list[Pipeline]:
    if "RUN:" not in text or path.endswith(".bc"):
        return []
    from mirkit.testing.run_lines import read_run_lines

    if not is_stdin(path) and "\u00a0" not in text:
        lines = read_run_lines(path)
    else:
        with tempfile.TemporaryDirectory() as folder:
            copy = os.path.join(folder, "input.mir")
            write_text(copy, text.replace("\u00a0", " "))
            lines = read_run_lines(copy)
    return [pipeline for line in lines for pipeline in line.pipelines if pipeline.llc]


def with_target(
    call: Invocation, args: list[str], run_line: Pipeline | None, **settings: str
) -> list[str]:
    """`args`, with the RUN line's target options if nothing names a target. Says what it took."""
    given = {arg.lstrip("-").partition("=")[0] for arg in args if arg.startswith("-")}
    given |= {name.replace("_", "-") for name, value in settings.items() if value}
    if given & {"mtriple", "march", "target-file"}:
        return args
    taken = [
        f"-{option.name}={value}"
        for option in TARGET_OPTIONS
        if run_line and run_line.llc and option.name not in given
        for value in run_line.llc.option_values(option.name)
    ]
    if taken:
        print(f"note: using {shlex.join(taken)}, from the file's RUN line", file=call.stderr)
    return [*taken, *args]
