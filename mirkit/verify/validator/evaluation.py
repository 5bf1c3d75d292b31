"""Finds what each input of each computation holds, by putting every place into SSA form.

Places are cut into *cells* at every boundary that the function uses, so that a step reads or
writes a cell whole or not at all. A cell gets a `Merge` in the iterated dominance frontier of the
blocks that write it, as far as it may be live. One walk of the dominator tree then runs every step
once, which gives the fixed point of the dataflow problem without iterating.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Container, Iterator, Mapping
from typing import Final

from mirkit.analysis.dominators import Dominators
from mirkit.analysis.places import STORAGE_SHIFT, VIRTUAL_ADDRESSES, Place, Span, width
from mirkit.description import RegisterMask
from mirkit.hooks.semantics import Semantics
from mirkit.ir import Block, Instruction
from mirkit.verify.validator.joins import Joins
from mirkit.verify.validator.lowering import Body, Program
from mirkit.verify.validator.values import (
    ENTRY,
    UNDEFINED,
    Bits,
    Computation,
    Constant,
    Content,
    Merge,
    Move,
    Read,
    Result,
    Slice,
    Step,
    cut,
    joined,
)
from mirkit.verify.validator.verdict import note, undecided

_LEFTOVERS = -1
"""The index of the `Result` that a call or the unwinder leaves in unnamed registers."""
_MOST_ARRIVALS: Final = 4_000_000
"""A merge counts once for each edge into its block."""


def add_leftovers(program: Program, unchanging: Container[int]) -> None:
    """Calls and the unwinder overwrite registers, but leave the storages in `unchanging` alone."""
    _add_clobbers(program, unchanging)
    _add_exceptions(program)


def _add_clobbers(program: Program, unchanging: Container[int]) -> None:
    layout, bodies = program.locations.layout, program.bodies.values()
    calls = [(call, call.mask) for body in bodies for call in body.effects if call.mask is not None]
    if not calls:
        return
    places = [layout.physical(reg) for reg in program.function.registers.physicals()]
    places += [read.place for body in bodies for each in body.effects for read in each.reserved]
    storages = sorted({address >> STORAGE_SHIFT for place in places for address, _ in place})
    lost: dict[RegisterMask, list[Span]] = {}
    for call, mask in calls:
        if mask not in lost:
            changing = [storage for storage in storages if storage not in unchanging]
            lost[mask] = [span for each in changing for span in layout.clobbered(mask, each)]
        _leave_in(tuple(lost[mask]), call)


def _add_exceptions(program: Program) -> None:
    """At a landing pad's label, the unwinder has put the exception into its registers."""
    target, layout = program.function.target, program.locations.layout
    for block, body in program.bodies.items():
        if block.is_landing_pad and body.effects and body.effects[0].form.opcode.name == "EH_LABEL":
            names = target.hooks(Semantics).exception_registers
            place = tuple(s for name in names for s in layout.physical(target.register(name)))
            _leave_in(place, body.effects[0])


def _leave_in(place: Place, step: Computation) -> None:
    leftovers = Result(step, _LEFTOVERS, None)
    step.results.append(leftovers)
    step.writes.insert(0, (place, tuple((leftovers, *span) for span in place)))


class Evaluation:
    """`run` fills in each `Read` of the program."""

    def __init__(self, program: Program, regions: Mapping[Block, tuple[int, int]]) -> None:
        self._bodies = program.bodies
        self._regions = regions
        self._tree = Dominators(program.function)
        self._accesses = {
            block: [self._places_of(step) for step in body.steps]
            + [([read.place for read in body.reserved], [])]
            for block, body in program.bodies.items()
        }
        self._cells = self._cut_into_cells()
        self._merges: dict[Block, dict[Span, Merge]] = {block: {} for block in program.bodies}
        self._state: dict[Span, Content | None] = {}
        self._undo: list[tuple[Span, Content | None]] = []
        self._zero_registers = program.locations.layout.zeros
        self._zero = Constant(0, None)
        self._filtered: dict[Slice, Merge] = {}
        self._unfiltered: list[tuple[Merge, Merge, int, int]] = []

    def _places_of(self, step: Step) -> tuple[list[Place], list[Place]]:
        """Those that it reads, and those that it writes."""
        reads: list[Place] = []
        writes: list[Place] = []
        if isinstance(step, Move):
            for place, origin in step.pairs + step.zeros:
                writes.append(place)
                if origin:
                    reads.append(origin)
        else:
            for read in step.reads + step.reserved:
                if not read.is_undef:
                    reads.append(read.place)
        for place, _ in step.fills if isinstance(step, Move) else step.writes:
            writes.append(place)
        return reads, writes

    def _cut_into_cells(self) -> dict[Place, Place]:
        places: set[Place] = set()
        for accesses in self._accesses.values():
            for reads, writes in accesses:
                places.update(reads, writes)
        spans = {span for place in places for span in place}
        bounds = sorted({start for start, _ in spans} | {start + size for start, size in spans})
        pieces: dict[Span, list[Span]] = {}
        for start, size in spans:
            first, last = bisect_left(bounds, start), bisect_left(bounds, start + size)
            pieces[start, size] = [
                (bounds[i], bounds[i + 1] - bounds[i]) for i in range(first, last)
            ]
        return {place: tuple([cell for s in place for cell in pieces[s]]) for place in places}

    # Where values merge

    def _place_merges(self) -> None:
        writers: dict[Span, list[Block]] = {}
        readers: dict[Span, list[Block]] = {}
        for block, accesses in self._accesses.items():
            written: set[Span] = set()
            exposed: set[Span] = set()
            for reads, writes in accesses:
                for place in reads:
                    if not written.issuperset(cells := self._cells[place]):
                        exposed.update(set(cells) - written)
                for place in writes:
                    written.update(self._cells[place])
            for cell in written:
                writers.setdefault(cell, []).append(block)
            for cell in exposed:
                readers.setdefault(cell, []).append(block)
        late: dict[Span, dict[Block, list[Block]]] = {}
        for block, successor, cell in self._written_after_leaving():
            late.setdefault(cell, {}).setdefault(block, []).append(successor)
        finder, room = Joins(self._tree), _MOST_ARRIVALS
        joins: dict[Span, set[Block]] = {}
        for cell, blocks in readers.items():
            if cell in writers:
                exits = late.get(cell, {})
                pads = [pad for each in exits.values() for pad in each]
                floor = finder.floor(blocks, [each for each in writers[cell] if each not in exits])
                joins[cell] = finder.iterated_frontier(writers[cell] + pads, floor).union(pads)
                room -= sum(len(join.predecessors) for join in joins[cell])
                if room < 0:
                    raise undecided(note(f"more than {_MOST_ARRIVALS:,} values flow into merges"))
        for cell, found in joins.items():
            for join in found:
                self._merges[join][cell] = Merge(join, self._regions[join][0])

    def _written_after_leaving(self) -> Iterator[tuple[Block, Block, Span]]:
        """A landing pad does not see what its predecessor writes after the call."""
        for block, body in self._bodies.items():
            for pad, count in body.early_exits.items():
                for _, writes in self._accesses[block][count:]:
                    yield from ((block, pad, c) for place in writes for c in self._cells[place])

    # Running the steps

    def run(self) -> None:
        entry = self._tree.preorder[0]
        if entry.successors:
            self._place_merges()
        self._feed(entry, None)
        path: list[tuple[Block, int]] = []
        for block in self._tree.preorder:
            while path and path[-1][0] is not self._tree.parent[block]:
                mark = path.pop()[1]
                self._state.update(reversed(self._undo[mark:]))
                del self._undo[mark:]
            path.append((block, len(self._undo)))
            self._run_block(block, self._bodies[block])
        self._filter_merges()

    def _run_block(self, block: Block, body: Body) -> None:
        for cell, merge in self._merges[block].items():
            self._undo.append((cell, self._state.get(cell)))
            self._state[cell] = ((merge, 0, cell[1]),), None
        self._run_steps(block, body)
        for read in body.reserved:
            self._fill(read)
        for successor in block.successors:
            if successor not in body.early_exits:
                self._feed(successor, block)

    def _run_steps(self, block: Block, body: Body) -> None:
        region = self._regions[block]
        for count, step in enumerate(body.steps, 1):
            if isinstance(step, Move):
                self._move(step)
            else:
                self._compute(step, region)
            for successor, last in body.early_exits.items() if body.early_exits else ():
                if last == count:
                    self._feed(successor, block)

    def _feed(self, block: Block, predecessor: Block | None) -> None:
        for cell, merge in self._merges[block].items():
            merge.incoming[predecessor] = self._state.get(cell) or self._initial(cell)

    def _move(self, step: Move) -> None:
        if len(step.pairs) == 1 and not step.zeros and not step.fills:
            place, origin = step.pairs[0]
            self._write(place, joined(self._contents(origin)) if origin else (), step.instr)
            return
        values = [joined(self._contents(origin)) if origin else () for _, origin in step.pairs]
        zeros = [joined(self._contents(origin)) if origin else () for _, origin in step.zeros]
        for (place, _), bits in zip(step.pairs, values, strict=True):
            self._write(place, bits, step.instr)
        for (place, _), bits in zip(step.zeros, zeros, strict=True):
            self._write(place, self._only_zeros(bits), step.instr)
        for place, bits in step.fills:
            self._write(place, bits, step.instr)

    def _only_zeros(self, bits: Bits) -> Bits:
        kept: list[Slice] = []
        for piece in bits:
            value, _, size = piece
            if isinstance(value, Merge):
                if piece not in self._filtered:
                    merge = Merge(value.block, value.depth)
                    self._filtered[piece] = self._filtered[merge, 0, size] = merge
                    self._unfiltered.append((merge, value, piece[1], size))
                kept.append((self._filtered[piece], 0, size))
            else:
                is_zero = isinstance(value, Constant) and not value.number
                kept.append(piece if is_zero else (UNDEFINED, 0, size))
        return tuple(kept)

    def _filter_merges(self) -> None:
        """A merge's inputs are known only at the end, so those of its zeros are too."""
        for merge, source, offset, size in self._unfiltered:
            for block, (bits, writer) in source.incoming.items():
                merge.incoming[block] = self._only_zeros(cut(bits, offset, size)), writer

    def _compute(self, step: Computation, region: tuple[int, int]) -> None:
        depth, height = -1, 0
        for read in step.reads:
            self._fill(read)
            for bits, _ in read.contents:
                for value, _, _ in bits:
                    if value.depth > depth:
                        depth = value.depth
                    if isinstance(value, Result) and value.computation.height >= height:
                        height = value.computation.height + 1
        for read in step.reserved:
            self._fill(read)
        step.region, step.height = region, 0 if step.is_effect else height
        for result in step.results:
            result.depth = region[0] if step.is_effect or step.is_pinned or step.may_trap else depth
        for place, bits in step.writes:
            self._write(place, bits, step.instr)

    def _fill(self, read: Read) -> None:
        if read.is_undef:
            read.contents = [(((UNDEFINED, 0, width(read.place)),), None)]
        else:
            read.contents = self._contents(read.place)

    def _contents(self, place: Place) -> list[Content]:
        state, cells = self._state, self._cells[place]
        if len(cells) == 1:
            return [state.get(cells[0]) or self._initial(cells[0])]
        return [state.get(cell) or self._initial(cell) for cell in cells]

    def _write(self, place: Place, bits: Bits, writer: Instruction) -> None:
        state, offset = self._state, 0
        cells = self._cells[place]
        is_one_each = len(bits) == len(cells)
        if is_one_each and len(cells) == 1 and bits[0][2] == (cell := cells[0])[1]:
            self._undo.append((cell, state.get(cell)))
            state[cell] = bits, writer
            return
        for index, cell in enumerate(cells):
            size = cell[1]
            is_one_each = is_one_each and bits[index][2] == size
            self._undo.append((cell, state.get(cell)))
            state[cell] = (bits[index],) if is_one_each else cut(bits, offset, size), writer
            offset += size

    def _initial(self, cell: Span) -> Content:
        address, size = cell
        if address >= VIRTUAL_ADDRESSES:
            return ((UNDEFINED, 0, size),), None
        is_zero = address >> STORAGE_SHIFT in self._zero_registers
        return ((self._zero, 0, size) if is_zero else (ENTRY, address, size),), None
