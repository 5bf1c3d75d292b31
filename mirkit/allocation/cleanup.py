"""Removes dead code once every interval has its register, and lets each keep that register."""

from __future__ import annotations

from mirkit.allocation.edit import RangeEdit
from mirkit.allocation.state import AllocationState
from mirkit.ir import Instruction


class _LateEdit(RangeEdit):
    def __init__(self, state: AllocationState) -> None:
        super().__init__(state)
        self.released: dict[int, int] = {}

    def dispose(self, instr: Instruction, reads_live_registers: bool) -> None:
        instr.erase()

    def will_shrink(self, reg: int) -> None:
        if reg in self.state.assignment.physical:
            self.released[reg] = self.state.matrix.unassign(self.intervals[reg])

    def did_split(self, reg: int, part: int) -> None:
        self.state.assignment.note_part(part, reg)
        if reg in self.released:
            self.released[part] = self.released[reg]


def remove_dead_code(state: AllocationState, dead: list[Instruction]) -> None:
    edit = _LateEdit(state)
    edit.run(dead)
    for reg, physical in edit.released.items():
        if not state.registers.is_unreferenced(reg):
            state.matrix.assign(state.intervals[reg], physical)
