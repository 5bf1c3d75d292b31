"""Branches, calls and returns."""

from __future__ import annotations

from mirkit.meaning import NoMeaning, Step, Table, Term
from mirkit.meaning.generic.control import trap

from .flags import holds
from .operands import get, sources

TABLE = Table()

_STACK_ALIGNMENT = 16

TABLE.meaning("TRAP|INT3|UBSAN_UD1")(trap)
TABLE.without_effect(r"NOOP|ENDBR\d+|[LSM]FENCE|PAUSE|PREFETCH(?:T\d|NTA|W)|SEH_\w+")


def _destination(step: Step) -> Term:
    return get(step, sources(step)[0], step.target.pointer_size())


@TABLE.meaning("JMP_[124]")
def _branch(step: Step) -> None:
    step.branch(0)


@TABLE.meaning("JCC_[124]")
def _branch_if(step: Step) -> None:
    step.branch(0, holds(step, 1))


@TABLE.meaning("JMP(?:32|64)[rm](?:_NT|_REX)?")
def _jump(step: Step) -> None:
    step.jump(_destination(step))


@TABLE.meaning("CALL(?:(?:64)?pcrel32|(?:32|64)[rm](?:_NT)?)")
def _call(step: Step) -> None:
    step.call(_destination(step))


@TABLE.meaning("TAILJMP[drm](?:64)?(?:_REX)?|(TCRETURN)[drm]i(?:64)?")
def _tail_call(step: Step, moves_stack: str) -> None:
    if moves_stack and step.imm(len(step.instr.opcode.operands) - 1):
        raise NoMeaning("it moves the return address")
    step.call(_destination(step), is_tail=True)


@TABLE.meaning("RET(32|64)?")
def _return(step: Step, size: str) -> None:
    if not size and step.imm(0):
        raise NoMeaning("it pops its arguments")
    step.leave()


@TABLE.meaning("ADJCALLSTACK(DOWN|UP)(?:32|64)")
def _call_frame(step: Step, direction: str) -> None:
    """Pushes, or the callee, move the stack pointer by the last operand."""
    size = step.imm(0) + -step.imm(0) % _STACK_ALIGNMENT
    step.move_stack(step.imm(2) - size if direction == "DOWN" else size - step.imm(1))


@TABLE.meaning("VZEROUPPER")
def _clear_upper_halves(step: Step) -> None:
    for number in range(16):
        step.write_register(f"ymm{number}", step.read_register(f"xmm{number}").zext(256))
