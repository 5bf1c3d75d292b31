"""`mirkit verify`."""

import typer

from mirkit.cli import inputs
from mirkit.cli.liberties import option_liberties
from mirkit.cli.llc import read_module
from mirkit.cli.llc_options import parse_llc_arguments
from mirkit.errors import MirkitError
from mirkit.invocation import Invocation, is_stdin
from mirkit.ir import Property
from mirkit.pipeline import Registry
from mirkit.verify.machine import Problem, verify
from mirkit.verify.machine.stale_flags import stale_flags

prepare = inputs.accept_llc_options


def command(
    context: typer.Context,
    file: inputs.File,
    mtriple: inputs.Triple = "",
    mcpu: inputs.Processor = "",
    mattr: inputs.Features = "",
    target_file: inputs.TargetFile = "",
    llc: inputs.LlcOptions = None,
    strict: inputs.Strict = False,
) -> None:
    """Check that every function of a MIR file is well formed. Exits with 1 if one is not.

    Without --mtriple, the target is that of the file's RUN line, or else of its IR module.
    What mirkit accepts but llc does not, in the MIR or in a RUN line, gets a warning. So does a
    `killed` or `dead` flag on a value that is still needed. With --strict they are problems.

    Example: mirkit verify test.mir --mtriple riscv64
    """
    call: Invocation = context.obj
    text = call.read(file)
    args = inputs.llc_arguments(mtriple=mtriple, mcpu=mcpu, mattr=mattr, target_file=target_file)
    args += llc or ()
    arguments, _ = parse_llc_arguments(
        inputs.with_target(call, args, inputs.llc_run_line(file, text))
    )
    module = read_module(call, text, file, arguments)
    liberties = [*option_liberties(arguments, Registry([])), *module.liberties]
    if "RUN:" in text and not is_stdin(file):
        from mirkit.cli.file_liberties import llc_calls, run_line_liberties

        liberties += run_line_liberties(file, text, list(llc_calls(file)))
    problems = list(liberties) if strict else []
    for liberty in liberties:
        print(liberty.render("error" if strict else "warning"), file=call.stderr)
    checked = 0
    for function in module:
        if function.opaque_names or Property.FAILED_ISEL in function.properties:
            reason = "has unknown names" if function.opaque_names else "is marked failedISel"
            print(f"note: '{function.name}' {reason}, and is not checked", file=call.stderr)
        else:
            checked += 1
            found = verify(function)
            for problem in found:
                problems.append(_located(problem))
                print(problems[-1], *problem.details, sep="\n", file=call.stderr)
            for stale in map(_located, [] if found else stale_flags(function)):
                problems += [stale] * strict
                print(stale.render("error" if strict else "warning"), file=call.stderr)
    print(f"{module.filename}: {_count(len(problems), 'problem')} in {_count(checked, 'function')}")
    if problems:
        raise typer.Exit(1)


def _located(problem: Problem) -> MirkitError:
    return MirkitError(f"in '{problem.function.name}': {problem.title}", problem.position)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
