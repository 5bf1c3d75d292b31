"""Long multiplication by the 64-bit multiply-add.

Column k is the sum of the products of words i and k - i. It is added to words k and k + 1 of the
result by a chain of multiply-adds, whose carries are then owed to word k + 2. Columns go in pairs,
the even one first, so that most 64-bit sums are in aligned registers.
"""

from __future__ import annotations

from mirkit.analysis.known_bits import known_bits
from mirkit.ir import Instruction
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import require
from mirkit.legalize.types import S1, S32, S64

from .building import halves
from .processor import processor


def multiply(e: Editor, instr: Instruction) -> None:
    result, x, y = regs(instr)
    require(e.type(result).is_scalar and e.size(result) > 32)
    words = [e.new(S32) for _ in range(2 * e.size(result) // 32)]
    product = _Product(e, e.unmerge_into(words[::2], x), e.unmerge_into(words[1::2], y))
    e.merge(result, product.build())


class _Product:
    """A word of the sum is 0 until something is added to it."""

    def __init__(self, e: Editor, xs: list[int], ys: list[int]) -> None:
        self.e, self.xs, self.ys = e, xs, ys
        self.zeros = {each for each in xs + ys if self._is_zero(each)}
        self.owed: list[list[int]] = [[] for _ in range(len(xs) + 2)]
        # Before gfx10, a multiply-add is no slower than a multiplication and an addition.
        self.prefers_long = processor(e).generation < 10

    def build(self) -> list[int]:
        e, count = self.e, len(self.xs)
        words, apart, carry = [0] * count, e.target.has_feature("full-rate-64-ops"), 0
        words[:2] = self._column(0, words[:2])
        for odd in range(1, count, 2):
            even = odd + 1
            if even < count:
                words[even : even + 2] = self._column(even, words[even : even + 2])
            if not apart:
                words[odd : odd + 2] = self._column(odd, words[odd : odd + 2])
            else:
                # An odd pair of registers would need copies, so its sum is added afterwards.
                for at, part in enumerate(self._column(odd, [0, 0][: count - odd]), odd):
                    words[at], carry = self._add(words[at], part, carry, count == 2)
            for at in range(odd, min(odd + 2, count)):
                words[at] = self._settle(at, words[at])
        return [each or e.constant(S32, 0) for each in words]

    def _is_zero(self, reg: int) -> bool:
        return known_bits(self.e.function, reg).maximum == 0

    def _add(self, x: int, y: int, carry: int, is_last: bool = False) -> list[int]:
        e = self.e
        x, y = x or e.constant(S32, 0), y or e.constant(S32, 0)
        if carry:
            return e.multi("G_UADDE", [S32, S1], x, y, carry)
        return [e.add(x, y), 0] if is_last else e.multi("G_UADDO", [S32, S1], x, y)

    def _column(self, at: int, words: list[int]) -> list[int]:
        e, owed = self.e, self.owed[at]
        pairs = [(self.xs[i], self.ys[at - i]) for i in range(at + 1)]
        # The highest word needs only the low halves, and their additions take in its carries.
        while pairs and len(words) == 1 and (owed or not self.prefers_long):
            x, y = pairs.pop(0)
            if self.zeros.isdisjoint((x, y)):
                low = e.mul(x, y)
                is_first = not words[0] or self._is_zero(words[0])
                words = [low if is_first else self._add(words[0], low, _pop(owed), True)[0]]
        if not pairs:
            return words
        may_carry = len(words) == 2 and all(words)
        if may_carry:
            total = e.merge(S64, words)
        elif words[0]:
            total = e.op("G_ZEXT" if len(words) == 2 else "G_ANYEXT", S64, words[0])
        else:
            total = e.constant(S64, 0)
        for x, y in filter(self.zeros.isdisjoint, pairs):
            total, carry = e.multi("G_AMDGPU_MAD_U64_U32", [S64, S1], x, y, total)
            self.owed[at + 2] += [carry] * may_carry
            may_carry = True
        return halves(e, total)[: len(words)]

    def _settle(self, at: int, word: int) -> int:
        """Add the carries that a word is owed."""
        e, owed = self.e, self.owed[at]
        if not owed:
            return word
        if len(owed) == 1 and not word:
            return e.zext(S32, owed[0])
        total = e.zext(S32, owed[0]) if len(owed) > 1 else 0
        for carry in owed[1:-1]:
            total = self._add(total, 0, carry)[0]
        total, carry = self._add(total, word, owed[-1])
        self.owed[at + 1] += [carry] * bool(word)
        return total


def _pop(carries: list[int]) -> int:
    return carries.pop() if carries else 0
