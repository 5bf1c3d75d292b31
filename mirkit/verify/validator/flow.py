"""Pairs the blocks and edges of two functions, by walking both from their entries.

A block with one predecessor, one successor and no effects is a *relay*: it counts as a part of its
edge, so an edge may be split. Every other block must have a counterpart, with the same branches or
with the last one reversed. Names, numbers, layout and unreachable blocks make no difference.
"""

from __future__ import annotations

from mirkit.hooks.semantics import Form, Input, Semantics
from mirkit.ir import Block, BlockOperand
from mirkit.syntax.as_written import label
from mirkit.verify.validator.lowering import Program
from mirkit.verify.validator.values import Computation
from mirkit.verify.validator.verdict import NotProved, Outcome, note, undecided

Edge = tuple[Block | None, Block | None]
"""The last block on an edge, before and after. None stands for the function's entry."""
_WAYS_IN = (
    "landing-pad",
    "inlineasm-br-indirect-target",
    "ehfunclet-entry",
    "ehscope-entry",
    "ir-block-address-taken",
)


class Flow:
    """`pairs` has each block after its dominators, and its index there is its *depth*.

    `edges` holds the ways into the pair at each depth. `regions` gives every block its depth and
    0, or, for a relay, the depth of its edge's start and the number of the edge.
    """

    def __init__(self, before: Program, after: Program) -> None:
        self._before, self._after = before, after
        self._relays = _relays(before) | _relays(after)
        self.pairs: list[tuple[Block, Block]] = []
        self.edges: list[dict[Edge, None]] = []
        self.regions: dict[Block, tuple[int, int]] = {}
        self._same: set[tuple[Block, Block]] = set()
        self._arrive(before.function.blocks[0], after.function.blocks[0], (None, None))
        for depth, (old, new) in enumerate(self.pairs):
            self._leave(depth, old, new)
        self._compare_addresses()

    def _leave(self, depth: int, old: Block, new: Block) -> None:
        old_exits, new_exits = _exits(self._before, old), _exits(self._after, new)
        if _role(self._before, old) != _role(self._after, new):
            message = f"{label(new)} is entered or left in another way than {label(old)}"
            raise undecided(note(message, new.last))
        if len(old_exits) != len(new_exits):
            message = f"{label(new)} has {len(new_exits)} ways out, where it had {len(old_exits)}"
            raise undecided(note(message, new.last))
        if (reversed_at := self._reverse_branch(old, new)) is not None:
            pair = slice(reversed_at, reversed_at + 2)
            old_exits[pair] = old_exits[pair][::-1]
        for number, (old_next, new_next) in enumerate(zip(old_exits, new_exits, strict=True), 1):
            self._same.add((old_next, new_next))
            old_last, old_next = self._pass_relays(old, old_next, (depth, number))
            new_last, new_next = self._pass_relays(new, new_next, (depth, number))
            self._arrive(old_next, new_next, (old_last, new_last))

    def _pass_relays(
        self, last: Block, block: Block, region: tuple[int, int]
    ) -> tuple[Block, Block]:
        while block in self._relays:
            self.regions.setdefault(block, region)
            last, block = block, block.successors[0]
        return last, block

    def _arrive(self, old: Block, new: Block, edge: Edge) -> None:
        region = self.regions.get(old)
        if region != self.regions.get(new):
            raise self._misdirected(old, new, edge)
        if region is None:
            region = self.regions[old] = self.regions[new] = len(self.pairs), 0
            self.pairs.append((old, new))
            self.edges.append({})
        self.edges[region[0]][edge] = None

    def _misdirected(self, old: Block, new: Block, edge: Edge) -> NotProved:
        """With blocks added or merged, other control flow may still mean the same."""
        old_blocks, new_blocks = map(self._outlines, (self._before, self._after))
        message = f"{label(edge[1])} leads to {label(new)}, which does not stand for {label(old)}"
        notes = [note(message, edge[1].last if edge[1] else None)]
        return NotProved(Outcome.REFUTED if old_blocks == new_blocks else Outcome.UNDECIDED, notes)

    def _outlines(self, program: Program) -> list[list[object]]:
        """What each block computes, in the order of the layout, whichever way its branches test."""
        return [
            [
                step.form.opcode.is_branch or outline(step.form)
                for step in program.bodies[block].steps
                if isinstance(step, Computation) and (step.is_effect or step.reads)
            ]
            for block in program.function.blocks
            if block in program.bodies and block not in self._relays
        ]

    def _reverse_branch(self, old: Block, new: Block) -> int | None:
        """Reverses the old block's last branch to match the new one's, and tells its exit."""
        old_effects, new_effects = self._before.bodies[old].effects, self._after.bodies[new].effects
        if not old_effects or not new_effects or not old_effects[-1].form.opcode.is_branch:
            return None
        opposite = old.function.target.hooks(Semantics).opposite(old_effects[-1].form)
        if opposite is None or outline(opposite) != outline(new_effects[-1].form):
            return None
        if _default_exit(self._before, old) is None:
            return None
        old_effects[-1].form = opposite
        return len(_branch_targets(self._before, old)) - 1

    def _compare_addresses(self) -> None:
        """Jump tables, and the blocks whose addresses instructions take."""
        old, new = _addressed(self._before), _addressed(self._after)
        tables = (list(map(len, each.function.jump_tables)) for each in (self._before, self._after))
        if len(old) != len(new) or next(tables) != next(tables):
            raise undecided(note("the jump tables or the addresses of blocks differ"))
        for pair in zip(old, new, strict=True):
            regions = self.regions.get(pair[0]), self.regions.get(pair[1])
            if pair not in self._same and regions[0] != regions[1]:
                wanted, found = map(label, pair)
                message = f"a jump table or an address names {found} in place of {wanted}"
                raise NotProved(Outcome.REFUTED, [note(message)])


def outline(form: Form) -> tuple[object, ...]:
    return form.opcode.name, *(Input if isinstance(o, Input) else o for o in form.operands)


def _ways_in(block: Block) -> dict[str, str]:
    return {key: value for key, value in block.attributes.items() if key in _WAYS_IN}


def _role(program: Program, block: Block) -> tuple[object, ...]:
    return _ways_in(block), _default_exit(program, block) is None


def _relays(program: Program) -> set[Block]:
    bodies = program.bodies
    return {
        block
        for block, body in bodies.items()
        if not body.effects
        and block.prev is not None
        and len(set(block.successors)) == 1
        and _default_exit(program, block) is not None
        and not _ways_in(block)
        and len({each for each in block.predecessors if each in bodies}) == 1
    }


def _branch_targets(program: Program, block: Block) -> list[Block]:
    return [
        operand.block
        for effect in program.bodies[block].effects
        if effect.form.opcode.is_terminator or effect.form.opcode.is_inline_asm
        for operand in effect.instr.operands
        if isinstance(operand, BlockOperand) and operand.block in block.successors
    ]


def _default_exit(program: Program, block: Block) -> Block | None:
    body = program.bodies[block]
    if body.effects and body.effects[-1].form.opcode.is_barrier:
        return None
    following = body.jump or block.next
    is_edge = following in block.successors and following not in body.early_exits
    return following if is_edge else None


def _exits(program: Program, block: Block) -> list[Block]:
    """The branches' targets, where control goes if none is taken, and the other successors."""
    exits = _branch_targets(program, block)
    if (default := _default_exit(program, block)) is not None:
        exits.append(default)
    named = set(exits)
    return exits + [each for each in dict.fromkeys(block.successors) if each not in named]


def _addressed(program: Program) -> list[Block]:
    blocks = [block for table in program.function.jump_tables for block in table]
    return [block for block in blocks + program.taken_addresses if block in program.bodies]
