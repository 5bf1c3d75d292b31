"""How a block ends: reading its branches, rewriting them, and putting a block on an edge."""

from __future__ import annotations

from typing import ClassVar, NamedTuple

from mirkit.errors import Unsupported
from mirkit.hooks.patterns import Pattern, fill, match
from mirkit.ir import Block, BlockOperand, Instruction, Operand, phis
from mirkit.target import Hooks, Target


class Condition(NamedTuple):
    """A conditional branch without its destination. Only the target looks inside."""

    opcode: str
    operands: tuple[Operand, ...] = ()


class Exit(NamedTuple):
    """Go to `taken` if `condition` holds or there is none, and else to `otherwise`.

    None in place of a block stands for falling through to the next one.
    """

    taken: Block | None = None
    otherwise: Block | None = None
    condition: Condition | None = None


def terminators(block: Block) -> list[Instruction]:
    """The instructions from the first terminator on, without the debug ones."""
    found = []
    instr = block.first_terminator()
    while instr is not None:
        if not instr.opcode.is_debug:
            found.append(instr)
        instr = instr.next
    return found


def destination(branch: Instruction) -> Block | None:
    return next((op.block for op in branch.operands if isinstance(op, BlockOperand)), None)


class Branches(Hooks):
    """By default a block ends in a conditional branch, a jump, both or neither.

    The description, or else the target, names the `jump` and says which branches have a
    `condition`. Without a jump no block is understood.
    """

    module: ClassVar[str] = "branches"
    jump: str = ""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._jump: Pattern = [self.jump, "block"] if self.jump else target.choice("jump") or [""]
        self.jump = self._jump[0]
        self._jumps = target.description.records("jumps")
        self._block_places = target.description.records("conditional_branches")

    # What a target says

    def is_jump(self, instr: Instruction) -> bool:
        if any(info.is_predicate for info in instr.opcode.operands):
            return match(instr, self._jump) is not None
        return instr.opcode.name == self.jump or self._jumps[instr.opcode.name] is not None

    def condition(self, instr: Instruction) -> Condition | None:
        """None unless it is a conditional branch that the target can rewrite."""
        if self._block_places[instr.opcode.name] is None:
            return None
        others = (each for each in instr.explicit_operands() if not isinstance(each, BlockOperand))
        return Condition(instr.opcode.name, tuple(others))

    def reverse(self, condition: Condition) -> Condition | None:
        """The opposite condition, if the target has one."""
        opposite = self.target.description.records("opposite_branches")[condition.opcode]
        return condition._replace(opcode=opposite) if opposite else None

    def branches(self, block: Block) -> list[Instruction]:
        """The terminators that decide where control goes."""
        return terminators(block)

    def build_conditional(
        self, block: Block, condition: Condition, taken: Block, otherwise: Block | None
    ) -> list[Instruction]:
        operands = [operand.copy() for operand in condition.operands]
        place = self._block_places[condition.opcode]
        operands.insert(len(operands) if place is None else place, BlockOperand(taken))
        return [block.function.build(condition.opcode, *operands)]

    def analyze(self, block: Block) -> Exit | None:
        """None for an end that is not understood, such as a return or an indirect branch."""
        if not self.jump:
            return None
        branches = self.branches(block)
        if not branches:
            return Exit()
        destinations = [destination(branch) for branch in branches]
        if None in destinations or any(branch.is_bundled for branch in branches):
            return None
        return self.decode(branches, destinations)

    def decode(self, branches: list[Instruction], destinations: list[Block | None]) -> Exit | None:
        """The meaning of one or more direct branches."""
        first, *rest = branches
        if self.is_jump(first):
            return None if rest else Exit(destinations[0])
        condition = self.condition(first)
        if condition is None or len(rest) > 1 or not all(map(self.is_jump, rest)):
            return None
        return Exit(destinations[0], destinations[1] if rest else None, condition)

    # Changes. Only `split_edge` touches the lists of successors.

    def remove(self, block: Block) -> list[Instruction]:
        """Erase the branches of a block that `analyze` understands, and return them."""
        branches = self.branches(block)
        for branch in branches:
            branch.erase()
        return branches

    def insert(self, block: Block, exit: Exit, at: Instruction | None = None) -> list[Instruction]:
        """Append the branches for `exit` and return them. `at` lends its debug location."""
        if not self.jump:
            raise Unsupported(f"mirkit cannot write branches for {block.function.target.triple}")
        branches = []
        last = exit.taken
        if exit.condition is not None and exit.taken is not None:
            branches = self.build_conditional(block, exit.condition, exit.taken, exit.otherwise)
            last = exit.otherwise
        if last is not None:
            operands = fill(self.target, self._jump, block=BlockOperand(last))
            branches.append(block.function.build(self.jump, *operands))
        for branch in branches:
            if at is not None:
                branch.debug_location, branch.line = at.debug_location, at.line
            block.append(branch)
        return branches

    def fit_to_layout(self, block: Block, fell_to: Block | None) -> None:
        """Mend the branches after the next block has changed. It used to be `fell_to`."""
        old = self.analyze(block)
        if old is None or not block.successors:
            return
        new = self._for_layout(block, old, fell_to)
        if new != old:
            removed = self.remove(block)
            self.insert(block, new, removed[0] if removed else None)

    def _for_layout(self, block: Block, exit: Exit, fell_to: Block | None) -> Exit:
        if exit.condition is None:
            falls = fell_to in block.successors and fell_to and not fell_to.is_landing_pad
            goal = exit.taken or (fell_to if falls else None)
            return Exit(None if goal is block.next else goal)
        taken, otherwise = exit.taken, exit.otherwise or fell_to
        if exit.otherwise is None and taken is otherwise:
            return Exit(None if taken is block.next else taken)
        if taken is block.next and (opposite := self.reverse(exit.condition)) is not None:
            return Exit(otherwise, None, opposite)
        return Exit(taken, None if otherwise is block.next else otherwise, exit.condition)

    def can_split_edge(self, source: Block, sink: Block) -> bool:
        if sink.is_landing_pad or sink.is_inline_asm_target:
            return False
        exit = self.analyze(source)
        return exit is not None and (exit.taken is None or exit.taken is not exit.otherwise)

    def split_edge(self, source: Block, sink: Block) -> Block:
        """Put a new block on an edge that `can_split_edge` allows, right after `source`.

        Branches, PHIs and live-in registers are mended.
        """
        fell_to = source.next
        middle = source.function.create_block(after=source)
        if "call-frame-size" in sink.attributes:
            middle.attributes["call-frame-size"] = sink.attributes["call-frame-size"]
        for instr in terminators(source):
            instr.replace_block(sink, middle)
        source.replace_successor(sink, middle)
        self.fit_to_layout(source, middle if fell_to is sink else fell_to)
        middle.add_successor(sink)
        if middle.next is not sink:
            branches = self.branches(source)
            share_location = len({branch.debug_location for branch in branches}) == 1
            self.insert(middle, Exit(sink), branches[0] if share_location else None)
        for phi in sink.phis():
            phis.redirect(phi, source, middle)
        middle.live_ins = list(sink.live_ins)
        return middle


def opposites(*pairs: tuple[str, str]) -> dict[str, str]:
    """A table that maps each name of a pair to the other."""
    return {**dict(pairs), **{second: first for first, second in pairs}}
