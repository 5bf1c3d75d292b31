"""RISC-V's parts of MIR's text: its function information, and comments on vector settings."""

from typing import ClassVar

from mirkit.hooks.syntax import SyntaxHooks
from mirkit.ir import Instruction
from mirkit.syntax.header.forms import Keys
from mirkit.syntax.schema import Schema

from . import ARCHITECTURE
from .info import RISCVInfo

_LLVM = ARCHITECTURE.constants
_VECTOR_TYPES = _LLVM["OPERAND_VTYPEI10"], _LLVM["OPERAND_VTYPEI11"]
_ELEMENT_WIDTHS = _LLVM["OPERAND_SEW"], _LLVM["OPERAND_SEW_MASK"]
_POLICY = _LLVM["OPERAND_VEC_POLICY"]
_GROUPINGS = ("m1", "m2", "m4", "m8", "reserved", "mf8", "mf4", "mf2")


def _policy(bits: int) -> str:
    return f"{'ta' if bits & 1 else 'tu'}, {'ma' if bits & 2 else 'mu'}"


class RISCVSyntax(SyntaxHooks):
    info_schema: ClassVar[Schema] = {"varArgsFrameIndex": 0, "varArgsSaveSize": 0}
    info_keys = Keys(RISCVInfo, info_schema)
    stack_ids = ("scalable-vector",)
    former_flags: ClassVar[dict[str, str]] = {"riscv-plt": "riscv-call"}
    annotated_opcodes = ("PseudoV", "VSET", "PseudoSF_", "PseudoRI_", "PseudoTH_", "PseudoNDS_")

    def function_alignment(self) -> int:
        return 2 if self.target.has_feature("zca") else 4

    def format_immediate(self, instr: Instruction, index: int, value: int) -> str | None:
        infos = instr.opcode.operands
        kind = infos[index].type if index < len(infos) else 0
        if kind in _VECTOR_TYPES:
            width = f"e{8 << (value >> 3 & 7)}{'alt' if value & 0x100 else ''}"
            return f"{value} /* {width}, {_GROUPINGS[value & 7]}, {_policy(value >> 6)} */"
        if kind in _ELEMENT_WIDTHS and 0 <= value < 32:
            return f"{value} /* e{1 << value if value else 8} */"
        return f"{value} /* {_policy(value)} */" if kind == _POLICY else None
