"""A basic block: a linked list of instructions, and its edges."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from mirkit.ir import probability
from mirkit.ir.instruction import Instruction
from mirkit.ir.listener import CONTROL_FLOW

if TYPE_CHECKING:
    from mirkit.ir.function import MachineFunction


class _Cursor:
    """The instruction that a loop over a block will take next."""

    __slots__ = ("is_forward", "upcoming")

    def __init__(self, upcoming: Instruction | None, is_forward: bool) -> None:
        self.upcoming = upcoming
        self.is_forward = is_forward


class Block:
    """Make one with `MachineFunction.create_block`.

    `name` is that of its IR block. `probabilities` runs parallel to `successors`. `live_ins` holds
    pairs of a physical register and its live lanes. `attributes` holds the rest of the block's
    label by MIR's keyword (`landing-pad`, `align`), with an empty text where there is no value.
    `prev` and `next` are its neighbours in the layout.
    """

    __slots__ = (
        "_cursors",
        "attributes",
        "first",
        "function",
        "last",
        "line",
        "live_ins",
        "name",
        "next",
        "number",
        "predecessors",
        "prev",
        "probabilities",
        "successors",
    )

    def __init__(self, function: MachineFunction, number: int, name: str = "") -> None:
        self.function = function
        self.number = number
        self.name = name
        self.line = 0
        self.attributes: dict[str, str] = {}
        self.first: Instruction | None = None
        self.last: Instruction | None = None
        self.prev: Block | None = None
        self.next: Block | None = None
        self.predecessors: list[Block] = []
        self.successors: list[Block] = []
        self.probabilities: list[int] = []
        self.live_ins: list[tuple[int, int]] = []
        self._cursors: list[_Cursor] = []

    @property
    def is_landing_pad(self) -> bool:
        return "landing-pad" in self.attributes

    @property
    def is_inline_asm_target(self) -> bool:
        return "inlineasm-br-indirect-target" in self.attributes

    # Instructions

    def __iter__(self) -> Iterator[Instruction]:
        """Every instruction, also inside bundles. The loop may erase or move any of them.

        It does not come to what is inserted right beside the one that it is at.
        """
        self._cursors.append(cursor := _Cursor(self.first, True))
        try:
            while (instr := cursor.upcoming) is not None:
                cursor.upcoming = instr.next
                yield instr
        finally:
            self._cursors.remove(cursor)

    def __reversed__(self) -> Iterator[Instruction]:
        self._cursors.append(cursor := _Cursor(self.last, False))
        try:
            while (instr := cursor.upcoming) is not None:
                cursor.upcoming = instr.prev
                yield instr
        finally:
            self._cursors.remove(cursor)

    def insert(self, before: Instruction | None, instr: Instruction) -> Instruction:
        """Put `instr` before `before`, or at the end for None, and return it."""
        instr.is_placed = True
        registers = self.function.registers
        for operand in instr.reg_operands:
            registers.track(operand)
        self._link(before, instr)
        return instr

    def append(self, instr: Instruction) -> Instruction:
        return self.insert(None, instr)

    def extend(self, instrs: Iterable[Instruction]) -> None:
        """Append each. This is the quick way to fill a block."""
        registers = self.function.registers
        entries, listeners = registers.entries, self.function.listeners
        for instr in instrs:
            last = instr.prev = self.last
            if last is None:
                self.first = instr
            else:
                last.next = instr
            self.last = instr
            instr.block = self
            instr.is_placed = True
            for operand in instr.reg_operands:
                entry = entries.get(operand.reg)
                if entry is None or operand.is_debug or instr.opcode.is_debug:
                    registers.track(operand)
                elif operand.is_def:
                    entry.defs[operand] = None
                else:
                    entry.uses[operand] = None
            for listener in listeners:
                listener.inserted(instr)

    def remove(self, instr: Instruction) -> None:
        self._unlink(instr)
        instr.is_placed = False
        registers = self.function.registers
        for operand in instr.reg_operands:
            registers.untrack(operand)

    def move(self, before: Instruction | None, instr: Instruction) -> None:
        """Bring `instr` here from any block of the function. Use lists keep their order."""
        if instr is not before:
            instr.block._unlink(instr)
            self._link(before, instr)

    def _link(self, before: Instruction | None, instr: Instruction) -> None:
        after = self.last if before is None else before.prev
        instr.block = self
        instr.prev = after
        instr.next = before
        if after is None:
            self.first = instr
        else:
            after.next = instr
        if before is None:
            self.last = instr
        else:
            before.prev = instr
            instr.is_inside_bundle |= before.is_inside_bundle
        for listener in self.function.listeners:
            listener.inserted(instr)

    def _unlink(self, instr: Instruction) -> None:
        for listener in self.function.listeners:
            listener.removing(instr)
        after, before = instr.prev, instr.next
        for cursor in self._cursors:
            if cursor.upcoming is instr:
                cursor.upcoming = before if cursor.is_forward else after
        if after is None:
            self.first = before
        else:
            after.next = before
        if before is None:
            self.last = after
        else:
            before.prev = after
            before.is_inside_bundle &= instr.is_inside_bundle
        instr.prev = instr.next = None
        instr.is_inside_bundle = False

    def give_tail(self, first: Instruction, to: Block) -> None:
        """For `MachineFunction.split_block`: the instructions keep their order in the layout."""
        to.first, to.last = first, self.last
        self.last, first.prev = first.prev, None
        if self.last is None:
            self.first = None
        else:
            self.last.next = None
        for instr in to:
            instr.block = to
        for cursor in self._cursors:
            if cursor.upcoming is not None and cursor.upcoming.block is to:
                cursor.upcoming = None if cursor.is_forward else self.last

    def phis(self) -> list[Instruction]:
        found, instr = [], self.first
        while instr is not None and instr.opcode.is_phi:
            found.append(instr)
            instr = instr.next
        return found

    def listed(self) -> list[Instruction]:
        """The instructions as they stand. This is quicker than a loop that must allow for edits."""
        found, instr = [], self.first
        while instr is not None:
            found.append(instr)
            instr = instr.next
        return found

    def first_non_phi(self) -> Instruction | None:
        return next((instr for instr in self if not instr.opcode.is_phi), None)

    def first_terminator(self) -> Instruction | None:
        """The first of the terminators that end the block, or the bundle that holds it."""
        found = None
        instr = self.last
        while instr is not None:
            head, ends_block = instr, instr.opcode.is_terminator
            while head.is_inside_bundle and head.prev is not None:
                head = head.prev
                ends_block |= head.opcode.is_terminator
            if ends_block:
                found = head
            elif not head.opcode.is_debug:
                break
            instr = head.prev
        return found

    # Edges

    def add_successor(self, successor: Block, chance: int = probability.UNKNOWN) -> None:
        self.successors.append(successor)
        self.probabilities.append(chance)
        successor.predecessors.append(self)
        self.function.discard_analysis(CONTROL_FLOW)

    def remove_successor(self, successor: Block) -> None:
        index = self.successors.index(successor)
        del self.successors[index], self.probabilities[index]
        successor.predecessors.remove(self)
        self.function.discard_analysis(CONTROL_FLOW)

    def replace_successor(self, old: Block, new: Block) -> None:
        """Redirect the edge, with its probability. Branches and PHIs are the caller's to change."""
        if new not in self.successors:
            self.successors[self.successors.index(old)] = new
            old.predecessors.remove(self)
            new.predecessors.append(self)
            self.function.discard_analysis(CONTROL_FLOW)
        elif new is not old:
            kept = self.successors.index(new)
            chances = self.probabilities[kept], self.probabilities[self.successors.index(old)]
            if probability.UNKNOWN not in chances:
                self.probabilities[kept] = min(sum(chances), probability.CERTAIN)
            self.remove_successor(old)

    def successor_probabilities(self) -> list[int]:
        """`probabilities`, where the unknown ones share what the known ones leave."""
        known = [each for each in self.probabilities if each != probability.UNKNOWN]
        unknown = len(self.probabilities) - len(known)
        share = max(probability.CERTAIN - sum(known), 0) // max(unknown, 1)
        return [share if each == probability.UNKNOWN else each for each in self.probabilities]

    def __str__(self) -> str:
        return f"%bb.{self.number}"

    def __repr__(self) -> str:
        return f"<Block bb.{self.number}{'.' if self.name else ''}{self.name}>"
