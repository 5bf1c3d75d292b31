"""The commands that lit's shell has built in. lit's own code runs them."""

import getopt
import sys

from lit import ShCommands, TestRunner
from lit.ShellEnvironment import ShellEnvironment

from mirkit.errors import MirkitError
from mirkit.invocation import Invocation, Tool
from mirkit.testing.run_lines import Command, Glob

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


def misuses(command: Command, is_alone: bool) -> list[MirkitError]:
    """What lit would not do with a built-in command. In a pipeline, `echo` is the system's."""
    name = command.words[0]
    if name not in _IN_SHELL or (name == "echo" and not is_alone):
        return []
    only_prints = all(
        operator in (">", ">>") and stream in (None, 1) for stream, operator, _ in command.redirects
    )
    faults = {
        "stand in a pipeline": not is_alone,
        "follow 'env'": "env" in command.wrappers,
        "take this redirection": name == "echo" and not only_prints,
        "take a glob": name == "echo" and any(isinstance(word, Glob) for word in command.words),
    }
    return [MirkitError(f"lit's own '{name}' cannot {what}") for what, it in faults.items() if it]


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
    return [sys.executable, "-Pm", f"lit.builtin_commands.{name}"]
