"""Which changes of order keep the meaning: among a block's effects, and of a load against them.

Effects are paired first, so a place in either function is a place among the old one's effects.
A load that has moved reads the same if no path between its two places may write what it reads.
"""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate
from typing import NamedTuple

from mirkit.analysis.dominators import Dominators
from mirkit.ir import Block
from mirkit.verify.validator import accesses
from mirkit.verify.validator.flow import Flow, outline
from mirkit.verify.validator.lowering import Program
from mirkit.verify.validator.values import Computation
from mirkit.verify.validator.verdict import NotProved, note, refuted, undecided

_FARTHEST = 4096
"""The most effects and blocks that one instruction is followed past."""


class Obstacle(NamedTuple):
    """Why one computation is not another. If it `is_certain`, that makes the code wrong."""

    reason: str
    is_certain: bool = False


class _Block:
    """A pair's effects. `ranks[n]` is where the old function's nth stands in the new one."""

    def __init__(self, olds: list[Computation], news: list[Computation]) -> None:
        self.olds = olds
        self.numbers = _numbers(olds, news) if len(news) > 1 else list(range(len(news)))
        self.ranks = sorted(range(len(news)), key=self.numbers.__getitem__)
        # Before the new function's nth effect, all below `_low[n]` have run, none from `_high[n]`.
        self._low = list(accumulate(reversed(self.numbers), min, initial=len(olds)))[::-1]
        self._high = list(accumulate((n + 1 for n in self.numbers), max, initial=0))

    def between(self, old_moment: int, new_moment: int) -> list[Computation]:
        """Those that have run at just one of these places."""
        start, end = min(old_moment, self._low[new_moment]), max(old_moment, self._high[new_moment])
        numbers = range(start, min(end, start + _FARTHEST + 1))
        if len(numbers) > _FARTHEST:
            return self.olds
        return [self.olds[n] for n in numbers if (n < old_moment) != (self.ranks[n] < new_moment)]


class Order:
    """The paired blocks must have as many effects."""

    def __init__(self, before: Program, after: Program, flow: Flow) -> None:
        self._flow = flow
        for program in before, after:
            # A proof believes nothing that was worked out before the last edit.
            program.function.discard_analysis(accesses.PrivateObjects)
        self._blocks: list[_Block] = []
        self.effects: dict[Block, list[tuple[Computation, Computation]]] = {}
        """Those of each new block, with their counterparts."""
        for old, new in flow.pairs:
            olds, news = before.bodies[old].effects, after.bodies[new].effects
            self._blocks.append(_Block(olds, news))
            for effect, number in zip(news, self._blocks[-1].numbers, strict=True):
                effect.moment = number
            self.effects[new] = [(olds[effect.moment], effect) for effect in news]
        self._predecessors = [
            [flow.regions[last][0] for last, _ in edges if last] for edges in flow.edges
        ]
        self._successors: list[list[int]] = [[] for _ in flow.edges]
        for depth, above in enumerate(self._predecessors):
            for each in above:
                self._successors[each].append(depth)

    def check_effects(self) -> None:
        """Raises `NotProved` if two have changed places, and that may make a difference."""
        for pairs in self.effects.values():
            done: list[Computation] = []
            for old, new in pairs:
                index = len(done)
                while index and done[index - 1].moment > old.moment:
                    index -= 1
                    if len(done) - index > _FARTHEST or not _are_independent(old, done[index]):
                        raise _out_of_order(old, new, done[index])
                done.insert(index, old)

    def obstacle(self, old: Computation, new: Computation) -> Obstacle | None:
        """Why one that loads, or may trap, cannot move from the one place to the other."""
        is_near = old.region == new.region
        if is_near and old.region[1]:
            return None
        if is_near:
            passed: list[Computation] | None = self._blocks[old.region[0]].between(
                old.moment, new.moment
            )
        else:
            passed = self._between_blocks(old, new)
        if passed is None or len(passed) > _FARTHEST:
            return Obstacle("may now run where it did not, or has moved too far to follow")
        for effect in passed:
            changes = _changes(effect, old, is_near)
            if changes is not False:
                verb = "overwrites" if changes else "may change"
                reason = f"reads memory at another time, and {effect.instr.opcode.name} {verb} that"
                return Obstacle(reason, bool(changes) and is_near)
        return None

    def _between_blocks(self, old: Computation, new: Computation) -> list[Computation] | None:
        """None if neither place is above the other, or if the new one may run without the old."""
        (top, top_edge), (bottom, bottom_edge) = sorted((old.region, new.region))
        is_hoisted = new.region < old.region
        if top == bottom and top_edge:
            return None
        if (
            is_hoisted
            and not _cannot_trap(old)
            and (bottom_edge or not self._leads_to(top, bottom))
        ):
            return None
        # A place on an edge is above only the blocks that no other edge leads to.
        upper, lower = (new, old) if is_hoisted else (old, new)
        below = self._flow.pairs[bottom][is_hoisted]
        if top_edge and not below.function.analysis(Dominators).dominates(upper.instr.block, below):
            return None
        passed = [] if top_edge else self._side(upper, upper is new, True)
        if top == bottom:
            return passed
        passed += (
            self._blocks[bottom].olds if bottom_edge else self._side(lower, lower is new, False)
        )
        seen, pending = {top}, self._predecessors[bottom][:]
        while pending and len(passed) + len(seen) <= _FARTHEST:
            if (depth := pending.pop()) not in seen:
                if not depth:
                    return None
                seen.add(depth)
                passed += self._blocks[depth].olds
                pending += self._predecessors[depth]
        return None if pending else passed

    def _side(self, step: Computation, is_new: bool, is_later: bool) -> list[Computation]:
        """The effects of its block that come after it, or before it."""
        block = self._blocks[step.region[0]]
        if is_new:
            return block.between(len(block.olds) if is_later else 0, step.moment)
        return block.olds[step.moment :] if is_later else block.olds[: step.moment]

    def _leads_to(self, top: int, bottom: int) -> bool:
        """Whether every path from the one block gets to the other, with no loop on the way."""
        seen, pending = {top, bottom}, [top]
        while pending and len(seen) <= _FARTHEST:
            following = self._successors[pending.pop()]
            if not following:
                return False
            pending += set(following) - seen
            seen.update(following)
        seen.remove(bottom)
        return not pending and not _has_cycle({each: self._successors[each] for each in seen})


def _has_cycle(graph: dict[int, list[int]]) -> bool:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError:
        return True
    return False


def _numbers(olds: list[Computation], news: list[Computation]) -> list[int]:
    """For each new effect, the old one that it seems to be. The proof tests this guess."""
    old_keys, new_keys = list(map(_key, olds)), list(map(_key, news))
    if old_keys == new_keys or Counter(old_keys) != Counter(new_keys):
        return list(range(len(news)))
    waiting: defaultdict[object, deque[int]] = defaultdict(deque)
    for number, key in enumerate(old_keys):
        waiting[key].append(number)
    return [waiting[key].popleft() for key in new_keys]


def _key(effect: Computation) -> object:
    where = [(accesses.name_of(each.base), each.offset) for each in effect.accesses]
    return outline(effect.form), *where


def _is_tame(effect: Computation) -> bool:
    """Whether it does no more than compute, and access memory as its memory operands say."""
    opcode = effect.form.opcode
    if opcode.has_side_effects or opcode.is_call or opcode.is_terminator or opcode.is_inline_asm:
        return False
    if opcode.may_load or opcode.may_store:
        return bool(effect.accesses) and not any(each.is_atomic for each in effect.accesses)
    return opcode.may_raise_fp_exception


def _is_volatile(effect: Computation) -> bool:
    return any(each.is_volatile for each in effect.accesses)


def _are_independent(first: Computation, second: Computation) -> bool:
    if not (_is_tame(first) and _is_tame(second)) or (_is_volatile(first) and _is_volatile(second)):
        return False
    return (
        not (first.accesses and second.accesses) or accesses.overlap(first, second, True) is False
    )


def _out_of_order(old: Computation, new: Computation, other: Computation) -> NotProved:
    is_certain = all(_is_volatile(each) for each in (old, other))
    if all(_is_tame(each) and each.form.opcode.may_store for each in (old, other)):
        is_certain |= bool(accesses.overlap(old, other, True))
    message = "this instruction has changed places with another" + (
        "" if is_certain else ", and no rule tells that they are independent"
    )
    notes = note(message, new.instr), note("before, it came ahead of", other.instr)
    return (refuted if is_certain else undecided)(*notes)


def _changes(effect: Computation, load: Computation, is_near: bool) -> bool | None:
    """Whether the effect writes what the load reads; None if it may, or may not return."""
    opcode = effect.form.opcode
    if opcode.is_branch and not (opcode.may_store or opcode.is_call or opcode.is_inline_asm):
        return False
    if not _is_tame(effect):
        return False if opcode.name == "CFI_INSTRUCTION" else None
    if not opcode.may_store or all(each.is_invariant for each in load.accesses):
        return False
    return accesses.overlap(effect, load, is_near)


def _cannot_trap(load: Computation) -> bool:
    return bool(load.accesses) and all(each.is_dereferenceable for each in load.accesses)
