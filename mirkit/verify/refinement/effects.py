"""Applies one step to a state: its terms get the values that the state holds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, cast

from mirkit.ir import MemoryOperand, is_virtual
from mirkit.meaning import integers, threads
from mirkit.meaning.simplify import low_bit
from mirkit.meaning.step import Step
from mirkit.meaning.storage import Storage
from mirkit.meaning.symbols import Symbol
from mirkit.meaning.terms import FALSE, TRUE, Op, Term, constant, make, postorder, select
from mirkit.verify.refinement.addresses import Address
from mirkit.verify.refinement.decision import conjuncts
from mirkit.verify.refinement.state import Bits, Path, State, along, variable
from mirkit.verify.refinement.trace import EVENTS, Access, Requirement, is_flagged

if TYPE_CHECKING:
    from mirkit.verify.refinement.walk import Walk


class Undefined:
    """Names the values that nothing defines. No two of one side are the same variable.

    BEFORE may choose its own, and takes those of AFTER's that arise in the same way.
    """

    def __init__(self) -> None:
        self._counts: Counter[Hashable] = Counter()

    def fresh(self, origin: Hashable, width: int, is_varying: bool) -> Term:
        self._counts[origin, width] += 1
        return variable(("undefined", origin, self._counts[origin, width]), width, is_varying)


class Effects:
    def __init__(self, walk: Walk, step: Step, state: State) -> None:
        self._walk, self._step, self._state = walk, step, state
        self._normal = walk.normal
        self._known: dict[Term, Bits] = {}
        results = [each.reg for each in step.instr.explicit_defs() if is_virtual(each.reg)]
        self._origin = hash(tuple(results) or step.instr.opcode.number)
        self._freezes = step.instr.opcode.name == "G_FREEZE"
        self._is_named = bool(results)
        self._implied: set[Term] = set()
        self.is_active = TRUE
        if step.threads is not None:
            self.is_active = self._normal(threads.own_bit(self.value(step.threads)))
            self._implied = set(conjuncts(self.is_active))

    def value(self, term: Term) -> Term:
        return self.bits(term).value

    def bits(self, root: Term) -> Bits:
        for term in postorder([root], self._known.__contains__):
            self._known[term] = self._compute(term).map(self._normal)
        return self._operand(root)

    def apply(self) -> None:
        step, state = self._step, self._state
        for condition, complaint in step.requirements:
            self.require(self.value(condition), complaint, condition.is_varying)
        for each in step.loads:
            self.bits(each)
        written = {storage: self.bits(each) for storage, each in step.writes.items()}
        stores = [(each, self.value(each.address), self.bits(each.value)) for each in step.stores]
        for store, address, bits in stores:
            path = self._path(self.value(store.when), True)
            self.store(path, address, bits, store.alignment)
        for storage, bits in written.items():
            if storage.is_per_thread and self.is_active is not TRUE:
                bits = state.read(storage).unless(self.is_active, bits).map(self._normal)
            state.values[storage] = bits

    def require(self, condition: Term, complaint: str, is_varying: bool = False) -> None:
        if condition is not TRUE:
            path, instr = self._path(TRUE, is_varying), self._step.instr
            needed = Requirement(path, self._events, condition, complaint, instr)
            self._walk.trace.requirements.append(needed)

    @property
    def _events(self) -> Term:
        return self._state.read(EVENTS).value

    def _path(self, condition: Term, is_varying: bool) -> Path:
        path = along(self._state.path, condition)
        for each in self._implied if is_varying else ():
            path = along(path, each)
        return path

    # Terms

    def _operand(self, term: Term) -> Bits:
        """Each use of `undefined` is another value, though they are all one term."""
        is_undefined = term.op is Op.FORGET and term.args[0].number is not None
        return self._compute(term).map(self._normal) if is_undefined else self._known[term]

    def _compute(self, term: Term) -> Bits:
        op, args = term.op, [self._operand(each) for each in term.args]
        match op:
            case Op.CONSTANT | Op.LANE | Op.VARIABLE:
                return Bits.exactly(term)
            case Op.STATE:
                return self._read(cast("Storage", term.detail))
            case Op.SYMBOL:
                symbol = cast("Symbol", term.detail)
                address = self._walk.addresses.of_symbol(symbol, self._step.function)
                return Bits.exactly(address[: term.width])
            case Op.LOAD:
                path = self._path(args[1].value, term.is_varying)
                return self.load(path, args[0].value, term.width // 8, cast("int", term.detail))
            case Op.FORGET:
                return self._forgotten(args[0], args[1].value, term.args[0].number is not None)
            case Op.FREEZE:
                return Bits.exactly(args[0].value)
        values = tuple(each.value for each in args)
        value = self._normal(make(op, term.width, values, term.detail, op is Op.OWN_BIT))
        if op is Op.AGREED and values[0].is_varying:
            self._note_agreement(value, *values)
        if all(each.free.number == 0 for each in args):
            return Bits.exactly(value)
        return Bits(value, _free(term, args))

    def _note_agreement(self, value: Term, own: Term, among: Term) -> None:
        """BEFORE's threads do agree, so a vote among them is unanimous."""
        self._walk.trace.agreements.add(value)
        if self._walk.has_freedom and own.width == 1:
            self.require(threads.ballot(own, among).eq(select(value, among, 0)), "they disagree")

    def _read(self, storage: Storage) -> Bits:
        """What the thread held while it was inactive does not matter, since it is active now."""
        if storage in self._walk.proof.unheeded.get(self._step.instr, ()):
            return Bits.exactly(self._walk.undefined.fresh("undef", storage.width, self._varies))
        bits = self._state.read(storage).map(self._normal)
        if storage.is_per_thread and self._implied:
            bits = bits.map(self._if_active)
        if not self._is_named:
            self._origin = hash((self._origin, bits.value.rank))
        return bits

    def _if_active(self, term: Term) -> Term:
        while term.op is Op.SELECT and self._implied.issuperset(conjuncts(term.args[0])):
            term = term.args[1]
        return term

    def _forgotten(self, bits: Bits, mask: Term, is_undefined: bool) -> Bits:
        walk, (value, free) = self._walk, bits
        if mask.number != 0 and (is_undefined or walk.names_poison):
            origin = self._origin if is_undefined else (value.rank, self._freezes)
            other = walk.undefined.fresh(origin, value.width, self._varies)
            is_whole = mask.op is Op.SEXT and mask.args[0].width == 1
            value = select(mask.args[0], other, value) if is_whole else value & ~mask | other & mask
        return Bits(value, free | mask if walk.has_freedom else free)

    @property
    def _varies(self) -> bool:
        """A register that the threads share is undefined for all in the same way."""
        step = self._step
        return step.threads is not None and all(each.is_per_thread for each in step.writes)

    # Memory

    def load(self, path: Path, pointer: Term, size: int, alignment: int = 1) -> Bits:
        walk, address = self._walk, self._note(path, pointer, size, False, alignment)
        named = walk.addresses.indexed(address)
        is_invariant = walk.trusts_invariance and is_flagged(self._step.instr, "is_invariant")
        is_fixed = walk.addresses.is_in_segment(address)
        count = walk.entry_writes if is_invariant or is_fixed else len(walk.memory.writes)
        if walk.addresses.is_in_frame(address):
            count = len(walk.memory.writes)
        table = named and walk.addresses.constant_bytes(named)
        if named is None or table is None:
            return walk.memory.load(self._state, path, address, size, count)
        if (
            named is walk.addresses.named(address)
            and 0 <= address.offset <= table.width // 8 - size
        ):
            return Bits.exactly(table[8 * address.offset : 8 * (address.offset + size)])
        bits = walk.memory.load(self._state, path, address, size, 0)
        if named.symbol.kind != "jump-table" or table.width % (8 * size):
            return bits
        offset = pointer - walk.addresses.of_symbol(named.symbol, named.function)
        index = integers.rotate_right(offset, constant(size.bit_length() - 1, 64))
        return Bits.exactly(integers.pick(table.split(8 * size), index, bits.value))

    def store(self, path: Path, pointer: Term, bits: Bits, alignment: int = 1) -> None:
        walk, size = self._walk, bits.value.width // 8
        address = self._note(path, pointer, size, True, alignment)
        if not walk.memory.is_private(address, size):
            walk.trace.disturbing.add(walk.block)
        walk.memory.store(self._state, path, address, bits)

    @property
    def _operands(self) -> Iterable[MemoryOperand]:
        return self._step.instr.memory_operands

    def _note(self, path: Path, pointer: Term, size: int, is_store: bool, demands: int) -> Address:
        walk, step = self._walk, self._step
        spaces = {each.address_space for each in self._operands} or {0}
        may_be_own = not spaces.isdisjoint(walk.convention.own_spaces)
        address = walk.addresses.of(pointer, may_be_own)
        if walk.has_started:
            facts = address, size, is_store, demands, promised_alignment(step), step.instr
            walk.trace.accesses.append(Access(path, self._events, *facts))
        return address


def promised_alignment(step: Step) -> int:
    """That of its only access, by its only memory operand."""
    addresses = {each.args[0] for each in step.loads} | {each.address for each in step.stores}
    operands = step.instr.memory_operands
    return operands[0].alignment if len(operands) == len(addresses) == 1 else 1


def _free(term: Term, args: list[Bits]) -> Term:
    """The bits of the result that can still be anything. Too few is safe."""
    masks = tuple(each.free for each in args)
    match term.op:
        case Op.CONCAT:
            return make(Op.CONCAT, term.width, masks)
        case Op.EXTRACT:
            return masks[0][low_bit(term) : low_bit(term) + term.width]
        case Op.SELECT:
            return select(args[0].value, masks[1], masks[2])
        case Op.NOT:
            return masks[0]
        case Op.XOR:
            return masks[0] | masks[1]
        case Op.AND | Op.OR:
            a, b = (each.value if term.op is Op.AND else ~each.value for each in args)
            return masks[0] & (b | masks[1]) | masks[1] & a
        case Op.ADD | Op.SUB if all(each.number is not None for each in masks):
            return masks[0] | masks[1]
    return FALSE.zext(term.width)
