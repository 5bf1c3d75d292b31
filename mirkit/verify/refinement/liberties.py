"""A difference refutes only if BEFORE allows just one result for that input."""

from __future__ import annotations

import re
from functools import partial

from mirkit.execute.compiler import Code
from mirkit.execute.faults import Fault
from mirkit.execute.machine import Watcher, Wave
from mirkit.execute.program import Operation
from mirkit.ir import MachineFunction
from mirkit.meaning import floating
from mirkit.meaning.convention import ADDRESS_BITS
from mirkit.meaning.lifter import name_of
from mirkit.meaning.step import Step
from mirkit.meaning.terms import Op, any_of
from mirkit.verify.refinement.decision import subterms
from mirkit.verify.refinement.effects import promised_alignment
from mirkit.verify.refinement.premises import PROMISES, RELAXATIONS

_LONGEST_ACCESS = 1 << 16
_ATTRIBUTES = ("range", "nofpclass")


def has_hidden_promises(function: MachineFunction) -> bool:
    """Whether it rules out inputs in a way that the interpreter does not check."""
    attributes = function.ir.attributes.items()
    if any(
        re.fullmatch(r"(unsafe|no-.*|approx-func)-fp-math", k) and v == "true"
        for k, v in attributes
    ):
        return True
    if function.name in function.module.globals:
        parameters = function.signature.parameters
        if any(name in each.attributes for each in parameters for name in _ATTRIBUTES):
            return True
    return any(
        name_of(instr) == "llvm.assume"
        or any(kind == "range" for each in instr.memory_operands for kind, _ in each.metadata)
        for instr in function.instructions()
    )


class Exactness(Watcher):
    """Ends a run of BEFORE that takes a liberty, makes a NaN, or breaks a memory operand's word."""

    def __init__(self) -> None:
        self._checks: dict[Operation, Code] = {}

    def before(self, wave: Wave, operation: Operation) -> None:
        routine = wave.calls[-1].routine
        if operation not in self._checks:
            model = routine.lifter.lift(operation.instr, operation.meaning)
            self._checks[operation] = routine.code(partial(_require_exactness, model))
        wave.perform(self._checks[operation])


def _require_exactness(model: Step, step: Step) -> None:
    instr = model.instr
    if not instr.opcode.is_generic and instr.flags & (RELAXATIONS | PROMISES):
        raise Fault("its flags have no meaning on a target's instruction")
    results = [*model.writes.values(), *(each.value for each in model.stores)]
    nans = [floating.is_nan(each) for each in subterms(results) if each.op is Op.WITH_NAN]
    step.require(~any_of([*model.liberties, *nans]), "other results would be right too")
    spaces = {each.address_space for each in instr.memory_operands}
    is_short = not spaces.isdisjoint(step.lifter.convention.short_spaces)
    addresses = [each.args[0] for each in model.loads] + [each.address for each in model.stores]
    for address in addresses + [
        term for each in model.fills for term in each[:2] if term.width > 8
    ]:
        step.require(address[:32].ult(-_LONGEST_ACCESS), "it may wrap around")
        wrong = promised_alignment(model) - 1 | (-1 << ADDRESS_BITS) * is_short
        step.require((address & wrong).eq(0), "its address is not as its memory operand says")
