"""What RISC-V's spills, branches and commuted instructions mean, for the validator."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import ClassVar

from mirkit.hooks.semantics import (
    UNREAD,
    Address,
    Form,
    Input,
    Memory,
    Semantics,
    Unfolded,
    are_inputs,
    displaced,
)
from mirkit.ir import ImmOperand, Instruction, RegOperand

_SIZES = {"H": 16, "W": 32, "D": 64, "Q": 128}
_SCALAR = re.compile(r"F?[LS]([HWDQ])(?:_INX)?|(?:PseudoRV32Zdinx[LS](D))|[LS](D)_RV32")
_VECTOR = re.compile(r"VS\dR_V|VL\dRE\d+_V|PseudoV(SPILL|RELOAD)\d_M\w+")
# A narrow load from a slot is an extension of the register that was spilled there.
_EXTENSIONS = {
    "LW": ("ADDIW", 0),
    "LBU": ("ANDI", 255),
    "LB": ("SEXT_B",),
    "LH": ("SEXT_H",),
    "LHU": ("ZEXT_H_RV{}",),
}
# The first of each pair overwrites the addend, and the second a factor.
_MULTIPLY_ADDS = {
    "MACC": "MADD",
    "NMSAC": "NMSUB",
    "FMACC": "FMADD",
    "FMSAC": "FMSUB",
    "FNMACC": "FNMADD",
    "FNMSAC": "FNMSUB",
}
_TAIL_AGNOSTIC = 1
_ACCESS = re.compile(r"F?[LS]([BHWDQ])U?")
# The first two inputs of these are alike, where the description says that the opcode commutes.
_COMMUTATIVE = re.compile(
    r"G_\w+|(ADD|MUL)W?|MULHU?|AND|X?N?OR|CLMUL[HR]?|(MIN|MAX)U?|F(ADD|MUL|EQ|N?M(ADD|SUB)|M(IN|AX)M?)_\w+"
)
_COMMUTATIVE_ON_VECTORS = re.compile(
    r"[ASW]?ADDU?|M?ADC|M?N?AND|M?X?N?OR|(MIN|MAX)U?|MS(EQ|NE)|[SW]?MULH?U?|WMACCU?"
)


class RISCVSemantics(Semantics):
    storage_classes = ("gpr", "fpr128", "vr")
    zero_registers = ("x0",)
    frame_registers = ("x2", "x8", "x9")
    exception_registers = ("x10", "x11")
    opposite_branches: ClassVar = {"BEQ": "BNE", "BLT": "BGE", "BLTU": "BGEU"}

    def copied_operand(self, instr: Instruction) -> int:
        name, operands = instr.opcode.name, instr.operands
        if name == "ADDI":
            return int(isinstance(operands[1], RegOperand) and operands[2].same_as(ImmOperand(0)))
        return int(name in ("FSGNJ_H", "FSGNJ_S", "FSGNJ_D") and operands[1].same_as(operands[2]))

    def address(self, instr: Instruction) -> Address | None:
        access = _ACCESS.fullmatch(instr.opcode.name)
        return access and displaced(instr, 1, _SIZES.get(access[1], 8) // 8)

    def constant(self, form: Form) -> int | None:
        if form.opcode.name != "ADDI":
            return None
        _, base, number = form.operands
        return (
            number if isinstance(base, Input) and base.is_zero and isinstance(number, int) else None
        )

    def unfold(self, instr: Instruction) -> Unfolded | None:
        name = instr.opcode.name
        length = self.target.register_class("gpr").size
        if name in _EXTENSIONS and (name != "LW" or length == 64):
            return self._extension(instr, length)
        if scalar := _SCALAR.fullmatch(name):
            return self.slot_copy(instr, 1, zero=2, size=_SIZES[scalar[scalar.lastindex or 0]])
        return self.slot_copy(instr, 1, stack_id="scalable") if _VECTOR.fullmatch(name) else None

    def _extension(self, instr: Instruction, length: int) -> Unfolded | None:
        load = self.slot_copy(instr, 1, zero=2, size=length)
        if load is None or not isinstance(load.operands[1], Memory):
            return None
        name, *numbers = _EXTENSIONS[instr.opcode.name]
        immediates = [ImmOperand(number) for number in numbers if isinstance(number, int)]
        return Unfolded(self.target.opcode(str(name).format(length)), (*load.operands, *immediates))

    def equivalents(self, form: Form) -> Iterator[Form]:
        name = form.opcode.name
        if name.startswith("PseudoV"):
            yield from self._vector_equivalents(form)
        elif name in ("BEQ", "BNE"):
            yield form.swapped(0, 1)
        elif _COMMUTATIVE.fullmatch(name):
            yield from super().equivalents(form)

    def _vector_equivalents(self, form: Form) -> Iterator[Form]:
        opcode, policy = form.opcode, form.operands[-1] if form.operands else None
        operation, _, shape = opcode.name.removeprefix("PseudoV").partition("_")
        is_agnostic = isinstance(policy, int) and policy & _TAIL_AGNOSTIC
        can_untie = shape.endswith("_TIED") and "MASK" not in shape and is_agnostic
        if can_untie and (untied := self.renamed(form, opcode.name.removesuffix("_TIED"))):
            yield untied._replace(operands=(form.operands[0], UNREAD, *form.operands[1:]))
        if not opcode.is_commutable:
            return
        pair = next((pair for pair in _MULTIPLY_ADDS.items() if operation in pair), None)
        if pair is None:
            first = 2 if opcode.operands[1].tied_to == 0 else 1
            if _COMMUTATIVE_ON_VECTORS.fullmatch(operation) and are_inputs(form, first, first + 1):
                yield form.swapped(first, first + 1)
            return
        # Operand 1 also supplies the tail, unless nobody cares about that.
        is_free = is_agnostic and "MASK" not in shape
        if shape.startswith("VV") and (operation == pair[0] or is_free):
            yield form.swapped(2, 3 if operation == pair[0] else 1)
        other = self.renamed(form, f"PseudoV{pair[operation == pair[0]]}_{shape}")
        if other and is_free:
            yield other.swapped(1, 3)
