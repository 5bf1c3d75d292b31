"""Whether two functions do the same computations, wherever they do them and on whatever inputs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterator

from mirkit.ir import Instruction
from mirkit.verify.validator.flow import outline
from mirkit.verify.validator.lowering import Program
from mirkit.verify.validator.matching import Matcher, pair_operands
from mirkit.verify.validator.values import (
    Bits,
    Blend,
    Broadcast,
    Computation,
    Constant,
    Merge,
    Result,
    Value,
)
from mirkit.verify.validator.verdict import Note, note


class Inventory:
    """Of all computations but the `excused`. Dead ones may go, and any may be repeated.

    `difference` names one that has no counterpart, if there is any. `repeated` holds the outlines
    that the new function has more of.
    """

    def __init__(
        self, before: Program, after: Program, matcher: Matcher, excused: Container[Computation]
    ) -> None:
        self._olds, self._news = (
            [step for step in each.computations() if not _is_trivial(step) and step not in excused]
            for each in (before, after)
        )
        self._drop_former_constants(before, after)
        kinds = {outline(step.form): step.form for step in self._olds}
        self._forms = {key: list(matcher.forms(form)) for key, form in kinds.items()}
        self._spare: Counter[object] = Counter(outline(step.form) for step in self._news)
        self.difference = self._gained() or self._new_constant(before, after) or self._lost(before)
        self.repeated = set(+self._spare)

    def _drop_former_constants(self, before: Program, after: Program) -> None:
        """`ADDI $x0, 4` is the counterpart of `ADDI $x5, 4`, unless that reads a zero too."""
        olds, news = (
            Counter(outline(step.form) for step in each.computations() if _is_trivial(step))
            for each in (before, after)
        )
        if gone := olds - news:
            self._news = [s for s in self._news if outline(s.form) not in gone or _reads_zero(s)]

    def _gained(self) -> Note | None:
        known = {outline(form) for forms in self._forms.values() for form in forms}
        for step in self._news:
            if outline(step.form) in known:
                continue
            # It may have an immediate where a register was.
            for forms in self._forms.values():
                if any(pair_operands(form, step) is not None for form in forms):
                    forms.append(step.form)
                    known.add(outline(step.form))
                    break
            else:
                return note("this instruction has no counterpart", step.instr)
        return None

    def _new_constant(self, before: Program, after: Program) -> Note | None:
        """Another constant is a fault, unless the instructions around it have changed to suit."""
        if _opcodes(self._olds) == _opcodes(self._news):
            return None
        known = _constants(before)
        added = (instr for number, instr in _constants(after).items() if number not in known)
        return next((note("this constant has no counterpart", instr) for instr in added), None)

    def _lost(self, before: Program) -> Note | None:
        needed = _needed(before)
        rewritten = [s for s in self._olds if s in needed and not self._take(outline(s.form))]
        for step in rewritten:
            if not any(self._take(outline(form)) for form in self._forms[outline(step.form)]):
                return note("this instruction, or one like it, is gone", step.instr)
        self._spare.subtract(outline(step.form) for step in self._olds if step not in needed)
        return None

    def _take(self, key: object) -> bool:
        is_there = self._spare[key] > 0
        self._spare[key] -= is_there
        return is_there


def is_only_loss(effect: Computation, before: Program, after: Program) -> bool:
    """Whether it is an access that is seen outside, and nothing has taken its place."""
    olds, news = _opcodes(before.computations()), _opcodes(after.computations())
    opcode = effect.form.opcode
    if olds - news != Counter([opcode.name]) or news - olds or not effect.accesses:
        return False
    if any(access.is_volatile for access in effect.accesses):
        return True
    # Another store may overwrite it, and a local object may never be read.
    stores = [step for step in before.computations() if step.form.opcode.may_store]
    is_local = bool(before.locations.memory or before.function.frame.fixed_objects)
    return stores == [effect] and not is_local


def _opcodes(steps: list[Computation]) -> Counter[str]:
    """The pairing of blocks may have reversed the form of a branch."""
    return Counter((s.instr if s.form.opcode.is_branch else s.form).opcode.name for s in steps)


def _is_trivial(step: Computation) -> bool:
    """Whether it gives a known constant, or only looks at a reserved register."""
    return _constant(step) is not None or step.form.opcode.name == "KILL"


def _reads_zero(step: Computation) -> bool:
    values = (value for read in step.reads for value, _, _ in read.bits())
    return any(isinstance(value, Constant) and not value.number for value in values)


def _constant(step: Computation) -> Constant | None:
    values = (bits[0][0] for _, bits in step.writes if bits)
    return next((each for each in values if type(each) is Constant), None)


def _constants(program: Program) -> dict[int, Instruction | None]:
    return {each.number: each.instr for each in map(_constant, program.computations()) if each}


def _needed(program: Program) -> set[Computation]:
    """The effects, and all that they and the exits depend on."""
    bodies = program.bodies.values()
    needed = {effect for body in bodies for effect in body.effects}
    pending = [read.bits() for step in needed for read in step.reads + step.reserved]
    pending += [read.bits() for body in bodies for read in body.reserved]
    seen: set[Value] = set()
    while pending:
        for value, _, _ in pending.pop():
            if value not in seen:
                seen.add(value)
                pending += _inputs(value)
                if isinstance(value, Result):
                    needed.add(value.computation)
    return needed


def _inputs(value: Value) -> Iterator[Bits]:
    if isinstance(value, Merge):
        yield from (bits for bits, _ in value.incoming.values())
    elif isinstance(value, Blend):
        yield from (value.new, value.old)
    elif isinstance(value, Broadcast):
        yield ((value.value, 0, 0),)
    elif isinstance(value, Result):
        yield from (read.bits() for read in value.computation.reads)
