"""What AMDGPU's instructions compute, from gfx9 to gfx11, for a whole wave."""

from collections.abc import Callable

from mirkit.ir import Instruction
from mirkit.meaning import Table
from mirkit.meaning.lifter import Meanings

from . import across, control, intrinsics, lanes, memory, scalar, vector
from .convention import AmdgpuConvention
from .lifter import WaveLifter
from .waits import PendingLoads

__all__ = ["AmdgpuConvention", "AmdgpuMeanings"]


class AmdgpuMeanings(Meanings):
    table = Table(
        *(each.TABLE for each in (across, control, scalar, lanes, memory, vector, intrinsics))
    )
    lifter_type = WaveLifter

    def wait_checker(self) -> Callable[[Instruction], str]:
        return PendingLoads(self.target).check
