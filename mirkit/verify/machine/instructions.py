"""The rules that look at one whole instruction. What applies to an opcode is worked out once."""

from __future__ import annotations

from mirkit.hooks.verifier import Check, InstructionChecks
from mirkit.ir import Instruction, effects, flags
from mirkit.verify.machine import standard
from mirkit.verify.machine.operands import slots_of
from mirkit.verify.machine.problems import Findings


class OpcodeRules:
    """Everything that is asked of the instructions with the opcode of `example`."""

    __slots__ = ("generic", "slots", "standard", "target_checks")

    def __init__(self, example: Instruction) -> None:
        opcode = example.opcode
        self.slots = slots_of(example)
        self.standard = standard.RULES.get(opcode.name)
        self.generic: standard.Rule | None = None
        self.target_checks: list[Check] = []
        target = example.function.target
        last_shared = target.find_opcode("G_UBFX")
        # A target's own generic opcodes come after those that all targets share, and keep no rules.
        if opcode.is_generic and (last_shared is None or opcode.number <= last_shared.number):
            from mirkit.verify.machine.generic.rules import check_generic

            self.generic = check_generic
        else:
            self.target_checks = target.hooks(InstructionChecks).checks_for(opcode)

    def check(self, instr: Instruction, found: Findings) -> None:
        opcode = instr.opcode
        is_complete = len(instr.operands) >= len(self.slots)
        if not is_complete:
            detail = f"{len(self.slots)} operands expected, but {len(instr.operands)} given."
            found.at("Too few operands", instr, detail)
        if instr.flags & flags.NO_CONVERGENT and not opcode.is_convergent:
            found.at("NoConvergent flag expected only on convergent instructions.", instr)
        if opcode.is_debug and _lacks_location(instr):
            found.at("Missing DebugLoc for debug instruction", instr)
        if instr.debug_number and opcode.is_meta:
            found.at("Metadata instruction should not have a value tracking number", instr)
        for access in instr.memory_operands:
            if access.is_load and not (opcode.may_load or effects.may_load(instr)):
                found.at("Missing mayLoad flag", instr)
            if access.is_store and not (opcode.may_store or effects.may_store(instr)):
                found.at("Missing mayStore flag", instr)
        if self.generic is not None:
            self.generic(instr, found)
        elif is_complete:
            for target_check in self.target_checks:
                if title := target_check(instr):
                    found.at(title, instr)
                    break
            if self.standard is not None:
                self.standard(instr, found)


def _lacks_location(instr: Instruction) -> bool:
    is_whole_value = instr.opcode.name.startswith("DBG_VALUE") and len(instr.operands) == 4
    return is_whole_value and not instr.debug_location
