"""One instruction's effects, as terms over the state before it."""

from __future__ import annotations

from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from mirkit.analysis.unit_ranges import reserved_registers
from mirkit.hooks.semantics import Upper
from mirkit.ir import (
    Block,
    BlockOperand,
    FloatOperand,
    FrameOperand,
    ImmOperand,
    Instruction,
    IntOperand,
    IntrinsicOperand,
    Operand,
    RegOperand,
    SymbolOperand,
    is_virtual,
)
from mirkit.ir.data_layout import FLOAT_BITS
from mirkit.meaning import threads
from mirkit.meaning.storage import Slice, Storage
from mirkit.meaning.symbols import Symbol, block_address, symbol_of
from mirkit.meaning.table import NoMeaning
from mirkit.meaning.terms import (
    FALSE,
    TRUE,
    Op,
    Term,
    any_of,
    concat,
    constant,
    forget,
    make,
    undefined,
)

if TYPE_CHECKING:
    from mirkit.meaning.lifter import Lifter

Where = int | str | Operand
"""An operand, its index, or the name that its opcode gives it."""


class Store(NamedTuple):
    address: Term
    value: Term
    alignment: int
    when: Term


class Fill(NamedTuple):
    """`length` bytes get `source` if that is a byte, or else a copy of those at that address."""

    address: Term
    source: Term
    length: Term


class Exit(Enum):
    """How control leaves the function's code after the step's other effects."""

    CALL = auto()
    TAIL_CALL = auto()
    RETURN = auto()
    BARRIER = auto()


class Step:
    """What a meaning reads from and writes to. Every read sees the state before the instruction.

    On a target with waves, `threads` is the mask of those that execute it: they alone write their
    registers, load and store. It starts as the active ones, and a meaning may set it first.
    `liberties` are the conditions under which other results than these would be right too.
    """

    def __init__(self, lifter: Lifter, instr: Instruction) -> None:
        self.lifter = lifter
        self.instr = instr
        self.function = lifter.function
        self.target = lifter.function.target
        self.writes: dict[Storage, Term] = {}
        self.loads: list[Term] = []
        self.stores: list[Store] = []
        self.fills: list[Fill] = []
        self.requirements: list[tuple[Term, str]] = []
        self.branches: list[tuple[Term, Block]] = []
        self.liberties: list[Term] = []
        self.exit: Exit | None = None
        self.destination: Term | None = None
        """The address that is called or returned to. A return with none ends the program."""
        self.clobbers = False
        """Whether it stands for a call, and so destroys what its mask does not preserve."""
        self.threads: Term | None = None
        self._storages = lifter.storages
        self.poison = FALSE
        self.threads = lifter.active_threads(self)

    # Operands

    def operand(self, where: Where) -> Operand:
        if isinstance(where, Operand):
            return where
        index = where if isinstance(where, int) else self.instr.opcode.operand_index(where)
        if not 0 <= index < len(self.instr.operands):
            raise NoMeaning(f"it has no operand {where}")
        return self.instr.operands[index]

    @property
    def inputs(self) -> list[Operand]:
        """The explicit operands, without the results and an intrinsic's name."""
        return [
            each
            for each in self.instr.explicit_operands()
            if not (isinstance(each, IntrinsicOperand) or getattr(each, "is_def", False))
        ]

    def register(self, where: Where) -> RegOperand:
        if isinstance(operand := self.operand(where), RegOperand):
            return operand
        raise NoMeaning(f"its operand {operand.key()} is not a register")

    def imm(self, where: Where) -> int:
        if isinstance(operand := self.operand(where), (ImmOperand, IntOperand)):
            return operand.value
        raise NoMeaning(f"its operand {where} is not a number")

    def is_absent(self, where: Where) -> bool:
        """Whether it is `$noreg`, or has a name that this opcode lacks."""
        if isinstance(where, str) and self.instr.opcode.operand_index(where) < 0:
            return True
        return isinstance(operand := self.operand(where), RegOperand) and not operand.reg

    def width(self, where: Where) -> int:
        """A register's. That of its type counts, but not for the target's own opcodes."""
        operand = self.register(where)
        if is_virtual(operand.reg) and not operand.subreg:
            entry, opcode = self.function.registers[operand.reg], self.instr.opcode
            if entry.type is not None and (opcode.is_generic or opcode.is_copy or opcode.is_phi):
                return entry.type.size
        return sum(each.size for each in self._storages.slices(operand.reg, operand.subreg))

    def read(self, where: Where, width: int = 0) -> Term:
        """A register, number, block, stack object or symbol. A target's flags are not applied.

        With a `width`, a register is cut or gets undefined bits, and a number has its sign
        extended. A poison scalar makes a generic instruction's results poison. Any other poison
        is undefined bits.
        """
        operand = self.operand(where)
        if isinstance(operand, RegOperand):
            value, poison = self.read_with_poison(operand)
            if self.instr.opcode.is_generic and not self._is_vector(operand):
                self.poison |= poison.ne(0)
            else:
                value = forget(value, poison)
            return value.anyext(width or value.width)
        if isinstance(operand, ImmOperand):
            return constant(operand.value, width or 64)
        if isinstance(operand, IntOperand):
            return constant(operand.value, width or operand.size)
        if isinstance(operand, FloatOperand):
            bits = operand.bits
            if operand.type == "fp128":
                # The IR spells the low half first.
                bits = bits >> 64 | bits % (1 << 64) << 64
            return constant(bits, width or FLOAT_BITS[operand.type])
        width = width or self.target.pointer_size()
        if isinstance(operand, FrameOperand):
            return self.state(self._storages.address_of(operand.object))[:width]
        if isinstance(operand, BlockOperand):
            return constant(block_address(operand.block), width)
        if isinstance(operand, SymbolOperand):
            return self.symbol(symbol_of(operand, self.function), width) + operand.offset
        raise NoMeaning(f"its operand {operand.key()} has no value")

    def _is_vector(self, operand: RegOperand) -> bool:
        type = self.function.registers[operand.reg].type if is_virtual(operand.reg) else None
        return type is not None and type.is_vector

    def read_with_poison(self, where: Where) -> tuple[Term, Term]:
        """A register's bits, and the mask of those that are poison."""
        operand, width = self.register(where), self.width(where)
        if operand.is_undef and is_virtual(operand.reg):
            return undefined(width), constant(0, width)
        slices = self._storages.slices(operand.reg, operand.subreg)
        value, storage = self._read_slices(slices)[:width], self._storages.poison(operand.reg)
        if storage is None:
            return value, constant(0, width)
        return value, self._read_slices([each._replace(storage=storage) for each in slices])[:width]

    def read_defined(self, where: Where, role: str) -> Term:
        """A register that must not be poison. `role` names it in the report."""
        value, poison = self.read_with_poison(where)
        self.require(poison.eq(0), f"{role} is poison")
        return value

    def write(self, where: Where, value: Term, poison: Term | None = None) -> None:
        """A value is cut to the register's width, or gets undefined bits above it."""
        operand = self.register(where)
        if not operand.reg:
            return
        slices = self._storages.slices(operand.reg, operand.subreg)
        width, storage = sum(each.size for each in slices), self._storages.poison(operand.reg)
        poison = (self.poison if poison is None else poison).sext(value.width)
        if storage is None:
            value = forget(value, poison)
        else:
            masks = [each._replace(storage=storage) for each in slices]
            self._write_slices(masks, poison.sext(width))
        if operand.is_undef and is_virtual(operand.reg):
            self.writes.setdefault(slices[0].storage, undefined(slices[0].storage.width))
        self._write_slices(slices, value.anyext(width))
        self._write_tail(operand.reg, operand.subreg)

    def read_register(self, name: str) -> Term:
        """A physical register that is no operand, or an implicit one."""
        return self._read_slices(self._storages.slices(self.target.register(name)))

    def write_register(self, name: str, value: Term) -> None:
        reg = self.target.register(name)
        slices = self._storages.slices(reg)
        width = sum(each.size for each in slices)
        self._write_slices(slices, undefined(width) if self.is_dead(name) else value.anyext(width))
        self._write_tail(reg, 0)

    def is_dead(self, name: str) -> bool:
        """Whether it defines the physical register, and flags all of that as dead.

        The flag says nothing of a reserved register.
        """
        reg = self.target.register(name)
        flags = [
            each.is_dead
            for each in self.instr.defs()
            if each.reg and not is_virtual(each.reg) and self.target.overlaps(each.reg, reg)
        ]
        is_flagged = bool(flags) and all(flags) and not self.instr.opcode.is_call
        return is_flagged and reg not in reserved_registers(self.function)

    def state(self, storage: Storage) -> Term:
        return make(Op.STATE, storage.width, (), storage, storage.is_per_thread)

    def set_state(self, storage: Storage, value: Term) -> None:
        """What the threads share takes the first one's value."""
        if value.is_varying and not storage.is_per_thread and self.threads is not None:
            value = threads.read_first(value, self.threads)
        self.writes[storage] = value

    def _read_slices(self, slices: list[Slice]) -> Term:
        zeros = self._storages.layout.zeros
        return concat(
            *(
                constant(0, size) if storage.key in zeros else self.state(storage)[low : low + size]
                for storage, low, size in slices
            )
        )

    def _write_slices(self, slices: list[Slice], value: Term) -> None:
        start = 0
        for storage, low, size in slices:
            if storage.key not in self._storages.layout.zeros:
                old = self.writes[storage] if storage in self.writes else self.state(storage)
                self.set_state(storage, old.replaced(low, value[start : start + size]))
            start += size

    def _write_tail(self, reg: int, subreg: int) -> None:
        if tail := self._storages.tail(reg, subreg):
            upper = self.lifter.upper_bits(self.instr.opcode, self._storages.model(reg, subreg)[1])
            width = sum(each.size for each in tail)
            if upper is not Upper.KEPT:
                is_cleared = upper is Upper.CLEARED
                self._write_slices(tail, constant(0, width) if is_cleared else undefined(width))

    # Memory. An address has 64 bits, or is extended with zeros; `alignment` is what is demanded.

    def symbol(self, symbol: Symbol, width: int = 0) -> Term:
        return make(Op.SYMBOL, width or self.target.pointer_size(), (), symbol)

    def relocation(self, where: Where) -> set[str]:
        """The names of an operand's target flags."""
        flags = getattr(self.operand(where), "target_flags", 0)
        masks = self.target.bitmask_operand_flags
        names = {name for name, bits in masks.items() if flags & bits == bits}
        rest = flags & ~sum({masks[name] for name in names})
        direct = {
            name for name, number in self.target.direct_operand_flags.items() if number == rest
        }
        return names | (direct or {"unknown"} if rest else set())

    def got_entry(self, where: Where) -> Term:
        """The address of the cell that holds a symbol's address."""
        if not isinstance(operand := self.operand(where), SymbolOperand):
            raise NoMeaning(f"its operand {where} is not a symbol")
        return self.symbol(symbol_of(operand, self.function)._replace(kind="got"))

    def load(
        self,
        address: Term,
        width: int,
        alignment: int = 1,
        when: Term = TRUE,
        *,
        once: bool = False,
    ) -> Term:
        """Each thread loads for itself, unless the wave does so `once`."""
        is_varying = self.threads is not None and not once
        value = make(Op.LOAD, width, (address.zext(64), when), alignment, is_varying)
        self.loads.append(value)
        return value

    def store(self, address: Term, value: Term, alignment: int = 1, when: Term = TRUE) -> None:
        self.stores.append(Store(address.zext(64), forget(value, self.poison), alignment, when))

    def fill(self, address: Term, source: Term, length: Term) -> None:
        source = source if source.width == 8 else source.zext(64)
        self.fills.append(Fill(address.zext(64), source, length.zext(64)))

    def move_stack(self, distance: Term | int) -> None:
        name = self.lifter.convention.stack_pointer
        self.write_register(name, self.read_register(name) + distance)

    # Control

    def require(self, condition: Term, complaint: str) -> None:
        """Where the condition fails, the instruction traps or its behaviour is undefined."""
        if condition is not TRUE:
            self.requirements.append((condition, complaint))

    def branch(self, where: Where | Block, condition: Term = TRUE) -> None:
        """The first branch whose condition holds is taken. The threads must agree on it."""
        operand = BlockOperand(where) if isinstance(where, Block) else self.operand(where)
        if not isinstance(operand, BlockOperand):
            raise NoMeaning(f"its operand {where} is not a block")
        self.branches.append((self._agreed(condition), operand.block))

    def jump(self, address: Term) -> None:
        """To the successor that has this address."""
        tests = [(address.eq(block_address(each)), each) for each in self.instr.block.successors]
        self.require(any_of(test for test, _ in tests), "it jumps to no successor of its block")
        for test, block in tests:
            self.branch(block, test)

    def call(self, address: Term, *, is_tail: bool = False) -> None:
        """The convention passes the return address. A library's function is inlined."""
        self.clobbers = not is_tail
        if not self.lifter.call_library(self, address, is_tail):
            self.exit = Exit.TAIL_CALL if is_tail else Exit.CALL
            self.destination = self._agreed(address)

    def leave(self, address: Term | None = None) -> None:
        """Return: by default, to where the convention keeps the return address."""
        self.exit = Exit.RETURN
        self.destination = (
            self.lifter.convention.return_address(self) if address is None else address
        )

    def barrier(self) -> None:
        """Wait for the other waves."""
        self.exit = Exit.BARRIER

    def _agreed(self, value: Term) -> Term:
        return value if self.threads is None else threads.agreed(value, self.threads)
