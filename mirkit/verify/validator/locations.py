"""The places that one function's operands name."""

from __future__ import annotations

from collections.abc import Hashable, Set

from mirkit.ir import FIRST_VIRTUAL, Instruction, MachineFunction, RegOperand, StackObject
from mirkit.verify.validator.places import Place, layout_of, span_of
from mirkit.verify.validator.verdict import note, undecided

_FIRST_SLOT = 1 << 31
_FIRST_TEMPORARY = 1 << 32
_SIZE_OF_UNKNOWN = 1 << 12


class Locations:
    """Spill slots are places, like registers, but for those whose numbers are in `escaped`."""

    def __init__(self, function: MachineFunction, escaped: Set[int]) -> None:
        self._function = function
        self.layout = layout_of(function.target)
        self._places: dict[tuple[int, int], Place] = {}
        self._temporaries = _FIRST_TEMPORARY
        objects = [item for item in function.frame.objects if not item.is_dead]
        spills = [item for item in objects if item.is_spill_slot]
        self.slots = {item: n for n, item in enumerate(spills) if n not in escaped}
        self._memory = {item: n for n, item in enumerate(o for o in objects if o not in self.slots)}

    def of(self, operand: RegOperand) -> Place:
        key = operand.reg, operand.subreg
        return self._places.get(key) or self.register(operand.reg, operand.subreg, operand.instr)

    def register(self, reg: int, subreg: int, user: Instruction) -> Place:
        place = self._places.get((reg, subreg))
        if place is None:
            place = self._places[reg, subreg] = self._find(reg, subreg, user)
        return place

    def slot(self, slot: StackObject, offset: int, size: int) -> Place:
        return (span_of(_FIRST_SLOT + self.slots[slot], offset, size),)

    def temporary(self, size: int) -> Place:
        self._temporaries += 1
        return (span_of(self._temporaries, 0, size),)

    def identity(self, item: StackObject) -> Hashable:
        """What tells a stack object in both functions. Printing reorders the fixed ones."""
        return item.is_fixed, item.offset if item.is_fixed else self._memory.get(item), item.size

    def _find(self, reg: int, subreg: int, user: Instruction) -> Place:
        target = self._function.target
        if reg < FIRST_VIRTUAL:
            if part := target.subreg(reg, subreg):
                return self.layout.physical(part)
        else:
            entry = self._function.registers[reg]
            if entry.reg_class is None and not subreg:
                is_sized = entry.type is not None and entry.type.size
                size = entry.type.size if entry.type and is_sized else _SIZE_OF_UNKNOWN
                return (span_of(reg, 0, size),)
            if entry.reg_class is not None and (spans := self.layout.part(entry.reg_class, subreg)):
                return tuple(span_of(reg, offset, size) for offset, size in spans)
        name = self._function.registers.name(reg, subreg)
        raise undecided(note(f"the bits of {name} are not known", user))
