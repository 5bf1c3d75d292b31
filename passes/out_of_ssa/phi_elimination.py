"""`phi-node-elimination`: replace each PHI with copies through a register of its own.

    bb.2:                                   bb.0:  %3 = COPY %0
      %2 = PHI %0, %bb.0, %1, %bb.1    →    bb.1:  %3 = COPY %1
                                            bb.2:  %2 = COPY %3

The fresh register keeps the PHIs of a block parallel, so no order of the copies can be wrong. Where
liveness is known, a critical edge is split first if the copy would otherwise be hard to coalesce.
"""

from collections import Counter
from collections.abc import Hashable
from typing import ClassVar

from mirkit.analysis import LiveIntervals, LiveVariables, Loops, SlotIndexes
from mirkit.analysis.interval_upkeep import keeping_intervals
from mirkit.description.lazy import Lazy
from mirkit.errors import Unsupported
from mirkit.hooks.phi_copies import PhiCopies
from mirkit.ir import Block, Instruction, MachineFunction, Property, RegOperand, define, use
from mirkit.ir.liveness_flags import mark_killed
from mirkit.ir.phis import edge_copy_point, incoming, is_phi_or_label
from mirkit.pipeline import Pass

from .critical_edges import EdgeSplitter


class PhiElimination(Pass):
    """Replace PHIs with copies."""

    name = "phi-node-elimination"
    options: ClassVar = {
        "disable-phi-elim-edge-splitting": "Split no critical edge.",
        "phi-elim-split-all-critical-edges": "Split every critical edge into a PHI.",
        "no-phi-elim-live-out-early-exit": "Consider edges whose input dies in the PHI, too.",
    }
    establishes = (Property.NO_PHIS,)
    clears = (Property.IS_SSA,)
    preserves = (LiveVariables, LiveIntervals, SlotIndexes, Loops)
    takes_generic = False

    def run(self, function: MachineFunction) -> None:
        if not self.context.option("disable-phi-elim-edge-splitting", False):
            EdgeSplitter(function, self).run()
        with keeping_intervals(function):
            _Lowering(function).run()


class _Lowering:
    def __init__(self, function: MachineFunction) -> None:
        self._function = function
        self._registers = function.registers
        self._hooks = function.target.hooks(PhiCopies)
        self._liveness = function.cached_analysis(LiveVariables)
        self._pending_reads = Counter(
            (predecessor, source.reg)
            for block in function.blocks
            for phi in block.phis()
            for source, predecessor in incoming(phi)
            if not source.is_undef
        )
        # Equal PHIs behind critical edges share a register, and so their input copies.
        self._shared: dict[Hashable, int] = {}
        self._unread_definitions: dict[Instruction, None] = {}
        self._live_out = Lazy(self._find_live_out)

    def run(self) -> None:
        for block in self._function.blocks:
            phis = block.phis()
            if not phis:
                continue
            top = phis[-1]
            while top.next and (is_phi_or_label(top.next) or self._hooks.is_prologue(top.next)):
                top = top.next
            edges = block.predecessors
            may_share = len(edges) > 1 and all(len(other.successors) > 1 for other in edges)
            copies = {self._lower(phi, top.next, may_share) for phi in phis}
            if self._liveness is not None:
                _kill_carriers(block, {copy for copy in copies if copy is not None})
        for definition in self._unread_definitions:
            if not self._registers[definition.reg(0)].uses:
                definition.erase()

    def _lower(
        self, phi: Instruction, point: Instruction | None, may_share: bool
    ) -> Instruction | None:
        """Returns the copy that defines its result, unless no input is defined."""
        function, block = self._function, phi.block
        inputs = incoming(phi)
        phi.erase()
        result = define(phi.reg(0), dead=bool(self._liveness) and phi.reg_operand(0).is_dead)
        carrier, is_new, top = 0, False, None
        if all(map(self._is_undefined, (source for source, _ in inputs))):
            block.insert(point, function.build("IMPLICIT_DEF", result, at=phi))
        else:
            carrier, is_new = self._carrier_for(phi, may_share)
            top = function.build("COPY", result, use(carrier), at=phi)
            self._hooks.place_result_copy(block, point, top)
        self._pending_reads.subtract((origin, s.reg) for s, origin in inputs if not s.is_undef)
        by_origin: dict[Block, RegOperand] = {}
        for source, origin in reversed(inputs):
            by_origin.setdefault(origin, source)
        for origin, source in by_origin.items():
            self._lower_input(phi, source, origin, carrier if is_new else 0)
        return top

    def _carrier_for(self, phi: Instruction, may_share: bool) -> tuple[int, bool]:
        """The register that brings the PHI its value, and whether it is a new one."""
        key = tuple(operand.key() for operand in phi.operands[1:]) if may_share else None
        if key in self._shared:
            return self._shared[key], False
        carrier = self._registers.create(self._registers.class_of(phi.reg(0)))
        if may_share:
            self._shared[key] = carrier
        return carrier, True

    def _find_live_out(self, block: Block) -> set[int]:
        """What more than the PHIs of a successor needs."""
        assert self._liveness is not None
        return set().union(*(self._liveness.live_in[each] for each in block.successors))

    def _is_undefined(self, source: RegOperand) -> bool:
        defs = self._registers[source.reg].defs
        return source.is_undef or all(d.instr.opcode.name == "IMPLICIT_DEF" for d in defs)

    def _lower_input(
        self, phi: Instruction, source: RegOperand, origin: Block, carrier: int
    ) -> None:
        point = edge_copy_point(origin, phi.block, source.reg)
        if self._is_undefined(source):
            if carrier:
                origin.insert(point, self._function.build("IMPLICIT_DEF", define(carrier), at=phi))
                definition = self._registers.definition(source.reg)
                if definition is not None and definition.opcode.name == "IMPLICIT_DEF":
                    self._unread_definitions[definition] = None
            return
        if carrier and self._define_in_terminator(source, origin, carrier):
            return
        if carrier:
            copy = self._function.build("COPY", define(carrier), use(source.reg, source.subreg))
            copy.line = phi.line
            self._hooks.place_input_copy(origin, point, copy)
        if self._liveness is None or self._pending_reads[origin, source.reg]:
            return
        if source.reg not in self._live_out[origin]:
            readers = (i for i in reversed(origin) if not i.opcode.is_debug and i.reads(source.reg))
            if (last := next(readers, None)) is not None:
                mark_killed(last, source.reg)

    def _define_in_terminator(self, source: RegOperand, origin: Block, carrier: int) -> bool:
        """No copy can follow a terminator, so one that makes the input writes the carrier."""
        instr = self._registers.definition(source.reg)
        is_late = instr is not None and instr.opcode.is_terminator and instr.block is origin
        if not is_late or self._hooks.copies_after_terminators:
            return False
        entry = self._registers[source.reg]
        is_shared = any(not each.instr.opcode.is_debug for each in entry.uses)
        rc = entry.reg_class
        if is_shared or source.subreg or not (rc and self._registers.constrain(carrier, rc)):
            name = self._registers.name(source.reg)
            raise Unsupported(
                f"in function '{self._function.name}': a PHI reads {name}, which a terminator "
                "defines, so it must be whole and have no other reader"
            )
        for operand in list(entry.defs):
            operand.set_reg(carrier)
        return True


def _kill_carriers(block: Block, copies: set[Instruction]) -> None:
    """Each dies in the last of the copies that read it."""
    last_reads: dict[int, RegOperand] = {}
    for instr in block:
        if not copies:
            break
        if instr in copies:
            copies.remove(instr)
            last_reads[instr.reg(1)] = instr.reg_operand(1)
    for read in last_reads.values():
        read.is_kill = True
