"""What a target's selection code works with: a rule's context, and register classes."""

from __future__ import annotations

from collections.abc import Iterable

from mirkit.description import RegisterClass
from mirkit.hooks.selection import Dialect
from mirkit.ir import (
    NO_REGISTER,
    Instruction,
    MachineFunction,
    Operand,
    RegOperand,
    define,
    flags,
    is_virtual,
)
from mirkit.pipeline import Context
from mirkit.rewrite.context import RuleContext
from mirkit.rewrite.lines import Line
from mirkit.rewrite.output import Output, Scope
from mirkit.rewrite.pattern import is_safe_to_fold
from mirkit.select.output import SelectedOutput


class Selector(RuleContext):
    """One function under selection. `root` is the instruction whose turn it is.

    Selection goes from the last instruction to the first, so the root's users are selected
    already, and the definitions of its operands are still generic.
    """

    __slots__ = ("_aliases", "dialect")

    def __init__(
        self,
        function: MachineFunction,
        dialect: Dialect | None = None,
        context: Context | None = None,
    ) -> None:
        super().__init__(function, context)
        self.dialect = dialect or Dialect()
        self.missing_patterns = self.dialect.missing_patterns
        self._aliases = dict(self.hooks.aliases())
        for name, meaning in self.dialect.aliases.items():
            self._aliases[name] = self._aliases.get(meaning, meaning)

    # Names

    def class_named(self, name: str | RegisterClass) -> RegisterClass:
        if isinstance(name, RegisterClass):
            return name
        return self.target.register_class(self._aliases.get(name, name))

    def physical(self, name: str) -> int:
        if name == "noreg":
            return NO_REGISTER
        return self.target.register(self._aliases.get(name, name))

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

    def inherit(self, instr: Instruction, folded: Iterable[Instruction] = ()) -> None:
        """Give `instr` the root's flags, and the memory operands of the `folded` instructions."""
        instr.flags |= self.root.flags
        opcode = instr.opcode
        if opcode.may_raise_fp_exception and not self.root.opcode.may_raise_fp_exception:
            instr.flags |= flags.NO_FP_EXCEPTION
        if opcode.may_load or opcode.may_store:
            instr.memory_operands = tuple(m for each in folded for m in each.memory_operands)

    # What the engine asks

    def check_opcode(self, line: Line, name: str) -> None:
        """A pattern may have any opcode."""

    def may_fold(self, instr: Instruction) -> bool:
        return is_safe_to_fold(instr, self.root)

    def output(self, line: Line, scope: Scope) -> Output:
        return SelectedOutput(line, scope, self)

    def erase_root(self) -> None:
        self.root.erase()
