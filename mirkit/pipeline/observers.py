"""The observers behind `-verify-machineinstrs`, `-print-after-all` and `-time-passes`."""

from __future__ import annotations

import time
from collections.abc import Container
from typing import Final, TextIO

from mirkit.ir import MachineFunction, Property
from mirkit.pipeline.manager import Observer
from mirkit.pipeline.passes import Decision, Pass
from mirkit.syntax import print_function
from mirkit.verify.machine import check


class Verification(Observer):
    def after(self, step: Pass, function: MachineFunction) -> None:
        if Property.FAILS_VERIFICATION not in function.properties:
            check(function, f"After {step.name}")


class _Everything:
    def __contains__(self, _: object) -> bool:
        return True


EVERY_PASS: Final[Container[str]] = _Everything()


class Printing(Observer):
    """Prints the function as MIR before and after the passes of these names."""

    def __init__(self, stream: TextIO, before: Container[str], after: Container[str]) -> None:
        self._stream = stream
        self._before = before
        self._after = after

    def before(self, step: Pass, function: MachineFunction) -> None:
        if step.name in self._before:
            self._stream.write(f"# *** IR Dump Before {step.name} ***:\n{print_function(function)}")

    def after(self, step: Pass, function: MachineFunction) -> None:
        if step.name in self._after:
            self._stream.write(f"# *** IR Dump After {step.name} ***:\n{print_function(function)}")


class Timing(Observer):
    """Sums each pass's processor time, which includes the analyses that it asks for."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._start = 0.0

    def before(self, step: Pass, function: MachineFunction) -> None:
        self._start = time.process_time()

    def after(self, step: Pass, function: MachineFunction) -> None:
        spent = time.process_time() - self._start
        self.seconds[step.name] = self.seconds.get(step.name, 0.0) + spent

    def report(self) -> str:
        total = sum(self.seconds.values())
        rows = [*sorted(self.seconds.items(), key=lambda row: -row[1]), ("Total", total)]
        lines = [f"{spent:9.4f} s {spent / (total or 1):7.1%}  {name}" for name, spent in rows]
        return "\n".join(["Pass execution timing report", *lines])


def format_decision(decision: Decision) -> str:
    """A line of the `-debug` trace, with the instruction below it."""
    text = f"{decision.pass_name}: {decision.function.name}: {decision.kind}: {decision.reason}"
    instr = decision.instr
    return f"{text}\n    {instr}" if instr is not None and instr.is_placed else text
