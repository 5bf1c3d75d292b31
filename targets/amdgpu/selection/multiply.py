"""The 64-bit sum of an addend and the product of two 32-bit factors."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from mirkit.ir import Instruction, RegOperand, use
from mirkit.select import Selector, assumed


def wide_result_and_carry(selector: Selector) -> tuple[Callable[[], RegOperand], ...]:
    """Two new registers. llc numbers the carry first, although it is written second."""
    carry = cache(lambda: use(selector.new("unused_carry")))

    def result() -> RegOperand:
        carry()
        return use(selector.new("vreg_64"))

    return result, carry


def wide_multiply_add(selector: Selector, instr: Instruction) -> bool:
    assumed(selector, "gfx7-plus")
    types = instr.opcode.name.removeprefix("G_AMDGPU_MAD_")
    operands = [operand.copy() for operand in instr.operands]
    if selector.has("gfx1250-insts") and not selector.registers[instr.reg(1)].uses:
        del operands[1]
        opcode = f"V_MAD_NC_{types}_e64"
    else:
        opcode = f"V_MAD_{types}{'_gfx11' if selector.has('mad-intra-fwd-bug') else ''}_e64"
    wide = selector.emit(opcode, *operands, 0)
    wide.flags = instr.flags
    wide.reg_operand(0).is_early_clobber = True
    return selector.constrain_operands(wide)
