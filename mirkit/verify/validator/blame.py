"""Traces a failed proof back to the first operand that reads a wrong value, and words it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mirkit.ir import Block, Instruction, MachineFunction
from mirkit.verify.validator.matching import Matcher
from mirkit.verify.validator.pairing import Pairing
from mirkit.verify.validator.prover import Claim, Prover, as_read, claims, is_same_result
from mirkit.verify.validator.spelling import label
from mirkit.verify.validator.values import Bits, Choice, Computation, Merge, Read, Result
from mirkit.verify.validator.verdict import Note, NotProved, Outcome, note, refuted, undecided
from mirkit.verify.validator.wording import Wording


class _Fault(NamedTuple):
    """Where in an input a claim fails, and how early in the proof it did."""

    failed_at: int
    start: int
    claim: Claim


class Blame:
    def __init__(
        self, before: MachineFunction, prover: Prover, matcher: Matcher, pairing: Pairing
    ) -> None:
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
            if len(faults) > 1 and self._may_be_commuted(old):
                message = f"no rule tells how {new.instr.opcode.name} may be commuted"
                return undecided(note(message, new.instr), note("before, it was", old.instr))
            old_read, new_read, fault = min(faults, key=lambda each: each[2].failed_at)
            trail = self._follow(new_read, fault)
            deeper = self._same_instruction(trail[0].claim)
            if deeper is None or deeper[:2] in seen:
                return self._wrong_value(old.instr, new.instr, old_read, new_read, *trail)
            old, new, exact = deeper

    def of_exit(self, old: Block, new: Block, old_read: Read, new_read: Read) -> NotProved | None:
        """Why a reserved register differs at the function's end, if it does."""
        fault = self._fault(old_read.bits(), new_read.bits())
        if fault is None:
            return None
        trail = self._follow(new_read, fault)
        if (deeper := self._same_instruction(trail[0].claim)) is not None:
            return self.of_computations(*deeper)
        return self._wrong_value(old.last, new.last, old_read, new_read, *trail)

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
        while isinstance(fault.claim[0], Merge) or isinstance(fault.claim[2], Merge):
            arrivals = self._prover.arrivals(fault.claim) or []
            found = [(self._fault(each.old[0], each.new[0]), each) for each in arrivals]
            failing = [(inner, each) for inner, each in found if inner is not None]
            if not failing:
                break
            inner, arrival = min(failing, key=lambda each: each[0].failed_at)
            if inner.failed_at >= fault.failed_at:
                break
            if len(arrivals) > 1:
                edges.append(label(arrival.predecessor))
            writers.append(arrival.new[1])
            fault = inner._replace(start=fault.start + inner.start)
        return fault, list(filter(None, dict.fromkeys(writers))), list(dict.fromkeys(edges))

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
        else:
            is_same = counterpart is first
        return (first, second, old.fixed != 0) if is_same else None

    def _is_unknown(self, new: Computation, old: Computation | None) -> bool:
        """Whether it may be a rewriting that the validator has no rule for."""
        name = new.form.opcode.name
        if name in self._pairing.old_opcodes:
            return False
        return old is None or all(f.opcode.name != name for f in self._matcher.forms(old.form))

    def _may_be_commuted(self, old: Computation) -> bool:
        """Whether the description says that it commutes, but no rule says how."""
        first, *others = self._matcher.forms(old.form)
        return first.opcode.is_commutable and not others and len(old.reads) > 1

    def _unlike(self, old: Computation, new: Computation) -> NotProved:
        original = note("before, it was", old.instr)
        if self._is_unknown(new, old):
            message = f"no rule relates {new.instr.opcode.name} to {old.instr.opcode.name}"
            return undecided(note(message, new.instr), original)
        if any(True for _ in self._matcher.matchings(old, new, False)):
            message = "no rule tells whether this instruction sets the flags that are read alike"
            return undecided(note(message, new.instr), original)
        difference = self._matcher.obstacle(old, new) or "has another opcode or other operands"
        return refuted(note(f"this instruction {difference}", new.instr), original)

    def _wrong_value(
        self,
        old_instr: Instruction | None,
        new_instr: Instruction | None,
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
            return refuted(*notes, note(f"found: {name}, which is early-clobber and overlaps it"))
        if new.is_undef:
            return refuted(*notes, note("found: nothing, since the operand is marked undef"))
        notes.append(wording.value("found", found, found_offset, size))
        notes += [
            note("put there by", writer) for writer in dict.fromkeys([*writers[:1], *writers[-1:]])
        ]
        if isinstance(found, Result) and found.operand is not None:
            origin = wanted.computation if isinstance(wanted, Result) else None
            if self._is_unknown(found.computation, origin):
                name = found.computation.instr.opcode.name
                notes[0] = note(
                    f"no rule tells whether {name} gives the value wanted", new_instr, index
                )
                return NotProved(Outcome.UNDECIDED, notes)
        return refuted(*notes)


def _writer_at(read: Read, offset: int) -> Instruction | None:
    for bits, writer in read.contents:
        offset -= sum(size for _, _, size in bits)
        if offset < 0:
            return writer
    return None
