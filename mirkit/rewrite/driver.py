"""Applies rules to a function until none applies: LLVM's `Combiner`.

A work list starts with the instructions in reverse post-order. An instruction that is dead is
erased, and any other is offered to the rules. The list listens to the function, so whatever a rule
makes or changes is looked at next, and so is a value that has lost a user. A deep pattern may
come to match because of a change further away, so the whole is repeated until nothing changes.

Rules may undo each other. What a rule makes is one generation younger than its root, and there is
a limit to the generations.
"""

from __future__ import annotations

from typing import Final

from mirkit.analysis.order import reverse_postorder
from mirkit.errors import MirkitError
from mirkit.ir import Instruction, MachineFunction, effects
from mirkit.rewrite.context import RuleContext, is_generic
from mirkit.rewrite.rule import Rule
from mirkit.rewrite.rule_set import RuleSet
from mirkit.rewrite.work_list import WorkList

# A longer function gets one for each instruction: a rule may push something down a whole chain.
_GENERATIONS: Final = 1000


class RuleDriver:
    """Rewrites the generic instructions of a function in SSA form.

    PHIs are not offered to the rules. Nor are unreachable blocks, where a value may need itself.
    """

    def __init__(self, context: RuleContext, rules: RuleSet) -> None:
        self.context = context
        self.rules = rules
        self._generations: dict[Instruction, int] = {}
        self._limit = max(_GENERATIONS, sum(1 for _ in context.function.instructions()))

    def run(self) -> None:
        if self._sweep():
            _clear_liveness_flags(self.context.function)
            while self._sweep():
                pass

    def rewrite(self, instr: Instruction) -> Rule | None:
        """Offer an instruction to the rules; the one that took it. Override this to choose."""
        self.context.root = instr
        outcome = self.rules.apply(self.context)
        return outcome if isinstance(outcome, Rule) else None

    def _sweep(self) -> bool:
        """Whether anything changed."""
        function, has_changed = self.context.function, False
        blocks = dict.fromkeys(reverse_postorder(function))
        work = WorkList(instr for block in blocks for instr in block)
        with function.listening(work):
            while (instr := work.pop()) is not None:
                if instr.block not in blocks or not is_generic(instr):
                    continue
                if effects.is_dead(instr):
                    self.context.rewriter.erase(instr)
                    has_changed = True
                elif not instr.opcode.is_phi and (rule := self.rewrite(instr)) is not None:
                    self._retire(instr, rule)
                    self._count_generation(instr, rule, work.made)
                    has_changed = True
        return has_changed

    def _retire(self, root: Instruction, rule: Rule) -> None:
        if root.is_placed:  # A rule's Python function need not erase it.
            self.context.rewriter.erase(root)
        registers = self.context.registers
        for result in root.defs():
            if registers[result.reg].uses and not registers[result.reg].defs:
                name = registers.name(result.reg)
                raise self._fault(rule, f"'{rule.name}' leaves {name} without a definition")

    def _fault(self, rule: Rule, cause: str) -> MirkitError:
        return rule.header.error(f"{cause} (in function: {self.context.function.name})")

    def _count_generation(self, root: Instruction, rule: Rule, made: list[Instruction]) -> None:
        generation = self._generations.pop(root, 0) + 1
        if generation > self._limit:
            cause = f"'{rule.name}' still applies after {self._limit:,} rewrites of one instruction"
            raise self._fault(rule, f"the rules do not come to an end: {cause}")
        self._generations.update(dict.fromkeys(made, generation))


def _clear_liveness_flags(function: MachineFunction) -> None:
    """A value may now be read later than it was. Doing this once keeps each rewrite cheap."""
    for instr in function.instructions():
        for operand in instr.reg_operands:
            if function.registers[operand.reg].type is not None:
                operand.is_kill = operand.is_dead = False
