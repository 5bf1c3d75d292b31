"""Generic branches and traps."""

from __future__ import annotations

from mirkit.ir import SymbolOperand
from mirkit.meaning.step import Step
from mirkit.meaning.symbols import symbol_of
from mirkit.meaning.table import NoMeaning, Table
from mirkit.meaning.terms import FALSE

TABLE: Table = Table()

TABLE.without_effect(r"G_INVOKE_REGION_START|llvm\.(?:assume|donothing|sideeffect)")


@TABLE.meaning("G_BR")
def _branch(step: Step) -> None:
    step.branch(0)


@TABLE.meaning("G_BRCOND")
def _branch_if(step: Step) -> None:
    condition = step.read_defined(0, "the branch's condition")
    # Wider truth values must be as the target makes them.
    step.liberties.append(condition.ugt(1))
    step.branch(1, condition[0])


@TABLE.meaning("G_BRINDIRECT")
def _jump(step: Step) -> None:
    step.jump(step.read_defined(0, "the branch's address"))


@TABLE.meaning("G_BRJT")
def _switch(step: Step) -> None:
    if not isinstance(table := step.operand(1), SymbolOperand):
        raise NoMeaning("it names no jump table")
    blocks = step.function.jump_tables[symbol_of(table, step.function).number]
    index = step.read_defined(2, "the table's index")
    step.require(index.ult(len(blocks)), "the index is beyond the jump table")
    for number, block in enumerate(blocks):
        step.branch(block, index.eq(number))


@TABLE.meaning("G_(?:DEBUG|UBSAN)?TRAP")
def trap(step: Step) -> None:
    step.require(FALSE, "it traps")
