"""`mirkit stats`."""

import json
import os
from typing import Annotated, Final

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from mirkit.cli import inputs
from mirkit.cli.harness_options import Workers, prepare_workers
from mirkit.cli.llc import read_module
from mirkit.cli.llc_options import is_ir, parse_llc_arguments
from mirkit.cli.real_llc import named_llc
from mirkit.cli.stats_llc import Compared, compare, measure_ir
from mirkit.errors import MirkitError
from mirkit.external.program import DEFAULT_SECONDS
from mirkit.invocation import Invocation
from mirkit.report.comparison import Side, changes
from mirkit.report.naming import counted
from mirkit.report.statistics import SPILL_FIGURES, Statistics, measure
from mirkit.verify.machine import check

prepare = inputs.accept_llc_options

_JSON_VERSION: Final = 1
_UNBOUNDED_WIDTH: Final = 10_000

Row = dict[str, int | None]


def command(
    context: typer.Context,
    file: inputs.FileOrIr,
    other: Annotated[str, typer.Argument(metavar="[OTHER]", help="A file to compare with.")] = "",
    against: Annotated[
        str, typer.Option(metavar="PROGRAM", help="Compare your llc with this one, on IR.")
    ] = "",
    against_options: Annotated[
        str | None, typer.Option(metavar="OPTIONS", help="Give the second llc these too.")
    ] = None,
    workers: Workers = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    mtriple: inputs.Triple = "",
    mcpu: inputs.Processor = "",
    mattr: inputs.Features = "",
    target_file: inputs.TargetFile = "",
    llc_binary: inputs.LlcBinary = "",
    llc_timeout: inputs.LlcTimeout = DEFAULT_SECONDS,
    llc: inputs.LlcOptions = None,
) -> None:
    """Count each function's registers, spills, reloads and copies, or compare two files.

    A peak is the most registers that hold live values at once: no allocation without more spills
    can use fewer. Without --mtriple, the target is that of FILE's RUN line, or else of its IR.
    With --against or --against-options, FILE is IR or a folder of it, which is compiled both ways.

    Example: mirkit stats greedy.mir mine.mir --mtriple amdgcn --mcpu gfx900
    """
    call: Invocation = context.obj
    args = inputs.llc_arguments(mtriple=mtriple, mcpu=mcpu, mattr=mattr, target_file=target_file)
    args += llc or ()
    if against or against_options is not None:
        if other:
            raise typer.BadParameter("--against and --against-options take one file or folder")
        first = named_llc(call, llc_binary, llc_timeout, "a comparison")
        second = named_llc(call, against or first.name, llc_timeout, "")
        both = [(first, args), (second, [*args, *inputs.words_of(against_options or "")])]
        _report(call, compare(call, file, both, _measure_file, prepare_workers(workers)), as_json)
        return
    if os.path.isdir(file):
        raise MirkitError(f"'{file}' is a folder, which needs --against or --against-options")
    paths = [file, other] if other else [file]
    texts = [call.read(path) for path in paths]
    args = inputs.with_target(call, args, inputs.llc_run_line(file, texts[0]))

    def measured(path: str, text: str) -> Side:
        if not is_ir(path):
            return _measure_file(call, path, text, args)
        program = named_llc(call, llc_binary, llc_timeout, f"'{path}' is LLVM IR, and lowering it")
        return measure_ir(call, program, path, text, args, _measure_file)

    sides = list(map(measured, paths, texts))
    if as_json:
        files = [
            {"file": path, "functions": {name: each._asdict() for name, each in side.items()}}
            for path, side in zip(paths, sides, strict=True)
        ]
        print(json.dumps({"version": _JSON_VERSION, "files": files}, indent=2))
    else:
        console = Console(width=_UNBOUNDED_WIDTH)
        console.print(_table([{name: _row(each) for name, each in side.items()} for side in sides]))
        if (spills := _spill_table(sides)).row_count:
            console.line()
            console.print(spills)


def _report(call: Invocation, compared: Compared, as_json: bool) -> None:
    """The functions that changed, worst first. A file without figures makes the status 1."""
    found = changes(compared.files)
    if as_json:
        listed = [
            e._asdict() | {"before": e.before._asdict(), "after": e.after._asdict()} for e in found
        ]
        print(json.dumps({"version": _JSON_VERSION, "changes": listed}, indent=2))
    else:
        old = {f"{each.file}: {each.function}": _row(each.before) for each in found}
        new = {f"{each.file}: {each.function}": _row(each.after) for each in found}
        if found:
            Console(width=_UNBOUNDED_WIDTH).print(_table([old, new], only_changes=True))
        total = sum(len(before.keys() & after.keys()) for _, before, after in compared.files)
        lone = sum(len(before.keys() ^ after.keys()) for _, before, after in compared.files)
        worse = sum(each.is_worse for each in found)
        summary = f"{worse} worse, {len(found) - worse} better, {total - len(found)} the same"
        print(f"functions: {summary}" + (f", {lone} on one side only" if lone else ""))
    if compared.failures:
        call.stderr.writelines(f"{each}\n" for each in sorted(compared.failures))
        raise MirkitError(f"{counted(len(compared.failures), 'file')} could not be compared")


def _measure_file(call: Invocation, path: str, text: str, args: list[str]) -> dict[str, Statistics]:
    measured = {}
    for function in read_module(call, text, path, parse_llc_arguments(args)[0]):
        if function.opaque_names:
            raise MirkitError(f"'{function.name}' uses names that mirkit does not know")
        if function.blocks:
            check(function)
            measured[function.name] = measure(function)
    return measured


def _row(figures: Statistics) -> Row:
    row: Row = {}
    for name, peak in figures.pressure.items():
        row[name] = figures.registers[name] if figures.registers else None
        row[f"peak {name}"] = peak
        row[f"input {name}"] = figures.inputs.get(name, 0)
    row |= {"spills": figures.spills, "reloads": figures.reloads, "copies": figures.copies}
    return row | {"scratch": figures.scratch_bytes, "occupancy": figures.occupancy}


def _table(sides: list[dict[str, Row]], only_changes: bool = False) -> Table:
    """Columns of registers that no function uses are left out."""
    rows = [row for side in sides for row in side.values()]
    columns = dict.fromkeys(key for row in rows for key in row)
    always = ("spills", "reloads", "copies", "scratch")
    shown = [key for key in columns if key in always or any(row.get(key) for row in rows)]
    if only_changes:
        pairs = list(zip(sides[0].values(), sides[1].values(), strict=True))
        shown = [key for key in shown if any(old.get(key) != new.get(key) for old, new in pairs)]
    table = Table(box=None, pad_edge=False)
    table.add_column("function", style="bold")
    for key in shown:
        table.add_column(key, justify="right")
    names = dict.fromkeys(name for side in sides for name in side)
    for name in names:
        cells = (_cell(key, [side.get(name, {}).get(key) for side in sides]) for key in shown)
        table.add_row(Text(name), *cells)
    if len(names) > 1:
        table.add_row(Text("(total)"), *(_total(key, sides) for key in shown))
    return table


def _spill_table(sides: list[Side]) -> Table:
    """A row for each file of each function that spills."""
    table = Table(box=None, pad_edge=False)
    table.add_column("function", style="bold")
    table.add_column("file")
    for key in SPILL_FIGURES:
        table.add_column(key.replace("_", " "), justify="right")
    for name in dict.fromkeys(name for side in sides for name in side):
        spills = [side[name].spills_by_file if name in side else None for side in sides]
        for file in dict.fromkeys(file for each in spills for file in each or ()):
            cells = (
                _cell(key, [None if s is None else s.get(file, {}).get(key, 0) for s in spills])
                for key in SPILL_FIGURES
            )
            table.add_row(Text(name), Text(file), *cells)
    return table


def _total(key: str, sides: list[dict[str, Row]]) -> Text:
    if key == "occupancy":
        return Text()
    known = [[n for row in side.values() if (n := row.get(key)) is not None] for side in sides]
    return _cell(key, [sum(numbers) if numbers else None for numbers in known])


def _cell(key: str, numbers: list[int | None]) -> Text:
    first, last = numbers[0], numbers[-1]
    old, new = ("-" if number is None else str(number) for number in (first, last))
    if first == last:
        return Text(old)
    if first is None or last is None:
        return Text(f"{old} -> {new}")
    is_better = (last > first) == (key == "occupancy")
    return Text(f"{old} -> {new} ({last - first:+})", "green" if is_better else "red")
