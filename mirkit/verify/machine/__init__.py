"""The machine verifier: the rules that well-formed Machine IR keeps, under llc's titles."""

from __future__ import annotations

from mirkit.errors import MirkitError
from mirkit.ir import MachineFunction
from mirkit.verify.machine.problems import Problem
from mirkit.verify.machine.verifier import verify

__all__ = ["BadMachineCode", "Problem", "check", "verify"]


class BadMachineCode(MirkitError):
    """A function has `problems`. Its text is the report that llc would print."""

    def __init__(self, problems: list[Problem], banner: str = "") -> None:
        from mirkit.verify.machine.report import format_report

        super().__init__(f"Bad machine code: {problems[0].title}", problems[0].position)
        self.problems = problems
        self._report = format_report(problems, banner)

    def __str__(self) -> str:
        return self._report


def check(function: MachineFunction, banner: str = "") -> None:
    """Raise `BadMachineCode` unless the function is well formed. `banner` heads the report."""
    if problems := verify(function):
        raise BadMachineCode(problems, banner)
