"""Running MIR from Python. `mirkit` exports `run`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

from mirkit.errors import MirkitError
from mirkit.execute.inputs import Inputs
from mirkit.execute.machine import Watcher
from mirkit.execute.runner import MAX_STEPS, Execution, Runner
from mirkit.execute.values import Argument
from mirkit.execute.watchers import Trace, Waits
from mirkit.ir import MachineFunction, Module
from mirkit.meaning import Table
from mirkit.meaning.convention import Convention


def run(
    code: Module | MachineFunction,
    *arguments: Argument,
    registers: Mapping[str, int | Sequence[int]] = {},
    memory: Mapping[int, bytes] = {},
    threads: int = 1,
    seed: int | None = None,
    max_steps: int = MAX_STEPS,
    trace: TextIO | None = None,
    check_waits: bool = False,
    meanings: Iterable[Table] = (),
) -> Execution:
    """Execute a function, or a module's only one. `bytes` for a pointer become a buffer.

    Raises `mirkit.execute.Fault` if the code does wrong, and `Unsupported` if it has no meaning.
    """
    function = chosen_function(code, "") if isinstance(code, Module) else code
    inputs = Inputs(arguments, registers, memory, threads, seed)
    with blaming_input([function]):
        return execute(function, inputs, list(meanings), max_steps, trace, check_waits)


def execute(
    function: MachineFunction,
    inputs: Inputs,
    tables: Sequence[Table],
    max_steps: int,
    trace: TextIO | None,
    check_waits: bool,
) -> Execution:
    has_waves = inputs.threads > function.target.hooks(Convention).wave_size() > 0
    watchers: list[Watcher] = [Trace(trace, has_waves)] if trace else []
    watchers += [Waits(function.target)] if check_waits else []
    return Runner(function, inputs, tables, max_steps).run(*watchers)


def chosen_function(module: Module, name: str) -> MachineFunction:
    if name or len(module.functions) == 1:
        return module[name] if name else module.functions[0]
    if not module.functions:
        raise MirkitError(f"{module.filename} has no machine function")
    names = ", ".join(each.name for each in module.functions[:8])
    raise MirkitError(
        f"{module.filename} has several functions: name one with --function ({names})"
    )


@contextmanager
def blaming_input(functions: Iterable[MachineFunction]) -> Iterator[None]:
    """Code is not verified before it runs, since much that llc emits last would not pass. So when a
    meaning trips over an instruction, the verifier is asked whether that is ill formed.
    """
    try:
        yield
    except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError):
        from mirkit.verify.machine import check_input

        for function in functions:
            check_input(function.module, False)
        raise


def tables_in(paths: Iterable[str]) -> list[Table]:
    """Those that plug-in files define."""
    tables = []
    for path in paths:
        from mirkit.pipeline.plugin_failures import run_python

        names: dict[str, Any] = {"__file__": path, "__name__": "mirkit plug-in"}
        run_python(path, names, "while the plug-in was loaded")
        if not (found := [each for each in names.values() if isinstance(each, Table)]):
            raise MirkitError(f"'{path}' defines no mirkit.meaning.Table")
        tables += found
    return tables
