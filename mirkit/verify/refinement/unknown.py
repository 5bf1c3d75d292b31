"""An opcode with no meaning is an unknown function of its operands, or else an event."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from mirkit.analysis.unit_ranges import reserved_registers
from mirkit.ir import FrameOperand, Instruction, RegOperand
from mirkit.meaning.lifter import Lifter
from mirkit.meaning.step import Step
from mirkit.meaning.terms import Op, Term, forget, make
from mirkit.verify.refinement.trace import EVENTS


class Event(NamedTuple):
    kind: Hashable
    inputs: list[Term]


def is_opaque(instr: Instruction) -> bool:
    """Whether its operands and shared memory are all that it can reach."""
    opcode, frame = instr.opcode, instr.function.frame
    is_control = opcode.is_terminator or opcode.is_call or opcode.is_branch
    may_reach_frame = (frame.objects or frame.fixed_objects) and _may_access(instr)
    reserved = reserved_registers(instr.function)
    sets_state = any(each.reg in reserved and not each.is_dead for each in instr.defs())
    has_object = any(isinstance(each, FrameOperand) for each in instr.operands)
    return not (is_control or may_reach_frame or sets_state or has_object)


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
