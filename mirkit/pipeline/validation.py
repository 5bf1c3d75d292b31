"""The observer behind `--validate`."""

from __future__ import annotations

from mirkit.errors import MirkitError
from mirkit.ir import MachineFunction, Property
from mirkit.ir.clone import clone
from mirkit.pipeline.manager import Observer
from mirkit.pipeline.passes import Context, Pass
from mirkit.verify.validator import Outcome, Verdict, validate_function


class Refuted(MirkitError):
    """A pass changed what a function means, as `verdict` tells."""

    def __init__(self, passes: str, verdict: Verdict) -> None:
        super().__init__(f"'{passes}' changed the meaning of '{verdict.function}'")
        self.verdict = verdict

    def __str__(self) -> str:
        return f"{super().__str__()}\n{self.verdict}"


class Validation(Observer):
    """Proves each pass that it covers. It raises `Refuted`, and warns of what it cannot decide.

    An allocator's splitting and spilling are proved after it, and its assignment after the pass
    that puts it into the code; so a fault there is laid at the door of both.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        self._function: MachineFunction | None = None
        self._inputs: list[MachineFunction] = []
        self._previous = ""
        self._uncovered: set[str] = set()

    def before(self, step: Pass, function: MachineFunction) -> None:
        if function is not self._function:
            self._function, self._inputs = function, []
        if step.changes_nothing:
            return
        if step.keeps_computations and Property.SELECTED not in step.establishes:
            self._inputs.append(clone(function))
            return
        self._inputs = []
        if step.name not in self._uncovered:
            self._uncovered.add(step.name)
            print(f"note: validation does not cover '{step.name}'", file=self._context.stderr)

    def after(self, step: Pass, function: MachineFunction) -> None:
        if step.changes_nothing or not self._inputs:
            return
        is_pair = step.name == "virtregrewriter" and self._previous
        passes = f"{self._previous},{step.name}" if is_pair else step.name
        self._previous = step.name
        *earlier, latest = self._inputs
        verdict = validate_function(latest, function)
        # Live intervals can know that a lane or a slot holds nothing of use, where only the
        # input of an earlier pass shows it.
        if verdict or any(validate_function(each, function) for each in reversed(earlier)):
            return
        if verdict.outcome is Outcome.REFUTED:
            raise Refuted(passes, verdict)
        if verdict.outcome is Outcome.UNDECIDED:
            self.undecided(passes, verdict)

    def undecided(self, passes: str, verdict: Verdict) -> None:
        print(f"warning: '{passes}' is not proved\n{verdict}", file=self._context.stderr)
