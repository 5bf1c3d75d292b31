"""The vector unit has few operations of 64 bits. The others are built from the halves."""

from __future__ import annotations

from typing import Final

from mirkit.legalize import Action, Step
from mirkit.legalize.types import S1, S32, S64

from .site import Site, rewrites

HALVED: Final = "the vector unit has no 64-bit form, so it is done in halves"
_WORD_COUNTS: Final = {
    "G_CTLZ_ZERO_UNDEF": "G_AMDGPU_FFBH_U32",
    "G_CTTZ_ZERO_UNDEF": "G_AMDGPU_FFBL_B32",
}


def _each_half(site: Site, first: int, *shared: int) -> str | None:
    """The operands from `first` on are split too."""
    instr, results = site.instr, site.parts(0)
    if len(results) != 2:
        return None
    inputs = [site.halves(first), site.halves(first + 1)]
    for result, left, right in zip(results, *inputs, strict=True):
        site.op(instr.opcode.name, result, *shared, left, right, flags=instr.flags)
    site.remove()
    return HALVED


def logic(site: Site) -> str | None:
    return _each_half(site, 1)


def select(site: Site) -> str | None:
    return _each_half(site, 2, *site.parts(1))


# Extensions


@rewrites("SEXT ZEXT ANYEXT")
def _extension(site: Site) -> str | None:
    name, source, (low, *high) = site.instr.opcode.name, site.instr.reg(1), site.parts(0)
    is_mask = site.chosen[1] == "vcc" and site.type(source) is S1
    if is_mask:
        true, false = site.constant(S32, -1 if name == "G_SEXT" else 1), site.constant(S32, 0)
        if site.size(low) == 32:
            site.select(source, true, false, low)
        else:
            site.resize(name, low, site.select(source, true, false))
    elif high:
        site.resize(name, low, source)
    else:
        return None
    for upper in high:
        if name == "G_ZEXT":
            site.constant(upper, 0)
        elif name == "G_ANYEXT":
            site.undef(upper)
        elif is_mask:
            site.copy(upper, low)
        else:
            site.ashr(low, site.constant(S32, 31), upper)
    site.remove()
    return "a mask cannot be extended, so it is a select" if is_mask else HALVED


@rewrites("SEXT_INREG")
def _extension_in_place(site: Site) -> str | None:
    if len(site.parts(0)) != 2:
        return None
    (low, high), sources, bits = site.parts(0), site.parts(1), site.instr.imm(2)
    if bits > 32:
        site.copy(low, sources[0])
        site.sext_inreg(sources[1], bits - 32, high)
    else:
        # Both halves must see the same value of an undefined input.
        frozen = site.op("G_FREEZE", low if bits == 32 else S32, sources[0])
        if bits < 32:
            site.sext_inreg(frozen, bits, low)
        site.ashr(low, site.constant(S32, 31), high)
    site.remove()
    return HALVED


# Bits


@rewrites("CTPOP BITREVERSE")
def _bits(site: Site) -> str | None:
    if site.chosen[0] == "sgpr" or site.size(site.instr.reg(1)) != 64:
        return None
    site.use_stand_ins()
    if site.instr.opcode.name == "G_CTPOP":
        site.take(Step(Action.NARROW, 1, S32), site.instr)
    else:
        site.take(Step(Action.NARROW, 0, S32), site.instr)
    return HALVED


@rewrites("CTLZ_ZERO_UNDEF CTTZ_ZERO_UNDEF AMDGPU_FFBH_U32 AMDGPU_FFBL_B32")
def _count(site: Site) -> str | None:
    """The count in a word of zeros is -1, which loses an unsigned minimum."""
    name, words = site.instr.opcode.name, site.parts(1)
    if len(words) != 2:
        return None
    count = _WORD_COUNTS.get(name, name)
    near, far = [site.op(count, S32, w) for w in (words[::-1] if "FFBH" in count else words)]
    far = site.op("G_UADDSAT" if name == count else "G_ADD", S32, far, site.constant(S32, 32))
    site.op("G_UMIN", site.parts(0)[0], near, far)
    site.remove()
    return HALVED


@rewrites("SBFX UBFX", "llvm.amdgcn.sbfe", "llvm.amdgcn.ubfe")
def _field(site: Site) -> str | None:
    site.use_stand_ins()
    instr = site.instr
    result, source, offset, width = (each.reg for each in instr.reg_operands[:4])
    callee = getattr(instr.operands[1], "name", "")
    is_signed = instr.opcode.name == "G_SBFX" or callee.endswith("sbfe")
    if site.chosen[0] == "sgpr":
        return _scalar_field(site, is_signed, result, source, offset, width)
    if site.size(result) != 64:
        return None
    shift, extract = ("G_ASHR", "G_SBFX") if is_signed else ("G_LSHR", "G_UBFX")
    shifted = site.op(shift, S64, source, offset)
    low, high = site.unmerge(S32, shifted)
    bits = site.known_constant(width)
    if bits is None:
        spare = site.sub(site.constant(S32, 64), width)
        site.op(shift, result, site.shl(shifted, spare), spare)
    else:
        zero = site.constant(S32, 0)
        if bits > 32:
            high = site.op(extract, S32, high, zero, site.constant(S32, bits - 32))
        else:
            low = site.op(extract, S32, low, zero, width)
            high = site.ashr(low, site.constant(S32, 31)) if is_signed else zero
        site.merge(result, [low, high])
    site.remove()
    return HALVED


def _scalar_field(
    site: Site, is_signed: bool, result: int, source: int, offset: int, width: int
) -> str:
    from mirkit.select import Selector

    size = site.size(result)
    both = site.or_(site.zext_inreg(offset, 6), site.shl(width, site.constant(S32, 16)))
    selected = site.emit(f"S_BFE_{'I' if is_signed else 'U'}{size}", [result], [source, both])
    Selector(site.function).constrain_operands(selected)
    site.remove()
    return "the scalar form takes the offset and the width in one operand"
