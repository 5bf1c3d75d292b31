"""What PowerPC's registers and conditions mean, for the validator."""

from __future__ import annotations

from collections.abc import Iterator

from mirkit.description import Opcode
from mirkit.hooks.semantics import Form, Semantics, Upper

# In a branch's predicate: whether it is taken when the bit of the condition register is set.
_IF_SET = 8
_INSERTS = ("RLWIMI", "RLWIMI_rec")


class PowerPCSemantics(Semantics):
    storage_classes = ("g8rc", "vsrc", "crrc")
    frame_registers = ("x1", "x31", "x30")
    exception_registers = ("x3", "x4")
    false_barriers = ("BCCCTR", "BCCTR")
    narrow_classes = frozenset({"f4rc", "vssrc"})
    spill_formats = (
        "STFS STXSSPX DFSTOREf32",
        "STD STFD STXSDX DFSTOREf64 SPILLTOVSR_ST",
    )

    def upper_bits(self, opcode: Opcode, reg: int) -> Upper:
        return Upper.KEPT if reg in self.target.register_class("crbitrc") else Upper.CHANGED

    def equivalents(self, form: Form) -> Iterator[Form]:
        yield from super().equivalents(form)
        if form.opcode.name in _INSERTS:
            # Without a rotation, each input gives the bits that the mask takes from the other.
            rotation, first, last = form.operands[3:6]
            if rotation == 0 and isinstance(first, int) and isinstance(last, int):
                start, end = (last + 1) % 32, (first - 1) % 32
                if start != first:
                    yield form.swapped(1, 2).changed(4, start).changed(5, end)

    def opposite(self, form: Form) -> Form | None:
        if form.opcode.name == "BCC" and isinstance(predicate := form.operands[0], int):
            return form.changed(0, predicate ^ _IF_SET)
        return super().opposite(form)
