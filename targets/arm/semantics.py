"""What ARM's registers and conditions mean, for the validator."""

from __future__ import annotations

from collections.abc import Iterator

from mirkit.description import Opcode
from mirkit.hooks.semantics import Form, Semantics, Upper
from mirkit.ir import ImmOperand, Instruction

_ALWAYS = 14
_BRANCHES = ("Bcc", "tBcc", "t2Bcc")
_SELECTS = ("MOVCCr", "t2MOVCCr")


class ARMSemantics(Semantics):
    storage_classes = ("dpr",)
    frame_registers = ("sp", "r7", "r11", "r6")
    exception_registers = ("r0", "r1")
    narrow_classes = frozenset({"hpr"})
    spill_formats = ("VST1q64 VSTMQIA", "STRi12 tSTRspi t2STRi12")

    def upper_bits(self, opcode: Opcode, reg: int) -> Upper:
        return Upper.KEPT

    def obstacle(self, instr: Instruction) -> str:
        infos = instr.opcode.operands if instr.opcode.is_barrier else ()
        conditions = [
            o for o, info in zip(instr.operands, infos, strict=False) if info.is_predicate
        ]
        is_certain = not conditions or conditions[0].same_as(ImmOperand(_ALWAYS))
        return super().obstacle(instr) if is_certain else "a jump or a return that has a condition"

    def equivalents(self, form: Form) -> Iterator[Form]:
        yield from super().equivalents(form)
        if form.opcode.name in _SELECTS and (inverted := _inverted(form, 3)):
            yield inverted.swapped(1, 2)

    def opposite(self, form: Form) -> Form | None:
        return _inverted(form, 1) if form.opcode.name in _BRANCHES else None


def _inverted(form: Form, index: int) -> Form | None:
    code = form.operands[index]
    return form.changed(index, code ^ 1) if isinstance(code, int) and code < _ALWAYS else None
