"""What RISC-V can select, and how it calls the library."""

from __future__ import annotations

from mirkit.ir import Instruction, LowLevelType
from mirkit.legalize import Editor, Legality, Table
from mirkit.legalize.types import S32, S64
from mirkit.targets.riscv.legality import lowerings
from mirkit.targets.riscv.legality.table import Description


class RiscvLegality(Legality):
    stack_pointer = "x2"

    def describe(self, table: Table) -> None:
        Description(self.target, table).fill()

    def intrinsic(self, editor: Editor, instr: Instruction) -> bool | None:
        return lowerings.intrinsic(editor, instr)

    def prefers_sign_extension(self, narrow: LowLevelType, wide: LowLevelType) -> bool:
        return self.target.has_feature("64bit") and narrow is S32 and wide is S64

    def allows_misaligned(self, ty: LowLevelType, address_space: int, alignment: int) -> bool:
        if not ty.is_vector:
            return self.target.has_feature("unaligned-scalar-mem")
        return alignment * 8 >= ty.element.size or self.target.has_feature("unaligned-vector-mem")
