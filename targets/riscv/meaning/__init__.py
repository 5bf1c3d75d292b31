"""What RISC-V's instructions compute, and how its functions are called."""

from mirkit.meaning import Table
from mirkit.meaning.lifter import Meanings

from . import control
from .convention import RISCVConvention

__all__ = ["RISCVConvention", "RISCVMeanings"]


class RISCVMeanings(Meanings):
    table = Table(control.TABLE)
