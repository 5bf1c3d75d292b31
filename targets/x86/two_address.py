"""LEA adds and shifts into a third register, and a blend is a masked move into one."""

from __future__ import annotations

import re
from collections.abc import Callable

from mirkit.description import Opcode, RegisterClass
from mirkit.description.opcodes import MEMORY_OPERAND
from mirkit.hooks.spills import Spills
from mirkit.hooks.two_address import TwoAddress
from mirkit.ir import (
    ImmOperand,
    Instruction,
    Operand,
    RegOperand,
    StackObject,
    define,
    is_virtual,
    use,
)
from mirkit.ir.liveness_flags import kills

from . import ARCHITECTURE
from .subtarget import is_64_bit

_ARITHMETIC = re.compile(r"(ADD|SUB|INC|DEC|SHL)(8|16|32|64)(rr|ri|ri32|r)(_DB|_NF)?")
_MASKED_MOVE = re.compile(r"V(?:MOV(?:[AU](P[SD])|DQ[AU](\d+))|P?BROADCAST(S?[SDQ]))(Z\d*)(r[rm])k")
# A flag of the fold tables: the memory form reads fewer bytes than the register has.
_LOADS_LESS = ARCHITECTURE.constants["TB_NO_REVERSE"]
_INTEGER_ELEMENTS = {"8": "B", "16": "W", "32": "D", "64": "Q"}


class X86TwoAddress(TwoAddress):
    def untied(
        self, instr: Instruction, orphan: Callable[[Instruction], None]
    ) -> list[Instruction]:
        inputs = [each for each in instr.operands[1:3] if isinstance(each, RegOperand)]
        if any(each.is_undef for each in inputs) or not all(d.is_dead for d in instr.defs()[1:]):
            return []
        if name := _MASKED_MOVE.fullmatch(instr.opcode.name):
            return [_blend(instr, name)]
        name = _ARITHMETIC.fullmatch(instr.opcode.name)
        if name is None or not all(is_virtual(each.reg) or each.is_implicit for each in inputs):
            return []
        return _Lea(instr, int(name[2])).of(name[1])

    def unfolded(self, instr: Instruction) -> tuple[Instruction, Instruction] | None:
        kinds = [info.type for info in instr.opcode.operands]
        if MEMORY_OPERAND not in kinds or instr.opcode.may_store:
            return None
        start, function = kinds.index(MEMORY_OPERAND), instr.function
        plain = self._register_form(instr.opcode.name, start)
        rc = plain and self.target.operand_class(plain, start)
        if plain is None or not isinstance(rc, RegisterClass):
            return None
        alignment = max((access.alignment for access in instr.memory_operands), default=1)
        memory = StackObject(rc.spill_size, alignment)
        moves = self.target.hooks(Spills).opcodes(function, 0, rc, memory)
        if moves is None:
            return None
        reg = function.registers.create(self.target.allocatable_class(rc))
        operands = [each.copy() for each in instr.operands]
        load = function.build(moves[1], define(reg), *operands[start : start + 5], at=instr)
        load.memory_operands = instr.memory_operands
        operands[start : start + 5] = [use(reg, kill=True)]
        operation = Instruction(plain, operands, instr.flags, instr.line)
        operation.debug_location = instr.debug_location
        operation.reg_operand(0).tie(operation.reg_operand(1))
        return load, operation

    def _register_form(self, name: str, index: int) -> Opcode | None:
        """An opcode spells its operands' kinds in lower case: `ADD32rm` folds `ADD32rr`."""
        for letter in re.finditer("m", name):
            plain = self.target.find_opcode(f"{name[: letter.start()]}r{name[letter.end() :]}")
            folding = plain and self.target.opcode_details(f"fold{index}", plain)
            if folding and folding["opcode"] == name and not folding["flags"] & _LOADS_LESS:
                return plain
        return None

    def prefers_commuted(self, instr: Instruction) -> bool | None:
        """An address that can still take an index is best added to, so that the two may merge."""
        if instr.opcode.name not in ("ADD32rr", "ADD64rr"):
            return None
        for index in (1, 2):
            origin = instr.function.registers.definition(instr.reg(index))
            if origin is not None and origin.block is instr.block and _is_plain_sum(origin):
                return index == 1
        return None


def _is_plain_sum(instr: Instruction) -> bool:
    if instr.opcode.name not in ("LEA32r", "LEA64r", "LEA64_32r"):
        return False
    return not instr.reg(5) and instr.operands[4].same_as(ImmOperand(0)) and instr.imm(2) <= 1


def _blend(instr: Instruction, name: re.Match[str]) -> Instruction:
    floats, integers, broadcast, width, form = name.groups()
    element = floats or _INTEGER_ELEMENTS.get(integers) or re.sub("^S", "P", broadcast)
    stem = "VBLENDM" if element[0] == "P" else "VPBLENDM"
    opcode = f"{stem}{element}{width}{form}{'b' if broadcast else ''}k"
    result, old, mask, *new = (operand.copy() for operand in instr.operands)
    return instr.function.build(opcode, result, mask, old, *new, at=instr)


class _Lea:
    """Builds the LEA for one instruction, with the copies that widen its inputs."""

    def __init__(self, instr: Instruction, size: int) -> None:
        self._instr = instr
        self._size = size
        self._function = instr.function
        self._target = instr.function.target
        self._is_long_mode = is_64_bit(self._target)
        self._code: list[Instruction] = []

    def of(self, operation: str) -> list[Instruction]:
        instr = self._instr
        amount = ImmOperand(1) if operation in ("INC", "DEC") else instr.operands[2]
        if self._size < 32 and (operation == "SUB" or not self._is_long_mode):
            return []
        if operation in ("SUB", "DEC"):
            if not isinstance(amount, ImmOperand) or amount.value == -(1 << 31):
                return []
            amount = ImmOperand(-amount.value)
        shift = instr.imm(2) & (63 if self._size == 64 else 31) if operation == "SHL" else None
        if shift is not None and not 0 < shift < 4:
            return []
        if self._size < 32:
            return self._narrow(amount, shift)
        if isinstance(amount, RegOperand):
            index = self._widened(amount, is_index=True)
            is_same = amount.same_as(instr.operands[1])
            base = index and (index.copy() if is_same else self._widened(instr.reg_operand(1)))
        else:
            may_be_index = operation in ("SHL", "INC", "DEC")
            index, base = None, self._widened(instr.reg_operand(1), may_be_index)
        if base is None:
            return []
        self._emit_lea(instr.reg_operand(0).copy(), base, index or amount, shift)
        return self._code

    def _emit(self, opcode: str, *operands: Operand | int) -> None:
        self._code.append(self._function.build(opcode, *operands, at=self._instr))

    def _emit_lea(
        self, result: RegOperand, base: RegOperand, added: Operand, shift: int | None
    ) -> None:
        opcode = "LEA64r" if self._size == 64 else "LEA64_32r" if self._is_long_mode else "LEA32r"
        if shift is not None:
            self._emit(opcode, result, use(0), 1 << shift, base, 0, use(0))
        elif isinstance(added, RegOperand):
            self._emit(opcode, result, base, 1, added, 0, use(0))
        else:
            self._emit(opcode, result, base, 1, use(0), added, use(0))

    def _widened(self, source: RegOperand, is_index: bool = False) -> RegOperand | None:
        """The input as a part of an address. The stack pointer cannot be an index."""
        registers, is_kill = self._function.registers, kills(self._instr, source.reg)
        name = f"gr{64 if self._is_long_mode else 32}{'_nosp' if is_index else ''}"
        rc = self._target.register_class(name)
        if self._size == 64 or not self._is_long_mode:
            fits = not source.subreg and registers.constrain(source.reg, rc)
            return use(source.reg, kill=is_kill) if fits else None
        wide = registers.create(rc)
        low = define(wide, self._target.subreg_index("sub_32bit"), undef=True)
        self._emit("COPY", low, use(source.reg, source.subreg, kill=is_kill))
        return use(wide, kill=True)

    def _narrow(self, amount: Operand, shift: int | None) -> list[Instruction]:
        """Compute in 32 bits, on registers whose upper bits are undefined."""
        registers, classes = self._function.registers, self._target.register_class
        part, source = self._target.subreg_index(f"sub_{self._size}bit"), self._instr.reg_operand(1)
        base, wide = registers.create(classes("gr64_nosp")), registers.create(classes("gr32"))
        self._place(source, base, part)
        if isinstance(amount, RegOperand) and amount.same_as(source):
            amount = use(base)
        elif isinstance(amount, RegOperand):
            amount = use(
                self._place(amount, registers.create(classes("gr64_nosp")), part), kill=True
            )
        self._emit_lea(define(wide), use(base, kill=True), amount, shift)
        self._emit("COPY", self._instr.operands[0].copy(), use(wide, part, kill=True))
        return self._code

    def _place(self, source: RegOperand, wide: int, part: int) -> int:
        self._emit("IMPLICIT_DEF", define(wide))
        self._emit("COPY", define(wide, part), source.copy())
        return wide
