"""Lane masks as values: ballots, comparisons, and the markers of divergent control flow."""

from __future__ import annotations

from typing import Final

from mirkit.ir import Instruction, IntrinsicOperand, define, use
from mirkit.select import Selector

from . import compare, modifiers

# By LLVM's numbers for predicates: from 0 for floating point, and from 32 for integers.
_FLOAT_RELATIONS: Final = ("F", *compare.FLOAT_RELATIONS.values(), "TRU")
_ORDERS: Final = ("GT", "GE", "LT", "LE")
_INTEGER_RELATIONS: Final = ("EQ_U", "NE_U", *(f"{o}_{kind}" for kind in "UI" for o in _ORDERS))
_FIRST_INTEGER_PREDICATE: Final = 32
_MODE_COPIES: Final = {
    "wqm": "WQM",
    "softwqm": "SOFT_WQM",
    "strict.wqm": "STRICT_WQM",
    "strict.wwm": "STRICT_WWM",
    "wwm": "STRICT_WWM",
}


def intrinsic_name(instr: Instruction) -> str:
    """Without `llvm.amdgcn.`."""
    names = (operand.name for operand in instr.operands if isinstance(operand, IntrinsicOperand))
    return next(names, "").removeprefix("llvm.amdgcn.")


def as_op_sel(selector: Selector, flag: int) -> int:
    return modifiers.OP_SEL if flag else 0


def _wave_size(selector: Selector) -> int:
    return 64 if selector.has("wave64") else 32


def _mask_register(selector: Selector, result: int) -> int | None:
    """Where to compute a lane mask that is wanted as an integer, of 64 bits even in wave32."""
    if selector.size(result) == _wave_size(selector):
        return result if selector.constrain(result, "bool") else None
    return selector.new("bool") if selector.size(result) == 64 else None


def _widen(selector: Selector, mask: int, result: int) -> bool:
    if mask != result:
        high = selector.compute("sreg_32", "S_MOV_B32", 0)
        sub0, sub1 = map(selector.target.subreg_index, ("sub0", "sub1"))
        selector.emit("REG_SEQUENCE", define(result), use(mask), sub0, use(high), sub1)
    return selector.constrain(result)


def ballot(selector: Selector, instr: Instruction) -> bool:
    result, condition, size = instr.reg(0), instr.reg(2), _wave_size(selector)
    mask = _mask_register(selector, result)
    if mask is None:
        return False
    value, active = selector.constant(condition), use(selector.physical("wave_exec"))
    if value == 0:
        selector.emit(f"S_MOV_B{size}", define(mask), 0)
    elif value is not None:
        selector.emit("COPY", define(mask), active)
    elif _has_only_active_lanes(selector, condition):
        selector.emit("COPY", define(mask), use(condition))
    else:
        selector.replace(f"S_AND_B{size}", define(mask), use(condition), active, dead=True)
    return _widen(selector, mask, result)


def _has_only_active_lanes(selector: Selector, mask: int) -> bool:
    """True of a comparison in this block, and of its conjunction with anything."""
    pending, seen = [mask], {mask}
    while pending:
        instr = selector.definition(pending.pop())
        if instr is None or instr.block is not selector.root.block:
            continue
        name = instr.opcode.name
        if name in ("G_ICMP", "G_FCMP"):
            return True
        if name == "COPY" and [selector.bank(instr.reg(n)) for n in (0, 1)] == ["vcc", "sgpr"]:
            return True
        if name == "G_AND":
            pending += {instr.reg(1), instr.reg(2)} - seen
            seen.update(pending)
    return False


def comparison(selector: Selector, instr: Instruction) -> bool:
    """A predicate that is out of range gives an undefined result."""
    result, left, right, predicate = instr.reg(0), instr.reg(2), instr.reg(3), instr.imm(4)
    size, is_float = selector.size(left), predicate < _FIRST_INTEGER_PREDICATE
    relations = _FLOAT_RELATIONS if is_float else _INTEGER_RELATIONS
    index = predicate if is_float else predicate - _FIRST_INTEGER_PREDICATE
    if not 0 <= index < len(relations):
        selector.emit("IMPLICIT_DEF", define(result))
        return selector.constrain(result)
    if size == 1:
        return (
            relations[index] == "NE_U" and selector.constant(right) == 0 and ballot(selector, instr)
        )
    relation, _, kind = relations[index].partition("_")
    opcode = compare.vector_opcode(selector, relation, kind or "F", size)
    mask = None if opcode is None else _mask_register(selector, result)
    if opcode is None or mask is None:
        return False
    op_sel = [0] if size == 16 and selector.has("t16") else []
    if is_float:
        selector.replace(opcode, define(mask), *compare.modified(selector, left, right), 0, *op_sel)
    else:
        selector.replace(opcode, define(mask), *op_sel, use(left), *op_sel, use(right), *op_sel)
    return _widen(selector, mask, result)


def loop_exit(selector: Selector, instr: Instruction) -> bool:
    regs = (instr.reg(0), instr.reg(2), instr.reg(3))
    selector.emit("SI_IF_BREAK", define(regs[0]), use(regs[1]), use(regs[2]))
    for reg in regs:
        selector.registers.set_class(reg, selector.class_named("lane_mask"))
    return True


def reconverge(selector: Selector, instr: Instruction) -> bool:
    saved = instr.reg(1)
    selector.emit("SI_END_CF", use(saved))
    return selector.registers[saved].reg_class is not None or selector.constrain(saved, "lane_mask")


def copy_in_mode(selector: Selector, instr: Instruction) -> bool:
    """A copy that marks its value as computed for whole quads, or for the whole wave."""
    result, source = instr.reg(0), instr.reg(2)
    rc = selector.class_for(source)
    if selector.size(result) == 1 or rc is None or selector.bank(source) != selector.bank(result):
        return False
    copy = selector.emit(_MODE_COPIES[intrinsic_name(instr)], define(result), use(source))
    copy.flags = instr.flags
    return selector.constrain(result) and selector.constrain(source)
