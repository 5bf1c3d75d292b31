"""Proves that values of the new function are those of the old one, wherever those are defined.

A *goal* claims that two values are equal at every point that both definitions dominate. It holds
if all the needs of one of its options hold:

- two results: their computations match in some way, and each pair of inputs is equal;
- a merge and a value from above it, or two merges of one block: they are equal on each edge;
- two blends: their masks and their parts are equal; or a blend and any value: both its parts are.

Results of the same effect are equal outright, since the effects' inputs are proved on their own.
Goals are assumed to hold until they fail, and a failure makes the goals that needed it try their
next option. What is left is the greatest fixed point. A cycle of goals passes through an edge, so
it is an induction over the steps of a run.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mirkit.analysis.loops import Loops
from mirkit.ir import Block
from mirkit.verify.validator.flow import Flow
from mirkit.verify.validator.matching import Matcher, Matching
from mirkit.verify.validator.values import (
    ENTRY,
    UNDEFINED,
    Bits,
    Blend,
    Broadcast,
    Choice,
    Computation,
    Constant,
    Content,
    Merge,
    Read,
    Result,
    Slice,
    Value,
    cut,
)
from mirkit.verify.validator.verdict import note, undecided

_GOALS_FOR_EACH_STEP = 500
# After one wrong read in a chain of sums, every pair of its links would be tried, and fail.
_SPARE_FAILURES = 200_000
_FAILURES_FOR_EACH_STEP = 4

Claim = tuple[Value, int, Value, int, int]
"""That two slices are equal: an old value and an offset, a new value and an offset, a size."""


class Goal:
    """`failed_at` orders the failures from 1, and is 0 while it holds."""

    __slots__ = ("dependents", "failed_at", "is_started", "needs", "options", "skew")

    def __init__(self, options: Iterator[list[Goal]], skew: int = 0) -> None:
        self.options = options
        self.skew = skew
        """How unlike its two sides look. It only orders the options."""
        self.needs: list[Goal] | None = None
        self.dependents: list[tuple[Goal, list[Goal]]] = []
        self.is_started = False
        self.failed_at = 0


class Arrival(NamedTuple):
    """What a claim about a merge comes to on one edge."""

    predecessor: Block | None
    old: Content
    new: Content


def claims(old: Bits, new: Bits) -> Iterator[tuple[int, Claim]]:
    """The slices side by side, with their offsets, wherever the old ones are defined."""
    start = 0
    for value, offset, size in old:
        if value is not UNDEFINED:
            done = 0
            for other, other_offset, length in cut(new, start, size):
                yield start + done, (value, offset + done, other, other_offset, length)
                done += length
        start += size


def as_read(old: Read, new: Read) -> Bits:
    """What `new` really reads, given that an early-clobber result is written first."""
    return new.spared_bits() if new.destroyer is not None and old.destroyer is None else new.bits()


class Prover:
    def __init__(self, flow: Flow, matcher: Matcher, steps: int) -> None:
        self._flow = flow
        self._matcher = matcher
        self._budget = _GOALS_FOR_EACH_STEP * steps
        self._most_failures = _SPARE_FAILURES + _FAILURES_FOR_EACH_STEP * steps
        self._merge_goals: dict[Claim, Goal] = {}
        self._pair_goals: dict[tuple[Computation, Computation, bool], Goal] = {}
        self._failures = 1
        self._false = Goal(iter(()))
        self._false.is_started, self._false.failed_at = True, 1

    # Questions

    def holds(self, goal: Goal | None) -> bool:
        if goal is not None and not goal.is_started:
            goal.is_started = True
            self._solve(goal)
        return goal is None or not goal.failed_at

    def holds_all(self, claimed: Iterable[tuple[int, Claim]]) -> bool:
        return all(self.holds(self.goal(claim)) for _, claim in claimed)

    def same_computation(self, old: Computation, new: Computation, exact: bool) -> Goal:
        goal = self._pair_goals.get((old, new, exact))
        if goal is None:
            goal = Goal(self._ways_to_match(old, new, exact), abs(old.height - new.height))
            self._pair_goals[old, new, exact] = goal
        return goal

    def proved_computations(self) -> set[Computation]:
        return {
            step
            for (old, new, _), goal in self._pair_goals.items()
            if goal.is_started and not goal.failed_at
            for step in (old, new)
        }

    def goal(self, claim: Claim) -> Goal | None:
        """None if the claim is plainly true."""
        old, old_offset, new, new_offset, size = claim
        if isinstance(old, (Merge, Blend)) or isinstance(new, (Merge, Blend)):
            goal = self._merge_goals.get(claim)
            if goal is None:
                ways = self._ways_to_blend if is_about_blend(claim) else self._ways_to_merge
                goal = self._merge_goals[claim] = Goal(ways(claim))
            return goal
        if isinstance(old, Broadcast) or isinstance(new, Broadcast):
            inner = self.inside_broadcasts(claim)
            return self._false if inner is None else self.goal(inner)
        if isinstance(old, Result) and isinstance(new, Result):
            if old_offset != new_offset or not is_same_result(old, new):
                return self._false
            first, second = old.computation, new.computation
            if not (first.is_effect and second.is_effect):
                return self.same_computation(first, second, old.fixed != 0)
            is_same = first.region == second.region and first.moment == second.moment
        elif isinstance(old, Constant) and isinstance(new, Constant):
            is_same = not (old.number >> old_offset ^ new.number >> new_offset) & (1 << size) - 1
        else:
            is_same = old is ENTRY and new is ENTRY and old_offset == new_offset
        return None if is_same else self._false

    def inside_broadcasts(self, claim: Claim) -> Claim | None:
        """The claim about the wave's values; None if a thread may have seen them at other times."""
        old, old_offset, new, new_offset, size = claim
        if isinstance(old, Broadcast) and isinstance(new, Broadcast):
            places = old.depth, new.depth
            if not all(self._leave_loops_alike(each.value.depth, *places) for each in (old, new)):
                return None
        elif min(old.depth, new.depth) >= 0:
            return None
        old, new = (each.value if isinstance(each, Broadcast) else each for each in (old, new))
        return old, old_offset, new, new_offset, size

    def _leave_loops_alike(self, origin: int, first: int, second: int) -> bool:
        """Threads leave a loop at different times, and the wave goes on computing."""
        if first == second:
            return True
        home, *others = (self._flow.pairs[depth][0] for depth in (origin, first, second))
        loops = home.function.analysis(Loops)
        loop = loops.loop_of(home)
        while loop is not None:
            if loops.contains(loop, others[0]) != loops.contains(loop, others[1]):
                return False
            loop = loop.parent
        return True

    def arrivals(self, claim: Claim) -> list[Arrival] | None:
        """The claim on each edge into the later merge; None if the other value is later still."""
        old, old_offset, new, new_offset, size = claim
        depth = max(old.depth, new.depth)
        if any(each.depth == depth and not isinstance(each, Merge) for each in (old, new)):
            return None

        def on_edge(value: Value, offset: int, block: Block | None) -> Content:
            if isinstance(value, Merge) and value.depth == depth:
                bits, writer = value.incoming[block]
                return cut(bits, offset, size), writer
            return ((value, offset, size),), None

        return [
            Arrival(second, on_edge(old, old_offset, first), on_edge(new, new_offset, second))
            for first, second in self._flow.edges[depth]
        ]

    # Options

    def _needs(self, old: Bits, new: Bits) -> list[Goal]:
        if len(old) == len(new) == 1 and old[0][2] == new[0][2] and old[0][0] is not UNDEFINED:
            only = self.goal((old[0][0], old[0][1], *new[0]))
            return [] if only is None else [only]
        return [goal for _, claim in claims(old, new) if (goal := self.goal(claim)) is not None]

    def _needs_of(self, matching: Matching) -> list[Goal]:
        needs: list[Goal] = []
        for old, new in matching:
            if isinstance(new, Choice):
                needs.append(Goal(self._ways_to_choose(old, new)))
            else:
                needs += self._needs(old.bits(), as_read(old, new))
        return needs

    def _ways_to_choose(self, old: Read, new: Choice) -> Iterator[list[Goal]]:
        return (self._needs(old.bits(), as_read(old, each)) for each in new.candidates)

    def _ways_to_match(
        self, old: Computation, new: Computation, exact: bool
    ) -> Iterator[list[Goal]]:
        """Those whose inputs look alike come first, or a chain of sums would try every pair."""
        unlikely = []
        for matching in self._matcher.matchings(old, new, exact):
            needs = self._needs_of(matching)
            for goal in needs:
                if goal.skew:
                    unlikely.append(needs)
                    break
            else:
                yield needs
        yield from sorted(unlikely, key=lambda needs: sum(goal.skew for goal in needs))

    def _ways_to_blend(self, claim: Claim) -> Iterator[list[Goal]]:
        for pairs in parts_of_blends(claim):
            yield [goal for old, new in pairs for goal in self._needs(old, new)]

    def _ways_to_merge(self, claim: Claim) -> Iterator[list[Goal]]:
        old, old_offset, new, new_offset, size = claim
        arrivals = self.arrivals(claim)
        if arrivals is not None:
            yield [goal for each in arrivals for goal in self._needs(each.old[0], each.new[0])]
        elif isinstance(old, Merge):
            # A merge in name only: of nothing, or of one value from above it.
            yield self._needs(((old, old_offset, size),), ())
            if (only := _only_source((old, old_offset, size))) is not None:
                yield self._needs((only,), ((new, new_offset, size),))

    # The fixed point

    def _solve(self, root: Goal) -> None:
        pending = [root]
        while pending:
            goal = pending.pop()
            self._budget -= 1
            if self._budget < 0 or self._failures > self._most_failures:
                raise undecided(note("there are too many ways to pair the instructions"))
            for needs in goal.options:
                if not any(need.failed_at for need in needs):
                    goal.needs = needs
                    for need in needs:
                        need.dependents.append((goal, needs))
                        if not need.is_started:
                            need.is_started = True
                            pending.append(need)
                    break
            else:
                self._failures += 1
                goal.failed_at = self._failures
                for dependent, needs in goal.dependents:
                    if dependent.needs is needs:
                        dependent.needs = None
                        pending.append(dependent)


def is_about_blend(claim: Claim) -> bool:
    """Whether a blend is taken apart next, since no merge comes after it."""
    old, _, new, _, _ = claim
    return any(
        isinstance(one, Blend) and not (isinstance(other, Merge) and other.depth > one.depth)
        for one, other in ((old, new), (new, old))
    )


def parts_of_blends(claim: Claim) -> Iterator[list[tuple[Bits, Bits]]]:
    """Each way for it to hold, as pairs that must all be equal."""
    old, old_offset, new, new_offset, size = claim
    olds = [cut(b, old_offset, size) for b in (old.new, old.old)] if isinstance(old, Blend) else []
    news = [cut(b, new_offset, size) for b in (new.new, new.old)] if isinstance(new, Blend) else []
    if isinstance(old, Blend) and isinstance(new, Blend):
        yield [*zip(olds, news, strict=True), (old.mask, new.mask)]
    if olds:
        yield [(part, ((new, new_offset, size),)) for part in olds]
    if news:
        yield [(((old, old_offset, size),), part) for part in news]


def is_same_result(old: Result, new: Result) -> bool:
    if old.fixed:
        return new.operand is not None and new.operand.reg == old.fixed
    return old.index == new.index


def _only_source(merged: Slice) -> Slice | None:
    seen, pending = {merged}, [merged]
    only = None
    while pending:
        value, offset, size = piece = pending.pop()
        if not isinstance(value, Merge):
            if only is not None:
                return None
            only = piece
            continue
        for bits, _ in value.incoming.values():
            first, *rest = cut(bits, offset, size)
            if rest:
                return None
            if first not in seen:
                seen.add(first)
                pending.append(first)
    return only
