"""Branches, the pseudo-instructions that become branches, calls and returns."""

from __future__ import annotations

from mirkit.meaning import NoMeaning, Step, Table, Term, select, undefined
from mirkit.meaning.generic.control import trap

from . import integer
from .operands import word

TABLE = Table()

# In the order of their numbers in a pseudo-instruction's operand.
_CONDITIONS = {
    "EQ": Term.eq,
    "NE": Term.ne,
    "LT": Term.slt,
    "GE": Term.sge,
    "LTU": Term.ult,
    "GEU": Term.uge,
}

TABLE.meaning("UNIMP|EBREAK")(trap)


@TABLE.meaning(f"(?:PseudoLong)?B({'|'.join(_CONDITIONS)})")
def _branch_if(step: Step, name: str) -> None:
    step.branch(2, _CONDITIONS[name](word(step, 0), word(step, 1)))


@TABLE.meaning("PseudoBR")
def _branch(step: Step) -> None:
    step.branch(0)


@TABLE.meaning("PseudoJump")
def _branch_far(step: Step) -> None:
    step.write(0, undefined(1))
    step.branch(1)


@TABLE.meaning("PseudoBRIND(?:NonX7|X7)?")
def _jump(step: Step) -> None:
    step.jump(word(step, 0) + word(step, 1))


def _holds(step: Step) -> Term:
    if not 0 <= step.imm(3) < len(_CONDITIONS):
        raise NoMeaning("its condition is not known")
    return list(_CONDITIONS.values())[step.imm(3)](word(step, 1), word(step, 2))


@TABLE.meaning(r"Select_(?:GPR|FPR\d+)_Using_CC_GPR")
def _select(step: Step) -> None:
    step.write(0, select(_holds(step), step.read(4), step.read(5)))


@TABLE.meaning("PseudoCCMOVGPR(?:NoX0)?")
def _move_if(step: Step) -> None:
    step.write(0, select(_holds(step), word(step, 5), word(step, 4)))


@TABLE.meaning(f"PseudoCC{integer.NAME}")
def _compute_if(step: Step, name: str, is_word: str) -> None:
    step.write(0, select(_holds(step), integer.computed(step, name, is_word, 5), word(step, 4)))


@TABLE.meaning("PseudoRET")
def _return(step: Step) -> None:
    step.leave()


@TABLE.meaning("Pseudo(CALL|TAIL)(?:Indirect(?:NonX7|X7)?)?")
def _call(step: Step, name: str) -> None:
    step.call(step.read(0), is_tail=name == "TAIL")


@TABLE.meaning("ADJCALLSTACK(DOWN|UP)")
def _call_frame(step: Step, direction: str) -> None:
    size = step.imm(0) + -step.imm(0) % 16
    step.move_stack(-size if direction == "DOWN" else size)
