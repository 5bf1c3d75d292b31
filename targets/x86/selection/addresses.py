"""An address is five operands: a base, a scale, an index, a displacement and a segment."""

from __future__ import annotations

from typing import Final

from mirkit.ir import NO_REGISTER, Instruction, MemoryOperand, Operand, SymbolOperand, define, use
from mirkit.ir.symbols import Global
from mirkit.select import Selector, signed

from ..subtarget import is_64_bit

Address = tuple[Operand, int, Operand, Operand | int, Operand]

_FIRST_SEGMENT_SPACE: Final = 256
_LOCAL: Final = frozenset({"internal", "private", "dso_local"})
_UNEXPORTED: Final = frozenset({"hidden", "protected"})
_REPLACEABLE: Final = frozenset(
    {"weak", "weak_odr", "linkonce", "linkonce_odr", "common", "available_externally"}
)


def of(selector: Selector, pointer: int) -> Address | None:
    """With the pointer's definition folded in, if an address can say it."""
    kind = selector.type(pointer)
    if kind is None or not kind.is_pointer or kind.address_space >= _FIRST_SEGMENT_SPACE:
        return None
    source = selector.definition(pointer)
    name = source.opcode.name if source else ""
    if source and name == "G_FRAME_INDEX":
        return at(source.operands[1])
    if source and name == "G_PTR_ADD" and selector.definition(source.reg(2), "G_CONSTANT"):
        offset = selector.constant(source.reg(2))
        if offset is not None and signed(offset, 32) == offset:
            return at(use(source.reg(1)), offset)
    if source and name == "G_CONSTANT_POOL":
        return in_pool(selector, source.operands[1]) or at(use(pointer))
    return direct(selector, pointer) or at(use(pointer))


def at(base: Operand, displacement: Operand | int = 0) -> Address:
    return base, 1, use(NO_REGISTER), displacement, use(NO_REGISTER)


def in_pool(selector: Selector, constant: Operand) -> Address | None:
    if is_64_bit(selector.target):
        is_near = code_model(selector) != "large"
        return at(use(selector.physical("rip")), constant.copy()) if is_near else None
    return None if is_position_independent(selector) else at(use(NO_REGISTER), constant.copy())


def code_model(selector: Selector) -> str:
    return selector.context.option("code-model", "small")


def is_position_independent(selector: Selector) -> bool:
    triple, asked = selector.target.triple_parts, selector.context.option("relocation-model", "")
    is_default = triple.is_darwin or (triple.is_windows and not asked)
    return asked == "pic" or (is_default and is_64_bit(selector.target))


def from_cell(selector: Selector, instr: Instruction) -> bool:
    """A global's address is loaded from a cell that the linker fills."""
    result, symbol = instr.reg(0), instr.operands[1]
    address = _of_global(selector, symbol) if isinstance(symbol, SymbolOperand) else None
    if address is None or not isinstance(cell := address[3], SymbolOperand) or cell.offset:
        return False
    size = selector.size(result)
    load = selector.emit(f"MOV{size}rm", define(result), *address)
    access = MemoryOperand(True, type=selector.type(result), base="got", base_alignment=size // 8)
    load.memory_operands = (access,)
    return selector.constrain_operands(load)


def direct(selector: Selector, pointer: int) -> Address | None:
    """The address of a global that needs no cell."""
    source = selector.definition(pointer, "G_GLOBAL_VALUE")
    symbol = source and source.operands[1]
    address = _of_global(selector, symbol) if isinstance(symbol, SymbolOperand) else None
    return None if address is None or _is_cell(address[3]) else address


def _is_cell(displacement: Operand | int) -> bool:
    return isinstance(displacement, SymbolOperand) and displacement.target_flags != 0


def _of_global(selector: Selector, symbol: SymbolOperand) -> Address | None:
    """The address of the global or of its cell. None if that would take a PIC base."""
    declared = selector.function.module.globals.get(symbol.symbol[1:].strip('"'))
    if declared is None or "thread_local" in declared.keywords or code_model(selector) != "small":
        return None
    is_wide, is_relative = is_64_bit(selector.target), is_position_independent(selector)
    if is_relative and not is_wide and selector.target.triple_parts.object_format != "coff":
        return None
    cell = _kind_of_cell(selector, declared)
    flags = selector.target.direct_operand_flags[cell] if cell else 0
    base = selector.physical("rip") if is_wide and (is_relative or cell) else NO_REGISTER
    return at(use(base), SymbolOperand(symbol.kind, symbol.symbol, symbol.offset, flags))


def _kind_of_cell(selector: Selector, declared: Global) -> str:
    """Nothing for a global that is sure to be in the same executable or library."""
    triple, words = selector.target.triple_parts, declared.keywords
    if words & _LOCAL or (words & _UNEXPORTED and "extern_weak" not in words):
        return ""
    if triple.object_format == "coff":
        is_data = declared.is_declaration and declared.kind == "variable"
        is_stubbed = "extern_weak" in words or (is_data and triple.environment in ("gnu", "cygnus"))
        return "x86-dllimport" if "dllimport" in words else "x86-coffstub" * is_stubbed
    is_macho = triple.object_format == "macho"
    if is_macho and not (declared.is_declaration or words & _REPLACEABLE):
        return ""
    if is_64_bit(selector.target):
        return "x86-gotpcrel"
    is_static = selector.context.option("relocation-model", "") == "static"
    return "x86-darwin-nonlazy" * (is_macho and not is_static)
