"""AMDGPU repeats ALU instructions, which read `exec` and `mode`, and invariant scalar loads."""

from mirkit.description import RegisterClass
from mirkit.hooks.remat import Remat
from mirkit.ir import ImmOperand, Instruction, RegOperand, effects, scalar

from .encoding import SALU, SDWA, SGPR, SMRD, VALU, VOP1, VOP2, VOP3, files_of
from .subtarget import generation

_ALU = VOP1 | VOP2 | VOP3 | SDWA | SALU
_WIDE_LOADS = ("S_LOAD_DWORDX8_IMM", "S_LOAD_DWORDX16_IMM")


class AmdgpuRemat(Remat):
    def is_repeatable(self, instr: Instruction) -> bool:
        opcode, accesses = instr.opcode, instr.memory_operands
        is_constant = bool(accesses) and all(m.is_load and m.is_invariant for m in accesses)
        if (
            opcode.target_flags & (_ALU | SMRD if is_constant else _ALU)
            and _has_only_declared_reads(instr)
            and not effects.may_raise_fp_exception(instr)
        ):
            return True
        return super().is_repeatable(instr)

    def narrow(self, twin: Instruction, part: int) -> RegisterClass | None:
        target, offset = self.target, twin.named("offset")
        words = target.subreg_size(part) // 32
        if twin.opcode.name not in _WIDE_LOADS or words not in (4, 8):
            return None
        # Before gfx8 the offset has 8 bits and counts words.
        unit, limit = (32, 1 << 8) if generation(target) < 8 else (8, 1 << 20)
        if not isinstance(offset, ImmOperand):
            return None
        moved = offset.value + target.subreg_offset(part) // unit
        if moved >= limit:
            return None
        twin.opcode = target.opcode(f"S_LOAD_DWORDX{words}_IMM")
        twin.set_operand(twin.opcode.operand_index("offset"), ImmOperand(moved))
        twin.memory_operands = tuple(
            m._replace(type=scalar(32 * words)) for m in twin.memory_operands
        )
        return target.register_class(f"sgpr_{32 * words}")

    def is_ignorable_use(self, operand: RegOperand) -> bool:
        """`exec` only chooses the lanes to write, unless the result gathers them into a scalar."""
        instr = operand.instr
        return (
            operand.is_implicit
            and operand.reg == self.target.register("exec")
            and bool(instr.opcode.target_flags & VALU)
            and not any(files_of(instr.function, d.reg) == SGPR for d in instr.defs())
        )


def _has_only_declared_reads(instr: Instruction) -> bool:
    """Among its implicit operands."""
    count = 0
    for operand in instr.reg_operands:
        if operand.is_implicit:
            if operand.is_def:
                return False
            count += 1
    return count == len(instr.opcode.implicit_uses)
