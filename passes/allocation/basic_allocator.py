"""llc's simplest allocator on live intervals: heaviest first, and whoever loses is spilled."""

import sys

from mirkit.allocation import Allocator, Interference
from mirkit.analysis import LiveInterval
from mirkit.ir import Property


class BasicAllocator(Allocator):
    """Allocate registers by spill weight, without splitting."""

    name = "regallocbasic"
    establishes = (Property.TRACKS_DEBUG_USER_VALUES,)

    def allocate(self, interval: LiveInterval) -> None:
        matrix, registers = self.state.matrix, self.state.candidates(interval).all()
        if physical := matrix.first_free(interval, registers):
            self.assign(interval, physical)
            return
        for physical in registers:
            if self._clear(physical, interval):
                self.assign(interval, physical, "lighter intervals were spilled")
                return
        self.spill(interval)

    def _clear(self, physical: int, interval: LiveInterval) -> bool:
        """Spill the register's interfering intervals, unless one is heavier."""
        state = self.state
        # An interval that cannot be spilled is too heavy even for another such.
        heaviest = min(interval.weight, sys.float_info.max)
        if any(each.has_heavier(interval, heaviest) for each in state.matrix.tenancies(physical)):
            return False
        if state.matrix.interference(interval, physical) is not Interference.VIRTUAL:
            return False
        units = state.target.units(physical)
        interfering = [
            each for unit in units for each in state.matrix[unit].interfering(interval)[::-1]
        ]
        for other in interfering:
            if other.reg in state.assignment.physical:
                self.evict(other, interval)
                self.spill(other, f"{state.name(interval.reg)} took its register")
        return True
