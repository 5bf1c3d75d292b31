"""A plug-in pass that recognises an interpreter in generic MIR. docs/writing-a-pass.md builds it.

An interpreter is a loop that loads a value, dispatches on it through a tree or a chain of compares
to many cases, and rejoins at the loop's head.
"""

from typing import ClassVar

from mirkit import Block, Instruction, MachineFunction, Pass, Property
from mirkit.analysis import Loop, Loops

# Each gives a part of its one variable input, or that input moved by a constant.
DECODERS = {
    *("COPY", "G_FREEZE", "G_TRUNC", "G_ZEXT", "G_SEXT", "G_ANYEXT", "G_EXTRACT_VECTOR_ELT"),
    *("G_AND", "G_LSHR", "G_ASHR", "G_ADD", "G_SUB", "G_XOR", "G_ICMP"),
}
LOADS = {"G_LOAD", "G_ZEXTLOAD", "G_SEXTLOAD"}


def tested_load(block: Block) -> Instruction | None:
    """The load that, with constants alone, decides the block's branch."""
    instr = block.first_terminator()
    if instr is None or instr.opcode.name not in ("G_BRCOND", "G_BRJT"):
        return None
    registers = block.function.registers
    while True:
        sources = [registers.definition(use.reg) for use in instr.uses()]
        variable = [s for s in sources if s and s.opcode.name not in ("G_CONSTANT", "G_JUMP_TABLE")]
        if len(variable) != 1:
            return None
        instr = variable[0]
        if instr.opcode.name not in DECODERS:
            return instr if instr.opcode.name in LOADS else None


def cases_of(root: Block, tests: dict[Block, Instruction | None]) -> set[Block]:
    """The leaves of the tree of blocks, from `root` down, that branch on the same load."""
    tree, cases = [root], set()
    for block in tree:
        for successor in block.successors:
            if continues_tree(successor, tests) and successor is not root:
                tree.append(successor)
            else:
                cases.add(past_jump(successor))
    return cases


def continues_tree(block: Block, tests: dict[Block, Instruction | None]) -> bool:
    return len(block.predecessors) == 1 and tests.get(block) is tests.get(block.predecessors[0])


def past_jump(block: Block) -> Block:
    """A block that only jumps is no case of its own, unless it chooses a PHI's value."""
    is_empty = all(instr.opcode.name == "G_BR" for instr in block)
    is_bridge = is_empty and len(block.successors) == 1 and not block.successors[0].phis()
    return block.successors[0] if is_bridge else block


def count_cases(loop: Loop) -> int:
    """The most cases that one dispatch has which lead back to the loop's head."""
    blocks = set(loop.blocks())
    tests = {block: tested_load(block) for block in loop.own_blocks}
    roots = [
        block
        for block, load in tests.items()
        if load and load.block in blocks and not continues_tree(block, tests)
    ]
    return max((len(cases_of(root, tests) & blocks) for root in roots), default=0)


class MatchCommonKernelPatterns(Pass):
    """Name the kernels that are interpreters."""

    name = "match-common-kernel-patterns"
    options: ClassVar = {"interpreter-cases": "The fewest cases that make an interpreter (18)."}
    requires = (Property.IS_SSA,)
    changes_nothing = True

    def run(self, function: MachineFunction) -> None:
        fewest = self.context.option("interpreter-cases", 18)
        for loop in function.analysis(Loops).loops:
            cases = count_cases(loop)
            self.decide(function, "counted", f"{cases} cases in the loop at {loop.header}")
            if cases >= fewest:
                print(f"Kernel with forced retry: {function.name}", file=self.context.stderr)
                return
