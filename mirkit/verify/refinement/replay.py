"""Runs both functions in the interpreter, and reports an input on which AFTER goes wrong."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from typing import TYPE_CHECKING

from mirkit.errors import MirkitError
from mirkit.execute.comparison import Side, difference
from mirkit.execute.inputs import Inputs, as_argument
from mirkit.execute.runner import Runner
from mirkit.ir import MachineFunction
from mirkit.meaning.convention import Convention
from mirkit.meaning.terms import Op
from mirkit.verify.refinement.liberties import Exactness, has_hidden_promises
from mirkit.verify.refinement.suspects import Suspects, Values
from mirkit.verify.refinement.valuation import Valuation
from mirkit.verify.validator.verdict import Note, note

if TYPE_CHECKING:
    from mirkit.verify.refinement.proof import Proof

_FIRST, _MORE = range(1), range(1, 25)
_MOST_STEPS = 20_000
_DISPLACEMENT = 0x5550


class Replay:
    def __init__(self, before: MachineFunction, after: MachineFunction) -> None:
        self._functions = before, after

    def first_inputs(self) -> tuple[Note, ...]:
        return self._generated(_FIRST)

    def more_inputs(self) -> tuple[Note, ...]:
        return self._generated(_MORE)

    def _generated(self, seeds: Iterable[int]) -> tuple[Note, ...]:
        return next(filter(None, (self._run(Inputs(seed=each), False) for each in seeds)), ())

    def case(self, proof: Proof, case: Valuation) -> tuple[Note, ...]:
        """The prover's own. Since it doubts AFTER too, a fault there counts."""
        before = self._functions[0]
        memory = {
            case(term.args[1]): bytes([value])
            for term, value in list(case.values.items())
            if term.op is Op.OPAQUE and term.detail == "memory" and case(term.args[0]) == 0
        }
        inputs = Inputs(memory=_joined(memory), seed=0)
        if proof.signature is None:
            regs = [reg for reg, _ in before.blocks[0].live_ins]
            values = proof.walks[0].on_entry(regs)
            return self._run(inputs._replace(registers={k: case(v) for k, v in values}), True)
        pairs = zip(proof.arguments, proof.signature.parameters, strict=True)
        arguments = [as_argument(case(term), each.type) for term, each in pairs]
        return self._run(inputs._replace(arguments=arguments), True)

    def _run(self, inputs: Inputs, counts_faults: bool) -> tuple[Note, ...]:
        before, after = self._functions
        try:
            if has_hidden_promises(before):
                return ()
            old = Side(Runner(before, inputs, (), _MOST_STEPS), Exactness())
            if old.fault is not None:
                return ()
            inputs = old.runner.inputs
            new = Side(Runner(after, inputs, (), 10 * _MOST_STEPS))
            found = None if new.fault else difference(old, new)
        except MirkitError:
            return ()
        if new.fault is not None:
            counts_faults &= not self._has_other_inputs()
            cause = new.fault.message.partition(": ")[2]
            notes = [note(f"AFTER fails where BEFORE does not: {cause}", new.fault.instr)]
            return (
                (*notes, *self._how_to_see(inputs))
                if counts_faults and "no meaning" not in cause
                else ()
            )
        if found is None or self._depends_on_layout(old, inputs):
            return ()
        results = f"{found.what} is {found.values[0]} before, and {found.values[1]} after"
        suspects = Suspects(values := Values())
        Side(Runner(before, inputs, (), _MOST_STEPS), values)
        Side(Runner(after, inputs, (), 10 * _MOST_STEPS), suspects)
        last = found.culprits[1]
        first = suspects.behind(last) if last else None
        blame = [note("this is the first to give a value that BEFORE never has", first)] * bool(
            first
        )
        return note(results, last), *blame, *self._how_to_see(inputs)

    def _depends_on_layout(self, old: Side, inputs: Inputs) -> bool:
        runner = Runner(self._functions[0], inputs, (), _MOST_STEPS)
        runner.machine.displace(_DISPLACEMENT)
        again = Side(runner)
        return again.fault is not None or difference(old, again) is not None

    def _has_other_inputs(self) -> bool:
        """A kernel's prologue reads what the hardware gives it, and the interpreter does not."""
        convention = self._functions[0].target.hooks(Convention)
        stages = {*map(convention.is_frame_lowered, self._functions)}
        return len(stages) > 1 and not convention.has_caller(self._functions[1])

    def _how_to_see(self, inputs: Inputs) -> list[Note]:
        before, after = self._functions
        target, files = before.target, [before.module.filename, after.module.filename]
        title = "to see it:"
        # A snapshot of a compile has a name in angle brackets, and no file.
        if files[0] == files[1] or any(name.startswith("<") for name in files):
            files = ["BEFORE.mir", "AFTER.mir"]
            title = "to see it, save the code before and after the pass, and then:"
        words = ["mirkit", "run", *files, f"--function={before.name}", f"-mtriple={target.triple}"]
        words += [f"-mcpu={target.requested_cpu}"] * bool(target.requested_cpu)
        words += [f"-mattr={target.requested_features}"] * bool(target.requested_features)
        return [Note(title, f"{shlex.join(words)} {inputs.options()}")]


def _joined(pieces: dict[int, bytes]) -> dict[int, bytes]:
    found: dict[int, bytes] = {}
    start = end = -1
    for address in sorted(pieces):
        start, end = start if address == end else address, address + 1
        found[start] = found.get(start, b"") + pieces[address]
    return found
