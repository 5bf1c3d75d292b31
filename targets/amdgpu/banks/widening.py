"""The scalar unit has nothing below 32 bits, and only `vcc` has booleans: the rest are widened."""

from __future__ import annotations

from typing import Final

from mirkit.hooks.banks import opcodes
from mirkit.ir import IntOperand
from mirkit.legalize import Action, Step
from mirkit.legalize.types import S1, S16, S32

from . import halves, products
from .site import Site, rewrites

_BOOLEAN: Final = "its boolean is widened to 32 bits"
_SHIFTS: Final = opcodes("SHL LSHR ASHR")
_SIGNED: Final = opcodes("ASHR SMIN SMAX ABS")
_UNSIGNED: Final = opcodes("LSHR UMIN UMAX")


def _widen(site: Site, type_index: int = 0) -> None:
    site.use_stand_ins()
    site.take(Step(Action.WIDEN, type_index, S32), site.instr)


def _widen_condition(site: Site, index: int) -> None:
    site.set_input(site.instr, index, site.on("sgpr", site.zext(S32, site.instr.reg(index))))


# Booleans


@rewrites("CONSTANT IMPLICIT_DEF")
def _constant(site: Site) -> str | None:
    instr = site.instr
    if site.type(instr.reg(0)) is not S1 or site.chosen[0] == "vcc":
        return None
    site.use_stand_ins()
    if isinstance(value := instr.operands[-1], IntOperand):
        instr.set_operand(1, IntOperand(32, value.value & 1))
    site.convert_result(instr, S32)
    return _BOOLEAN


@rewrites("PHI")
def _phi(site: Site) -> str | None:
    instr = site.instr
    if site.type(instr.reg(0)) is not S1:
        return None
    if site.chosen[0] != "vcc":
        _widen(site)
        return _BOOLEAN
    site.use_stand_ins()
    others = [each for each in instr.uses() if site.bank(each.reg) != "vcc"]
    for operand in others:
        site.before_branches(instr, operand.index)
        operand.set_reg(site.copy_to("vcc", operand.reg))
    return "its inputs are copied to masks" if others else ""


@rewrites("ICMP FCMP UADDO USUBO UADDE SADDE USUBE SSUBE")
def _condition(site: Site) -> str | None:
    instr, index = site.instr, len(site.instr.explicit_defs()) - 1
    if site.chosen[0] != "sgpr":
        return None
    site.use_stand_ins()
    narrow, wide = instr.reg(index), site.new(S32)
    instr.reg_operand(index).set_reg(wide)
    if len(instr.explicit_operands()) == 5:
        _widen_condition(site, 4)
    site.below()
    site.trunc(narrow, wide)
    return _BOOLEAN


@rewrites("BRCOND")
def _branch(site: Site) -> str | None:
    if site.chosen[0] != "sgpr":
        return None
    _widen_condition(site, 0)
    return _BOOLEAN


@rewrites("SELECT")
def _select(site: Site) -> str | None:
    if site.chosen[1] != "sgpr":
        return halves.select(site)
    site.use_stand_ins()
    _widen_condition(site, 1)
    return _BOOLEAN


@rewrites("AND OR XOR")
def _logic(site: Site) -> str | None:
    instr, size = site.instr, site.size(site.instr.reg(0))
    if size == 1 and site.chosen[0] != "vcc":
        _widen(site)
        return _BOOLEAN
    if size != 16 or site.chosen[0] != "sgpr":
        return halves.logic(site)
    if instr.opcode.name == "G_XOR" and site.literal(instr.reg(2)) == -1:
        # Selection can then still see a negation.
        site.convert_input(instr, 1, "G_ANYEXT", S32)
        site.convert_input(instr, 2, "G_SEXT", S32)
        site.convert_result(instr, S32)
    else:
        _widen(site)
    return "the scalar unit has no 16-bit form, so it is widened"


# Arithmetic of 16 bits


@rewrites("ADD SUB MUL SHL LSHR ASHR SMIN SMAX UMIN UMAX ABS")
def _arithmetic(site: Site) -> str | None:
    instr, name = site.instr, site.instr.opcode.name
    result = instr.reg(0)
    if name == "G_ABS" and site.bank(instr.reg(1)) == "vgpr":
        source = instr.reg(1)
        site.op("G_SMAX", site.parts(0)[0], source, site.neg(source))
        site.remove()
        return "the vector unit lacks it, so it is a maximum"
    if site.chosen[0] != "sgpr":
        return products.multiply(site)
    if site.type(result) is S16:
        _widen(site)
        if name in _SHIFTS:
            _widen(site, 1)
        return "the scalar unit has no 16-bit form, so it is widened"
    if str(site.type(result)) != "<2 x s16>":
        return None
    inputs = [_unpack(site, each.reg) for each in instr.uses()]
    elements = [site.op(name, S32, *lane) for lane in zip(*inputs, strict=True)]
    site.op("G_BUILD_VECTOR_TRUNC", site.parts(0)[0], *elements)
    site.remove()
    return "the scalar unit has no packed form, so each element is widened"


def _unpack(site: Site, pair: int) -> tuple[int, int]:
    """Both elements, extended as the operation needs."""
    name, word = site.instr.opcode.name, site.bitcast(S32, pair)
    if name in _SIGNED:
        return site.sext_inreg(word, 16), site.ashr(word, site.constant(S32, 16))
    high = site.lshr(word, site.constant(S32, 16))
    return site.zext_inreg(word, 16) if name in _UNSIGNED else word, high
