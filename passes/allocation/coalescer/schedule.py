"""The order in which copies are tried, which matters because one join may rule out another.

Inner loops come first, and among blocks of one depth the well connected ones. Within a depth, the
copies between registers that span blocks go before the local ones, which are easy to allocate.
"""

from itertools import groupby

from mirkit.analysis import Loops
from mirkit.ir import Block, Instruction, is_virtual
from mirkit.pipeline import Context

from .editor import Editor
from .joiner import Joiner
from .pair import is_move, move_of


class Schedule:
    def __init__(self, editor: Editor, joiner: Joiner, context: Context) -> None:
        self._editor = editor
        self._joiner = joiner
        self._postpones_local = context.option("join-globalcopies", True)
        self._postpones_leaves = context.option("terminal-rule", True)
        self._failed: list[Instruction] = []

    def run(self) -> None:
        function = self._editor.function
        depth = function.analysis(Loops).depth

        def rank(block: Block) -> tuple[int, int, int]:
            return -depth(block), -len(block.predecessors) - len(block.successors), block.number

        local: list[Instruction] = []
        for _, blocks in groupby(sorted(function.blocks, key=rank), key=depth):
            self._try(local)
            local = []
            for block in blocks:
                spanning: list[Instruction] = []
                for copy in self._copies_of(block):
                    (local if self._postpones_local and self._is_local(copy) else spanning).append(
                        copy
                    )
                self._try(spanning)
        self._editor.tidy_overlong()
        self._try(local)
        is_progressing = True
        while is_progressing:
            again, self._failed = self._failed, []
            is_progressing = self._try(again)
        self._editor.tidy_overlong()

    def _try(self, copies: list[Instruction]) -> bool:
        """True if any went."""
        is_progressing = False
        for copy in copies:
            if copy.is_placed and is_move(copy):
                outcome = self._joiner.join(copy)
                is_progressing |= outcome.is_progress
                if outcome.may_change:
                    self._failed.append(copy)
        return is_progressing

    def _is_local(self, copy: Instruction) -> bool:
        result, source = copy.reg_operands[:2]
        if not copy.opcode.is_copy or source.is_undef:
            return False
        if not (is_virtual(result.reg) and is_virtual(source.reg)):
            return False
        intervals = self._editor.intervals
        return any(intervals.local_block(intervals[each.reg]) for each in (source, result))

    def _copies_of(self, block: Block) -> list[Instruction]:
        copies = [instr for instr in block if is_move(instr) and not instr.is_inside_bundle]
        if not self._postpones_leaves or len(copies) < 2:
            return copies
        rule = _LeafRule(self._editor, copies)
        return sorted(copies, key=rule.postpones)


class _LeafRule:
    """A register that just one copy names is a leaf: joining it helps no other copy.

    So its copy waits if the join would block another register that the block copies to or from the
    same source, and that is no leaf.
    """

    def __init__(self, editor: Editor, copies: list[Instruction]) -> None:
        self._editor = editor
        self._leaves: dict[int, bool] = {}
        self._partners: dict[int, dict[int, None]] = {}
        for move in map(move_of, copies):
            for reg, other in (move.source, move.result), (move.result, move.source):
                if is_virtual(other) and not self._is_leaf(other):
                    self._partners.setdefault(reg, {})[other] = None

    def postpones(self, copy: Instruction) -> bool:
        move, intervals = move_of(copy), self._editor.intervals
        if not (is_virtual(move.source) and is_virtual(move.result) and self._is_leaf(move.result)):
            return False
        partners = self._partners.get(move.source, ())
        return any(intervals[other].overlaps(intervals[move.result]) for other in partners)

    def _is_leaf(self, reg: int) -> bool:
        if reg not in self._leaves:
            entry = self._editor.registers[reg]
            moves = (o.instr for side in (entry.defs, entry.uses) for o in side if is_move(o.instr))
            first = next(moves, None)
            self._leaves[reg] = all(move is first for move in moves)
        return self._leaves[reg]
