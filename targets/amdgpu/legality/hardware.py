"""Traps, and the operations on the wave's own state."""

from __future__ import annotations

from typing import Final

from mirkit.analysis.generic_values import signed
from mirkit.ir import Block, BlockOperand, ImmOperand, Instruction, RegOperand, probability
from mirkit.legalize import Editor
from mirkit.legalize.types import S32, S64

from . import arguments
from .building import call, halves, immediates, warn
from .metadata import code_object_version
from .processor import processor
from .shapes import P4

MODE, _TRAP_STATUS = 1, 3
_TRAP, _DEBUG_TRAP = 2, 3
_QUEUE_IN_HIDDEN_ARGUMENTS: Final = 200
_GET_DOORBELL, _INTERRUPT, _DOORBELL_BITS, _ABORT_QUEUE = 128, 1, 0x3FF, 0x400


def register_field(register: int, offset: int, width: int) -> int:
    """How `S_GETREG_B32` names some bits of a hardware register."""
    return register | offset << 6 | (width - 1) << 11


_ENVIRONMENT: Final = register_field(MODE, 0, 23), register_field(_TRAP_STATUS, 0, 5)


def get_environment(e: Editor, instr: Instruction) -> None:
    parts = [call(e, "s.getreg", [S32], ImmOperand(field))[0] for field in _ENVIRONMENT]
    e.merge(instr.reg(0), parts)


def set_environment(e: Editor, instr: Instruction) -> None:
    for field, part in zip(_ENVIRONMENT, halves(e, instr.reg(0)), strict=True):
        call(e, "s.setreg", [], ImmOperand(signed(field, 16)), part)


def save_stack(e: Editor, instr: Instruction) -> None:
    e.op("G_AMDGPU_WAVE_ADDRESS", instr.reg(0), e.target.register(e.legality.stack_pointer))


def _has_handler(e: Editor) -> bool:
    return e.target.has_feature("trap-handler") and e.target.triple_parts.system == "amdhsa"


def debug_trap(e: Editor, instr: Instruction) -> None:
    if _has_handler(e):
        e.emit("S_TRAP", [], immediates(_DEBUG_TRAP))
    else:
        warn(e, "debugtrap handler not supported")


def trap(e: Editor, instr: Instruction) -> None:
    if not _has_handler(e):
        _leave_if_active(e, instr, _split_after(e, instr))
        e.emit("S_ENDPGM", [], immediates(0))
    elif processor(e).generation < 9:
        _trap_with_queue(e)
    elif e.target.has_feature("priv-enabled-trap2-nop-bug"):
        _simulate_trap(e, instr)
    else:
        e.emit("S_TRAP", [], immediates(_TRAP))


def _split_after(e: Editor, instr: Instruction) -> bool:
    """Whether anything follows. That then starts a block."""
    if instr.next is not None:
        e.is_moving = True
        head, tail = instr.block, e.function.split_block(instr.next)
        e.is_moving = False
        head.probabilities[0], tail.name = probability.UNKNOWN, head.name
        tail.attributes.update((key, x) for key, x in head.attributes.items() if key == "%ir-block")
    return bool(instr.block.successors)


def _leave_if_active(e: Editor, instr: Instruction, is_followed: bool) -> None:
    """Building goes on in a last block, which a wave enters if any of its lanes is here."""
    if is_followed:
        exit_block = e.function.create_block()
        e.emit("S_CBRANCH_EXECNZ", [], [BlockOperand(exit_block)])
        instr.block.add_successor(exit_block)
        e.move_to(exit_block, None)


def _trap_with_queue(e: Editor) -> None:
    """The handler cannot find the queue by itself."""
    if code_object_version(e) >= 5:
        offset = arguments.hidden_offset(e) + _QUEUE_IN_HIDDEN_ARGUMENTS
        base = arguments.read(e, e.new(P4), arguments.KERNEL_ARGUMENTS)
        address = arguments.field_address(e, e.new(P4), base, offset)
        queue = arguments.load_field(e, S64, address, offset, is_hidden=True)
    else:
        queue = arguments.read(e, e.new(P4), "queuePtr")
    register = e.copy(e.target.register("sgpr0_sgpr1"), queue)
    e.emit("S_TRAP", [], immediates(_TRAP)).add_operand(RegOperand(register, is_implicit=True))


def _jump(e: Editor, to: Block) -> None:
    e.emit("S_BRANCH", [], [BlockOperand(to)])
    e.block.add_successor(to)


def _simulate_trap(e: Editor, instr: Instruction) -> None:
    """On gfx11 the trap may do nothing, so the wave aborts its queue itself, and halts."""
    _leave_if_active(e, instr, _split_after(e, instr))
    halt, m0, saved = e.function.create_block(), *map(e.target.register, ("m0", "ttmp2"))

    def word(name: str, *inputs: int | ImmOperand) -> int:
        return e.op(name, e.registers.create(e.target.register_class("sreg_32")), *inputs)

    e.emit("S_TRAP", [], immediates(_TRAP))
    doorbell = word("S_SENDMSG_RTN_B32", ImmOperand(_GET_DOORBELL))
    e.op("S_MOV_B32", saved, m0)
    doorbell = word("S_AND_B32", doorbell, ImmOperand(_DOORBELL_BITS))
    e.op("S_MOV_B32", m0, word("S_OR_B32", doorbell, ImmOperand(_ABORT_QUEUE)))
    e.emit("S_SENDMSG", [], immediates(_INTERRUPT))
    e.op("S_MOV_B32", m0, saved)
    _jump(e, halt)
    e.move_to(halt, None)
    e.emit("S_SETHALT", [], immediates(5))
    _jump(e, halt)
