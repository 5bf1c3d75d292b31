"""The places that one function's operands name."""

from __future__ import annotations

from collections.abc import Hashable, Set

from mirkit.analysis.places import STORAGE_SHIFT, Place, layout_of, locate, span_of, without
from mirkit.hooks.semantics import Semantics
from mirkit.ir import FIRST_VIRTUAL, Instruction, MachineFunction, RegOperand, StackObject
from mirkit.verify.validator.verdict import note, undecided

_FIRST_SLOT = 1 << 31
_FIRST_TEMPORARY = 1 << 32
_SIZE_OF_UNKNOWN = 1 << 12
_FORMAT_BITS = 1 << 16


class Locations:
    """Spill slots are places, like registers, but for those whose numbers are in `escaped`.

    Without `has_tails`, a write to a part of a register keeps the rest, as MIR says that it does.
    """

    def __init__(self, function: MachineFunction, escaped: Set[int], has_tails: bool) -> None:
        self._function = function
        self._semantics = function.target.hooks(Semantics)
        self._has_tails = has_tails
        self._tails: dict[tuple[int, int], Place] = {}
        self._per_thread: dict[int, bool] = {}
        self.layout = layout_of(function.target)
        self._places: dict[tuple[int, int], Place] = {}
        self._temporaries = _FIRST_TEMPORARY
        self._formats: dict[str, int] = {}
        objects = [item for item in function.frame.objects if not item.is_dead]
        spills = [item for item in objects if item.is_spill_slot]
        self.slots = {item: n for n, item in enumerate(spills) if n not in escaped}
        self.memory = {item: n for n, item in enumerate(o for o in objects if o not in self.slots)}
        for item, number in self.slots.items():
            self._per_thread[_FIRST_SLOT + number] = item.stack_id == "default"

    def of(self, operand: RegOperand) -> Place:
        key = operand.reg, operand.subreg
        return self._places.get(key) or self.register(operand.reg, operand.subreg, operand.instr)

    def register(self, reg: int, subreg: int, user: Instruction) -> Place:
        place = self._places.get((reg, subreg))
        if place is None:
            place = self._places[reg, subreg] = self._find(reg, subreg, user)
        return place

    def model(self, reg: int, subreg: int) -> int:
        """A physical register that is like this part of this one, or 0."""
        rc = self._function.registers[reg].reg_class if reg >= FIRST_VIRTUAL else None
        members = (reg,) if reg < FIRST_VIRTUAL else rc.registers if rc else ()
        return next(filter(None, (self._function.target.subreg(r, subreg) for r in members)), 0)

    def tail(self, reg: int, subreg: int) -> Place:
        """As `Layout.tail`. A virtual register has room for that of the register it will get."""
        if (reg, subreg) not in self._tails:
            part = self.model(reg, subreg) if reg and self._has_tails else 0
            tail = self.layout.tail(part) if part else ()
            if tail and reg >= FIRST_VIRTUAL:
                whole = self.layout.physical(self.model(reg, 0))
                if len(whole) == 1:
                    spans = [(tail[0][0] % (1 << STORAGE_SHIFT), tail[0][1])]
                else:
                    spans = self._inside(reg, subreg, part)
                tail = tuple(span_of(reg, *span) for span in spans)
            self._tails[reg, subreg] = tail
        return self._tails[reg, subreg]

    def _inside(self, reg: int, subreg: int, part: int) -> list[tuple[int, int]]:
        """A virtual tuple has no room between its elements, so only this much of a tail counts."""
        target, layout = self._function.target, self.layout
        rc = self._function.registers.class_of(reg)
        whole = layout.physical(next(r for r in rc.registers if target.subreg(r, subreg)))
        outside = without(layout.tail(part), whole)
        return locate(without(layout.tail(part), outside), whole) or []

    def is_per_thread(self, address: int) -> bool:
        storage = address >> STORAGE_SHIFT
        if storage not in self._per_thread:
            if storage < FIRST_VIRTUAL:
                rc, bank = self._function.target.base_class(storage), None
            else:
                entry = self._function.registers[storage]
                rc, bank = entry.reg_class, entry.bank
            self._per_thread[storage] = self._semantics.is_per_thread(rc, bank.name if bank else "")
        return self._per_thread[storage]

    def slot(self, slot: StackObject, offset: int, size: int, format: str = "") -> Place:
        """Each format has a stretch of its own."""
        start = self._formats.setdefault(format, len(self._formats) * _FORMAT_BITS)
        if "" in self._formats and len(self._formats) > 1:
            # Only a store that has a format overwrites the other stretches.
            raise undecided(note("no rule relates spills that have a format to those that do not"))
        return (span_of(_FIRST_SLOT + self.slots[slot], start + offset, size),)

    def in_other_formats(self, place: Place) -> Place:
        """All of the slot but for the stretch that `place` is in."""
        storage, offset = divmod(place[0][0], 1 << STORAGE_SHIFT)
        own = span_of(storage, offset - offset % _FORMAT_BITS, _FORMAT_BITS)
        return without((span_of(storage, 0, 1 << STORAGE_SHIFT - 1),), (own,))

    def temporary(self, size: int, is_per_thread: bool = False) -> Place:
        self._temporaries += 1
        self._per_thread[self._temporaries] = is_per_thread
        return (span_of(self._temporaries, 0, size),)

    def identity(self, item: StackObject) -> Hashable:
        """What tells a stack object in both functions. Printing reorders the fixed ones."""
        return item.is_fixed, item.offset if item.is_fixed else self.memory.get(item), item.size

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
