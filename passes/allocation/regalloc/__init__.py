"""`regalloc`: the cheapest spill code, then the fewest VGPRs, then the fewest copies.

It settles one aim at a time, and the later steps never give back what the earlier ones gained:

1. Where more is live than fits, it evicts stretches of values (`crowding`, `eviction`), and puts
   their stores and reloads on minimum cuts (`planning`, `spill_code`). Each is priced by how often
   it runs and what it moves (`costs`). First it may take a tuple apart (`tuples`), or let a value
   wait in another register (`relays`).
2. It colours the interference graph lane by lane (`packing`). A node that still finds no register
   gets room made for it (`conflicts`), and it starts again from 1.
3. It gives up callee-saved registers that cost more than they spare (`callee_saved`).
4. It lowers the highest VGPR toward the peak pressure (`ceiling`).
5. It recolours below that ceiling to remove copies (`copies`).

docs/allocation.md has the figures.
"""

from collections.abc import Iterator
from typing import ClassVar, Final

from mirkit.analysis.allocation_orders import STRESS_OPTION
from mirkit.ir import MachineFunction, Property
from mirkit.pipeline import CompositePass, Pass, Registry

from .local_copies import LocalCopies, blocks_with_local_copies
from .rounds import Rounds
from .slots import share_slots

_ON_SSA_FORM: Final = "dead-mi-elimination,detect-dead-lanes,init-undef,processimpdefs,livevars"
_OUT_OF_SSA: Final = "phi-node-elimination,twoaddressinstruction"
_COALESCING: Final = "register-coalescer,rename-independent-subregs"


class Allocation(Pass):
    """The last step of `regalloc`."""

    name = "regalloc"
    options: ClassVar = STRESS_OPTION
    establishes = (Property.NO_VREGS, Property.NO_PHIS)
    clears = (Property.IS_SSA,)
    takes_generic = False

    @property
    def is_partial(self) -> bool:
        return self.parameter not in ("", "prepared")

    def run(self, function: MachineFunction) -> None:
        limit = self.context.option("stress-regalloc", 0)
        slots = Rounds(function, limit, self, self.parameter if self.is_partial else "").run()
        if slots:
            share_slots(function, slots)


class RegisterAllocator(CompositePass):
    """Leave SSA form and allocate, for the cheapest spills, then the fewest VGPRs and copies."""

    name = Allocation.name
    options: ClassVar = Allocation.options
    parameters = ("prepared", "sgpr", "rvv")
    establishes = Allocation.establishes
    clears = Allocation.clears
    takes_generic = False

    def steps(self, function: MachineFunction) -> Iterator[Pass]:
        first = _ON_SSA_FORM if Property.IS_SSA in function.properties else "none"
        if first != "none" and not function.frame.adjusts_stack:
            # llc's `finalize-isel` would have said so, but code may come straight from selection.
            setup = function.target.call_frame_setup_opcode
            function.frame.adjusts_stack = any(e.opcode is setup for e in function.instructions())
        yield from Registry().create(first, self.context)
        # Given liveness, the next passes would split edges and move code for llc's allocators.
        function.invalidate()
        if not self.parameter:
            yield from Registry().create(_OUT_OF_SSA, self.context)
            if blocks_with_local_copies(function):
                yield LocalCopies(self.context)
            yield from Registry().create(_COALESCING, self.context)
            function.invalidate()
        yield Allocation(self.context, self.parameter)
