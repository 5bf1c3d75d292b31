"""`mirkit fuzz`."""

import gc
import os
from typing import Annotated

import typer

from mirkit.cli import inputs
from mirkit.cli.llc_options import parse_llc_arguments
from mirkit.errors import MirkitError
from mirkit.files import write_text
from mirkit.invocation import Invocation
from mirkit.testing.fuzz import Campaign, Failure, fuzz_targets

prepare = inputs.accept_llc_options

_REPORTED_LINES = 24
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def command(
    context: typer.Context,
    passes: inputs.Passes,
    seed: Annotated[int, typer.Option(metavar="S", min=0, help="The first function's seed.")] = 0,
    count: Annotated[int, typer.Option(metavar="N", min=1, help="How many functions.")] = 100,
    size: Annotated[int, typer.Option(metavar="N", min=1, help="Statements in each, about.")] = 30,
    ssa: Annotated[
        bool | None, typer.Option("--ssa/--no-ssa", help="By default, what the passes need.")
    ] = None,
    generic: Annotated[
        bool | None,
        typer.Option(
            "--generic/--no-generic", help="Of generic instructions; by default, if needed."
        ),
    ] = None,
    each_pass: Annotated[
        bool, typer.Option("--validate", help="Check after each pass, not only after the last.")
    ] = False,
    mtriple: inputs.Triple = "",
    mcpu: inputs.Processor = "",
    mattr: inputs.Features = "",
    target_file: inputs.TargetFile = "",
    llc_binary: Annotated[
        str, typer.Option(metavar="PATH", help="Try this llc's passes, not mirkit's.")
    ] = "",
    output: Annotated[
        str, typer.Option("-o", "--output", metavar="FOLDER", help="Save the failures here.")
    ] = "fuzz-failures",
    max_failures: Annotated[int, typer.Option(metavar="N", min=1, help="Stop at this many.")] = 10,
    plugin: inputs.Plugins = None,
    llc: inputs.LlcOptions = None,
) -> None:
    """Run passes on random functions, verify and validate, and save each failure as a test.

    Without a target, the targets take turns. The passes' options work too, written with one dash.

    Example: mirkit fuzz greedy,virtregrewriter --seed 1 --count 500 -stress-regalloc=8
    """
    call: Invocation = context.obj
    given = [*inputs.llc_arguments(mtriple=mtriple, mcpu=mcpu, mattr=mattr), *(llc or ())]
    arguments, _ = parse_llc_arguments(given)
    options = arguments.given
    triple, cpu, features = (",".join(options.pop(key, ())) for key in ("mtriple", "mcpu", "mattr"))
    is_named = bool(triple or target_file)
    if (cpu or features) and not is_named:
        raise MirkitError("--mcpu and --mattr need --mtriple")
    targets = fuzz_targets(triple, cpu, features, bool(llc_binary), target_file)
    campaign = Campaign(
        passes,
        options=options,
        plugins=plugin or (),
        llc=llc_binary,
        ssa=ssa,
        size=size,
        each_pass=each_pass,
        generic=generic,
        target_file=target_file,
    )
    targets = targets if is_named else [each for each in targets if campaign.suits(each)]
    # Collections would spend most of their time on the targets' tables.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    tried = failed = 0
    while tried < count and failed < max_failures:
        failure = campaign.run(targets[(seed + tried) % len(targets)], seed + tried)
        tried += 1
        if failure is not None:
            failed += 1
            _save(call, failure, output)
    print(f"{tried - failed} of {tried} functions proved" + f", {failed} failed" * bool(failed))
    if failed:
        raise typer.Exit(1)


def _save(call: Invocation, failure: Failure, folder: str) -> None:
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise MirkitError(f"cannot make the folder '{folder}': {error.strerror}") from None
    path = os.path.join(folder, failure.name)
    write_text(path, failure.test)
    lines = failure.report.splitlines()
    if len(lines) > _REPORTED_LINES:
        lines[_REPORTED_LINES // 3 : -2 * _REPORTED_LINES // 3] = ["..."]
    print(f"FAIL: {path}", *lines, "", sep="\n", file=call.stderr)
