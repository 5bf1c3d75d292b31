"""Moving what is in one spill slot to another."""

from collections.abc import Mapping

from mirkit.ir import FrameOperand, Instruction, StackObject


def redirect_slots(instr: Instruction, homes: Mapping[StackObject, StackObject]) -> None:
    """Make the instruction name each slot's new home."""
    for index, operand in enumerate(instr.operands):
        if isinstance(operand, FrameOperand) and operand.object in homes:
            instr.set_operand(index, FrameOperand(homes[operand.object]))
    instr.memory_operands = tuple(
        access._replace(base=homes.get(access.base, access.base))
        if isinstance(access.base, StackObject)
        else access
        for access in instr.memory_operands
    )
