"""The addressing modes of loads and stores."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from mirkit.ir import Instruction, Operand, SymbolOperand, flags, use
from mirkit.select import Selector

from . import symbols
from .building import literal
from .copies import in_class
from .operands import Operands, extension, is_worth_folding


class Address(NamedTuple):
    """`form` is how the opcode ends: roW, roX, ui, or i if the offset is not scaled."""

    form: str
    operands: Callable[[], Operands]


def best(selector: Selector, pointer: int, size: int, may_index: bool = True) -> Address:
    """For an access of `size` bytes."""
    addition = selector.source_definition(pointer, "G_PTR_ADD")
    if may_index and addition is not None:
        found = _word_index(selector, addition, size) or _index(selector, pointer, addition, size)
        if found:
            return found
    return _scaled(selector, pointer, size) or unscaled(selector, pointer) or plain(pointer)


def plain(pointer: int) -> Address:
    return Address("ui", lambda: (use(pointer), 0))


def _base_and_offset(selector: Selector, pointer: int) -> tuple[int, int] | None:
    addition = selector.definition(pointer, "G_PTR_ADD")
    offset = literal(selector, addition.reg(2)) if addition else None
    return None if addition is None or offset is None else (addition.reg(1), offset)


def _fits_scaled(offset: int, size: int) -> bool:
    return offset % size == 0 and 0 <= offset < size << 12


def _scaled(selector: Selector, pointer: int, size: int) -> Address | None:
    if low := _in_page(selector, pointer, size):
        return Address("ui", lambda: low)
    found = _base_and_offset(selector, pointer)
    base, offset = found or (pointer, 0)
    slot = selector.definition(base, "G_FRAME_INDEX")
    if not (found or slot) or not _fits_scaled(offset, size):
        return None
    return Address("ui", lambda: (slot.operands[1] if slot else use(base), offset // size))


def unscaled(selector: Selector, pointer: int) -> Address | None:
    found = _base_and_offset(selector, pointer)
    if found is None or not -256 <= found[1] < 256:
        return None
    return Address("i", lambda: (use(found[0]), found[1]))


def _in_page(selector: Selector, pointer: int, size: int) -> tuple[Operand, Operand] | None:
    """The low bits of a global's address serve as the offset if they are a multiple of `size`."""
    low = selector.definition(pointer, "G_ADD_LOW")
    page = selector.definition(low.reg(1), "ADRP") if low else None
    symbol = page.operands[1] if page else None
    if page is None or not isinstance(symbol, SymbolOperand) or symbol.offset % size:
        return None
    found = symbols.global_of(selector, symbol)
    if found is None or "thread_local" in found.keywords or symbols.code_model(selector) != "small":
        return None
    if symbols.sure_alignment(found) < size:
        return None
    how = symbols.reference(selector, symbol)
    return use(page.reg(0)), symbols.flagged(selector, symbol, "pageoff", "nc", *how)


def _is_one_addition(offset: int) -> bool:
    """Whether an ADD takes it, and no single move does as well."""
    return offset < 1 << 12 or (offset & ~0xFFF000 == 0 and offset >> 16 > 0 < offset & 0xF000)


def _index(selector: Selector, pointer: int, addition: Instruction, size: int) -> Address | None:
    base, index = addition.reg(1), addition.reg(2)
    offset = selector.constant(index)
    if offset is not None and (_fits_scaled(offset, size) or _is_one_addition(abs(offset))):
        return None
    if is_worth_folding(selector, addition, size):
        element = _element_number(selector, selector.source_definition(index), size)
        if element is not None:
            return Address("roX", lambda: (use(base), use(element), 0, 1))
    if addition.reg(0) == pointer and selector.registers.has_one_use(pointer):
        return Address("roX", lambda: (use(base), use(index), 0, 0))
    return None


def _element_number(selector: Selector, scaling: Instruction | None, size: int) -> int | None:
    """The register that `scaling` multiplies by `size`."""
    if scaling is None or size == 1 or scaling.opcode.name not in ("G_SHL", "G_MUL"):
        return None
    value, factor = scaling.reg(1), selector.constant(scaling.reg(2))
    if scaling.opcode.name == "G_MUL" and factor is None:
        value, factor = scaling.reg(2), selector.constant(value)
    wanted = size if scaling.opcode.name == "G_MUL" else size.bit_length() - 1
    return value if factor == wanted and is_worth_folding(selector, scaling, size) else None


def _word_index(selector: Selector, addition: Instruction, size: int) -> Address | None:
    index = selector.source_definition(addition.reg(2))
    if index is None or not is_worth_folding(selector, addition, size):
        return None

    def address(word: int, is_signed: bool, is_scaled: bool) -> Address:
        base, how = addition.reg(1), (int(is_signed), int(is_scaled))
        return Address(
            "roW", lambda: (use(base), use(in_class(selector, word, "gpr32", addition)), *how)
        )

    scaling = selector.definition(index.reg(1)) if index.opcode.name == "G_ZEXT" else index
    element = _element_number(selector, scaling, size)
    if element is not None and scaling is index:
        extend = selector.source_definition(element)
        if extend and (kept := extension(selector, extend)) and kept[0] == 32:
            return address(extend.reg(1), kept[1], True)
    elif element is not None and scaling is not None and _cannot_wrap(selector, scaling, element):
        return address(element, False, True)
    kept = extension(selector, index)
    if kept and kept[0] == 32 and is_worth_folding(selector, index, size):
        return address(index.reg(1), kept[1], False)
    return None


def _cannot_wrap(selector: Selector, scaling: Instruction, element: int) -> bool:
    """The address scales in 64 bits, and would keep what a 32-bit product loses."""
    highest = 0xF << 28
    is_small = selector.known_bits(element).zeros & highest == highest
    return selector.size(element) == 32 and bool(
        is_small or scaling.flags & flags.BY_KEYWORD["nuw"]
    )
