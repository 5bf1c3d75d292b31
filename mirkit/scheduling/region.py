"""A block as a scheduler sees it: nodes, the dependences between them, and the values that flow.

An *order* is a list of all the nodes that keeps every dependence. Besides the barriers of the
dependence graph, nothing passes a write to a reserved register, such as `exec` or the stack
pointer, or a copy to or from a register that an allocator could hand out.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate

from mirkit.analysis import Dependence, DependenceGraph, reserved_registers
from mirkit.description import ALL_LANES
from mirkit.ir import Block, Instruction, RegOperand, is_physical, is_virtual
from mirkit.scheduling.lives import Lives


class Flow:
    """The value in some lanes of a virtual register, from its writer to its last reader.

    It has no `writer` if it comes into the block, and it takes `size` units of its `file`.
    """

    __slots__ = ("file", "leaves", "readers", "reg", "size", "writer")

    def __init__(self, reg: int, file: int, size: int, writer: Node | None) -> None:
        self.reg = reg
        self.file = file
        self.size = size
        self.writer = writer
        self.readers: list[Node] = []
        self.leaves = False


class Node:
    """An instruction or a bundle. `number` is its place in the block as that stands.

    `above` and `below` have the nodes that it must follow and precede, each with a dependence.
    """

    __slots__ = ("above", "below", "instr", "number", "reads", "writes")

    def __init__(self, number: int, instr: Instruction) -> None:
        self.number = number
        self.instr = instr
        self.reads: list[Flow] = []
        self.writes: list[Flow] = []
        self.above: dict[Node, Dependence] = {}
        self.below: dict[Node, Dependence] = {}


class Region:
    """`nodes` is the present order. The dependences are found by `connect`, as they take longer."""

    def __init__(self, block: Block, lives: Lives | None = None) -> None:
        self.block = block
        self.lives = lives or Lives(block.function)
        self.nodes = [Node(number, instr) for number, instr in enumerate(_heads(block))]
        self.flows: list[Flow] = []
        self._graph: DependenceGraph | None = None
        self._find_flows()
        self.through = self.lives.leaving(block)[:]
        """The pressure of what is live throughout, and is not named."""
        for flow in self.flows:
            self.through[flow.file] -= flow.size * flow.leaves

    def connect(self) -> Region:
        if self._graph is None:
            self._graph = DependenceGraph(self.block, _is_boundary)
            nodes = {node.instr: node for node in self.nodes}
            for later in self.nodes:
                for edge in self._graph.predecessors[later.instr]:
                    earlier = nodes[edge.earlier]
                    if edge.kind == "data" or earlier not in later.above:
                        later.above[earlier] = earlier.below[later] = edge
        return self

    @cached_property
    def latencies(self) -> list[dict[Node, int]]:
        """For each node by its number, the cycles that it must wait after those above it."""
        graph = self.connect()._graph
        assert graph is not None
        return [{each: graph.latency(edge) for each, edge in n.above.items()} for n in self.nodes]

    def cycles(self, order: Sequence[Node]) -> int:
        """An estimate: one instruction is issued in each cycle, in order, once its inputs are."""
        issued, now = [0] * len(order), 0
        for node in order:
            waits = self.latencies[node.number].items()
            now = max(now, max((issued[each.number] + wait for each, wait in waits), default=0))
            issued[node.number] = now
            now += not node.instr.opcode.is_meta
        return now

    def pressures(self, order: Sequence[Node]) -> list[list[int]]:
        """For each file, the units in use at the start and then just after each node."""
        places = [0] * len(order)
        for place, node in enumerate(order, 1):
            places[node.number] = place
        steps = [[units] + [0] * (len(order) + 1) for units in self.through]
        for flow in self.flows:
            start = places[flow.writer.number] if flow.writer else 0
            last = max((places[each.number] for each in flow.readers), default=start + 1)
            steps[flow.file][start] += flow.size
            steps[flow.file][-1 if flow.leaves else last] -= flow.size
        return [list(accumulate(row[:-1])) for row in steps]

    def peaks(self, order: Sequence[Node]) -> list[int]:
        return list(map(max, self.pressures(order)))

    def _find_flows(self) -> None:
        lanes_of = self.block.function.target.lane_mask
        named = [(node, list(_operands(node.instr))) for node in self.nodes]
        groups: dict[int, list[int]] = {}
        for reg, index in dict.fromkeys((e.reg, e.subreg) for _, each in named for e in each):
            if reg not in groups:
                groups[reg] = _divided([ALL_LANES], self.lives.lanes_leaving(self.block, reg))
            groups[reg] = _divided(groups[reg], lanes_of(index) if index else ALL_LANES)
        current: dict[tuple[int, int], Flow | None] = {}
        for node, operands in named:
            for operand in sorted(operands, key=lambda each: each.is_def):
                reg, mask = operand.reg, lanes_of(operand.subreg) if operand.subreg else ALL_LANES
                for lanes in groups[reg]:
                    if operand.is_def and (lanes & mask or operand.is_undef):
                        current[reg, lanes] = self._flow(reg, lanes, node) if lanes & mask else None
                    elif lanes & mask and not operand.is_def and not operand.is_undef:
                        if (reg, lanes) not in current:
                            current[reg, lanes] = self._flow(reg, lanes, None)
                        if (flow := current[reg, lanes]) and flow.readers[-1:] != [node]:
                            flow.readers.append(node)
                            node.reads.append(flow)
        for (reg, lanes), flow in current.items():
            if flow and lanes & self.lives.lanes_leaving(self.block, reg):
                flow.leaves = True

    def _flow(self, reg: int, lanes: int, writer: Node | None) -> Flow | None:
        flow = Flow(reg, *self.lives.weigh(reg, lanes), writer)
        if not flow.size:
            return None
        self.flows.append(flow)
        if writer:
            writer.writes.append(flow)
        return flow


def reorder(block: Block, numbers: Sequence[int]) -> None:
    """Put the nodes with these numbers in that order. A debug instruction follows its node."""
    groups: list[list[Instruction]] = [[]]
    for instr in block:
        groups += [[]] if _is_head(instr) else []
        groups[-1].append(instr)
    for instr in (each for number in numbers for each in groups[number + 1]):
        block.move(None, instr)
        for operand in instr.reg_operands:
            operand.is_kill = False
            operand.is_dead &= not operand.subreg


def _is_head(instr: Instruction) -> bool:
    return not instr.is_inside_bundle and not instr.opcode.is_debug


def _heads(block: Block) -> Iterator[Instruction]:
    return filter(_is_head, block)


def _operands(head: Instruction) -> Iterator[RegOperand]:
    """A PHI reads its inputs in other blocks."""
    for instr in head.bundle():
        for operand in instr.reg_operands if instr.opcode.name != "BUNDLE" else ():
            if is_virtual(operand.reg) and (operand.is_def or not instr.opcode.is_phi):
                yield operand


def _divided(groups: list[int], mask: int) -> list[int]:
    return [part for group in groups for part in (group & mask, group & ~mask) if part]


def _is_boundary(instr: Instruction) -> bool:
    reserved, target = instr.function.analysis(reserved_registers), instr.function.target
    for operand in instr.reg_operands:
        if is_physical(operand.reg) and not target.is_constant_register(operand.reg):
            is_reserved = operand.reg in reserved
            if operand.is_def if is_reserved else instr.opcode.is_copy:
                return True
    return instr.opcode.is_inline_asm
