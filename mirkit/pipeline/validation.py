"""The observer behind `--validate`."""

from __future__ import annotations

from mirkit.errors import MirkitError
from mirkit.ir import MachineFunction, Property
from mirkit.ir.clone import clone
from mirkit.pipeline.manager import Observer
from mirkit.pipeline.passes import Context, Pass
from mirkit.tally import PROVED, REFUTED, UNDECIDED, Tally
from mirkit.verify.validator import DEFAULT_BUDGET, Outcome, Verdict, validate_function


class Refuted(MirkitError):
    """A pass changed what a function means, as `verdict` tells. A `summary` is printed last."""

    def __init__(self, passes: str, verdict: Verdict) -> None:
        super().__init__(f"'{passes}' changed the meaning of '{verdict.function}'")
        self.verdict = verdict
        self.summary = ""

    def __str__(self) -> str:
        return f"{super().__str__()}\n{self.verdict}\n{self.summary}".rstrip()


class Validation(Observer):
    """Proves each pass. It raises `Refuted`, and warns of what it cannot decide.

    Given a `tally`, it leaves its warnings there.

    An allocator's splitting and spilling are proved after it, and its assignment after the pass
    that puts it into the code; so a fault there is laid at the door of both.
    """

    def __init__(self, context: Context, tally: Tally | None = None) -> None:
        self.tally = tally or Tally()
        self._warnings = None if tally else context.stderr
        self._function: MachineFunction | None = None
        self._inputs: list[MachineFunction] = []
        self._previous = ""
        self._budget = context.option("budget", DEFAULT_BUDGET)

    def before(self, step: Pass, function: MachineFunction) -> None:
        if function is not self._function:
            self._function, self._inputs = function, []
        if not step.changes_nothing:
            self._inputs.append(clone(function))

    def after(self, step: Pass, function: MachineFunction) -> None:
        if step.changes_nothing or not self._inputs:
            return
        is_pair = step.name == "virtregrewriter" and self._previous
        passes = f"{self._previous},{step.name}" if is_pair else step.name
        self._previous = step.name
        *earlier, latest = self._inputs
        verdict = validate_function(latest, function, self._budget)
        # Live intervals can know that a lane or a slot holds nothing of use, where only the
        # input of an earlier pass shows it.
        if verdict or any(validate_function(each, function, 0) for each in reversed(earlier)):
            self.tally.count(PROVED, step.name)
        elif verdict.outcome is Outcome.REFUTED:
            refutation = Refuted(passes, verdict)
            self.tally.count(REFUTED, step.name, str(refutation))
            raise refutation
        else:
            self.undecided(passes, verdict)
        if not step.keeps_computations or Property.SELECTED in step.establishes:
            self._inputs = []

    def undecided(self, passes: str, verdict: Verdict) -> None:
        self._count(UNDECIDED, self._previous, f"warning: '{passes}' is not proved\n{verdict}")

    def _count(self, word: str, pass_name: str, report: str) -> None:
        self.tally.count(word, pass_name, report)
        if report and self._warnings:
            print(report, file=self._warnings)
