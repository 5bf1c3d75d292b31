"""The machine verifier: the rules that well-formed Machine IR keeps, under llc's titles."""

from __future__ import annotations

from mirkit.errors import MirkitError
from mirkit.ir import MachineFunction, Module
from mirkit.verify.machine.problems import Problem
from mirkit.verify.machine.verifier import verify

__all__ = ["BadMachineCode", "Problem", "check", "check_input", "verify"]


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


def check_input(module: Module, lenient: bool = False) -> list[str]:
    """Check each function. If `lenient`, a bad one becomes opaque, and gets a returned warning."""
    warnings = []
    for function in module:
        if not lenient:
            check(function)
        elif problems := verify(function):
            title = problems[0].title
            function.opaque_names.append(f"code that the verifier rejects ({title})")
            warnings.append(f"'{function.name}' is kept as it is, but is bad machine code: {title}")
    return warnings
