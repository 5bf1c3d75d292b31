"""What X86's instructions compute: integers, SSE to 4.2, and those operations' VEX encodings."""

from mirkit.meaning.lifter import Meanings

from . import bits, control, integer, moves, packed, reals, shuffles, strings
from .convention import X86Convention
from .encodings import TableWithTwins

__all__ = ["X86Convention", "X86Meanings"]


class X86Meanings(Meanings):
    table = TableWithTwins(
        *(each.TABLE for each in (moves, integer, bits, control, packed, shuffles, reals, strings))
    )
