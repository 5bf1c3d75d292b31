"""`livevars`: the pass that asks for the `LiveVariables` analysis."""

from mirkit.analysis import LiveVariables
from mirkit.ir import MachineFunction, Property
from mirkit.pipeline import Pass

from .unreachable_blocks import remove_unreachable_blocks


class ComputeLiveVariables(Pass):
    """Set the killed and dead flags of SSA code, and have the following passes keep them."""

    name = "livevars"
    requires = (Property.IS_SSA,)
    changes_nothing = True

    def run(self, function: MachineFunction) -> None:
        if remove_unreachable_blocks(function):
            function.invalidate()
        function.analysis(LiveVariables)
