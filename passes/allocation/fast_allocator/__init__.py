"""`regallocfast`: allocation in one walk up each block, with no liveness analysis.

A virtual register gets a physical one at its last use and gives it back at its definition. If the
register is wanted in between, the value is reloaded below that point and stored after its
definition. No value crosses a block boundary in a register:

    bb.0:  %0 = LI 1         bb.0:  $x10 = LI 1;  SD $x10, %stack.0
    bb.1:  USE %0            bb.1:  $x10 = LD %stack.0;  USE $x10
"""

from typing import ClassVar

from mirkit.analysis.allocation_orders import STRESS_OPTION, AllocationOrders
from mirkit.ir import MachineFunction, Property
from mirkit.pipeline import Pass

from .blocks import BlockAllocator
from .stack import Stack


class FastAllocator(Pass):
    """Allocate registers quickly, as llc does at -O0."""

    name = "regallocfast"
    options: ClassVar = STRESS_OPTION
    requires = (Property.NO_PHIS,)
    establishes = (Property.NO_VREGS,)
    clears = (Property.IS_SSA,)
    takes_generic = False

    def run(self, function: MachineFunction) -> None:
        orders = AllocationOrders(function, self.context.option("stress-regalloc", 0))
        stack = Stack(function, self)
        for block in function.blocks:
            BlockAllocator(block, orders, stack).run()
        function.registers.clear_virtuals()
