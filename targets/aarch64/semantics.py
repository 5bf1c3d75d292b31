"""What AArch64's spills and branches mean, for the validator."""

from __future__ import annotations

import re
from typing import ClassVar

from mirkit.hooks.semantics import Form, Memory, Semantics, Unfolded
from mirkit.ir import FrameOperand, Instruction

_SINGLE = re.compile(r"(LD|ST)R([BHSDQWX]ui|_[ZP]+XI\w*)")
_TUPLE = re.compile(r"(LD|ST)1(Two|Three|Four)v[12]d")
_PAIR_HALVES = {"LDPWi": 32, "STPWi": 32, "LDPXi": 64, "STPXi": 64}
_ALWAYS = 14


class AArch64Semantics(Semantics):
    storage_classes = ("gpr64all", "zpr", "ppr")
    scalable_classes = ("zpr",)
    exception_registers = ("x0", "x1")
    opposite_branches: ClassVar = {
        f"{test}Z{size}": f"{test}NZ{size}" for test in ("CB", "TB") for size in "WX"
    }

    def unfold(self, instr: Instruction) -> Unfolded | None:
        name = instr.opcode.name
        if _SINGLE.fullmatch(name):
            return self.slot_copy(instr, 1, zero=2)
        if _TUPLE.fullmatch(name):
            return self.slot_copy(instr, 1)
        half = _PAIR_HALVES.get(name)
        if half and isinstance(frame := instr.operands[2], FrameOperand) and not instr.imm(3):
            low, high = (
                self.transfer(instr.reg_operand(index), Memory(frame.object, index * half))
                for index in (0, 1)
            )
            return low._replace(operands=low.operands + high.operands)
        return None

    def opposite(self, form: Form) -> Form | None:
        if form.opcode.name != "Bcc":
            return super().opposite(form)
        condition = form.operands[0]
        is_test = isinstance(condition, int) and condition < _ALWAYS
        return form.changed(0, condition ^ 1) if isinstance(condition, int) and is_test else None
