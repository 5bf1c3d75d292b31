"""`machineFunctionInfo:`: its keys, their checks, and the values that a file need not give."""

from collections.abc import Iterator
from typing import Final

from mirkit.hooks.syntax import InfoError
from mirkit.ir import MachineFunction
from mirkit.syntax.schema import Flow, Optional, Schema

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


def errors(function: MachineFunction) -> Iterator[InfoError]:
    info = function.info
    for key in ("maxKernArgAlign", "dynLDSAlign"):
        if info[key] <= 0 or info[key] & (info[key] - 1):
            yield InfoError((key,), "must be a power of two")
    if "scavengeFI" in info:
        yield from _frame_index_errors(function, info["scavengeFI"])
    for key, (rc, default) in _FRAME_REGISTERS.items():
        yield from _register_errors(function, (key,), info[key], "" if info[key] == default else rc)
    for key in filter(info.get, _OTHER_REGISTERS):
        yield from _register_errors(function, (key,), info[key])
    for key in _REGISTER_LISTS:
        for index, name in enumerate(info.get(key, ())):
            yield from _register_errors(function, (key, index), name)
    for key, (rc, _) in _ARGUMENTS.items():
        place, path = info.get("argumentInfo", {}).get(key), ("argumentInfo", key)
        if place is not None and "reg" in place:
            yield from _register_errors(function, (*path, "reg"), place["reg"], rc)
        elif place is not None and "offset" not in place:
            yield InfoError(path, "missing required key 'reg' or 'offset'")


def _register_errors(
    function: MachineFunction, path: tuple[str | int, ...], name: str, rc: str = ""
) -> Iterator[InfoError]:
    reg = 0 if name == "$noreg" else function.target.find_register(name[1:])
    if not name.startswith("$"):
        yield InfoError(path, "expected a named register", 0)
    elif reg is None:
        yield InfoError(path, f"unknown register name '{name[1:]}'", 0)
    elif rc and reg not in function.target.register_class(rc):
        yield InfoError(path, "incorrect register class for field", len(name))


def _frame_index_errors(function: MachineFunction, name: str) -> Iterator[InfoError]:
    kind, _, rest = name.partition(".")
    number, frame = rest.partition(".")[0], function.frame
    objects = frame.objects if kind == "%stack" else frame.fixed_objects
    if kind not in ("%stack", "%fixed-stack"):
        problem = "Invalid frame index, needs to start with %stack. or %fixed-stack."
    elif not number.isdecimal():
        problem = "Invalid frame index, not a valid number"
    elif len(number) > 9 or int(number) >= len(objects):
        problem = f"invalid {'' if kind == '%stack' else 'fixed '}frame index {number}"
        yield InfoError(("scavengeFI",), problem, 1)
        return
    else:
        return
    yield InfoError(("scavengeFI",), problem)


def complete(function: MachineFunction) -> None:
    info, convention = function.info, function.ir.calling_convention
    limits = FunctionLimits(function)
    processor = limits.processor
    info["occupancy"] = info["occupancy"] or processor.occupancy_with_work_groups(
        limits.work_group_sizes, info["ldsSize"]
    )
    info["isChainFunction"] = False  # llc takes it from the convention, and never prints it.
    info["isWholeWaveFunction"] |= convention == "amdgpu_gfx_whole_wave"
    info["dynamicVGPRBlockSize"] = limits.dynamic_vgpr_block
    info.update((key, "") for key in _OTHER_REGISTERS if info[key] == "$noreg")
    if processor.has_agprs and not processor.has_unified_file and not info["vgprForAGPRCopy"]:
        info["vgprForAGPRCopy"] = f"$vgpr{limits.vector_registers - 1}"
    if processor.generation >= 12:
        is_shader = convention in (*GRAPHICS_STAGES, "amdgpu_cs", *_CHAINS)
        info["mode"] |= {"ieee": not is_shader, "dx10-clamp": True}
    given = _usual_arguments(function) | info.get("argumentInfo", {})
    info["argumentInfo"] = {key: given[key] for key in _ARGUMENTS if key in given} | given
    for key in ("argumentInfo", *_REGISTER_LISTS):
        if not info.get(key):
            info.pop(key, None)


def _usual_arguments(function: MachineFunction) -> dict[str, Flow]:
    convention, target = function.ir.calling_convention, function.target
    if convention in ("amdgpu_hs", "amdgpu_gs") and generation(target) >= 9:
        is_passed = not target.has_feature("architected-flat-scratch")
        return {"privateSegmentWaveByteOffset": Flow(reg="$sgpr5")} if is_passed else {}
    if convention in _CHAINS:
        return {"privateSegmentBuffer": Flow(reg="$sgpr48_sgpr49_sgpr50_sgpr51")}
    if convention in (*ENTRY_POINTS, "amdgpu_gfx", "amdgpu_gfx_whole_wave"):
        return {}
    usual = {key: Flow(reg=name) for key, (_, name) in _ARGUMENTS.items() if name}
    for key, mask in _WORK_ITEM_MASKS.items():
        usual[key]["mask"] = mask
    return usual
