"""The ranges of the offsets of loads and stores, and of two special kinds of immediate."""

from __future__ import annotations

import re
from collections.abc import Container
from functools import partial

from mirkit.description import Opcode
from mirkit.hooks.verifier import Check, InstructionChecks
from mirkit.ir import FrameOperand, ImmOperand, Instruction

from . import ARCHITECTURE

_LLVM = ARCHITECTURE.constants
# The offset, in units of the encoding, is the last declared operand of these opcodes.
_OFFSETS = (
    (r"(LDR|STR|PRFM)[A-Z]*ui", range(4096)),
    (r"(LDUR|STUR|PRFUM|LDAPUR|STLUR)[A-Z]*i", range(-256, 256)),
    (r"(LDR|STR)([BDHSWX]|BB|HH)(pre|post)|LDRQpost|STRQpre", range(-256, 256)),
    (r"(LDR|STR)_[PZ]XI|LDG|STZ?2?G(i|PreIndex|PostIndex)", range(-256, 256)),
    (r"(LDR|STR)_(PP|ZZ)XI\w*", range(-256, 255)),
    (r"(LDR|STR)_ZZZXI", range(-256, 254)),
    (r"(LDR|STR)_ZZZZXI\w*", range(-256, 253)),
    (r"((LD|ST)N?P[DQSWX]|STGP)(i|pre|post)", range(-64, 64)),
    (r"(LD|ST)(NT|NF)?[1-4]S?[BHWD](_[HSD])?_IMM|(LD|ST)NT1[BHWD]_ZRI", range(-8, 8)),
    (r"LD1RS?[BHWD](_[HSD])?_IMM", range(64)),
)
_BY_OPERAND_TYPE: dict[int, tuple[Container[int], str]] = {
    _LLVM["OPERAND_IMPLICIT_IMM_0"]: ((0,), "OPERAND_IMPLICIT_IMM_0 should be 0"),
    _LLVM["OPERAND_SHIFT_MSL"]: ((264, 272), "OPERAND_SHIFT_MSL should be msl shift of 8 or 16"),
}


class AArch64Checks(InstructionChecks):
    def checks_for(self, opcode: Opcode) -> list[Check]:
        checks: list[Check] = []
        if opcode.name.startswith(("LD", "ST", "PRF")):
            last = len(opcode.operands) - 1
            ranges = (offsets for names, offsets in _OFFSETS if re.fullmatch(names, opcode.name))
            if (offsets := next(ranges, None)) is not None:
                checks.append(partial(_offset_among, last, offsets))
        for index, info in enumerate(opcode.operands):
            if info.type in _BY_OPERAND_TYPE:
                checks.append(partial(_among, index, *_BY_OPERAND_TYPE[info.type]))
        return checks

    def vector_index_size(self) -> int:
        return 64


def _offset_among(index: int, offsets: Container[int], instr: Instruction) -> str | None:
    """The offset from a stack object is brought into range when the frame is laid out."""
    if isinstance(instr.operands[index - 1], FrameOperand):
        return None
    return _among(index, offsets, "Unexpected immediate on load/store instruction", instr)


def _among(index: int, values: Container[int], title: str, instr: Instruction) -> str | None:
    operand = instr.operands[index]
    return title if isinstance(operand, ImmOperand) and operand.value not in values else None
