"""The tests that say whether a candidate still shows the bug."""

from __future__ import annotations

from collections.abc import Callable

from mirkit.errors import MirkitError
from mirkit.external.program import run_program
from mirkit.ir import MachineFunction, Module
from mirkit.verify.machine import verify
from mirkit.verify.validator import DEFAULT_BUDGET, Outcome, validate_function


class Oracle:
    """Runs a program on the candidate at `path`. After a refusal, `objection` says why."""

    def __init__(self, path: str, seconds: float) -> None:
        self.path = path
        self.objection = ""
        self._seconds = seconds

    def is_interesting(self, module: Module) -> bool:
        raise NotImplementedError

    def _output_of(self, words: list[str]) -> str | None:
        """None if the program fails or takes too long."""
        run = run_program(words, self._seconds)
        self.objection = f"it {run.ending}\n{run.errors}".rstrip()
        return run.output if run.status == 0 else None


class CommandSucceeds(Oracle):
    """The shell command gets the candidate's path in place of `{}`, or else at its end."""

    def __init__(self, path: str, seconds: float, command: str) -> None:
        super().__init__(path, seconds)
        self._script = command.replace("{}", '"$1"') if "{}" in command else f'{command} "$1"'

    def is_interesting(self, module: Module) -> bool:
        return self._output_of(["sh", "-c", self._script, "sh", self.path]) is not None


class Miscompiles(Oracle):
    """The validator refutes what the compiler makes of the candidate."""

    def __init__(
        self, path: str, seconds: float, compiler: list[str], read: Callable[[str], Module]
    ) -> None:
        super().__init__(path, seconds)
        self._compiler = compiler
        self._read = read
        self._is_silent: bool | None = None
        self._budgets = [0, DEFAULT_BUDGET]

    def _is_refuted(self, before: MachineFunction, after: MachineFunction) -> bool:
        """If structure shows the fault, it must go on doing so, which is much quicker."""
        for budget in self._budgets:
            if validate_function(before, after, budget).outcome is Outcome.REFUTED:
                self._budgets = [budget]
                return True
        return False

    def is_interesting(self, module: Module) -> bool:
        output = self._output_of([*self._compiler, "-o", "-", self.path])
        if output is None:
            return False
        try:
            results = self._read(output)
            pairs = [(function, results[function.name]) for function in module if function.blocks]
        except MirkitError as error:
            self.objection = f"its output cannot be read: {error.message}"
            return False
        for before, after in pairs:
            if self._is_refuted(before, after):
                # Wrong code that the verifier accepts must not turn into some lesser bug.
                is_silent = not verify(after)
                if self._is_silent in (None, is_silent):
                    self._is_silent = is_silent
                    return True
        self.objection = "the validator finds nothing wrong with its output"
        return False
