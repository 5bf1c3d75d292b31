"""A register allocator of your own: short intervals first, and the lightest give way.

    mirkit run-pass --plugin examples/short_first_allocator.py --validate \\
        short-first,virtregrewriter FILE
"""

from mirkit.allocation import Allocator, Interference
from mirkit.analysis import LiveInterval


class ShortFirst(Allocator):
    """Allocate the shortest intervals first."""

    name = "short-first"

    def priority(self, interval: LiveInterval) -> float:
        return -self.state.weights.length(interval)

    def allocate(self, interval: LiveInterval) -> None:
        matrix = self.state.matrix
        # The registers that would save a copy come first; reserved ones are left out.
        candidates = self.state.candidates(interval).all()
        if physical := matrix.first_free(interval, candidates):
            self.assign(interval, physical)
            return
        physical = min(candidates, key=lambda each: self.price(interval, each), default=0)
        if not physical or self.price(interval, physical) >= interval.weight:
            # The short intervals that replace it come back through the queue. If it is as short
            # as can be already, this raises an error that explains why there is no way.
            self.spill(interval)
            return
        for other in matrix.interfering(interval, physical):
            self.evict(other, interval)
            self.enqueue(other)
        self.assign(interval, physical, "it outweighs the interfering intervals")

    def price(self, interval: LiveInterval, physical: int) -> float:
        """The weight of the heaviest interval that is in the way."""
        matrix = self.state.matrix
        if matrix.interference(interval, physical) is not Interference.VIRTUAL:
            return float("inf")
        return max(other.weight for other in matrix.interfering(interval, physical))
