"""What AArch64's instructions compute: integers, floating point and NEON."""

from mirkit.meaning import Table
from mirkit.meaning.lifter import Meanings

from . import control, integer, lanes, memory, neon, reals
from .convention import AArch64Convention

__all__ = ["AArch64Convention", "AArch64Meanings"]


class AArch64Meanings(Meanings):
    table = Table(*(each.TABLE for each in (integer, memory, control, reals, lanes, neon)))
