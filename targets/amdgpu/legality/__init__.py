"""What AMDGPU can select, and how it computes the rest.

The `*_table` modules say what is legal. The others hold the lowerings that those name, and
`intrinsics` finds the one for a call.
"""

from __future__ import annotations

from functools import cached_property

from mirkit.ir import Instruction, LowLevelType
from mirkit.legalize import Editor, Legality, Table
from mirkit.legalize.types import S32
from mirkit.pipeline import Context
from mirkit.target import Target

from . import float_table, integer_table, memory_table, vector_table
from .processor import Processor

_NAMED_REGISTERS = {
    "m0": ("m0", 32),
    "exec": ("exec", 64),
    "exec_lo": ("exec_lo", 32),
    "exec_hi": ("exec_hi", 32),
    "flat_scratch": ("flat_scr", 64),
    "flat_scratch_lo": ("flat_scr_lo", 32),
    "flat_scratch_hi": ("flat_scr_hi", 32),
}


class AmdgpuLegality(Legality):
    stack_pointer = "sgpr32"

    def __init__(self, target: Target, casts_to_words: bool = True) -> None:
        super().__init__(target)
        self.processor = Processor(target, casts_to_words)

    def under(self, context: Context) -> Legality:
        is_direct = context.option("amdgpu-global-isel-new-legality", False)
        return self._without_casts if is_direct else self

    @cached_property
    def _without_casts(self) -> Legality:
        return AmdgpuLegality(self.target, casts_to_words=False)

    def describe(self, table: Table) -> None:
        for part in (integer_table, float_table, memory_table, vector_table):
            part.describe(table, self.processor)

    def intrinsic(self, editor: Editor, instr: Instruction) -> bool | None:
        from .intrinsics import lower

        return lower(editor, instr)

    def allows_misaligned(self, ty: LowLevelType, address_space: int, alignment: int) -> bool:
        return self.processor.allows_misaligned(ty.size, address_space, alignment)

    def index_type(self) -> LowLevelType:
        return S32

    def register_named(self, name: str, ty: LowLevelType) -> int:
        register, size = _NAMED_REGISTERS.get(name, ("", 0))
        return self.target.register(register) if size == ty.size else 0
