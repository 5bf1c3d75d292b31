"""What is settled once a function is selected: special registers, and classes by processor."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final

from mirkit.ir import MachineFunction

# The registers that stand in for those of the stack, by their keys in `machineFunctionInfo:`.
_PLACEHOLDERS: Final = {
    "stackPtrOffsetReg": "sp_reg",
    "scratchRSrcReg": "private_rsrc_reg",
    "frameOffsetReg": "fp_reg",
}


def finish(function: MachineFunction, aliases: Mapping[str, str]) -> None:
    target, registers = function.target, function.registers
    for key, placeholder in _PLACEHOLDERS.items():
        chosen = str(function.info.get(key) or placeholder).removeprefix("$")
        if chosen != placeholder:
            registers.replace(target.register(placeholder), target.register(chosen))
    if target.has_feature("wavefrontsize32"):
        for operand in registers.operands(target.register("vcc")):
            if operand.is_implicit and not operand.instr.opcode.is_inline_asm:
                operand.set_reg(target.register("vcc_lo"))
    for reg in registers.virtuals():
        rc = registers[reg].reg_class
        if rc is not None and rc.name in aliases:
            registers.set_class(reg, target.register_class(aliases[rc.name]))
