"""Integers, floating-point numbers and addresses, built in registers."""

from __future__ import annotations

from typing import Final

from mirkit.ir import (
    FloatOperand,
    Instruction,
    IntOperand,
    Operand,
    SymbolOperand,
    define,
    use,
)
from mirkit.select import Selector, signed

from .sequences import build_integer

_SELF_COMBINING: Final = ("SH1ADD", "SH2ADD", "SH3ADD", "PACK")
_MOVES: Final = {16: "FMV_H_X", 32: "FMV_W_X", 64: "FMV_D_X"}


def integer(selector: Selector, instr: Instruction) -> bool:
    number = instr.operands[1]
    if not isinstance(number, IntOperand) or number.size > selector.target.pointer_size():
        return False
    _materialize(selector, instr.reg(0), number.value)
    return True


def _materialize(selector: Selector, result: int, value: int) -> None:
    previous = zero = selector.physical("x0")
    if value == 0:
        selector.emit("COPY", define(result), use(zero))
        selector.constrain(result, "gpr")
        return
    steps = build_integer(value, selector.target.features)
    for count, (opcode, immediate) in enumerate(steps, 1):
        inputs: list[Operand | int] = [use(previous), immediate]
        if opcode == "LUI":
            inputs = [immediate]
        elif opcode == "ADD_UW" or opcode in _SELF_COMBINING:
            inputs = [use(previous), use(zero if opcode == "ADD_UW" else previous)]
        previous = result if count == len(steps) else selector.new("gpr")
        selector.replace(opcode, define(previous), *inputs)


def real(selector: Selector, instr: Instruction) -> bool:
    result, number = instr.reg(0), instr.operands[1]
    size = selector.size(result)
    if not isinstance(number, FloatOperand) or size not in _MOVES:
        return False
    zero = selector.physical("x0")
    if size < 64 or selector.has("rv64"):
        bits = selector.new("gpr") if number.bits else zero
        if number.bits:
            _materialize(selector, bits, signed(number.bits, size))
        return selector.replace(_MOVES[size], define(result), use(bits))
    if not number.bits:
        return selector.replace("FCVT_D_W", define(result), use(zero), 0)
    high, low = selector.new("gpr"), selector.new("gpr")
    _materialize(selector, high, signed(number.bits >> 32, 32))
    _materialize(selector, low, signed(number.bits, 32))
    return selector.replace("BuildPairF64Pseudo", define(result), use(low), use(high))


def address(selector: Selector, instr: Instruction) -> bool:
    """By the small code model, without position independence."""
    symbol = instr.operands[1]
    if not isinstance(symbol, SymbolOperand) or not _is_absolute(selector, symbol):
        return False
    high, low = (
        SymbolOperand(symbol.kind, symbol.symbol, symbol.offset, flag)
        for flag in map(selector.target.direct_operand_flags.__getitem__, ("riscv-hi", "riscv-lo"))
    )
    upper = selector.compute("gpr", "LUI", high)
    return selector.replace("ADDI", define(instr.reg(0)), use(upper), low)


def _is_absolute(selector: Selector, symbol: SymbolOperand) -> bool:
    if selector.has("tagged-globals") or selector.context.option("relocation-model", "") not in (
        "",
        "static",
    ):
        return False
    ir_text = selector.function.module.ir_text
    declaration = ir_text.partition(f"{symbol.symbol} = ")[2].partition("\n")[0]
    return (
        selector.context.option("code-model", "") in ("", "small")
        and "thread_local" not in declaration
    )
