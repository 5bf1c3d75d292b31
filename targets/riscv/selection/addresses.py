"""The addresses of globals, jump tables and pooled constants, by code and relocation model."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Final

from mirkit.ir import Instruction, MemoryOperand, SymbolOperand, define, use
from mirkit.select import Selector

_LOCAL: Final = frozenset({"dso_local", "internal", "private", "hidden", "protected"})
_NAME: Final = r'@(?:[-\w.$]+|"[^"\n]*")'
_VARIABLE: Final = re.compile(rf"^\s*({_NAME})\s*=(.*?)\b(?:global|constant|alias|ifunc)\b", re.M)
_FUNCTION: Final = re.compile(rf"^\s*(?:define|declare)\b([^@]*)({_NAME})", re.M)


def address(selector: Selector, instr: Instruction) -> bool:
    symbol = instr.operands[1]
    if not isinstance(symbol, SymbolOperand):
        return False
    words = _declarations(selector.function.module.ir_text).get(symbol.symbol, frozenset())
    if "thread_local" in words:
        return False
    if selector.has("tagged-globals"):
        return _from_offset_table(selector, symbol)
    if selector.context.option("relocation-model", "") == "pic":
        is_local = symbol.kind != "global" or not words.isdisjoint(_LOCAL)
        is_near = is_local and "extern_weak" not in words
    else:
        model = selector.context.option("code-model", "small")
        if model != "medium":
            return model == "small" and _absolute(selector, symbol)
        is_near = "extern_weak" not in words
    if is_near:
        return selector.replace("PseudoLLA", define(instr.reg(0)), symbol)
    return _from_offset_table(selector, symbol)


@lru_cache(maxsize=1)
def _declarations(ir_text: str) -> dict[str, frozenset[str]]:
    """The words, such as the linkage, that each global is declared with."""
    heads = dict(_VARIABLE.findall(ir_text))
    heads.update((name, head) for head, name in _FUNCTION.findall(ir_text))
    return {name: frozenset(re.findall(r"\w+", head)) for name, head in heads.items()}


def _absolute(selector: Selector, symbol: SymbolOperand) -> bool:
    flags = selector.target.direct_operand_flags
    high, low = (
        SymbolOperand(symbol.kind, symbol.symbol, symbol.offset, flags[part])
        for part in ("riscv-hi", "riscv-lo")
    )
    upper = selector.compute("gpr", "LUI", high)
    return selector.replace("ADDI", define(selector.root.reg(0)), use(upper), low)


def _from_offset_table(selector: Selector, symbol: SymbolOperand) -> bool:
    result = selector.root.reg(0)
    load = selector.emit("PseudoLGA", define(result), symbol)
    entry = MemoryOperand(
        is_load=True,
        type=selector.type(result),
        base="got",
        base_alignment=selector.size(result) // 8,
        is_dereferenceable=True,
        is_invariant=True,
    )
    load.memory_operands = (entry,)
    return selector.constrain_operands(load)
