"""`mirkit lint`."""

from pathlib import Path
from typing import Annotated

import typer

from mirkit.cli.file_liberties import llc_calls, mir_liberties, run_line_liberties
from mirkit.errors import MirkitError
from mirkit.files import read_text
from mirkit.testing.lint import Finding, lint

_TEST_SUFFIXES = (".mir", ".ll", ".test", ".txt", ".s", ".c", ".cpp", ".mlir", ".td")


def command(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Test files, or folders of them.")
    ],
) -> None:
    """Find checks that test nothing, and what the real llc would not take.

    Exits with 1 on a finding, and 2 if a file is unreadable.

    Example: mirkit lint test/
    """
    files = [file for path in paths for file in _test_files(path)]
    findings = unreadable = 0
    for file in files:
        try:
            for finding in sorted([*lint(str(file)), *_liberties(str(file))]):
                print(finding)
                findings += 1
        except MirkitError as error:
            typer.echo(error, err=True)
            unreadable += 1
    print(
        f"Files: {len(files)}. Findings: {findings}."
        + f" Unreadable: {unreadable}." * bool(unreadable)
    )
    raise typer.Exit(2 if unreadable or not files else int(findings > 0))


def _liberties(path: str) -> list[Finding]:
    calls, text = list(llc_calls(path)), read_text(path)
    found = list(run_line_liberties(path, text, calls))
    try:
        found += mir_liberties(path, text, calls)
    except MirkitError as error:
        place = error.position or path
        typer.echo(f"{place}: note: the MIR's keys are not checked: {error.message}", err=True)
    return [Finding(each.position, "llc-differs", each.message) for each in found if each.position]


def _test_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(f for f in path.rglob("*") if f.suffix in _TEST_SUFFIXES and f.is_file())
