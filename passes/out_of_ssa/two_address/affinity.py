"""The physical registers that a block's values come from and go to, by copies and ties."""

from __future__ import annotations

from mirkit.hooks.commuting import Commuting
from mirkit.ir import Block, Instruction, MaskOperand, is_physical
from mirkit.ir.liveness_flags import kills
from mirkit.ir.operands import FIRST_VIRTUAL

# A question follows a chain only so far, to keep the time linear.
_LONGEST_CHAIN = 64


def copied(instr: Instruction) -> tuple[int, int] | None:
    """The result and the source, if it is or will become a copy."""
    if instr.opcode.is_copy:
        return instr.reg(0), instr.reg(1)
    is_insertion = instr.opcode.name in ("INSERT_SUBREG", "SUBREG_TO_REG")
    return (instr.reg(0), instr.reg(2)) if is_insertion else None


def tied_result(instr: Instruction, reg: int) -> int:
    """The result that a use of `reg` is tied to, or 0."""
    return next((use.tied.reg for use in instr.uses() if use.reg == reg and use.tied), 0)


class Affinity:
    """`places` numbers the instructions that the sweep has reached."""

    def __init__(self, block: Block, places: dict[Instruction, int]) -> None:
        self._block = block
        self._places = places
        self._target = block.function.target
        self._registers = block.function.registers
        self.sources: dict[int, int] = {}
        self.destinations: dict[int, int] = {}
        self._copied_from: dict[int, list[int]] = {}
        self._seen: set[Instruction] = set()
        self._followed: set[int] = set()
        """The registers below which a chain is known, from a walk that had met no copy."""

    def origin(self, reg: int) -> int:
        """The physical register that still holds the value that `reg` came from, or 0."""
        return _follow(self.sources, reg)

    def goal(self, reg: int) -> int:
        """The physical register that `reg` will end up in, or 0."""
        return _follow(self.destinations, reg)

    def are_alike(self, first: int, second: int) -> bool:
        return bool(first and second) and self._target.overlaps(first, second)

    def set_origin(self, reg: int, physical: int) -> None:
        self.sources[reg] = physical
        self._copied_from.setdefault(physical, []).append(reg)

    def note_copy(self, instr: Instruction) -> None:
        if instr in self._seen or (move := copied(instr)) is None:
            return
        result, source = move
        if is_physical(result) and not is_physical(source):
            self.destinations.setdefault(source, result)
        elif is_physical(source) and not is_physical(result):
            if result not in self.sources:
                self.set_origin(result, source)
            self.look_ahead(result)
        self._seen.add(instr)

    def note_clobbers(self, instr: Instruction) -> None:
        if not self._copied_from:
            return
        if instr.opcode.is_copy:
            result = instr.reg(0)
            if not is_physical(result) or self.are_alike(result, self.origin(instr.reg(1))):
                return
        written = [operand.reg for operand in instr.defs() if is_physical(operand.reg)]
        masks = [operand.mask for operand in instr.operands if isinstance(operand, MaskOperand)]
        for physical in list(self._copied_from) if written or masks else ():
            is_written = any(self._target.overlaps(physical, reg) for reg in written)
            if is_written or any(mask.clobbers(physical) for mask in masks):
                for reg in self._copied_from.pop(physical):
                    if self.sources.get(reg) == physical:
                        del self.sources[reg]

    def look_ahead(self, reg: int) -> None:
        """Follow the value down the block, from each last use to the result that it becomes.

        What is known is not walked again. Where chains meet, the last walk names the source, and
        that is the one that the sweep starts at the instruction just above.
        """
        has_met_copy = will_restart = False
        path: set[int] = set()
        while reg not in path and not (will_restart and reg in self._followed):
            path.add(reg)
            user = self._last_user(reg)
            result = 0 if user is None else self._next_in_chain(user, reg)
            if user is None or not result:
                return
            has_met_copy |= copied(user) is not None
            if has_met_copy and user in self._seen:
                return
            if has_met_copy:
                self._seen.add(user)
            if user in self._places:
                return
            if not has_met_copy:
                self._followed.add(reg)
            will_restart = not has_met_copy and _has_one_tie(user)
            self.destinations.setdefault(reg, result)
            if is_physical(result):
                return
            self.sources[result], reg = reg, result

    def _last_user(self, reg: int) -> Instruction | None:
        last = None
        for use in self._registers[reg].uses:
            if not use.is_undef:
                if use.instr.block is not self._block:
                    return None
                last = use.instr if kills(use.instr, reg) else last
        return last

    def _next_in_chain(self, user: Instruction, reg: int) -> int:
        if move := copied(user):
            return move[0]
        result = tied_result(user, reg)
        if result or not user.opcode.is_commutable:
            return result
        index = [use for use in user.uses() if use.reg == reg][-1].index
        other = self._target.hooks(Commuting).partner(user, index)
        return 0 if other is None else tied_result(user, user.reg(other))


def _has_one_tie(instr: Instruction) -> bool:
    ties = [use for use in instr.reg_operands if use.tied and not use.is_def]
    return len(ties) == 1 and not ties[0].is_undef and not instr.is_bundled


def _follow(links: dict[int, int], reg: int) -> int:
    for _ in range(_LONGEST_CHAIN):
        if reg < FIRST_VIRTUAL:
            return reg
        reg = links.get(reg, 0)
    return 0
