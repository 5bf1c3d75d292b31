"""The bits that AMDGPU's own operations leave at zero."""

from __future__ import annotations

from typing import Final

from mirkit.ir import Instruction, IntrinsicOperand, MachineFunction

from ..subtarget import generation

_RESULT_BITS: Final = {"G_AMDGPU_BUFFER_LOAD_UBYTE": 8, "G_AMDGPU_BUFFER_LOAD_USHORT": 16}
_WORK_ITEM_IDS: Final = tuple(f"llvm.amdgcn.workitem.id.{axis}" for axis in "xyz")
_LARGEST_WORK_GROUP: Final = 1024


def known_zeros(instr: Instruction) -> int:
    name = instr.opcode.name
    if name in _RESULT_BITS:
        return -1 << _RESULT_BITS[name]
    if name == "G_FRAME_INDEX":
        return -1 << _frame_address_bits(instr.function)
    callee = instr.operands[1] if name == "G_INTRINSIC" and len(instr.operands) > 1 else None
    if isinstance(callee, IntrinsicOperand) and callee.name in _WORK_ITEM_IDS:
        return -_LARGEST_WORK_GROUP
    return 0


def _frame_address_bits(function: MachineFunction) -> int:
    """A wave's scratch memory has a limit, and each lane has an equal share of it."""
    target = function.target
    wave_bits = {12: 26, 11: 23}.get(generation(target), 23)
    return wave_bits - (5 if target.has_feature("wavefrontsize32") else 6)
