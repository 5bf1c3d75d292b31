"""The values that the hardware or the caller provides: identities, and pointers to the dispatch."""

from __future__ import annotations

from typing import Final

from mirkit.description.registers import ALL_LANES
from mirkit.ir import ImmOperand, Instruction, LowLevelType, RegOperand, build
from mirkit.legalize import Editor
from mirkit.legalize.builder import WITHIN_OBJECT, Result
from mirkit.legalize.failures import Unable, require
from mirkit.legalize.types import S1, S32, S64, round_up

from ..info import Argument
from ..limits import GRAPHICS_STAGES, KERNELS, FunctionLimits
from .building import callee, constant_memory, immediates, in_class, info
from .metadata import attached_numbers
from .shapes import CONSTANT, P4

KERNEL_ARGUMENTS: Final = "kernargSegmentPtr"
_BY_INTRINSIC: Final = {
    "dispatch.ptr": "dispatchPtr",
    "queue.ptr": "queuePtr",
    "dispatch.id": "dispatchID",
    "implicit.buffer.ptr": "implicitBufferPtr",
    "implicitarg.ptr": "implicitArgPtr",
    "kernarg.segment.ptr": KERNEL_ARGUMENTS,
    "lds.kernel.id": "LDSKernelId",
}
PRELOADED: Final = " ".join(_BY_INTRINSIC)
_STATUS_2: Final = 28


def _live_in(e: Editor, physical: int, reg_class: str, ty: LowLevelType) -> int:
    """The virtual register that has its value on entry."""
    registers, entry = e.registers, e.function.blocks[0]
    reg = dict(registers.live_ins).get(physical, 0)
    if not reg:
        reg = in_class(e, e.new(ty), reg_class)
        registers.live_ins.append((physical, reg))
    if not registers[reg].defs:
        # A file has no type for a live-in that nothing reads, and llc goes on without one.
        if not e.context.is_llc_text:
            registers[reg].type = registers[reg].type or ty
        copy = build(e.target.opcode("COPY"), RegOperand(reg, 0, True), RegOperand(physical))
        copy.debug_location = e.location
        entry.insert(entry.first, copy)
        if physical not in dict(entry.live_ins):
            entry.live_ins.append((physical, ALL_LANES))
    return reg


def _read(e: Editor, result: int, place: Argument, reg_class: str, ty: LowLevelType = S32) -> int:
    if not place.reg:
        raise Unable
    value = _live_in(e, place.reg, reg_class, ty)
    if place.mask in (None, 0xFFFF_FFFF) or not place.mask:
        return e.copy(result, value)
    shift = (place.mask & -place.mask).bit_length() - 1
    if shift:
        (value,) = e.multi("G_LSHR", [S32], value, e.constant(S32, shift))
    return e.multi("G_AND", [result], value, e.constant(S32, place.mask >> shift))[0]


def read(e: Editor, result: int, name: str) -> int:
    """By its name in `argumentInfo`. A function that says it needs none gets no value."""
    place = info(e).argument_info.get(name)
    if place is None:
        return e.constant(result, 0) if name == KERNEL_ARGUMENTS else e.undef(result)
    if name.endswith("Ptr") or name == "dispatchID":
        return _read(e, result, place, "sgpr_64", P4 if name.endswith("Ptr") else S64)
    return _read(e, result, place, "vgpr_32" if name.startswith("workItem") else "sgpr_32")


def hidden_offset(e: Editor) -> int:
    """Where the hidden arguments follow the kernel's own."""
    system = e.target.triple_parts.system
    start = 0 if system in ("amdhsa", "amdpal", "mesa3d") else 36
    return start + round_up(info(e).explicit_kernarg_size, 8 if system == "amdhsa" else 4)


def field_address(e: Editor, result: Result, base: int, offset: int) -> int:
    return e.op("G_PTR_ADD", result, base, e.constant(S64, offset), flags=WITHIN_OBJECT)


def load_field(e: Editor, ty: LowLevelType, address: int, offset: int, is_hidden: bool) -> int:
    """One of the hidden arguments, or a field of the queue."""
    memory = constant_memory(ty, (64 | offset) & -(64 | offset), space=CONSTANT)
    return e.load(
        ty, address, memory._replace(base="constant-pool", offset=offset) if is_hidden else memory
    )


def preloaded(e: Editor, instr: Instruction) -> None:
    result, name = instr.reg(0), _BY_INTRINSIC[callee(instr)]
    is_entry = info(e).is_entry_function
    number = attached_numbers(e, f"@{e.function.name}", "llvm.amdgcn.lds.kernel.id")
    if number and name == "LDSKernelId":
        e.constant(result, number[0])
    elif name == KERNEL_ARGUMENTS and e.function.ir.calling_convention not in KERNELS:
        e.constant(result, 0)
    elif name == "implicitArgPtr" and is_entry:
        field_address(e, result, read(e, e.new(P4), KERNEL_ARGUMENTS), hidden_offset(e))
    else:
        read(e, result, name)


def dispatch_size(e: Editor, instr: Instruction) -> None:
    """R600's intrinsics, whose values come before the kernel's arguments."""
    *_, kind, axis = callee(instr).replace(".size", "").split(".")
    offset = 12 * ("ngroups", "global", "local").index(kind) + 4 * "xyz".index(axis)
    address = field_address(e, P4, read(e, e.new(P4), KERNEL_ARGUMENTS), offset)
    memory = constant_memory(S32, 4, "constant-pool", CONSTANT)._replace(offset=offset)
    e.load(instr.reg(0), address, memory)


def work_item_id(e: Editor, instr: Instruction) -> None:
    result, axis = instr.reg(0), callee(instr)[-1]
    sizes = attached_numbers(e, f"@{e.function.name}", "reqd_work_group_size")
    count = sizes["xyz".index(axis)] if sizes else FunctionLimits(e.function).work_group_sizes[1]
    name = f"workItemID{axis.upper()}"
    place = info(e).argument_info.get(name)
    if count == 1:
        e.constant(result, 0)
    elif place is None or place.mask not in (None, 0xFFFF_FFFF):
        read(e, result, name)
    else:
        e.op(
            "G_ASSERT_ZEXT", result, read(e, e.new(S32), name), ImmOperand((count - 1).bit_length())
        )


def _has_trap_temporaries(e: Editor) -> bool:
    """Whether the identities of groups are in the trap handler's registers."""
    convention = e.function.ir.calling_convention
    is_graphics = convention in (*GRAPHICS_STAGES, "amdgpu_cs_chain", "amdgpu_cs_chain_preserve")
    return e.target.has_feature("architected-sgprs") and not is_graphics


def _temporary(e: Editor, result: int, number: int, mask: int | None = None) -> int:
    if not _has_trap_temporaries(e):
        return e.undef(result)
    return _read(e, result, Argument(e.target.register(f"ttmp{number}"), mask=mask), "sreg_32")


def _outer_id(e: Editor, result: int, axis: str) -> int:
    """That of the cluster on a processor that has those, and otherwise of the work-group."""
    if not _has_trap_temporaries(e):
        return read(e, result, f"workGroupID{axis.upper()}")
    if axis == "x":
        return _temporary(e, result, 9)
    ir = e.function.ir
    # Where z is not asked for, the hardware leaves its half at zero.
    lacks_z = ir.calling_convention in (*KERNELS, "amdgpu_cs") and all(
        f"amdgpu-no-{kind}-id-z" in ir.attributes for kind in ("workgroup", "cluster")
    )
    return _temporary(e, result, 7, 0xFFFF_0000 if axis == "z" else None if lacks_z else 0xFFFF)


def _cluster_sizes(e: Editor) -> list[int] | None:
    """None if unknown. All are 0 without clusters, and 1024 if they vary."""
    text = e.function.ir.attributes.get("amdgpu-cluster-dims", "")
    words = text.split(",")
    return [*map(int, words)] if len(words) == 3 and all(map(str.isdecimal, words)) else None


def _in_cluster(e: Editor, result: int, axis: str, is_limit: bool) -> int:
    """A work-group's place in its cluster, or the greatest."""
    at, sizes = "xyz".index(axis), _cluster_sizes(e)
    if sizes and 0 < sizes[at] < 1024 and (is_limit or sizes[at] == 1) and _has_trap_temporaries(e):
        return e.constant(result, sizes[at] - 1)
    return _temporary(e, result, 6, 0xF << 4 * at + 12 * is_limit)


def _status_field(e: Editor, result: int, offset: int) -> int:
    field = _STATUS_2 | offset << 6 | 3 << 11
    return e.emit("S_GETREG_B32_const", [in_class(e, result, "sreg_32")], immediates(field)).reg(0)


def work_group_id(e: Editor, instr: Instruction) -> None:
    result, axis = instr.reg(0), callee(instr)[-1]
    if not e.target.has_feature("clusters"):
        _outer_id(e, result, axis)
        return
    outer, last, inner = (e.new(S32) for _ in range(3))
    _outer_id(e, outer, axis)
    _in_cluster(e, inner, axis, False)
    _in_cluster(e, last, axis, True)
    whole, sizes = e.add(inner, e.mul(outer, e.add(last, e.constant(S32, 1)))), _cluster_sizes(e)
    if sizes is not None:
        e.copy(result, whole if any(sizes) else outer)
    else:
        cluster = _status_field(e, e.new(S32), 6)
        e.select(e.icmp("eq", S1, cluster, e.constant(S32, 0)), outer, whole, result)


def cluster_id(e: Editor, instr: Instruction) -> None:
    require(e.target.has_feature("clusters"))
    result, name = instr.reg(0), callee(instr)
    if name.endswith("max.flat.id"):
        _temporary(e, result, 6, 0xF << 24)
    elif name.endswith("flat.id"):
        _status_field(e, result, 21)
    elif "workgroup" in name:
        _in_cluster(e, result, name[-1], "max" in name)
    else:
        _outer_id(e, result, name[-1])


def wave_id(e: Editor, instr: Instruction) -> None:
    require(e.target.has_feature("architected-sgprs"))
    fields = e.copy(S32, e.target.register("ttmp8"))
    e.op("G_UBFX", instr.reg(0), fields, e.constant(S32, 25), e.constant(S32, 5))
