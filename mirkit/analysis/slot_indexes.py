"""Slot indexes: integers that order the points of a function.

Each instruction has four slots, and so has each boundary between blocks:

    base            B   before the instruction; a block's start, where its PHI values appear
    base + EARLY    e   where an early-clobber operand is defined
    base + REGISTER r   where uses end and other definitions begin
    base + DEAD     d   where a dead definition ends

A slot never changes once it is handed out, so live ranges can hold plain integers. For that the
bases are far apart. The small numbers that LLVM prints (`48r`), and that its heuristics take for
distances, do change as instructions are inserted: `number` gives them.
"""

from __future__ import annotations

from bisect import bisect_right
from typing import TYPE_CHECKING, Final

from mirkit.errors import Unsupported
from mirkit.ir import Block, Instruction, Listener, MachineFunction

if TYPE_CHECKING:
    from mirkit.analysis.live_range import Segment

EARLY: Final = 1
REGISTER: Final = 2
DEAD: Final = 3
INSTRUCTION_DISTANCE: Final = 16
"""Between the numbers of neighbours, before anything is inserted."""

_SLOT_BITS: Final = 60
_CROWDED: Final = 32


def base_slot(slot: int) -> int:
    return slot & ~3


def early_slot(slot: int) -> int:
    return slot & ~3 | EARLY


def register_slot(slot: int, early_clobber: bool = False) -> int:
    return slot & ~3 | (EARLY if early_clobber else REGISTER)


def dead_slot(slot: int) -> int:
    return slot | DEAD


def same_instruction(first: int, second: int) -> bool:
    return first | 3 == second | 3


def is_indexed(instr: Instruction) -> bool:
    """Debug instructions have no slots, and a bundle has those of its head."""
    opcode = instr.opcode
    return not (instr.is_inside_bundle or opcode.is_debug or opcode.name == "PSEUDO_PROBE")


class _Entry:
    """A base slot. It stays, without an instruction, when its instruction is removed."""

    __slots__ = ("base", "crowding", "instr", "next", "number", "prev")

    def __init__(
        self, base: int, number: int, instr: Instruction | None, prev: _Entry | None
    ) -> None:
        self.base = base
        self.number = number
        self.instr = instr
        self.prev = prev or self
        self.next = self
        # How many insertions in a row, each beside the last, led to this one.
        self.crowding = 0


class SlotIndexes(Listener):
    """`indexes[instr]` is an instruction's base slot. It follows the function's edits by itself.

    New instructions get their slots, in the order of their insertion, at the next question. Until
    then one may take over another's slot, or go again without a trace.
    """

    __slots__ = (
        "_blocks",
        "_entries",
        "_last",
        "_new",
        "_slots",
        "_starts",
        "_unnumbered",
        "_vacated",
        "ends",
        "last_slot",
        "starts",
    )
    hears_operands = False

    def __init__(self, function: MachineFunction) -> None:
        self._slots: dict[Instruction, int] = {}
        self._new: dict[Instruction, None] = {}
        self._vacated: dict[Instruction, int] = {}
        self._unnumbered: list[_Entry] = []
        self.starts: dict[Block, int] = {}
        self.ends: dict[Block, int] = {}
        """A block's end is the next block's start."""
        contents = [block.listed() for block in function.blocks]
        gap = 1 << _SLOT_BITS - (sum(map(len, contents)) + len(contents)).bit_length()
        # Multiples of a power of two would all collide in a dictionary.
        gap -= 4
        last = _Entry(0, 0, None, None)
        entries = self._entries = {0: last}
        for block, instrs in zip(function.blocks, contents, strict=True):
            self.starts[block] = last.base
            for instr in [*filter(is_indexed, instrs), None]:
                base = last.base + gap
                entry = _Entry(base, last.number + INSTRUCTION_DISTANCE, instr, last)
                entries[base] = last.next = entry
                last = entry
                if instr is not None:
                    self._slots[instr] = base
            self.ends[block] = last.base
        self._last = last
        self.last_slot = last.base
        self._blocks = list(self.starts)
        self._starts = list(self.starts.values())

    @property
    def slots(self) -> dict[Instruction, int]:
        if self._new:
            self._settle()
        return self._slots

    def __getitem__(self, instr: Instruction) -> int:
        slot = self._slots.get(instr)
        if slot is None:
            return self.slots[instr.bundle_head()] if instr.is_placed else self._vacated[instr]
        return slot

    def __contains__(self, instr: Instruction) -> bool:
        return instr in self.slots

    def instruction_at(self, slot: int) -> Instruction | None:
        return self._entries[slot & ~3].instr

    def block_at(self, slot: int) -> Block:
        """`block_at(end - 1)` is the block in which a segment ends."""
        return self._blocks[bisect_right(self._starts, slot) - 1]

    def is_within_block(self, start: int, end: int) -> bool:
        """Whether the span lies in one block, and reaches neither of its ends."""
        if start & 3 == 0 or end & 3 == 0:
            return False
        place = bisect_right(self._starts, start)
        return place == len(self._starts) or end < self._starts[place]

    def before(self, instr: Instruction) -> int:
        """The nearest indexed instruction above `instr`, or else its block's start."""
        slots, other = self.slots, instr.bundle_head().prev
        while other is not None and other not in slots:
            other = other.prev
        return self.starts[instr.block] if other is None else slots[other]

    def after(self, instr: Instruction) -> int:
        """The nearest indexed instruction below `instr`, or else its block's end."""
        slots, other = self.slots, instr.next
        while other is not None and other not in slots:
            other = other.next
        return self.ends[instr.block] if other is None else slots[other]

    def next_index(self, slot: int) -> int:
        """The same slot of the following index, which may have no instruction."""
        if self._new:
            self._settle()
        return self._entries[slot & ~3].next.base | slot & 3

    def previous_index(self, slot: int) -> int:
        if self._new:
            self._settle()
        return self._entries[slot & ~3].prev.base | slot & 3

    def next_slot(self, slot: int) -> int:
        return self.next_index(slot) & ~3 if slot & 3 == DEAD else slot + 1

    def previous_slot(self, slot: int) -> int:
        """A real slot, where `slot - 1` is only good for comparing."""
        return slot - 1 if slot & 3 else self.previous_index(slot) | DEAD

    def number(self, slot: int) -> int:
        """LLVM's number for the slot."""
        if self._new or self._unnumbered:
            self._catch_up()
        return self._entries[slot & ~3].number | slot & 3

    def distance(self, start: int, end: int) -> int:
        if self._new or self._unnumbered:
            self._catch_up()
        entries = self._entries
        return (entries[end & ~3].number | end & 3) - (entries[start & ~3].number | start & 3)

    def length(self, segments: list[Segment]) -> int:
        """The sum of their distances. Those that touch are measured as one."""
        if not segments:
            return 0
        start = end = segments[0].start
        total = 0
        for segment in segments:
            if segment.start != end:
                total += self.distance(start, end)
                start = segment.start
            end = segment.end
        return total + self.distance(start, end)

    def spans_instruction(self, start: int, end: int) -> bool:
        """Whether an instruction stands between those of the two slots."""
        if self._new:
            self._settle()
        entry, end = self._entries[start & ~3].next, end & ~3
        while entry.base < end:
            if entry.instr is not None:
                return True
            entry = entry.next
        return False

    def name(self, slot: int) -> str:
        """As LLVM prints it, such as `48r`."""
        return f"{self.number(slot & ~3)}{'Berd'[slot & 3]}"

    # Listening

    def inserted(self, instr: Instruction) -> None:
        self._new[instr] = None

    def removing(self, instr: Instruction) -> None:
        following = instr.next
        if instr in self._slots and following is not None and following.is_inside_bundle:
            self.replace(instr, following)
        else:
            self.remove(instr)

    def replacing(self, old: Instruction, new: Instruction) -> None:
        if old in self._slots:
            self.replace(old, new)

    def block_inserted(self, block: Block) -> None:
        if block.prev in self.ends:
            self.insert_block(block)

    def _settle(self) -> None:
        new, self._new = self._new, {}
        for instr in new:
            if instr not in self._slots and is_indexed(instr):
                self._index(instr, False)

    # Changes

    def insert(self, instr: Instruction, late: bool = False) -> int:
        """Index a new instruction: before any removed ones there, or after them if `late`."""
        self._new.pop(instr, None)
        return self._slots[instr] if instr in self.slots else self._index(instr, late)

    def _index(self, instr: Instruction, late: bool) -> int:
        if late:
            previous = self._entries[self.after(instr)].prev
        elif instr.prev in self._slots and not instr.is_inside_bundle:
            previous = self._entries[self._slots[instr.prev]]
        else:
            previous = self._entries[self.before(instr)]
        entry = self._insert_after(previous)
        entry.instr = instr
        self._slots[instr] = entry.base
        if self._unnumbered or entry.crowding > _CROWDED:
            self._unnumbered.append(entry)
        else:
            self._give_number(entry)
        return entry.base

    def remove(self, instr: Instruction) -> None:
        self._new.pop(instr, None)
        # A new neighbour's place depends on what stood above it when it came.
        slot = self.slots.pop(instr) if instr in self._slots else None
        if slot is not None:
            self._entries[slot].instr = None
            self._vacated[instr] = slot

    def replace(self, old: Instruction, new: Instruction) -> int:
        self.remove(new)
        slot = self[old]
        self.remove(old)
        self._slots[new] = slot
        self._entries[slot].instr = new
        return slot

    def insert_block(self, block: Block) -> None:
        """Index a new block, which is empty or holds the tail of the block above it."""
        above = block.prev
        assert above is not None
        if block in self.starts:
            return
        self._give_late_numbers()
        end = self.ends[above]
        first = next((self._slots[instr] for instr in block if instr in self._slots), end)
        entry = self._insert_after(self._entries[first].prev)
        self._renumber_from(entry)
        self.ends[above] = self.starts[block] = entry.base
        self.ends[block] = end
        place = bisect_right(self._starts, entry.base)
        self._starts.insert(place, entry.base)
        self._blocks.insert(place, block)

    def pack(self) -> None:
        """Space the numbers evenly again."""
        self._settle()
        self._unnumbered = []
        entry = self._entries[0]
        for place in range(len(self._entries)):
            entry.number = place * INSTRUCTION_DISTANCE
            entry = entry.next

    def _insert_after(self, previous: _Entry) -> _Entry:
        following = previous.next
        # Halving would use up the gap within fifty insertions at one point. Staying ever closer
        # to the more crowded neighbour leaves room for very many.
        lead = previous.crowding - following.crowding
        ascends = lead >= 0
        crowding = (previous.crowding if ascends else following.crowding) + 1
        step = (following.base - previous.base) // (2 if -2 <= lead <= 2 else crowding) & ~3
        if step == 0:
            raise Unsupported("too many instructions were inserted at one point of the function")
        base = previous.base + step if ascends else following.base - step
        entry = _Entry(base, 0, None, previous)
        entry.crowding, entry.next = crowding, following
        self._entries[entry.base] = previous.next = following.prev = entry
        return entry

    # Numbers

    def _give_number(self, entry: _Entry) -> None:
        below = entry.prev.number
        entry.number = below + ((entry.next.number - below) // 2 & ~3)
        if entry.number == below:
            self._renumber_from(entry)

    def _catch_up(self) -> None:
        self._settle()
        if self._unnumbered:
            self._give_late_numbers()

    def _give_late_numbers(self) -> None:
        """Each of many insertions at one point pushes ever more numbers up, so that waits until
        one is asked for. The insertions are then undone, and made again in their order.
        """
        late, self._unnumbered = self._unnumbered, []
        for entry in reversed(late):
            entry.prev.next, entry.next.prev = entry.next, entry.prev
        for entry in late:
            entry.prev.next = entry.next.prev = entry
            self._give_number(entry)

    def _renumber_from(self, entry: _Entry) -> None:
        """Push numbers up, at half the usual spacing, until they have caught up."""
        number = entry.prev.number
        while True:
            entry.number = number = number + INSTRUCTION_DISTANCE // 2
            if entry is self._last or entry.next.number > number:
                return
            entry = entry.next
