"""Vectors that are halves or quarters of others."""

from __future__ import annotations

from typing import Final

from mirkit.ir import Instruction, define, use
from mirkit.select import Selector

_LOW_PARTS: Final = {128: "sub_xmm", 256: "sub_ymm"}
# By the sizes of the whole and of the part.
_FORMS: Final = {(256, 128): "F32X4Z256", (512, 128): "F32X4Z", (512, 256): "F64X4Z"}


def has_lanes_of(selector: Selector, reg: int, bits: int) -> bool:
    kind = selector.type(reg)
    return kind is not None and kind.is_vector and kind.element.size == bits


def take_apart(selector: Selector, instr: Instruction) -> bool:
    parts = [each.reg for each in instr.explicit_defs()]
    whole, size = instr.reg(len(parts)), selector.size(parts[0])
    start = instr.imm(2) if instr.opcode.name == "G_EXTRACT" else 0
    form = _form(selector, whole, parts[0])
    if form is None or start % size:
        return False
    for index, part in enumerate(parts, start // size):
        if index:
            selector.replace(f"VEXTRACT{form}rri", define(part), use(whole), index)
        else:
            _constrain(selector, part, whole)
            low = selector.target.subreg_index(_LOW_PARTS[size])
            selector.emit("COPY", define(part), use(whole, low))
    return True


def insert(selector: Selector, instr: Instruction) -> bool:
    result, whole, part = instr.reg(0), instr.reg(1), instr.reg(2)
    index, remainder = divmod(instr.imm(3), selector.size(part))
    form = _form(selector, result, part)
    if form is None or remainder:
        return False
    if index == 0 and selector.definition(whole, "IMPLICIT_DEF"):
        _start_with(selector, result, part)
        return True
    return selector.replace(f"VINSERT{form}rri", define(result), use(whole), use(part), index)


def put_together(selector: Selector, instr: Instruction) -> bool:
    result, first, *others = (each.reg for each in instr.reg_operands)
    kind, form = selector.type(result), _form(selector, result, first)
    if kind is None or form is None:
        return False
    whole = selector.new_value(kind, "vecr")
    _start_with(selector, whole, first)
    for index, part in enumerate(others, 1):
        whole, before = selector.new_value(kind, "vecr"), whole
        selector.replace(f"VINSERT{form}rri", define(whole), use(before), use(part), index)
    selector.emit("COPY", define(result), use(whole))
    return selector.constrain(result)


def _start_with(selector: Selector, whole: int, part: int) -> None:
    _constrain(selector, whole, part)
    low = selector.target.subreg_index(_LOW_PARTS[selector.size(part)])
    selector.emit("COPY", define(whole, low, undef=True), use(part))


def _constrain(selector: Selector, *regs: int) -> None:
    for reg in regs:
        selector.constrain(reg, selector.hooks.class_on_bank("vecr", selector.size(reg)))


def _form(selector: Selector, whole: int, part: int) -> str | None:
    """What follows VINSERT or VEXTRACT in the opcode's name."""
    sizes = selector.size(whole), selector.size(part)
    if sizes not in _FORMS or not selector.bank(whole) == selector.bank(part) == "vecr":
        return None
    if selector.has("avx512vl" if sizes[0] == 256 else "avx512f"):
        return _FORMS[sizes]
    return "F128" if sizes[0] == 256 and selector.has("avx") else None
