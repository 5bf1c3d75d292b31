"""The image intrinsics, which keep their operands but get them packed as the hardware wants.

After its name, a call has

    [data] [dmask] [offset, bias, reference] [gradients] coordinates descriptor [sampler, unorm] ...

The address, from the offset to the coordinates, goes into words and then into as few registers as
the encoding needs. `$noreg` fills the places that this frees. The result shrinks to the components
that `dmask` asks for, and takes in the word of status.
"""

from __future__ import annotations

from itertools import pairwise
from typing import Final

from mirkit.ir import ImmOperand, Instruction, scalar, vector
from mirkit.legalize import Editor
from mirkit.legalize.failures import require
from mirkit.legalize.parts import groups
from mirkit.legalize.types import S16, S32, elements

from .buffers import halves_for_store
from .building import callee
from .processor import processor
from .shapes import V2S16, V4S16

_SLOPES: Final = {"1d": 1, "1darray": 1, "3d": 3}
"""The gradients in each of the two directions, where those are not 2."""


def address_registers(e: Editor, has_sampler: bool = False) -> int:
    """How many an instruction can name one by one."""
    cpu = processor(e)
    if not cpu.has("nsa-encoding") and cpu.generation < 12:
        return 0
    if cpu.generation == 10:
        return 13 if cpu.has("gfx10-3-insts") else 5
    return 4 if has_sampler and cpu.generation >= 12 else 5


def _scatter_threshold(e: Editor) -> int:
    """With fewer words than this, an address is kept in one tuple."""
    if processor(e).generation >= 12:
        return 0
    attribute = e.function.ir.attributes.get("amdgpu-nsa-threshold", "")
    return max(
        e.context.option("amdgpu-nsa-threshold", int(attribute) if attribute.isdecimal() else 2), 2
    )


class _Call:
    """`start`, `gradients`, `coordinates` and `end` are indices of operands."""

    def __init__(self, instr: Instruction) -> None:
        words = callee(instr).split(".")[1:]
        self.results = len(instr.explicit_defs())
        self.is_store, self.is_atomic = words[0] == "store", words[0] == "atomic"
        self.is_exchange, self.is_packed_atomic = "cmpswap" in words, "pk" in words
        self.has_sampler = words[0] in ("sample", "gather4", "getlod")
        self.gives_four = words[0] == "gather4" or (words[0] == "msaa" and "x" not in words)
        self.start = self.results + 2 + self.is_store + self.is_exchange
        self.gradients = self.start + sum(each in words for each in "obc")
        dimension = next(each for each in words if each[0].isdigit() or each == "cube")
        self.slopes = _SLOPES.get(dimension, 2) * ("d" in words or "cd" in words)
        self.coordinates = self.gradients + 2 * self.slopes
        self.end = len(instr.explicit_operands()) - (5 if self.has_sampler else 3)


def lower(e: Editor, instr: Instruction) -> bool | None:
    call, cpu = _Call(instr), processor(e)
    has_data = call.results or call.is_store
    ty = e.type(instr.reg(0 if call.results else 1)) if has_data else S32
    is_half = ty.element is S16 and not call.is_packed_atomic
    components = 0
    if not call.is_atomic:
        mask = instr.imm(call.start - 1)
        components = 4 if call.gives_four else mask.bit_count()
        if not components and call.results == 1:
            e.undef(instr.reg(0))
            return None
        if not mask and call.results == 2:
            components = 1
            instr.set_operand(call.start - 1, ImmOperand(1))
    kind = ("STORE" if call.is_store else "LOAD") + "_D16" * is_half if has_data else "LOAD_NORET"
    e.rename(instr, f"G_AMDGPU_INTRIN_IMAGE_{kind}")
    require(not (call.is_atomic and ty.is_vector and not call.is_packed_atomic))
    if call.is_exchange:
        e.set_input(instr, 2, e.merge(vector(2, ty), [instr.reg(2), instr.reg(3)]))
        e.set_input(instr, 3, 0)

    short_gradients, short_address = (
        e.size(instr.reg(at)) == 16 for at in (call.gradients, call.coordinates)
    )
    if cpu.has("g16"):
        short_gradients &= call.slopes > 0
    else:
        require(short_address == short_gradients)
    require(not short_address or cpu.has("a16") or cpu.has("r128-a16"))
    _pack_address(e, instr, call, short_address or short_gradients)
    instr.add_operand(ImmOperand(short_address | short_gradients << 1))
    if call.results:
        _unpack_result(e, instr, components, is_half)
    elif is_half and ty.is_vector:
        e.set_input(instr, 1, _data_for_store(e, instr.reg(1)))
    return True


def _pack_address(e: Editor, instr: Instruction, call: _Call, has_halves: bool) -> None:
    def given(start: int, end: int) -> list[int]:
        return [instr.reg(at) for at in range(start, end)]

    words = given(call.start, call.end)
    if has_halves:
        # Only values of one kind share a word.
        middle = call.gradients + call.slopes
        ends = [*range(call.start, call.gradients + 1), middle, call.coordinates, call.end]
        words = [word for pair in pairwise(ends) for word in _pairs(e, given(*pair))]
    most = address_registers(e, call.has_sampler)
    is_scattered = most and len(words) >= _scatter_threshold(e)
    if is_scattered and len(words) <= most:
        kept = len(words)
    else:
        kept = most - 1 if is_scattered and e.target.has_feature("partial-nsa-encoding") else 0
    if len(rest := words[kept:]) > 1:
        whole = vector(2 * len(rest), S16) if has_halves else vector(len(rest), S32)
        words[kept:] = [e.merge(whole, rest)]
    for at in range(call.start, call.end):
        e.set_input(instr, at, words.pop(0) if words else 0)


def _pairs(e: Editor, values: list[int]) -> list[int]:
    if values and e.size(values[0]) == 32:
        return [e.bitcast(V2S16, each) for each in values]
    return [
        e.merge(V2S16, pair if pair[1:] else [*pair, e.undef(S16)]) for pair in groups(values, 2)
    ]


def _data_for_store(e: Editor, data: int) -> int:
    has, count = e.target.has_feature, e.type(data).count
    if has("unpacked-d16-vmem") or not has("image-store-d16-bug"):
        return halves_for_store(e, data)
    # gfx810 reads a register for each component, though they are packed.
    whole = vector(count, S32)
    if count == 3:
        return e.bitcast(whole, e.pad_vector(vector(6, S16), data))
    return e.pad_vector(whole, e.bitcast(elements(count // 2, S32), data))


def _unpack_result(e: Editor, instr: Instruction, components: int, is_half: bool) -> None:
    result, *status = (each.reg for each in instr.explicit_defs())
    ty, is_unpacked = e.type(result), is_half and e.target.has_feature("unpacked-d16-vmem")
    count, size = max(ty.count, 1), 32 if is_unpacked else ty.element.size
    require(components <= count <= 4)
    words = ((components or count) * size + 31) // 32
    loaded = elements(32 * words // size, scalar(size))
    if not status and (loaded is ty or not ty.is_vector):
        return
    _, whole = e.swap_result(instr, vector(words + 1, S32) if status else loaded)
    if status:
        require(e.type(status[0]) is S32)
        instr.remove_operand(1)
        if ty is S32:
            e.unmerge_into([result, *status], whole)
            return
    parts = [whole]
    if status or words > 1:
        part = V2S16 if size == 16 and not status else S32
        parts = e.unmerge_into([*(e.new(part) for _ in range(words)), *status], whole)[:words]
    if is_half and not ty.is_vector:
        e.trunc(result, parts[0])
    elif ty is V2S16 and not is_unpacked:
        e.bitcast(result, parts[0])
    else:
        if is_unpacked:
            parts = [e.trunc(S16, each) for each in parts]
        elif is_half and status:
            parts = [e.bitcast(V2S16, each) for each in parts]
        _assemble(e, result, parts, 0 if status else whole)


def _assemble(e: Editor, result: int, parts: list[int], whole: int) -> None:
    """The components that were not loaded are undefined. `whole` may hold the parts already."""
    ty, part = e.type(result), e.type(parts[0])
    if ty.size % part.size == 0:
        missing = ty.size // part.size - len(parts)
        e.merge(result, parts + ([e.undef(part)] * missing if missing else []))
    elif len(parts) == 1:
        e.pad_vector(result, parts[0])
    else:
        e.trim_vector(result, whole or e.merge(V4S16, parts))
