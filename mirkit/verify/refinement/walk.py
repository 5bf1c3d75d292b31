"""Follows one function through all its blocks at once. A loop's body is followed a single time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import partial
from typing import TYPE_CHECKING

from mirkit.ir import Block, Instruction
from mirkit.meaning import integers, threads
from mirkit.meaning.step import Exit, Step
from mirkit.meaning.storage import Storage
from mirkit.meaning.terms import FALSE, Term, constant
from mirkit.verify.refinement import borders
from mirkit.verify.refinement.effects import Effects, Undefined
from mirkit.verify.refinement.memory import Memory
from mirkit.verify.refinement.state import Bits, State, along, variable
from mirkit.verify.refinement.trace import EVENTS, Point, Seen, Trace

if TYPE_CHECKING:
    from mirkit.verify.refinement.proof import Proof
    from mirkit.verify.refinement.side import Side

_LONGEST_COPY = 512
_TRAPS = ("it traps", "the program aborts")


class Walk:
    """BEFORE `has_freedom` in what it leaves undefined."""

    def __init__(self, proof: Proof, side: Side) -> None:
        self.proof, self.side = proof, side
        self.normal, self.addresses = proof.normal, proof.addresses
        self.layout, self.convention = side.layout, side.lifter.convention
        self.has_freedom = side is proof.before
        self.names_poison = not self.has_freedom or proof.after.is_generic
        self.trusts_invariance = proof.before.has_invariant_loads
        self.trace, self.undefined = Trace(), Undefined()
        self.memory = Memory(self.addresses, self.layout, self.convention.wave_size() > 0)
        self.has_started, self.entry_writes = False, 0
        self.block = side.order[0]
        self.state = State([], proof.budget, frozenset(), _on_entry)
        self.state.values[EVENTS] = Bits.exactly(constant(0, 32))
        self.promised = borders.enter(self)
        self._first = self.state
        self.has_started, self.entry_writes = True, len(self.memory.writes)
        self.trace.disturbing.clear()
        self.entries: dict[Block, State] = {}
        self.latches: dict[Block, State] = {}
        self._arrivals: dict[Block, list[State]] = defaultdict(list)
        self._follow_all()

    def on_entry(self, regs: list[int]) -> list[tuple[str, Term]]:
        """Each register's name, and what it holds then."""
        self.state, names = self._first, [*map(self.side.function.target.register_name, regs)]
        found = self.observe(lambda step: {name: step.read_register(name) for name in names})
        return [(name, bits.value) for name, bits in found.items()]

    def _follow_all(self) -> None:
        self._arrivals[self.block].append(self.state)
        for block in self.side.order:
            if arrivals := self._arrivals.pop(block, None):
                self.block, self.state = block, State(arrivals, self.proof.budget)
                if block in self.side.headers:
                    self._enter_loop(block)
                self._follow(block)
        for header, arrivals in self._arrivals.items():
            self.state = self.latches[header] = State(arrivals, self.proof.budget)
            loop = self.proof.loops[header]
            self.meet(("repeat", loop.number), {}, header.first, loop.disturbs)

    def _enter_loop(self, header: Block) -> None:
        loop = self.proof.loops[header]
        self.entries[header] = self.state
        self.meet(("enter", loop.number), {}, header.first, loop.disturbs)
        events = self.state.read(EVENTS)
        self.state = self.state.then(change=partial(loop.value_of, header))
        if loop.disturbs:
            events = Bits.exactly(constant(loop.number + 1 << 16, 32))
            self.memory.forget(self.state.path, events.value)
        self.state.values[EVENTS] = events

    def _follow(self, block: Block) -> None:
        for step in self.side.steps(block):
            self.addresses.budget.spend(1)
            if not self._perform(step):
                return
        if block.next is not None and block.next in block.successors:
            self._cross(block.next, self.state)
        else:
            step = self.side.lifter.blank()
            step.instr = block.last or step.instr
            Effects(self, step, self.state).require(FALSE, f"control runs off the end of {block}")

    def _perform(self, step: Step) -> bool:
        """Whether control may go on to the next."""
        instr = step.instr
        if any(each is FALSE and why in _TRAPS for each, why in step.requirements):
            self.meet("trap", {}, instr, True)
            return False
        if event := self.side.events.get(step):
            labelled = {f"input {number}": each for number, each in enumerate(event.inputs)}
            seen = {label: Seen(bits) for label, bits in self.observe(lambda _: labelled).items()}
            self.happen(event.kind, seen, instr)
        elif kind := self.proof.event_of(step):
            self.happen(kind, self._addresses_of(step), instr)
        effects = Effects(self, step, self.state)
        branches = [(effects.value(test), test, sink) for test, sink in step.branches]
        destination = None if step.destination is None else effects.value(step.destination)
        fills = [[effects.bits(term) for term in each] for each in step.fills]
        effects.apply()
        for fill in fills:
            self._fill(effects, instr, *fill)
        if step.exit in (Exit.CALL, Exit.TAIL_CALL):
            assert destination is not None
            borders.call(self, step, destination)
        elif step.clobbers:
            borders.clobber(self, instr, 0)
        if step.exit is Exit.RETURN:
            borders.leave(self, instr, borders.restored(self, destination))
        for condition, test, sink in branches:
            state = self.state
            self._cross(sink, state.then(along(state.path, condition)))
            if test.number == 1:
                return False
            self.state = state.then(along(state.path, condition, False))
        return step.exit not in (Exit.RETURN, Exit.TAIL_CALL)

    def _cross(self, sink: Block, state: State) -> None:
        if (step := self.side.edge(self.block, sink)) is not None:
            state = state.then()
            Effects(self, step, state).apply()
        self._arrivals[sink].append(state)

    def _addresses_of(self, step: Step) -> dict[str, Seen]:
        places = [(each.args[0], each.width) for each in step.loads]
        places += [(each.address, each.value.width) for each in step.stores]
        found = self.observe(lambda _: {f"the address of {n} bits": at for at, n in places})
        return {label: Seen(bits) for label, bits in found.items()}

    def _fill(self, effects: Effects, instr: Instruction, *operands: Bits) -> None:
        address, source, length = operands
        size, path = length.value.number, along(self.state.path, effects.is_active)
        if size is None or size > _LONGEST_COPY:
            names = "the destination", "the source", "the length"
            self.happen("fill", dict(zip(names, map(Seen, operands), strict=True)), instr)
        elif size and source.value.width > 8:
            effects.store(path, address.value, effects.load(path, source.value, size))
        elif size:
            effects.store(path, address.value, source.map(lambda x: integers.repeated(x, size)))

    # What the borders are made of

    def observe(self, build: Callable[[Step], dict[str, Term] | None]) -> dict[str, Bits]:
        """Perform a step that is no instruction. An inactive thread's outputs may be anything."""
        step = self.side.lifter.blank()
        terms = build(step) or {}
        effects = Effects(self, step, self.state)
        found = {label: effects.bits(each) for label, each in terms.items()}
        effects.apply()
        idle = ~effects.is_active
        return {
            label: Bits(value, free | idle.sext(free.width) if terms[label].is_varying else free)
            for label, (value, free) in found.items()
        }

    def meet(
        self,
        kind: Hashable,
        values: dict[str, Seen],
        instr: Instruction | None,
        compares_memory: bool,
    ) -> None:
        writes = len(self.memory.writes) if compares_memory else None
        self.trace.points.append(Point(kind, self.state, values, writes, instr))
        self.state = self.state.then()

    def happen(self, kind: Hashable, values: dict[str, Seen], instr: Instruction) -> Term:
        """An event, after which memory may hold anything. Returns its number."""
        if (mask := self.side.lifter.blank().threads) is not None:
            active = self.observe(lambda _: {"": mask})[""].map(threads.own_bit)
            values = values | {"which threads are active": Seen(Bits.exactly(active.value))}
        self.meet(kind, values, instr, True)
        number = self.normal(self.state.read(EVENTS).value + 1)
        self.state.values[EVENTS] = Bits.exactly(number)
        self.memory.forget(self.state.path, number)
        self.trace.disturbing.add(self.block)
        return number


def initial(storage: Storage) -> Term:
    return variable(("initial", storage.key), storage.width, storage.is_per_thread)


def _on_entry(storage: Storage, _: Bits | None) -> Bits:
    is_poison = isinstance(storage.key, int) and storage.key < 0
    return Bits.exactly(constant(0, storage.width) if is_poison else initial(storage))
