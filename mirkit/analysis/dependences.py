"""Which of a block's instructions must come before which: LLVM's `ScheduleDAGInstrs`.

Any order that keeps these dependences computes the same, once its kill flags are mended. A bundle
is one node, and debug instructions are none. Nothing passes a *barrier*: a call or either end
of its frame, a terminator, a PHI, a label or an instruction with unknown effects.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Final, Literal, NamedTuple

from mirkit.analysis.aliasing import may_alias
from mirkit.analysis.latency import Latencies
from mirkit.description import ALL_LANES
from mirkit.ir import Block, Instruction, RegOperand, effects, is_virtual
from mirkit.ir.phis import is_phi_or_label

_MOST_ACCESSES: Final = 128
"""With more than this to compare it to, an access is simply put after them all."""
_Mention = tuple[Instruction, int]
"""An instruction, and the lanes of a register that it was the last to write or has read since."""


class Dependence(NamedTuple):
    """`earlier` must stay above `later`.

    `data` is a read of what was written, `anti` a write over what was read, and `output` a write
    over a write, all of `reg`. `order` is for memory and barriers.
    """

    earlier: Instruction
    later: Instruction
    kind: Literal["data", "anti", "output", "order"]
    reg: int = 0


class DependenceGraph:
    """`predecessors` and `successors` have a list for each node, in the block's order.

    `is_boundary` tells more instructions that nothing may pass.
    """

    def __init__(
        self, block: Block, is_boundary: Callable[[Instruction], bool] = lambda instr: False
    ) -> None:
        self._function = block.function
        self._target = block.function.target
        self.predecessors: dict[Instruction, list[Dependence]] = {}
        self.successors: dict[Instruction, list[Dependence]] = {}
        self._writers: defaultdict[int, list[_Mention]] = defaultdict(list)
        self._readers: defaultdict[int, list[_Mention]] = defaultdict(list)
        self._clobberers: defaultdict[int, list[Instruction]] = defaultdict(list)
        """Since a unit's last write that is read. These may pass each other."""
        self._accesses: list[Instruction] = []
        self._last_fence: Instruction | None = None
        barrier: Instruction | None = None
        region: list[Instruction] = []
        for instr in block:
            if instr.is_inside_bundle or instr.opcode.is_debug:
                continue
            self.predecessors[instr], self.successors[instr] = [], []
            self._add_registers(instr)
            if _is_barrier(instr) or is_boundary(instr):
                for other in region or filter(None, [barrier]):
                    self._add(Dependence(other, instr, "order"))
                barrier, region, self._accesses, self._last_fence = instr, [], [], None
                continue
            if barrier is not None:
                self._add(Dependence(barrier, instr, "order"))
            region.append(instr)
            if effects.may_load(instr) or effects.may_store(instr):
                self._add_access(instr)

    def latency(self, edge: Dependence) -> int:
        """In cycles, by the processor's scheduling model."""
        return self._function.analysis(Latencies).of_dependence(edge)

    def _add(self, edge: Dependence) -> None:
        following = self.successors[edge.earlier]
        if edge.earlier is not edge.later and following[-1:] != [edge]:
            following.append(edge)
            self.predecessors[edge.later].append(edge)

    def _places(self, operand: RegOperand) -> Iterator[tuple[int, int]]:
        """A virtual register and its lanes, or each unit of a physical one."""
        target, reg = self._target, operand.reg
        if is_virtual(reg):
            # A definition that is marked undef gives up the other lanes.
            is_whole = not operand.subreg or (operand.is_def and operand.is_undef)
            yield reg, ALL_LANES if is_whole else target.lane_mask(operand.subreg)
        elif reg and not target.is_constant_register(reg):
            yield from ((unit, ALL_LANES) for unit in target.units(reg))

    def _add_registers(self, head: Instruction) -> None:
        operands = [operand for member in head.bundle() for operand in member.reg_operands]
        for operand in operands:
            for place, lanes in self._places(operand) if not operand.is_def else ():
                self._count_clobberers(place)
                for writer, written in self._writers[place] if not operand.is_undef else ():
                    if written & lanes:
                        self._add(Dependence(writer, head, "data", operand.reg))
                self._readers[place].append((head, lanes))
        for operand in operands:
            for place, lanes in self._places(operand) if operand.is_def else ():
                self._add_write(head, operand, place, lanes)

    def _count_clobberers(self, place: int) -> None:
        for other in self._clobberers.pop(place, ()):
            self._writers[place].append((other, ALL_LANES))

    def _add_write(self, instr: Instruction, operand: RegOperand, place: int, lanes: int) -> None:
        reg = operand.reg
        is_clobber = operand.is_dead and not is_virtual(reg)
        if not is_clobber:
            self._count_clobberers(place)
        for reader, read in self._readers[place]:
            if read & lanes:
                self._add(Dependence(reader, instr, "anti", reg))
        for writer, written in self._writers[place]:
            if written & lanes:
                self._add(Dependence(writer, instr, "output", reg))
        if is_clobber:
            self._clobberers[place].append(instr)
            return
        for mentions in self._readers[place], self._writers[place]:
            mentions[:] = [(other, held & ~lanes) for other, held in mentions if held & ~lanes]
        self._writers[place].append((instr, lanes))

    def _add_access(self, instr: Instruction) -> None:
        """A volatile or atomic access is a fence: no other access passes it."""
        if effects.is_invariant_load(instr):
            return
        is_fence = effects.has_ordered_access(instr) or len(self._accesses) >= _MOST_ACCESSES
        if self._last_fence is not None:
            self._add(Dependence(self._last_fence, instr, "order"))
        for other in self._accesses:
            if is_fence or may_alias(other, instr):
                self._add(Dependence(other, instr, "order"))
        if is_fence:
            self._accesses, self._last_fence = [], instr
        else:
            self._accesses.append(instr)


def _is_barrier(instr: Instruction) -> bool:
    target = instr.function.target
    return (
        is_phi_or_label(instr)
        or instr.opcode in (target.call_frame_setup_opcode, target.call_frame_destroy_opcode)
        or effects.is_call(instr)
        or effects.is_terminator(instr)
        or effects.has_side_effects(instr)
        or effects.may_raise_fp_exception(instr)
    )
