"""Chooses which input of a commutable instruction to overwrite."""

from __future__ import annotations

from mirkit.hooks.commuting import Commuting
from mirkit.hooks.two_address import TwoAddress
from mirkit.ir import Instruction, is_physical
from mirkit.ir.liveness_flags import kills

from .affinity import Affinity, copied

_LONGEST_COPY_CYCLE = 3


def dies_here(instr: Instruction, reg: int, trusts_physical: bool) -> bool:
    """Whether `instr` kills it, and each copy that it came through kills its own source."""
    registers = instr.function.registers
    seen = set()
    while instr not in seen:
        seen.add(instr)
        if is_physical(reg):
            return trusts_physical or registers.has_one_use(reg) or kills(instr, reg)
        if not kills(instr, reg):
            return False
        definitions = registers.defs(reg)
        move = copied(definitions[0].instr) if len(definitions) == 1 else None
        if move is None:
            break
        instr, reg = definitions[0].instr, move[1]
    return True


class InputChooser:
    def __init__(self, affinity: Affinity, places: dict[Instruction, int]) -> None:
        self._affinity = affinity
        self._places = places

    def improve(self, instr: Instruction, tied: int, is_dying: bool) -> bool:
        """Bring a better input to the index `tied`. True if any came."""
        hooks = instr.function.target.hooks(Commuting)
        result = instr.reg_operand(tied).tied
        assert result is not None
        has_commuted, result_reg = False, result.reg
        for other in range(instr.opcode.num_defs, len(instr.opcode.operands)):
            if other == tied or not hooks.can_commute(instr, tied, other):
                continue
            candidate = instr.reg(other)
            other_dies = dies_here(instr, candidate, trusts_physical=False)
            is_better = other_dies and not is_dying
            if is_better or self._is_better(instr, result_reg, instr.reg(tied), candidate):
                hooks.commute(instr, tied, other)
                has_commuted, is_dying = True, other_dies
                if origin := self._affinity.origin(candidate):
                    self._affinity.set_origin(result.reg, origin)
        return has_commuted

    def _is_better(self, instr: Instruction, result: int, present: int, candidate: int) -> bool:
        if not kills(instr, candidate):
            return False
        if goal := self._affinity.goal(result):
            ranks = self._closeness(present, goal), self._closeness(candidate, goal)
            if ranks[0] != ranks[1]:
                return ranks[1] > ranks[0]
        defined = self._undisturbed_since(instr, present), self._undisturbed_since(instr, candidate)
        if defined[0] is None or defined[1] is None:
            return defined[1] is not None
        for reg in candidate, present:
            if _is_copy_of(instr, reg, result):
                return reg == candidate
        preference = instr.function.target.hooks(TwoAddress).prefers_commuted(instr)
        return 0 < defined[0] < defined[1] if preference is None else preference

    def _closeness(self, reg: int, goal: int) -> int:
        """1 if it comes from that physical register, -1 if from another, and else 0."""
        origin = self._affinity.origin(reg)
        return origin and (1 if self._affinity.are_alike(origin, goal) else -1)

    def _undisturbed_since(self, instr: Instruction, reg: int) -> int | None:
        """The place of its last definition in the block, or 0; None if it was read after that."""
        entry, places = instr.function.registers[reg], self._places
        defined = max((places.get(each.instr, 0) for each in entry.defs), default=0)
        first_read = min(places.get(each.instr, places[instr]) for each in entry.uses)
        return None if defined < first_read < places[instr] else defined


def _is_copy_of(instr: Instruction, reg: int, origin: int) -> bool:
    """Whether a few copies in the block lead from `origin` to `reg`, as around a loop."""
    for _ in range(_LONGEST_COPY_CYCLE):
        local = {
            d.instr for d in instr.function.registers[reg].defs if d.instr.block is instr.block
        }
        if len(local) != 1 or not (copy := local.pop()).opcode.is_copy:
            return False
        reg = copy.reg(1)
        if reg == origin:
            return True
    return False
