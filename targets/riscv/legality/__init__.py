"""What RISC-V can select, and how it calls the library."""

from __future__ import annotations

from mirkit.ir import Instruction, LowLevelType
from mirkit.legalize import Editor, Legality, Table
from mirkit.legalize.calls import Caller
from mirkit.legalize.types import S32, S64

from . import lowerings
from .calls import RiscvCaller
from .table import Description


class RiscvLegality(Legality):
    stack_pointer = "x2"

    def describe(self, table: Table) -> None:
        Description(self.target, table).fill()

    def intrinsic(self, editor: Editor, instr: Instruction) -> bool | None:
        return lowerings.intrinsic(editor, instr)

    def caller(self, editor: Editor) -> Caller:
        return RiscvCaller(editor)

    def register_named(self, name: str, ty: LowLevelType) -> int:
        """Only one that is never allocated."""
        name = {"zero": "x0", "sp": "x2", "gp": "x3", "tp": "x4"}.get(name, name)
        is_reserved = name in ("x0", "x2", "x3", "x4") or self.target.has_feature(f"reserve-{name}")
        return self.target.register(name) if is_reserved else 0

    def prefers_sign_extension(self, narrow: LowLevelType, wide: LowLevelType) -> bool:
        return self.target.has_feature("64bit") and narrow is S32 and wide is S64

    def allows_misaligned(self, ty: LowLevelType, address_space: int, alignment: int) -> bool:
        if not ty.is_vector:
            return self.target.has_feature("unaligned-scalar-mem")
        return alignment * 8 >= ty.element.size or self.target.has_feature("unaligned-vector-mem")
