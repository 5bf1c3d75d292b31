"""Makes a scalar of an operand that must be one.

If the program promises that it is uniform, the first thread's value serves. Otherwise a loop, which
LLVM calls a waterfall, runs the instruction once for each value that the threads have:

    before:   saved = exec
    head:     scalar = the first active thread's value; exec = the threads that have that value
    body:     the instruction; exec = the threads that remain; to head while there are any
    restore:  exec = saved
"""

from __future__ import annotations

from collections.abc import Sequence

from mirkit.ir import (
    Block,
    BlockOperand,
    Instruction,
    IntrinsicOperand,
    RegOperand,
    is_physical,
    scalar,
    use,
)
from mirkit.legalize.types import S1, S32, S64

from ..info import AmdgpuInfo
from ..subtarget import wave_size
from .site import Site, rewrites

LOOPED = "an operand that must be scalar is not, so it loops over that operand's values"


def make_scalar(site: Site, letters: str) -> str:
    """For the operands that have `u`, `w` or `x` in the instruction's row."""
    pairs = zip(letters, site.instr.reg_operands, strict=False)
    divergent = [
        (letter, op) for letter, op in pairs if letter in "uwx" and site.bank(op.reg) != "sgpr"
    ]
    if looped := [operand.reg for letter, operand in divergent if letter == "w"]:
        loop_over(site, looped, site.instr, site.instr)
        return LOOPED
    for _, operand in divergent:
        operand.set_reg(first_lane(site, operand.reg))
    return "an operand that must be uniform is read from the first thread" if divergent else ""


def first_lane(site: Site, reg: int) -> int:
    whole = site.type(reg)
    if site.bank(reg) != "vgpr":
        reg = site.copy_to("vgpr", reg)
    words, scalars = site.unmerge(S32, reg) if whole.size > 32 else [reg], []
    for word in words:
        scalars.append(site.in_class("sreg_32_xm0", site.new(site.type(word))))
        site.in_class("vgpr_32", word)
        site.emit("V_READFIRSTLANE_B32", scalars[-1:], [word])
    return site.on("sgpr", site.merge(whole, scalars)) if len(words) > 1 else scalars[0]


def loop_over(site: Site, regs: Sequence[int], first: Instruction, last: Instruction) -> None:
    """Put the instructions from `first` to `last` in a loop. Building goes on below it."""
    size = wave_size(site.target)
    masks = site.target.register_class("sreg_64_xexec" if size == 64 else "sreg_32_xm0_xexec")
    mask = site.target.register("exec" if size == 64 else "exec_lo")
    saved, undefined, carried, active = (site.registers.create(masks) for _ in range(4))
    site.move_to(first.block, first)
    site.emit("IMPLICIT_DEF", [undefined])
    before, head, body, restore, rest = _make_blocks(first, last)

    site.move_to(head, None)
    site.emit("PHI", [carried], [undefined, BlockOperand(before), active, BlockOperand(body)])
    scalars: dict[int, int] = {}
    agrees = 0
    for operand in [each for instr in body for each in instr.uses() if each.reg in regs]:
        reg = operand.reg
        if reg not in scalars:
            site.move_to(before, None)
            value = reg if site.bank(reg) == "vgpr" else site.copy_to("vgpr", reg)
            site.move_to(head, None)
            scalars[reg] = first_lane(site, value)
            agrees = _compare(site, scalars[reg], value, agrees)
        operand.set_reg(scalars[reg])
    ballot = IntrinsicOperand("llvm.amdgcn.ballot")
    threads = site.op("G_INTRINSIC_CONVERGENT", scalar(size), ballot, agrees)
    site.registers.set_class(threads, masks)
    site.emit(f"S_AND_SAVEEXEC_B{size}", [active], [use(threads, kill=True)])
    site.registers[active].hints = (threads,)

    site.move_to(body, None)
    site.emit(f"S_XOR_B{size}_term", [mask], [mask, active])
    site.emit("SI_WATERFALL_LOOP", [], [BlockOperand(head)])
    site.move_to(before, None)
    site.emit(f"S_MOV_B{size}", [saved], [mask])
    site.move_to(restore, None)
    site.emit(f"S_MOV_B{size}_term", [mask], [saved])
    site.move_to(rest, rest.first)


def _make_blocks(first: Instruction, last: Instruction) -> list[Block]:
    before, function = first.block, first.function
    blocks = [before]
    for _ in range(3):
        blocks.append(function.create_block(after=blocks[-1]))
    _, head, body, restore = blocks
    rest = function.create_block(after=restore)
    if last.next is not None:
        before.give_tail(last.next, rest)
    before.give_tail(first, body)
    for successor, chance in zip(before.successors[:], before.probabilities[:], strict=True):
        before.remove_successor(successor)
        rest.add_successor(successor, chance)
        for phi in successor.phis():
            phi.replace_block(before, rest)
    for source, sink in (
        (before, head),
        (head, body),
        (body, restore),
        (body, head),
        (restore, rest),
    ):
        source.add_successor(sink)
    return [*blocks, rest]


def _compare(site: Site, first: int, own: int, earlier: int) -> int:
    """The mask of the threads, among the `earlier` ones if any, whose value is the first's."""
    part = S32 if site.size(own) % 64 else S64
    pairs = [(first, own)]
    if site.size(own) > part.size:
        owns = [site.on("vgpr", each) for each in site.unmerge(part, own)]
        firsts = [site.on("sgpr", each) for each in site.unmerge(part, first)]
        pairs = list(zip(firsts, owns, strict=True))
    for pair in pairs:
        is_equal = site.on("vcc", site.icmp("eq", S1, *pair))
        earlier = site.on("vcc", site.and_(earlier, is_equal)) if earlier else is_equal
    return earlier


# Calls


@rewrites("SI_CALL")
def _call(site: Site) -> str | None:
    """The copies to and from the registers of the calling convention go into the loop too."""
    call = site.instr
    if site.bank(call.reg(1)) == "sgpr":
        return None
    first = _gather(site, "prev", "ADJCALLSTACKUP")
    last = _gather(site, "next", "ADJCALLSTACKDOWN")
    loop_over(site, [call.reg(1)], first, last)
    return LOOPED


def _gather(site: Site, direction: str, limit: str) -> Instruction:
    """Bring the call's copies on one side next to it, and give the furthest."""
    call, is_above = site.instr, direction == "prev"
    furthest = call
    passed: list[Instruction] = []
    strangers: list[Instruction] = []
    instr = call.prev if is_above else call.next
    while instr is not None and instr.opcode.name != limit:
        if instr.opcode.is_copy and _serves_call(site, instr, is_above):
            furthest = instr
            strangers += passed
            passed = []
        else:
            passed.append(instr)
        instr = instr.prev if is_above else instr.next
    for stranger in reversed(strangers):
        call.block.move(furthest if is_above else furthest.next, stranger)
    return furthest


def _serves_call(site: Site, copy: Instruction, is_argument: bool) -> bool:
    call, units = site.instr, site.target.units

    def overlaps(reg: int, operands: list[RegOperand]) -> bool:
        named = [each.reg for each in operands if is_physical(each.reg)]
        return is_physical(reg) and any(set(units(reg)) & set(units(each)) for each in named)

    if not is_argument:
        return overlaps(copy.reg(1), call.defs())
    scratch = site.function.target_info(AmdgpuInfo).scratch_rsrc_reg
    return overlaps(copy.reg(0), call.uses()) or copy.reg(1) == scratch
