"""Move a computation down to the only branch that needs it: a small `machine-sink`."""

from functools import reduce

from mirkit import Block, Instruction, MachineFunction, Pass, Property
from mirkit.analysis import Dominators, Loops, PostDominators
from mirkit.ir import InsertPoint, Rewriter, effects


class Sinking(Pass):
    """Sink each instruction to the lowest block that dominates its uses, if that runs less."""

    name = "sinking"
    requires = (Property.IS_SSA,)
    preserves = (Dominators, PostDominators, Loops)

    def run(self, function: MachineFunction) -> None:
        rewriter = Rewriter(function)
        for block in function.analysis(Dominators).preorder:
            # From the bottom up, so that an instruction's inputs can follow it.
            for instr in reversed(block):
                if effects.is_pure(instr) and (home := better_block(instr)):
                    self.decide(function, "sunk", f"only {home} needs it", at=instr)
                    rewriter.move(instr, InsertPoint.at_start(home))


def better_block(instr: Instruction) -> Block | None:
    function, tree = instr.function, instr.function.analysis(Dominators)
    users = [use.instr for result in instr.defs() for use in function.registers.uses(result.reg)]
    if not users or any(user.opcode.is_phi or not tree.is_reachable(user.block) for user in users):
        return None
    home = reduce(tree.common_dominator, (user.block for user in users))
    loops = function.analysis(Loops)
    is_sure_to_run = function.analysis(PostDominators).dominates(home, instr.block)
    return None if is_sure_to_run or loops.loop_of(home) is not loops.loop_of(instr.block) else home
