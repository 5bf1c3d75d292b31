"""Floating-point and vector constants: by an immediate if one will do, or else from the pool."""

from __future__ import annotations

from typing import Final

from mirkit.ir import FloatOperand, Instruction, IntOperand, Operand, define, use
from mirkit.select import Selector, signed, unsigned
from mirkit.syntax.names import format_float

from .building import make, part, put, wants_small_code
from .operands import bit_mask
from .symbols import from_pool

_EXPONENT_BITS: Final = {16: 5, 32: 8, 64: 11}
_LETTERS: Final = {16: "H", 32: "S", 64: "D"}
_SHIFT_IN_ONES: Final = 256

Move = tuple[str, tuple[int, ...]]


def _short_real(bits: int, size: int) -> int | None:
    """The eight bits of FMOV: a sign, three bits of exponent and four of fraction."""
    width = _EXPONENT_BITS[size]
    dropped = size - width - 5
    exponent = unsigned(bits >> dropped + 4, width) - (1 << width - 1) + 1
    if unsigned(bits, dropped) or not -3 <= exponent <= 4:
        return None
    return bits >> size - 1 << 7 | (exponent + 3 ^ 4) << 4 | bits >> dropped & 15


def _is_cheap(selector: Selector, bits: int, size: int) -> bool:
    """Whether few enough moves build it in a general register."""
    is_small = wants_small_code(selector)
    if selector.has("fuse-literals") and not is_small:
        return True
    shifts = range(0, size, 16)
    quarters = [bits >> shift & 0xFFFF for shift in shifts]
    moves = len(quarters) - max(quarters.count(0), quarters.count(0xFFFF))
    if moves <= (1 if is_small else 2) or bit_mask(selector, bits, size) is not None:
        return True
    # A mask, with one quarter moved in afterwards.
    return not is_small and any(
        bit_mask(selector, bits & ~(0xFFFF << shift) | other << shift, size) is not None
        for shift in shifts
        for other in (0, 0xFFFF, bits >> (shift ^ 32) & 0xFFFF)
    )


def _in_ir(value: Operand) -> str:
    if isinstance(value, IntOperand):
        return f"i{value.size} {signed(value.value, value.size)}"
    assert isinstance(value, FloatOperand)
    return format_float(value)


def real(selector: Selector, instr: Instruction) -> bool:
    result, value = instr.reg(0), instr.operands[1]
    size = selector.size(result)
    if not isinstance(value, FloatOperand) or selector.bank(result) != "fpr":
        return False
    if size in (32, 64) or ((size == 16 and value.bits == 0) or selector.has("fullfp16")):
        short = _short_real(value.bits, size) if size in _LETTERS else None
        if size in _LETTERS and value.bits == 0:
            return put(selector, result, f"FMOV{_LETTERS[size]}0")
        if short is not None:
            return put(selector, result, f"FMOV{_LETTERS[size]}i", short)
    if size == 32 and selector.has("neon") and unsigned(value.bits, 24) == 0:
        both = make(selector, "fpr64", "MOVIv2i32", value.bits >> 24, 24)
        selector.emit("COPY", define(result), use(both, part(selector, 32)))
        return selector.constrain(result, "fpr32")
    if size in (32, 64) and _is_cheap(selector, value.bits, size):
        made = make(selector, f"gpr{size}", f"MOVi{size}imm", signed(value.bits, 64))
    elif size in (16, 32, 64, 128):
        made = from_pool(selector, _in_ir(value), size)
    else:
        return False
    selector.emit("COPY", define(result), use(made))
    return selector.constrain(result, f"fpr{size}")


def _repeated(value: int, size: int) -> int:
    return sum(value << shift for shift in range(0, 64, size))


def _shifted_byte(bits: int, is_long: bool, name: str) -> Move | None:
    word, half = unsigned(bits, 32), unsigned(bits, 16)
    if bits != _repeated(word, 32):
        return None
    for shift in (0, 8, 16, 24):
        if word & ~(0xFF << shift) == 0:
            return f"{name}v{4 if is_long else 2}i32", (word >> shift, shift)
    for shift in (8, 16):
        if word & ~(0xFF << shift) == (1 << shift) - 1:
            return f"{name}v{4 if is_long else 2}s_msl", (word >> shift, _SHIFT_IN_ONES + shift)
    for shift in (0, 8):
        if word >> 16 == half and half & ~(0xFF << shift) == 0:
            return f"{name}v{8 if is_long else 4}i16", (half >> shift, shift)
    return None


def _move(bits: int, is_long: bool) -> Move | None:
    """The one instruction that fills a vector with these 64 bits."""
    octets = bits.to_bytes(8, "little")
    if set(octets) <= {0, 0xFF}:
        mask = sum(1 << index for index, octet in enumerate(octets) if octet)
        return "MOVIv2d_ns" if is_long else "MOVID", (mask,)
    if found := _shifted_byte(bits, is_long, "MOVI"):
        return found
    if len(set(octets)) == 1:
        return f"MOVIv{16 if is_long else 8}b_ns", (octets[0],)
    if octets[:4] == octets[4:] and (short := _short_real(bits >> 32, 32)) is not None:
        return f"FMOVv{4 if is_long else 2}f32_ns", (short,)
    if is_long and (short := _short_real(bits, 64)) is not None:
        return "FMOVv2f64_ns", (short,)
    return _shifted_byte(unsigned(~bits, 64), is_long, "MVNI")


def _bits_of(value: Operand, size: int) -> int:
    assert isinstance(value, (IntOperand, FloatOperand))
    return unsigned(value.bits if isinstance(value, FloatOperand) else value.value, size)


def _splat(selector: Selector, result: int, bits: int) -> bool:
    size = selector.size(result)
    if bits == 0 and size == 64:
        whole = make(selector, "fpr128", "MOVIv2d_ns", 0)
        selector.emit("COPY", define(result), use(whole, part(selector, 64)))
        return selector.constrain(result, "fpr64")
    if found := _move(bits, size == 128):
        return put(selector, result, found[0], *found[1])
    for width in (32, 64, 16) if selector.has("fullfp16") else (32, 64):
        if found := _move(bits ^ _repeated(1 << width - 1, width), size == 128):
            negated = make(selector, f"fpr{size}", found[0], *found[1])
            name = "FNEGDr" if width == size else f"FNEGv{size // width}f{width}"
            return put(selector, result, name, use(negated))
    return False


def vector(selector: Selector, instr: Instruction) -> bool:
    """A `G_BUILD_VECTOR` or a `G_DUP` of constants."""
    result = instr.reg(0)
    whole = selector.type(result)
    if whole is None or whole.size not in (32, 64, 128) or selector.bank(result) != "fpr":
        return False
    size = whole.element.size
    if instr.opcode.name == "G_DUP":
        number = selector.constant(instr.reg(1), floats=True)
        if number is None:
            return False
        elements: list[Operand] = [IntOperand(size, number)] * whole.count
    else:
        parts = [each.reg for each in instr.reg_operands[1:]]
        found = [selector.source_definition(reg, "G_CONSTANT", "G_FCONSTANT") for reg in parts]
        elements = [each.operands[1] for each in found if each]
        if len(elements) < len(parts):
            return False
    values = {_bits_of(each, size) for each in elements}
    if (
        len(values) == 1
        and whole.size > 32
        and _splat(selector, result, _repeated(min(values), size))
    ):
        return True
    texts = [_in_ir(each) for each in elements]
    if len({text.split()[0] for text in texts}) > 1:
        texts = [_in_ir(IntOperand(size, _bits_of(each, size))) for each in elements]
    listed = f"splat ({texts[0]})" if len(values) == 1 else f"<{', '.join(texts)}>"
    text = f"<{whole.count} x {texts[0].split()[0]}> {listed}"
    selector.emit("COPY", define(result), use(from_pool(selector, text, whole.size)))
    return selector.constrain(result, f"fpr{whole.size}")
