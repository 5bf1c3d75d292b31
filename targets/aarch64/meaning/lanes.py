"""What only moves the elements of vectors, and the shapes that operations on them have."""

from __future__ import annotations

from collections.abc import Callable

from mirkit.meaning import Step, Table, Term, concat, constant, integers, select
from mirkit.meaning.generic.elements import element_width
from mirkit.meaning.integers import lanewise, repeated

from .integer import LOGIC
from .operands import ARRANGEMENT, last_immediate, registers, shifted

TABLE = Table()


def lane_of(vector: Term, size: int, number: int) -> Term:
    return vector[number * size : (number + 1) * size]


def with_lane(step: Step, size: int, is_indexed: bool) -> list[Term]:
    """The input registers. If it is indexed, the last is one of its elements, repeated."""
    *operands, last = registers(step)
    if is_indexed:
        last = repeated(lane_of(last, size, last_immediate(step)), operands[-1].width // size)
    return [*operands, last]


def low_or_high(vector: Term) -> Term:
    """What a widening operation reads: all of a short vector, or the top half of a long one."""
    return vector[64:] if vector.width == 128 else vector


def narrowed(step: Step, size: int, operation: Callable[..., Term], count: int) -> None:
    """From the last `count` registers. One before them gives the low half of a long result."""
    operands = registers(step)
    kept = [each[:64] for each in operands[:-count]]
    step.write(0, concat(*kept, lanewise(2 * size, operation, *operands[-count:])))


def across(size: int, operation: Callable[..., Term], vector: Term, width: int) -> Term:
    """Combine neighbours until `width` bits are left."""
    while vector.width > width:
        vector = lanewise(2 * size, lambda pair: operation(*pair.split(size)), vector)
    return vector


def _size(step: Step, spelt: str) -> int:
    return int(spelt) if spelt else element_width(step, 0)


def _fill(step: Step, element: Term) -> None:
    step.write(0, repeated(element, step.width(0) // element.width))


@TABLE.meaning(f"DUP{ARRANGEMENT}gpr|G_DUP")
def _duplicate(step: Step, size: str) -> None:
    _fill(step, step.read(1, _size(step, size)))


@TABLE.meaning(r"DUP(?:v\d+)?i(\d+)(?:lane)?")
def _duplicate_lane(step: Step, size: str) -> None:
    _fill(step, lane_of(step.read(1), int(size), step.imm(2)))


@TABLE.meaning(r"G_DUPLANE(\d+)")
def _duplicate_chosen_lane(step: Step, size: str) -> None:
    _fill(step, integers.element(step.read(1), int(size), step.read(2)))


@TABLE.meaning(r"INSvi(\d+)(gpr|lane)")
def _insert(step: Step, size: str, source: str) -> None:
    element = lane_of(step.read(3), int(size), step.imm(4) if source == "lane" else 0)
    step.write(0, step.read(1).replaced(step.imm(2) * int(size), element))


@TABLE.meaning(r"([SU])MOVvi(\d+)(?:to\d+)?(?:_idx0)?")
def _extract(step: Step, signs: str, size: str) -> None:
    element = lane_of(step.read(1), int(size), step.imm(2))
    step.write(0, element.extend(step.width(0), signs == "S"))


@TABLE.meaning("EXTv(?:8|16)i8|G_EXT")
def _window(step: Step) -> None:
    both = concat(step.read(1), step.read(2))
    step.write(0, (both >> step.read(3, 8).zext(16) * 8)[: step.width(0)])


@TABLE.meaning(f"(?:G_)?(TRN|UZP|ZIP)([12])(?:{ARRANGEMENT})?")
def _permute(step: Step, name: str, part: str, spelt: str) -> None:
    size, second = _size(step, spelt), int(part == "2")
    a, b = (each.split(size) for each in registers(step))
    pairs = [concat(*pair) for pair in zip(a, b, strict=True)]
    half = len(a) // 2
    choices = {
        "TRN": pairs[second::2],
        "UZP": (a + b)[second::2],
        "ZIP": pairs[second * half :][:half],
    }
    step.write(0, concat(*choices[name]))


@TABLE.meaning(f"(?:G_)?REV(16|32|64)(?:{ARRANGEMENT})?")
def _reverse(step: Step, group: str, spelt: str) -> None:
    size = min(_size(step, spelt), int(group) // 2)
    step.write(0, lanewise(int(group), lambda each: integers.reverse(each, size), step.read(1)))


@TABLE.meaning(r"TB([LX])v\d+i8(?:One|Two|Three|Four)|llvm\.aarch64\.neon\.tb([lx])[1-4]")
def _look_up(step: Step, *kind: str) -> None:
    *operands, indexes = registers(step)
    others = operands.pop(0) if "x" in "".join(kind).lower() else constant(0, indexes.width)
    table = concat(*operands)

    def entry(index: Term, other: Term) -> Term:
        return select(index.ult(table.width // 8), integers.element(table, 8, index), other)

    step.write(0, lanewise(8, entry, indexes, others))


@TABLE.meaning(r"B(S[LP]|IT|IF)v\d+i8|G_BSP")
def _choose_bits(step: Step, name: str) -> None:
    first, second, third = registers(step)
    orders = {"IT": (third, second, first), "IF": (third, first, second)}
    mask, ones, zeros = orders.get(name, (first, second, third))
    step.write(0, mask & ones | ~mask & zeros)


@TABLE.meaning("MOVI(?:D|v2d_ns)")
def _byte_mask(step: Step) -> None:
    _fill(step, lanewise(1, lambda bit: bit.sext(8), step.read(1, 8)))


@TABLE.meaning(r"MOVIv\d+b_ns")
def _bytes(step: Step) -> None:
    _fill(step, step.read(1, 8))


@TABLE.meaning(r"(MOVI|MVNI|ORR|BIC)v\d(?:i(16|32)|s_msl)")
def _shifted_immediate(step: Step, name: str, size: str) -> None:
    element = shifted(step.read(step.inputs[-2], 8).zext(int(size or 32)), last_immediate(step))
    value = repeated(element, step.width(0) // element.width)
    step.write(0, LOGIC[name](step.read(1), value) if name in LOGIC else value ^ -(name == "MVNI"))
