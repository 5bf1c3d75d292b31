"""Loads of sizes that their unit lacks, scalar buffer loads that diverge, and the stack."""

from __future__ import annotations

from typing import Final

from mirkit.hooks.spills import Spills
from mirkit.ir import ImmOperand, IntrinsicOperand, MemoryOperand, scalar
from mirkit.legalize import Action, Step
from mirkit.legalize.builder import Input, memory_part
from mirkit.legalize.types import S32, divided, with_count

from ..info import AmdgpuInfo
from ..subtarget import generation, wave_size
from .scalar_unit import CONSTANT_SPACES, reaches_global_memory
from .site import Site, rewrites
from .uniform import loop_over

_WIDEST_VECTOR_LOAD: Final = 128
_BUFFER_RESOURCE: Final = 8
_INLINE_CONSTANT: Final = 64


@rewrites("LOAD SEXTLOAD ZEXTLOAD")
def _load(site: Site) -> str | None:
    instr = site.instr
    if not instr.memory_operands:
        return None
    value, access = site.type(instr.reg(0)), instr.memory_operands[0]
    if site.chosen[0] == "sgpr":
        if value.size == 96 and not site.has("scalar-dwordx3-loads"):
            return _three_words(site, access)
        is_small = value.size == 32 and not value.is_vector and (access.size or 4) < 4
        return _whole_word(site, access) if is_small and generation(site.target) < 12 else None
    is_global = access.address_space in (1, _BUFFER_RESOURCE, *CONSTANT_SPACES)
    if (
        value.size <= _WIDEST_VECTOR_LOAD
        or access.is_atomic
        or not (is_global or access.address_space > 9)
    ):
        return None
    part = divided(value, value.size // _WIDEST_VECTOR_LOAD)
    site.take(Step(Action.FEWER if value.is_vector else Action.NARROW, 0, part), instr)
    return "a vector load has at most 128 bits, so it is split"


def _whole_word(site: Site, access: MemoryOperand) -> str:
    instr, bits = site.instr, 8 * (access.size or 4)
    name, result = instr.opcode.name, site.parts(0)[0]
    word = site.load(result if name == "G_LOAD" else S32, instr.reg(1), memory_part(access, 0, S32))
    if name != "G_LOAD":
        (site.sext_inreg if name == "G_SEXTLOAD" else site.zext_inreg)(word, bits, result)
    site.remove()
    return "a scalar load takes a whole word"


def _three_words(site: Site, access: MemoryOperand) -> str:
    site.use_stand_ins()
    instr, value = site.instr, site.type(site.instr.reg(0))
    size = 64 if access.alignment < 16 else 128
    other = with_count(value, size // value.element.size) if value.is_vector else scalar(size)
    if size == 64:
        site.take(Step(Action.FEWER if value.is_vector else Action.NARROW, 0, other), instr)
        return "there is no scalar load of 96 bits, so it is split"
    wide = site.load(other, instr.reg(1), memory_part(access, 0, other))
    (site.trim_vector if value.is_vector else site.trunc)(instr.reg(0), wide)
    site.remove()
    return "there is no scalar load of 96 bits, so it is widened"


@rewrites("PREFETCH")
def _prefetch(site: Site) -> str | None:
    pointer, is_data = site.instr.reg_operand(0), site.instr.imm(3) != 0
    is_global = reaches_global_memory(pointer)
    by_vector_unit = site.has("vmem-pref-insts") and is_data and is_global
    is_reached = is_global or site.type(pointer.reg).address_space in CONSTANT_SPACES
    by_scalar_unit = site.has("safe-smem-prefetch") and is_reached and site.chosen[0] != "vgpr"
    if by_vector_unit or by_scalar_unit:
        return None
    site.remove()
    return "the processor has no such prefetch, so it is dropped"


# Buffers


@rewrites(
    """AMDGPU_S_BUFFER_LOAD AMDGPU_S_BUFFER_LOAD_UBYTE AMDGPU_S_BUFFER_LOAD_SBYTE
    AMDGPU_S_BUFFER_LOAD_USHORT AMDGPU_S_BUFFER_LOAD_SSHORT"""
)
def _scalar_buffer_load(site: Site) -> str | None:
    if site.chosen[0] == "sgpr":
        return None
    instr, result = site.instr, site.parts(0)[0]
    count = site.size(result) // _WIDEST_VECTOR_LOAD if site.size(result) in (256, 512) else 1
    part, descriptor = divided(site.type(result), count), instr.reg(1)
    # The immediate is aligned so that those of all the parts fit.
    vector, scalar_offset, immediate, known = _offsets(
        site, instr.reg(2), 16 * count if count > 1 else 1
    )
    access = MemoryOperand(True, base_alignment=4, is_dereferenceable=True, is_invariant=True)
    access = memory_part(access, known, scalar(site.size(part)))
    index, loads = site.constant(S32, 0), []
    for offset in range(0, 16 * count, 16):
        numbers = map(ImmOperand, (immediate + offset, 0, 0))
        inputs: list[Input] = [descriptor, index, vector, scalar_offset, *numbers]
        name = instr.opcode.name.replace("S_BUFFER", "BUFFER")
        loads.append(site.emit(name, [part if count > 1 else result], inputs))
        loads[-1].memory_operands = (access,)
        if offset:
            access = memory_part(access, known + offset, scalar(site.size(part)))
    site.remove()
    if site.chosen[1] != "sgpr":
        loop_over(site, [descriptor], loads[0], loads[-1])
    if count > 1:
        site.merge(result, [load.reg(0) for load in loads])
    return "an operand is not scalar, so it is a vector load"


def _offsets(site: Site, whole: int, alignment: int) -> tuple[int, int, int, int]:
    """An offset as a vector, a scalar and an immediate; and its value if it is constant, or 0."""

    def scalar_constant(value: int) -> int:
        return site.on("sgpr", site.constant(S32, value))

    value = site.literal(whole)
    if value is not None and (split := _split(site, value % (1 << 32), alignment)):
        return site.constant(S32, 0), scalar_constant(split[0]), split[1], sum(split)
    addition = site.source_definition(whole, "G_ADD")
    added = addition and site.literal(site.source(addition.reg(2)))
    if addition and added and added > 0 and (split := _split(site, added, alignment)):
        base = addition.reg(1)
        if site.bank(base) == "vgpr":
            return base, scalar_constant(split[0]), split[1], 0
        if not split[0]:
            return site.constant(S32, 0), base, split[1], 0
    if addition and (added or 0) >= 0:
        terms = {site.bank(reg): reg for reg in (site.source(each.reg) for each in addition.uses())}
        if set(terms) == {"vgpr", "sgpr"}:
            return terms["vgpr"], terms["sgpr"], 0, 0
    vector = whole if site.bank(whole) == "vgpr" else site.copy_to("vgpr", whole)
    return vector, scalar_constant(0), 0, 0


def _split(site: Site, offset: int, alignment: int) -> tuple[int, int] | None:
    """As a scalar and an immediate. None if the processor cannot have the scalar."""
    limit = 1 << (23 if generation(site.target) >= 12 else 12)
    largest = (limit - 1) // alignment * alignment
    if offset <= largest:
        return 0, offset
    if generation(site.target) <= 7 or site.has("restricted-soffset"):
        return None
    # A scalar just below a round number serves more of the neighbouring loads.
    immediate = largest if offset - largest <= _INLINE_CONSTANT else (offset + alignment) % limit
    return (offset - immediate) % (1 << 32), immediate


# The stack


@rewrites("DYN_STACKALLOC")
def _allocate(site: Site) -> str:
    """The stack grows upwards, and its pointer counts the bytes of a whole wave."""
    size, alignment = site.instr.reg(1), site.instr.imm(2)
    result, stack = site.parts(0)[0], site.function.target_info(AmdgpuInfo).stack_ptr_offset_reg
    if site.chosen[1] != "sgpr":
        largest = IntrinsicOperand("llvm.amdgcn.wave.reduce.umax")
        size = site.op("G_INTRINSIC_CONVERGENT", S32, largest, size, ImmOperand(0))
    threads = wave_size(site.target)
    scaled = site.shl(size, site.constant(S32, threads.bit_length() - 1))
    top = site.copy(site.type(result), stack)
    if alignment > site.target.hooks(Spills).stack_alignment():
        above, mask = site.ptr_add(top, site.constant(S32, alignment * threads - 1)), site.new(S32)
        site.op("G_PTRMASK", result, above, site.constant(mask, -alignment * threads))
    else:
        site.copy(result, top)
    site.copy(stack, site.ptr_add(result, scaled))
    site.remove()
    return "it moves the stack pointer"
