"""AArch64's spills: single registers, pairs, and tuples of Neon and SVE registers."""

from __future__ import annotations

from mirkit.description import RegisterClass
from mirkit.hooks.spills import SpillOpcodes, Spills
from mirkit.ir import (
    FrameOperand,
    Instruction,
    MachineFunction,
    Operand,
    RegOperand,
    StackObject,
    is_virtual,
)

_VECTOR = "scalable-vector"
_PREDICATE = "scalable-predicate-vector"
_COUNTS = {2: "Two", 3: "Three", 4: "Four"}
_HALVES = {"W": ("sube32", "subo32"), "X": ("sube64", "subo64")}
_STRIDED = "XI_STRIDED_CONTIGUOUS"
_OPCODES = {
    "gpr32all": SpillOpcodes("STRWui", "LDRWui", within="gpr32"),
    "gpr64all": SpillOpcodes("STRXui", "LDRXui", within="gpr64"),
    **{f"fpr{8 << n}": SpillOpcodes(f"STR{k}ui", f"LDR{k}ui") for n, k in enumerate("BHSDQ")},
    **{f"{k.lower()}seqpairsclass": SpillOpcodes(f"STP{k}i", f"LDP{k}i") for k in _HALVES},
    **{
        letter * n: SpillOpcodes(f"ST1{count}v{lanes}d", f"LD1{count}v{lanes}d")
        for letter, lanes in (("d", 1), ("q", 2))
        for n, count in _COUNTS.items()
    },
    "pprorpnr": SpillOpcodes("STR_PXI", "LDR_PXI", _PREDICATE),
    "ppr2": SpillOpcodes("STR_PPXI", "LDR_PPXI", _PREDICATE),
    "zpr": SpillOpcodes("STR_ZXI", "LDR_ZXI", _VECTOR),
    **{
        f"zpr{n}stridedorcontiguous": SpillOpcodes(
            f"STR_{'Z' * n}{_STRIDED}", f"LDR_{'Z' * n}{_STRIDED}", _VECTOR
        )
        for n in (2, 4)
    },
    **{f"zpr{n}": SpillOpcodes(f"STR_{'Z' * n}XI", f"LDR_{'Z' * n}XI", _VECTOR) for n in _COUNTS},
}
_NAMES = {name for each in _OPCODES.values() for name in each[:2]}


class AArch64Spills(Spills):
    def opcodes(
        self, function: MachineFunction, reg: int, rc: RegisterClass, slot: StackObject
    ) -> SpillOpcodes | None:
        return next((_OPCODES[name] for name in _OPCODES if self.is_within(rc, name)), None)

    def is_spill_opcode(self, name: str) -> bool:
        return name in _NAMES and name[2] == "R"

    def operands(
        self, function: MachineFunction, opcode: str, value: RegOperand, slot: StackObject
    ) -> list[Operand | int]:
        if opcode[2] == "1":
            return [value, FrameOperand(slot)]
        if opcode[2] == "P":
            return [
                *(self._half(value, name) for name in _HALVES[opcode[3]]),
                FrameOperand(slot),
                0,
            ]
        return [value, FrameOperand(slot), 0]

    def finish(self, instr: Instruction, slot: StackObject) -> None:
        reg = instr.reg(0)
        if instr.opcode.name == "LDR_PXI" and reg in self.target.register_class("pnr"):
            instr.add_operand(RegOperand(reg, is_def=True, is_implicit=True))

    def _half(self, pair: RegOperand, name: str) -> RegOperand:
        half, index = pair.copy(), self.target.subreg_index(name)
        if is_virtual(pair.reg):
            half.subreg, half.is_undef = index, pair.is_def
        else:
            half.reg = self.target.subreg(pair.reg, index)
        return half
