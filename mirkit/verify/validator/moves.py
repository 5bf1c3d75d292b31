"""The meaning of the instructions that only move values, or make them undefined."""

from __future__ import annotations

from collections.abc import Sequence

from mirkit.ir import Instruction, RegOperand
from mirkit.verify.validator.locations import Locations
from mirkit.verify.validator.places import Place, locate, overlap, without

Pairs = list[tuple[Place, Place | None]]

MOVES = frozenset(
    [
        "COPY",
        "IMPLICIT_DEF",
        "INIT_UNDEF",
        "KILL",
        "REG_SEQUENCE",
        "INSERT_SUBREG",
        "SUBREG_TO_REG",
        "EXTRACT_SUBREG",
    ]
)


def source(operand: RegOperand, locations: Locations) -> Place | None:
    return None if operand.is_undef or not operand.reg else locations.of(operand)


def transfers(instr: Instruction, locations: Locations) -> Pairs:
    """What one of `MOVES`, or a target's copy, does with its explicit operands."""
    name = instr.opcode.name
    if name == "KILL":
        defined = map(locations.of, instr.explicit_defs())
        return [(without_reads(place, instr, locations), None) for place in defined]
    result = instr.reg_operand(0)
    whole = locations.of(result)

    def part(operand: RegOperand, index: int) -> Place:
        subreg = instr.function.target.compose_subregs(operand.subreg, instr.imm(index))
        return locations.register(operand.reg, subreg, instr)

    def value(index: int) -> Place | None:
        return source(instr.reg_operand(index), locations)

    if name in ("IMPLICIT_DEF", "INIT_UNDEF"):
        return [(whole, None)]
    if name == "REG_SEQUENCE":
        starts = range(1, len(instr.explicit_operands()) - 1, 2)
        return [(whole, None), *((part(result, i + 1), value(i)) for i in starts)]
    if name == "INSERT_SUBREG":
        return [(whole, value(1)), (part(result, 3), value(2))]
    if name == "SUBREG_TO_REG":
        return [(whole, None), (part(result, 3), value(2))]
    if name == "EXTRACT_SUBREG":
        return [(whole, value(1) and part(instr.reg_operand(1), 2))]
    return [(whole, value(1))]


def without_reads(place: Place, instr: Instruction, locations: Locations) -> Place:
    """A KILL emits nothing, so what it defines keeps only the bits that are already in place."""
    read = [source(operand, locations) for operand in instr.uses()]
    return without(place, tuple(span for each in read for span in each or ()))


def abandoned(
    instr: Instruction, definitions: Sequence[RegOperand], locations: Locations
) -> list[Place]:
    """The virtual registers whose other lanes these `undef` partial definitions give up."""
    return [
        locations.register(operand.reg, 0, instr)
        for operand in definitions
        if operand.is_undef
        and operand.subreg
        and all(other.is_undef for other in definitions if other.reg == operand.reg)
        and not _is_defined_earlier_in_bundle(operand)
    ]


def _is_defined_earlier_in_bundle(operand: RegOperand) -> bool:
    instr = operand.instr
    while instr.is_inside_bundle and instr.prev is not None:
        instr = instr.prev
        if instr.opcode.name != "BUNDLE" and instr.defines(operand.reg):
            return True
    return False


def is_carried(definition: RegOperand, locations: Locations) -> bool:
    """Whether the instruction also reads the register around a part that it defines.

    That is how MIR says, of physical registers, that the other parts keep their values.
    """
    place = locations.of(definition)
    reads = [(each, source(each, locations)) for each in definition.instr.uses()]
    return any(
        locate(place, read) is not None or (operand.is_implicit and overlap(place, read))
        for operand, read in reads
        if read
    )
