"""The NEON intrinsics that work on several consecutive registers."""

from __future__ import annotations

import re
from typing import Final

from mirkit.ir import Instruction, IntrinsicOperand, define, use
from mirkit.select import Selector

from .building import gathered, literal, part, put, widened
from .vectors import lane_of

_COUNTS: Final = {1: "One", 2: "Two", 3: "Three", 4: "Four"}
_LETTERS: Final = {8: "b", 16: "h", 32: "s", 64: "d"}


def _name(instr: Instruction) -> str:
    called = next(each for each in instr.operands if isinstance(each, IntrinsicOperand))
    return called.name.split(".")[3]


def access(selector: Selector, instr: Instruction) -> bool:
    kind, stride, variant = re.findall(r"(ld|st)(\d)(.*)", _name(instr))[0]
    results = [each.reg for each in instr.defs()]
    *inputs, pointer = (each.reg for each in instr.uses())
    each_type = selector.type((results or inputs)[0])
    if each_type is None or each_type.size not in (64, 128):
        return False
    size, bits, stem = each_type.size, each_type.element.size, f"{kind.upper()}{stride}"
    if bits not in _LETTERS:
        return False
    if variant == "lane":
        return _lane(selector, f"{stem}i{bits}", results, inputs, pointer)
    count, form = len(results or inputs), f"v{each_type.count}{_LETTERS[bits]}"
    if variant == "r":
        opcode = f"{stem}R{form}"
    else:  # With one element there is nothing to interleave.
        opcode = f"{kind.upper()}{1 if form == 'v1d' else stride}{_COUNTS[count]}{form}"
    if not results:
        return selector.replace(opcode, use(gathered(selector, inputs, size)), use(pointer))
    letter = "d" if size == 64 else "q"
    loaded = selector.new(letter * count)
    selector.replace(opcode, define(loaded), use(pointer))
    for index, result in enumerate(results):
        piece = use(loaded, selector.target.subreg_index(f"{letter}sub{index}"))
        selector.emit("COPY", define(result), piece)
        selector.constrain(result, f"fpr{size}")
    return True


def _lane(
    selector: Selector, opcode: str, results: list[int], inputs: list[int], pointer: int
) -> bool:
    lane = literal(selector, inputs.pop())
    if lane is None or lane_of(selector, inputs[0], lane) is None:
        return False
    whole = gathered(selector, [widened(selector, each) for each in inputs], 128)
    if not results:
        return selector.replace(opcode, use(whole), lane, use(pointer))
    loaded = selector.new("q" * len(results))
    selector.replace(opcode, define(loaded), use(whole), lane, use(pointer))
    for index, result in enumerate(results):
        wide = result if selector.size(result) == 128 else selector.new("fpr128")
        piece = use(loaded, selector.target.subreg_index(f"qsub{index}"))
        selector.emit("COPY", define(wide), piece)
        selector.constrain(wide, "fpr128")
        if wide != result:
            selector.emit("COPY", define(result), use(wide, part(selector, 64)))
            selector.constrain(result, "fpr64")
    return True


def look_up(selector: Selector, instr: Instruction) -> bool:
    name, result = _name(instr), instr.reg(0)
    *tables, indexes = (each.reg for each in instr.uses())
    kept = [use(tables.pop(0))] if name.startswith("tbx") else []
    opcode = f"{name[:3].upper()}v{selector.size(result) // 8}i8{_COUNTS[len(tables)]}"
    return put(selector, result, opcode, *kept, use(gathered(selector, tables, 128)), use(indexes))
