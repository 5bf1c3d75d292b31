"""Passes that only compute an analysis, or print one."""

from mirkit.analysis import LiveIntervals, Loops, SlotIndexes
from mirkit.analysis.dump import format_indexed_code, format_intervals
from mirkit.ir import MachineFunction
from mirkit.pipeline import Pass


class ComputeLiveIntervals(Pass):
    """Compute live intervals, so that the following passes keep them up to date."""

    name = "liveintervals"
    changes_nothing = True

    def run(self, function: MachineFunction) -> None:
        function.analysis(LiveIntervals)


class ComputeSlotIndexes(Pass):
    """Number the instructions, so that the following passes keep the numbers up to date."""

    name = "slotindexes"
    changes_nothing = True

    def run(self, function: MachineFunction) -> None:
        function.analysis(SlotIndexes)


class ComputeLoops(Pass):
    """Find the loops, so that PHI elimination takes them into account."""

    name = "machine-loops"
    changes_nothing = True

    def run(self, function: MachineFunction) -> None:
        function.analysis(Loops)


class PrintLiveIntervals(Pass):
    """Print each register's live interval on standard error."""

    name = "print<live-intervals>"
    changes_nothing = True

    def run(self, function: MachineFunction) -> None:
        dump = format_intervals(function.analysis(LiveIntervals))
        print(f"Live intervals for machine function: {function.name}:", file=self.context.stderr)
        print(dump, file=self.context.stderr)


class PrintSlotIndexes(Pass):
    """Print the instructions with their slot indexes on standard error."""

    name = "print<slot-indexes>"
    changes_nothing = True

    def run(self, function: MachineFunction) -> None:
        dump = format_indexed_code(function, function.analysis(SlotIndexes))
        print(f"Slot indexes in machine function: {function.name}", file=self.context.stderr)
        print(dump, file=self.context.stderr)
