"""Reuse the result of an equal instruction that dominates: a small `machine-cse`."""

from collections.abc import Hashable

from mirkit import Instruction, MachineFunction, Pass, Property
from mirkit.analysis import Dominators
from mirkit.ir import Rewriter, effects


class CommonSubexpressions(Pass):
    """Erase an instruction that computes what an earlier one has."""

    name = "common-subexpressions"
    requires = (Property.IS_SSA,)
    preserves = (Dominators,)

    def run(self, function: MachineFunction) -> None:
        tree, rewriter = function.analysis(Dominators), Rewriter(function)
        known: dict[Hashable, Instruction] = {}
        # In preorder, an instruction that does not dominate this block dominates no later one.
        for block in tree.preorder:
            for instr in block:
                if not effects.is_pure(instr) or len(instr.defs()) != 1:
                    continue
                first = known.get(instr.key())
                if first is None or not tree.dominates(first.block, block):
                    known[instr.key()] = instr
                elif rewriter.replace_register(instr.reg(0), first.reg(0)):
                    self.decide(function, "reused", f"{first} computes the same", at=instr)
                    rewriter.erase(instr)
