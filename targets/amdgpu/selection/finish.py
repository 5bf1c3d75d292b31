"""What is settled once a function is selected: special registers, and classes by processor."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final

from mirkit.ir import MachineFunction

from ..limits import KERNELS, FunctionLimits
from .conditions import processor_conditions

# The registers that stand in for those of the stack, by their keys in `machineFunctionInfo:`.
_PLACEHOLDERS: Final = {
    "stackPtrOffsetReg": "sp_reg",
    "scratchRSrcReg": "private_rsrc_reg",
    "frameOffsetReg": "fp_reg",
}


def finish(function: MachineFunction, aliases: Mapping[str, str]) -> None:
    target, registers = function.target, function.registers
    _choose_stack_registers(function)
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


def _choose_stack_registers(function: MachineFunction) -> None:
    """A function that is called gets them by convention. An entry point has to pick its own."""
    info, conditions = function.info, processor_conditions(function.target)
    count, width = FunctionLimits(function).sgprs, 2 if conditions["wave64"] else 1
    info["sgprForEXECCopy"] = _highest_sgprs(count, width)
    if not info.get("isEntryFunction"):
        return
    if not conditions["flat-scratch"]:
        info["scratchRSrcReg"] = _given_descriptor(function) or _highest_sgprs(count, 4)
    taken = {function.target.register_name(reg) for reg, _ in function.registers.live_ins}
    free = (name for name in (f"sgpr{n}" for n in (32, *range(count))) if name not in taken)
    info["stackPtrOffsetReg"] = f"${next(free, 'sp_reg')}"
    frame = function.frame
    keeps_frame = function.ir.attributes.get("frame-pointer") == "all"
    if keeps_frame or frame.has_variable_sized_objects or frame.info.get("isFrameAddressTaken"):
        info["frameOffsetReg"] = "$sgpr33"


def _highest_sgprs(count: int, width: int) -> str:
    end = count - count % width
    return "$" + "_".join(f"sgpr{number}" for number in range(end - width, end))


def _given_descriptor(function: MachineFunction) -> str:
    """The descriptor of private memory that the system passes, if the function has a stack."""
    system, frame = function.target.triple_parts.system, function.frame
    is_passed = system == "amdhsa" or (
        system == "mesa3d" and function.ir.calling_convention in KERNELS
    )
    if not (is_passed and (frame.objects or frame.fixed_objects or frame.info.get("hasCalls"))):
        return ""
    place = function.info.get("argumentInfo", {}).get("privateSegmentBuffer", {})
    return str(place.get("reg", ""))
