"""X86's banks: `gpr` for integers, `vecr` for SSE's registers and `psr` for the x87's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Final

from mirkit.hooks.banks import BankMapping, Banks, opcodes, size_of
from mirkit.ir import Instruction, IntrinsicOperand, LowLevelType, RegOperand

_HOMES: Final = {"integers": "gpr", "floats": "vecr", "vectors": "vecr"}
_SSE_FOR_SIZE: Final = {32: "sse", 64: "sse2"}
_ALL_FLOATS: Final = opcodes("FADD FSUB FMUL FDIV FSQRT FPEXT FPTRUNC FCONSTANT FABS")
_FLOAT_INTRINSICS: Final = frozenset(
    f"llvm.x86.sse.{operation}.{form}"
    for operation in ("rcp", "rsqrt", "min", "max")
    for form in ("ss", "ps")
)


class X86Banks(Banks):
    float_readers = Banks.float_readers | opcodes("FIST LROUND LLROUND")
    float_makers = Banks.float_makers | opcodes("FILD")
    looks_through = Banks.looks_through | opcodes("ASSERT_SEXT ASSERT_ZEXT ASSERT_ALIGN")

    def homes(self) -> Mapping[str, str]:
        return _HOMES

    def home(self, value: LowLevelType, is_float: bool) -> str:
        if value.size == 80:
            return "psr"
        if value.is_vector or value.size >= 128:
            return "vecr"
        if value.is_pointer or not is_float:
            return "gpr"
        return "vecr" if self.target.has_feature(_SSE_FOR_SIZE.get(value.size, "sse")) else "psr"

    def mapping(self, instr: Instruction) -> BankMapping | None:
        name = instr.opcode.name
        sizes = sorted(map(size_of, instr.reg_operands)) if name in ("G_TRUNC", "G_ANYEXT") else []
        if sizes in ([32, 128], [64, 128]):
            return self.by_kinds(instr, [True], "it moves a float in or out of a vector register")
        return super().mapping(instr)

    def alternatives(self, instr: Instruction) -> Iterable[BankMapping]:
        is_move = instr.opcode.name in ("G_LOAD", "G_STORE", "G_IMPLICIT_DEF")
        if is_move and size_of(instr.reg_operand(0)) in (32, 64, 80):
            yield self.by_kinds(instr, [True], "that needs fewer copies")

    def is_float(self, operand: RegOperand) -> bool:
        name = operand.instr.opcode.name
        if name in _ALL_FLOATS:
            return True
        if name in ("G_LROUND", "G_LLROUND"):
            return False
        return name in (self.float_makers if operand.is_def else self.float_readers)

    def holds_floats(self, bank: str) -> bool | None:
        return {"psr": True, "gpr": False}.get(bank)

    def is_float_choice(self, select: Instruction) -> bool:
        return False

    def works_on_floats(self, instr: Instruction, depth: int = 0) -> bool:
        callees = (each.name for each in instr.operands if isinstance(each, IntrinsicOperand))
        return not _FLOAT_INTRINSICS.isdisjoint(callees) or super().works_on_floats(instr, depth)
