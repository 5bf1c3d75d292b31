"""Checks each rule on instances of its own pattern."""

from __future__ import annotations

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from mirkit.errors import MirkitError
from mirkit.hooks.fuzzing import Vocabulary
from mirkit.ir import MachineFunction
from mirkit.ir.clone import clone
from mirkit.pipeline import Context
from mirkit.rewrite.context import RuleContext
from mirkit.rewrite.rule import PatternRule, Rule
from mirkit.rewrite.rule_set import RuleSet
from mirkit.select import Selector
from mirkit.syntax import parse_module
from mirkit.target import Target
from mirkit.testing.rule_instances import Instance, NoInstance
from mirkit.verify.machine import verify
from mirkit.verify.refinement import refine
from mirkit.verify.validator import Outcome, Verdict

_DRAWS_FOR_EACH = 15


class RuleVerdict(NamedTuple):
    """The worst `verdict` of its instances, and that instance; None if it has no instance."""

    rule: Rule
    verdict: Verdict | None = None
    before: MachineFunction | None = None
    after: MachineFunction | None = None


class RuleChecker:
    def __init__(self, target: Target, selects: bool, instances: int, budget: int) -> None:
        self._target = target
        self._selects = selects
        self._instances = instances
        self._budget = budget

    def check(self, rules: RuleSet, users_only: bool, named: str = "") -> Iterator[RuleVerdict]:
        """Those for other processors are left out."""
        context = self._context(self._read("name: f\nbody: |\n  bb.0:\n"))
        rules.check(context, users_only)
        for rule in rules.every(users_only):
            if named in rule.name and rule.is_available(context):
                yield self._check(rule) if isinstance(rule, PatternRule) else RuleVerdict(rule)

    def _check(self, rule: PatternRule) -> RuleVerdict:
        worst, random, seen = RuleVerdict(rule), Random(rule.name), set()
        for _ in range(self._instances * _DRAWS_FOR_EACH):
            pair = self._applied(rule, random)
            if pair is None or str(pair[0]) in seen:
                continue
            seen.add(str(pair[0]))
            verdict = refine(*pair, self._budget)
            if verdict.outcome is Outcome.REFUTED:
                return RuleVerdict(rule, verdict, *pair)
            if worst.verdict is None or worst.verdict:
                worst = RuleVerdict(rule, verdict, *pair)
            if len(seen) == self._instances:
                break
        return worst

    def _applied(
        self, rule: PatternRule, random: Random
    ) -> tuple[MachineFunction, MachineFunction] | None:
        vocabulary = self._target.hooks(Vocabulary)
        banks = (vocabulary.bank, *vocabulary.other_banks) if self._selects else ("_",)
        try:
            instance = Instance(rule.shapes(), self._target, random, banks)
            before = self._read(instance.text())
        except (NoInstance, MirkitError):
            return None
        if verify(before, analyses=False):
            return None
        context = self._context(after := clone(before))
        context.root = list(after.instructions())[instance.root]
        return (before, after) if rule.apply(context) is None and not context.assumed else None

    def _context(self, function: MachineFunction) -> RuleContext:
        return (
            Selector(function, None, Context())
            if self._selects
            else RuleContext(function, Context())
        )

    def _read(self, text: str) -> MachineFunction:
        target = self._target
        cpu, features = target.requested_cpu, target.requested_features
        module = parse_module(text, "<instance>", triple=target.triple, cpu=cpu, features=features)
        return module.functions[0]
