"""What a GlobalISel pass does with an instruction that it cannot handle: `-global-isel-abort`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Final

from mirkit.errors import MirkitError
from mirkit.ir import Instruction, Property
from mirkit.pipeline import Pass
from mirkit.syntax import print_instruction

FAILURE_OPTIONS: Final = {
    "global-isel-abort": "1 stops at what the pass cannot handle; 0 and 2 mark it failedISel",
    "pass-remarks-missed": "Report what it cannot handle, if this matches 'gisel-' and the stage",
}


class Aborted(MirkitError):
    """`mirkit llc` ends it with llc's own line, which LLVM's tests look for."""

    def render_as_llc(self) -> str:
        return f"{super().render_as_llc()}\nLLVM ERROR: {self.message}"


class FailurePolicy:
    """`category` is what `-pass-remarks-missed` must match, such as `gisel-select`."""

    def __init__(self, step: Pass, category: str) -> None:
        self._step = step
        mode = step.context.option("global-isel-abort", "1")
        if mode not in ("0", "1", "2"):
            raise MirkitError(f"the option '-global-isel-abort' takes 0, 1, 2; not '{mode}'")
        self.aborts = mode == "1"
        pattern = step.context.option("pass-remarks-missed", "")
        try:
            self._remarks = bool(pattern and re.search(pattern, category))
        except re.error as error:
            message = f"the option '-pass-remarks-missed' takes a regular expression: {error}"
            raise MirkitError(message) from None

    def fail(self, instr: Instruction, cause: str, notes: Sequence[str] = ()) -> None:
        function = instr.function
        message = describe_failure(instr, cause)
        if self.aborts:
            raise Aborted(message, instr.position())
        function.properties.add(Property.FAILED_ISEL)
        self._step.decide(function, "failed", "\n".join([message, *notes]), at=instr)
        if self._remarks:
            print(f"remark: <unknown>:0:0: {message}", file=self._step.context.stderr)


def describe_failure(instr: Instruction, cause: str) -> str:
    text = print_instruction(instr, verbose=True)
    return f"{cause}: {text} (in function: {instr.function.name})"
