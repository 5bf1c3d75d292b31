"""The options that `test` and `update-checks` share."""

import os
from importlib import import_module
from typing import Annotated

import typer
from lit.util import usable_core_count

Tools = Annotated[
    list[str] | None,
    typer.Option("--tool", metavar="NAME=COMMAND", help="Run COMMAND where a RUN line says NAME."),
]
Workers = Annotated[
    int | None,
    typer.Option(
        "--workers",
        "--threads",
        "-j",
        min=1,
        metavar="N",
        help="Processes to use.",
        show_default="all cores",
    ),
]
Validate = Annotated[bool, typer.Option("--validate", help="Have llc prove each pass's result.")]
Dialect = Annotated[str | None, typer.Option(metavar="NAME", help="Give llc this dialect.")]
Rules = Annotated[
    list[str] | None, typer.Option("--rules", metavar="FILE", help="Give llc these rules.")
]
TargetFile = Annotated[str | None, typer.Option(metavar="FILE", help="Give llc this target.")]


def llc_options(
    validate: bool,
    dialect: str | None,
    plugins: list[str] | None,
    rules: list[str] | None,
    target_file: str | None,
) -> list[str]:
    options = ["--validate"] if validate else []
    options += [f"--dialect={dialect}"] if dialect else []
    files = {"plugin": plugins, "rules": rules, "target-file": [target_file] if target_file else []}
    for name, paths in files.items():
        for path in paths or []:
            if not os.path.exists(path):
                raise typer.BadParameter(f"'{path}' does not exist", param_hint=f"--{name}")
            options.append(f"--{name}={os.path.abspath(path)}")
    return options


def named_tools(tools: list[str] | None) -> dict[str, str]:
    named = {}
    for tool in tools or []:
        name, _, command = tool.partition("=")
        if not name or not command.strip():
            raise typer.BadParameter(f"'{tool}' is not NAME=COMMAND", param_hint="--tool")
        named[name] = command
    return named


def prepare_workers(workers: int | None) -> int:
    """Import what every worker needs, once, before they are forked. Returns their number."""
    for module in "llc", "filecheck":
        import_module(f"mirkit.cli.{module}")
    return workers or int(usable_core_count())
