"""Branches, calls and returns."""

from __future__ import annotations

from typing import cast

from mirkit.meaning import NoMeaning, Step, Table, constant, integers, undefined
from mirkit.meaning.generic.control import trap
from mirkit.meaning.symbols import Symbol, block_address

from .operands import holds, relocated

TABLE = Table()

_LANDING_PADS = (32, 34, 36, 38)

TABLE.meaning("BRK|UDF")(trap)
TABLE.without_effect(r"NOP|SEH_\w+")


@TABLE.meaning("HINT")
def _hint(step: Step) -> None:
    if step.imm(0) not in (0, *_LANDING_PADS):
        raise NoMeaning("its hint is not known")


@TABLE.meaning("B")
def _branch(step: Step) -> None:
    step.branch(0)


@TABLE.meaning("Bcc")
def _branch_if(step: Step) -> None:
    step.branch(1, holds(step, 0))


@TABLE.meaning("([CT])B(N?)Z[WX]")
def _branch_if_zero(step: Step, kind: str, is_negated: str) -> None:
    tested = step.read(0)[step.imm(1)] if kind == "T" else step.read(0)
    step.branch(step.inputs[-1], tested.eq(0) ^ bool(is_negated))


@TABLE.meaning("BR")
def _jump(step: Step) -> None:
    step.jump(step.read(0))


@TABLE.meaning("JumpTableDest(?:8|16|32)")
def _table_entry(step: Step) -> None:
    table, index = step.read(4), step.read(3)
    blocks = step.function.jump_tables[cast("Symbol", table.detail).number]
    step.require(step.read(2).eq(table) & index.ult(len(blocks)), "it reads outside its jump table")
    addresses = [constant(block_address(each), 64) for each in blocks]
    step.write(1, undefined(1))
    step.write(0, integers.pick(addresses[:-1], index, addresses[-1]))


@TABLE.meaning("BL|BLR(?:NoIP)?")
def _call(step: Step) -> None:
    step.call(relocated(step, 0))


@TABLE.meaning(r"TCRETURN[dr]i\w*")
def _tail_call(step: Step) -> None:
    if step.imm(1):
        raise NoMeaning("it moves the arguments on the stack")
    step.call(relocated(step, 0), is_tail=True)


@TABLE.meaning("RET(_ReallyLR)?")
def _return(step: Step, is_implied: str) -> None:
    step.leave(None if is_implied else step.read(0))


@TABLE.meaning("ADJCALLSTACK(DOWN|UP)")
def _call_frame(step: Step, direction: str) -> None:
    size = step.imm(0) + -step.imm(0) % 16
    step.move_stack(-size if direction == "DOWN" else size - step.imm(1))
