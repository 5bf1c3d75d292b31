"""llc's simplest allocator on live intervals: heaviest first, and whoever loses is spilled."""

from mirkit.allocation import UNSPILLABLE, Allocator, Interference
from mirkit.analysis import LiveInterval
from mirkit.ir import Property


class BasicAllocator(Allocator):
    """Allocate registers by spill weight, without splitting."""

    name = "regallocbasic"
    establishes = (Property.TRACKS_DEBUG_USER_VALUES,)

    def allocate(self, interval: LiveInterval) -> None:
        taken = []
        for physical in self.state.candidates(interval).all():
            interference = self.state.matrix.interference(interval, physical)
            if interference is Interference.NONE:
                self.assign(interval, physical)
                return
            if interference is Interference.VIRTUAL:
                taken.append(physical)
        for physical in taken:
            if self._clear(physical, interval):
                self.assign(interval, physical, "lighter intervals were spilled")
                return
        self.spill(interval)

    def _clear(self, physical: int, interval: LiveInterval) -> bool:
        """Spill the register's interfering intervals, unless one is heavier."""
        state = self.state
        units = state.target.units(physical)
        interfering = [
            each for unit in units for each in state.matrix[unit].interfering(interval)[::-1]
        ]
        if any(each.weight == UNSPILLABLE or each.weight > interval.weight for each in interfering):
            return False
        for other in interfering:
            if other.reg in state.assignment.physical:
                self.evict(other, interval)
                self.spill(other, f"{state.name(interval.reg)} took its register")
        return True
