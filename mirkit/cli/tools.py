"""The tools that a RUN line calls in-process, and how a `lit.cfg.py` adopts them."""

import os
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from mirkit.cli import dispatch
from mirkit.errors import MirkitError
from mirkit.external.program import Llc
from mirkit.invocation import Invocation, Tool
from mirkit.testing.discovery import configure
from mirkit.testing.small_tools import count, split_file
from mirkit.testing.toolbox import Toolbox

__all__ = ["configure_lit"]


def _llc(call: Invocation) -> int:
    return dispatch(call._replace(args=["llc", *call.args]))


def _filecheck(call: Invocation) -> int:
    return dispatch(call._replace(args=["filecheck", *call.args]))


_IN_PROCESS: dict[str, Tool] = {
    "llc": _llc,
    "FileCheck": _filecheck,
    "mirkit": dispatch,
    "count": count,
    "split-file": split_file,
}


def configure_lit(
    config: Any, tools: Mapping[str, str] = {}, llc_options: Sequence[str] = ()
) -> None:
    """Make a lit suite run in-process. `tools` maps a name to a command, as `--tool` does."""
    configure(config, toolbox(tools, llc_options))


def toolbox(
    tools: Mapping[str, str] = {},
    llc_options: Sequence[str] = (),
    llc: Llc | None = None,
    is_fallback: bool = False,
) -> Toolbox:
    """`llc` runs every llc command or, if it `is_fallback`, those that mirkit cannot."""
    commands = {name: _command_words(name, command) for name, command in tools.items()}
    if llc and "llc" in commands:
        raise MirkitError(f"'{llc.name}' and --tool llc=COMMAND cannot both run llc's commands")
    program, *args = commands.get("llc", ["mirkit"])
    if llc_options and program != "mirkit":
        # A test has a time limit of its own.
        llc = Llc(program, args, seconds=0)
    if llc is None:
        return Toolbox(_IN_PROCESS, commands, tuple(llc_options))
    allowed = ("--validate", "--strict") if "--validate" in llc_options else ()
    for option in () if is_fallback else llc_options:
        if option not in allowed:
            name = option.partition("=")[0]
            raise MirkitError(f"{name} needs mirkit's own llc, not '{llc.name}'")
    from mirkit.cli.llc_partner import Partner

    return Toolbox(
        _IN_PROCESS, commands, tuple(llc_options), Partner(llc, is_fallback, llc_options)
    )


def _command_words(name: str, command: str) -> list[str]:
    """A test runs in a folder of its own, so the files that the command names become absolute."""
    try:
        program, *args = shlex.split(command)
    except ValueError:
        raise MirkitError(f"the tool '{name}' needs a whole command, not '{command}'") from None
    return [
        os.path.abspath(program) if os.sep in program else program,
        *(os.path.abspath(arg) if os.path.isfile(arg) else arg for arg in args),
    ]
