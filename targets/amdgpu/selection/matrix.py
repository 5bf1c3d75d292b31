"""Matrix multiplications, whose opcodes are spelled from their intrinsics' names."""

from __future__ import annotations

from typing import Final

from mirkit.ir import ImmOperand, Instruction, Operand, RegOperand, define, use
from mirkit.select import Selector

from . import modifiers
from .lanes import intrinsic_name

_LARGEST_UNTIED_RESULT: Final = 128


def signedness(selector: Selector, is_signed: int) -> int:
    """The modifiers of packed integers."""
    return modifiers.OP_SEL_HIGH | (modifiers.NEG if is_signed else 0)


def multiply(selector: Selector, instr: Instruction) -> bool:
    name = intrinsic_name(instr)
    stem = "V_" + name.upper().replace(".", "_")
    if name.startswith("mfma.") and _has_shape(selector, name):
        return _dense(selector, instr, stem)
    if name.startswith("smfmac.") and selector.has("gfx940-insts"):
        return _sparse(selector, instr, stem)
    is_wave_wide = name.startswith(("wmma.", "swmmac.")) and selector.has("gfx11-plus")
    return is_wave_wide and not selector.has("gfx1250-insts") and _wave_wide(selector, instr, stem)


def _has_shape(selector: Selector, name: str) -> bool:
    if name.endswith((".f16", ".bf16", "32x32x32.i8", "16x16x64.i8")):
        return selector.has("gfx950-insts")
    if name.endswith("xf32"):
        return selector.has("xf32-insts")
    if name.endswith(("fp8", "bf8", "32x32x16.i8", "16x16x32.i8")):
        return selector.has("gfx940-insts")
    if name.endswith(("1k", "f64")):
        return selector.has("gfx90a-insts")
    is_dropped = name.endswith(("bf16", "32x32x8i8", "16x16x16i8")) and selector.has("gfx940-insts")
    return selector.has("mai-insts") and not is_dropped


def _dense(selector: Selector, instr: Instruction, stem: str) -> bool:
    """A large result either has the place of the accumulator, or must not overlap it."""
    result, accumulator = instr.reg(0), instr.reg(4)
    for shape in ("X16_I8", "X32_I8", "_XF32"):
        if selector.target.find_opcode(f"{stem}_e64") is None:
            stem = stem.replace(shape, shape.replace("_", ""))
    is_tied = selector.size(result) > _LARGEST_UNTIED_RESULT
    bank = "_vgprcd" if selector.bank(result) == "vgpr" else ""
    opcode = f"{stem}{'_mac' * is_tied}{bank}_e64"
    if selector.target.find_opcode(opcode) is None:
        return False
    operands = (use(instr.reg(2)), use(instr.reg(3)), use(accumulator), *instr.operands[5:8])
    return _emit(selector, opcode, define(result), *operands)


def _sparse(selector: Selector, instr: Instruction, stem: str) -> bool:
    if selector.target.find_opcode(f"{stem}_e64") is None:
        return False
    left, right, accumulator, index = (use(instr.reg(n)) for n in range(2, 6))
    operands = (left, right, index, instr.imm(6), instr.imm(7), accumulator)
    return _emit(selector, f"{stem}_e64", define(instr.reg(0)), *operands)


def _wave_wide(selector: Selector, instr: Instruction, stem: str) -> bool:
    """A flag before an integer matrix says that it is signed. One at the end clamps the result of
    integers, and chooses the half of each register for one of 16-bit floats.
    """
    wave = "w64" if selector.has("wave64") else "w32"
    ending = f"_{wave}_twoaddr" if selector.has("gfx12-plus") else f"_twoaddr_{wave}"
    opcode = selector.target.find_opcode(stem + ending)
    if opcode is None:
        return False
    regs = [use(operand.reg) for operand in instr.uses()]
    flags = [operand.value for operand in instr.operands if isinstance(operand, ImmOperand)]
    is_integer = "_IU" in stem
    fields: dict[str, Operand | int] = {
        f"src{n}_modifiers": modifiers.OP_SEL_HIGH for n in range(3)
    }
    if is_integer:
        fields |= {f"src{n}_modifiers": signedness(selector, flags[n]) for n in range(2)}
        fields["clamp"] = flags[2]
    elif any(flags):
        if selector.has("gfx12-plus"):
            return False
        fields["src2_modifiers"] = modifiers.OP_SEL_HIGH | modifiers.OP_SEL
    names = ("src0", "src1", "srcTiedDef", "src2") if len(regs) == 4 else ("src0", "src1", "src2")
    fields |= zip(names, regs, strict=True)
    operands = (fields.get(each.name, 0) for each in opcode.operands[1:])
    return _emit(selector, opcode.name, define(instr.reg(0)), *operands)


def _emit(selector: Selector, opcode: str, *operands: Operand | int) -> bool:
    """The intrinsics are overloaded, but an opcode takes matrices of one size."""
    for index, operand in enumerate(operands):
        rc = selector.target.operand_class(selector.target.opcode(opcode), index)
        if (
            isinstance(operand, RegOperand)
            and rc
            and max(selector.size(operand.reg), 32) != rc.size
        ):
            return False
    product = selector.emit(opcode, *operands)
    selector.inherit(product)
    return selector.constrain_operands(product)
