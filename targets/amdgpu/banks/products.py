"""Products of 64 bits, which each unit has in a different form."""

from __future__ import annotations

from mirkit.legalize.types import S1, S32, S64

from ..subtarget import generation
from .halves import HALVED
from .site import Site, rewrites
from .uniform import first_lane


def multiply(site: Site) -> str | None:
    if len(site.parts(0)) != 2:
        return None
    (low, high), (x_low, x_high), (y_low, y_high) = site.parts(0), site.halves(1), site.halves(2)
    carried = site.add(site.op("G_UMULH", S32, x_low, y_low), site.mul(x_low, y_high))
    site.add(carried, site.mul(x_high, y_low), high)
    site.mul(x_low, y_low, low)
    site.remove()
    return HALVED


@rewrites("AMDGPU_S_MUL_U64_U32 AMDGPU_S_MUL_I64_I32")
def _product_of_words(site: Site) -> str:
    instr = site.instr
    site.use_stand_ins()
    if site.chosen[0] == "sgpr":
        site.rename(instr, "S_MUL_U64")
        for operand in instr.reg_operands:
            site.in_class("sgpr_64", operand.reg)
        return "the scalar unit multiplies all 64 bits"
    words = [site.in_class("vgpr_32", site.trunc(S32, each.reg)) for each in instr.uses()]
    zero = site.in_class("vreg_64", site.constant(S64, 0))
    carry = site.registers.create(site.target.register_class("vreg_64"))
    site.emit(instr.opcode.name.replace("S_MUL", "MAD"), [instr.reg(0), carry], [*words, zero])
    site.remove()
    return "the vector unit multiplies the low words"


@rewrites("AMDGPU_MAD_U64_U32 AMDGPU_MAD_I64_I32")
def _multiply_add(site: Site) -> str | None:
    """The carry is bit 64 of the exact sum: its sign, if the numbers have one."""
    if site.chosen[2] != "sgpr":
        return None
    site.use_stand_ins()
    result, carry_out, x, y, addend = (each.reg for each in site.instr.reg_operands)
    is_signed, is_divergent = "I64" in site.instr.opcode.name, site.chosen[0] == "vgpr"
    flag = S1 if is_divergent else S32
    low = site.on("sgpr", site.mul(x, y))
    high = _high_product(site, "G_SMULH" if is_signed else "G_UMULH", x, y)
    carry = zero = 0
    if is_signed:
        zero = site.on(site.bank(high), site.constant(S32, 0))
        if site.bank(high) == "vgpr":
            carry = site.icmp("slt", S1, high, zero)
        else:
            carry = site.on("sgpr", site.icmp("slt", S32, high, zero))
            carry = site.trunc(S1, carry) if is_divergent else carry
    if is_divergent or site.literal(addend) != 0:
        if is_divergent:
            low, high = site.copy_to("vgpr", low), site.copy_to("vgpr", high)
        addend_low, addend_high = site.unmerge(S32, addend)
        if is_signed:
            carry = site.xor(carry, site.icmp("slt", flag, addend_high, zero))
        low, between = site.multi("G_UADDO", [S32, flag], low, addend_low)
        high, last = site.multi("G_UADDE", [S32, flag], high, addend_high, between)
        carry = site.xor(carry, last) if is_signed else last
    carry = carry or site.constant(flag, 0)
    site.merge(result, [low, high])
    site.op("COPY" if is_divergent else "G_TRUNC", carry_out, carry)
    site.remove()
    return "its product is uniform, so the scalar unit multiplies"


def _high_product(site: Site, opcode: str, x: int, y: int) -> int:
    if generation(site.target) >= 9:
        return site.on("sgpr", site.op(opcode, S32, x, y))
    high = site.on("vgpr", site.op(opcode, S32, site.copy_to("vgpr", x), site.copy_to("vgpr", y)))
    return high if site.chosen[0] == "vgpr" else first_lane(site, high)
