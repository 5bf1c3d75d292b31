"""`mirkit import`."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated

import typer

from mirkit.cli import inputs
from mirkit.errors import MirkitError, did_you_mean
from mirkit.invocation import Invocation
from mirkit.report.text_diff import unified_diff
from mirkit.syntax import print_module
from mirkit.syntax.dumps import Importer, Log, Snapshot, TargetChoice
from mirkit.verify.machine import verify

_ALWAYS_LOST = "the IR module (a stand-in has its names), most of frameInfo and machineFunctionInfo"


def prepare(args: list[str]) -> list[str]:
    """llc's `-mtriple=` is as good as `--mtriple=`."""
    return [f"-{arg}" if arg.startswith(("-mtriple", "-mcpu", "-mattr")) else arg for arg in args]


def command(
    context: typer.Context,
    path: Annotated[
        str, typer.Argument(metavar="LOG", help="llc's standard error, or - to pipe it.")
    ],
    after: Annotated[
        str, typer.Option(metavar="PASS[,N]", help="The code after this pass; N counts from 0.")
    ] = "",
    before: Annotated[str, typer.Option(metavar="PASS[,N]", help="The code before it.")] = "",
    snapshot: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The snapshot of this number.")
    ] = None,
    function: Annotated[str, typer.Option(metavar="NAME", help="Only this function.")] = "",
    diff: Annotated[bool, typer.Option("--diff", help="Show what each pass changed.")] = False,
    output: Annotated[str, typer.Option("-o", metavar="OUT", help="Write the result here.")] = "-",
    mtriple: inputs.Triple = "",
    mcpu: inputs.Processor = "",
    mattr: inputs.Features = "",
    target_file: inputs.TargetFile = "",
) -> None:
    """List the snapshots in llc's -print-after-all or -debug output, or turn one into MIR.

    Example: mirkit import llc.log --before register-coalescer --function f -o f.mir
    """
    call: Invocation = context.obj
    if sum(map(bool, (after, before, snapshot))) > 1:
        raise typer.BadParameter("give only one of --after, --before and --snapshot")
    log = Log(call.read(path), "<stdin>" if path == "-" else path)
    for warning in log.warnings:
        print(warning, file=call.stderr)
    histories = [log.history(function)] if function else list(log.histories.values())
    if snapshot:
        chosen = [each for history in histories for each in history if each.number == snapshot]
        if not chosen:
            raise MirkitError(f"there is no snapshot {snapshot}; 'mirkit import {path}' lists them")
    else:
        chosen = _around(call, histories, before or after, bool(before)) if before or after else []
    if diff:
        call.write(output, "".join(_differences(log, histories, chosen)))
    elif chosen:
        importer = Importer(log, TargetChoice(mtriple, mcpu, mattr, "", target_file))
        call.write(output, _as_mir(call, importer, chosen))
    elif output != "-":
        raise MirkitError("choose what to write with --after, --before or --snapshot")
    else:
        call.stdout.writelines(_listing(log, histories))


def _around(
    call: Invocation, histories: list[list[Snapshot]], wanted: str, is_before: bool
) -> list[Snapshot]:
    """For each function, its snapshot on one side of a pass."""
    name, _, instance = wanted.rpartition(",")
    name, index = (name, int(instance)) if name and instance.isdecimal() else (wanted, 0)
    chosen, most = [], 0
    for history in histories:
        fitting = _sides(history, name, is_before)
        most = max(most, len(fitting))
        chosen += fitting[index : index + 1]
    side = "before" if is_before else "after"
    if not chosen:
        known = {each.pass_name for history in histories for each in history}
        hint = did_you_mean(name, known) if name not in known else ""
        raise MirkitError(f"the log has no dump {side} '{wanted}'{hint}")
    if most > 1 and name == wanted:
        print(f"note: '{name}' ran {most} times; this is '{name},0'", file=call.stderr)
    if len(chosen) < len(histories):
        lacking = len(histories) - len(chosen)
        print(f"note: functions with no dump {side} '{wanted}': {lacking}", file=call.stderr)
    return chosen


def _sides(history: list[Snapshot], name: str, is_before: bool) -> list[Snapshot]:
    """The dumps that are headed so; or else those of the pass's neighbours, or of `-debug`."""
    when = "before" if is_before else "after"
    if headed := [each for each in history if each.when == when and each.is_of(name)]:
        return headed
    whole = [each for each in history if each.when != "during"]
    pairs = list(pairwise(whole))
    if is_before:
        found = [old for old, new in pairs if new.is_of(name)]
        return found or [old for old, new in pairwise(history) if new.is_of(name)][:1]
    found = [new for old, new in pairs if old.is_of(name)]
    return found or [each for each in history if each.when == "during" and each.is_of(name)][-1:]


def _as_mir(call: Invocation, importer: Importer, chosen: list[Snapshot]) -> str:
    module, losses = importer.read(chosen)
    print(f"note: a dump cannot give back {'; '.join([_ALWAYS_LOST, *losses])}", file=call.stderr)
    for function in module:
        for problem in verify(function)[:1]:
            place = f"{problem.position}: " if problem.position else ""
            message = f"the verifier rejects '{function.name}': {problem.title}"
            print(f"{place}warning: {message}", file=call.stderr)
    return print_module(module, simplify=True)


def _code(log: Log, snapshot: Snapshot) -> list[str]:
    return [f"{line.text}\n" for line in log.lines_of(snapshot)]


def _listing(log: Log, histories: list[list[Snapshot]]) -> Iterator[str]:
    for history in histories:
        yield f"{history[0].function}:\n"
        previous = None
        for snapshot in history:
            code = _code(log, snapshot)
            mark = "*" if code != previous else " "
            yield f"{snapshot.number:6} {mark} {snapshot.moment} (line {snapshot.line})\n"
            previous = code
    yield "A * marks code that differs from the snapshot before.\n"


def _differences(log: Log, histories: list[list[Snapshot]], only: list[Snapshot]) -> Iterator[str]:
    for history in histories:
        for old, new in pairwise(history):
            if not only or new in only:
                first, second = (f"{s.function} {s.moment} ({s.number})" for s in (old, new))
                yield from unified_diff(_code(log, old), _code(log, new), first, second)
