"""Floating-point constants are loaded from the function's pool."""

from __future__ import annotations

from typing import Final

from mirkit.ir import FloatOperand, Instruction, MemoryOperand, SymbolOperand, define, pointer, use
from mirkit.ir.module import PoolConstant
from mirkit.select import Selector
from mirkit.syntax.names import format_float

from . import addresses

_LOADS: Final = {
    "gpr": {16: "MOV16rm", 32: "MOV32rm", 64: "MOV64rm"},
    "psr": {32: "LD_Fp32m", 64: "LD_Fp64m", 80: "LD_Fp80m"},
    "vecr": {32: "{v}MOVSS{z}rm_alt", 64: "{v}MOVSD{z}rm_alt"},
}


def from_pool(selector: Selector, instr: Instruction) -> bool:
    result, value = instr.reg(0), instr.operands[1]
    load = _LOADS.get(selector.bank(result), {}).get(selector.size(result))
    is_wide = selector.has("64bit-mode")
    if load is None or not isinstance(value, FloatOperand):
        return False
    if addresses.is_position_independent(selector) and (
        not is_wide or addresses.code_model(selector) == "large"
    ):
        return False
    number = _pooled(selector, value, selector.size(result))
    symbol = SymbolOperand("const", f"%const.{number}")
    near = addresses.in_pool(selector, symbol)
    address = near or addresses.at(use(selector.compute("gr64", "MOV64ri", symbol)))
    name = load.format(v="V" * selector.has("avx"), z="Z" * selector.has("avx512f"))
    loaded = selector.emit(name, define(result), *address)
    if not near:
        alignment = selector.function.constants[number].alignment
        loaded.memory_operands = (
            MemoryOperand(
                True, type=pointer(0, 64), base="constant-pool", base_alignment=alignment
            ),
        )
    return selector.constrain_operands(loaded)


def _pooled(selector: Selector, value: FloatOperand, size: int) -> int:
    """Its number. Entries with the same text are shared."""
    pool, text = selector.function.constants, format_float(value)
    alignment = size // 8 if size != 80 else 16 if "f80:128" in selector.target.data_layout else 4
    for number, entry in enumerate(pool):
        if entry.value == text:
            entry.alignment = max(entry.alignment, alignment)
            return number
    pool.append(PoolConstant(text, alignment, selector.function.module))
    return len(pool) - 1
