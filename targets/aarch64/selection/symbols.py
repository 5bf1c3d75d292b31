"""The addresses of globals, blocks, jump tables and pooled constants, by code model."""

from __future__ import annotations

from functools import lru_cache
from typing import Final

from mirkit.errors import MirkitError
from mirkit.ir import (
    Instruction,
    MachineFunction,
    MemoryOperand,
    SymbolOperand,
    define,
    scalar,
    use,
)
from mirkit.ir.module import PoolConstant
from mirkit.ir.symbols import Global
from mirkit.select import Selector
from mirkit.syntax.names import unquote

from .building import make, put

_LOCAL: Final = frozenset({"dso_local", "internal", "private"})
_REPLACEABLE: Final = frozenset(
    {"weak", "weak_odr", "linkonce", "linkonce_odr", "common", "available_externally"}
)
_PAIRS: Final = {"G_GLOBAL_VALUE": "MOVaddr", "G_BLOCK_ADDR": "MOVaddrBA"}
_LOADS: Final = {16: "LDRH", 32: "LDRS", 64: "LDRD", 128: "LDRQ"}


def code_model(selector: Selector) -> str:
    return selector.context.option("code-model", "small")


def flagged(selector: Selector, symbol: SymbolOperand, *names: str) -> SymbolOperand:
    known = selector.target.direct_operand_flags | selector.target.bitmask_operand_flags
    bits = sum(known[f"aarch64-{name}"] for name in set(names))
    return SymbolOperand(symbol.kind, symbol.symbol, symbol.offset, bits)


def global_of(selector: Selector, symbol: SymbolOperand) -> Global | None:
    if symbol.kind != "global":
        return None
    return selector.function.module.globals.get(unquote(symbol.symbol[1:]))


def sure_alignment(found: Global) -> int:
    """The linker may take another definition, which need not have more than its type asks for."""
    if found.kind != "variable":
        return 4 if found.kind == "function" else 1
    try:
        given, of = found.alignment, found.type
    except MirkitError:
        return 1  # Its type is opaque.
    may_be_default = given in (of.preferred_alignment, 16 if of.size > 16 else 0)
    is_strong = not (found.is_declaration or found.keywords & _REPLACEABLE)
    return min(given, of.alignment) if may_be_default and not is_strong else given


def reference(selector: Selector, symbol: SymbolOperand) -> tuple[str, ...]:
    """The flags that say how a global is reached."""
    found, triple = global_of(selector, symbol), selector.target.triple_parts
    if found is None:
        return ()
    words, is_large = found.keywords, code_model(selector) == "large"
    if (is_large and triple.object_format == "macho") or "sanitize_memtag" in words:
        return ("got",)
    if not _is_local(selector, found):
        stub = ("dllimport",) if "dllimport" in words else ("coffstub",) * triple.is_windows
        return ("got", *stub)
    if "extern_weak" in words and not is_large:
        return ("got",)
    return ("nc", "tagged") if selector.has("tagged-globals") and found.kind != "function" else ()


def _is_local(selector: Selector, found: Global) -> bool:
    words, triple = found.keywords, selector.target.triple_parts
    if words & _LOCAL or (words & {"hidden", "protected"} and "extern_weak" not in words):
        return True
    if triple.object_format == "coff":
        is_mingw = triple.environment.startswith("gnu") or triple.system.startswith("mingw")
        may_be_imported = is_mingw and found.kind == "variable" and found.is_declaration
        return not (may_be_imported or words & {"dllimport", "extern_weak"})
    return triple.object_format == "macho" and not (found.is_declaration or words & _REPLACEABLE)


def address(selector: Selector, instr: Instruction) -> bool:
    result, symbol, name = instr.reg(0), instr.operands[1], instr.opcode.name
    if not isinstance(symbol, SymbolOperand):
        return False
    found = global_of(selector, symbol)
    if found is not None and "thread_local" in found.keywords:
        return False
    if name == "G_BLOCK_ADDR" and "ptrauth-indirect-gotos" in selector.function.ir.attributes:
        return False
    how, model = reference(selector, symbol), code_model(selector)
    if "got" in how:
        load = "LOADgotAUTH" if _signs_table(selector.function.module.ir_text) else "LOADgot"
        return put(selector, result, load, flagged(selector, symbol, *how))
    if model == "large" and name != "G_JUMP_TABLE" and not _is_position_independent(selector):
        value = make(selector, "gpr64", "MOVZXi", flagged(selector, symbol, "g0", "nc", *how), 0)
        for index in (1, 2):
            quarter = flagged(selector, symbol, f"g{index}", "nc", *how)
            value = make(selector, "gpr64", "MOVKXi", use(value), quarter, 16 * index)
        return put(
            selector, result, "MOVKXi", use(value), flagged(selector, symbol, "g3", *how), 48
        )
    if model == "tiny" and name == "G_GLOBAL_VALUE":
        return put(selector, result, "ADR", flagged(selector, symbol, *how))
    page = flagged(selector, symbol, "page", *how)
    rest = flagged(selector, symbol, "pageoff", "nc", *how)
    return put(selector, result, _PAIRS.get(name, "MOVaddrJT"), page, rest)


@lru_cache(maxsize=1)
def _signs_table(ir_text: str) -> bool:
    return '!"ptrauth-elf-got", i32 1' in ir_text


def _is_position_independent(selector: Selector) -> bool:
    triple = selector.target.triple_parts
    is_asked = selector.context.option("relocation-model", "") == "pic"
    return is_asked or triple.is_darwin or triple.is_windows


def _pool(function: MachineFunction) -> dict[bytes, int]:
    """The first entry that has each string of bytes."""
    entries = reversed(list(enumerate(each.data for each in function.constants)))
    return {data.contents: n for n, data in entries if not (data.relocations or data.undefined)}


def from_pool(selector: Selector, text: str, size: int) -> int:
    """A new register, loaded with the IR constant. Constants with the same bytes share an entry."""
    function = selector.function
    wanted = PoolConstant(text, size // 8, function.module)
    number = function.analysis(_pool).setdefault(wanted.data.contents, len(function.constants))
    if number == len(function.constants):
        function.constants.append(wanted)
    entry = SymbolOperand("const", f"%const.{number}")
    if code_model(selector) == "tiny" and size > 16:
        load = selector.emit(f"{_LOADS[size]}l", define(selector.new(f"fpr{size}")), entry)
    else:
        page = make(selector, "gpr64", "ADRP", flagged(selector, entry, "page"))
        place = use(page), flagged(selector, entry, "pageoff", "nc")
        load = selector.emit(f"{_LOADS[size]}ui", define(selector.new(f"fpr{size}")), *place)
    load.memory_operands = (
        MemoryOperand(True, type=scalar(size), base="constant-pool", base_alignment=size // 8),
    )
    selector.constrain_operands(load)
    return load.reg(0)
