"""What AArch64's spills, moves and branches mean, for the validator."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import ClassVar

from mirkit.description import Opcode
from mirkit.hooks.semantics import Address, Form, Memory, Semantics, Unfolded, Upper, displaced
from mirkit.ir import FrameOperand, ImmOperand, Instruction, RegOperand

_SINGLE = re.compile(r"(LD|ST)R([BHSDQWX]ui|_[ZP]+XI\w*)")
_TUPLE = re.compile(r"(LD|ST)1(Two|Three|Four)v[12]d")
_PAIR_HALVES = {"LDPWi": 32, "STPWi": 32, "LDPXi": 64, "STPXi": 64}
_ALWAYS = 14
_ACCESS = re.compile(
    r"(?:LD|ST)(?:U?R(?:S(?=[BHW]))?|(?P<pair>P))(?P<size>[BHWSXDQ])[BHWX]?(?P<scaled>u?)i"
)
_BYTES = {"B": 1, "H": 2, "W": 4, "S": 4, "X": 8, "D": 8, "Q": 16}
_WHOLE_MOVES = ("zcm-gpr64", "zcm-fpr64", "zcm-fpr128")
_COMMUTATIVE = re.compile(
    r"G_\w+|(ADDS?|ANDS?|ORR|EOR|EON)[WX]rr|M(ADD|SUB)[WX]rrr|[SU]MULHrr|F(ADD|MUL)[HSD]rr"
    r"|FN?M(ADD|SUB)[HSD]rrr|(F?ADD|F?MUL|AND|ORR|EOR|PMULL?|[SU](ABD|ADD|MUL)L)v\d\w+(?<!_indexed)"
    r"|AES[DE](rr|_ZZZ_B)"
)


class AArch64Semantics(Semantics):
    storage_classes = ("gpr64all", "zpr", "ppr")
    scalable_classes = ("zpr", "ppr")
    zero_registers = ("xzr",)
    frame_registers = ("sp", "fp", "x19")
    exception_registers = ("x0", "x1")
    opposite_branches: ClassVar = {
        f"{test}Z{size}": f"{test}NZ{size}" for test in ("CB", "TB") for size in "WX"
    }

    def copied_operand(self, instr: Instruction) -> int:
        name, operands = instr.opcode.name, instr.operands
        if name in ("FMOVSr", "FMOVDr"):
            return 1
        if name in ("ORRv8i8", "ORRv16i8"):
            return int(operands[1].same_as(operands[2]))
        if not re.fullmatch(r"ORR[WX]r[rs]", name):
            return 0
        zero = RegOperand(self.target.register(f"{name[3].lower()}zr"))
        is_shifted = name.endswith("s") and not operands[3].same_as(ImmOperand(0))
        return 2 if operands[1].same_as(zero) and not is_shifted else 0

    def upper_bits(self, opcode: Opcode, reg: int) -> Upper:
        if opcode.is_copy:
            # Some processors copy the whole register faster, and none has a narrow move.
            is_widened = not self.target.features.isdisjoint(_WHOLE_MOVES)
            is_exact = self.target.register_size(reg) >= 32 and not is_widened
        else:
            is_exact = not (opcode.is_call or opcode.is_variadic or opcode.is_generic)
        return Upper.CLEARED if is_exact else Upper.CHANGED

    def address(self, instr: Instruction) -> Address | None:
        access = _ACCESS.fullmatch(instr.opcode.name)
        if access is None:
            return None
        size, count = _BYTES[access["size"]], 2 if access["pair"] else 1
        return displaced(
            instr, count, count * size, size if access["pair"] or access["scaled"] else 1
        )

    def constant(self, form: Form) -> int | None:
        numbers = [each for each in form.operands if isinstance(each, int)]
        if form.opcode.name in ("MOVi32imm", "MOVi64imm") and numbers:
            return numbers[0]
        is_shifted = form.opcode.name in ("MOVZWi", "MOVZXi") and len(numbers) == 2
        return numbers[0] << numbers[1] % 64 if is_shifted else None

    def equivalents(self, form: Form) -> Iterator[Form]:
        if _COMMUTATIVE.fullmatch(form.opcode.name):
            yield from super().equivalents(form) if form.opcode.is_generic else [form.swapped(1, 2)]

    def unfold(self, instr: Instruction) -> Unfolded | None:
        name = instr.opcode.name
        if _SINGLE.fullmatch(name):
            return self.slot_copy(
                instr, 1, zero=2, stack_id="scalable" if "_" in name else "default"
            )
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
