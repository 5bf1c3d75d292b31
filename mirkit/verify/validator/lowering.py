"""Turns a function into steps: moves between places, and computations on what places hold.

A spill or a reload is a move, and so is a PHI: at the end of each predecessor to a temporary, and
from there at the start of its block. An instruction with a memory operand folded in is taken apart.
"""

from __future__ import annotations

from collections.abc import Sequence, Set

from mirkit.analysis.order import preorder
from mirkit.hooks.semantics import Memory, Semantics, Unfolded
from mirkit.ir import (
    FIRST_VIRTUAL,
    Block,
    BlockOperand,
    FrameOperand,
    Instruction,
    MachineFunction,
    RegOperand,
)
from mirkit.verify.validator import moves, pool
from mirkit.verify.validator.computations import Interpreter, Item, plain_loads
from mirkit.verify.validator.locations import Locations
from mirkit.verify.validator.places import STORAGE_SHIFT, Place, width
from mirkit.verify.validator.values import Computation, Move, Read, Step
from mirkit.verify.validator.verdict import note, refuted

_WITHOUT_MEANING = frozenset({"BUNDLE", "LIFETIME_START", "LIFETIME_END", "PSEUDO_PROBE"})


class Body:
    """The steps of one block.

    `jump` is the target of its unconditional branch, which is not a step. `early_exits` gives the
    number of steps that have run when control leaves for a landing pad or an `asm goto` label.
    `reserved` reads the reserved registers at its end, if the function ends there.
    """

    __slots__ = ("early_exits", "effects", "jump", "reserved", "steps")

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.effects: list[Computation] = []
        self.jump: Block | None = None
        self.early_exits: dict[Block, int] = {}
        self.reserved: list[Read] = []


class Program:
    """The bodies of a function's reachable blocks.

    `escapes` holds the spill slots, by number, that an instruction uses in a way that is not
    understood. `transfers` are its plain loads and stores that may be spill code. `own_moves` are
    the target's own register moves, which count as copies with `moves_copy`.
    """

    def __init__(self, function: MachineFunction, escaped: Set[int], moves_copy: bool) -> None:
        self.function = function
        self.locations = Locations(function, escaped)
        self.escapes: dict[int, Instruction] = {}
        self.taken_addresses: list[Block] = []
        self.own_moves: list[Instruction] = []
        self.transfers: list[Instruction] = []
        self._semantics = function.target.hooks(Semantics)
        self._interpreter = Interpreter(function, self.locations)
        self._moves_copy = moves_copy
        self._edge_moves: dict[Block, list[tuple[Block, Move]]] = {}
        self.bodies = {block: self._lower_block(block) for block in preorder(function)}
        for block, body in self.bodies.items():
            self._add_edge_moves(body, self._edge_moves.get(block, ()))

    def written_storages(self) -> dict[int, bool]:
        """The machine registers that it defines, and whether it does more than clobber each."""
        written: dict[int, bool] = {}
        registers = self.function.registers
        for reg in registers.physicals():
            if definitions := registers[reg].defs:
                matters = not all(each.is_dead and each.is_implicit for each in definitions)
                for address, _ in self.locations.layout.physical(reg):
                    storage = address >> STORAGE_SHIFT
                    written[storage] = matters or written.get(storage, False)
        return written

    def _lower_block(self, block: Block) -> Body:
        body = Body()
        steps = body.steps
        previous_is_move = False
        for instr in block:
            opcode = instr.opcode
            if opcode.is_debug or opcode.name in _WITHOUT_MEANING:
                previous_is_move &= instr.is_inside_bundle
                continue
            if opcode.is_branch and opcode.is_barrier and (jump := _sole_target(instr)):
                body.jump = body.jump or jump
                continue
            lowered = self._lower(instr)
            last, first = steps[-1] if steps else None, lowered[0]
            is_parallel = previous_is_move and instr.is_inside_bundle and not _reads_inside(instr)
            if is_parallel and isinstance(last, Move) and isinstance(first, Move):
                last.pairs += first.pairs
                continue
            previous_is_move = isinstance(first, Move)
            for step in lowered:
                steps.append(step)
                if isinstance(step, Computation):
                    step.moment = len(body.effects)
                    if step.is_effect:
                        body.effects.append(step)
            if opcode.is_call or opcode.is_inline_asm:
                for successor in block.successors:
                    if _may_leave_for(instr, successor):
                        body.early_exits[successor] = len(steps)
        return body

    def _add_edge_moves(self, body: Body, edge_moves: Sequence[tuple[Block, Move]]) -> None:
        for successor, move in edge_moves:
            at = body.early_exits.get(successor, len(body.steps))
            body.steps.insert(at, move)
            for other, count in body.early_exits.items():
                if count > at or other is successor:
                    body.early_exits[other] = count + 1

    def _lower(self, instr: Instruction) -> list[Step]:
        opcode, semantics = instr.opcode, self._semantics
        if opcode.is_phi:
            return [self._phi(instr)]
        is_copy = opcode.name in moves.MOVES or semantics.is_copy(instr)
        if not is_copy and semantics.is_foldable_move(instr):
            self.own_moves.append(instr)
            is_copy = self._moves_copy
        if is_copy:
            return [self._move(instr, moves.transfers(instr, self.locations))]
        if opcode.may_load or opcode.may_store:
            unfolded = semantics.unfold(instr)
            if unfolded is not None and (steps := self._unfold(instr, unfolded)):
                return steps
        for operand in instr.operands:
            if isinstance(operand, FrameOperand) and operand.object in self.locations.slots:
                self.escapes[self.locations.slots[operand.object]] = instr
            elif isinstance(operand, BlockOperand) and not opcode.is_terminator:
                self.taken_addresses.append(operand.block)
        return [self._interpreter.computation(instr, opcode, instr.operands, instr.memory_operands)]

    def _phi(self, instr: Instruction) -> Move:
        result = self.locations.of(instr.reg_operand(0))
        carrier = self.locations.temporary(width(result))
        for value, origin in zip(instr.operands[1::2], instr.operands[2::2], strict=False):
            if isinstance(value, RegOperand) and isinstance(origin, BlockOperand):
                move = Move(instr, [(carrier, moves.source(value, self.locations))])
                self._edge_moves.setdefault(origin.block, []).append((instr.block, move))
        return Move(instr, [(result, carrier)])

    def _move(self, instr: Instruction, pairs: moves.Pairs) -> Move:
        """Adds what the flags and implicit operands say: which other bits become undefined."""
        locations, definitions = self.locations, instr.defs()
        lost = moves.abandoned(instr, definitions, locations)
        for operand in definitions:
            if operand.is_implicit and not moves.is_carried(operand, locations):
                place = locations.of(operand)
                if instr.opcode.name == "KILL":
                    lost += [moves.without_reads(place, instr, locations)]
                else:
                    lost.append(place)
        first = definitions[0].reg if definitions else 0
        if 0 < first < FIRST_VIRTUAL and self.function.target.is_constant_register(first):
            pairs = []
        return Move(instr, [*((place, None) for place in lost), *pairs] if lost else pairs)

    def _unfold(self, instr: Instruction, unfolded: Unfolded) -> list[Step]:
        """No steps if the memory is neither a spill slot nor read by a plain load."""
        accesses = [each for each in unfolded.operands if isinstance(each, Memory)]
        is_spill = all(access.slot in self.locations.slots for access in accesses)
        memory = accesses[0]
        literal = memory.symbol and pool.uniform_value(self.function, memory.symbol)
        if not is_spill and not self._is_separable(instr, memory, bool(literal)):
            return []
        if unfolded.opcode.is_copy:
            self.transfers.append(instr)
            if is_spill:
                return [self._move(instr, self._spill_pairs(instr, unfolded))]
            if literal:
                return [
                    self._interpreter.literal(
                        instr, *literal, self.locations.of(instr.reg_operand(0))
                    )
                ]
            return [self._interpreter.load(instr, memory.address, unfolded.operands[0])]
        steps: list[Step] = []
        items: list[Item] = []
        for each in unfolded.operands:
            if not isinstance(each, Memory):
                items.append(each)
            elif is_spill:
                items.append((self._slot(instr, each, each.size), each.is_def))
            else:
                loaded = self.locations.temporary(each.size)
                steps.append(
                    self._interpreter.literal(instr, *literal, loaded)
                    if literal
                    else self._interpreter.load(instr, each.address, (loaded, True))
                )
                items.append((loaded, False))
        others = [m for m in instr.memory_operands if is_spill and m.base is not memory.slot]
        return [*steps, self._interpreter.computation(instr, unfolded.opcode, items, others)]

    def _is_separable(self, instr: Instruction, memory: Memory, is_literal: bool) -> bool:
        """Whether the access, which is not a spill, is a load that could be done on its own."""
        if memory.is_def or not memory.address or not (is_literal or plain_loads(instr)):
            return False
        return memory.slot is not None or not _names_slot(memory, self.locations)

    def _spill_pairs(self, instr: Instruction, unfolded: Unfolded) -> moves.Pairs:
        pairs: moves.Pairs = []
        for to, origin in zip(unfolded.operands[::2], unfolded.operands[1::2], strict=True):
            if isinstance(to, Memory) and isinstance(origin, RegOperand):
                slot = self._slot(instr, to, to.size or width(self.locations.of(origin)))
                pairs.append((slot, moves.source(origin, self.locations)))
            elif isinstance(to, RegOperand) and isinstance(origin, Memory):
                register = self.locations.of(to)
                pairs.append((register, self._slot(instr, origin, origin.size or width(register))))
        return pairs

    def _slot(self, instr: Instruction, memory: Memory, size: int) -> Place:
        slot = memory.slot
        assert slot is not None
        is_beyond = memory.offset + size > 8 * slot.size and "scalable" not in slot.stack_id
        if memory.is_def and is_beyond:
            message = f"{size // 8} bytes are stored beyond the end of a slot of {slot.size}"
            raise refuted(note(message, instr))
        return self.locations.slot(slot, memory.offset, size)


def _sole_target(instr: Instruction) -> Block | None:
    explicit = instr.explicit_operands()
    first = explicit[0] if len(explicit) == 1 else None
    return first.block if isinstance(first, BlockOperand) else None


def _reads_inside(instr: Instruction) -> bool:
    return any(operand.is_internal and not operand.is_def for operand in instr.reg_operands)


def _may_leave_for(instr: Instruction, successor: Block) -> bool:
    if instr.opcode.name == "INLINEASM_BR":
        return successor.is_inline_asm_target
    return instr.opcode.is_call and successor.is_landing_pad


def _names_slot(memory: Memory, locations: Locations) -> bool:
    return any(isinstance(o, FrameOperand) and o.object in locations.slots for o in memory.address)
