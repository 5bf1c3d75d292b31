"""The proof for one function, from lowering to verdict."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from itertools import zip_longest

from mirkit.hooks.registers import RegisterHooks
from mirkit.hooks.semantics import Semantics
from mirkit.ir import Block, MachineFunction
from mirkit.verify.validator.blame import Blame
from mirkit.verify.validator.evaluation import evaluate
from mirkit.verify.validator.flow import Flow
from mirkit.verify.validator.lowering import Program
from mirkit.verify.validator.matching import Matcher
from mirkit.verify.validator.pairing import Pairing
from mirkit.verify.validator.places import STORAGE_SHIFT
from mirkit.verify.validator.prover import Prover, claims
from mirkit.verify.validator.spelling import label
from mirkit.verify.validator.values import Read
from mirkit.verify.validator.verdict import NotProved, note, refuted, undecided

_GOALS_FOR_EACH_STEP = 500


class Proof:
    """Making one, and `check`, raise `NotProved` unless the new function means the same."""

    def __init__(self, before: MachineFunction, after: MachineFunction) -> None:
        self._before, self._after, self._flow = _pair(before, after)
        programs = self._before, self._after
        unchanging = _observe_reserved_registers(*programs)
        for program in programs:
            evaluate(program, self._flow.regions, unchanging)
        steps = sum(len(body.steps) + 1 for each in programs for body in each.bodies.values())
        self._matcher = Matcher(before.target)
        self._prover = Prover(self._flow, self._matcher, _GOALS_FOR_EACH_STEP * steps)

    def check(self) -> None:
        for old, new in self._flow.pairs:
            self._count_effects(old, new)
        for old, new in self._flow.pairs:
            self._check_effects(old, new)
        self._check_unused()

    @cached_property
    def _pairing(self) -> Pairing:
        return Pairing(self._before, self._after, self._prover)

    @cached_property
    def _blame(self) -> Blame:
        return Blame(self._before.function, self._prover, self._matcher, self._pairing)

    def _count_effects(self, old: Block, new: Block) -> None:
        olds, news = self._before.bodies[old].effects, self._after.bodies[new].effects
        if len(olds) == len(news):
            return
        for first, second in zip_longest(olds, news):
            if not (
                first and second and any(True for _ in self._matcher.matchings(first, second, True))
            ):
                break
        if len(olds) > len(news):
            message = f"{label(new)} has lost an instruction with an effect"
            raise refuted(note(message, first.instr))
        message = f"{label(new)} has gained an instruction with an effect"
        is_known = second.form.opcode.name in self._pairing.old_opcodes
        raise (refuted if is_known else undecided)(note(message, second.instr))

    def _check_effects(self, old: Block, new: Block) -> None:
        prover = self._prover
        old_body, new_body = self._before.bodies[old], self._after.bodies[new]
        for first, second in zip(old_body.effects, new_body.effects, strict=True):
            if not prover.holds(prover.same_computation(first, second, True)):
                raise self._blame.of_computations(first, second, True)
        for wanted, found in zip(old_body.reserved, new_body.reserved, strict=True):
            if not all(
                prover.holds(prover.goal(c)) for _, c in claims(wanted.bits(), found.bits())
            ):
                failure = self._blame.of_exit(old, new, wanted, found)
                assert failure is not None
                raise failure

    def _check_unused(self) -> None:
        """A computation whose result nothing needs still runs, and may trap on other inputs."""
        proved, pairing = self._prover.proved_computations(), self._pairing
        for step in pairing.new_computations():
            if step in proved or not (len(step.reads) > len(step.implicit) or step.reads_memory):
                continue
            counterpart = pairing.counterpart(step)
            if counterpart is None and not step.reads_memory:
                continue
            if pairing.has_equal(step) or pairing.is_rematerialised(step):
                continue
            if counterpart is None:
                raise undecided(note("this load has no counterpart", step.instr))
            raise self._blame.of_computations(counterpart, step, False)


def _pair(before: MachineFunction, after: MachineFunction) -> tuple[Program, Program, Flow]:
    """A target's own move may do more than copy: X86's clears the upper half of a register.

    So it counts as a copy only if some are gone, and each may have become a spill or a reload.
    """
    old, new = _lower(before, after, False)
    flow = Flow(old, new)
    lost = Counter(flow.regions[instr.block] for instr in old.own_moves)
    lost -= Counter(flow.regions[instr.block] for instr in new.own_moves)
    if lost and lost <= Counter(flow.regions[instr.block] for instr in new.transfers):
        old, new = _lower(before, after, True)
        flow = Flow(old, new)
    return old, new, flow


def _lower(
    before: MachineFunction, after: MachineFunction, moves_copy: bool
) -> tuple[Program, Program]:
    """A slot that the old function uses in an unknown way is ordinary memory in both."""
    try:
        old = Program(before, frozenset(), moves_copy)
    except NotProved as failure:
        raise undecided(*failure.notes) from None
    escaped = frozenset(old.escapes)
    if escaped:
        old = Program(before, escaped, moves_copy)
    new = Program(after, escaped, moves_copy)
    for instr in new.escapes.values():
        raise undecided(
            note(f"no rule tells what {instr.opcode.name} does with a spill slot", instr)
        )
    return old, new


def _observe_reserved_registers(before: Program, after: Program) -> set[int]:
    """Makes calls and exits read those that either function sets. Returns the others."""
    function, layout = before.function, before.locations.layout
    target = function.target
    reserved = target.hooks(RegisterHooks).reserved_registers(function)
    old, new = before.written_storages(), after.written_storages()
    status = set(map(target.register, target.hooks(Semantics).status_registers))
    observed = [
        layout.physical(storage)
        for storage in sorted(old.keys() | new.keys())
        if (old.get(storage) or new.get(storage))
        and storage in reserved
        and storage not in status
        and not target.is_constant_register(storage)
    ]
    for program in before, after:
        for block, body in program.bodies.items():
            if not block.successors:
                body.reserved = [Read(place) for place in observed]
            for effect in body.effects:
                if effect.form.opcode.is_call:
                    effect.reserved = [Read(place) for place in observed]
    named = {
        address >> STORAGE_SHIFT
        for program in (before, after)
        for reg in program.function.registers.physicals()
        for address, _ in layout.physical(reg)
    }
    return {
        storage
        for storage in named
        if target.is_constant_register(storage)
        or (storage in reserved and storage not in old and storage not in new)
    }
