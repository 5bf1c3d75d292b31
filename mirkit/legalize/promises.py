"""What becomes of `nuw`, `nsw` and `disjoint` when an operation is widened.

They were promised of the narrow values, and the bits that an extension adds may break them. llc
keeps them all the same. Here they stay only if they are seen to hold once the artifacts have
cancelled. Until then the narrow size rides in the high bits of the flags, so that it follows
wherever a step copies those.
"""

from __future__ import annotations

from typing import Final

from mirkit.analysis.known_bits import known_bits
from mirkit.analysis.sign_bits import sign_bits
from mirkit.ir import Instruction, MachineFunction, flags

_SHIFT: Final = 32
PLAIN_FLAGS: Final = (1 << _SHIFT) - 1
_PROMISES: Final = flags.NO_UNSIGNED_WRAP | flags.NO_SIGNED_WRAP | flags.DISJOINT


def doubted(given: int, bits: int) -> int:
    """The flags of an instruction whose inputs, of this many bits, are extended anyhow."""
    return given | bits << _SHIFT if given & _PROMISES and not given >> _SHIFT else given


def settle(function: MachineFunction) -> None:
    for instr in function.instructions():
        if bits := instr.flags >> _SHIFT:
            instr.flags &= PLAIN_FLAGS & ~(_PROMISES & ~_kept(function, instr, bits))


def _kept(function: MachineFunction, instr: Instruction, bits: int) -> int:
    name = instr.opcode.name
    inputs = [each.reg for each in instr.uses()][: 1 if name == "G_SHL" else 2]
    known = [known_bits(function, each) for each in inputs]
    high = [each.maximum >> bits for each in known]
    needed = 2 if name in ("G_ADD", "G_SUB") else known[0].size - bits + 1
    return (
        flags.DISJOINT * (not high[0] & high[-1])
        | flags.NO_UNSIGNED_WRAP * (not any(high))
        | flags.NO_SIGNED_WRAP * all(sign_bits(function, each) >= needed for each in inputs)
    )
