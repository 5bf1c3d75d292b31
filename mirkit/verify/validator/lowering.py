"""Turns a function into steps: moves between places, and computations on what places hold.

A spill or a reload is a move, and so is a PHI: at the end of each predecessor to a temporary, and
from there at the start of its block. An instruction with a memory operand folded in is taken apart.
"""

from __future__ import annotations

from collections.abc import Sequence, Set

from mirkit.analysis.order import preorder
from mirkit.analysis.places import VIRTUAL_ADDRESSES, Place, overlap, width
from mirkit.hooks.semantics import Memory, Semantics, Unfolded
from mirkit.ir import (
    FIRST_VIRTUAL,
    Block,
    BlockOperand,
    FrameOperand,
    Instruction,
    MachineFunction,
    RegOperand,
    StackObject,
)
from mirkit.verify.validator import moves, pool
from mirkit.verify.validator.computations import Interpreter, Item, plain_loads
from mirkit.verify.validator.locations import Locations
from mirkit.verify.validator.values import Computation, Move, Read, Step
from mirkit.verify.validator.verdict import note, refuted, undecided

_WITHOUT_MEANING = frozenset({"BUNDLE", "LIFETIME_START", "LIFETIME_END", "PSEUDO_PROBE"})


class Body:
    """The steps of one block.

    `jump` is the target of its unconditional branch, which is not a step. `early_exits` gives the
    number of steps that have run when control leaves for a landing pad or an `asm goto` label.
    `reserved` reads the reserved registers at its end, if the function ends there.
    `effects` are in the order in which they run.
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
    understood. `spill_slots` are those that it uses as places.
    """

    def __init__(self, function: MachineFunction, escaped: Set[int], has_tails: bool) -> None:
        self.function = function
        self.locations = Locations(function, escaped, has_tails)
        self.escapes: dict[int, Instruction] = {}
        self.taken_addresses: list[Block] = []
        self.spill_slots: dict[StackObject, Instruction] = {}
        self._semantics = function.target.hooks(Semantics)
        self._interpreter = Interpreter(function, self.locations)
        self._edge_moves: dict[Block, list[tuple[Block, Move]]] = {}
        self.bodies = {block: self._lower_block(block) for block in preorder(function)}
        for block, body in self.bodies.items():
            self._add_edge_moves(body, self._edge_moves.get(block, ()))

    def computations(self) -> list[Computation]:
        steps = (step for body in self.bodies.values() for step in body.steps)
        return [step for step in steps if isinstance(step, Computation)]

    def _lower_block(self, block: Block) -> Body:
        body = Body()
        steps = body.steps
        previous_is_move = has_branched = False
        for instr in block:
            opcode = instr.opcode
            if opcode.is_debug or opcode.name in _WITHOUT_MEANING:
                previous_is_move &= instr.is_inside_bundle
                continue
            if (opcode.is_barrier or instr.is_bundled) and (odd := self._semantics.obstacle(instr)):
                raise undecided(note(f"no rule covers {odd}", instr))
            is_jump = opcode.is_branch and opcode.is_barrier
            if is_jump and (jump := self._semantics.jump_target(instr)):
                body.jump = jump
                break
            lowered = self._lower(instr)
            if has_branched and (isinstance(lowered[0], Move) or lowered[0].writes):
                raise undecided(note("no rule covers a write that follows a branch", instr))
            has_branched |= opcode.is_branch
            last, first = steps[-1] if steps else None, lowered[0]
            is_parallel = previous_is_move and instr.is_inside_bundle and not _reads_inside(instr)
            if is_parallel and isinstance(last, Move) and isinstance(first, Move):
                _run_together(last, first)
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
            if opcode.is_barrier and opcode.is_terminator:
                break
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
        copied = 0 if opcode.name in moves.MOVES else semantics.copied_operand(instr)
        if (copied or opcode.name in moves.MOVES) and not semantics.converts(instr):
            pairs = self._copy(instr, copied) if copied else moves.transfers(instr, self.locations)
            return [self._move(instr, pairs)]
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

    def _copy(self, instr: Instruction, index: int) -> moves.Pairs:
        """One of the target's own moves, which may take less than a whole register."""
        operand = instr.reg_operand(index)
        # `MOV32rr undef $edi, implicit $dil` moves a wider register than is defined.
        sources = [moves.source(each, self.locations) or () for each in instr.uses()]
        origin = self.locations.of(operand) if operand.reg else ()
        if not any(overlap(origin, each) for each in sources):
            return [(self.locations.of(instr.reg_operand(0)), None)]
        # The copies that a description lists take all of it, whatever class they declare.
        if not self.function.target.description.records("copies")[instr.opcode.name]:
            origin = self._interpreter.narrowed(origin, instr.opcode, index)
        return [(self.locations.of(instr.reg_operand(0)), origin)]

    def _phi(self, instr: Instruction) -> Move:
        if self._semantics.converts(instr):
            raise undecided(note("no rule tells what this PHI does with its inputs", instr))
        locations, defined = self.locations, instr.reg_operand(0)
        result, tail = locations.of(defined), locations.tail(defined.reg, 0)
        is_per_thread = bool(self._semantics.ambient_registers) and locations.is_per_thread(
            result[0][0]
        )
        carrier = locations.temporary(width(result), is_per_thread)
        tail_carrier = locations.temporary(width(tail)) if tail else ()
        for value, origin in zip(instr.operands[1::2], instr.operands[2::2], strict=False):
            if isinstance(value, RegOperand) and isinstance(origin, BlockOperand):
                move = Move(instr, [(carrier, moves.source(value, self.locations))])
                if tail:
                    above = None if value.is_undef else locations.tail(value.reg, value.subreg)
                    move.zeros.append((tail_carrier, above or None))
                self._edge_moves.setdefault(origin.block, []).append((instr.block, move))
        return Move(
            instr, [(result, carrier), (tail, tail_carrier)] if tail else [(result, carrier)]
        )

    def _move(self, instr: Instruction, pairs: moves.Pairs) -> Move:
        """Adds what the flags and implicit operands say: which other bits become undefined."""
        locations, definitions = self.locations, instr.defs()
        lost = moves.abandoned(instr, definitions, locations) if definitions else []
        for operand in definitions:
            if operand.is_implicit and not moves.is_carried(operand, locations):
                place = locations.of(operand)
                if instr.opcode.name == "KILL":
                    lost += [moves.without_reads(place, instr, locations)]
                else:
                    lost.append(place)
        first = definitions[0].reg if definitions else 0
        move = Move(instr, [(place, None) for place in lost])
        if not (0 < first < FIRST_VIRTUAL and self.function.target.is_constant_register(first)):
            move.pairs += pairs
            move.is_masked = not self._semantics.ignores_mask(instr)
            if definitions:
                moves.add_tails(move, locations)
        return move

    def _unfold(self, instr: Instruction, unfolded: Unfolded) -> list[Step]:
        """No steps if the memory is neither a spill slot nor read by a plain load."""
        accesses = [each for each in unfolded.operands if isinstance(each, Memory)]
        is_spill = self.locations.slots.keys() >= {access.slot for access in accesses}
        memory = accesses[0]
        literal = memory.symbol and pool.uniform_value(self.function, memory.symbol)
        if not is_spill and not self._is_separable(instr, memory, bool(literal)):
            return []
        for access in instr.memory_operands if is_spill else ():
            if not access.is_unordered:
                return []
        if is_spill and unfolded.opcode.is_copy:
            return [self._move(instr, self._spill_pairs(instr, unfolded))]
        steps: list[Step] = []
        items: list[Item] = []
        for each in unfolded.operands:
            if not isinstance(each, Memory):
                items.append(each)
            elif is_spill:
                items.append((self._slot(instr, each, each.size), each.is_def))
            else:
                loaded = self.locations.temporary(each.size)
                steps.append(self._load(instr, each, literal or None, loaded))
                if unfolded.opcode.is_copy:
                    register = self.locations.of(instr.reg_operand(0))
                    return [*steps, self._move(instr, [(register, loaded)])]
                items.append((loaded, False))
        others = [m for m in instr.memory_operands if is_spill and m.base is not memory.slot]
        return [*steps, self._interpreter.computation(instr, unfolded.opcode, items, others)]

    def _load(
        self, instr: Instruction, memory: Memory, literal: tuple[int, int] | None, into: Place
    ) -> Computation:
        if literal is None or memory.symbol is None:
            return self._interpreter.load(instr, memory, into)
        if pool.entry(self.function, memory.symbol)[1] < memory.alignment:
            raise undecided(note(f"the constant may not be aligned to {memory.alignment}", instr))
        return self._interpreter.literal(instr, *literal, into)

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
                if to.format:
                    pairs.append((self.locations.in_other_formats(slot), None))
                pairs.append((slot, moves.source(origin, self.locations)))
            elif isinstance(to, RegOperand) and isinstance(origin, Memory):
                register = self.locations.of(to)
                pairs.append((register, self._slot(instr, origin, origin.size or width(register))))
            elif isinstance(to, Memory) and isinstance(origin, Memory):
                pairs.append((self._slot(instr, to, to.size), self._slot(instr, origin, to.size)))
        return pairs

    def _slot(self, instr: Instruction, memory: Memory, size: int) -> Place:
        slot = memory.slot
        assert slot is not None
        self.spill_slots.setdefault(slot, instr)
        if not slot.stack_id.startswith(memory.stack_id):
            message = f"{instr.opcode.name} cannot address a slot with stack-id '{slot.stack_id}'"
            raise undecided(note(message, instr))
        # A scalable register's place is twice its least size: see `Layout`.
        is_doubled = memory.stack_id == "scalable" and bool(self._semantics.scalable_classes)
        stored = (memory.offset + size) // (16 if is_doubled else 8)
        if memory.is_def and stored > slot.size:
            raise refuted(note(f"{stored} bytes are stored in a slot of {slot.size}", instr))
        if (slot.alignment | memory.offset // 8) % memory.alignment:
            raise undecided(note(f"the slot may not be aligned to {memory.alignment}", instr))
        return self.locations.slot(slot, memory.offset, size, memory.format)


def _run_together(first: Move, second: Move) -> None:
    """Adds the next copy of a bundle. Once they have registers, they are emitted in turn."""
    for place, _ in first.pairs:
        is_physical = place and place[0][0] < VIRTUAL_ADDRESSES
        if is_physical and any(overlap(place, origin or ()) for _, origin in second.pairs):
            raise undecided(note("this copy reads what its bundle has overwritten", second.instr))
    first.pairs += second.pairs
    first.zeros += second.zeros
    first.fills += second.fills


def _reads_inside(instr: Instruction) -> bool:
    return any(operand.is_internal and not operand.is_def for operand in instr.reg_operands)


def _may_leave_for(instr: Instruction, successor: Block) -> bool:
    if instr.opcode.name == "INLINEASM_BR":
        return successor.is_inline_asm_target
    return instr.opcode.is_call and successor.is_landing_pad


def _names_slot(memory: Memory, locations: Locations) -> bool:
    return any(isinstance(o, FrameOperand) and o.object in locations.slots for o in memory.address)


def inserts_into_register(program: Program) -> bool:
    """Whether it writes a part of a virtual register and asks for bits that the machine clears."""
    registers, tail = program.function.registers, program.locations.tail
    for each in (each for reg in registers.virtuals() for each in registers[reg].defs):
        instr = each.instr
        if instr.opcode.name == "INSERT_SUBREG" and tail(instr.reg(0), instr.imm(3)):
            base = instr.reg_operand(1)
            sources = {each.instr.opcode.name for each in registers.defs(base.reg)}
            if not base.is_undef and sources != {"IMPLICIT_DEF"}:
                return True
        if each.subreg and not each.is_undef and tail(each.reg, each.subreg):
            return True
    return False
