"""Makes an instruction the last reader of its tied input, by moving it or the present last one."""

from __future__ import annotations

from collections.abc import Iterable

from mirkit.hooks.two_address import TwoAddress
from mirkit.ir import Instruction, effects, is_physical, is_virtual
from mirkit.ir.liveness_flags import clear_kills, kills, mark_killed

from .affinity import copied, tied_result

_FARTHEST = 11


class Reordering:
    def __init__(self, places: dict[Instruction, int]) -> None:
        self._places = places

    def sink(self, instr: Instruction, reg: int) -> Instruction | None:
        """Move it below the kill. Returns the instruction that now has its place."""
        if _latency(instr) > 1 or not effects.is_safe_to_move(instr, across_store=True):
            return None
        moved, written = [instr], [operand.reg for operand in instr.defs()]
        # The copies of its result go along.
        for following in _code_below(instr):
            if not (following.opcode.is_copy and _overlaps(instr, following.reg(1), written)):
                break
            moved.append(following)
            written.append(following.reg(0))
        crossed = _path_to_kill(moved[-1], reg, _FARTHEST)
        if not crossed or _is_barrier(kill := crossed[-1]) or _is_copy(kill):
            return None
        if not all(self._may_sink_past(instr, reg, written, other) for other in crossed):
            return None
        self._move(_span(instr, crossed[0]), kill.next)
        _hand_over(reg, kill, instr)
        return crossed[0]

    def hoist_kill(self, instr: Instruction, reg: int) -> Instruction | None:
        """Move the kill above it, and return that."""
        path = _path_to_kill(instr, reg, _FARTHEST)
        if not path or not effects.is_safe_to_move(kill := path[-1], across_store=True):
            return None
        if _is_copy(kill):
            move = copied(kill)
            if not (instr.opcode.may_load and move and is_physical(move[0])):
                return None
        if any(self._is_too_fresh(use.reg, instr) for use in kill.uses() if use.reg):
            return None
        written = [operand.reg for operand in kill.defs() if is_physical(operand.reg)]
        for other in [instr, *path[:-1]]:
            if _is_barrier(other) or not _may_rise_past(kill, reg, written, other):
                return None
            if other is not instr and any(use.reg == reg for use in other.uses()):
                return None
        self._move(
            _span(kill, kill.next), _span(instr, instr)[0] if _follows_debug(instr) else instr
        )
        _hand_over(reg, kill, instr)
        return kill

    def _may_sink_past(
        self, instr: Instruction, reg: int, written: list[int], other: Instruction
    ) -> bool:
        read = [use.reg for use in instr.uses()]
        killed = [use.reg for use in instr.uses() if use.reg != reg and kills(instr, use.reg)]
        for operand in other.reg_operands:
            if _overlaps(instr, operand.reg, written) and not operand.is_dead:
                return False
            if operand.is_def:
                is_in_the_way = _overlaps(instr, operand.reg, read)
            elif operand.reg == reg:
                is_in_the_way = not kills(other, reg)
            else:
                is_in_the_way = _overlaps(instr, operand.reg, read if operand.is_kill else killed)
            if is_in_the_way:
                return False
        return not _is_barrier(other)

    def _is_too_fresh(self, reg: int, instr: Instruction) -> bool:
        """Whether a reader just above `instr` would have to wait for the register."""
        for operand in instr.function.registers[reg].defs:
            origin = operand.instr
            if origin.block is instr.block and not _is_copy(origin):
                place = self._places.get(origin)
                if (
                    place is None
                    or origin is instr
                    or _latency(origin) > self._places[instr] - place
                ):
                    return True
        return False

    def _move(self, instrs: list[Instruction], before: Instruction | None) -> None:
        for instr in instrs:
            instr.block.move(before, instr)


def _may_rise_past(kill: Instruction, reg: int, written: list[int], other: Instruction) -> bool:
    """`written` holds the physical registers of `kill` that nothing has written since."""
    killed = [use.reg for use in kill.uses() if use.reg != reg and kills(kill, use.reg)]
    if any(_overlaps(kill, use.reg, written + killed) for use in other.uses()):
        return False
    needed = [
        operand.reg
        for operand in kill.reg_operands
        if not operand.is_def or (is_physical(operand.reg) and not operand.is_dead)
    ]
    for operand in other.defs():
        if _overlaps(kill, operand.reg, needed):
            return False
        written[:] = [each for each in written if each != operand.reg]
    return True


def _code_below(instr: Instruction) -> Iterable[Instruction]:
    other = instr.next
    while other is not None:
        if not other.opcode.is_debug:
            yield other
        other = other.next


def _path_to_kill(start: Instruction, reg: int, limit: int) -> list[Instruction]:
    """The instructions below `start` down to a kill that is near and is not tied itself."""
    path: list[Instruction] = []
    for other in _code_below(start) if is_virtual(reg) else ():
        path.append(other)
        if len(path) > limit or other.is_bundled:
            break
        if kills(other, reg):
            return [] if tied_result(other, reg) else path
    return []


def _follows_debug(instr: Instruction) -> bool:
    return instr.prev is not None and instr.prev.opcode.is_debug


def _span(first: Instruction, end: Instruction | None) -> list[Instruction]:
    """From the debug instructions just above `first` up to `end`."""
    while first.prev is not None and first.prev.opcode.is_debug:
        first = first.prev
    found = []
    instr: Instruction | None = first
    while instr is not None and instr is not end:
        found.append(instr)
        instr = instr.next
    return found


def _hand_over(reg: int, old: Instruction, new: Instruction) -> None:
    clear_kills(old, reg)
    mark_killed(new, reg)


def _is_copy(instr: Instruction) -> bool:
    return instr.opcode.is_copy or instr.opcode.name == "SUBREG_TO_REG"


def _is_barrier(instr: Instruction) -> bool:
    opcode = instr.opcode
    return opcode.is_call or opcode.is_terminator or effects.has_side_effects(instr)


def _latency(instr: Instruction) -> int:
    return instr.function.target.hooks(TwoAddress).latency(instr)


def _overlaps(instr: Instruction, reg: int, others: list[int]) -> bool:
    if not is_physical(reg):
        return bool(reg) and reg in others
    overlaps = instr.function.target.overlaps
    return any(is_physical(other) and overlaps(reg, other) for other in others)
