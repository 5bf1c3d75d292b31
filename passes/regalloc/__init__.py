"""`regalloc`: the fewest spills and reloads, then the fewest VGPRs, then the fewest copies.

It settles one aim at a time, and the later steps never give back what the earlier ones gained:

1. Where more is live than fits, it evicts stretches of values (`crowding`, `eviction`), and puts
   their stores and reloads on minimum cuts (`planning`, `spill_code`).
2. It colours the interference graph lane by lane (`packing`). A node that still finds no register
   gets room made for it (`conflicts`), and it starts again from 1.
3. It lowers the highest VGPR toward the peak pressure (`ceiling`).
4. It recolours below that ceiling to remove copies (`copies`).

docs/regalloc.md has the figures.
"""

from typing import ClassVar, Final

from mirkit.analysis.allocation_orders import STRESS_OPTION
from mirkit.ir import MachineFunction, Property
from mirkit.pipeline import Pass, PassManager, Registry

from .rounds import Rounds
from .slots import share_slots

_ON_SSA_FORM: Final = "dead-mi-elimination,detect-dead-lanes,init-undef,processimpdefs,livevars"
_BEFORE: Final = (
    "phi-node-elimination,twoaddressinstruction,register-coalescer,rename-independent-subregs"
)


class RegisterAllocator(Pass):
    """Leave SSA form and allocate, for the fewest spills, then VGPRs, then copies."""

    name = "regalloc"
    options: ClassVar = STRESS_OPTION
    parameters = ("prepared",)
    establishes = (Property.NO_VREGS, Property.NO_PHIS)
    clears = (Property.IS_SSA,)
    takes_generic = False

    def run(self, function: MachineFunction) -> None:
        if Property.IS_SSA in function.properties:
            self._run_others(_ON_SSA_FORM, function)
        self._run_others("none" if self.parameter else _BEFORE, function)
        slots = Rounds(function, self.context.option("stress-regalloc", 0), self).run()
        if slots:
            share_slots(function, slots)

    def _run_others(self, names: str, function: MachineFunction) -> None:
        PassManager(Registry().create(names, self.context)).run([function])
