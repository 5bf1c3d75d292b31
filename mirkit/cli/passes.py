"""`mirkit passes`."""

from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from mirkit.pipeline import Registry


def command(
    plugin: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="List this file's passes too.")
    ] = None,
) -> None:
    """List the passes, with their other names and their llc options.

    Example: mirkit passes --plugin my_pass.py
    """
    registry = Registry(plugin or ())
    names = registry.names()
    table = Table(box=None, pad_edge=False)
    table.add_column("Pass", style="bold", no_wrap=True)
    table.add_column("What it does")
    for kind in sorted(registry.kinds(), key=lambda kind: kind.name):
        about = Text((kind.__doc__ or "").strip().partition("\n")[0])
        if others := [name for name in names if name != kind.name and registry.find(name) is kind]:
            about.append(f"\nAlso called {', '.join(others)}.", "dim")
        for option, help_line in kind.options.items():
            about.append(f"\n-{option}: {help_line}", "dim")
        table.add_row(Text(kind.name), about)
    Console().print(table)
