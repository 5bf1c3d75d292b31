"""How often each block runs, estimated from branch probabilities.

A block's frequency is its mass in its loop, times the trip count and the mass of each loop around
it. Spill costs are compared to the last bit, so the arithmetic is llc's: numbers of 64
significant bits, scaled in the end so that the hottest block has 2**54.
"""

from __future__ import annotations

from typing import Final

from mirkit.analysis.block_mass import FULL_MASS, Masses
from mirkit.ir import CONTROL_FLOW, Analysis, Block, MachineFunction

_Scaled = tuple[int, int]
"""Digits and a binary exponent."""
_ONE: Final = (1, 0)
_HOTTEST: Final = (1, 54)
_TRIPS_OF_ENDLESS_LOOP: Final = (1, 12)


class BlockFrequencies(Analysis):
    """`frequencies[block]` is an integer, 0 for an unreachable block; `entry` is the entry's."""

    __slots__ = ("_frequencies", "entry")
    depends_on = (CONTROL_FLOW,)

    def __init__(self, function: MachineFunction) -> None:
        self._frequencies = dict.fromkeys(function.blocks, 0)
        self.entry = 1
        if not function.blocks:
            return
        masses = Masses(function)
        scales = {masses.top: _ONE}
        for loop in masses.loops:
            leaving = max(FULL_MASS - sum(loop.returning.values()), 0)
            trips = _divide(_ONE, _fraction(leaving)) if leaving else _TRIPS_OF_ENDLESS_LOOP
            outer = _multiply(scales[loop.parent or masses.top], trips)
            scales[loop] = _multiply(outer, _fraction(loop.mass))
        exact = [
            _multiply(scales[home], _fraction(mass))
            for home, mass in zip(masses.home, masses.mass, strict=True)
        ]
        factor = _divide(_HOTTEST, max(exact, key=_magnitude))
        for block, frequency in zip(masses.blocks, exact, strict=True):
            digits, exponent = _multiply(frequency, factor)
            whole = digits << exponent if exponent >= 0 else digits >> -exponent
            self._frequencies[block] = max(whole, 1)
        self.entry = self._frequencies[function.blocks[0]]

    def __getitem__(self, block: Block) -> int:
        return self._frequencies[block]

    def relative(self, block: Block) -> float:
        """How often the block runs for each call of the function."""
        return float(self._frequencies[block]) / float(self.entry)


def _fraction(mass: int) -> _Scaled:
    return _ONE if mass == FULL_MASS else (mass + 1, -64)


def _rounded(digits: int, exponent: int) -> _Scaled:
    excess = digits.bit_length() - 64
    return (
        (digits, exponent) if excess <= 0 else ((digits >> excess - 1) + 1 >> 1, exponent + excess)
    )


def _multiply(a: _Scaled, b: _Scaled) -> _Scaled:
    return _rounded(a[0] * b[0], a[1] + b[1])


def _divide(a: _Scaled, b: _Scaled) -> _Scaled:
    return _rounded((a[0] << 192) // b[0], a[1] - b[1] - 192)


def _magnitude(number: _Scaled) -> tuple[int, int]:
    length = number[0].bit_length()
    return length + number[1], number[0] << 65 - length
