"""Which register bank each operand of a generic instruction wants: LLVM's `RegisterBankInfo`.

The default suits a processor with one bank for integers and others for floats and vectors. A
generic type does not say whether a value is a float, so an instruction that only moves bits, such
as a load, goes by its neighbours.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, Final, NamedTuple, TypeAlias

from mirkit.hooks.selection import Selection
from mirkit.ir import Instruction, LowLevelType, RegOperand, is_virtual
from mirkit.target import Hooks

if TYPE_CHECKING:
    from mirkit.ir import Registers

StandIns: TypeAlias = Mapping[RegOperand, Sequence[int]]
"""For each operand that was on the wrong bank, the new register or the two halves to use."""


def opcodes(names: str) -> frozenset[str]:
    """`opcodes("ADD SUB")` has `G_ADD` and `G_SUB`."""
    return frozenset(f"G_{name}" for name in names.split())


FLOAT_OPERATIONS: Final = opcodes(
    """FABS FADD FCANONICALIZE FCEIL FCONSTANT FCOPYSIGN FCOS FDIV FEXP FEXP2 FFLOOR FLOG FLOG10
    FLOG2 FMA FMAD FMAXIMUM FMAXIMUMNUM FMAXNUM FMAXNUM_IEEE FMINIMUM FMINIMUMNUM FMINNUM
    FMINNUM_IEEE FMUL FNEARBYINT FNEG FPEXT FPOW FPTRUNC FREM FRINT FSIN FSQRT FSUB FTAN
    FSINH FCOSH FTANH FASIN FACOS FATAN FATAN2
    INTRINSIC_ROUND INTRINSIC_ROUNDEVEN INTRINSIC_TRUNC"""
)
_CARRIERS: Final = ("COPY", "PHI", "G_PHI", "REG_SEQUENCE")
_PHI_DEPTH: Final = 2


class BankMapping(NamedTuple):
    """A bank's name for each register operand, or nothing to leave it as it is.

    `reason` completes "because ...". An operand whose place is in `halved` is taken in two halves.
    """

    banks: Sequence[str]
    reason: str
    cost: int = 1
    halved: tuple[int, ...] = ()


def type_of(operand: RegOperand) -> LowLevelType | None:
    return operand.instr.function.registers[operand.reg].type


def size_of(operand: RegOperand) -> int:
    """In bits: of its type, or else of its class or physical register."""
    registers = operand.instr.function.registers
    entry = registers[operand.reg]
    if entry.type is not None:
        return entry.type.size
    if entry.reg_class is not None:
        return entry.reg_class.size
    is_physical = operand.reg and not is_virtual(operand.reg)
    return registers.target.register_size(operand.reg) if is_physical else 0


def users(operand: RegOperand) -> Iterable[Instruction]:
    return (use.instr for use in operand.instr.function.registers[operand.reg].uses)


def producer(operand: RegOperand) -> Instruction | None:
    return operand.instr.function.registers.definition(operand.reg)


class Banks(Hooks):
    module = "banks"
    float_readers: ClassVar = opcodes("FPTOSI FPTOUI FCMP")
    """Besides the floating-point operations, the opcodes whose inputs are floats."""
    float_makers: ClassVar = opcodes("SITOFP UITOFP")
    """The same, for results."""
    looks_through: ClassVar = frozenset({"COPY", "PHI", "G_PHI"})
    """The opcodes that count as floating-point operations when they carry a float."""
    locates_repairs: ClassVar = False
    """Whether a repair has the debug location of the instruction that was mapped before."""

    def homes(self) -> Mapping[str, str]:
        """The banks of `integers`, `floats` and `vectors`. With none, the pass refuses to run."""
        found: Mapping[str, str] = self.target.description.records("facts")["bank_homes"] or {}
        return found

    def home(self, value: LowLevelType, is_float: bool) -> str:
        return self.homes()["vectors" if value.is_vector else "floats" if is_float else "integers"]

    def bank_in(self, registers: Registers, reg: int) -> str:
        """The register's bank, which follows from its class if it has one; or nothing yet."""
        entry = registers[reg]
        rc = entry.reg_class if is_virtual(reg) or not reg else self.target.minimal_class(reg)
        bank = (
            entry.bank if rc is None else self.target.hooks(Selection).bank_of_class(rc, entry.type)
        )
        return "" if bank is None else bank.name

    def bank(self, operand: RegOperand) -> str:
        return self.bank_in(operand.instr.function.registers, operand.reg)

    # Choosing

    def mapping(self, instr: Instruction) -> BankMapping | None:
        """The only one that the fast mode tries. None if the instruction cannot be mapped."""
        name, operands = instr.opcode.name, instr.reg_operands
        if name in _CARRIERS and (bank := next(filter(None, map(self.bank, operands)), "")):
            return BankMapping([bank], "it passes a value on")
        if name == "G_LOAD" and self.is_read_as_float(operands[0]):
            return self.by_kinds(instr, [True, False], "a user reads it as a float")
        if name == "G_STORE" and self.is_made_as_float(operands[0]):
            return self.by_kinds(instr, [True, False], "it stores a float")
        if name == "G_SELECT" and self.is_float_choice(instr):
            return self.by_kinds(instr, [True, False, True], "most of its neighbours are floats")
        kinds = [self.is_float(each) for each in operands]
        return self.by_kinds(instr, kinds, "of its operation and types")

    def by_kinds(self, instr: Instruction, floats: Sequence[bool], reason: str) -> BankMapping:
        """`floats` says which operands are floats. Its last serves all further operands."""
        banks = []
        for place, operand in enumerate(instr.reg_operands):
            value, is_float = type_of(operand), floats[min(place, len(floats) - 1)]
            banks.append(self.home(value, is_float) if value else "")
        return BankMapping(banks, reason)

    def alternatives(self, instr: Instruction) -> Iterable[BankMapping]:
        """What the greedy mode tries too."""
        return ()

    def copy_cost(self, to: str, source: str, size: int) -> int | None:
        """None if no instruction can copy that way."""
        return int(to != source)

    def apply(self, instr: Instruction, mapping: BankMapping, stand_ins: StandIns) -> str:
        """Make the instruction use the stand-ins. The text says what else was done to it."""
        for operand, (reg,) in stand_ins.items():
            operand.set_reg(reg)
        return ""

    # Telling floats from integers

    def is_float(self, operand: RegOperand) -> bool:
        """Whether the instruction itself says so."""
        name = operand.instr.opcode.name
        known = self.float_makers if operand.is_def else self.float_readers
        return name in FLOAT_OPERATIONS or name in known

    def holds_floats(self, bank: str) -> bool | None:
        """Whether a value on this bank is taken for a float. None if that says nothing."""
        return bank == self.homes()["floats"] if bank else None

    def works_on_floats(self, instr: Instruction, depth: int = 0) -> bool:
        name = instr.opcode.name
        if name not in self.looks_through:
            return name in FLOAT_OPERATIONS
        if (known := self.holds_floats(self.bank(instr.reg_operand(0)))) is not None:
            return known
        if not instr.opcode.is_phi or depth > _PHI_DEPTH:
            return False
        return any(self.is_made_as_float(each, depth + 1) for each in instr.uses())

    def reads_floats(self, instr: Instruction, depth: int = 0) -> bool:
        return instr.opcode.name in self.float_readers or self.works_on_floats(instr, depth)

    def makes_floats(self, instr: Instruction, depth: int = 0) -> bool:
        return instr.opcode.name in self.float_makers or self.works_on_floats(instr, depth)

    def is_read_as_float(self, result: RegOperand) -> bool:
        return any(map(self.reads_floats, users(result)))

    def is_made_as_float(self, operand: RegOperand, depth: int = 0) -> bool:
        instr = producer(operand)
        return instr is not None and self.makes_floats(instr, depth)

    def is_float_choice(self, select: Instruction) -> bool:
        """Whether two of its result and its two values are floats, so that fewer need a copy."""
        result, _, *values = select.reg_operands
        floats = self.homes()["floats"]
        votes = sum(self.bank(each) == floats or self.is_made_as_float(each) for each in values)
        return votes + self.is_read_as_float(result) >= 2
