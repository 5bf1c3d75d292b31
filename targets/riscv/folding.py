"""On RISC-V, an extension of a spilled register is an extending load from its slot."""

from mirkit.hooks.folding import Folding
from mirkit.ir import FrameOperand, ImmOperand, Instruction, RegOperand, StackObject, define

_LOADS = {"SEXT_B": "LB", "SEXT_H": "LH", "ZEXT_H_RV32": "LHU", "ZEXT_H_RV64": "LHU"}
_LOADS_BY_IMMEDIATE = {("ADDIW", 0): "LW", ("ANDI", 255): "LBU"}


class RiscvFolding(Folding):
    def fold_slot(
        self, instr: Instruction, operands: list[RegOperand], slot: StackObject
    ) -> Instruction | None:
        name = self._extending_load(instr) if operands == instr.operands[1:2] else None
        if name is None:
            return None
        load = instr.function.build(name, define(instr.reg(0)), FrameOperand(slot), 0, at=instr)
        load.memory_operands = (self.slot_access(operands, slot),)
        return instr.insert_before(load)

    def _extending_load(self, instr: Instruction) -> str | None:
        name, last = instr.opcode.name, instr.operands[-1]
        if isinstance(last, ImmOperand):
            return _LOADS_BY_IMMEDIATE.get((name, last.value))
        if name == "ADD_UW" and instr.reg(2) == self.target.register("x0"):
            return "LWU"
        return _LOADS.get(name)
