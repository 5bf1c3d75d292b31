"""The commands that lit's shell has built in. lit's own code runs them."""

import getopt
import os
import sys

import lit
from lit import ShCommands, TestRunner
from lit.ShellEnvironment import ShellEnvironment

from mirkit.errors import MirkitError
from mirkit.invocation import Invocation, Tool

# These are built in only where they stand alone, and not in a pipeline.
_IN_SHELL = (
    "cd",
    "pushd",
    "popd",
    "export",
    "echo",
    "@echo",
    "mkdir",
    "rm",
    "umask",
    "ulimit",
    ":",
)
# These are scripts, which know only so many options.
_SCRIPTS = {"cat": ("v", ["show-nonprinting"]), "diff": ("wbuI:U:r", ["strip-trailing-cr"])}


def shell_builtin(name: str, state: ShellEnvironment) -> Tool | None:
    """The command as a tool that works on `state`, if it is built in."""

    def run(call: Invocation) -> int:
        pipeline = ShCommands.Pipeline([ShCommands.Command([name, *call.args], [])])
        results: list[TestRunner.ShellCommandResult] = []
        status: int = TestRunner.executeShCmd(pipeline, state, results)[0]
        for result in results:
            call.stdout.write(result.stdout)
            call.stderr.write(result.stderr)
        return status

    return run if name in _IN_SHELL else None


def with_script(words: list[str], liberties: list[MirkitError]) -> list[str]:
    """The command line with lit's `cat` or `diff`. What that refuses goes to the system's."""
    name, *args = words
    if name not in _SCRIPTS:
        return words
    try:
        if "-" in getopt.gnu_getopt(args, *_SCRIPTS[name])[1] and name == "cat":
            raise getopt.GetoptError("'-' is taken for a file")
    except getopt.GetoptError as error:
        liberties.append(MirkitError(f"lit's own '{name}' would fail here: {error.msg}"))
        return words
    return [*_script(name), *args]


def with_limits(
    words: list[str], environ: dict[str, str], limits: dict[str, int]
) -> tuple[list[str], dict[str, str]]:
    """The command line and the environment of a process that `ulimit` holds for."""
    settings = {f"LIT_INTERNAL_ULIMIT_{name}": str(limit) for name, limit in limits.items()}
    return [*_script("_launch_with_limit"), *words] if limits else words, environ | settings


def _script(name: str) -> list[str]:
    return [sys.executable, "-IS", os.path.join(lit.__path__[0], "builtin_commands", f"{name}.py")]
