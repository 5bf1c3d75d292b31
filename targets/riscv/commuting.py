"""Conditional moves commute by reversing their condition, and vector multiply-adds their form."""

import re

from mirkit.hooks.branches import opposites
from mirkit.hooks.commuting import Commuting, Swap
from mirkit.ir import Instruction

_OPPOSITE_MOVES = opposites(
    ("TH_MVEQZ", "TH_MVNEZ"),
    ("QC_SELECTIEQ", "QC_SELECTINE"),
    ("QC_SELECTIIEQ", "QC_SELECTIINE"),
)
_OPPOSITE_SELECTS = opposites(
    *(
        (f"QC_MV{a}{i}", f"QC_MV{b}{i}")
        for a, b in [("EQ", "NE"), ("LT", "GE"), ("LTU", "GEU")]
        for i in ("", "I")
    )
)
# ACC and SAC overwrite the addend; ADD and SUB overwrite a factor.
_MULTIPLY_ADD = re.compile(r"(PseudoVF?N?M)(ACC|SAC|ADD|SUB)((?:_ALT)?_V([VXF]).*)")
_OTHER_FORM = opposites(("ACC", "ADD"), ("SAC", "SUB"))
_TAIL_AGNOSTIC = 1


class RISCVCommuting(Commuting):
    def swap(self, instr: Instruction, low: int, high: int) -> Swap | None:
        opcode, name, pair = instr.opcode, instr.opcode.name, (low, high)
        if name in _OPPOSITE_MOVES:
            is_valid = pair == (1, 2) and instr.reg(2) != self.target.register("x0")
            return Swap(self.target.opcode(_OPPOSITE_MOVES[name])) if is_valid else None
        if name in _OPPOSITE_SELECTS:
            return Swap(self.target.opcode(_OPPOSITE_SELECTS[name])) if pair == (1, 4) else None
        if name.startswith("PseudoCCMOV"):
            return Swap(opcode, {3: instr.imm(3) ^ 1}) if pair == (4, 5) else None
        if match := _MULTIPLY_ADD.fullmatch(name):
            return self._swap_multiply_add(instr, match, pair)
        first = 2 if opcode.operands[1].tied_to == 0 else 1
        return Swap(opcode) if pair == (first, first + 1) else None

    def _swap_multiply_add(
        self, instr: Instruction, name: re.Match[str], pair: tuple[int, int]
    ) -> Swap | None:
        # The tied input also provides the tail, unless the policy says that it does not matter.
        if not instr.imm(len(instr.opcode.operands) - 1) & _TAIL_AGNOSTIC:
            return None
        if pair == (1, 3):
            return Swap(self.target.opcode(name[1] + _OTHER_FORM[name[2]] + name[3]))
        are_factors = pair == (1, 2) and name[2] in ("ADD", "SUB") and name[4] == "V"
        return Swap(instr.opcode) if are_factors else None
