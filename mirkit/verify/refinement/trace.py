"""What following one function yields: what can be seen of it, and what it relies on."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from mirkit.ir import Block, Instruction
from mirkit.meaning.storage import Storage
from mirkit.meaning.terms import Term
from mirkit.verify.refinement.addresses import Address
from mirkit.verify.refinement.state import Bits, Path, State

EVENTS = Storage("events", 32)
"""Counts the calls and ordered accesses so far. What one gives depends only on its number."""


class Seen(NamedTuple):
    """`real` is the size of its elements, if they are floating point."""

    bits: Bits
    real: int = 0


class Point(NamedTuple):
    """Where the two sides must meet: an event, a loop's header, or the end.

    `writes` counts the writes before it, or is None if memory need not agree here.
    """

    kind: Hashable
    state: State
    values: dict[str, Seen]
    writes: int | None
    instr: Instruction | None


class Requirement(NamedTuple):
    path: Path
    events: Term
    condition: Term
    complaint: str
    instr: Instruction


class Access(NamedTuple):
    """The opcode `demands` one alignment, and the memory operand `promises` another."""

    path: Path
    events: Term
    address: Address
    size: int
    is_store: bool
    demands: int
    promises: int
    instr: Instruction


def is_flagged(instr: Instruction, flag: str) -> bool:
    """Whether it has memory operands, and they all have that flag."""
    return {getattr(each, flag) for each in instr.memory_operands} == {True}


@dataclass
class Trace:
    points: list[Point] = field(default_factory=list)
    requirements: list[Requirement] = field(default_factory=list)
    accesses: list[Access] = field(default_factory=list)
    agreements: set[Term] = field(default_factory=set)
    """The values that all threads must share."""
    disturbing: set[Block] = field(default_factory=set)
    """The blocks that write memory, or have an event."""
