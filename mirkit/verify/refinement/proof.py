"""The claims that make AFTER a refinement of BEFORE."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress

from mirkit.errors import Unsupported
from mirkit.execute.inputs import signature_of
from mirkit.ir import Instruction, MachineFunction
from mirkit.ir.symbols import Signature
from mirkit.meaning import floating, threads
from mirkit.meaning.convention import Convention
from mirkit.meaning.step import Exit, Step
from mirkit.meaning.storage import Storage
from mirkit.meaning.terms import TRUE, Op, Term, any_of, concat, constant
from mirkit.verify.refinement import borders, premises
from mirkit.verify.refinement.accesses import access_claims, promises
from mirkit.verify.refinement.addresses import Addresses
from mirkit.verify.refinement.budget import Budget
from mirkit.verify.refinement.decision import Judge, subterms
from mirkit.verify.refinement.frames import Layout
from mirkit.verify.refinement.loops import paired
from mirkit.verify.refinement.normal import Normaliser
from mirkit.verify.refinement.side import Side
from mirkit.verify.refinement.state import Bits, Path, State, given, holds
from mirkit.verify.refinement.trace import EVENTS, Point, Seen
from mirkit.verify.refinement.valuation import Valuation
from mirkit.verify.refinement.walk import Walk, initial
from mirkit.verify.validator.verdict import note, undecided

_LANE = 64


class Doubt(Exception):
    """A claim fails in this `case`. Only a run can tell whether that is real."""

    def __init__(self, message: str, instr: Instruction | None, case: Valuation) -> None:
        self.note = note(message, instr)
        self.case = case


def _placeable_signature(function: MachineFunction) -> Signature | None:
    """Without one, the registers that a return names are the result."""
    with suppress(Unsupported):
        if (signature := signature_of(function)) is not None:
            function.target.hooks(Convention).locate(signature)
            return signature
    return None


class Proof:
    def __init__(self, before: MachineFunction, after: MachineFunction, budget: Budget) -> None:
        self.budget = budget
        layout = Layout(after)
        self.before, self.after = Side(before, Layout(before, layout)), Side(after, layout)
        self.signature = _placeable_signature(before)
        self.arguments: list[Term] = []
        self.loops = paired(self.before, self.after)
        self.settings = premises.settings(self.before, self.after)
        self.unheeded = premises.unheeded(self.before, self.after)
        self._check_unknown_opcodes()
        self._markers = {*filter(None, map(premises.marker_of, self.before.all_steps()))}
        self._wave_size = self.before.lifter.convention.wave_size()
        facts = self._is_active()
        self.normal = Normaliser(budget, facts, premises.may_fuse(before))
        self.addresses = Addresses(self.normal, budget)
        within = [threads.LANE.ult(self._wave_size)] if facts else []
        self._judge = Judge(self.normal, budget, facts + within)
        if len(before.blocks) > 1:
            self.normal.are_equal = self._judge.are_plainly_equal

    def _check_unknown_opcodes(self) -> None:
        """Nothing can stand for one on the other side."""
        old, new = self.before.refusals, self.after.refusals
        for name in sorted(old.keys() ^ new.keys(), key=new.__contains__):
            raise (old | new)[name]

    def _is_active(self) -> list[Term]:
        """The thread that is followed is any of those that are active on entry."""
        if (mask := self.before.lifter.blank().threads) is None:
            return []
        halves = (each.detail for each in subterms([mask]) if isinstance(each.detail, Storage))
        return [threads.own_bit(concat(*map(initial, halves))[: mask.width])]

    def event_of(self, step: Step) -> Hashable:
        if step.exit is Exit.BARRIER:
            return "barrier"
        marker = premises.marker_of(step)
        return marker if marker in self._markers else premises.ordering_of(step.instr)

    def prove(self) -> None:
        """Raises `Doubt`, or `NotProved` if it cannot tell."""
        old, new = self.walks = self._settled_walks()
        by_kind: dict[Hashable, list[Point]] = {}
        for point in new.trace.points:
            by_kind.setdefault(point.kind, []).append(point)
        for point in old.trace.points:
            self._meet(point, by_kind.get(point.kind, []))
        for path, events, condition, complaint, instr in new.trace.requirements:
            failure = f"only in AFTER may it be that {complaint}"
            self._show(condition, path, events, failure, instr, promises(old, path, events))
        for claim, access, assumed, message in access_claims(self, old, new):
            self._show(claim, access.path, access.events, message, access.instr, assumed)
        if sum(each.demand((old, new)) for each in {*self.loops.values()}) != self._demanded:
            raise undecided(note("a part of the frame is an object on one side only"))
        if new.trace.agreements - old.trace.agreements:
            raise undecided(note("the threads may not agree on a branch"))
        premises.check(self.before, self.after)

    def _settled_walks(self) -> tuple[Walk, Walk]:
        loops = [*dict.fromkeys(self.loops.values())]
        while True:
            for each in loops:
                each.restart()
            walks = self.walks = Walk(self, self.before), Walk(self, self.after)
            count = -1
            while count != (count := sum(each.demand(walks) for each in loops)):
                self.budget.do_chores(count)
            if not sum(each.weaken(self, walks) for each in loops):
                self._demanded = count
                return walks

    def objection(self, claim: Term, state: State, is_thorough: bool = True) -> Valuation | None:
        assumptions = self._assumptions(state.path, state.read(EVENTS).value)
        return self._judge.objection(claim, assumptions, is_thorough)

    def _assumptions(self, path: Path, events: Term) -> Iterator[Term]:
        """The path is taken, and BEFORE does nothing undefined until its next event."""
        self.budget.do_chores(len(path))
        yield holds(path)
        for each in self.walks[0].trace.requirements:
            yield each.condition | ~(given(each.path, path, self.budget) & each.events.ule(events))

    def _show(
        self,
        claim: Term,
        path: Path,
        events: Term,
        failure: str,
        instr: Instruction | None,
        more: Iterable[Term] = (),
    ) -> None:
        if self.normal(claim) is not TRUE:
            assumptions = [*self._assumptions(path, events), *more]
            if (case := self._judge.objection(claim, assumptions)) is not None:
                raise Doubt(failure, instr, case)

    def _meet(self, point: Point, others: list[Point]) -> None:
        """Whenever BEFORE gets to the point, AFTER gets to one like it, with the same values."""
        path, events = point.state.path, point.state.read(EVENTS).value
        reached = []
        for each in others:
            is_in_step = each.state.read(EVENTS).value.eq(events)
            condition = self.normal(given(each.state.path, path, self.budget) & is_in_step)
            if condition.number != 0:
                reached.append((condition, each))
        claim = any_of(condition for condition, _ in reached)
        self._show(claim, path, events, "AFTER may not get here when BEFORE does", point.instr)
        for condition, other in reached:
            for label, claim in self._agreements(point, other):
                failure = label if label.startswith("AFTER") else f"{label} may differ"
                self._show(claim, path, events, failure, other.instr, [condition])

    def _agreements(self, point: Point, other: Point) -> Iterator[tuple[str, Term]]:
        for label, seen in other.values.items():
            if label.startswith("whether") and label not in point.values:
                yield label, seen.bits.value
        for label, seen in point.values.items():
            theirs = other.values.get(label)
            if theirs is None and label.endswith("restored"):
                continue
            if theirs is None or theirs.bits.value.width != seen.bits.value.width:
                yield f"AFTER does not give {label}", constant(0, 1)
            else:
                yield from ((label, each) for each in self._alike(seen, theirs.bits))
        if point.writes is not None and other.writes is not None:
            yield from (("memory", each) for each in self._same_memory(point, other))

    def _same_memory(self, *points: Point) -> Iterator[Term]:
        """It can differ only where one side has written. At the end, the frame is gone."""
        sides = list(zip(self.walks, points, strict=True))
        places = {}
        for walk, point in sides:
            for number in reversed(range(point.writes or 0)):
                path, address, bits = walk.memory.writes[number]
                condition = given(path, point.state.path, self.budget)
                if address is None and condition is TRUE:
                    break
                size, is_end = bits.value.width // 8, point.kind == borders.END
                if not address or condition.number == 0 or self.addresses.is_in_segment(address):
                    continue
                if not (is_end and any(w.memory.ends_with_call(address, size) for w in self.walks)):
                    places[address.base, address.offset, size] = address
        known = points[0].state.path | points[1].state.path
        for (*_, size), address in places.items():
            old, new = (
                walk.memory.load(point.state, known, address, size, point.writes or 0)
                for walk, point in sides
            )
            yield from self._alike(Seen(old), new)

    def _alike(self, seen: Seen, new: Bits) -> Iterator[Term]:
        old, size = seen.bits, seen.real or _LANE
        for low in range(0, old.value.width, size):
            high = min(low + size, old.value.width)
            (a, free), b = old.part(low, high).map(self.normal), self.normal(new.value[low:high])
            claim = (a & ~free).eq(b & ~free)
            if free.op is Op.SEXT and free.args[0].width == 1:
                claim = a.eq(b) | free.args[0]
            yield claim | (floating.is_nan(a) & floating.is_nan(b) if seen.real else 0)
