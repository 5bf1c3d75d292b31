"""RISC-V's spills of pairs, and of vector registers, whose size is not known."""

from mirkit.description import RegisterClass
from mirkit.hooks.spills import SpillOpcodes, Spills
from mirkit.ir import MachineFunction, MemoryOperand, StackObject, scalar, vector


class RISCVSpills(Spills):
    def opcodes(
        self, function: MachineFunction, reg: int, rc: RegisterClass, slot: StackObject
    ) -> SpillOpcodes | None:
        # LLVM answers with RV32's instructions, which would save half of it.
        is_wide_pair = rc.size == 128 and self.is_within(rc, "gprpair")
        return None if is_wide_pair else super().opcodes(function, reg, rc, slot)

    def memory_operand(self, slot: StackObject, is_store: bool) -> MemoryOperand:
        access = super().memory_operand(slot, is_store)
        if slot.stack_id == "scalable-vector":
            return access._replace(type=vector(1, scalar(8 * slot.size), scalable=True))
        return access
