"""`mirkit tidy`."""

import io
import re
from typing import Annotated

import typer

from mirkit.cli import inputs, real_llc
from mirkit.cli.llc import Compilation, read_module
from mirkit.cli.llc_options import VARIABLE, parse_llc_arguments
from mirkit.cli.llvm_options import Option, split_options
from mirkit.cli.reduce import run_line_for
from mirkit.errors import MirkitError
from mirkit.external.program import DEFAULT_SECONDS, LlcFailed
from mirkit.invocation import Invocation
from mirkit.ir import Module
from mirkit.testing.tidy import Tidier

prepare = inputs.accept_llc_options


def command(
    context: typer.Context,
    file: inputs.File,
    passes: Annotated[
        str,
        typer.Option(
            "--pass", metavar="PASS[,PASS]", help="Under test.", show_default="the RUN lines'"
        ),
    ] = "",
    output: Annotated[str, typer.Option("-o", metavar="OUT", help="Write the result here.")] = "-",
    llc_binary: Annotated[
        str, typer.Option(metavar="PROGRAM", help="Runs the passes.", show_default=f"${VARIABLE}")
    ] = "",
    llc_timeout: inputs.LlcTimeout = DEFAULT_SECONDS,
    mtriple: inputs.Triple = "",
    mcpu: inputs.Processor = "",
    mattr: inputs.Features = "",
    plugin: inputs.Plugins = None,
    llc: inputs.LlcOptions = None,
) -> None:
    """Strip the IR module, the default keys and the references to IR, and keep all the code.

    Each of them goes only if the passes under test still do the same without it.

    Example: mirkit tidy big.mir --pass register-coalescer -o test.mir
    """
    call: Invocation = context.obj
    quiet = call._replace(stderr=io.StringIO())
    original = call.read(file)
    text = original.replace("\r\n", "\n").removesuffix("\n") + "\n"
    given = [*inputs.llc_arguments(run_pass=passes, mtriple=mtriple, mcpu=mcpu, mattr=mattr)]
    commands = _commands(call, file, text, [*given, *(llc or ())])

    def read(candidate: str) -> Module:
        return read_module(quiet, candidate, file, parse_llc_arguments(commands[0])[0])

    if "RUN:" not in text:
        commands[0][:0] = _target_options(read(text), commands[0])
    program = None
    if llc_binary or (call.environ.get(VARIABLE) and not plugin):
        program = real_llc.named_llc(call, llc_binary, llc_timeout, "tidy")

    def result(args: list[str], candidate: str) -> str:
        if program:
            try:
                return program.run(*args, "-x=mir", "-o", "-", stdin=candidate).output
            except LlcFailed as failure:
                said = re.search("error: (.*)", failure.run.errors)
                raise MirkitError(said[1]) if said and candidate != text else failure from None
        compilation = Compilation(quiet._replace(args=[*args, "--", file]), plugin=plugin)
        return compilation.text_of(compilation.run(candidate))

    if not any(function.blocks for function in read(text)):
        raise MirkitError(f"{file} has no machine code to tidy")
    tidier = Tidier(text, read, lambda candidate: [result(args, candidate) for args in commands])
    tidier.tidy()
    tidied = tidier.text if "RUN:" in text else run_line_for(commands[0]) + tidier.text
    call.write(output, tidied.replace("\n", "\r\n") if "\r\n" in original else tidied)
    call.stderr.writelines(f"note: {each}\n" for each in tidier.kept)
    sizes = " -> ".join(str(each.count("\n")) for each in (text, tidied))
    print(f"{file}: {sizes} lines; 'mirkit update-checks' writes its checks", file=call.stderr)


def _commands(call: Invocation, file: str, text: str, given: list[str]) -> list[list[str]]:
    """The options of each llc command whose result must stay the same."""
    if "run-pass" in parse_llc_arguments(given)[0]:
        return [inputs.with_target(call, given, inputs.llc_run_line(file, text))]
    streams = Option("o", value="FILE"), Option("x", value="LANGUAGE")
    found = [each.llc for each in inputs.llc_run_lines(file, text) if each.llc]
    if any(each.is_negated for each in found):
        raise MirkitError("a RUN line expects llc to fail, so there is no result to compare")
    if not found:
        raise MirkitError(f"{file} has no RUN line that calls llc: name the pass with --pass")
    written = ([arg for arg in each.args if arg != "%s"] for each in found)
    return [[*split_options(args, streams)[1], *given] for args in written]


def _target_options(module: Module, args: list[str]) -> list[str]:
    """What a new RUN line must say once the IR module no longer does."""
    given = parse_llc_arguments(args)[0]
    if not module.functions or "march" in given:
        return []
    first = module.functions[0]
    found = {
        "mtriple": first.target.triple,
        "mcpu": first.ir.attributes.get("target-cpu", ""),
        "mattr": first.ir.attributes.get("target-features", ""),
    }
    return [f"-{name}={value}" for name, value in found.items() if value and name not in given]
