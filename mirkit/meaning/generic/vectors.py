"""Generic opcodes that put values together and take them apart. Poison goes where its bits go."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

from mirkit.ir import RegOperand, ShuffleMaskOperand
from mirkit.meaning import integers
from mirkit.meaning.generic.arithmetic import BINARY
from mirkit.meaning.generic.elements import element_width
from mirkit.meaning.generic.reals import ARITHMETIC, extreme
from mirkit.meaning.step import Step
from mirkit.meaning.table import NoMeaning, Table
from mirkit.meaning.terms import TRUE, Term, concat, constant, forget, select, undefined

TABLE: Table = Table()


def _rearranged(step: Step, move: Callable[..., Term], count: int | None = None) -> list[Term]:
    """`move` of the first `count` registers, and of their poison."""
    registers = [each for each in step.inputs if isinstance(each, RegOperand)][:count]
    return [move(*parts) for parts in zip(*map(step.read_with_poison, registers), strict=True)]


@TABLE.meaning("G_F?CONSTANT|G_FRAME_INDEX|G_GLOBAL_VALUE|G_CONSTANT_POOL|G_JUMP_TABLE")
def _constant(step: Step) -> None:
    step.write(0, step.read(1, step.width(0)))


@TABLE.meaning("G_IMPLICIT_DEF")
def _undefined(step: Step) -> None:
    step.write(0, undefined(step.width(0)))


@TABLE.meaning("G_BITCAST|G_CONSTANT_FOLD_BARRIER|G_MERGE_VALUES|G_CONCAT_VECTORS")
def _merge(step: Step) -> None:
    step.write(0, *_rearranged(step, concat))


@TABLE.meaning("G_BUILD_VECTOR(?:_TRUNC)?|G_SPLAT_VECTOR")
def _build(step: Step) -> None:
    size = element_width(step, 0)
    copies = step.width(0) // size // len(step.inputs)
    step.write(0, *_rearranged(step, lambda *parts: concat(*[p[:size] for p in parts] * copies)))


@TABLE.meaning("G_UNMERGE_VALUES")
def _unmerge(step: Step) -> None:
    pieces = (each.split(step.width(0)) for each in step.read_with_poison(step.inputs[0]))
    for result, value, poison in zip(step.instr.explicit_defs(), *pieces, strict=True):
        step.write(result, value, poison)


@TABLE.meaning("G_EXTRACT(_SUBVECTOR)?")
def _extract(step: Step, counts_elements: str) -> None:
    low = step.imm(2) * (element_width(step, 1) if counts_elements else 1)
    step.write(0, *_rearranged(step, lambda whole: whole[low : low + step.width(0)]))


@TABLE.meaning("G_INSERT(_SUBVECTOR)?")
def _insert(step: Step, counts_elements: str) -> None:
    low = step.imm(3) * (element_width(step, 1) if counts_elements else 1)
    step.write(0, *_rearranged(step, lambda whole, part: whole.replaced(low, part)))


@TABLE.meaning("G_(EXTRACT|INSERT)_VECTOR_ELT")
def _at_index(step: Step, name: str) -> None:
    size, (index, index_poison) = element_width(step, 1), step.read_with_poison(step.inputs[-1])
    index = index.zext(max(index.width, 32))

    def extract(vector: Term) -> Term:
        return integers.pick(vector.split(size), index, constant(0, size))

    def insert(vector: Term, new: Term) -> Term:
        elements = enumerate(vector.split(size))
        return concat(*(select(index.eq(n), new[:size], old) for n, old in elements))

    value, poison = _rearranged(step, extract if name == "EXTRACT" else insert, -1)
    is_wild = index_poison.ne(0) | index.uge(step.width(1) // size)
    step.write(0, value, poison | is_wild.sext(poison.width))


@TABLE.meaning("G_SHUFFLE_VECTOR")
def _shuffle(step: Step) -> None:
    if not isinstance(mask := step.operand(3), ShuffleMaskOperand):
        raise NoMeaning("it has no mask")
    size = step.width(0) // len(mask.elements)

    def shuffle(first: Term, second: Term) -> Term:
        choices = [*first.split(size), *second.split(size), constant(0, size)]
        return concat(*(choices[each] for each in mask.elements))

    value, poison = _rearranged(step, shuffle)
    holes = concat(*(constant(-(each < 0), size) for each in mask.elements))
    step.write(0, forget(value, holes), poison)


@TABLE.meaning("G_VECREDUCE_(SEQ_)?(\\w+)")
def _reduce(step: Step, is_ordered: str, name: str) -> None:
    def combine(a: Term, b: Term) -> Term:
        if name in BINARY or name in ARITHMETIC:
            return {**BINARY, **ARITHMETIC}[name](a, b)
        if name[0] == "F":
            return extreme(name[1:4], name[4:] or "NUM", a, b)[0]
        return (integers.minimum if name[1:] == "MIN" else integers.maximum)(a, b, name[0] == "S")

    if name[0] == "F" and (step.instr.flags or not is_ordered):
        step.liberties.append(TRUE)
    size = element_width(step, step.inputs[-1])
    step.write(0, reduce(combine, (e for each in step.inputs for e in step.read(each).split(size))))
