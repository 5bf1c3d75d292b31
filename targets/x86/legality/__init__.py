"""What X86 can select, and how it calls the library."""

from __future__ import annotations

from mirkit.ir import LowLevelType
from mirkit.legalize import Editor, Legality, Table
from mirkit.legalize.calls import Caller
from mirkit.target import Target

from .calls import X86Caller
from .table import Description


class X86Legality(Legality):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.stack_pointer = "rsp" if target.pointer_size() == 64 else "esp"

    def describe(self, table: Table) -> None:
        Description(self.target, table).fill()

    def caller(self, editor: Editor) -> Caller:
        return X86Caller(editor)

    def allows_misaligned(self, ty: LowLevelType, address_space: int, alignment: int) -> bool:
        return True
