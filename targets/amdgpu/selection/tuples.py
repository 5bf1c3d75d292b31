"""Putting registers together into tuples and taking them apart, by sub-register indices."""

from __future__ import annotations

from collections.abc import Sequence

from mirkit.ir import Instruction, Operand, RegOperand, define, use
from mirkit.select import Selector


def subreg_at(selector: Selector, offset: int, size: int) -> int | None:
    """The index that names `size` bits from bit `offset` on: whole registers, or half of one."""
    first, within = divmod(offset, 32)
    if size == 16 and within in (0, 16):
        half = "hi16" if within else "lo16"
        name = f"sub{first}_{half}" if first else half
    elif within == 0 and size % 32 == 0:
        name = "_".join(f"sub{first + each}" for each in range(size // 32))
    else:
        return None
    return selector.target.find_subreg_index(name)


def narrow_to(selector: Selector, reg: int, subreg: int) -> bool:
    """Put the register in a class all of whose members have the sub-register."""
    rc = selector.class_for(reg)
    rc = selector.target.subclass_with_subreg(rc, subreg) if rc and subreg else rc
    return rc is not None and selector.constrain(reg, rc)


def join(selector: Selector, result: int, pieces: Sequence[RegOperand], size: int) -> bool:
    """Build the `REG_SEQUENCE` of pieces of `size` bits, lowest first."""
    operands: list[Operand | int] = []
    for position, piece in enumerate(pieces):
        subreg = subreg_at(selector, position * size, size)
        if subreg is None:
            return False
        operands += [piece, subreg]
    selector.emit("REG_SEQUENCE", define(result), *operands)
    return True


def merge(selector: Selector, instr: Instruction) -> bool:
    result, size = instr.reg(0), selector.size(instr.reg(1))
    rc = selector.hooks.class_on_bank(selector.bank(result), selector.size(result))
    if rc is None or size % 32:
        return False
    pieces = [use(piece.reg, undef=piece.is_undef) for piece in instr.uses()]
    for piece in pieces:
        selector.constrain(piece.reg)
    return selector.constrain(result, rc) and join(selector, result, pieces, size)


def unmerge(selector: Selector, instr: Instruction) -> bool:
    pieces = [piece.reg for piece in instr.explicit_defs()]
    source, size = instr.reg(len(pieces)), selector.size(pieces[0])
    rc = selector.hooks.class_on_bank(selector.bank(source), selector.size(source))
    if rc is None or not selector.constrain(source, rc):
        return False
    if size == 16 and not _can_copy_halves(selector, pieces, source):
        return _unmerge_by_shifting(selector, pieces, source)
    for position, piece in enumerate(pieces):
        subreg = subreg_at(selector, position * size, size)
        if subreg is None or not (
            narrow_to(selector, source, subreg) and selector.constrain(piece)
        ):
            return False
        selector.emit("COPY", define(piece), use(source, subreg))
    return True


def _can_copy_halves(selector: Selector, halves: list[int], source: int) -> bool:
    """Into 16-bit registers; or between classes that differ, if no high half is read."""
    banks = {selector.bank(reg) for reg in (source, *halves)}
    if selector.has("t16") and "vgpr" in banks:
        return True
    is_high_read = any(selector.registers[half].uses for half in halves[1::2])
    return not is_high_read and (len(halves) > 2 or len(banks) > 1)


def _unmerge_by_shifting(selector: Selector, halves: list[int], source: int) -> bool:
    """Where a 16-bit value has a whole register. llc 22 copies a high half without moving it."""
    for position, half in enumerate(halves):
        subreg = subreg_at(selector, position // 2 * 32, 32) if len(halves) > 2 else 0
        if subreg is None or not selector.constrain(half):
            return False
        word = use(source, subreg)
        if position % 2 == 0:
            selector.emit("COPY", define(half), word)
        elif not selector.registers[half].uses:
            continue
        elif selector.bank(half) == "sgpr":
            selector.emit("S_LSHR_B32", define(half), word, 16, dead=True)
        else:
            selector.emit("V_LSHRREV_B32_e64", define(half), 16, word)
    return True


def extract(selector: Selector, instr: Instruction) -> bool:
    result, source, offset = instr.reg(0), instr.reg(1), instr.imm(2)
    size = selector.size(result)
    rc = selector.class_for(result)
    if rc is None or offset % 32 or size > 128 or (size % 32 and size != 16):
        return False
    subreg = (
        subreg_at(selector, offset, max(size, 32)) if selector.size(source) > max(size, 32) else 0
    )
    if subreg is None or not (selector.constrain(result) and narrow_to(selector, source, subreg)):
        return False
    selector.emit("COPY", define(result), use(source, subreg))
    return True


def insert(selector: Selector, instr: Instruction) -> bool:
    result, whole, piece = instr.reg(0), instr.reg(1), instr.reg(2)
    size = selector.size(piece)
    subreg = subreg_at(selector, instr.imm(3), size) if size % 32 == 0 and size <= 128 else None
    if subreg is None or not narrow_to(selector, whole, subreg):
        return False
    if not (selector.constrain(result) and selector.constrain(piece)):
        return False
    selector.emit("INSERT_SUBREG", define(result), use(whole), use(piece), subreg)
    return True
