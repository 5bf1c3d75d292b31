"""An opcode with no meaning is an unknown function of its operands, or else an event."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from mirkit.analysis.unit_ranges import reserved_registers
from mirkit.hooks.semantics import Semantics
from mirkit.ir import FrameOperand, Instruction, RegOperand, is_physical
from mirkit.meaning.lifter import Lifter
from mirkit.meaning.step import Step
from mirkit.meaning.terms import Op, Term, forget, make
from mirkit.verify.refinement.trace import EVENTS


class Event(NamedTuple):
    kind: Hashable
    inputs: list[Term]


def is_opaque(instr: Instruction) -> bool:
    """Whether its operands and shared memory are all that it can reach."""
    opcode, target = instr.opcode, instr.function.target
    pointers = [*map(target.register, target.hooks(Semantics).frame_registers)]
    regs = [each.reg for each in instr.reg_operands if is_physical(each.reg)]
    reserved = reserved_registers(instr.function)
    names_frame = any(target.overlaps(a, b) for a in regs if a in reserved for b in pointers)
    has_object = any(isinstance(each, FrameOperand) for each in instr.operands)
    return not (opcode.is_terminator or opcode.is_call or names_frame or has_object)


def _may_access(instr: Instruction) -> bool:
    opcode = instr.opcode
    return opcode.may_load or opcode.may_store or opcode.name == "INLINEASM"


def lift_opaque(lifter: Lifter, instr: Instruction) -> tuple[Step, Event | None]:
    others = (each.key() for each in instr.operands if not isinstance(each, RegOperand))
    kind, opcode = (instr.opcode.name, *map(str, others)), instr.opcode
    is_event = _may_access(instr) or opcode.has_side_effects or opcode.is_convergent
    inputs: list[Term] = []

    def meaning(step: Step) -> None:
        uses = (each for each in instr.uses() if each.reg and not each.is_undef)
        inputs.extend(forget(*step.read_with_poison(each)) for each in uses)
        given = (step.state(EVENTS), *inputs * (not is_event))
        for number, result in enumerate(each for each in instr.defs() if each.reg):
            varies = lifter.storages.slices(result.reg)[0].storage.is_per_thread
            step.write(result, make(Op.OPAQUE, step.width(result), given, (*kind, number), varies))

    return lifter.lift(instr, meaning), Event(kind, inputs) if is_event else None


def only_names_registers(step: Step) -> bool:
    """Tests use or make a value with an operand on an instruction that does nothing."""
    instr, opcode = step.instr, step.instr.opcode
    if step.writes or step.stores or step.loads or opcode.is_meta or not is_opaque(instr):
        return False
    declared = {*opcode.implicit_uses, *opcode.implicit_defs}
    extra = [each for each in instr.reg_operands if each.is_implicit and each.reg not in declared]
    return opcode.has_side_effects and any(
        e.reg not in reserved_registers(step.function) for e in extra
    )
