"""The copies that AArch64 needs to keep."""

from mirkit.description import RegisterClass
from mirkit.hooks.coalescing import Coalescing
from mirkit.ir import Instruction, RegOperand

_BARRIER = "COALESCER_BARRIER_FPR"


class AArch64Coalescing(Coalescing):
    def objection(self, copy: Instruction, joined: RegisterClass) -> str:
        registers = copy.function.registers
        named = (each.reg for each in copy.reg_operands[:2])
        if any(self._outlives_low_part(each) for reg in named for each in registers.defs(reg)):
            return "only its upper bits may be live, and a write to the lower ones clears them"
        if not copy.opcode.is_copy:
            return (
                "lanes cannot say that the upper bits are zero" if registers.tracks_subregs else ""
            )
        result, source = copy.reg_operands[:2]
        is_long = registers.class_of(result.reg).name in ("gpr64", "gpr64common")
        if is_long and result.subreg and source.subreg:
            return "a copy of 32 bits also clears the upper half"
        if joined.name.startswith("zpr") and (result.subreg or source.subreg or self._widens(copy)):
            neighbours = [*registers.defs(source.reg), *registers.uses(result.reg)]
            if any(each.instr.opcode.name.startswith(_BARRIER) for each in neighbours):
                return "a change of streaming mode does not preserve scalable registers"
        return ""

    def _outlives_low_part(self, result: RegOperand) -> bool:
        """Any real instruction that defines a low part would end the life of the rest."""
        if result.instr.opcode.name != "IMPLICIT_DEF" or not result.reads:
            return False
        is_whole_member = result.instr.function.registers.class_of(result.reg).name.startswith("dd")
        return self.target.subreg_size(result.subreg) < 128 and not is_whole_member

    def _widens(self, copy: Instruction) -> bool:
        registers = copy.function.registers
        return registers.class_of(copy.reg(0)) is not registers.class_of(copy.reg(1))
