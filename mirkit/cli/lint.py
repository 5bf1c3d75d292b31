"""`mirkit lint`."""

from pathlib import Path
from typing import Annotated

import typer

from mirkit.errors import MirkitError
from mirkit.testing.lint import lint

_TEST_SUFFIXES = (".mir", ".ll", ".test", ".txt", ".s", ".c", ".cpp", ".mlir", ".td")


def command(
    paths: Annotated[list[Path], typer.Argument(help="Test files, or folders of them.")],
) -> None:
    """Find checks that test nothing. Exits with 1 on a finding, and 2 if a file is unreadable.

    Example: mirkit lint test/
    """
    files = [file for path in paths for file in _test_files(path)]
    findings = unreadable = 0
    for file in files:
        try:
            for finding in lint(str(file)):
                print(finding)
                findings += 1
        except MirkitError as error:
            typer.echo(error, err=True)
            unreadable += 1
    print(f"Files: {len(files)}. Findings: {findings}.")
    raise typer.Exit(2 if unreadable or not files else int(findings > 0))


def _test_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(f for f in path.rglob("*") if f.suffix in _TEST_SUFFIXES and f.is_file())
