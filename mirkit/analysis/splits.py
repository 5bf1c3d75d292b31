"""Splits an edge or a block, and mends what the function knows of its loops and liveness."""

from __future__ import annotations

from mirkit.analysis.live_units import LiveUnits
from mirkit.analysis.live_variables import LiveVariables
from mirkit.analysis.loops import Loops
from mirkit.analysis.unit_ranges import reserved_registers
from mirkit.description import ALL_LANES
from mirkit.hooks.branches import Branches
from mirkit.ir import Block, Instruction, Property


def split_edge(source: Block, sink: Block) -> Block | None:
    """Put a new block on the edge, with its branches and PHIs. None if the target cannot."""
    function = source.function
    branches = function.target.hooks(Branches)
    if not branches.can_split_edge(source, sink):
        return None
    loops = function.cached_analysis(Loops)
    middle = branches.split_edge(source, sink)
    if (variables := function.cached_analysis(LiveVariables)) is not None:
        variables.add_edge_block(middle)
    if loops is not None:
        loop = loops.loop_of(source)
        while loop is not None and not loops.contains(loop, sink):
            loop = loop.parent
        if loop is not None:
            loops.add_block(loop, middle)
        function.keep_analysis(Loops, loops)
    return middle


def split_block(first: Instruction) -> Block:
    """Make `first` the start of a new block, which the old one falls through to."""
    function = first.function
    tail = function.split_block(first)
    function.discard_analysis(LiveVariables)
    if Property.TRACKS_LIVENESS in function.properties:
        tail.live_ins = [(reg, ALL_LANES) for reg in _live_registers(tail)]
    return tail


def _live_registers(block: Block) -> list[int]:
    """The widest registers that are wholly live at its top, of those that the function names."""
    function, target = block.function, block.function.target
    live = LiveUnits(target)
    live.add_live_outs(block)
    for instr in reversed(block):
        live.step_back(instr)
    reserved, found = function.analysis(reserved_registers), []
    named = [*function.registers.physicals(), *(r for b in block.successors for r, _ in b.live_ins)]
    roots = [target.unit_roots(unit)[0] for unit in sorted(live.units)]
    for reg in [*sorted(named, key=lambda reg: -len(target.units(reg))), *roots]:
        if live.units.issuperset(target.units(reg)) and not target.is_artificial(reg):
            live.units.difference_update(target.units(reg))
            found += [] if reg in reserved else [reg]
    return sorted(found)
