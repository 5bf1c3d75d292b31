"""Why a file has the limit that it has, and what a looser one would give."""

from __future__ import annotations

import io
from collections.abc import Iterator
from copy import copy
from typing import Final

from mirkit.errors import MirkitError
from mirkit.hooks.registers import reserved_registers
from mirkit.hooks.usage import Usage
from mirkit.ir import MachineFunction, MaskOperand
from mirkit.ir.clone import clone
from mirkit.pipeline import Context, PassManager
from mirkit.report.history import History
from mirkit.report.naming import counted, listed
from mirkit.report.ranges import FileChart
from mirkit.report.statistics import measure

_LISTED: Final = 8


def trace_limit(history: History, file: FileChart, is_short: bool) -> Iterator[str]:
    """The cause, then what supports it. Where the file `is_short`, a remedy is tried too."""
    function = history.input
    usage = function.target.hooks(Usage)
    budget, reserved = usage.budget(function, file.name), reserved_registers(function)
    members = usage.files[file.name].reg_class.registers[: budget.size]
    set_aside: dict[str, list[str]] = {}
    for reg in sorted(reg for reg in members if reg in reserved):
        names = set_aside.setdefault(usage.reservation(function, reg), [])
        names.append(history.names.register(reg))
    usable = budget.size - sum(map(len, set_aside.values()))
    stress = history.context.option("stress-regalloc", 0)
    if stress and file.limit < usable:
        yield f"{file.name} are limited to {file.limit} by -stress-regalloc={stress}."
        yield f"it leaves each class {counted(stress, 'register')}; without it there are {usable}"
        return
    yield f"{file.name} are limited to {file.limit} by {budget.cause}."
    yield from budget.reasons
    for reason, names in set_aside.items():
        yield f"less {listed(names, _LISTED)} ({reason})"
    if file.limit < usable:
        yield f"less {usable - file.limit} that the code's register classes do not have"
    if is_short:
        yield from _across_calls(history, [reg for reg in members if reg not in reserved])
    if is_short and history.allocator and budget.relief:
        needed = max(file.peak, file.limit + 1) + budget.size - file.limit
        yield from _remedy(history, file.name, needed)


def _across_calls(history: History, usable: list[int]) -> Iterator[str]:
    """A value that lives across a call has fewer registers to choose from."""
    rows_by_count: dict[int, list[int]] = {}
    for instr, row in history.chart.row_of.items():
        for operand in instr.operands if instr.opcode.is_call else ():
            if isinstance(operand, MaskOperand):
                count = len(operand.mask.preserved.intersection(usable))
                rows_by_count.setdefault(count, []).append(row)
    for count, rows in sorted(rows_by_count.items()):
        if count < len(usable):
            places = history.chart.places(rows, _LISTED)
            yield f"a call keeps {count} of them whole ({places})"


def _remedy(history: History, file: str, needed: int) -> Iterator[str]:
    """Loosens the attributes step by step until the peak fits, and runs the passes again."""
    trial = clone(history.input)
    trial.ir = copy(trial.ir)
    usage = trial.target.hooks(Usage)
    changes: dict[str, str] = {}
    while (budget := usage.budget(trial, file)).size < needed and budget.relief:
        changes |= budget.relief
        kept = {name: text for name, text in trial.ir.attributes.items() if name not in changes}
        trial.ir.attributes = kept | {name: text for name, text in changes.items() if text}
    words = " and ".join(
        f'with "{name}"="{text}"' if text else f'without "{name}"' for name, text in changes.items()
    )
    yield f"{words}, a wave can have {budget.size}: {_outcome(history, trial)}"


def _outcome(history: History, trial: MachineFunction) -> str:
    context = Context(history.context.options, io.StringIO())
    try:
        PassManager([type(step)(context, step.parameter) for step in history.steps]).run([trial])
    except MirkitError:
        return "allocation fails"
    figures = measure(trial)
    spills = f"it takes {counted(figures.spills, 'spill')}" if figures.spills else "nothing spills"
    return f"{spills}, at {counted(figures.occupancy, 'wave')}" if figures.occupancy else spills
