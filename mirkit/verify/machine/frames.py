"""Call frames are set up and destroyed in pairs, alike on every path; the stack guard is on top."""

from __future__ import annotations

from typing import NamedTuple

from mirkit.analysis.order import walk
from mirkit.description import Opcode
from mirkit.hooks.verifier import InstructionChecks
from mirkit.ir import Block, ImmOperand, Instruction, MachineFunction, Property, StackObject
from mirkit.verify.machine.problems import Findings


class _Stack(NamedTuple):
    """How far the stack pointer has been moved, and whether a call frame is open."""

    offset: int = 0
    is_open: bool = False

    def __str__(self) -> str:
        return f"({self.offset}, {self.is_open:d})"


def check_call_frames(function: MachineFunction, setup: Opcode | None, found: Findings) -> None:
    entering: dict[Block, _Stack] = {}
    leaving: dict[Block, _Stack] = {}
    markers = setup, function.target.call_frame_destroy_opcode
    for block, parent, is_new in walk(function):
        if not is_new:
            continue
        stack = entering[block] = _Stack() if parent is None else leaving[parent]
        declared = int(block.attributes.get("call-frame-size", 0))
        if declared != -stack.offset:
            differs = "does not match value computed from predecessor"
            detail = f"Call frame size on entry {declared} {differs} {-stack.offset}"
            found.in_block(f"Call frame size on entry {differs}", block, detail)
        for instr in block:
            if instr.opcode in markers:
                stack = _step(stack, instr, instr.opcode is setup, found)
        leaving[block] = stack
        _check_neighbours(block, entering, leaving, found)
        if block.last is not None and block.last.opcode.is_return:
            if stack.is_open:
                found.in_block("A return block ends with a FrameSetup.", block)
            if stack.offset:
                found.in_block("A return block ends with a nonzero stack adjustment.", block)


def _step(stack: _Stack, instr: Instruction, opens: bool, found: Findings) -> _Stack:
    # A setup's second operand is what was pushed before it.
    sizes = instr.operands[: 2 if opens else 1]
    size = sum(operand.value for operand in sizes if isinstance(operand, ImmOperand))
    if opens and stack.is_open:
        found.at("FrameSetup is after another FrameSetup", instr)
    elif not opens and not stack.is_open:
        found.at("FrameDestroy is not after a FrameSetup", instr)
    elif not opens and abs(stack.offset) != size:
        detail = f"FrameDestroy <{size}> is after FrameSetup <{abs(stack.offset)}>."
        found.at("FrameDestroy <n> is after FrameSetup <m>", instr, detail)
    function = found.function
    if Property.IS_SSA not in function.properties and not function.frame.adjusts_stack:
        found.at("AdjustsStack not set in presence of a frame pseudo instruction.", instr)
    return _Stack(stack.offset + (-size if opens else size), opens)


def _check_neighbours(
    block: Block, entering: dict[Block, _Stack], leaving: dict[Block, _Stack], found: Findings
) -> None:
    for other in block.predecessors:
        if leaving.get(other, entering[block]) != entering[block]:
            detail = (
                f"Predecessor {other} has exit state {leaving[other]}, "
                f"while {block} has entry state {entering[block]}."
            )
            found.in_block("The exit stack state of a predecessor is inconsistent.", block, detail)
    for other in block.successors:
        if entering.get(other, leaving[block]) != leaving[block]:
            detail = (
                f"Successor {other} has entry state {entering[other]}, "
                f"while {block} has exit state {leaving[block]}."
            )
            found.in_block("The entry stack state of a successor is inconsistent.", block, detail)


def check_stack_protector(function: MachineFunction, guard: StackObject, found: Findings) -> None:
    """Only once the frame is laid out. Spill slots cannot overflow, and may lie above the guard."""
    if not function.frame.stack_size:
        return
    grows_up = function.target.hooks(InstructionChecks).stack_grows_up
    for item in function.frame.objects:
        if item is guard or item.is_dead or item.kind != "default" or item.stack_id != "default":
            continue
        if guard.offset < item.offset + item.size and item.offset < guard.offset + guard.size:
            found.in_function("Stack protector overlaps with another stack object")
            return
        if item.offset <= guard.offset if grows_up else item.offset >= guard.offset:
            found.in_function("Stack protector is not the top-most object on the stack")
            return
