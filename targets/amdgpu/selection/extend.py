"""Extensions and truncations of any width."""

from __future__ import annotations

from typing import Final

from mirkit.description import RegisterClass
from mirkit.ir import Instruction, RegOperand, define, use
from mirkit.select import Selector

from .operands import part
from .tuples import join, narrow_to, subreg_at

# What `V_MOV_B32_sdwa` is told: write the high word, keep the rest, read the low word.
_LOW_WORD_TO_HIGH: Final = (5, 2, 4)


def extend(selector: Selector, instr: Instruction) -> bool:
    result, source = instr.reg(0), instr.reg(1)
    value, bank = selector.type(result), _plain_bank(selector, source)
    if value is None or not value.is_scalar or value.size > 64:
        return False
    is_signed = instr.opcode.name != "G_ZEXT"
    width = instr.imm(2) if instr.opcode.name == "G_SEXT_INREG" else selector.size(source)
    if bank == "sgpr" and selector.bank(result) == "sgpr":
        extend_scalar = _extend_scalar if value.size <= 32 else _extend_scalar_to_64
        return extend_scalar(selector, result, source, width, is_signed)
    if bank != "vgpr" or value.size > 32:
        return False
    if not is_signed and width <= 6:
        return selector.replace("V_AND_B32_e32", define(result), (1 << width) - 1, use(source))
    opcode = "V_BFE_I32_e64" if is_signed else "V_BFE_U32_e64"
    return selector.replace(opcode, define(result), use(source), 0, width)


def _plain_bank(selector: Selector, reg: int) -> str:
    """The bank, where one bit in a scalar register is not taken for a lane mask."""
    rc = selector.registers[reg].reg_class
    bank = selector.registers[reg].bank if rc is None else selector.hooks.bank_of_class(rc, None)
    return "" if bank is None else bank.name


def _extend_scalar(selector: Selector, result: int, source: int, width: int, signed: bool) -> bool:
    if not (selector.constrain(source, "sreg_32") and selector.constrain(result, "sreg_32")):
        return False
    if signed and selector.size(result) == 32 and width in (8, 16):
        selector.emit(f"S_SEXT_I32_I{width}", define(result), use(source))
    elif not signed and width <= 6:
        selector.emit("S_AND_B32", define(result), use(source), (1 << width) - 1, dead=True)
    else:
        opcode = "S_BFE_I32" if signed else "S_BFE_U32"
        selector.emit(opcode, define(result), use(source), width << 16)
    return True


def _extend_scalar_to_64(
    selector: Selector, result: int, source: int, width: int, signed: bool
) -> bool:
    is_wide = selector.size(source) > 32
    if not selector.constrain(source, "sreg_64" if is_wide else "sreg_32"):
        return False
    low = use(source, selector.target.subreg_index("sub0") if is_wide else 0)
    if width == 32 and signed:
        high = selector.compute("sreg_32", "S_ASHR_I32", low.copy(), 31, dead=True)
        join(selector, result, [low, use(high)], 32)
        return selector.constrain(result, "sreg_64")
    wide = source if width > 32 else selector.new("sreg_64")
    if width <= 32:
        join(selector, wide, [low, use(selector.compute("sreg_32", "IMPLICIT_DEF"))], 32)
    selector.emit("S_BFE_I64" if signed else "S_BFE_U64", define(result), use(wide), width << 16)
    return selector.constrain(result, "sreg_64")


def any_extend(selector: Selector, instr: Instruction) -> bool:
    result, source = instr.reg(0), instr.reg(1)
    value, rc = selector.type(result), selector.class_for(source)
    if value is None or not value.is_scalar or value.size > 64 or rc is None:
        return False
    if _plain_bank(selector, source) == "vcc" or (value.size > 32 and rc.size != 32):
        return False
    if value.size <= 32:
        selector.mutate("COPY")
    else:
        join(selector, result, [use(source), use(selector.compute(rc, "IMPLICIT_DEF"))], 32)
    return selector.constrain(result) and selector.constrain(source)


def truncate(selector: Selector, instr: Instruction) -> bool:
    """A result of one bit stays in the source's bank: it is no lane mask."""
    result, source = instr.reg(0), instr.reg(1)
    value, bank = selector.type(result), selector.bank(source)
    if value is None or (value.size > 1 and selector.bank(result) != bank):
        return False
    rc = selector.hooks.class_on_bank(bank, value.size)
    if rc is not None and rc.size == 16:
        rc = selector.class_for(result)  # A user may have asked for a whole register.
    whole = selector.hooks.class_on_bank(bank, selector.size(source))
    if not (rc and whole and selector.constrain(source, whole) and selector.constrain(result, rc)):
        return False
    if value.is_vector:
        is_pair = value.text == "<2 x s16>" and whole.size == 64
        return is_pair and _truncate_pair(selector, result, source, rc)
    # Of a tuple, llc copies a whole register even to a 16-bit one.
    size = max(rc.size, 32) if whole.size > 32 else rc.size
    subreg = subreg_at(selector, 0, size) if size < whole.size else 0
    if subreg is None or not narrow_to(selector, source, subreg):
        return False
    copy = selector.mutate("COPY")
    copy.reg_operand(1).subreg = subreg
    if rc.size < whole.size == 32:
        copy.flags = 0
    return True


def _truncate_pair(selector: Selector, result: int, source: int, rc: RegisterClass) -> bool:
    low, high = (use(part(selector, rc.name, source, half)) for half in ("sub0", "sub1"))
    is_scalar = selector.bank(source) == "sgpr"
    if not is_scalar and selector.has("sdwa"):
        move = selector.emit("V_MOV_B32_sdwa", define(result), 0, high, 0, *_LOW_WORD_TO_HIGH)
        kept = RegOperand(low.reg, is_implicit=True)
        move.add_operand(kept)
        kept.tie(move.reg_operand(0))
        return True
    shifted, masked, mask = (selector.new(rc) for _ in range(3))
    if is_scalar:
        selector.emit("S_LSHL_B32", define(shifted), high, 16, dead=True)
    else:
        selector.emit("V_LSHLREV_B32_e64", define(shifted), 16, high)
    selector.emit("S_MOV_B32" if is_scalar else "V_MOV_B32_e32", define(mask), 0xFFFF)
    logic = "S_{}_B32" if is_scalar else "V_{}_B32_e64"
    selector.emit(logic.format("AND"), define(masked), low, use(mask), dead=True)
    selector.emit(logic.format("OR"), define(result), use(shifted), use(masked), dead=True)
    return True
