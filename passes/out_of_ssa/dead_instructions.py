"""`dead-mi-elimination`. Blocks are swept from the bottom up, so a dead chain goes in one sweep."""

from mirkit.analysis import Dominators, Loops, reserved_registers
from mirkit.analysis.live_units import LiveUnits
from mirkit.analysis.order import postorder
from mirkit.ir import Instruction, MachineFunction, effects, is_physical, is_virtual
from mirkit.pipeline import Pass

_LIFETIME_MARKERS = frozenset({"LIFETIME_START", "LIFETIME_END"})


class DeadInstructionElimination(Pass):
    """Erase the instructions that have no effect and whose results nothing reads."""

    name = "dead-mi-elimination"
    preserves = (Dominators, Loops)

    def run(self, function: MachineFunction) -> None:
        # The second sweep seldom finds anything.
        has_erased = self._sweep(function, None) and self._sweep(function, None)
        while has_erased:
            has_erased = self._sweep(function, set())

    def _sweep(self, function: MachineFunction, waiting: set[Instruction] | None) -> bool:
        """`waiting` gathers what only its virtual results keep. Such an instruction goes as soon as
        its last reader does, or a dead chain that runs along back edges would take a sweep a link.
        """
        has_erased = False
        # As in llc, what is live at one block's top stays so for the next block of the sweep.
        live = LiveUnits(function.target)
        reserved = function.analysis(reserved_registers)

        def is_live(reg: int) -> bool:
            return live.is_live(reg) or reg in reserved

        for block in postorder(function):
            live.add_live_outs(block)
            for instr in reversed(block):
                if instr.is_inside_bundle:
                    continue
                if effects.is_dead(instr, is_live) or instr.opcode.name in _LIFETIME_MARKERS:
                    self._erase(instr, waiting or set())
                    has_erased = True
                    continue
                if waiting is not None and not any(
                    is_physical(each.reg) and is_live(each.reg) for each in instr.defs()
                ):
                    waiting.add(instr)
                live.step_back(instr)
        return has_erased

    def _erase(self, first: Instruction, waiting: set[Instruction]) -> None:
        function, pending = first.function, [first]
        for instr in pending:
            self.decide(function, "erased", "nothing reads its results", at=instr)
            inputs = [each.reg for each in instr.uses() if is_virtual(each.reg)] if waiting else []
            for member in list(instr.bundle()):
                member.erase()
            for reg in inputs:
                if function.registers[reg].uses:
                    continue
                for origin in (each.instr for each in function.registers.defs(reg)):
                    if origin in waiting and effects.is_dead(origin, lambda physical: False):
                        waiting.remove(origin)
                        pending.append(origin)
