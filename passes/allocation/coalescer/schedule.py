"""The order in which copies are tried, which matters because one join may rule out another.

Inner loops come first, and among blocks of one depth the well connected ones. Within a depth, the
copies between registers that span blocks go before the local ones, which are easy to allocate.
"""

from itertools import groupby, zip_longest

from mirkit.analysis import LiveRange, Loops, Segment
from mirkit.ir import Block, Instruction, is_virtual
from mirkit.pipeline import Context

from .editor import Editor
from .joiner import Joiner
from .pair import Move, is_move, move_of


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
        result, source = copy.reg_operands[0], copy.reg_operands[1]
        if not copy.opcode.is_copy or source.is_undef:
            return False
        if not (is_virtual(result.reg) and is_virtual(source.reg)):
            return False
        intervals = self._editor.intervals
        if intervals.local_block(intervals[source.reg]) is not None:
            return True
        return intervals.local_block(intervals[result.reg]) is not None

    def _copies_of(self, block: Block) -> list[Instruction]:
        copies = [each for each in block.listed() if is_move(each) and not each.is_inside_bundle]
        if not self._postpones_leaves or len(copies) < 2:
            return copies
        moves = [move_of(copy) for copy in copies]
        rule = _LeafRule(self._editor, moves)
        early: list[Instruction] = []
        late: list[Instruction] = []
        for copy, move in zip(copies, moves, strict=True):
            (late if rule.postpones(move) else early).append(copy)
        return early + late


class _LeafRule:
    """A register that just one copy names is a leaf: joining it helps no other copy.

    So its copy waits if the join would block another register that the block copies to or from the
    same source, and that is no leaf.
    """

    def __init__(self, editor: Editor, moves: list[Move]) -> None:
        self._editor = editor
        self._partners: dict[int, list[int]] = {}
        for move in moves:
            self._partners.setdefault(move.source, []).append(move.result)
            if move.result != move.source:
                self._partners.setdefault(move.result, []).append(move.source)
        self._wanted: dict[int, list[LiveRange]] = {}

    def postpones(self, move: Move) -> bool:
        if not (is_virtual(move.source) and is_virtual(move.result)):
            return False
        if len(self._partners[move.source]) < 2 or not self._is_leaf(move.result):
            return False
        if move.source not in self._wanted:
            self._wanted[move.source] = self._ranges_of_partners(move.source)
        result = self._editor.intervals[move.result]
        return any(live.overlaps(result) for live in self._wanted[move.source])

    def _ranges_of_partners(self, reg: int) -> list[LiveRange]:
        """Those of the partners that are no leaves, as one range where that saves questions."""
        others = set(self._partners[reg])
        ranges: list[LiveRange] = [
            self._editor.intervals[other]
            for other in others
            if is_virtual(other) and not self._is_leaf(other)
        ]
        if len(ranges) * len(others) <= sum(len(live.segments) for live in ranges):
            return ranges
        union = LiveRange()
        value = union.new_value(0)
        union.set_segments([Segment(s.start, s.end, value) for r in ranges for s in r.segments])
        return [union]

    def _is_leaf(self, reg: int) -> bool:
        if len(self._partners[reg]) > 1:
            return False
        entry = self._editor.registers.entries[reg]
        first: Instruction | None = None
        # A large register's moves are mostly among its newest operands.
        for operands in zip_longest(reversed(entry.defs), reversed(entry.uses)):
            for operand in operands:
                if operand is not None and operand.instr is not first and is_move(operand.instr):
                    if first is not None:
                        return False
                    first = operand.instr
        return True
