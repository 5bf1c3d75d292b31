"""ARM's function information, and the comment on a condition."""

from typing import ClassVar

from mirkit.hooks.syntax import SyntaxHooks
from mirkit.ir import Instruction
from mirkit.syntax.schema import Schema

_CONDITIONS = "eq ne hs lo mi pl vs vc hi ls ge lt gt le al"
_NAMES = dict(enumerate(_CONDITIONS.split()))


class ARMSyntax(SyntaxHooks):
    info_schema: ClassVar[Schema] = {"isLRSpilled": False}
    optional_implicits = ("$cpsr",)
    annotated_opcodes = ("",)

    def format_immediate(self, instr: Instruction, index: int, value: int) -> str | None:
        opcode = instr.opcode
        first = next((n for n, info in enumerate(opcode.operands) if info.is_predicate), -1)
        is_condition = opcode.is_predicable and index == first and value in _NAMES
        return f"{value} /* CC::{_NAMES[value]} */" if is_condition else None
