"""The buffer intrinsics, which become generic instructions with the operands of the hardware's.

A call has its data, a descriptor, an index if it is `struct`, two offsets, a format if it is typed,
and a cache policy. The instruction always has an index, and an immediate offset too.
"""

from __future__ import annotations

from typing import Final

from mirkit.analysis.generic_values import signed, unsigned
from mirkit.ir import ImmOperand, Instruction, LowLevelType, flags, scalar, vector
from mirkit.legalize.builder import Input
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import require
from mirkit.legalize.steps import memory_type
from mirkit.legalize.types import S8, S16, S32, S64, is_power_of_two, with_bits

from .accesses import define_resource_as_words, resource_as_words, rounded_up
from .building import callee, constant_memory, halves
from .processor import processor
from .shapes import V4S16, in_words, is_resource

_NARROW: Final = {8: "BYTE", 16: "SHORT"}


def _base_and_constant(e: Editor, offset: int) -> tuple[int, int]:
    """The base is 0 if there is none."""
    source = e.source_definition(offset)
    name = source.opcode.name if source else ""
    if source and name == "G_CONSTANT":
        return 0, e.literal(source.reg(0)) or 0
    if source and name == "G_ADD":
        # On gfx1250 the hardware's sum is wider, and so does not wrap.
        may_differ = (
            e.target.has_feature("gfx1250-insts") and not source.flags & flags.NO_UNSIGNED_WRAP
        )
        copy = e.definition(source.reg(2), "COPY")
        number = e.literal(copy.reg(1) if copy else source.reg(2))
        if number is not None and not may_differ:
            return source.reg(1), number
    if source and name == "G_PTRTOINT" and (total := e.definition(source.reg(1), "G_PTR_ADD")):
        number, cast = e.literal(total.reg(2)), e.definition(total.reg(1), "G_INTTOPTR")
        if number is not None:
            return (cast or total).reg(1), number
    return offset, 0


def _split_offset(e: Editor, offset: int) -> tuple[int, int]:
    """A register, and what fits in the immediate. The register must not become negative."""
    base, number = _base_and_constant(e, offset)
    if base and e.type(base).is_pointer:
        base = e.op("G_PTRTOINT", e.type(offset), base)
    limit = 1 << 23 if processor(e).generation >= 12 else 1 << 12
    immediate = number % limit if signed(number, 32) >= 0 else 0
    rest = unsigned(number - immediate, 32)
    if not base:
        return e.constant(S32, rest), immediate
    return e.add(base, e.constant(S32, rest)) if rest else base, immediate


class _Place:
    """The operands from the descriptor on."""

    def __init__(self, e: Editor, instr: Instruction) -> None:
        self._e, self._instr = e, instr
        self._has_index = callee(instr).startswith("struct")
        *_, descriptor, self._offset, self._scalar = (given := regs(instr))
        self._descriptor = resource_as_words(e, given[-4] if self._has_index else descriptor)
        self._index = descriptor if self._has_index else e.constant(S32, 0)
        self._immediate = 0

    def split_offset(self) -> None:
        self._offset, self._immediate = _split_offset(self._e, self._offset)

    def emit(self, name: str, results: list[int], data: list[int]) -> None:
        instr = self._instr
        settings = [each for each in instr.operands if isinstance(each, ImmOperand)]
        inputs: list[Input] = [*data, self._descriptor, self._index, self._offset, self._scalar]
        inputs += [ImmOperand(self._immediate), *settings, ImmOperand(-self._has_index)]
        self._e.emit(f"G_AMDGPU_{name}", results, inputs).memory_operands = instr.memory_operands


def _family(instr: Instruction) -> tuple[str, bool]:
    """The start of the opcode, and whether the hardware converts the data."""
    name = callee(instr)
    is_typed = "tbuffer" in name
    return "TBUFFER" if is_typed else "BUFFER", is_typed or name.endswith("format")


def halves_for_store(e: Editor, data: int) -> int:
    """A vector of 16-bit components, as the hardware takes it."""
    ty = e.type(data)
    if e.target.has_feature("unpacked-d16-vmem"):
        return e.merge(with_bits(ty, 32), [e.anyext(S32, each) for each in e.unmerge(S16, data)])
    return e.pad_vector(V4S16, data) if ty.count == 3 else data


def store(e: Editor, instr: Instruction) -> None:
    data, stored, (family, converts) = instr.reg(1), memory_type(instr), _family(instr)
    ty = e.type(data)
    is_half = converts and ty.element.size == 16
    if is_resource(ty):
        data = resource_as_words(e, data)
    elif processor(e).is_cast_for_memory(ty, stored):
        data = e.bitcast(in_words(ty), data)
    if e.type(data) in (S8, S16):
        data = e.anyext(S32, data)
    elif is_half and e.type(data).element is S16 and ty.count <= 4:
        data = halves_for_store(e, data)
    place = _Place(e, instr)
    place.split_offset()
    kind = "FORMAT" + "_D16" * is_half if converts else _NARROW.get(8 * ((stored.size + 7) // 8))
    place.emit(f"{family}_STORE" + (f"_{kind}" if kind else ""), [], [data])


def _define_in_words(e: Editor, instr: Instruction, stored: LowLevelType) -> None:
    """Give it a result of a type that selection knows."""
    ty = e.type(instr.reg(0))
    if is_resource(ty):
        define_resource_as_words(e, instr)
    elif processor(e).is_cast_for_memory(ty, stored):
        e.convert_result(instr, in_words(ty), "G_BITCAST")
    e.at(instr)


def load(e: Editor, instr: Instruction) -> None:
    stored, (family, converts), place = memory_type(instr), _family(instr), _Place(e, instr)
    _define_in_words(e, instr, stored)
    result, *status = (each.reg for each in instr.explicit_defs())
    ty = e.type(result)
    is_half = converts and ty.element.size == 16
    place.split_offset()
    require(not (status and (is_half or family == "TBUFFER")))
    kind = "_FORMAT" + "_D16" * is_half if converts else ""
    kind = kind or (f"_U{_NARROW[stored.size]}" if stored.size in _NARROW else "")
    name = f"{family}_LOAD{kind}" + "_TFE" * len(status)
    is_narrow = not ty.is_vector if is_half else ty.size < 32

    def loaded(as_type: LowLevelType) -> int:
        place.emit(name, [reg := e.new(as_type)], [])
        return reg

    if status:
        count = (ty.size + 31) // 32
        both = loaded(vector(count + 1, S32))
        words = [result] if ty.size == 32 else [e.new(S32) for _ in range(count)]
        e.unmerge_into(words + status, both)
        if is_narrow:
            e.trunc(result, words[0])
        elif count > 1 and ty.is_vector and ty.element is not S32:
            require(ty.size % 32 == 0)
            e.bitcast(result, e.merge(in_words(ty), words))
        elif count > 1:
            e.merge(result, words)
    elif is_narrow:
        e.trunc(result, loaded(S32))
    elif is_half and e.target.has_feature("unpacked-d16-vmem"):
        e.merge(result, [e.trunc(S16, each) for each in halves(e, loaded(with_bits(ty, 32)))])
    else:
        place.emit(name, [result], [])
    e.erase(instr)


def atomic(e: Editor, instr: Instruction) -> None:
    operation = callee(instr).partition(".atomic.")[2].upper().replace(".", "_")
    place, (result, *data) = _Place(e, instr), regs(instr)[: 3 if operation == "CMPSWAP" else 2]
    place.split_offset()
    place.emit(f"BUFFER_ATOMIC_{operation}", [result], data)


def scalar_load(e: Editor, instr: Instruction) -> bool:
    """The intrinsic reads no memory as far as the IR knows, so it has no memory operand yet."""
    size, cpu = e.size(instr.reg(0)), processor(e)
    word = e.new(S32) if size < 32 and cpu.generation >= 12 else 0
    _define_in_words(e, instr, scalar(size))
    ty = e.type(instr.reg(0))
    e.rename(instr, "G_AMDGPU_S_BUFFER_LOAD" + (f"_U{_NARROW[max(size, 8)]}" if word else ""))
    instr.remove_operand(1)
    access = constant_memory(scalar(size + -size % 8), e.natural_alignment(ty))
    instr.memory_operands = (*instr.memory_operands, access)
    if word:
        result = instr.reg(0)
        instr.reg_operand(0).set_reg(word)
        e.move_to(instr.block, instr.next)
        e.trunc(result, word)
    elif not is_power_of_two(size) and not (size == 96 and cpu.has("scalar-dwordx3-loads")):
        (e.pad_result if ty.is_vector else e.convert_result)(instr, rounded_up(ty))
    return True


def scalar_prefetch(e: Editor, instr: Instruction) -> None:
    e.rename(instr, "G_AMDGPU_S_BUFFER_PREFETCH")
    instr.remove_operand(0)
    e.set_input(instr, 0, resource_as_words(e, instr.reg(0)))


def make_resource(e: Editor, instr: Instruction) -> None:
    """A descriptor has 48 bits of address, the stride, the number of records, and flags."""
    result, address, stride, records, settings = regs(instr)
    e.move_to(instr.block, instr.next)
    stride = e.anyext(S32, stride)

    def shifted(x: int, by: int, name: str = "G_SHL") -> int:
        return e.like(name, x, e.constant(S32, by))

    if e.target.has_feature("45-bit-num-records-buffer-resource"):
        zero, base = e.constant(S32, 0), e.op("G_PTRTOINT", scalar(e.size(address)), address)
        low, high = (
            e.or_(e.resize("G_ANYEXT", S64, base), shifted(records, 57)),
            shifted(records, 7, "G_LSHR"),
        )
        stride, settings = (
            e.merge(S64, [zero, shifted(*x)]) for x in ((stride, 12), (settings, 28))
        )
        e.merge(result, [low, e.or_(e.or_(high, stride), settings)])
    else:
        records, (low, high) = e.resize("G_ANYEXT", S32, records), halves(e, address)
        e.merge(
            result, [low, e.or_(e.zext_inreg(high, 16), shifted(stride, 16)), records, settings]
        )
