"""Liveness from block to block.

A virtual register that a block needs on entry, or that a PHI takes from it, is *required* to pass
through the blocks above, up to those that leave it live. It must not pass through a block that
kills it, nor through the entry block. The required registers are bit sets, grown until stable.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from heapq import heappop, heappush

from mirkit.analysis.order import postorder
from mirkit.ir import Block, is_virtual
from mirkit.verify.machine import phis
from mirkit.verify.machine.liveness import Liveness


class Dataflow:
    def __init__(self, liveness: Liveness) -> None:
        self.liveness = liveness
        self.facts = liveness.blocks
        self.found = liveness.found
        self.blocks = liveness.function.blocks
        order = postorder(liveness.function)
        self.reachable = set(order)
        # Only the registers that cross an edge get a bit.
        self._bits: dict[int, int] = {}
        required = self._require([*order, *(b for b in self.blocks if b not in self.reachable)])
        self._killed_early = {
            block: bits & self._set_of(self.facts[block].killed) for block, bits in required.items()
        }
        self._undefined = required[self.blocks[0]]
        faulty = self._undefined
        for bits in self._killed_early.values():
            faulty |= bits
        self._numbered = list(self._bits)
        self._faulty = set(self._members(faulty))

    def check(self) -> None:
        found = self.found
        name = self.liveness.function.registers.name
        for block in self.blocks:
            if block.first is not None and block.first.opcode.is_phi:
                phis.check_phis(block, self.reachable, self._is_live_out, found)
        for block in self.blocks:
            for reg in self._members(self._killed_early[block]):
                detail = f"Virtual register {name(reg)} is used after the block."
                found.in_block(
                    "Virtual register killed in block, but needed live out.", block, detail
                )
        for reg in self._members(self._undefined):
            found.in_function(
                "Virtual register defs don't dominate all uses.", found.register_line(reg)
            )
        if self.liveness.is_tracked:
            for block in self.blocks:
                self._check_live_ins(block)

    def _set_of(self, regs: Iterable[int]) -> int:
        bits = self._bits
        return sum([1 << bits[reg] for reg in regs if reg in bits])

    def _members(self, bits: int) -> Iterator[int]:
        while bits:
            lowest = bits & -bits
            yield self._numbered[lowest.bit_length() - 1]
            bits ^= lowest

    def _require(self, order: list[Block]) -> dict[Block, int]:
        wanted: dict[Block, set[int]] = {block: set() for block in order}
        for block in order:
            for source in block.predecessors:
                wanted[source] |= self.facts[block].needed
            for phi in block.phis():
                for value, origin in phis.inputs(phi):
                    if value.reads and is_virtual(value.reg) and origin in wanted:
                        wanted[origin].add(value.reg)
        for block, regs in wanted.items():
            regs -= self.facts[block].virtual
            for reg in regs:
                self._bits.setdefault(reg, len(self._bits))
        required = {block: self._set_of(regs) for block, regs in wanted.items()}
        rank = {block: place for place, block in enumerate(order)}
        pending = [rank[block] for block in order if required[block]]
        waiting = set(pending)
        supplied: dict[Block, int] = {}
        while pending:
            place = heappop(pending)
            waiting.remove(place)
            for source in order[place].predecessors:
                if source not in supplied:
                    supplied[source] = self._set_of(self.facts[source].virtual)
                grown = required[source] | required[order[place]] & ~supplied[source]
                if grown != required[source]:
                    required[source] = grown
                    if rank[source] not in waiting:
                        waiting.add(rank[source])
                        heappush(pending, rank[source])
        return required

    def _is_live_out(self, reg: int, block: Block) -> bool:
        """Whether the input of a PHI reaches the end of a block along any path."""
        if not is_virtual(reg):
            return reg in self.facts[block].physical
        if reg not in self._faulty:
            return True
        seen, pending = {block}, [block]
        while pending:
            block = pending.pop()
            if reg in self.facts[block].virtual:
                return True
            if reg not in self.facts[block].killed:
                sources = self.reachable.intersection(block.predecessors) - seen
                seen |= sources
                pending += sources
        return False

    def _check_live_ins(self, block: Block) -> None:
        """A register without aliases that is never allocated, such as the flags, is followed."""
        target = self.liveness.function.target
        for reg, _ in block.live_ins if block.predecessors else ():
            if not reg or target.is_allocatable(reg) or reg in self.liveness.reserved:
                continue
            for source in block.predecessors if len(target.aliases(reg)) == 1 else ():
                if reg not in self.facts[source].physical:
                    title = "Live in register not found to be live out from predecessor."
                    detail = (
                        f"{target.register_llvm_name(reg)} not found to be live out from {source}"
                    )
                    self.found.in_block(title, block, detail)
