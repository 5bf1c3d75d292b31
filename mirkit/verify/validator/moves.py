"""The meaning of the instructions that only move values, or make them undefined."""

from __future__ import annotations

from collections.abc import Sequence

from mirkit.analysis.places import Place, locate, overlap, width, without
from mirkit.hooks.semantics import Semantics, Upper
from mirkit.ir import Instruction, RegOperand, is_physical
from mirkit.verify.validator.locations import Locations
from mirkit.verify.validator.values import Cleared, Move
from mirkit.verify.validator.verdict import note, undecided

Pairs = list[tuple[Place, Place | None]]

MOVES = frozenset(
    [
        "COPY",
        "IMPLICIT_DEF",
        "G_IMPLICIT_DEF",
        "INIT_UNDEF",
        "KILL",
        "REG_SEQUENCE",
        "INSERT_SUBREG",
        "SUBREG_TO_REG",
        "EXTRACT_SUBREG",
    ]
)
_UNDEFINING = ("IMPLICIT_DEF", "G_IMPLICIT_DEF", "INIT_UNDEF")


def source(operand: RegOperand, locations: Locations) -> Place | None:
    return None if operand.is_undef or not operand.reg else locations.of(operand)


def transfers(instr: Instruction, locations: Locations) -> Pairs:
    """What one of `MOVES` does with its explicit operands."""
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

    if name in _UNDEFINING:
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
    origin = value(1)
    if origin and is_physical(instr.reg(1)) and len(origin) > 1 and width(origin) > width(whole):
        raise undecided(note("no rule tells which part of a tuple this copy takes", instr))
    return [(whole, origin)]


def add_tails(move: Move, locations: Locations) -> None:
    """Says what becomes of the bits above the registers that it writes.

    A copy may yet turn out to be from a register to itself, and then nothing is emitted. So it
    leaves zeros there only if its source has them.
    """
    instr, name = move.instr, move.instr.opcode.name
    if name == "KILL" or _is_idle(instr):
        lost = [place for place, origin in move.pairs if origin is None]
        tails = (locations.tail(each.reg, each.subreg) for each in instr.uses() if each.reads)
        move.zeros += [(tail, tail) for tail in tails if any(overlap(tail, p) for p in lost)]
        return
    target = instr.function.target
    for result in instr.explicit_defs() if name not in _UNDEFINING else ():
        subreg = result.subreg
        if name in ("INSERT_SUBREG", "SUBREG_TO_REG"):
            subreg = target.compose_subregs(subreg, instr.imm(3))
        if not (tail := locations.tail(result.reg, subreg)):
            continue
        upper = target.hooks(Semantics).upper_bits(
            instr.opcode, locations.model(result.reg, subreg)
        )
        is_emitted = name not in MOVES or (
            name == "COPY" and all(is_physical(each.reg) for each in instr.reg_operands[:2])
        )
        if upper is Upper.CLEARED and is_emitted:
            move.fills.append((tail, ((Cleared(instr), 0, width(tail)),)))
        elif upper is not Upper.KEPT:
            move.zeros.append((tail, _source_tail(instr, width(tail), locations)))


def _is_idle(instr: Instruction) -> bool:
    is_copy = instr.opcode.is_copy and is_physical(instr.reg(0))
    return is_copy and instr.reg(0) == instr.reg(1)


def _source_tail(instr: Instruction, size: int, locations: Locations) -> Place | None:
    index = {"COPY": 1, "SUBREG_TO_REG": 2}.get(instr.opcode.name)
    if index is None or (origin := instr.reg_operand(index)).is_undef:
        return None
    tail = locations.tail(origin.reg, origin.subreg)
    return tail if tail and width(tail) == size else None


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
