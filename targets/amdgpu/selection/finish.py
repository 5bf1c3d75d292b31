"""What is settled once a function is selected: special registers, and classes by processor."""

from __future__ import annotations

from collections.abc import Mapping

from mirkit.ir import MachineFunction
from mirkit.target import Target

from ..info import AmdgpuInfo
from ..limits import KERNELS, FunctionLimits
from .conditions import processor_conditions


def finish(function: MachineFunction, aliases: Mapping[str, str]) -> None:
    target, registers = function.target, function.registers
    _choose_stack_registers(function)
    info = function.target_info(AmdgpuInfo)
    placeholders = {
        "sp_reg": info.stack_ptr_offset_reg,
        "private_rsrc_reg": info.scratch_rsrc_reg,
        "fp_reg": info.frame_offset_reg,
    }
    for name, chosen in placeholders.items():
        if chosen != target.register(name):
            registers.replace(target.register(name), chosen)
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
    target, info = function.target, function.target_info(AmdgpuInfo)
    conditions = processor_conditions(target)
    count, width = FunctionLimits(function).sgprs, 2 if conditions["wave64"] else 1
    info.sgpr_for_exec_copy = _highest_sgprs(target, count, width)
    if not info.is_entry_function:
        return
    if not conditions["flat-scratch"]:
        info.scratch_rsrc_reg = _given_descriptor(function) or _highest_sgprs(target, count, 4)
    taken = {target.register_name(reg) for reg, _ in function.registers.live_ins}
    free = (name for name in (f"sgpr{n}" for n in (32, *range(count))) if name not in taken)
    info.stack_ptr_offset_reg = target.register(next(free, "sp_reg"))
    frame = function.frame
    keeps_frame = function.ir.attributes.get("frame-pointer") == "all"
    if keeps_frame or frame.has_variable_sized_objects or frame.is_frame_address_taken:
        info.frame_offset_reg = target.register("sgpr33")


def _highest_sgprs(target: Target, count: int, width: int) -> int:
    end = count - count % width
    return target.register("_".join(f"sgpr{number}" for number in range(end - width, end)))


def _given_descriptor(function: MachineFunction) -> int | None:
    """The descriptor of private memory that the system passes, if the function has a stack."""
    system, frame = function.target.triple_parts.system, function.frame
    is_passed = system == "amdhsa" or (
        system == "mesa3d" and function.ir.calling_convention in KERNELS
    )
    if not (is_passed and (frame.objects or frame.fixed_objects or frame.has_calls)):
        return None
    place = function.target_info(AmdgpuInfo).argument_info.get("privateSegmentBuffer")
    return place.reg if place else None
