"""Runs passes over functions, and keeps their properties and analyses honest."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from mirkit.errors import MirkitError, Position, Unsupported
from mirkit.ir import MachineFunction, Property
from mirkit.pipeline.passes import Pass
from mirkit.pipeline.plugin_failures import blaming_plugin

# What a missing property means to a user, and the remedy.
_LACKS = {
    Property.IS_SSA: "is not in SSA form: run it before 'phi-node-elimination'",
    Property.NO_PHIS: "has PHIs: run 'phi-node-elimination' first",
    Property.NO_VREGS: "has virtual registers: run 'regalloc' first",
    Property.TRACKS_LIVENESS: "does not track liveness: set 'tracksRegLiveness: true'",
    Property.LEGALIZED: "is not marked 'legalized: true': run 'legalizer' first",
    Property.REG_BANK_SELECTED: "is not 'regBankSelected: true': run 'regbankselect' first",
    Property.SELECTED: "is not marked 'selected: true': run 'instruction-select' first",
    Property.TIED_OPS_REWRITTEN: "has tied operands to rewrite: run 'twoaddressinstruction' first",
}


class Observer:
    """Is told of each pass on each function, to print, time, verify or validate."""

    def before(self, step: Pass, function: MachineFunction) -> None:
        """Called in the observers' order."""

    def after(self, step: Pass, function: MachineFunction) -> None:
        """Called in the reverse of the observers' order."""


class CompositePass(Pass):
    """A pass that is made of others. Observers see those, each under its own name."""

    def steps(self, function: MachineFunction) -> Iterable[Pass]:
        """Each has run before the next is asked for."""
        raise NotImplementedError

    def run(self, function: MachineFunction) -> None:
        PassManager(self.steps(function)).run([function])


class PassManager:
    def __init__(self, passes: Iterable[Pass], observers: Sequence[Observer] = ()) -> None:
        self.passes = passes
        self.observers = observers

    def run(self, functions: Iterable[MachineFunction]) -> None:
        for function in functions:
            for step in self.passes if function.blocks else ():
                self._run_pass(step, function)
            function.invalidate()

    def _run_pass(self, step: Pass, function: MachineFunction) -> None:
        _check_input(step, function)
        # A subclass that has its own `run` is a plain pass again.
        if isinstance(step, CompositePass) and type(step).run is CompositePass.run:
            for part in step.steps(function):
                self._run_pass(part, function)
            return
        for observer in self.observers:
            observer.before(step, function)
        with blaming_plugin(type(step), f"in '{step.name}' on '{function.name}'"):
            step.run(function)
        function.properties.difference_update(step.clears)
        function.properties.update(step.establishes)
        if step.is_partial:
            function.properties.discard(Property.NO_VREGS)
        if not step.changes_nothing:
            function.invalidate(keep=step.preserves)
        for observer in reversed(self.observers):
            observer.after(step, function)


def _check_input(step: Pass, function: MachineFunction) -> None:
    def place() -> Position | None:
        return function.source.locate(function.line) if function.source and function.line else None

    refusal = f"'{step.name}' cannot run on '{function.name}', which"
    if function.opaque_names:
        names = ", ".join(function.opaque_names[:5])
        raise Unsupported(f"{refusal} uses names that mirkit does not know: {names}", place())
    if step.targets and function.target.name not in step.targets:
        raise MirkitError(f"{refusal} is not for {' or '.join(step.targets)}", place())
    for needed in step.requires:
        if needed not in function.properties:
            lack = _LACKS.get(needed, f"lacks the property {needed.value}")
            raise MirkitError(f"{refusal} {lack}", place())
    for block in () if step.takes_generic else function.blocks:
        for instr in block.listed():
            if instr.opcode.is_generic:
                message = f"{refusal} has generic instructions: run 'instruction-select' first"
                raise MirkitError(message, instr.position())
