"""What RISC-V's instructions compute, and how its functions are called."""

from mirkit.meaning import Table
from mirkit.meaning.lifter import Meanings

from . import control, integer, memory, reals
from .convention import RISCVConvention
from .operands import RISCVLifter

__all__ = ["RISCVConvention", "RISCVMeanings"]


class RISCVMeanings(Meanings):
    table = Table(integer.TABLE, memory.TABLE, control.TABLE, reals.TABLE)
    lifter_type = RISCVLifter
