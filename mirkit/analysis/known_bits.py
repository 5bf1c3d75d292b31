"""The bits of a generic value that are the same in every execution.

A value's bits follow from those of its operands, to a fixed depth. Of a vector, the answer is what
all its elements share. Whatever is not understood is unknown, which is always true. What is
understood is what llc understands, since knowing more would change the text of a pass.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Final, NamedTuple, TypeAlias

from mirkit.analysis.generic_values import constant, definition, signed, unsigned
from mirkit.hooks.selection import Selection
from mirkit.ir import FrameOperand, Instruction, MachineFunction, ShuffleMaskOperand

MAX_DEPTH: Final = 6


class KnownBits(NamedTuple):
    """`zeros` and `ones` are masks of the bits known to be 0 and 1, of a value of `size` bits."""

    size: int
    zeros: int = 0
    ones: int = 0

    @property
    def maximum(self) -> int:
        return unsigned(~self.zeros, self.size)

    @property
    def is_constant(self) -> bool:
        return self.maximum == self.ones

    @property
    def is_non_negative(self) -> bool:
        return self.leading_zeros > 0

    @property
    def leading_zeros(self) -> int:
        return self.size - self.maximum.bit_length()

    @property
    def trailing_zeros(self) -> int:
        return (self.zeros ^ (self.zeros + 1)).bit_length() - 1


_Binary: TypeAlias = Callable[[KnownBits, KnownBits], KnownBits]


def _bits(size: int, zeros: int, ones: int) -> KnownBits:
    return KnownBits(size, unsigned(zeros, size), unsigned(ones, size))


def _at_most(size: int, maximum: int) -> KnownBits:
    return _bits(size, -1 << maximum.bit_length(), 0)


def _common(a: KnownBits, b: KnownBits) -> KnownBits:
    return KnownBits(a.size, a.zeros & b.zeros, a.ones & b.ones)


def _add(a: KnownBits, b: KnownBits, carry: int = 0) -> KnownBits:
    """A bit of the sum is known where both addends' are, and the extreme sums carry alike."""
    least, greatest = a.ones + b.ones + carry, a.maximum + b.maximum + carry
    known = (a.zeros | a.ones) & (b.zeros | b.ones) & ~(least ^ greatest)
    return _bits(a.size, ~least & known, least & known)


def _multiply(a: KnownBits, b: KnownBits) -> KnownBits:
    """The low bits of a product depend only on those of its factors."""
    zeros = a.trailing_zeros + b.trailing_zeros
    low = (1 << zeros + min(_known_low(each) - each.trailing_zeros for each in (a, b))) - 1
    high, product = _at_most(a.size, a.maximum * b.maximum).zeros, a.ones * b.ones
    return _bits(a.size, high | ~product & low, product & low)


def _known_low(a: KnownBits) -> int:
    return KnownBits(a.size, a.zeros | a.ones).trailing_zeros


def _high_half(extend: Callable[[KnownBits, int], KnownBits]) -> _Binary:
    def high_half(a: KnownBits, b: KnownBits) -> KnownBits:
        product = _multiply(extend(a, 2 * a.size), extend(b, 2 * a.size))
        return KnownBits(a.size, product.zeros >> a.size, product.ones >> a.size)

    return high_half


def _shifting(shift: Callable[[KnownBits, int], tuple[int, int]]) -> _Binary:
    """What all the amounts that fit `by` have in common. A larger one gives no defined value."""

    def shifted(a: KnownBits, by: KnownBits) -> KnownBits:
        span = range(by.ones, min(by.maximum, a.size - 1) + 1)
        amounts = [n for n in span if not n & by.zeros and n & by.ones == by.ones]
        results = [_bits(a.size, *shift(a, amount)) for amount in amounts]
        return reduce(_common, results) if results else _bits(a.size, -1, 0)

    return shifted


_shift_right: Final = _shifting(lambda a, n: (~(a.maximum >> n), a.ones >> n))


def _flipped(a: KnownBits, mask: int) -> KnownBits:
    differing = unsigned((a.zeros ^ a.ones) & mask, a.size)
    return KnownBits(a.size, a.zeros ^ differing, a.ones ^ differing)


def _greater(a: KnownBits, b: KnownBits) -> KnownBits:
    """The unsigned maximum. It has the leading ones of either."""
    if a.ones >= b.maximum or b.ones >= a.maximum:
        return a if a.ones >= b.maximum else b
    least = _flipped(_at_most(a.size, unsigned(~max(a.ones, b.ones), a.size)), -1)
    return KnownBits(a.size, a.zeros & b.zeros, a.ones & b.ones | least.ones)


def _extreme(is_signed: bool, is_minimum: bool) -> _Binary:
    """Flipping bits turns each order into the unsigned one."""

    def extreme(a: KnownBits, b: KnownBits) -> KnownBits:
        mask = -is_minimum ^ is_signed << a.size - 1
        return _flipped(_greater(_flipped(a, mask), _flipped(b, mask)), mask)

    return extreme


def _rearranged(a: KnownBits, unit: int) -> KnownBits:
    """With its groups of `unit` bits in the opposite order."""

    def reverse(bits: int) -> int:
        groups = [bits >> at & (1 << unit) - 1 for at in range(0, a.size, unit)]
        return sum(group << unit * place for place, group in enumerate(reversed(groups)))

    return _bits(a.size, reverse(a.zeros), reverse(a.ones))


def _zero_extend(a: KnownBits, size: int) -> KnownBits:
    return _bits(size, ~a.maximum, a.ones)


def _sign_extend(a: KnownBits, size: int) -> KnownBits:
    return _bits(size, signed(a.zeros, a.size), signed(a.ones, a.size))


_BINARY: Final[dict[str, _Binary]] = {
    "G_AND": lambda a, b: KnownBits(a.size, a.zeros | b.zeros, a.ones & b.ones),
    "G_PTRMASK": lambda a, b: _bits(a.size, a.zeros | b.zeros, a.ones & b.ones),
    "G_OR": lambda a, b: KnownBits(a.size, a.zeros & b.zeros, a.ones | b.ones),
    "G_XOR": lambda a, b: KnownBits(
        a.size, a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros
    ),
    "G_ADD": _add,
    "G_PTR_ADD": _add,
    "G_SUB": lambda a, b: _add(a, KnownBits(b.size, b.ones, b.zeros), 1),
    "G_MUL": _multiply,
    "G_UMULH": _high_half(_zero_extend),
    "G_SMULH": _high_half(_sign_extend),
    "G_SHL": _shifting(lambda a, n: (~(a.maximum << n), a.ones << n)),
    "G_LSHR": _shift_right,
    "G_ASHR": _shifting(lambda a, n: (signed(a.zeros, a.size) >> n, signed(a.ones, a.size) >> n)),
    "G_UMIN": _extreme(False, True),
    "G_UMAX": _extreme(False, False),
    "G_SMIN": _extreme(True, True),
    "G_SMAX": _extreme(True, False),
}
_RESIZING: Final[dict[str, Callable[[KnownBits, int], KnownBits]]] = {
    "G_TRUNC": _zero_extend,
    "G_ZEXT": _zero_extend,
    "G_PTRTOINT": _zero_extend,
    "G_INTTOPTR": _zero_extend,
    "G_SEXT": _sign_extend,
    "G_ANYEXT": lambda a, size: KnownBits(size, a.zeros, a.ones),
    "G_CTPOP": lambda a, size: _at_most(size, a.maximum.bit_count()),
    "G_CTLZ": lambda a, size: _at_most(size, a.size - a.ones.bit_length()),
    "G_CTLZ_ZERO_UNDEF": lambda a, size: _at_most(size, a.size - a.ones.bit_length()),
    "G_SPLAT_VECTOR": _zero_extend,
    "G_BSWAP": lambda a, size: _rearranged(a, 8) if size % 8 == 0 else KnownBits(size),
    "G_BITREVERSE": lambda a, size: _rearranged(a, 1),
    "G_ABS": lambda a, size: a if a.is_non_negative else KnownBits(size),
}
# The operands that the result is one of.
_CHOICES: Final = {"COPY": slice(1, 2), "G_SELECT": slice(2, 4), "G_PHI": slice(1, None, 2)}
OVERFLOWING: Final = frozenset(
    f"G_{sign}{name}" for sign in "SU" for name in ("ADDO", "ADDE", "SUBO", "SUBE", "MULO")
)
ALL_ELEMENTS: Final = -1


def known_bits(
    function: MachineFunction, reg: int, depth: int = 0, elements: int = ALL_ELEMENTS
) -> KnownBits:
    """Nothing is known of a register without a type, and its size is 0.

    `elements` is a mask of those of a vector that matter.
    """
    value_type = function.registers[reg].type
    size = 0 if value_type is None else value_type.element.size
    instr = definition(function.registers, reg)
    if instr is None or not size or depth >= MAX_DEPTH:
        return KnownBits(size)
    # Copies are counted too, but lightly, so that a cycle of them ends.
    below = depth if instr.opcode.name == "COPY" and _is_short_copy(instr) else depth + 1
    sources = element_sources(instr, reg, elements)
    if sources is None:
        found = _result_bits(
            instr, reg, size, lambda i: known_bits(function, instr.reg(i), below, elements)
        )
    else:
        each = [known_bits(function, source, below, some) for source, some in sources]
        found = reduce(_common, each) if each else KnownBits(size)
    if instr.opcode.name == "G_ABS":
        from mirkit.analysis.sign_bits import sign_bits

        digits = size + 1 - sign_bits(function, instr.reg(1), below)
        found = _bits(size, found.zeros | -1 << digits, found.ones)
    return found if found.size == size else KnownBits(size)


def element_sources(instr: Instruction, reg: int, elements: int) -> list[tuple[int, int]] | None:
    """If it only moves elements: the registers that these come from, each with a mask of its own.

    There are none if one of the elements is undefined.
    """
    name, registers = instr.opcode.name, instr.function.registers
    if name not in _MOVING:
        return None
    operands = [each.reg for each in instr.reg_operands]
    ours, theirs = registers[reg].type, registers[operands[-1 - (name in _INDEXED)]].type
    if ours is None or theirs is None or ours.element is not theirs.element:
        return None
    wanted, count = unsigned(elements, ours.count) if ours.is_vector else 1, theirs.count
    if ours.is_scalable or theirs.is_scalable:
        return []
    if name == "G_UNMERGE_VALUES":
        return [(operands[-1], wanted << operands.index(reg) * ours.count)]
    if name in _INDEXED:
        index = constant(registers, operands[2])
        is_known = index is not None and 0 <= index < count
        return [(operands[1], 1 << (index or 0) if is_known else ALL_ELEMENTS)]
    if isinstance(mask := instr.operands[-1], ShuffleMaskOperand):
        chosen = {at for place, at in enumerate(mask.elements) if wanted >> place & 1}
        wanted = 0 if -1 in chosen else sum(1 << at for at in chosen)
    masks = [unsigned(wanted >> place * count, count) for place in range(len(operands) - 1)]
    return list(dict.fromkeys(pair for pair in zip(operands[1:], masks, strict=True) if pair[1]))


_INDEXED: Final = ("G_EXTRACT_VECTOR_ELT",)
_MOVING: Final = frozenset(
    {"G_BUILD_VECTOR", "G_CONCAT_VECTORS", "G_SHUFFLE_VECTOR", "G_UNMERGE_VALUES", *_INDEXED}
)


def _is_short_copy(copy: Instruction) -> bool:
    copied = definition(copy.function.registers, copy.reg(1))
    return copied is None or copied.opcode.name != "COPY"


def _result_bits(
    instr: Instruction, reg: int, size: int, operand: Callable[[int], KnownBits]
) -> KnownBits:
    name = instr.opcode.name
    if name in _BINARY:
        return _BINARY[name](operand(1), operand(2))
    if name in _RESIZING:
        narrow = operand(1)
        return _RESIZING[name](narrow, size) if narrow.size else KnownBits(size)
    if name in _CHOICES and not any(each.subreg for each in instr.reg_operands):
        return reduce(_common, map(operand, range(len(instr.operands))[_CHOICES[name]]))
    if name == "G_CONSTANT":
        value = constant(instr.function.registers, reg)
        return KnownBits(size) if value is None else _bits(size, ~value, value)
    if name in ("G_ICMP", "G_FCMP") or (name in OVERFLOWING and reg == instr.reg(1)):
        is_vector = (value_type := instr.function.registers[reg].type) and value_type.is_vector
        return KnownBits(size) if is_vector else _at_most(size, 1)
    if name in ("G_UADDO", "G_SADDO"):
        return _add(operand(2), operand(3))
    if name in ("G_UADDE", "G_SADDE"):
        carry = operand(4)
        sums = (_add(operand(2), operand(3), bit) for bit in {carry.ones & 1, carry.maximum & 1})
        return reduce(_common, sums)
    if name in ("G_ASSERT_ZEXT", "G_ASSERT_SEXT", "G_SEXT_INREG"):
        low = _zero_extend(operand(1), instr.imm(2))
        return _zero_extend(low, size) if name == "G_ASSERT_ZEXT" else _sign_extend(low, size)
    if name == "G_MERGE_VALUES":
        return reduce(_concatenate, map(operand, range(1, len(instr.operands))))
    if name == "G_UNMERGE_VALUES":
        return _piece(instr, reg, size, operand(len(instr.operands) - 1))
    if name == "G_UBFX":
        field = _shift_right(operand(1), operand(2))
        return _zero_extend(
            _zero_extend(field, min(operand(3).maximum, size))._replace(ones=0), size
        )
    return _bits(size, _known_zeros(instr, reg), 0)


def _concatenate(low: KnownBits, high: KnownBits) -> KnownBits:
    shift = low.size
    return KnownBits(
        shift + high.size, low.zeros | high.zeros << shift, low.ones | high.ones << shift
    )


def _piece(unmerge: Instruction, reg: int, size: int, whole: KnownBits) -> KnownBits:
    pieces = [piece.reg for piece in unmerge.explicit_defs()]
    whole_type = unmerge.function.registers[unmerge.reg(len(pieces))].type
    if whole_type is None or whole_type.is_vector or whole.size != size * len(pieces):
        return KnownBits(size)
    shift = size * pieces.index(reg)
    return _bits(size, whole.zeros >> shift, whole.ones >> shift)


def _known_zeros(instr: Instruction, reg: int) -> int:
    """For the instructions whose operands' bits say nothing."""
    name = instr.opcode.name
    zeros = instr.function.target.hooks(Selection).known_zeros(instr) if reg == instr.reg(0) else 0
    if name == "G_ZEXTLOAD" and instr.memory_operands and instr.memory_operands[0].type:
        return zeros | -1 << instr.memory_operands[0].type.element.size
    if name == "G_FRAME_INDEX" and isinstance(slot := instr.operands[1], FrameOperand):
        return zeros | (slot.object.alignment - 1)
    if name == "G_ASSERT_ALIGN":
        return zeros | (instr.imm(2) - 1)
    return zeros
