"""The base of a scheduler: a list scheduler over each block's dependence graph."""

from __future__ import annotations

from heapq import heapify, heappop, heappush
from typing import Any

from mirkit.errors import MirkitError
from mirkit.ir import MachineFunction
from mirkit.pipeline import Pass
from mirkit.scheduling.lives import Lives
from mirkit.scheduling.region import Node, Region, reorder


class Scheduler(Pass):
    """Write `priority`; or `order`, for more than a fixed priority can say."""

    takes_generic = False

    def priority(self, node: Node) -> Any:
        """Of the nodes that are free to go next, the lowest goes. Equal ones keep their order."""
        return 0

    def order(self, region: Region) -> list[Node]:
        waiting = {node: len(node.above) for node in region.nodes}
        ready = [(self.priority(node), node.number) for node in region.nodes if not node.above]
        heapify(ready)
        order = []
        while ready:
            order.append(region.nodes[heappop(ready)[1]])
            for node in order[-1].below:
                waiting[node] -= 1
                if not waiting[node]:
                    heappush(ready, (self.priority(node), node.number))
        return order

    def run(self, function: MachineFunction) -> None:
        lives = Lives(function)
        regions = [Region(block, lives).connect() for block in function.blocks]
        for region, order in [(region, self.order(region)) for region in regions]:
            self._check(region, order)
            if order != region.nodes:
                reorder(region.block, [node.number for node in order])

    def _check(self, region: Region, order: list[Node]) -> None:
        block = region.block
        where = f"in function '{block.function.name}': '{self.name}' orders bb.{block.number}"
        if len(order) != len(region.nodes) or set(order) != set(region.nodes):
            raise MirkitError(f"{where} with an instruction missing, or there twice")
        done: set[Node] = set()
        for node in order:
            if early := next((each for each in node.above if each not in done), None):
                names = node.instr.opcode.name, early.instr.opcode.name
                raise MirkitError(f"{where} with {names[0]} above the {names[1]} it depends on")
            done.add(node)
