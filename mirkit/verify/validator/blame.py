"""Traces a failed proof back to the first operand that reads another value, and words it.

That is a refutation only if `doubts` has none. Otherwise the same words are undecided.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mirkit.hooks.semantics import Semantics
from mirkit.ir import Block, FrameOperand, Instruction, MachineFunction
from mirkit.syntax.as_written import label
from mirkit.verify.validator.doubts import Doubts
from mirkit.verify.validator.flow import outline
from mirkit.verify.validator.matching import Matcher, pair_operands
from mirkit.verify.validator.pairing import Pairing
from mirkit.verify.validator.prover import (
    Arrival,
    Claim,
    Prover,
    as_read,
    claims,
    is_about_blend,
    is_same_result,
    parts_of_blends,
)
from mirkit.verify.validator.values import Bits, Broadcast, Choice, Computation, Merge, Read, Result
from mirkit.verify.validator.verdict import Note, NotProved, note, refuted, undecided
from mirkit.verify.validator.wording import Wording

# Every bit of such an opcode's immediates counts, where a mask or a mode may have some to spare.
_TAKES_WHOLE_NUMBER = re.compile(r"(ADD|SUB|XOR|EOR|LEA|S[HLR][LRA]|SAR)[^_]*$|S_(ADD|SUB|XOR)|LEA")


class _Fault(NamedTuple):
    """Where in an input a claim fails, and how early in the proof it did."""

    failed_at: int
    start: int
    claim: Claim


class Blame:
    def __init__(
        self,
        before: MachineFunction,
        prover: Prover,
        matcher: Matcher,
        pairing: Pairing,
        doubts: Doubts,
    ) -> None:
        self._doubts = doubts
        self._prover = prover
        self._matcher = matcher
        self._pairing = pairing
        self._wording = Wording(before.target)

    def of_computations(self, old: Computation, new: Computation, exact: bool) -> NotProved:
        """Why two computations that stand for each other are not the same."""
        seen = set()
        while True:
            seen.add((old, new))
            options = [self._faults(each) for each in self._matcher.matchings(old, new, exact)]
            if not options:
                return self._unlike(old, new)
            faults = min(options, key=len)
            is_explicit = any(read not in old.implicit for read, _, _ in faults)
            if is_explicit and (doubt := self._doubts.about_operands(old, new)):
                return undecided(doubt, note("before, it was", old.instr))
            old_read, new_read, fault = min(faults, key=lambda each: each[2].failed_at)
            trail = self._follow(new_read, fault)
            deeper = self._same_instruction(trail[0].claim)
            if deeper is None or deeper[:2] in seen:
                return self._wrong_value(
                    old.instr, new.instr, new.region[0], old_read, new_read, *trail
                )
            old, new, exact = deeper

    def of_exit(
        self, old: Block, new: Block, depth: int, old_read: Read, new_read: Read
    ) -> NotProved:
        """Why a reserved register differs at the function's end."""
        fault = self._fault(old_read.bits(), new_read.bits())
        assert fault is not None
        trail = self._follow(new_read, fault)
        if (deeper := self._same_instruction(trail[0].claim)) is not None:
            return self.of_computations(*deeper)
        return self._wrong_value(old.last, new.last, depth, old_read, new_read, *trail)

    def _faults(self, pairs: Iterable[tuple[Read, Read]]) -> list[tuple[Read, Read, _Fault]]:
        found = []
        for old, new in pairs:
            candidates = new.candidates if isinstance(new, Choice) else [new]
            faults = [self._fault(old.bits(), as_read(old, each)) for each in candidates]
            if faults[0] is not None and None not in faults:
                found.append((old, new, faults[0]))
        return found

    def _fault(self, old: Bits, new: Bits) -> _Fault | None:
        """The failure that the others may only follow from."""
        goals = [(self._prover.goal(claim), start, claim) for start, claim in claims(old, new)]
        faults = [
            _Fault(goal.failed_at, start, claim)
            for goal, start, claim in goals
            if goal is not None and not self._prover.holds(goal)
        ]
        return min(faults, key=lambda fault: fault.failed_at, default=None)

    def _follow(self, read: Read, fault: _Fault) -> tuple[_Fault, list[Instruction], list[str]]:
        """Through the merges: the claim at the end, who moved the value, and along which edges."""
        writers = [_writer_at(read, fault.start)]
        edges: list[str] = []
        while True:
            arrivals = self._steps_back(fault.claim)
            found = [(self._fault(each.old[0], each.new[0]), each) for each in arrivals]
            failing = [(inner, each) for inner, each in found if inner is not None]
            if not failing:
                break
            inner, arrival = min(failing, key=lambda each: each[0].failed_at)
            is_wrapped = any(isinstance(each, Broadcast) for each in fault.claim)
            if inner.failed_at >= fault.failed_at + is_wrapped:
                break
            if len(arrivals) > 1:
                edges.append(label(arrival.predecessor))
            writers.append(arrival.new[1])
            fault = inner._replace(start=fault.start + inner.start)
        return fault, list(filter(None, dict.fromkeys(writers))), list(dict.fromkeys(edges))

    def _steps_back(self, claim: Claim) -> list[Arrival]:
        """What the claim rests on, if it is about no more than where a value came from."""
        old, old_offset, new, new_offset, size = claim
        if is_about_blend(claim):
            # Only what the active threads get is surely needed.
            first, second = next(parts_of_blends(claim))[0]
            return [Arrival(None, (first, None), (second, None))]
        if isinstance(old, Merge) or isinstance(new, Merge):
            return self._prover.arrivals(claim) or []
        is_wrapped = isinstance(old, Broadcast) or isinstance(new, Broadcast)
        old, new = (each.value if isinstance(each, Broadcast) else each for each in (old, new))
        first, second = ((old, old_offset, size),), ((new, new_offset, size),)
        return [Arrival(None, (first, None), (second, None))] if is_wrapped else []

    def _same_instruction(self, claim: Claim) -> tuple[Computation, Computation, bool] | None:
        """The computations of the two values, if the right one is read but is itself wrong."""
        old, old_offset, new, new_offset, _ = claim
        if not (isinstance(old, Result) and isinstance(new, Result)):
            return None
        first, second = old.computation, new.computation
        if old_offset != new_offset or first.is_effect or not is_same_result(old, new):
            return None
        counterpart = self._pairing.counterpart(second)
        if counterpart is None:
            names = (form.opcode.name for form in self._matcher.forms(first.form))
            is_same = second.form.opcode.name in names and not self._pairing.has_equal(second)
        elif not (is_same := counterpart is first) and outline(first.form) == outline(second.form):
            # A scheduler changes which of several is the nth.
            is_same = self._has_same_inputs(first, second) or not self._pairing.has_equal(second)
        return (first, second, old.fixed != 0) if is_same else None

    def _unlike(self, old: Computation, new: Computation) -> NotProved:
        original = note("before, it was", old.instr)
        obstacle = self._matcher.obstacle(old, new)
        if all(pair_operands(form, new) is None for form in self._matcher.forms(old.form)):
            if reason := _misplaced(old, new):
                return refuted(note(f"this instruction {reason}", new.instr), original)
            if self._has_other_number(old, new):
                message = "this instruction has another immediate than its counterpart needs"
                doubt = self._doubts.about_rest(old, new)
                return _judged(doubt, note(message, new.instr), original)
            is_alike = new.form.opcode is old.form.opcode
            was = "one with other operands" if is_alike else old.instr.opcode.name
            message = f"no rule relates {new.instr.opcode.name} to {was}"
        elif obstacle is not None:
            message = f"this instruction {obstacle.reason}"
            if obstacle.is_certain and self._has_same_inputs(old, new):
                return _judged(self._doubts.about_function(), note(message, new.instr), original)
        elif any(True for _ in self._matcher.matchings(old, new, False)):
            message = "no rule tells whether this instruction sets the flags that are read alike"
        else:
            message = "no rule tells whether this instruction needs the same registers"
        return undecided(note(message, new.instr), original)

    def _has_same_inputs(self, old: Computation, new: Computation) -> bool:
        pairs = pair_operands(old.form, new)
        return pairs is not None and not self._faults(pairs)

    def _has_other_number(self, old: Computation, new: Computation) -> bool:
        """Whether it differs only in a number that it adds, shifts by or addresses with."""
        semantics = old.instr.function.target.hooks(Semantics)
        here, there = semantics.address(old.instr), semantics.address(new.instr)
        is_displaced = here is not None and there is not None and here.offset != there.offset
        if not (is_displaced or _TAKES_WHOLE_NUMBER.match(new.form.opcode.name)):
            return False
        for form in self._matcher.forms(old.form):
            for index, number in enumerate(new.form.operands[: len(form.operands)]):
                if isinstance(number, int) and isinstance(form.operands[index], int):
                    pairs = pair_operands(form.changed(index, number), new)
                    if pairs is not None and not self._faults(pairs):
                        return True
        return False

    def _wrong_value(
        self,
        old_instr: Instruction | None,
        new_instr: Instruction | None,
        depth: int,
        old: Read,
        new: Read,
        fault: _Fault,
        writers: Sequence[Instruction],
        edges: Sequence[str],
    ) -> NotProved:
        wanted, wanted_offset, found, found_offset, size = fault.claim
        wording = self._wording
        path = f", when reached through {', '.join(reversed(edges[-4:]))}" if edges else ""
        index = None if new.operand is None else new.operand.index
        notes: list[Note] = [
            note(wording.wrong_input(new, fault.start, size) + path, new_instr, index),
            note("before, it was", old_instr, None if old.operand is None else old.operand.index),
            wording.value("wanted", wanted, wanted_offset, size),
        ]
        if new.destroyer is not None and old.destroyer is None:
            name = wording.operand(new.destroyer)
            notes.append(note(f"found: {name}, which is early-clobber and overlaps it"))
        elif new.is_undef:
            notes.append(note("found: nothing, since the operand is marked undef"))
        else:
            notes.append(wording.value("found", found, found_offset, size))
            notes += [note("put there by", w) for w in dict.fromkeys([*writers[:1], *writers[-1:]])]
        doubts = self._doubts
        doubt = (
            doubts.about_function()
            or doubts.about_values(fault.claim, depth)
            or doubts.about_path(writers)
            or doubts.about_reader(new_instr, new)
        )
        return _judged(doubt, *notes)


def _judged(doubt: Note | None, first: Note, *notes: Note) -> NotProved:
    if doubt is None:
        return refuted(first, *notes)
    first = first._replace(message=first.message.replace("the wrong", "another"))
    return undecided(first, *notes, doubt._replace(message=f"it may be right: {doubt.message}"))


def _misplaced(old: Computation, new: Computation) -> str:
    """How it differs, if only in an operand that nothing else can stand for."""
    olds, news = old.instr.operands, new.instr.operands
    if old.instr.opcode is not new.instr.opcode or len(olds) != len(news):
        return ""
    if old.instr.opcode.is_return and outline(old.form) == outline(new.form):
        return "returns a value in another register"
    changed = [a for a, b in zip(outline(old.form), outline(new.form), strict=False) if a != b]
    is_frame = [isinstance(key, tuple) and key[0] == FrameOperand.__name__ for key in changed]
    objects = [each for each in news if isinstance(each, FrameOperand)]
    is_local = len(objects) == 1 and not objects[0].object.is_fixed
    return "addresses another stack object" if is_frame == [True] and is_local else ""


def _writer_at(read: Read, offset: int) -> Instruction | None:
    for bits, writer in read.contents:
        offset -= sum(size for _, _, size in bits)
        if offset < 0:
            return writer
    return None
