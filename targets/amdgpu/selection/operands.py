"""What the operands of AMDGPU's instructions can hold: inline constants, and the constant bus."""

from __future__ import annotations

from typing import Final

from mirkit.ir import use
from mirkit.select import Selector, signed, unsigned

# By size: 0.5, 1.0, 2.0 and 4.0, which may also be negative; then 1/(2 pi).
_INLINE_FLOATS: Final = {
    16: ((0x3800, 0x3C00, 0x4000, 0x4400), 0x3118),
    32: ((0x3F000000, 0x3F800000, 0x40000000, 0x40800000), 0x3E22F983),
    64: ((0x3FE << 52, 0x3FF << 52, 0x400 << 52, 0x401 << 52), 0x3FC45F306DC9C882),
}


def is_inline(selector: Selector, value: int, size: int) -> bool:
    """Whether an operand of `size` bits encodes the value without a literal."""
    magnitudes, inverse_two_pi = _INLINE_FLOATS[size]
    if -16 <= signed(value, size) <= 64 or unsigned(value, size - 1) in magnitudes:
        return True
    return unsigned(value, size) == inverse_two_pi and selector.has("inv-2pi-inline-imm")


def constant_bus_limit(selector: Selector) -> int:
    """How many scalar registers and literals one vector instruction may read."""
    return 2 if selector.has("gfx10-plus") else 1


def fit_constant_bus(selector: Selector, *regs: int) -> bool:
    return sum(selector.bank(reg) == "sgpr" for reg in regs) <= constant_bus_limit(selector)


def has_size(selector: Selector, reg: int, size: int) -> bool:
    return selector.size(reg) == size


def single_uses(selector: Selector, *regs: int) -> bool:
    return all(map(selector.registers.has_one_use, regs))


def is_lane_mask(selector: Selector, reg: int) -> bool:
    """Whether it is a boolean for each lane. A truncation to s1 is a plain bit, in any class."""
    entry = selector.registers[reg]
    if entry.reg_class is None:
        return entry.bank is not None and entry.bank.name == "vcc"
    is_boolean = entry.type is not None and entry.type.size == 1
    is_wave_wide = selector.class_named("bool").has_subclass(entry.reg_class)
    return is_boolean and is_wave_wide and selector.definition(reg, "G_TRUNC") is None


def part(selector: Selector, rc: str, reg: int, subreg: str) -> int:
    """Copy a sub-register to a new register of the class `rc`."""
    return selector.compute(rc, "COPY", use(reg, selector.target.subreg_index(subreg)))
