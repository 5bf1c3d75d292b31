"""What a rule's functions work with: the root, questions about values, and ways to build."""

from __future__ import annotations

from mirkit.analysis import generic_values as values
from mirkit.analysis.known_bits import KnownBits, known_bits
from mirkit.analysis.sign_bits import sign_bits
from mirkit.errors import MirkitError, did_you_mean
from mirkit.hooks.selection import Selection
from mirkit.ir import (
    Instruction,
    IntOperand,
    LowLevelType,
    MachineFunction,
    Operand,
    Property,
    Rewriter,
    define,
    effects,
    is_virtual,
    use,
)
from mirkit.pipeline import Context
from mirkit.rewrite.lines import Line
from mirkit.rewrite.output import Output, Scope
from mirkit.rewrite.pattern import is_safe_to_fold


def is_generic(instr: Instruction) -> bool:
    """Whether it is a generic instruction, or a copy between whole virtual registers with types."""
    if not instr.opcode.is_copy:
        return instr.opcode.is_generic
    registers = instr.function.registers
    return all(registers[each.reg].type and not each.subreg for each in instr.reg_operands)


class RuleContext:
    """One function whose generic instructions are rewritten. `root` is the one whose turn it is.

    Instruction selection has a subclass, whose rules make the target's instructions.
    """

    __slots__ = (
        "_conditions",
        "assumed",
        "context",
        "function",
        "hooks",
        "missing_patterns",
        "registers",
        "rewriter",
        "root",
        "target",
    )
    root: Instruction

    def __init__(self, function: MachineFunction, context: Context | None = None) -> None:
        self.assumed: list[str] = []
        self.context = context or Context()
        self.function = function
        self.target = function.target
        self.registers = function.registers
        self.rewriter = Rewriter(function)
        self.hooks = self.target.hooks(Selection)
        self.missing_patterns: tuple[tuple[str, ...], ...] = ()
        self._conditions = self.hooks.conditions()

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

    # Building

    def new_value(self, value_type: LowLevelType, bank: str = "", like: int = 0) -> int:
        """A generic register. If there are banks, the default is `like`'s, or the root's."""
        if not bank and Property.REG_BANK_SELECTED in self.function.properties:
            bank = self.bank(like or next((each.reg for each in self.root.reg_operands), 0))
        found = self.target.register_bank(bank) if bank else None
        return self.registers.create(type=value_type, bank=found)

    def build_constant(self, value_type: LowLevelType, value: int, like: int = 0) -> int:
        """A new register with this value, in each element if it is a vector."""
        part = self.new_value(value_type.element, like=like)
        self.emit("G_CONSTANT", define(part), IntOperand(value_type.element.size, value))
        if not value_type.is_vector:
            return part
        whole = self.new_value(value_type, like=like)
        if value_type.is_scalable:
            self.emit("G_SPLAT_VECTOR", define(whole), use(part))
        else:
            self.emit(
                "G_BUILD_VECTOR", define(whole), *[use(part) for _ in range(value_type.count)]
            )
        return whole

    def emit(self, opcode: str, *operands: Operand | int, dead: bool = False) -> Instruction:
        """Insert an instruction before the root, with nothing constrained.

        An integer is an immediate. `dead` marks the opcode's implicit definitions as dead.
        """
        instr = self.rewriter.before(self.root).build(opcode, *operands)
        if dead:
            for operand in instr.reg_operands:
                operand.is_dead |= operand.is_implicit and operand.is_def
        return instr

    def mutate(self, opcode: str, dead: bool = False) -> Instruction:
        """Give the root another opcode, and that opcode's implicit operands and ties."""
        old = self.root
        operands = [operand.copy() for operand in old.operands]
        self.root = self.emit(opcode, *operands, dead=dead)
        self.root.flags, self.root.memory_operands = old.flags, old.memory_operands
        self.root.attachments, self.root.debug_number = old.attachments, old.debug_number
        old.erase()
        return self.root

    # What the engine asks, and selection answers differently

    def check_opcode(self, line: Line, name: str) -> None:
        """Raise unless a rule may name this opcode or `@intrinsic`."""
        if not (name[0] == "@" or name == "COPY" or self.target.opcode(name).is_generic):
            raise line.error(f"{name} is not generic: only selection rules may name it", name)
        if name == "G_PHI":
            raise line.error("only selection rules may match or make a PHI", name)

    def may_fold(self, instr: Instruction) -> bool:
        """Whether a pattern may cover it, and so read its inputs at the root's place."""
        if not is_generic(instr) or effects.has_ordered_access(instr):
            return False
        return is_safe_to_fold(instr, self.root)

    def output(self, line: Line, scope: Scope) -> Output:
        from mirkit.rewrite.generic_output import GenericOutput  # Selection never needs it.

        return GenericOutput(line, scope, self)

    def erase_root(self) -> None:
        self.rewriter.erase(self.root)
