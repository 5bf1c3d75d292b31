"""RISC-V's spills: scalar loads and stores, and whole-register vector ones."""

from __future__ import annotations

from mirkit.description import RegisterClass
from mirkit.hooks.spills import SpillOpcodes, Spills
from mirkit.ir import (
    FrameOperand,
    MachineFunction,
    MemoryOperand,
    Operand,
    RegOperand,
    StackObject,
    scalar,
    vector,
)

_SCALABLE = "scalable-vector"
_SCALARS = {
    "gprf16": SpillOpcodes("SH_INX", "LH_INX"),
    "gprf32": SpillOpcodes("SW_INX", "LW_INX"),
    "gprpair": SpillOpcodes("PseudoRV32ZdinxSD", "PseudoRV32ZdinxLD"),
    "fpr16": SpillOpcodes("FSH", "FLH"),
    "fpr32": SpillOpcodes("FSW", "FLW"),
    "fpr64": SpillOpcodes("FSD", "FLD"),
    "fpr128": SpillOpcodes("FSQ", "FLQ"),
}
_INTEGERS = {32: SpillOpcodes("SW", "LW"), 64: SpillOpcodes("SD", "LD")}
_PAIRS = SpillOpcodes("SD_RV32", "LD_RV32")
_VECTORS = {
    "vr": SpillOpcodes("VS1R_V", "VL1RE8_V", _SCALABLE),
    **{f"vrm{n}": SpillOpcodes(f"VS{n}R_V", f"VL{n}RE8_V", _SCALABLE) for n in (2, 4, 8)},
    **{
        f"vrn{n}m{size}": SpillOpcodes(
            f"PseudoVSPILL{n}_M{size}", f"PseudoVRELOAD{n}_M{size}", _SCALABLE
        )
        for size in (1, 2, 4)
        for n in range(2, 8 // size + 1)
    },
}
_WITH_OFFSET = {n for each in (*_SCALARS.values(), *_INTEGERS.values(), _PAIRS) for n in each[:2]}
_WITHOUT_OFFSET = {name for each in _VECTORS.values() for name in each[:2]}


class RISCVSpills(Spills):
    def opcodes(
        self, function: MachineFunction, reg: int, rc: RegisterClass, slot: StackObject
    ) -> SpillOpcodes | None:
        if self.is_within(rc, "gpr"):
            return _INTEGERS[rc.size]
        if self.is_within(rc, "gprpair") and self.target.register_class("gpr").size == 64:
            return None
        if self.is_within(rc, "gprpair") and self._may_access_pair(slot):
            return _PAIRS
        table = _SCALARS | _VECTORS
        return next((table[name] for name in table if self.is_within(rc, name)), None)

    def _may_access_pair(self, slot: StackObject) -> bool:
        has = self.target.has_feature
        needed = 1 if has("unaligned-scalar-mem") else 4 if has("zilsd-4byte-align") else 8
        return has("zilsd") and slot.alignment >= needed

    def is_spill_opcode(self, name: str) -> bool:
        return name in _WITH_OFFSET or name in _WITHOUT_OFFSET

    def operands(
        self, function: MachineFunction, opcode: str, value: RegOperand, slot: StackObject
    ) -> list[Operand | int]:
        offset = [0] if opcode in _WITH_OFFSET else []
        return [value, FrameOperand(slot), *offset]

    def memory_operand(self, slot: StackObject, is_store: bool) -> MemoryOperand:
        access = super().memory_operand(slot, is_store)
        if slot.stack_id == _SCALABLE:
            return access._replace(type=vector(1, scalar(8 * slot.size), scalable=True))
        return access
