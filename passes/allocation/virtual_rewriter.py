"""The pass that follows an allocator and applies what it decided."""

from mirkit.allocation import Assignment, rewrite
from mirkit.allocation.assignment import SlotUses
from mirkit.allocation.debug_values import DebugValues
from mirkit.analysis import LiveIntervals, SlotIndexes
from mirkit.ir import MachineFunction
from mirkit.pipeline import Pass


class VirtualRewriter(Pass):
    """Replace virtual registers by the physical ones that an allocator has assigned."""

    name = "virtregrewriter"
    parameters = ("no-clear-vregs",)
    preserves = (Assignment, DebugValues, LiveIntervals, SlotIndexes, SlotUses)
    takes_generic = False

    def run(self, function: MachineFunction) -> None:
        rewrite(function, keeps_virtuals=bool(self.parameter))
