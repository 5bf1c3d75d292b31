"""`mirkit explain`."""

from typing import Annotated, Final

import typer
from rich.console import Console

from mirkit.allocation.failure import OutOfRegisters
from mirkit.cli import inputs
from mirkit.cli.llc import Compilation
from mirkit.cli.llc_options import is_ir
from mirkit.errors import MirkitError, did_you_mean
from mirkit.external.program import DEFAULT_SECONDS
from mirkit.invocation import Invocation
from mirkit.ir import MachineFunction, Module
from mirkit.pipeline import PassManager, Registry
from mirkit.report.answers import Explanation
from mirkit.report.history import History, Recorder
from mirkit.report.naming import listed
from mirkit.report.pressure_by_pass import PressureTrace
from mirkit.report.route import Route, route
from mirkit.report.terminal import Terminal
from mirkit.syntax.dumps import Importer, Log

prepare = inputs.accept_llc_options

_POINTS_SHOWN: Final = 5
_WIDTH_OF_A_PIPE: Final = 160


def command(
    context: typer.Context,
    file: inputs.FileOrIr,
    register: Annotated[
        list[str] | None,
        typer.Option("--register", "-r", metavar="%N", help="Tell what became of this register."),
    ] = None,
    line: Annotated[
        list[int] | None,
        typer.Option("--line", "-l", metavar="N", help="The same, for this line's instruction."),
    ] = None,
    function: Annotated[str, typer.Option(metavar="NAME", help="Only this function.")] = "",
    allocator: Annotated[
        str,
        typer.Option(
            metavar="PASS",
            help="Such as greedy or linear-scan.",
            show_default="regalloc; for a .ll file, llc's own",
        ),
    ] = "",
    passes: Annotated[
        str, typer.Option(metavar="PASS[,PASS]", help="Run these, not the way to the allocator.")
    ] = "",
    coalesce: Annotated[
        bool | None,
        typer.Option(help="Whether to run the coalescer; by default, unless it has run."),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Draw and list everything.")] = False,
    html: inputs.Page = "",
    mtriple: inputs.Triple = "",
    mcpu: inputs.Processor = "",
    mattr: inputs.Features = "",
    target_file: inputs.TargetFile = "",
    plugin: inputs.Plugins = None,
    llc_binary: inputs.LlcBinary = "",
    llc_timeout: inputs.LlcTimeout = DEFAULT_SECONDS,
    llc: inputs.LlcOptions = None,
) -> None:
    """Allocate registers, and explain the pressure, the spills, the copies and the occupancy.

    Registers and lines are those of FILE. It may be generic, in SSA form or ready for allocation:
    the passes that it still needs are run. The exit status is 1 if allocation is impossible.
    For a .ll file, it tells of the allocation that your llc makes, and of pressure pass by pass.

    Example: mirkit explain kernel.mir --mtriple amdgcn --mcpu gfx900 -r %12
    """
    call: Invocation = context.obj
    text = call.read(file)
    args = inputs.llc_arguments(
        mtriple=mtriple, mcpu=mcpu, mattr=mattr, target_file=target_file, plugin=plugin
    )
    args = inputs.with_target(call, [*args, *(llc or ())], inputs.llc_run_line(file, text))
    name, dumps = file, None
    is_llcs = is_ir(file) and not (allocator or passes)
    allocator = allocator or "regalloc"
    if is_llcs:
        text, name, args, dumps = _allocated_by_llc(call, llc_binary, llc_timeout, file, text, args)
    elif is_ir(file):
        from mirkit.cli.lowering import lowered_for

        program, first = (llc_binary, llc_timeout), passes or allocator
        text, name, args = lowered_for(call, program, file, text, args, first, plugin or ())
    compilation = Compilation(call._replace(args=[*args, "-run-pass=none", "--", name]))
    if compilation.passes:
        raise MirkitError("explain takes its passes from --passes, not from -run-pass")
    registry, recorder = Registry(plugin or ()), Recorder(compilation.context, bool(html))
    allocators = registry.create(allocator, compilation.context)
    histories = list(map(recorder.history, _chosen(compilation.run(text), function)))
    for history in histories:
        way = Route(passes) if passes else route(history.function, allocators, coalesce)
        history.note = way.note
        if dumps and history.is_allocated:
            history.trace = PressureTrace(*dumps, history.function)
        steps = registry.create(way.passes, compilation.context)
        try:
            PassManager(steps, [*compilation.observers, recorder]).run([history.function])
        except OutOfRegisters as error:
            history.failure = error
    names = [each if each.startswith(("%", "$")) else f"%{each}" for each in register or ()]
    if html:
        from mirkit.report.page import page

        call.write(html, page(file, histories))
    if html != "-":
        _print(call, histories, names, line or [], everything)
    if any(history.failure for history in histories):
        raise typer.Exit(1)


def _allocated_by_llc(
    call: Invocation, program: str, seconds: float, file: str, text: str, args: list[str]
) -> tuple[str, str, list[str], tuple[Log, Importer] | None]:
    """The MIR, its name, the options for reading it, and the dumps of the passes on the way."""
    from mirkit.cli.lowering import lowering
    from mirkit.cli.real_llc import named_llc
    from mirkit.external.proofs import dump_passes
    from mirkit.external.starting import after_frame_lowering

    llc = named_llc(call, program, seconds, f"'{file}' is LLVM IR, and lowering it")
    with lowering(call, llc, file, text, args, after_frame_lowering) as lowered:
        return lowered.text, lowered.name, lowered.args, dump_passes(lowered.job)


def _chosen(module: Module, name: str) -> list[MachineFunction]:
    functions = {each.name: each for each in module if each.blocks}
    if not functions:
        raise MirkitError(f"'{module.filename}' has no function with a body")
    if name and name not in functions:
        hint = did_you_mean(name, functions) or f"; it has {listed(functions, _POINTS_SHOWN)}"
        raise MirkitError(f"'{module.filename}' has no function '{name}'{hint}")
    return [functions[name]] if name else list(functions.values())


def _print(
    call: Invocation, histories: list[History], names: list[str], lines: list[int], everything: bool
) -> None:
    """An overview of each function; or, given questions, the answers of those that they fit."""
    explanations = [Explanation(each, None if everything else _POINTS_SHOWN) for each in histories]
    known = [each.stories.registers() for each in explanations]
    for name in names:
        if not any(name in registers for registers in known):
            nearest = did_you_mean(name, (each for registers in known for each in registers))
            raise MirkitError(f"there is no register {name}{nearest}")
    for line in lines:
        if not any(line in history.input_lines for history in histories):
            raise MirkitError(f"there is no instruction on line {line}")
    is_sized = call.stdout.isatty() or "COLUMNS" in call.environ
    console = Console(file=call.stdout, width=None if is_sized else _WIDTH_OF_A_PIPE)
    is_first = True
    for explanation, registers in zip(explanations, known, strict=True):
        regs = [registers[name] for name in names if name in registers]
        own_lines = [line for line in lines if line in explanation.history.input_lines]
        if regs or own_lines or not (names or lines):
            console.line(0 if is_first else 2)
            Terminal(console, explanation, everything).show(regs, own_lines)
            is_first = False
