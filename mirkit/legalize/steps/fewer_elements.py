"""Splitting a vector operation into those on shorter vectors, or on scalars."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce

from mirkit.ir import Instruction, LowLevelType, RegOperand
from mirkit.legalize.builder import Input
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import require
from mirkit.legalize.parts import groups, join, split_elements, split_evenly, split_phi
from mirkit.legalize.steps import splits
from mirkit.legalize.steps.elementwise import REDUCTIONS, SPLIT
from mirkit.legalize.steps.memory_parts import split_access
from mirkit.legalize.types import is_fixed_vector, is_power_of_two, with_count

splits("G_LOAD G_STORE")(split_access)


@splits(SPLIT)
def _elementwise(e: Editor, instr: Instruction, index: int, part: LowLevelType) -> None:
    """An input that is no vector goes to every piece."""
    results = regs(instr)[: instr.opcode.num_defs]
    require(is_fixed_vector(e.type(results[0])))
    counts = [len(group) for group in groups(range(e.type(results[0]).count), part.count)]
    columns: list[Sequence[Input]] = []
    for operand in instr.operands[len(results) :]:
        if not isinstance(operand, RegOperand):
            columns.append([operand] * len(counts))
        elif e.type(operand.reg).is_vector:
            columns.append(split_elements(e, operand.reg, part.count))
        else:
            columns.append([operand.reg] * len(counts))
    name, rows = instr.opcode.name, []
    for count, *inputs in zip(counts, *columns, strict=True):
        kinds = [with_count(e.type(result), count) for result in results]
        if len(kinds) == 1:
            rows.append([e.op(name, kinds[0], *inputs, flags=instr.flags)])
        else:
            rows.append(e.multi(name, kinds, *inputs, flags=instr.flags))
    for result, *parts in zip(results, *rows, strict=True):
        join(e, result, parts)


@splits("G_PHI")
def _phi(e: Editor, instr: Instruction, index: int, part: LowLevelType) -> None:
    split_phi(e, instr, lambda x: split_elements(e, x, part.count))


@splits(" ".join(REDUCTIONS))
def _reduction(e: Editor, instr: Instruction, index: int, part: LowLevelType) -> None:
    (result, x), name = regs(instr), instr.opcode.name
    ty, combine = e.type(x), partial(e.like, REDUCTIONS[name])
    require(index == 1 and ty.count % part.count == 0)
    parts = split_evenly(e, x, part)

    def tree(level: Sequence[int]) -> int:
        while len(level) > 1:
            level = [combine(*pair) for pair in groups(level, 2)]
        return level[0]

    if not part.is_vector:
        require(e.type(result) is part)
        e.copy(result, tree(parts) if is_power_of_two(len(parts)) else reduce(combine, parts))
        return
    partials = [e.op(name, e.type(result), each) for each in parts]
    if is_power_of_two(ty.count):
        e.set_input(instr, 1, tree(split_evenly(e, x, part)))
    else:
        combine(reduce(combine, partials[:-1]), partials[-1], to=result)


@splits("G_VECREDUCE_SEQ_FADD G_VECREDUCE_SEQ_FMUL")
def _ordered_reduction(e: Editor, instr: Instruction, index: int, part: LowLevelType) -> None:
    result, start, x = regs(instr)
    require(index == 2 and e.type(result) is part is e.type(start))
    combine = partial(e.like, f"G_{instr.opcode.name[-4:]}")
    e.copy(result, reduce(combine, split_evenly(e, x, part), start))
