"""The typer application. Each command is the function `command` of a module of its own."""

import contextlib
from importlib import import_module
from typing import Annotated

import typer

from mirkit.invocation import Invocation
from mirkit.version import VERSION

# In the order of the help text. A command finds its `Invocation` in `context.obj`.
COMMANDS: dict[str, str] = {}


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"mirkit {VERSION}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version and exit.")
    ] = False,
) -> None:
    """Run, check and validate LLVM machine passes on MIR, without LLVM."""


def run_app(call: Invocation) -> int:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    # Only the help text and a misspelt name need every command's module.
    names = [name for name in call.args[:1] if name in COMMANDS] or list(COMMANDS)
    for name in names:
        app.command(name)(import_module(f"mirkit.cli.{COMMANDS[name]}").command)
    try:
        with contextlib.redirect_stdout(call.stdout), contextlib.redirect_stderr(call.stderr):
            app(call.args, prog_name="mirkit", obj=call)
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0
