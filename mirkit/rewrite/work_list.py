"""A work list that follows a function's edits: LLVM's `GISelWorkList`, with its observer."""

from __future__ import annotations

from collections.abc import Iterable

from mirkit.ir import Instruction, Listener, is_virtual


class WorkList(Listener):
    """The instructions that are still to be looked at: those given, in order, but new ones first.

    `made` holds what has been inserted since the last `pop`.
    """

    __slots__ = ("_pending", "made")

    def __init__(self, instructions: Iterable[Instruction]) -> None:
        self._pending = dict.fromkeys(reversed(list(instructions)))
        self.made: list[Instruction] = []

    def pop(self) -> Instruction | None:
        while self.made:
            self._push(self.made.pop())
        while self._pending:
            instr, _ = self._pending.popitem()
            if instr.is_placed:
                return instr
        return None

    def inserted(self, instr: Instruction) -> None:
        self.made.append(instr)

    def changing(self, instr: Instruction) -> None:
        self._pending.setdefault(instr)

    def removing(self, instr: Instruction) -> None:
        registers = instr.function.registers
        for operand in instr.uses():
            if is_virtual(operand.reg):
                entry = registers[operand.reg]
                # The definition may die, or the other user may be the last.
                for each in [*entry.defs, *(entry.uses if len(entry.uses) == 2 else ())]:
                    self._push(each.instr)

    def _push(self, instr: Instruction) -> None:
        self._pending.pop(instr, None)
        self._pending[instr] = None
