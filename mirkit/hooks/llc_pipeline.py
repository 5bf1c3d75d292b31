"""The order of llc's own machine passes, which `-start-before` and its kin cut a range from."""

import re
from typing import ClassVar, Final

from mirkit.ir import MachineFunction
from mirkit.target import Hooks

OUT_OF_SSA: Final = (
    "detect-dead-lanes init-undef processimpdefs unreachable-mbb-elimination livevars"
    " machine-loops phi-node-elimination twoaddressinstruction"
    " register-coalescer rename-independent-subregs machine-scheduler"
)


class LlcPipeline(Hooks):
    """For a target without a generated list: the passes that every back end has.

    Each is a list of names. A stretch of passes that mirkit lacks is given by its two ends.
    """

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
    rounds: ClassVar[tuple[str, ...]] = ()
    """If llc allocates several times, the registers of each round, as in `greedy<sgpr>`."""

    def allocation_obstacle(self, function: MachineFunction) -> str:
        """Why llc could not go on from another allocator's result, if it could not."""
        return ""

    def prepare_for_llc(self, function: MachineFunction) -> None:
        """Make up for what llc would know if it had not stopped, before it goes on."""

    def passes(self, optimizes: bool) -> list[str]:
        rest = f"{self.in_ssa} {self.allocation}" if optimizes else self.at_level_0
        return f"{self.selection} {rest}".split()

    def at_level(self, level: str) -> list[str]:
        return self.passes(level != "0")


class GeneratedPipeline(LlcPipeline):
    """The whole of llc's list, from the target's `llc.pipelines`."""

    def passes(self, optimizes: bool) -> list[str]:
        return self.at_level("2" if optimizes else "0")

    def at_level(self, level: str) -> list[str]:
        from pkgutil import get_data

        text = (get_data(self.target.architecture.package, "llc.pipelines") or b"").decode()
        listed: dict[str, str] = dict(re.findall(r"^O(\d):(.*(?:\n .*)*)", text, re.MULTILINE))
        # This one only scores an allocation, for training a model.
        names = listed.get(level, listed["2"]).replace("regallocscoringpass", "").split()
        allocators = [n for n, name in enumerate(names) if name in ("greedy", "regallocfast")]
        for place, registers in zip(allocators, self.rounds[-len(allocators) :], strict=False):
            names[place] += f"<{registers}>" if registers else ""
        for place in [n for n, name in enumerate(names) if name == "virtregrewriter"][:-1]:
            names[place] += "<no-clear-vregs>"
        return names
