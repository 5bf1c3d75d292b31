"""The typer application. Each command is the function `command` of a module of its own."""

import contextlib
from importlib import import_module
from typing import Annotated

import typer

from mirkit.cli.help import PlainCommand
from mirkit.invocation import Invocation
from mirkit.version import VERSION

# In the order of the help text. A command finds its `Invocation` in `context.obj`.
# A module's `prepare`, if it has one, rewrites the arguments before typer sees them, and its
# `with_environment` adds those that variables stand for.
COMMANDS: dict[str, str] = {
    "run-pass": "run_pass",
    "verify": "verify",
    "stats": "stats",
    "lint": "lint",
    "fuzz": "fuzz",
    "check-rules": "check_rules",
    "test": "test",
    "update-checks": "update_checks",
    "explain": "explain",
    "import": "import_log",
    "reduce": "reduce",
    "tidy": "tidy",
    "passes": "passes",
    "targets": "targets",
    "describe": "describe",
}
# These have LLVM's option syntax and never reach typer; they are listed for the help text.
_DISPATCHED_EARLIER = {
    "llc": "Run passes with llc's own options.",
    "filecheck": "Match text against check lines, with FileCheck's own options.",
    "run": "Execute a machine function of any stage, or compare two.",
    "validate": "Prove that a pass kept the meaning of a file's functions, or show an input.",
    "compile": "Compile with your own llc, with mirkit's passes inside its pipeline.",
}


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
        rich_markup_mode=None,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_root)
    # Only the help text and a misspelt name need every command's module.
    names = [name for name in call.args[:1] if name in COMMANDS] or list(COMMANDS)
    args = call.args
    for name in names:
        module = import_module(f"mirkit.cli.{COMMANDS[name]}")
        summary = " ".join(module.command.__doc__.partition("\n\n")[0].split())
        app.command(name, cls=PlainCommand, short_help=summary)(module.command)
        if args[:1] == [name] and hasattr(module, "prepare"):
            args = module.prepare(args)
        if args[:1] == [name] and hasattr(module, "with_environment"):
            args = module.with_environment(call._replace(args=args))
    for name, summary in _DISPATCHED_EARLIER.items():
        app.command(name, short_help=summary)(lambda: None)
    try:
        with contextlib.redirect_stdout(call.stdout), contextlib.redirect_stderr(call.stderr):
            app(args, prog_name="mirkit", obj=call)
    except SystemExit as stop:
        # typer and rich make a plain failure of a closed pipe.
        if isinstance(stop.__context__, BrokenPipeError):
            raise stop.__context__ from None
        return int(stop.code or 0)
    return 0
