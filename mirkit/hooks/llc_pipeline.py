"""The order of llc's own machine passes, which `-start-before` and its kin cut a range from."""

from typing import ClassVar, Final

from mirkit.target import Hooks

OUT_OF_SSA: Final = (
    "detect-dead-lanes init-undef processimpdefs unreachable-mbb-elimination livevars"
    " machine-loops phi-node-elimination twoaddressinstruction slotindexes liveintervals"
    " register-coalescer rename-independent-subregs machine-scheduler"
)


class LlcPipeline(Hooks):
    """Each is a list of names. A stretch of passes that mirkit lacks is given by its two ends."""

    module: ClassVar[str] = "llc_pipeline"

    selection: ClassVar[str] = "irtranslator regbankselect instruction-select finalize-isel"
    in_ssa: ClassVar[str] = (
        "localstackalloc dead-mi-elimination early-machinelicm peephole-opt dead-mi-elimination"
    )
    allocation: ClassVar[str] = (
        f"{OUT_OF_SSA} greedy virtregrewriter stack-slot-coloring machine-cp"
    )
    at_level_0: ClassVar[str] = (
        "localstackalloc phi-node-elimination twoaddressinstruction regallocfast"
        " removeredundantdebugvalues"
    )

    def passes(self, optimizes: bool) -> list[str]:
        rest = f"{self.in_ssa} {self.allocation}" if optimizes else self.at_level_0
        return f"{self.selection} {rest}".split()
