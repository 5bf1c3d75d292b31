"""`mirkit reduce`."""

import io
import os
import re
import shlex
import tempfile
from collections.abc import Callable
from typing import Annotated

import typer

from mirkit.cli import inputs
from mirkit.cli.llc import read_module
from mirkit.cli.llc_options import TARGET_OPTIONS, is_ir, parse_llc_arguments
from mirkit.errors import MirkitError
from mirkit.external.program import DEFAULT_SECONDS, Llc
from mirkit.files import write_text
from mirkit.invocation import Invocation
from mirkit.ir import Module
from mirkit.testing.reduce.oracles import CommandSucceeds, Miscompiles, Oracle
from mirkit.testing.reduce.reducer import Reducer, text_of
from mirkit.testing.run_lines import Command, Pipeline
from mirkit.verify.machine import check

prepare = inputs.accept_llc_options

_CANDIDATE = "candidate.mir"
_SECONDS = 60


class NoBug(MirkitError):
    """There is nothing to reduce."""


def command(
    context: typer.Context,
    file: inputs.FileOrIr,
    test: Annotated[
        str,
        typer.Option(
            metavar="COMMAND", help="Succeeds while the file, at {} or last, has the bug."
        ),
    ] = "",
    miscompile: Annotated[
        str, typer.Option(metavar="LLC", help="A compiler command whose output must stay refuted.")
    ] = "",
    output: Annotated[
        str, typer.Option("-o", metavar="OUT", help="Write here.", show_default="NAME.reduced.mir")
    ] = "",
    timeout: Annotated[
        float, typer.Option(min=0, help="Seconds for each test; 0 is no limit.")
    ] = _SECONDS,
    mtriple: inputs.Triple = "",
    mcpu: inputs.Processor = "",
    mattr: inputs.Features = "",
    target_file: inputs.TargetFile = "",
    llc_binary: inputs.LlcBinary = "",
    llc_timeout: inputs.LlcTimeout = DEFAULT_SECONDS,
    llc: inputs.LlcOptions = None,
) -> None:
    """Shrink a MIR file while it still shows a bug, and write the result as a test.

    Example: mirkit reduce big.mir --miscompile 'llc -mtriple=x86_64 -run-pass=register-coalescer'
    """
    call: Invocation = context.obj
    if bool(test) == bool(miscompile):
        raise typer.BadParameter("give one of --test and --miscompile")
    original = call.read(file)
    output = output or f"{'input' if file == '-' else os.path.splitext(file)[0]}.reduced.mir"
    given = inputs.llc_arguments(mtriple=mtriple, mcpu=mcpu, mattr=mattr, target_file=target_file)
    compiler = inputs.words_of(miscompile)
    model = _model(compiler, test) or inputs.llc_run_line(file, original)
    args = inputs.with_target(call._replace(stderr=io.StringIO()), [*given, *(llc or ())], model)
    args = _llc_args(model, args)
    if is_ir(file):
        from mirkit.cli.lowering import lowered_for

        passes = ",".join(parse_llc_arguments(args)[0].values("run-pass"))
        if passes == "none" and not _names(args) & {"stop-before", "stop-after"}:
            raise MirkitError(
                f"'{file}' is LLVM IR: say how far llc is to lower it, by a -run-pass in the "
                "command or by -stop-before=PASS"
            )
        is_llc = compiler and os.path.basename(compiler[0]).startswith("llc")
        program = llc_binary or (compiler[0] if is_llc else ""), llc_timeout
        original, file, _ = lowered_for(call, program, file, original, args, passes)
        args = [arg for arg in args if not arg.lstrip("-").startswith("stop-")]
    module = _reader(call, file, args)(original)
    for function in module:
        check(function)
    if not any(function.blocks for function in module):
        raise MirkitError(f"{file} has no machine code to reduce")
    if not _names(args) & {"mtriple", "march", "target-file"}:
        args.insert(0, f"-mtriple={module.functions[0].target.triple}")
    read = _reader(call._replace(stderr=io.StringIO()), file, args)
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, _CANDIDATE)
        if test:
            oracle: Oracle = CommandSucceeds(path, timeout, test)
        else:
            lacking = [arg for arg in args if not _names([arg]) & _names(compiler)]
            oracle = Miscompiles(path, timeout, compiler + lacking, read)
        _reduce(call, oracle, read, run_line_for(args), text_of(module, original), output)


def reduce_miscompile(call: Invocation, llc: Llc, args: list[str], text: str, output: str) -> None:
    """Shrink MIR that `llc` miscompiles with `args`. Raises `NoBug` if it does not."""
    read = _reader(call._replace(stderr=io.StringIO()), "<input>", args)
    module = read(text)
    if not _names(args) & {"mtriple", "march"}:
        args = [f"-mtriple={module.functions[0].target.triple}", *args]
    with tempfile.TemporaryDirectory() as folder:
        oracle = Miscompiles(os.path.join(folder, _CANDIDATE), _SECONDS, [llc.path, *args], read)
        _reduce(call, oracle, read, run_line_for(args), text_of(module, text), output)


def run_line_for(args: list[str]) -> str:
    return f"# RUN: llc {shlex.join(args).replace('%', '%%')} -o - %s | FileCheck %s\n"


def _model(compiler: list[str], test: str) -> Pipeline | None:
    """The compiler's command line, or the part of the test that looks like one."""
    if compiler:
        words = compiler[2:] if compiler[1:2] == ["llc"] else compiler[1:]
    else:
        names = "|".join(["run-pass", "passes", *(option.name for option in TARGET_OPTIONS)])
        words = re.findall(rf"(?<=\s)--?(?:(?:{names})=[-+,./\w]+|verify-machineinstrs)", test)
    return Pipeline([Command([], ["llc", *words], [])]) if words else None


def _names(args: list[str]) -> set[str]:
    return {arg.lstrip("-").partition("=")[0] for arg in args if arg.startswith("-")}


def _llc_args(model: Pipeline | None, target: list[str]) -> list[str]:
    """The options of the test's RUN line: the target's, and the rest of the model's."""
    given = parse_llc_arguments(model.llc.args)[0].given if model and model.llc else {}
    settled = {"o", "x", *(option.name for option in TARGET_OPTIONS)}
    args = [
        f"-{name}{'' if name == 'O' or not value else '='}{value}"
        for name, values in given.items()
        for value in values
        if name not in settled
    ]
    return [*target, *args, *([] if "run-pass" in _names([*target, *args]) else ["-run-pass=none"])]


def _reader(call: Invocation, file: str, args: list[str]) -> Callable[[str], Module]:
    arguments = parse_llc_arguments(args)[0]
    return lambda text: read_module(call, text, file, arguments)


def _reduce(
    call: Invocation,
    oracle: Oracle,
    read: Callable[[str], Module],
    heading: str,
    text: str,
    output: str,
) -> None:
    def is_interesting(candidate: str, module: Module) -> bool:
        write_text(oracle.path, heading + candidate)
        return oracle.is_interesting(module)

    def kept(kind: str, candidate: str, module: Module) -> None:
        if output != "-":
            write_text(output, heading + candidate)
        size = _size(module)
        if call.stderr.isatty():
            print(
                f"\r\x1b[Ktest {reducer.tests}: {kind}: {size}",
                end="",
                file=call.stderr,
                flush=True,
            )
        elif size not in shown:
            print(f"test {reducer.tests}: {kind}: {size}", file=call.stderr, flush=True)
        shown.append(size)

    shown: list[str] = []
    reducer = Reducer(text, read, is_interesting, kept)
    if not is_interesting(text, module := read(text)):
        raise NoBug(f"the command does not show the bug in the whole file: {oracle.objection}")
    kept("start", text, module)
    try:
        reducer.run()
    finally:
        call.stderr.write("\n" if call.stderr.isatty() else "")
    if output == "-":
        call.stdout.write(heading + reducer.best)
    else:
        print(f"{output}: {shown[-1]}; 'mirkit update-checks' adds the checks", file=call.stdout)


def _size(module: Module) -> str:
    functions = [function for function in module if function.blocks]
    counts = {
        "function": len(functions),
        "block": sum(len(function.blocks) for function in functions),
        "instruction": sum(1 for function in functions for _ in function.instructions()),
    }
    return ", ".join(f"{count} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
