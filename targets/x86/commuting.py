"""Most X86 instructions that commute need another immediate or opcode to do so."""

import re
from collections.abc import Callable

from mirkit.description.opcodes import MEMORY_OPERAND
from mirkit.hooks.branches import opposites
from mirkit.hooks.commuting import Commuting, Swap
from mirkit.ir import ImmOperand, Instruction

from . import ARCHITECTURE

# Bits of `Opcode.target_flags`.
_MASKED, _ZEROING = ARCHITECTURE.constants["EVEX_K"], ARCHITECTURE.constants["EVEX_Z"]

_TWINS = opposites(
    ("PFSUBrr", "PFSUBRrr"),
    ("MOVHLPSrr", "UNPCKHPDrr"),
    ("VMOVHLPSrr", "VUNPCKHPDrr"),
    ("VMOVHLPSZrr", "VUNPCKHPDZ128rr"),
)
_ACCUMULATES = ("VPDP", "VPMADD52", "VFMADDC")
# The forms 132, 213 and 231 of a multiply-add, by the source that each one adds.
_ADDEND_OF_FORM = (1, 2, 0)
_KEEPS_UPPER_ELEMENTS = ARCHITECTURE.constants["FMA3_Intrinsic"]


def _swap_insertion(control: int) -> int | None:
    """With two of four elements zeroed, inserting one of the others is inserting the last."""
    zeroed, place = control & 15, control >> 4 & 3
    if place != control >> 6 & 3 or zeroed >> place & 1 or zeroed.bit_count() != 2:
        return None
    other = (15 ^ zeroed ^ 1 << place).bit_length() - 1
    return other << 6 | other << 4 | zeroed


# How the last immediate changes, by the start of the opcode's name; None if no value serves.
_CONTROLS: list[tuple[str, Callable[[int], int | None]]] = [
    (r"V?BLENDPDr", lambda mask: ~mask & 3),
    (r"V?BLENDPSr|VBLENDPDY|VPBLENDDr", lambda mask: ~mask & 15),
    (r"V?P?BLEND", lambda mask: (~mask & 0xFF ^ 0x80) - 0x80),
    (r"V?INSERTPS", _swap_insertion),
    (r"V?PCLMULQDQ", lambda halves: (halves & 1) << 4 | halves >> 4 & 1),
    (r"VPCMPU?[BWDQ]Z", lambda code: code & 7 ^ (7 if code & 3 in (1, 2) else 0)),
    (r"VPCOM", lambda code: code & 7 ^ (0 if code & 4 else 2)),
    (r"VCMP\w+Z", lambda code: code & 31 ^ (15 if code & 3 in (1, 2) else 0)),
    (r"V?CMP[PS]", lambda code: code if code & 3 in (0, 3) else None),
    (r"VPERM2[FI]128", lambda halves: halves & 0xFF ^ 0x22),
    (r"C?F?CMOV", lambda condition: condition ^ 1),
]


class X86Commuting(Commuting):
    def swap(self, instr: Instruction, low: int, high: int) -> Swap | None:
        opcode, name = instr.opcode, instr.opcode.name
        if opcode.operands[high].type == MEMORY_OPERAND:
            return None
        if name.startswith("VPTERNLOG") or self.target.opcode_details("fma3", opcode):
            return self._swap_of_three(instr, low, high)
        if (low, high) != self._pair(instr):
            return None
        last = len(opcode.operands) - 1
        for pattern, change in _CONTROLS:
            if re.match(pattern, name):
                control = instr.operands[last]
                value = change(control.value) if isinstance(control, ImmOperand) else None
                return None if value is None else Swap(opcode, {last: value})
        return self._swap_by_opcode(instr, name, last)

    def _pair(self, instr: Instruction) -> tuple[int, int]:
        opcode = instr.opcode
        first, is_masked = opcode.num_defs, bool(opcode.target_flags & _MASKED)
        if opcode.name.startswith(_ACCUMULATES):
            return 2 + is_masked, 3 + is_masked
        if not is_masked:
            return first, first + 1
        if opcode.operands[first].tied_to < 0:
            return first + 1, first + 2
        # The tied input is an operand if masked elements are zeroed, and else it fills them.
        return (first, first + 2) if opcode.target_flags & _ZEROING else (first + 2, first + 3)

    def _swap_by_opcode(self, instr: Instruction, name: str, last: int) -> Swap | None:
        named, has = self.target.opcode, self.target.has_feature
        if name in _TWINS:
            return Swap(named(_TWINS[name])) if has("sse2") or name.startswith("PF") else None
        if shift := re.match(r"SH([LR])D(\d+)(.*)", name):
            size, amount = int(shift[2]), instr.imm(last)
            other = named(f"SH{'R' if shift[1] == 'L' else 'L'}D{size}{shift[3]}")
            return Swap(other, {last: size - amount}) if 0 < amount < size else None
        if table := re.match(r"VPERM([IT])2(.*)", name):
            return Swap(named(f"VPERM{'T' if table[1] == 'I' else 'I'}2{table[2]}"))
        if move := re.fullmatch(r"(V?)MOVS([SD])rr", name):
            if has("sse4.1"):
                return Swap(named(f"{move[1]}BLENDP{move[2]}rri"), {3: 2 if move[2] == "D" else 14})
            return Swap(named("SHUFPDrri"), {3: 2}) if name == "MOVSDrr" else None
        if name == "SHUFPDrri":
            return Swap(named("MOVSDrr"), {3: None}) if instr.imm(3) == 2 else None
        return None if name.startswith(("VMOVS", "VUNPCK")) else Swap(instr.opcode)

    def _swap_of_three(self, instr: Instruction, low: int, high: int) -> Swap | None:
        opcode = instr.opcode
        family = self.target.opcode_details("fma3", opcode)
        is_masked = opcode.target_flags & _MASKED
        sources = (1, 3, 4) if is_masked else (1, 2, 3)
        fills_result = (is_masked and not opcode.target_flags & _ZEROING) or (
            family and family["flags"] & _KEEPS_UPPER_ELEMENTS
        )
        if low not in sources or high not in sources or (low == 1 and fills_result):
            return None
        order = [0, 1, 2]
        order[sources.index(low)], order[sources.index(high)] = map(sources.index, (high, low))
        if family:
            addend = order[_ADDEND_OF_FORM[family["forms"].index(opcode.name)]]
            return Swap(self.target.opcode(family["forms"][_ADDEND_OF_FORM.index(addend)]))
        last = len(opcode.operands) - 1
        return Swap(opcode, {last: _permuted_table(instr.imm(last), order)})


def _permuted_table(table: int, order: list[int]) -> int:
    """A truth table, whose first input is the highest bit of a row's number, on other inputs."""
    rows = [sum((row >> 2 - order[n] & 1) << 2 - n for n in range(3)) for row in range(8)]
    return sum((table >> old & 1) << new for new, old in enumerate(rows))
