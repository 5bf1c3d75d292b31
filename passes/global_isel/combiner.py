"""A file of rules as a pass: `--plugin identities.rules` offers the pass `identities`."""

from __future__ import annotations

import os
from typing import ClassVar

from mirkit.ir import Instruction, MachineFunction, Property
from mirkit.pipeline import Context, Pass
from mirkit.rewrite import RuleContext, RuleDriver, RuleSet
from mirkit.rewrite.rule import Rule
from mirkit.target import Target


class Combiner(Pass):
    """Rewrite generic instructions by a subclass's `rules`, until none applies."""

    rules: ClassVar[RuleSet]
    requires = (Property.IS_SSA,)
    keeps_computations = False

    def __init__(self, context: Context | None = None, parameter: str = "") -> None:
        super().__init__(context, parameter)
        self._checked: set[Target] = set()

    def run(self, function: MachineFunction) -> None:
        context = RuleContext(function, self.context)
        if function.target not in self._checked:
            self.rules.check(context)
            self._checked.add(function.target)
        if Property.FAILED_ISEL not in function.properties:
            _TracedDriver(context, self.rules, self).run()


class _TracedDriver(RuleDriver):
    def __init__(self, context: RuleContext, rules: RuleSet, step: Pass) -> None:
        super().__init__(context, rules)
        self._step = step

    def rewrite(self, instr: Instruction) -> Rule | None:
        before = str(instr) if self._step.is_traced else ""
        rule = super().rewrite(instr)
        if rule is not None and before:
            reason = f"{before}: by '{rule.name}' ({rule.header.place})"
            self._step.decide(self.context.function, "combined", reason)
        for feature in self.context.assumed if rule else ():
            lack = f"a rule assumes '{feature}', which the processor lacks"
            where = f"(in function: {self.context.function.name})"
            print(f"warning: {lack} {where}", file=self._step.context.stderr)
        return rule


def combiner(path: str) -> type[Combiner]:
    """The pass that is named like the file."""
    file = os.path.basename(path)
    about = f"Rewrite generic instructions by the rules of {file}."
    members = {"name": os.path.splitext(file)[0], "rules": RuleSet("", [path]), "__doc__": about}
    return type("Combiner", (Combiner,), {**members, "__module__": __name__})
