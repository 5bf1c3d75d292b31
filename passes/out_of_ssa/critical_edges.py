"""Splits the critical edges on which a PHI's copy would interfere with its input."""

from mirkit.analysis import LiveIntervals, LiveVariables, Loops, split_edge
from mirkit.hooks.branches import Branches, terminators
from mirkit.ir import Block, MachineFunction, is_virtual
from mirkit.ir.liveness_flags import mark_killed
from mirkit.ir.phis import incoming
from mirkit.pipeline import Pass


class EdgeSplitter:
    def __init__(self, function: MachineFunction, step: Pass) -> None:
        self._function = function
        self._step = step
        self._copied: dict[Block, set[int]] = {}
        """For each new block, the PHI inputs that pass through it."""
        self._branches = function.target.hooks(Branches)
        self._variables = function.cached_analysis(LiveVariables)
        self._intervals = function.cached_analysis(LiveIntervals)
        # As in llc, loops count only if an earlier pass has found them.
        self._loops = function.cached_analysis(Loops)
        self._splits_all = step.context.option("phi-elim-split-all-critical-edges", False)
        self._tries_dying = step.context.option("no-phi-elim-live-out-early-exit", False)

    def run(self) -> None:
        if self._variables is None and self._intervals is None:
            return
        for block in self._function.blocks:
            inputs = [each for phi in block.phis() for each in incoming(phi)]
            passing: dict[Block, set[int]] = {origin: set() for _, origin in inputs}
            for source, origin in inputs:
                passing[origin].update([source.reg] if source.reads else ())
            for source, origin in inputs:
                if self._is_worth_splitting(origin, block, source.reg):
                    self._split(origin, block, passing[origin])
        if self._intervals is not None and self._copied:
            _compute_afresh(self._intervals)

    def _is_live_in(self, reg: int, block: Block) -> bool:
        if self._intervals is None:
            return self._variables is not None and reg in self._variables.live_in[block]
        # The intervals know only the old blocks until every edge has been split.
        if block in self._copied:
            return reg in self._copied[block] or self._is_live_in(reg, block.successors[0])
        return self._intervals.is_live_in(self._intervals[reg], block)

    def _is_worth_splitting(self, origin: Block, block: Block, reg: int) -> bool:
        if len(origin.successors) == 1 or not self._branches.can_split_edge(origin, block):
            return False
        # It may have been split for an earlier input.
        if block not in origin.successors:
            return False
        outlives_phi = any(self._is_live_in(reg, other) for other in origin.successors)
        if not (outlives_phi or self._tries_dying):
            return False
        if self._splits_all:
            return True
        loops = self._loops
        outer, inner = (loops.loop_of(block), loops.loop_of(origin)) if loops else (None, None)
        # A back edge stays whole: a block on it would be in the way of the loop's layout.
        if origin is block or (outer is not None and outer is inner and outer.header is block):
            return False
        if outlives_phi and not self._is_live_in(reg, block):
            return True
        # The copy interferes either way, but it need not run inside a loop that the edge leaves.
        return loops is not None and inner is not None and not loops.contains(inner, block)

    def _split(self, origin: Block, block: Block, passing: set[int]) -> None:
        self._step.decide(self._function, "split", f"the edge from {origin} to {block} is critical")
        killed = [use.reg for instr in terminators(origin) for use in instr.uses() if use.is_kill]
        middle = split_edge(origin, block)
        assert middle is not None
        self._copied[middle] = passing
        if self._variables is not None:
            for reg in killed:
                self._kill_last_read(origin, reg)

    def _kill_last_read(self, block: Block, reg: int) -> None:
        """The branches may have been written anew, without their flags."""
        reader = next((instr for instr in reversed(block) if instr.reads(reg)), None)
        if reader is not None and (is_virtual(reg) or reader.opcode.is_terminator):
            mark_killed(reader, reg)


def _compute_afresh(intervals: LiveIntervals) -> None:
    """Once for all the edges: a value that is live through many would be computed for each."""
    intervals.units.cached.clear()
    for reg in intervals.function.registers.virtuals():
        if intervals.function.registers.is_unreferenced(reg):
            intervals.remove(reg)
        elif reg in intervals:
            intervals.compute(reg)
