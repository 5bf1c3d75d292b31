"""What AMDGPU keeps about a function: LLVM's SIMachineFunctionInfo."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from mirkit.ir import FunctionInfo, StackObject
from mirkit.target import Target


class Argument(NamedTuple):
    """Where a value that the hardware or the caller provides is: in a register, or on the stack."""

    reg: int | None = None
    offset: int | None = None
    mask: int | None = None
    other: tuple[tuple[str, Any], ...] = ()


class FloatMode(NamedTuple):
    """Denormals that are not kept are flushed to zero."""

    ieee: bool = True
    dx10_clamp: bool = True
    fp32_input_denormals: bool = True
    fp32_output_denormals: bool = True
    fp64_fp16_input_denormals: bool = True
    fp64_fp16_output_denormals: bool = True
    other: tuple[tuple[str, Any], ...] = ()


class AmdgpuInfo(FunctionInfo):
    """`argument_info` is by LLVM's names, such as `kernargSegmentPtr`. No register is 0.

    Until they are chosen, the three registers of the frame are LLVM's placeholders.
    """

    explicit_kernarg_size = 0
    max_kernarg_align = 1
    lds_size = 0
    gds_size = 0
    dyn_lds_align = 1
    is_entry_function = False
    is_chain_function = False
    no_signed_zeros_fp_math = False
    memory_bound = False
    wave_limiter = False
    has_spilled_sgprs = False
    has_spilled_vgprs = False
    num_wave_dispatch_sgprs = 0
    num_wave_dispatch_vgprs = 0
    scratch_rsrc_reg = 0
    frame_offset_reg = 0
    stack_ptr_offset_reg = 0
    bytes_in_stack_arg_area = 0
    returns_void = True
    argument_info: Mapping[str, Argument] = {}
    ps_input_addr = 0
    ps_input_enable = 0
    max_memory_cluster_dwords = 8
    mode = FloatMode()
    high_bits_of_32_bit_address = 0
    occupancy = 0
    spill_phys_vgprs: tuple[int, ...] = ()
    wwm_reserved_regs: tuple[int, ...] = ()
    scavenge_fi: StackObject | None = None
    vgpr_for_agpr_copy = 0
    sgpr_for_exec_copy = 0
    long_branch_reserved_reg = 0
    has_init_whole_wave = False
    dynamic_vgpr_block_size = 0
    scratch_reserved_for_dynamic_vgprs = 0
    num_kernarg_preload_sgprs = 0
    is_whole_wave_function = False

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.scratch_rsrc_reg = target.register("private_rsrc_reg")
        self.frame_offset_reg = target.register("fp_reg")
        self.stack_ptr_offset_reg = target.register("sp_reg")
