"""`dead-mi-elimination`. Blocks are swept from the bottom up, so a dead chain goes in one sweep."""

from mirkit.analysis import Dominators, Loops, reserved_registers
from mirkit.analysis.live_units import LiveUnits
from mirkit.analysis.order import postorder
from mirkit.ir import MachineFunction, effects
from mirkit.pipeline import Pass

_LIFETIME_MARKERS = frozenset({"LIFETIME_START", "LIFETIME_END"})


class DeadInstructionElimination(Pass):
    """Erase the instructions that have no effect and whose results nothing reads."""

    name = "dead-mi-elimination"
    preserves = (Dominators, Loops)

    def run(self, function: MachineFunction) -> None:
        while self._sweep(function):
            pass

    def _sweep(self, function: MachineFunction) -> bool:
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
                    self.decide(function, "erased", "nothing reads its results", at=instr)
                    for member in list(instr.bundle()):
                        member.erase()
                    has_erased = True
                else:
                    live.step_back(instr)
        return has_erased
