"""The proof for one function, from lowering to verdict."""

from __future__ import annotations

from functools import cached_property
from itertools import zip_longest

from mirkit.ir import Block, MachineFunction
from mirkit.syntax.as_written import label
from mirkit.verify.validator.blame import Blame
from mirkit.verify.validator.conventions import Conventions
from mirkit.verify.validator.declarations import compare_frames
from mirkit.verify.validator.doubts import Doubts
from mirkit.verify.validator.evaluation import Evaluation, add_leftovers
from mirkit.verify.validator.flow import Flow, outline
from mirkit.verify.validator.inventory import is_only_loss
from mirkit.verify.validator.liveness import check_read_flags, check_ties, disown
from mirkit.verify.validator.lowering import Program, inserts_into_register
from mirkit.verify.validator.matching import Matcher
from mirkit.verify.validator.order import Order
from mirkit.verify.validator.pairing import Pairing
from mirkit.verify.validator.prover import Prover, claims
from mirkit.verify.validator.threads import ThreadEvaluation, mask_place
from mirkit.verify.validator.values import Computation
from mirkit.verify.validator.verdict import NotProved, note, refuted, undecided


def prove(before: MachineFunction, after: MachineFunction) -> None:
    """Raises `NotProved` unless the new function means the same.

    Where MIR keeps bits that the machine clears, that must hold in both readings.
    """
    old, new = _lower(before, after, True)
    if inserts_into_register(old):
        _Proof(*_lower(before, after, False)).check()
    _Proof(old, new).check()
    check_read_flags(after)
    check_ties(before, after)


def _lower(
    before: MachineFunction, after: MachineFunction, has_tails: bool
) -> tuple[Program, Program]:
    """A slot that the old function uses in an unknown way is ordinary memory in both."""
    try:
        old = Program(before, frozenset(), has_tails)
    except NotProved as failure:
        raise undecided(*failure.notes) from None
    escaped = frozenset(old.escapes)
    if escaped:
        old = Program(before, escaped, has_tails)
    new = Program(after, escaped, has_tails)
    for instr in new.escapes.values():
        message = f"no rule tells what {instr.opcode.name} does with a spill slot"
        raise undecided(note(message, instr))
    compare_frames(old, new)
    return old, new


class _Proof:
    def __init__(self, before: Program, after: Program) -> None:
        self._before, self._after = programs = before, after
        flow = self._flow = Flow(before, after)
        for old, new in flow.pairs:
            self._count_effects(old, new)
        self._order = Order(before, after, flow)
        self._conventions = Conventions(before, after)
        disown(after)
        mask = mask_place(before) or mask_place(after)
        for each in programs:
            add_leftovers(each, self._conventions.unchanging)
            (
                ThreadEvaluation(each, flow.regions, mask)
                if mask
                else Evaluation(each, flow.regions)
            ).run()
        steps = sum(len(body.steps) + 1 for each in programs for body in each.bodies.values())
        self._matcher = Matcher(before.function.target, self._order)
        self._prover = Prover(flow, self._matcher, steps)

    def check(self) -> None:
        self._order.check_effects()
        for old, new in self._flow.pairs:
            self._check_exit(old, new)
        for _, new in self._flow.pairs:
            self._check_effects(new)
        self._check_settings()
        self._check_unused()

    @cached_property
    def _pairing(self) -> Pairing:
        return Pairing(self._before, self._after, self._prover)

    @cached_property
    def _blame(self) -> Blame:
        doubts = Doubts(self._before, self._after, self._matcher, self._prover)
        return Blame(self._before.function, self._prover, self._matcher, self._pairing, doubts)

    def _count_effects(self, old: Block, new: Block) -> None:
        olds, news = self._before.bodies[old].effects, self._after.bodies[new].effects
        if len(olds) == len(news):
            return
        for first, second in zip_longest(olds, news):
            if not (first and second and outline(first.form) == outline(second.form)):
                break
        if len(olds) < len(news):
            raise undecided(
                note(f"{label(new)} has gained an instruction with an effect", second.instr)
            )
        lost = note(f"{label(new)} has lost an instruction with an effect", first.instr)
        raise (refuted if is_only_loss(first, self._before, self._after) else undecided)(lost)

    def _check_effects(self, block: Block) -> None:
        for old, new in self._order.effects[block]:
            if not self._prover.holds(self._prover.same_computation(old, new, True)):
                raise self._explain(old, new, block)

    def _check_exit(self, old: Block, new: Block) -> None:
        old_body, new_body = self._before.bodies[old], self._after.bodies[new]
        for wanted, found in zip(old_body.reserved, new_body.reserved, strict=True):
            if not self._prover.holds_all(claims(wanted.bits(), found.bits())):
                raise self._blame.of_exit(old, new, self._flow.regions[new][0], wanted, found)

    def _explain(self, old: Computation, new: Computation, block: Block) -> NotProved:
        """Effects that look alike may have changed places, and so be paired wrongly."""
        prover, pairs = self._prover, self._order.effects[block]
        alike = [pair for pair in pairs if outline(pair[1].form) == outline(new.form)]
        if any(
            prover.holds(prover.same_computation(first, new, True)) for first, _ in alike
        ) and any(prover.holds(prover.same_computation(old, second, True)) for _, second in alike):
            message = "this instruction has changed places with one that it may depend on"
            return undecided(note(message, new.instr))
        return self._blame.of_computations(old, new, True)

    def _check_settings(self) -> None:
        """A reserved register gets some of the values that it got in that block, in their order."""
        regions, settings = self._flow.regions, self._conventions.settings
        olds: dict[tuple[object, int], list[Computation]] = {}
        for block in self._before.bodies:
            for storage, steps in settings.get(block, {}).items():
                olds.setdefault((regions[block], storage), []).extend(steps)
        for block in self._after.bodies:
            for storage, steps in settings.get(block, {}).items():
                remaining = iter(olds.get((regions[block], storage), ()))
                for step in steps:
                    if not any(self._sets_alike(each, step) for each in remaining):
                        name = block.function.registers.name(storage)
                        message = f"the reserved register {name} gets a value that it did not have"
                        raise undecided(note(message, step.instr))

    def _sets_alike(self, old: Computation, new: Computation) -> bool:
        (wanted,), (found,) = old.reserved, new.reserved
        is_equal = self._prover.holds_all(claims(wanted.bits(), found.bits()))
        return is_equal and wanted.place == found.place

    def _check_unused(self) -> None:
        """A computation whose result nothing needs still runs, and may trap on other inputs."""
        proved, pairing = self._prover.proved_computations(), self._pairing
        for step in pairing.new_computations():
            if step in proved or not (step.may_trap or step.accesses):
                continue
            if pairing.has_equal(step) or pairing.is_rematerialised(step):
                continue
            if (counterpart := pairing.counterpart(step)) is None:
                raise undecided(
                    note("this instruction may trap, and has no counterpart", step.instr)
                )
            raise self._blame.of_computations(counterpart, step, False)
