"""`mirkit run`. It has llc's option syntax, and starts without typer."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from typing import Any

from mirkit.cli.llc import read_module
from mirkit.cli.llc_options import ATTRIBUTE_OPTIONS, TARGET_OPTIONS
from mirkit.cli.llvm_options import Arguments, Option, help_text, parse_arguments
from mirkit.errors import MirkitError
from mirkit.execute.comparison import Side, difference, run_both, shown
from mirkit.execute.faults import OutOfSteps
from mirkit.execute.inputs import Inputs, signature_of
from mirkit.execute.runner import MAX_STEPS, Execution
from mirkit.execute.values import parse_argument, parse_number, spell_buffer
from mirkit.invocation import Invocation
from mirkit.ir import MachineFunction
from mirkit.running import blaming_input, chosen_function, execute, tables_in
from mirkit.syntax.as_written import spelled

JSON_VERSION = 1
_TRIES = 100
_MOST_SHOWN = 1024
_OPTIONS = (
    Option("function", "The function to run, if the file has several.", "NAME"),
    Option(
        "arg", "The next argument: 7, 1.5, bytes:HEX, zeros:SIZE, file:PATH, i32:1,2,3.", "VALUE"
    ),
    Option("set", "A physical register's value, or each thread's: vgpr0=1,2.", "NAME=VALUE"),
    Option("memory", "Memory at an address, with a value as for a buffer.", "ADDRESS=VALUE"),
    Option("threads", "How many threads of a GPU run it.", "N"),
    Option("seed", "Generate what is not given, and let all memory exist.", "N"),
    Option("tries", f"With two files and no input, try this many ({_TRIES}).", "N"),
    Option("max-steps", f"Stop after this many instructions ({MAX_STEPS:,}).", "N"),
    Option("trace", "Show each instruction, with what it read and wrote."),
    Option("check-waits", "Report a register that is used before s_waitcnt has waited for it."),
    Option("json", "Print the results as JSON."),
    Option("plugin", "Take the meanings of opcodes from this Python file.", "FILE"),
    *TARGET_OPTIONS,
    *ATTRIBUTE_OPTIONS,
    Option("help", "Print this text."),
    Option("h", alias_of="help"),
)
_INTRODUCTION = """Usage: mirkit run [options] FILE
       mirkit run [options] A.mir B.mir

Execute a machine function of any stage, and print its result and its buffers. With two files, run
both and show the first difference. Exits with 1 on a difference, or on what hardware would hide: an
undefined value that is used, an access out of bounds, a register that is not restored.

Example:
  mirkit run -mtriple=riscv64 sum.mir --arg i32:1,2,3 --arg 3
"""


def main(call: Invocation) -> int:
    arguments = parse_arguments(call.args, _OPTIONS)
    if arguments.flag("help"):
        call.stdout.write(help_text(_INTRODUCTION, _OPTIONS))
        return 0
    paths = arguments.positional or ["-"]
    if len(paths) > 2:
        raise MirkitError(f"run takes one file or two, and got {len(paths)}")
    functions = [_function(call, path, arguments) for path in paths]
    with blaming_input(functions):
        if len(functions) == 1:
            _run_one(call, functions[0], arguments)
            return 0
        return _compare(call, functions, arguments)


def _function(call: Invocation, path: str, arguments: Arguments) -> MachineFunction:
    text = call.read(path)
    if "RUN:" in text and not arguments.given.keys() & {"mtriple", "march", "target-file"}:
        from mirkit.cli.inputs import llc_run_line, with_target

        args = with_target(call, call.args, llc_run_line(path, text))
        arguments = parse_arguments(args, _OPTIONS)
    return chosen_function(read_module(call, text, path, arguments), arguments.value("function"))


def _inputs(arguments: Arguments) -> Inputs:
    registers: dict[str, Any] = dict(_assignments(arguments, "set", str))
    memory: dict[Any, Any] = dict(_assignments(arguments, "memory", parse_number))
    for name, value in registers.items():
        if isinstance(value, bytes):
            registers[name] = int.from_bytes(value, "little")
    for address, value in memory.items():
        if not (isinstance(address, int) and 0 <= address < 1 << 64 and isinstance(value, bytes)):
            raise MirkitError("--memory takes an address and a buffer, such as 0x1000=i32:1,2")
    return Inputs(
        [parse_argument(each) for each in arguments.values("arg")],
        registers,
        memory,
        arguments.integer("threads", 1),
        arguments.integer("seed") if "seed" in arguments else None,
    )


def _assignments(
    arguments: Arguments, option: str, parse_key: Callable[[str], object]
) -> Iterable[tuple[Any, object]]:
    for text in arguments.values(option):
        key, equals, value = text.partition("=")
        if not equals:
            raise MirkitError(f"--{option} needs an '=' and a value after '{text}'")
        yield parse_key(key.strip()), parse_argument(value)


def _is_bare(inputs: Inputs) -> bool:
    return not (inputs.arguments or inputs.registers or inputs.memory) and inputs.seed is None


def _run_one(call: Invocation, function: MachineFunction, arguments: Arguments) -> None:
    inputs = _inputs(arguments)
    if (
        _is_bare(inputs)
        and not signature_of(function)
        and any(b.live_ins for b in function.blocks[:1])
    ):
        print("note: no register is set, so the input is that of --seed 0", file=call.stderr)
        inputs = inputs._replace(seed=0)
    execution = execute(
        function,
        inputs,
        tables_in(arguments.values("plugin")),
        arguments.integer("max-steps", MAX_STEPS),
        (call.stderr if arguments.flag("json") else call.stdout)
        if arguments.flag("trace")
        else None,
        arguments.flag("check-waits"),
    )
    if arguments.flag("json"):
        print(json.dumps(_as_json(execution)), file=call.stdout)
        return
    if inputs.seed is not None:
        print(f"input: {execution.inputs.options()}", file=call.stdout)
    signature = signature_of(function)
    pairs = zip(signature.parameters if signature else (), arguments.values("arg"), strict=False)
    kinds = [
        text.partition(":")[0]
        for each, text in pairs
        if each.type.kind == "pointer" and ":" in text
    ]
    print(*_lines(execution, kinds), sep="\n", file=call.stdout)


def _lines(execution: Execution, kinds: list[str]) -> Iterable[str]:
    type = execution.result_type
    results = {"result": [shown(each, type) for each in execution.results]} if type else {}
    for name, values in (results | {f"${k}": v for k, v in execution.registers.items()}).items():
        yield f"{name}: {values[0] if len(set(values)) == 1 else ', '.join(values)}"
    for number, data in enumerate(execution.buffers):
        rest = f"... ({len(data):,} bytes; --json gives all)" * (len(data) > _MOST_SHOWN)
        yield f"buffer {number}: {spell_buffer(data[:_MOST_SHOWN], kinds[number])}{rest}"
    for address, data in execution.memory.items():
        yield f"memory {address:#x}: {data.hex()}"
    yield _counts(execution)


def _counts(execution: Execution) -> str:
    spills = f"{execution.spills} spills, {execution.reloads} reloads"
    return f"executed: {execution.instructions} instructions, {spills}"


def _as_json(execution: Execution) -> dict[str, object]:
    width = execution.result_type.bits if execution.result_type else 0
    return {
        "version": JSON_VERSION,
        "results": [f"0x{each:0{-(-width // 4)}x}" for each in execution.results],
        "registers": execution.registers,
        "buffers": [each.hex() for each in execution.buffers],
        "memory": {hex(address): data.hex() for address, data in execution.memory.items()},
        "instructions": execution.instructions,
        "spills": execution.spills,
        "reloads": execution.reloads,
        "spilled_bytes": execution.spilled_bytes,
    }


def _compare(call: Invocation, functions: list[MachineFunction], arguments: Arguments) -> int:
    for option in {"trace", "check-waits", "json"} & arguments.given.keys():
        raise MirkitError(f"--{option} goes with one file")
    given, tables = _inputs(arguments), tables_in(arguments.values("plugin"))
    is_generated = _is_bare(given)
    seeds = range(arguments.integer("tries", _TRIES)) if is_generated else [given.seed]
    limit = arguments.integer("max-steps", MAX_STEPS // (100 if is_generated else 1))
    compared, refusal, counts = 0, MirkitError("--tries must be at least 1"), []
    for seed in seeds:
        try:
            sides = run_both(functions, given._replace(seed=seed), tables, limit)
        except OutOfSteps as error:
            refusal = error
            continue
        if sides[0].fault is not None:
            refusal = sides[0].fault
        elif report := _difference(functions, *sides):
            print(*report, f"input: {sides[0].runner.inputs.options()}", sep="\n", file=call.stdout)
            return 1
        else:
            compared, counts = compared + 1, [_counts(s.execution) for s in sides if s.execution]
    if not compared:
        raise refusal
    if is_generated:
        unfit = f"; {len(seeds) - compared} more were unfit for the first or ran too long"
        tail = unfit * (compared < len(seeds))
        print(f"no difference on {compared} generated inputs{tail}", file=call.stdout)
    else:
        names = [each.module.filename for each in functions]
        print("no difference", *map("{} {}".format, names, counts), sep="\n", file=call.stdout)
    return 0


def _difference(functions: list[MachineFunction], first: Side, second: Side) -> list[str]:
    if second.fault is not None:
        return [f"only {functions[1].module.filename} fails", str(second.fault)]
    if (found := difference(first, second)) is None:
        return []
    lines = [f"{found.what} differs"]
    for function, value, instr in zip(functions, found.values, found.culprits, strict=True):
        place = (instr and instr.position()) or function.module.filename
        lines.append(f"{place}: {value}" + (f"\n    {spelled(instr)}" if instr else ", as it was"))
    return lines
