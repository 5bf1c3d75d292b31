"""Which AArch64 instructions cost no more than a move."""

from itertools import combinations

from mirkit.hooks.remat import Remat
from mirkit.ir import ImmOperand, Instruction

_ALL = (1 << 64) - 1
_SHIFTS = (0, 16, 32, 48)


def _is_bit_pattern(value: int) -> bool:
    """Whether a logical instruction encodes it: one run of ones, rotated and repeated."""
    edges = (value ^ (value >> 1 | value << 63) & _ALL).bit_count()
    period = 128 // edges if edges else 0
    return edges.bit_count() == 1 and value == (value >> period | value << 64 - period) & _ALL


def _takes_two_instructions(value: int) -> bool:
    """Whether MOVZ, MOVN or ORR, and then one MOVK or ORR, can make the 64-bit value."""
    chunks = [value >> shift & 0xFFFF for shift in _SHIFTS]
    if max(chunks.count(0), chunks.count(0xFFFF)) >= 2 or _is_bit_pattern(value):
        return True
    for shift in _SHIFTS:
        rest = value & ~(0xFFFF << shift)
        fillers = 0, 0xFFFF, value >> (shift ^ 32) & 0xFFFF
        if any(_is_bit_pattern(rest | filler << shift) for filler in fillers):
            return True
    return _is_two_patterns(value) or _is_two_patterns(value ^ _ALL)


def _is_two_patterns(value: int) -> bool:
    patterns = set()
    for period in (2, 4, 8, 16, 32, 64):
        common = value
        for step in range(period, 64, period):
            common &= value >> step | value << 64 - step
        patterns.update(_runs(common & (1 << period) - 1, period))
    return any(first | second == value for first, second in combinations(patterns, 2))


def _runs(element: int, period: int) -> list[int]:
    """Each run of ones in the element, repeated to fill 64 bits."""
    runs = []
    while element:
        runs.append(element & ~(element + (element & -element)))
        element ^= runs[-1]
    if len(runs) > 1 and runs[0] & 1 and runs[-1] >> period - 1:
        runs[0] |= runs.pop()
    return [run * (_ALL // ((1 << period) - 1)) for run in runs]


class AArch64Remat(Remat):
    def is_cheap(self, instr: Instruction) -> bool:
        name = instr.opcode.name
        if name in ("ADDWrs", "ADDXrs", "SUBWrs", "SUBXrs"):
            return self.target.has_feature("alu-lsl-fast") and instr.imm(3) <= 4
        if name == "MOVi64imm" and isinstance(value := instr.operands[1], ImmOperand):
            return _takes_two_instructions(value.value & _ALL)
        return name == "MOVi32imm" or super().is_cheap(instr)
