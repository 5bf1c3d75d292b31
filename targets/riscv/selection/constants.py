"""Integers and floating-point numbers, built in registers."""

from __future__ import annotations

from typing import Final

from mirkit.ir import FloatOperand, Instruction, IntOperand, Operand, define, use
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
