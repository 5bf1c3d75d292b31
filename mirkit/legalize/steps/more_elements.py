"""Padding vectors with elements that nothing reads."""

from __future__ import annotations

from mirkit.ir import Instruction, LowLevelType, RegOperand
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import require
from mirkit.legalize.steps import mask_of, pads
from mirkit.legalize.steps.elementwise import PADDED, REDUCTIONS
from mirkit.legalize.types import round_up, with_count


@pads(PADDED)
def _elementwise(e: Editor, instr: Instruction, index: int, more: LowLevelType) -> None:
    require(index == 1 or instr.opcode.name not in ("G_ICMP", "G_FCMP"))
    for place, operand in enumerate(instr.operands[1:], 1):
        if isinstance(operand, RegOperand):
            e.pad_input(instr, place, with_count(e.type(operand.reg), more.count))
    e.pad_result(instr, with_count(e.type(instr.reg(0)), more.count))


@pads("G_LOAD G_STORE")
def _access(e: Editor, instr: Instruction, index: int, more: LowLevelType) -> None:
    """The type in memory stays."""
    require(index == 0)
    if instr.opcode.may_load:
        e.pad_result(instr, more)
    else:
        e.pad_input(instr, 0, more)


@pads("G_EXTRACT G_EXTRACT_VECTOR_ELT")
def _extract(e: Editor, instr: Instruction, index: int, more: LowLevelType) -> None:
    require(index == 1)
    e.pad_input(instr, 1, more)


@pads("G_INSERT G_INSERT_VECTOR_ELT")
def _insert(e: Editor, instr: Instruction, index: int, more: LowLevelType) -> None:
    require(index == 0)
    e.pad_input(instr, 1, more)
    e.pad_result(instr, more)


@pads("G_SELECT")
def _select(e: Editor, instr: Instruction, index: int, more: LowLevelType) -> None:
    result, condition, _, _ = regs(instr)
    require(not e.type(condition).is_vector)
    if index == 1:
        require(e.type(result).count == more.count)
        e.set_input(instr, 1, e.shuffle_splat(more, condition))
        return
    e.pad_input(instr, 2, more)
    e.pad_input(instr, 3, more)
    e.pad_result(instr, more)


@pads("G_PHI")
def _phi(e: Editor, instr: Instruction, index: int, more: LowLevelType) -> None:
    for place in range(1, len(instr.operands), 2):
        e.before_branches(instr, place)
        e.pad_input(instr, place, more)
    e.pad_result(instr, more)


@pads("G_BUILD_VECTOR")
def _build_vector(e: Editor, instr: Instruction, index: int, more: LowLevelType) -> None:
    result, *members = regs(instr)
    members += [e.undef(more.element) for _ in range(more.count - len(members))]
    e.trim_vector(result, e.merge(more, members))


@pads("G_BITCAST")
def _bitcast(e: Editor, instr: Instruction, index: int, more: LowLevelType) -> None:
    ty = e.type(instr.reg(1))
    require(index == 0 and more.size % ty.element.size == 0)
    e.pad_input(instr, 1, with_count(ty, more.size // ty.element.size))
    e.pad_result(instr, more)


@pads("G_SHUFFLE_VECTOR")
def _shuffle(e: Editor, instr: Instruction, index: int, more: LowLevelType) -> None:
    """Where the result and the inputs differ in length, they are only made equal."""
    (result, x, y), mask = regs(instr), mask_of(instr)
    source = e.type(x)
    if len(mask) > source.count > 1:
        more = with_count(source, round_up(len(mask), source.count))
        padding = [e.undef(source)] * (more.count // source.count - 1)
        x, y = e.merge(more, [x, *padding]), e.merge(more, [y, *padding])
    elif len(mask) == source.count:
        require(index == 0)
        x, y = e.pad_vector(more, x), e.pad_vector(more, y)
    else:
        require(source.is_vector)
        more = source
    moved = [at + more.count - source.count if at >= source.count else at for at in mask]
    moved += [-1] * (more.count - len(mask))
    if more.count == len(mask):
        e.shuffle(result, x, y, moved)
    elif len(mask) > source.count:
        long, index_type = e.shuffle(more, x, y, moved), e.legality.index_type()
        e.merge(result, [e.element(long, e.constant(index_type, at)) for at in range(len(mask))])
    else:
        e.trim_vector(result, e.shuffle(more, x, y, moved))


@pads(" ".join(REDUCTIONS))
def _reduction(e: Editor, instr: Instruction, index: int, more: LowLevelType) -> None:
    padded = e.pad_vector(more, instr.reg(1))
    neutral = _neutral(e, instr.opcode.name.rpartition("_")[2], more.element)
    for at in range(e.type(instr.reg(1)).count, more.count):
        padded = e.with_element(padded, neutral, e.constant(e.legality.index_type(), at))
    e.set_input(instr, 1, padded)


def _neutral(e: Editor, operation: str, ty: LowLevelType) -> int:
    if operation[0] == "F":
        require(operation in ("FADD", "FMUL"))
        return e.fconstant(ty, -0.0 if operation == "FADD" else 1.0)
    sign = 1 << ty.size - 1
    values = {"MUL": 1, "AND": -1, "UMIN": -1, "SMAX": sign, "SMIN": sign - 1}
    return e.constant(ty, values.get(operation, 0))
