"""Widening of operations whose result depends on the width: overflow, saturation, bit counts."""

from __future__ import annotations

from mirkit.ir import Instruction, LowLevelType
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.steps import widens


def _extension(instr: Instruction) -> str:
    return "G_SEXT" if instr.opcode.name[2] == "S" else "G_ZEXT"


@widens("G_UADDO G_SADDO G_USUBO G_SSUBO G_UADDE G_SADDE G_USUBE G_SSUBE")
def _overflow(e: Editor, instr: Instruction, index: int, wide: LowLevelType) -> None:
    """The result overflows if it is not the extension of its own low bits."""
    result, overflow, x, y, *carry = regs(instr)
    if index == 1:
        if carry:
            e.convert_input(instr, 4, e.bool_extension(wide.is_vector, False), wide)
        e.convert_result(instr, wide, index=1)
        return
    extension, operation = _extension(instr), instr.opcode.name[3:6]
    x, y = e.op(extension, wide, x), e.op(extension, wide, y)
    if carry:
        exact = e.multi(f"G_U{operation}E", [wide, e.type(overflow)], x, y, *carry)[0]
    else:
        exact = e.like(f"G_{operation}", x, y)
    e.icmp("ne", overflow, exact, e.op(extension, wide, e.trunc(e.type(result), exact)))
    e.trunc(result, exact)


@widens("G_UMULO G_SMULO")
def _product_overflow(e: Editor, instr: Instruction, index: int, wide: LowLevelType) -> None:
    if index == 1:
        e.convert_result(instr, wide, index=1)
        return
    result, overflow, x, y = regs(instr)
    extension, bits, flag = _extension(instr), e.type(result).element.size, e.type(overflow)
    x, y = e.op(extension, wide, x), e.op(extension, wide, y)
    is_exact = wide.element.size >= 2 * bits
    product, *wrapped = (
        [e.mul(x, y)] if is_exact else e.multi(instr.opcode.name, [wide, flag], x, y)
    )
    e.trunc(result, product)
    low = (e.sext_inreg if extension == "G_SEXT" else e.zext_inreg)(product, bits)
    differs = e.icmp("ne", overflow if is_exact else flag, product, low)
    if wrapped:
        e.or_(wrapped[0], differs, overflow)


@widens("G_UADDSAT G_SADDSAT G_USUBSAT G_SSUBSAT G_USHLSAT G_SSHLSAT")
def _saturating(e: Editor, instr: Instruction, index: int, wide: LowLevelType) -> None:
    """Done in the top bits, where the wide type saturates alike."""
    (result, x, y), name = regs(instr), instr.opcode.name
    is_shift = "SHL" in name
    x, y = e.anyext(wide, x), e.resize("G_ZEXT" if is_shift else "G_ANYEXT", wide, y)
    spare = e.constant(wide, wide.element.size - e.type(result).element.size)
    top = e.like(name, e.shl(x, spare), y if is_shift else e.shl(y, spare), flags=instr.flags)
    e.trunc(result, e.like("G_ASHR" if name[2] == "S" else "G_LSHR", top, spare))


@widens("G_CTLZ G_CTLZ_ZERO_UNDEF G_CTTZ G_CTTZ_ZERO_UNDEF G_CTPOP")
def _count(e: Editor, instr: Instruction, index: int, wide: LowLevelType) -> None:
    if index == 0:
        e.convert_result(instr, wide)
        return
    (result, x), name = regs(instr), instr.opcode.name
    bits = e.type(x).element.size
    x = e.op("G_ANYEXT" if name.startswith("G_CTTZ") else "G_ZEXT", wide, x)
    if name == "G_CTTZ":
        name, x = "G_CTTZ_ZERO_UNDEF", e.or_(x, e.constant(wide, 1 << bits))
    elif name == "G_CTLZ_ZERO_UNDEF":
        x = e.shl(x, e.constant(wide, wide.element.size - bits))
    count = e.like(name, x)
    if name == "G_CTLZ":
        count = e.sub(count, e.constant(wide, wide.element.size - bits))
    e.resize("G_ZEXT", result, count)


@widens("G_BSWAP G_BITREVERSE")
def _reversal(e: Editor, instr: Instruction, index: int, wide: LowLevelType) -> None:
    result, is_swap = instr.reg(0), instr.opcode.name == "G_BSWAP"
    shifted, reversal, amount = (e.new(wide) if made else 0 for made in (is_swap, True, is_swap))
    e.convert_input(instr, 1, "G_ANYEXT", wide)
    instr.reg_operand(0).set_reg(reversal)
    e.next = instr.next
    amount = e.constant(amount or wide, wide.element.size - e.type(result).element.size)
    e.trunc(result, e.lshr(reversal, amount, shifted))


@widens("G_FPTOSI_SAT G_FPTOUI_SAT")
def _saturating_conversion(e: Editor, instr: Instruction, index: int, wide: LowLevelType) -> None:
    if index == 1:
        e.convert_input(instr, 1, "G_FPEXT", wide)
        return
    result, value = e.swap_result(instr, wide)
    bits = e.type(result).element.size
    if instr.opcode.name == "G_FPTOUI_SAT":
        e.trunc(result, e.like("G_UMIN", value, e.constant(wide, (1 << bits) - 1)))
        return
    most, least = e.constant(wide, (1 << bits - 1) - 1), e.constant(wide, -1 << bits - 1)
    e.trunc(result, e.like("G_SMAX", e.like("G_SMIN", value, most), least))
