"""Evaluation on a target whose vector registers hold a value for each of many threads.

The values are those of one arbitrary thread. It takes its own path through the blocks: when a
branch switches it off, nothing writes its registers until it is switched on where that branch
leads. So a block's edges already say what a thread holds, but for two things:

- The mask of active threads may change inside a block. There a write leaves a `Blend` of the new
  value and the old one, which is plainly the new one to a reader whose threads were all active.
- A scalar register follows the wave's path, not the thread's. A thread gets a `Broadcast` of it,
  which remembers where the thread looked.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from mirkit.analysis.places import Place, layout_of, overlap
from mirkit.hooks.semantics import Semantics
from mirkit.ir import Block, Instruction
from mirkit.verify.validator.evaluation import Evaluation
from mirkit.verify.validator.lowering import Body, Program
from mirkit.verify.validator.masks import Masks
from mirkit.verify.validator.values import (
    UNDEFINED,
    Bits,
    Blend,
    Broadcast,
    Computation,
    Move,
    Read,
    Slice,
    Step,
    Value,
    cut,
    joined,
)

_MOST_LAYERS = 8


def mask_place(program: Program) -> Place:
    """Where the mask of active threads is; nowhere unless the function changes it."""
    target = program.function.target
    name = target.hooks(Semantics).thread_mask()
    if not name or not any(
        map(program.function.registers.defs, target.aliases(target.register(name)))
    ):
        return ()
    return layout_of(target).physical(target.register(name))


class ThreadEvaluation(Evaluation):
    """`_present` holds masks that together have every thread whose path is through this block."""

    def __init__(
        self, program: Program, regions: Mapping[Block, tuple[int, int]], mask: Place
    ) -> None:
        self._mask = mask
        self._semantics = program.function.target.hooks(Semantics)
        self._is_per_thread = program.locations.is_per_thread
        self._masks = Masks(self._semantics, mask)
        self._present: list[Bits] = []
        self._asleep: dict[Block | None, list[Bits]] = {None: []}
        self._saved: dict[Bits, tuple[Block, list[Bits]]] = {}
        self._broadcasts: dict[tuple[Value, int], Broadcast] = {}
        self._blends = self._spreads = self._precedes_hoisted = False
        self._readers: Sequence[Bits] = ()
        self._writers: Bits | None = None
        self._depth = 0
        super().__init__(program, regions)

    def _places_of(self, step: Step) -> tuple[list[Place], list[Place]]:
        reads, writes = super()._places_of(step)
        kept = [place for place in writes if place and self._is_per_thread(place[0][0])]
        return [*reads, *kept, self._mask], writes

    def _active(self) -> Bits:
        return joined(super()._contents(self._mask))

    def _run_steps(self, block: Block, body: Body) -> None:
        asleep = self._asleep[self._tree.parent[block]]
        if not body.steps:
            self._asleep[block] = asleep
            return
        self._depth, mark = self._regions[block][0], len(self._undo)
        self._present = [*asleep, self._active()]
        writes = (place for _, places in self._accesses[block] for place in places)
        self._blends = bool(asleep) or any(overlap(place, self._mask) for place in writes)
        self._precedes_hoisted = any(map(self._is_hoisted, body.steps))
        super()._run_steps(block, body)
        active = self._active()
        if self._blends:
            for cell in {cell for cell, _ in self._undo[mark:]}:
                bits, writer = self._state[cell] or self._initial(cell)
                self._state[cell] = self._as_seen(bits, [*self._present, active]), writer
        for mask in self._present:
            if self._covers(mask, self._present):
                self._saved.setdefault(mask, (block, self._present))
        if self._covers(active, self._present):
            asleep = []
        elif not self._branches_on_mask(block, body):
            # No edge stands for these threads, so the blocks below must keep their values.
            asleep = self._present
        self._asleep[block] = asleep

    def _is_hoisted(self, step: Step) -> bool:
        return step.instr.opcode.name in self._semantics.hoisted_opcodes

    def _branches_on_mask(self, block: Block, body: Body) -> bool:
        last = [each for each in body.effects if each.form.opcode.is_terminator]
        reads = (read.place for each in last for read in each.reads)
        return len(set(block.successors)) > 1 and any(overlap(p, self._mask) for p in reads)

    def _covers(self, mask: Bits, others: Sequence[Bits]) -> bool:
        return all(self._masks.includes(mask, other) for other in others)

    # Steps

    def _move(self, step: Move) -> None:
        before = self._begin(step.is_masked and not self._precedes_hoisted)
        values = [self._moved(place, origin) for place, origin in step.pairs]
        for (place, _), bits in zip(step.pairs, values, strict=True):
            self._write(place, bits, step.instr)
        for place, bits in step.fills:
            super()._write(place, bits, step.instr)
        self._end(before, step.instr.block)

    def _moved(self, place: Place, origin: Place | None) -> Bits:
        if not origin:
            return ()
        bits = self._as_seen(joined(self._contents(origin)), self._readers)
        is_spread = self._is_per_thread(place[0][0]) and not self._is_per_thread(origin[0][0])
        return self._broadcast(bits) if is_spread else bits

    def _compute(self, step: Computation, region: tuple[int, int]) -> None:
        opcode = step.form.opcode
        names_mask = any(overlap(read.place, self._mask) for read in step.implicit)
        names_mask |= opcode.is_call or opcode.is_return
        before = self._begin(names_mask and not self._semantics.ignores_mask(step.instr))
        places = [read.place for read in step.reads] + [place for place, _ in step.writes]
        self._spreads = names_mask and any(p and self._is_per_thread(p[0][0]) for p in places)
        super()._compute(step, region)
        self._spreads = False
        self._precedes_hoisted &= not self._is_hoisted(step)
        self._end(before, step.instr.block)

    def _begin(self, is_masked: bool) -> Bits:
        active = self._active()
        self._readers = [active] if is_masked else [*self._present, active]
        self._writers = active if is_masked and self._blends else None
        return active

    def _end(self, before: Bits, block: Block) -> None:
        """Threads that a step switches on have joined the block, unless it switches on all."""
        active = self._active()
        if active == before:
            return
        saved_in, present = self._saved.get(active, (block, []))
        if saved_in is not block and self._tree.dominates(saved_in, block):
            self._present = present
        elif self._masks.is_union(active):
            self._present = [m for m in self._present if not self._masks.includes(active, m)]
            self._present.append(active)

    # Reading and writing

    def _fill(self, read: Read) -> None:
        super()._fill(read)
        if self._is_per_thread(read.place[0][0]):
            read.contents = [(self._as_seen(b, self._readers), by) for b, by in read.contents]
        elif self._spreads and not overlap(read.place, self._mask):
            read.contents = [(self._broadcast(bits), by) for bits, by in read.contents]

    def _broadcast(self, bits: Bits) -> Bits:
        def seen(value: Value) -> Value:
            key = value, self._depth
            if value.depth >= 0 and key not in self._broadcasts:
                self._broadcasts[key] = Broadcast(*key)
            return self._broadcasts.get(key, value)

        return tuple((seen(value), offset, size) for value, offset, size in bits)

    def _as_seen(self, bits: Bits, readers: Sequence[Bits], layers: int = _MOST_LAYERS) -> Bits:
        """Without what it holds only for threads that are not among the readers."""
        seen: list[Slice] = []
        for value, offset, size in bits:
            if not isinstance(value, Blend) or not layers:
                seen.append((value, offset, size))
            elif self._covers(value.mask, readers):
                seen += self._as_seen(cut(value.new, offset, size), readers, layers - 1)
            else:
                if (old := self._as_seen(value.old, readers, layers - 1)) != value.old:
                    value = Blend(value.mask, value.new, old, value.instr, value.depth)
                seen.append((value, offset, size))
        return tuple(seen)

    def _write(self, place: Place, bits: Bits, writer: Instruction) -> None:
        mask = self._writers
        if mask is not None and place and self._is_per_thread(place[0][0]):
            blended: list[Slice] = []
            start = 0
            for (_, size), (old, _) in zip(self._cells[place], self._contents(place), strict=True):
                new, old = cut(bits, start, size), self._beyond(old, mask)
                is_plain = new == old or all(value is UNDEFINED for value, _, _ in new)
                blended += (
                    new if is_plain else [(Blend(mask, new, old, writer, self._depth), 0, size)]
                )
                start += size
            bits = tuple(blended)
        super()._write(place, bits, writer)

    def _beyond(self, bits: Bits, mask: Bits) -> Bits:
        """What the threads outside the mask hold."""
        while len(bits) == 1 and isinstance(blend := bits[0][0], Blend):
            if not self._masks.includes(mask, blend.mask):
                break
            bits = cut(blend.old, *bits[0][1:])
        return bits
