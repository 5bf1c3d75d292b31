"""One call of a function. Until its frame is lowered, this is its prologue and epilogue."""

from __future__ import annotations

from typing import Any

from mirkit.execute.compiler import Bits, Registers, blank
from mirkit.execute.faults import Fault
from mirkit.execute.memory import Memory, Region
from mirkit.execute.program import Operation, Routine
from mirkit.ir import StackObject

_GAP = 32
"""What lies empty between two stack objects."""


class Activation:
    """`free` is the first address that the objects of the next call may have."""

    def __init__(self, routine: Routine, return_address: int, free: int) -> None:
        self.routine = routine
        self.return_address = return_address
        self.free = free
        self.locals: Registers = {}
        self.block = routine.function.blocks[0]
        self.index = 0
        self.call: Operation | None = None
        """The call that it waits for."""
        self._regions: list[Region] = []
        self._saved: dict[Any, Any] = {}

    def open(self, registers: Registers, memory: Memory) -> None:
        routine, wave_size = self.routine, self.routine.convention.wave_size()
        self._saved = {
            each: registers.get(each.key) or blank(each, wave_size) for each in routine.preserved
        }
        routine.opening(registers, self.locals, memory)
        if routine.is_frame_lowered:
            return
        objects = routine.function.frame.objects
        # Code may reach one object of the local block from the address of another.
        block = {each: each.local_offset for each in objects if each.local_offset is not None}
        if block:
            self._allocate("the block of local objects", block, memory)
        for number, item in enumerate(objects):
            if item not in block and item.size > 0 and item.stack_id == "default":
                self._allocate(f"%stack.{number}", {item: 0}, memory)

    def close(self, registers: Registers, memory: Memory) -> None:
        for region in self._regions:
            memory.own.remove(region)
        for storage, (mask, reg) in self.routine.preserved.items():
            old = self._saved[storage]
            new = registers.get(storage.key, old)
            if new == old:
                continue
            pairs = list(zip(old, new, strict=True)) if storage.is_per_thread else [(old, new)]
            restored = [_restored(before, now, mask) for before, now in pairs]
            if not self.routine.is_frame_lowered:
                registers[storage.key] = restored if storage.is_per_thread else restored[0]
                continue
            for lane, (_, now) in enumerate(pairs):
                if now != restored[lane]:
                    name = self.routine.function.registers.name(reg)
                    message = f"the callee-saved register {name} is not restored"
                    raise Fault(message, lane if storage.is_per_thread else None)

    def _allocate(self, name: str, offsets: dict[StackObject, int], memory: Memory) -> None:
        room, function = self.routine.convention.objects, self.routine.function
        alignment = max(each.alignment for each in offsets)
        low = min(offsets.values()) // alignment * alignment
        size = max(offset + item.size for item, offset in offsets.items()) - low
        start = self.free + _GAP + -(self.free + _GAP) % alignment
        self.free = start + size
        if self.free > room.address + room.size:
            raise Fault(f"the stack objects are larger than the limit of {room.size >> 10} KiB")
        region = memory.own.add(Region(f"{name} of '{function.name}'", start, max(size, 1)))
        region.is_per_thread = room.is_per_thread
        self._regions.append(region)
        for item, offset in offsets.items():
            self.locals[self.routine.lifter.storages.address_of(item).key] = start - low + offset, 0


def _restored(old: Bits, new: Bits, mask: int) -> Bits:
    return new[0] & ~mask | old[0] & mask, new[1] & ~mask | old[1] & mask
