"""The operations of the data shares whose operands are packed into `$m0` and an offset."""

from __future__ import annotations

from typing import Final

from mirkit.ir import Instruction, Operand, define, scalar, use
from mirkit.select import Selector

from . import buffer
from .lanes import intrinsic_name
from .pointers import GLOBAL, LOCAL, is_scalar, padded, split_sum, zero_extended

_SHADER_TYPES: Final = {"amdgpu_ps": 1, "amdgpu_vs": 2, "amdgpu_gs": 3}
_UNORDERED_SHADERS: Final = ("amdgpu_hs", "amdgpu_ls", "amdgpu_es")
_BUFFER: Final = 8
_DIRECT_WIDTHS: Final = {1: "UBYTE", 2: "USHORT", 4: "DWORD", 12: "DWORDX3", 16: "DWORDX4"}


def _set_m0(selector: Selector, reg: int) -> None:
    selector.emit("COPY", define(selector.physical("m0")), use(reg))


def ordered_count(selector: Selector, instr: Instruction) -> bool:
    index, releases, is_done = instr.imm(7), instr.imm(8) != 0, instr.imm(9) != 0
    words = index >> 24 & 15 if selector.has("gfx10-plus") else 1
    known_bits = 0xF00003F if selector.has("gfx10-plus") else 0x3F
    convention = selector.function.ir.calling_convention
    if index & ~known_bits or not 1 <= words <= 4 or (is_done and not releases):
        return False
    if convention in _UNORDERED_SHADERS or not selector.constrain(instr.reg(2), "sreg_32"):
        return False
    is_swap = intrinsic_name(instr).endswith("swap")
    control = releases | is_done << 1 | is_swap << 4 | (words - 1) << 6
    if not selector.has("gfx11-plus"):
        control |= _SHADER_TYPES.get(convention, 0) << 2
    _set_m0(selector, instr.reg(2))
    offset = (index & 0x3F) << 2 | control << 8
    return selector.replace("DS_ORDERED_COUNT", define(instr.reg(0)), use(instr.reg(3)), offset)


def _split_resource(selector: Selector, resource: int) -> tuple[int, int]:
    """A constant may be added before the read of the first lane, which then reads the base."""
    read = selector.source_definition(resource, "V_READFIRSTLANE_B32")
    if read is None or not selector.registers.has_one_use(read.reg(0)):
        return split_sum(selector, resource)
    base, offset = split_sum(selector, read.reg(1))
    if not base:
        return base, offset
    if read.reg(0) != resource or not selector.constrain(base, "vgpr_32"):
        return resource, 0
    read.reg_operand(1).set_reg(base)
    return resource, offset


def wave_sync(selector: Selector, instr: Instruction) -> bool:
    """The resource's number is the sum of the offset and of bits 16 to 21 of `$m0`."""
    opcode = intrinsic_name(instr).upper().replace(".", "_")
    *values, resource = (operand.reg for operand in instr.uses())
    is_missing = opcode.endswith("RELEASE_ALL") and not selector.has("gfx7-plus")
    if is_missing or not selector.has("gws") or not is_scalar(selector, resource):
        return False
    base, offset = _split_resource(selector, resource)
    if base:
        selector.constrain(base, "sreg_32")
        _set_m0(selector, selector.compute("sreg_32", "S_LSHL_B32", use(base), 16, dead=True))
    else:
        selector.emit("S_MOV_B32", define(selector.physical("m0")), 0)
    if selector.has("vgpr-align2"):
        values = [padded(selector, reg, "av_32", "av_64") for reg in values]
    return selector.replace(opcode, *map(use, values), offset)


# Loads straight into local memory, at the address in `$m0`


def _direct_width(selector: Selector, size: int) -> str | None:
    needs = "vmem-to-lds-load-insts" if size <= 4 else "gfx950-insts"
    return _DIRECT_WIDTHS.get(size) if selector.has(needs) else None


def _load_directly(selector: Selector, opcode: str, space: int, *operands: Operand | int) -> bool:
    """The one access of the generic call becomes a load from `space`, and a store of a word."""
    instr = selector.emit(opcode, *operands)
    for access in selector.root.memory_operands[:1]:
        size = scalar(8 * selector.root.imm(3))
        source = f"`ptr addrspace({space}) poison`"
        load = access._replace(is_store=False, type=size, base=source, address_space=space)
        store = access._replace(is_load=False, type=scalar(32), address_space=LOCAL)
        if space == GLOBAL:
            offset = selector.root.imm(4)
            load = load._replace(offset=offset)
            store = store._replace(offset=offset, base_alignment=4)
        instr.memory_operands = (load, store)
    return selector.constrain_operands(instr)


def global_to_local(selector: Selector, instr: Instruction) -> bool:
    pointer, width = instr.reg(1), _direct_width(selector, instr.imm(3))
    if width is None or selector.size(pointer) != 64:
        return False
    _set_m0(selector, instr.reg(2))
    address = _global_address(selector, pointer)
    opcode = f"GLOBAL_LOAD_LDS_{width}{'_SADDR' * (len(address) == 2)}"
    return _load_directly(selector, opcode, GLOBAL, *map(use, address), instr.imm(4), instr.imm(5))


def _global_address(selector: Selector, pointer: int) -> tuple[int, ...]:
    """A constant stays in the address, since the instruction's offset counts for both memories."""
    base = selector.source(pointer)
    if is_scalar(selector, base):
        return base, selector.compute("vgpr_32", "V_MOV_B32_e32", 0)
    if addition := selector.definition(base, "G_PTR_ADD"):
        start, index = selector.source(addition.reg(1)), zero_extended(selector, addition.reg(2))
        if index and is_scalar(selector, start):
            return start, index
    return (pointer,)


def buffer_to_local(selector: Selector, instr: Instruction) -> bool:
    width, last = _direct_width(selector, instr.imm(3)), len(instr.explicit_operands()) - 1
    if width is None:
        return False
    has_index, offset = intrinsic_name(instr).startswith("struct"), instr.reg(last - 3)
    has_offset, bits = selector.constant(offset) != 0, instr.imm(last)
    _set_m0(selector, instr.reg(2))
    vectors = buffer.vector_address(selector, [instr.reg(4)] * has_index + [offset] * has_offset)
    opcode = f"BUFFER_LOAD_{width}_LDS{buffer.MODES[has_index][has_offset]}"
    scalars = (use(instr.reg(1)), use(instr.reg(last - 2)), instr.imm(last - 1))
    cache = buffer.policy(selector, bits), buffer.swizzled(selector, bits)
    return _load_directly(selector, opcode, _BUFFER, *vectors, *scalars, *cache)
