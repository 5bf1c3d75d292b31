"""`if`, `else` and `loop`, which become one terminator with the branch on their result."""

from __future__ import annotations

from mirkit.ir import BlockOperand, Instruction
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import Unable, require
from mirkit.legalize.steps import block_of

from ..subtarget import wave_size
from .building import callee, in_class


def _only_user(e: Editor, reg: int) -> Instruction:
    require(e.registers.has_one_use(reg))
    return e.registers.uses(reg)[0].instr


def branch_on_lanes(e: Editor, instr: Instruction) -> None:
    condition, *masks = regs(instr)
    branch = _only_user(e, condition)
    is_negated = branch.opcode.name == "G_XOR" and e.literal(branch.reg(2)) == -1
    if is_negated:
        negation, branch = branch, _only_user(e, branch.reg(0))
        e.erase(negation)
        ones = e.definition(negation.reg(2))
        if ones is not None and not e.registers[ones.reg(0)].uses:
            e.erase(ones)
    require(branch.block is instr.block and branch.opcode.name == "G_BRCOND")
    jump = branch.next
    require(jump is None or jump.opcode.name == "G_BR")
    taken, skipped = (
        block_of(branch.operands[1]),
        block_of(jump.operands[0]) if jump else instr.block.next,
    )
    if skipped is None:
        raise Unable
    if is_negated:
        taken, skipped = skipped, taken
    e.move_to(branch.block, branch)
    e.emit(f"SI_{callee(instr).upper()}", masks[:-1], [masks[-1], BlockOperand(skipped)])
    if jump is None:
        e.emit("G_BR", [], [BlockOperand(taken)])
    else:
        jump.set_operand(0, BlockOperand(taken))
    for mask in masks:
        in_class(e, mask, "sreg_32_xm0_xexec" if wave_size(e.target) == 32 else "sreg_64_xexec")
    e.erase(branch)
