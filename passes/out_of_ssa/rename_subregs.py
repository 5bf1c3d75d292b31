"""`rename-independent-subregs`: give each unconnected group of lanes a register of its own.

    undef %0.sub0 = ...            undef %0.sub0 = ...
    %0.sub1 = ...            →     undef %1.sub1 = ...
    USE %0.sub0                    USE %0.sub0
    USE %0.sub1                    USE %1.sub1

The values of a subrange are connected by liveness, and those of different subranges by an operand
that names them together. The allocator can then place each group by itself.
"""

from collections.abc import Iterator

from mirkit.analysis import Dominators, LiveInterval, LiveIntervals, Loops, SlotIndexes, SubRange
from mirkit.analysis.components import Partition, classify, move_values
from mirkit.analysis.live_range import LiveRange
from mirkit.analysis.slot_indexes import REGISTER, dead_slot
from mirkit.ir import Block, MachineFunction, RegOperand, define
from mirkit.ir.phis import edge_copy_point
from mirkit.pipeline import Pass


class RenameIndependentSubregs(Pass):
    """Split a register whose lanes are used independently into several."""

    name = "rename-independent-subregs"
    preserves = (LiveIntervals, SlotIndexes, Dominators, Loops)
    takes_generic = False

    def run(self, function: MachineFunction) -> None:
        intervals = function.analysis(LiveIntervals)
        for reg in function.registers.virtuals():
            if reg not in intervals:
                continue
            interval = intervals[reg]
            if len(interval.values) > 1 and len(interval.subranges) > 1:
                parts = _Groups(intervals, interval).separate()
                if len(parts) > 1:
                    names = ", ".join(function.registers.name(part) for part in parts)
                    self.decide(function, "renamed", f"independent lanes became {names}", *parts)


class _Groups:
    def __init__(self, intervals: LiveIntervals, whole: LiveInterval) -> None:
        self._intervals = intervals
        self._whole = whole
        self._registers = intervals.function.registers
        # Each value's component, numbered across all the subranges.
        self._components: dict[SubRange, list[int]] = {}
        self._count = 0
        for subrange in whole.subranges:
            local = classify(subrange, intervals.indexes)
            self._components[subrange] = [self._count + number for number in local]
            self._count += max(local, default=-1) + 1

    def separate(self) -> list[int]:
        """The registers that it has become."""
        whole, partition = self._whole, Partition(self._count)
        touched = {op: list(self._touched_by(op)) for op in self._registers.operands(whole.reg)}
        for components in touched.values():
            for other in components[1:]:
                partition.join(components[0], other)
        groups = partition.classes()
        reg_class = self._registers.class_of(whole.reg)
        created = [self._registers.create(reg_class) for _ in range(max(groups))]
        if not created:
            return [whole.reg]
        parts = [whole, *map(self._intervals.create, created)]
        for operand, components in touched.items():
            for renamed in (operand, operand.tied) if components else ():
                if renamed is not None and renamed.reg == whole.reg:
                    renamed.set_reg(parts[groups[components[0]]].reg)
        for subrange, components in self._components.items():
            pieces: dict[int, LiveRange] = {0: subrange}
            for group in (groups[component] for component in components):
                if group not in pieces:
                    pieces[group] = parts[group].add_subrange(subrange.lanes)
            move_values(subrange, [pieces[groups[component]] for component in components])
        for part in parts:
            self._complete(part)
        return [part.reg for part in parts]

    def _touched_by(self, operand: RegOperand) -> Iterator[int]:
        if not (operand.is_def or operand.reads):
            return
        builder = self._intervals.builder
        slot = (
            builder.slot_of(operand) if operand.is_def else self._intervals.indexes[operand.instr]
        )
        lanes = builder.lanes_of(operand)
        for subrange, components in self._components.items():
            if subrange.lanes & lanes and (value := subrange.value_at(slot)) is not None:
                yield components[value.number]

    def _complete(self, part: LiveInterval) -> None:
        """Mend what the other groups' lanes used to provide, then the flags and the main range."""
        indexes = self._intervals.indexes
        part.remove_empty_subranges()
        merges = [v for sub in part.subranges for v in sub.values if not v.is_unused and v.is_phi]
        for value in merges:
            block = indexes.block_at(value.slot)
            for predecessor in block.predecessors:
                if not part.lanes_at(indexes.ends[predecessor] - 1):
                    self._define_on_edge(part, predecessor, block)
        for operand in self._registers.defs(part.reg):
            if operand.subreg:
                slot = indexes[operand.instr]
                operand.is_undef |= not part.lanes_at(slot)
                operand.is_dead |= not part.lanes_at(dead_slot(slot))
        self._intervals.builder.rebuild_main_range(part)
        self._intervals.shrink_to_uses(part)

    def _define_on_edge(self, part: LiveInterval, origin: Block, block: Block) -> None:
        indexes = self._intervals.indexes
        lanes = sum(subrange.lanes for subrange in part.subranges)
        whole = self._registers.lanes(part.reg)
        cover = origin.function.target.covering_subregs(self._registers.class_of(part.reg), lanes)
        index = cover[0] if cover and len(cover) == 1 and lanes != whole else 0
        implicit_def = origin.function.build(
            "IMPLICIT_DEF", define(part.reg, index, undef=index != 0)
        )
        origin.insert(edge_copy_point(origin, block, part.reg), implicit_def)
        slot = indexes[implicit_def] + REGISTER
        for subrange in part.subranges:
            subrange.add_segment(slot, indexes.ends[origin], subrange.new_value(slot))
        if not index and whole & ~lanes:
            part.add_subrange(whole & ~lanes).add_dead_def(slot)
