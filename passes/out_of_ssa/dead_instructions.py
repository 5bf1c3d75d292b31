"""`dead-mi-elimination`. Blocks are swept from the bottom up, so a dead chain goes in one sweep."""

from mirkit.analysis import Dominators, Loops, reserved_registers
from mirkit.analysis.live_units import LiveUnits
from mirkit.analysis.order import postorder
from mirkit.ir import Instruction, MachineFunction, effects, is_physical, is_virtual
from mirkit.pipeline import Pass

_LIFETIME_MARKERS = frozenset({"LIFETIME_START", "LIFETIME_END"})
_KEPT = frozenset({"LOCAL_ESCAPE", "FAKE_USE", "INLINEASM", "INLINEASM_BR"})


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
        for block in postorder(function):
            live.add_live_outs(block)
            for instr in reversed(block):
                if instr.is_inside_bundle:
                    continue
                if _results_are_unused(instr, live) and _has_no_effect(instr):
                    self.decide(function, "erased", "nothing reads its results", at=instr)
                    for member in list(instr.bundle()):
                        member.erase()
                    has_erased = True
                else:
                    live.step_back(instr)
        return has_erased


def _results_are_unused(instr: Instruction, live: LiveUnits) -> bool:
    function = instr.function
    for operand in instr.defs():
        reg = operand.reg
        if is_physical(reg):
            if live.is_live(reg) or reg in function.analysis(reserved_registers):
                return False
        elif is_virtual(reg) and not operand.is_dead:
            uses = function.registers[reg].uses
            if any(use.instr is not instr for use in uses):
                return False
    return True


def _has_no_effect(instr: Instruction) -> bool:
    opcode = instr.opcode
    if opcode.name in _KEPT:
        return False
    return opcode.is_phi or opcode.name in _LIFETIME_MARKERS or effects.is_safe_to_move(instr)
