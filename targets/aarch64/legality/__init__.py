"""What AArch64 can select, and how it calls the library."""

from __future__ import annotations

from mirkit.ir import Instruction, LowLevelType, MachineFunction
from mirkit.legalize import Editor, Legality, Table
from mirkit.legalize.calls import Caller
from mirkit.legalize.types import S32, S64, S128

from . import floating, integers, intrinsics, memory, values
from .calls import AArch64Caller


class AArch64Legality(Legality):
    stack_pointer = "sp"
    falls_back_unoptimized = True

    def describe(self, table: Table) -> None:
        if not (self.target.has_feature("neon") and self.target.has_feature("fp-armv8")):
            table("G_TRUNC G_ANYEXT G_ZEXT G_SEXT").legal()  # llc legalises nothing else there.
            return
        for family in integers, floating, values, memory:
            family.describe(table, self.target)

    def intrinsic(self, editor: Editor, instr: Instruction) -> bool | None:
        return intrinsics.lower(editor, instr)

    def caller(self, editor: Editor) -> Caller:
        return AArch64Caller(editor)

    def prefers_selects(self, ty: LowLevelType) -> bool:
        return not ty.is_vector

    def index_type(self) -> LowLevelType:
        return S64

    def allows_misaligned(self, ty: LowLevelType, address_space: int, alignment: int) -> bool:
        return not self.target.has_feature("strict-align")

    def copy_unit(
        self, function: MachineFunction, size: int, alignment: int
    ) -> LowLevelType | None:
        has_vectors = "noimplicitfloat" not in function.ir.attributes
        for ty in (S128, S64, S32)[not has_vectors :]:
            fits = alignment >= ty.size // 8 or self.allows_misaligned(ty, 0, alignment)
            if fits and (ty is S128 or size >= ty.size // 8):
                return ty
        return None
