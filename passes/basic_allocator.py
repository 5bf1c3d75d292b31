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
        """Spill the register's tenants, unless one is heavier."""
        state = self.state
        units = state.target.units(physical)
        tenants = [each for unit in units for each in state.matrix[unit].tenants(interval)[::-1]]
        if any(each.weight == UNSPILLABLE or each.weight > interval.weight for each in tenants):
            return False
        for tenant in tenants:
            if tenant.reg in state.assignment.physical:
                self.evict(tenant, interval)
                self.spill(tenant, f"{state.name(interval.reg)} took its register")
        return True
