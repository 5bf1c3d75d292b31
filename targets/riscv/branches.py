"""Compare-and-branch instructions, the vendors' included."""

from __future__ import annotations

from mirkit.hooks.branches import Branches, Condition, condition_before_block, opposites
from mirkit.ir import Instruction

_OPPOSITE = opposites(
    ("BEQ", "BNE"),
    ("BLT", "BGE"),
    ("BLTU", "BGEU"),
    ("BEQI", "BNEI"),
    ("CV_BEQIMM", "CV_BNEIMM"),
    ("NDS_BBC", "NDS_BBS"),
    ("NDS_BEQC", "NDS_BNEC"),
    ("QC_BEQI", "QC_BNEI"),
    ("QC_BLTI", "QC_BGEI"),
    ("QC_BLTUI", "QC_BGEUI"),
    ("QC_E_BEQI", "QC_E_BNEI"),
    ("QC_E_BLTI", "QC_E_BGEI"),
    ("QC_E_BLTUI", "QC_E_BGEUI"),
)


class RISCVBranches(Branches):
    jump = "PseudoBR"

    def is_jump(self, instr: Instruction) -> bool:
        return instr.opcode.name in ("PseudoBR", "PseudoJump")

    def condition(self, instr: Instruction) -> Condition | None:
        return condition_before_block(instr) if instr.opcode.name in _OPPOSITE else None

    def reverse(self, condition: Condition) -> Condition:
        return condition._replace(opcode=_OPPOSITE[condition.opcode])
