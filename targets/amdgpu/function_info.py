"""`machineFunctionInfo:`: its keys, their checks, and the values that a file need not give."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Final

from mirkit.hooks.syntax import InfoError
from mirkit.ir import MachineFunction
from mirkit.syntax.header import forms
from mirkit.syntax.schema import Flow, Optional, Schema
from mirkit.target import Target

from .info import AmdgpuInfo, Argument, FloatMode
from .limits import ENTRY_POINTS, GRAPHICS_STAGES, FunctionLimits
from .subtarget import generation

# The class of each argument that the hardware or the caller provides, and its place in a call.
_ARGUMENTS: Final = {
    "privateSegmentBuffer": ("sgpr_128", "$sgpr0_sgpr1_sgpr2_sgpr3"),
    "dispatchPtr": ("sreg_64", "$sgpr4_sgpr5"),
    "queuePtr": ("sreg_64", "$sgpr6_sgpr7"),
    "kernargSegmentPtr": ("sreg_64", ""),
    "dispatchID": ("sreg_64", "$sgpr10_sgpr11"),
    "flatScratchInit": ("sreg_64", ""),
    "privateSegmentSize": ("sgpr_32", ""),
    "firstKernArgPreloadReg": ("sgpr_32", ""),
    "workGroupIDX": ("sgpr_32", "$sgpr12"),
    "workGroupIDY": ("sgpr_32", "$sgpr13"),
    "workGroupIDZ": ("sgpr_32", "$sgpr14"),
    "workGroupInfo": ("sgpr_32", ""),
    "LDSKernelId": ("sgpr_32", "$sgpr15"),
    "privateSegmentWaveByteOffset": ("sgpr_32", ""),
    "implicitArgPtr": ("sreg_64", "$sgpr8_sgpr9"),
    "implicitBufferPtr": ("sreg_64", ""),
    "workItemIDX": ("vgpr_32", "$vgpr31"),
    "workItemIDY": ("vgpr_32", "$vgpr31"),
    "workItemIDZ": ("vgpr_32", "$vgpr31"),
}
_WORK_ITEM_MASKS: Final = {f"workItemID{axis}": 0x3FF << 10 * n for n, axis in enumerate("XYZ")}
_PLACE: Final = Flow(reg=Optional(""), offset=Optional(0), mask=Optional(0))
_FRAME_REGISTERS: Final = {
    "scratchRSrcReg": ("sgpr_128", "$private_rsrc_reg"),
    "frameOffsetReg": ("sgpr_32", "$fp_reg"),
    "stackPtrOffsetReg": ("sgpr_32", "$sp_reg"),
}
_OTHER_REGISTERS: Final = ("vgprForAGPRCopy", "sgprForEXECCopy", "longBranchReservedReg")
_REGISTER_LISTS: Final = ("spillPhysVGPRs", "wwmReservedRegs")
_CHAINS: Final = ("amdgpu_cs_chain", "amdgpu_cs_chain_preserve")

SCHEMA: Final[Schema] = {
    "explicitKernArgSize": 0,
    "maxKernArgAlign": 1,
    "ldsSize": 0,
    "gdsSize": 0,
    "dynLDSAlign": 1,
    "isEntryFunction": False,
    "isChainFunction": False,
    "noSignedZerosFPMath": False,
    "memoryBound": False,
    "waveLimiter": False,
    "hasSpilledSGPRs": False,
    "hasSpilledVGPRs": False,
    "numWaveDispatchSGPRs": 0,
    "numWaveDispatchVGPRs": 0,
    **{key: default for key, (_, default) in _FRAME_REGISTERS.items()},
    "bytesInStackArgArea": 0,
    "returnsVoid": True,
    "argumentInfo": Optional(dict.fromkeys(_ARGUMENTS, Optional(_PLACE))),
    "psInputAddr": 0,
    "psInputEnable": 0,
    "maxMemoryClusterDWords": 8,
    "mode": {
        "ieee": True,
        "dx10-clamp": True,
        "fp32-input-denormals": True,
        "fp32-output-denormals": True,
        "fp64-fp16-input-denormals": True,
        "fp64-fp16-output-denormals": True,
    },
    "highBitsOf32BitAddress": 0,
    "occupancy": 0,
    **dict.fromkeys(_REGISTER_LISTS, Optional([""])),
    "scavengeFI": Optional(""),
    **dict.fromkeys(_OTHER_REGISTERS, ""),
    "hasInitWholeWave": False,
    "dynamicVGPRBlockSize": 0,
    "scratchReservedForDynamicVGPRs": 0,
    "numKernargPreloadSGPRs": 0,
    "isWholeWaveFunction": False,
}
KEYS: Final = forms.Keys(
    AmdgpuInfo,
    SCHEMA,
    {
        **dict.fromkeys(_FRAME_REGISTERS, forms.REGISTER),
        **dict.fromkeys(_OTHER_REGISTERS, forms.REGISTER_OR_EMPTY),
        **dict.fromkeys(_REGISTER_LISTS, forms.tuple_of(forms.REGISTER)),
        "argumentInfo": forms.mapping_of(
            forms.named_tuple(Argument, tuple(_PLACE), Flow, reg=forms.REGISTER)
        ),
        "mode": forms.named_tuple(FloatMode, tuple(SCHEMA["mode"]), dict),
        "scavengeFI": forms.FRAME_INDEX,
    },
)


def errors(function: MachineFunction) -> Iterator[InfoError]:
    info = function.target_info(AmdgpuInfo)
    alignments = {"maxKernArgAlign": info.max_kernarg_align, "dynLDSAlign": info.dyn_lds_align}
    for key, alignment in alignments.items():
        if alignment <= 0 or alignment & (alignment - 1):
            yield InfoError((key,), "must be a power of two")
    chosen = info.scratch_rsrc_reg, info.frame_offset_reg, info.stack_ptr_offset_reg
    for (key, (rc, placeholder)), reg in zip(_FRAME_REGISTERS.items(), chosen, strict=True):
        if reg != function.target.register(placeholder[1:]):
            yield from _class_errors(function, (key,), reg, rc)
    for key in filter(info.argument_info.__contains__, _ARGUMENTS):
        place, path = info.argument_info[key], ("argumentInfo", key)
        if place.reg is not None:
            yield from _class_errors(function, (*path, "reg"), place.reg, _ARGUMENTS[key][0])
        elif place.offset is None:
            yield InfoError(path, "missing required key 'reg' or 'offset'")


def _class_errors(
    function: MachineFunction, path: tuple[str, ...], reg: int, rc: str
) -> Iterator[InfoError]:
    if reg not in function.target.register_class(rc):
        name = function.registers.name(reg)
        yield InfoError(path, "incorrect register class for field", len(name))


def complete(function: MachineFunction) -> None:
    info, convention = function.target_info(AmdgpuInfo), function.ir.calling_convention
    limits = FunctionLimits(function)
    processor = limits.processor
    info.occupancy = info.occupancy or processor.occupancy_with_work_groups(
        limits.work_group_sizes, info.lds_size
    )
    info.is_chain_function = False  # llc takes it from the convention, and never prints it.
    info.is_whole_wave_function |= convention == "amdgpu_gfx_whole_wave"
    info.dynamic_vgpr_block_size = limits.dynamic_vgpr_block
    if processor.has_agprs and not processor.has_unified_file and not info.vgpr_for_agpr_copy:
        info.vgpr_for_agpr_copy = function.target.register(f"vgpr{limits.vector_registers - 1}")
    if processor.generation >= 12:
        is_shader = convention in (*GRAPHICS_STAGES, "amdgpu_cs", *_CHAINS)
        info.mode = info.mode._replace(ieee=not is_shader, dx10_clamp=True)
    given = {**_usual_arguments(function.target, convention), **info.argument_info}
    info.argument_info = {key: given[key] for key in _ARGUMENTS if key in given} | given


@cache
def _usual_arguments(target: Target, convention: str) -> Mapping[str, Argument]:
    if convention in ("amdgpu_hs", "amdgpu_gs") and generation(target) >= 9:
        is_passed = not target.has_feature("architected-flat-scratch")
        names = {"privateSegmentWaveByteOffset": "$sgpr5"} if is_passed else {}
    elif convention in _CHAINS:
        names = {"privateSegmentBuffer": "$sgpr48_sgpr49_sgpr50_sgpr51"}
    elif convention in (*ENTRY_POINTS, "amdgpu_gfx", "amdgpu_gfx_whole_wave"):
        names = {}
    else:
        names = {key: name for key, (_, name) in _ARGUMENTS.items() if name}
    return {
        key: Argument(target.register(name[1:]), mask=_WORK_ITEM_MASKS.get(key))
        for key, name in names.items()
    }
