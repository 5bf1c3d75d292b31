"""The operations that move values between lanes, which the hardware does a word at a time."""

from __future__ import annotations

from typing import Final

from mirkit.ir import Instruction, LowLevelType, RegOperand, scalar
from mirkit.legalize import Editor
from mirkit.legalize.builder import Input
from mirkit.legalize.failures import require
from mirkit.legalize.types import S32, with_count

from .building import call, callee

MOVED_ARGUMENTS: Final = {
    "readfirstlane": (0,),
    "readlane": (0,),
    "writelane": (0, 2),
    "permlane64": (0,),
    "permlane16": (0, 1),
    "permlanex16": (0, 1),
    "set.inactive": (0, 1),
    "set.inactive.chain.arg": (0, 1),
    "mov.dpp8": (0,),
    "update.dpp": (0, 1),
}
"""Those of each intrinsic that have the type of its result."""
_ROW_BROADCASTS: Final = range(0x150, 0x160)


def _unit(e: Editor, instr: Instruction, ty: LowLevelType) -> int:
    is_long = callee(instr) == "update.dpp" and ty.size % 64 == 0
    has_long = is_long and e.target.has_feature("dpp-64bit") and instr.imm(4) in _ROW_BROADCASTS
    return 64 if has_long else 32


def move_across(e: Editor, instr: Instruction) -> bool | None:
    result, name, ty = instr.reg(0), callee(instr), e.type(instr.reg(0))
    unit, moved = _unit(e, instr, ty), MOVED_ARGUMENTS[name]
    if ty.size == unit:
        return True
    given = instr.explicit_operands()[2:]

    def on(part: LowLevelType, values: tuple[int, ...]) -> int:
        inputs: list[Input] = [x.reg if isinstance(x, RegOperand) else x for x in given]
        for at, value in zip(moved, values, strict=True):
            inputs[at] = value
        return call(e, name, [part], *inputs)[0]

    wholes = [instr.reg(2 + at) for at in moved]
    if ty.size < 32:
        e.trunc(result, on(S32, tuple(e.anyext(S32, each) for each in wholes)))
        return None
    require(ty.size % unit == 0)
    keeps_elements = ty.is_vector and ty.element.size in (16, 32, unit)
    part = with_count(ty, unit // ty.element.size) if keeps_elements else scalar(unit)
    pieces = [e.unmerge(part, each) for each in wholes]
    parts = [on(part, values) for values in zip(*pieces, strict=True)]
    if ty.is_vector and not keeps_elements:
        e.bitcast(result, e.merge(scalar(ty.size), parts))
    else:
        e.merge(result, parts)
    return None
