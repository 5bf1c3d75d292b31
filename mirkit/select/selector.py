"""What a target's selection code works with: questions about values, and ways to build."""

from __future__ import annotations

from collections.abc import Iterable

from mirkit.description import RegisterClass
from mirkit.errors import MirkitError, did_you_mean
from mirkit.hooks.selection import Dialect, Selection
from mirkit.ir import (
    NO_REGISTER,
    Instruction,
    LowLevelType,
    MachineFunction,
    Operand,
    RegOperand,
    Rewriter,
    define,
    flags,
    is_virtual,
)
from mirkit.pipeline import Context
from mirkit.select import values
from mirkit.select.known_bits import KnownBits, known_bits
from mirkit.select.sign_bits import sign_bits


class Selector:
    """One function under selection. `root` is the instruction whose turn it is.

    Selection goes from the last instruction to the first, so the root's users are selected
    already, and the definitions of its operands are still generic.
    """

    __slots__ = (
        "_aliases",
        "_conditions",
        "assumed",
        "context",
        "dialect",
        "function",
        "hooks",
        "registers",
        "rewriter",
        "root",
        "target",
    )
    root: Instruction

    def __init__(
        self,
        function: MachineFunction,
        dialect: Dialect | None = None,
        context: Context | None = None,
    ) -> None:
        self.assumed: list[str] = []
        self.context = context or Context()
        self.dialect = dialect or Dialect()
        self.function = function
        self.target = function.target
        self.registers = function.registers
        self.rewriter = Rewriter(function)
        self.hooks = self.target.hooks(Selection)
        self._conditions = self.hooks.conditions()
        self._aliases = dict(self.hooks.aliases())
        for name, meaning in self.dialect.aliases.items():
            self._aliases[name] = self._aliases.get(meaning, meaning)

    # Names

    def has(self, name: str) -> bool:
        """Whether the processor has this feature, or meets this condition of the target's hooks."""
        if name in self._conditions:
            return self._conditions[name]
        if name in self.target.features:
            return True
        known = self.target.architecture.features()
        if name not in known:
            hint = did_you_mean(name, [*known, *self._conditions])
            raise MirkitError(f"unknown feature '{name}'{hint}")
        return False

    def class_named(self, name: str | RegisterClass) -> RegisterClass:
        if isinstance(name, RegisterClass):
            return name
        return self.target.register_class(self._aliases.get(name, name))

    def physical(self, name: str) -> int:
        if name == "noreg":
            return NO_REGISTER
        return self.target.register(self._aliases.get(name, name))

    # Values

    def type(self, reg: int) -> LowLevelType | None:
        return self.registers[reg].type

    def size(self, reg: int) -> int:
        """In bits: of its type, or else of its class."""
        entry = self.registers[reg]
        if entry.type is not None:
            return entry.type.size
        if entry.reg_class is not None:
            return entry.reg_class.size
        return 0 if is_virtual(reg) or not reg else self.target.register_size(reg)

    def bank(self, reg: int) -> str:
        """The name of its bank, which follows from its class once it has one; or nothing."""
        entry = self.registers[reg]
        rc = entry.reg_class if is_virtual(reg) or not reg else self.target.minimal_class(reg)
        bank = entry.bank if rc is None else self.hooks.bank_of_class(rc, entry.type)
        return "" if bank is None else bank.name

    def definition(self, reg: int, *opcodes: str) -> Instruction | None:
        """The instruction that defines `reg`, provided it has one of `opcodes` if any are given."""
        instr = values.definition(self.registers, reg)
        return instr if instr is None or not opcodes or instr.opcode.name in opcodes else None

    def source(self, reg: int) -> int:
        """The register that `reg` is a copy of, however many copies away; or else `reg`."""
        return values.source(self.registers, reg)

    def source_definition(self, reg: int, *opcodes: str) -> Instruction | None:
        """`definition`, through copies."""
        return self.definition(self.source(reg), *opcodes)

    def constant(self, reg: int, floats: bool = False, any_extend: bool = False) -> int | None:
        """The signed value, through copies and casts; see `values.constant`."""
        return values.constant(self.registers, reg, floats, any_extend)

    def known_bits(self, reg: int) -> KnownBits:
        return known_bits(self.function, reg)

    def sign_bits(self, reg: int) -> int:
        return sign_bits(self.function, reg)

    # Classes

    def class_for(self, reg: int) -> RegisterClass | None:
        """The class that suits the register's bank and type, or the class that it has."""
        return self.hooks.class_for(self.registers[reg])

    def constrain(self, reg: int, to: str | RegisterClass | None = None) -> bool:
        """Put `reg` in the class `to`, by default `class_for(reg)`. False if it cannot be there."""
        if not is_virtual(reg):
            return True
        rc = self.class_for(reg) if to is None else self.class_named(to)
        entry = self.registers[reg]
        if rc is None or (entry.bank is not None and not entry.bank.covers(rc)):
            return False
        if entry.reg_class is not None:
            return self.registers.constrain(reg, rc) is not None
        self.registers.set_class(reg, rc)
        return True

    def constrain_operand(self, operand: RegOperand, to: str | RegisterClass) -> int:
        """Like `constrain`, but goes through a copy if it must. The operand's register after it."""
        reg = operand.reg
        if not self.constrain(reg, to):
            operand.set_reg(self.new(to))
            if operand.is_def:
                self.rewriter.after(operand.instr).copy(reg, operand.reg)
            else:
                self.rewriter.before(operand.instr).copy(operand.reg, reg)
        return operand.reg

    def constrain_operands(self, instr: Instruction) -> bool:
        """Give each explicit register the class that the opcode asks for. Always true."""
        target = self.target
        for index, operand in enumerate(instr.operands):
            if not isinstance(operand, RegOperand) or operand.is_implicit or operand.subreg:
                continue
            rc = target.operand_class(instr.opcode, index) if is_virtual(operand.reg) else None
            if rc is not None:
                rc = self.hooks.class_in_operand(rc, self.registers[operand.reg])
                rc = target.allocatable_class(rc)
            if rc is not None:
                self.constrain_operand(operand, rc)
        return True

    # Building

    def new(self, rc: str | RegisterClass) -> int:
        return self.registers.create(self.class_named(rc))

    def emit(self, opcode: str, *operands: Operand | int, dead: bool = False) -> Instruction:
        """Insert an instruction before the root, with nothing constrained.

        An integer is an immediate. `dead` marks the opcode's implicit definitions as dead.
        """
        instr = self.rewriter.before(self.root).build(opcode, *operands)
        if dead:
            for operand in instr.reg_operands:
                operand.is_dead |= operand.is_implicit and operand.is_def
        return instr

    def compute(
        self, rc: str | RegisterClass, opcode: str, *operands: Operand | int, dead: bool = False
    ) -> int:
        """`emit` an instruction whose result is a new register of the class, and return that."""
        reg = self.new(rc)
        self.emit(opcode, define(reg), *operands, dead=dead)
        return reg

    def replace(self, opcode: str, *operands: Operand | int, dead: bool = False) -> bool:
        """`emit` what does the root's work, with the root's memory operands, and constrain it."""
        instr = self.emit(opcode, *operands, dead=dead)
        if instr.opcode.may_load or instr.opcode.may_store:
            instr.memory_operands = self.root.memory_operands
        return self.constrain_operands(instr)

    def mutate(self, opcode: str, dead: bool = False) -> Instruction:
        """Give the root another opcode, and that opcode's implicit operands and ties."""
        old = self.root
        operands = [operand.copy() for operand in old.operands]
        self.root = self.emit(opcode, *operands, dead=dead)
        self.root.flags, self.root.memory_operands = old.flags, old.memory_operands
        self.root.attachments, self.root.debug_number = old.attachments, old.debug_number
        old.erase()
        return self.root

    def inherit(self, instr: Instruction, folded: Iterable[Instruction] = ()) -> None:
        """Give `instr` the root's flags, and the memory operands of the `folded` instructions."""
        instr.flags |= self.root.flags
        opcode = instr.opcode
        if opcode.may_raise_fp_exception and not self.root.opcode.may_raise_fp_exception:
            instr.flags |= flags.NO_FP_EXCEPTION
        if opcode.may_load or opcode.may_store:
            instr.memory_operands = tuple(m for each in folded for m in each.memory_operands)
