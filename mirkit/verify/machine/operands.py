"""Each operand must be what its opcode declares: of the right kind, tied as told, and in its class.

This runs on every operand of every file. A `Slot` says what the usual operand at a position looks
like, and only one that differs is put through the full rules.
"""

from __future__ import annotations

from collections.abc import Iterator

from mirkit.description import Opcode, RegisterClass
from mirkit.description.opcodes import IMMEDIATE_OPERAND, PC_RELATIVE_OPERAND, REGISTER_OPERAND
from mirkit.hooks.registers import RegisterHooks
from mirkit.hooks.verifier import InstructionChecks
from mirkit.ir import (
    FIRST_VIRTUAL,
    BlockOperand,
    FrameOperand,
    ImmOperand,
    Instruction,
    MaskOperand,
    MetadataOperand,
    Operand,
    Property,
    RegisterEntry,
    RegOperand,
    SymbolOperand,
    is_physical,
)
from mirkit.verify.machine.liveness import Liveness


class Slot:
    """A position among an opcode's operands, and the operands that are surely right there."""

    __slots__ = ("is_def", "reg_class", "takes_constant", "takes_register", "tied_to")

    def __init__(self, opcode: Opcode, index: int, reg_class: RegisterClass | None) -> None:
        info = opcode.operands[index]
        is_plain = not info.is_early_clobber
        tied_uses = (use for use, other in enumerate(opcode.operands) if other.tied_to == index)
        self.reg_class = reg_class
        self.is_def = index < opcode.num_defs
        self.tied_to = next(tied_uses, -1) if self.is_def else info.tied_to
        """The other end of a tie, for the definition too."""
        self.takes_register = is_plain and info.type not in (IMMEDIATE_OPERAND, PC_RELATIVE_OPERAND)
        is_free = is_plain and info.tied_to < 0 and not self.is_def
        self.takes_constant = is_free and info.type != REGISTER_OPERAND


def slots_of(instr: Instruction) -> list[Slot]:
    operand_class = instr.function.target.hooks(RegisterHooks).operand_class
    count = len(instr.opcode.operands)
    return [Slot(instr.opcode, index, operand_class(instr, index)) for index in range(count)]


class Operands:
    def __init__(self, liveness: Liveness) -> None:
        function = self.function = liveness.function
        self.liveness = liveness
        self.found = liveness.found
        self.entries = function.registers.entries
        self.target = function.target
        self.is_selected = Property.SELECTED in function.properties
        self.needs_banks = Property.REG_BANK_SELECTED in function.properties
        self.ties_may_differ = Property.TIED_OPS_REWRITTEN not in function.properties
        self._sound: set[tuple[RegisterClass, int, RegisterClass | None]] = set()

    def check(self, instr: Instruction, slots: list[Slot]) -> None:
        operands, declared = instr.operands, len(slots)
        is_debug = instr.opcode.is_debug
        liveness = self.liveness
        is_tracked = liveness.is_tracked and not is_debug
        live = liveness.facts.virtual
        index = -1
        for operand in operands:
            index += 1
            if not isinstance(operand, RegOperand):
                if index >= declared or not slots[index].takes_constant:
                    self._check_role(instr, index)
                if not isinstance(operand, ImmOperand):
                    self._check_reference(instr, index)
                continue
            reg, tied = operand.reg, operand.tied
            if index < declared:
                slot = slots[index]
                wanted = slot.reg_class
                if operand.is_implicit or slot.is_def != operand.is_def or not slot.takes_register:
                    is_usual = False
                elif tied is None:
                    is_usual = slot.tied_to < 0
                else:
                    is_usual = self._is_usual_tie(operand, tied, slot.tied_to)
            else:
                wanted, is_usual = None, operand.is_implicit and tied is None
            if not is_usual:
                self._check_role(instr, index)
            if operand.is_debug and (operand.is_def or not is_debug):
                self.found.at_operand("Register operand must not be marked debug", operand)
            if not reg:
                continue
            # To read a live register without killing it changes nothing.
            if is_tracked and (operand.is_def or operand.is_kill or reg not in live):
                liveness.visit(operand)
            if operand.is_undef and operand.is_def and not operand.subreg and reg >= FIRST_VIRTUAL:
                title = "Undef virtual register def operands require a subregister"
                self.found.at_operand(title, operand)
            if tied is not None and not is_usual:
                self._check_tie(operand, tied, index)
            if reg < FIRST_VIRTUAL:
                if operand.subreg or operand.is_renamable or wanted is not None:
                    self._check_physical(operand, wanted)
            elif (actual := self.entries[reg].reg_class) is None:
                self._check_generic(operand, self.entries[reg], wanted)
            elif not operand.subreg and (wanted is actual or wanted is None):
                continue
            elif (actual, operand.subreg, wanted) not in self._sound:
                self._check_class(operand, actual, wanted)

    def _is_usual_tie(self, operand: RegOperand, partner: RegOperand, declared: int) -> bool:
        operands = operand.instr.operands
        return (
            0 <= declared < len(operands)
            and operands[declared] is partner
            and partner.tied is operand
            and (
                operand.reg == partner.reg
                or (operand.reg >= FIRST_VIRTUAL and self.ties_may_differ)
            )
        )

    def _check_role(self, instr: Instruction, index: int) -> None:
        for title in _role_faults(instr, index):
            self.found.at_index(title, instr, index)
        if index < len(instr.opcode.operands):
            for title, blamed in _constraint_faults(instr, index):
                self.found.at_index(title, instr, blamed)

    def _check_reference(self, instr: Instruction, index: int) -> None:
        operand = instr.operands[index]
        if isinstance(operand, MaskOperand):
            self.liveness.clobber(operand)
        elif (
            isinstance(operand, BlockOperand)
            and instr.opcode.is_phi
            and instr.block not in operand.block.successors
        ):
            self.found.at_index("PHI operand is not in the CFG", instr, index)

    def _check_tie(self, operand: RegOperand, partner: RegOperand, index: int) -> None:
        opcode = operand.instr.opcode
        if partner.tied is not operand or partner not in operand.instr.reg_operands:
            self.found.at_operand("Inconsistent tie links", operand)
        elif index < opcode.num_defs:
            if partner.index < len(opcode.operands):
                if opcode.operands[partner.index].tied_to < 0:
                    title = "Explicit def tied to explicit use without tie constraint"
                    self.found.at_operand(title, operand)
            elif not partner.is_implicit:
                self.found.at_operand("Explicit def should be tied to implicit use", operand)
        if not (operand.is_def or self.ties_may_differ) and operand.reg != partner.reg:
            self.found.at_operand("Two-address instruction operands must be identical", operand)

    def _check_physical(self, operand: RegOperand, wanted: RegisterClass | None) -> None:
        if operand.subreg:
            self.found.at_operand("Illegal subregister index for physical register", operand)
            return
        if wanted is not None and operand.reg not in wanted:
            name = self.function.registers.name(operand.reg)
            detail = f"{name} is not a {wanted.llvm_name} register."
            self.found.at_operand("Illegal physical register for instruction", operand, detail)
        if (
            operand.is_renamable
            and operand.reg in self.liveness.reserved
            and not _pins_registers(operand)
        ):
            self.found.at_operand("isRenamable set on reserved register", operand)

    def _check_generic(
        self, operand: RegOperand, entry: RegisterEntry, wanted: RegisterClass | None
    ) -> None:
        """A virtual register without a class."""
        report = self.found.at_operand
        opcode = operand.instr.opcode
        if operand.is_undef and not operand.is_def:
            report("Generic virtual register use cannot be undef", operand)
        # Debug values may outlive the register's definition.
        is_leftover = not entry.defs and opcode.name.startswith("DBG_VALUE")
        is_leftover &= Property.TRACKS_DEBUG_USER_VALUES not in self.function.properties
        if not is_leftover and (fault := self._generic_fault(entry)):
            report(fault[0], operand, *fault[1:])
        elif operand.subreg:
            report("Generic virtual register does not allow subregister index", operand)
        elif wanted is not None and not opcode.is_generic:
            detail = f"Expect register class {wanted.llvm_name} but got nothing"
            report("Virtual register does not match instruction constraint", operand, detail)

    def _generic_fault(self, entry: RegisterEntry) -> tuple[str, ...]:
        bank, held = entry.bank, entry.type
        if self.is_selected:
            return ("Generic virtual register invalid in a Selected function",)
        if held is None:
            return ("Generic virtual register must have a valid type",)
        if bank is None and self.needs_banks:
            return ("Generic virtual register must have a bank in a RegBankSelected function",)
        if bank is not None and bank.maximum_size < held.size and not held.is_scalable:
            sizes = f"too small({bank.maximum_size}) to fit {held.size}-bits"
            title = "Register bank is too small for virtual register"
            return title, f"Register bank {bank.llvm_name} {sizes}"
        return ()

    def _check_class(
        self, operand: RegOperand, actual: RegisterClass, wanted: RegisterClass | None
    ) -> None:
        if fault := self._class_fault(actual, operand.subreg, wanted):
            self.found.at_operand(fault[0], operand, *fault[1:])
        else:
            self._sound.add((actual, operand.subreg, wanted))

    def _class_fault(
        self, actual: RegisterClass, subreg: int, wanted: RegisterClass | None
    ) -> tuple[str, ...]:
        target = self.target
        supporting = target.subclass_with_subreg(actual, subreg)
        if supporting is not actual:
            lacks = f"does not {'fully ' if supporting else ''}support subreg index"
            detail = f"Register class {actual.llvm_name} {lacks} {target.subreg_name(subreg)}"
            if supporting is None:
                return "Invalid subregister index for virtual register", detail
            return "Invalid register class for subregister index", detail
        if wanted is not None and subreg:
            widest = target.hooks(RegisterHooks).largest_legal_superclass(self.function, actual)
            wanted = target.matching_superclass(widest, wanted, subreg)
            if wanted is None:
                return ("No matching super-reg register class.",)
        if wanted is not None and not wanted.has_subclass(actual):
            got = f"but got a {actual.llvm_name} register"
            detail = f"Expected a {wanted.llvm_name} register, {got}"
            return "Illegal virtual register for instruction", detail
        return ()


def _pins_registers(operand: RegOperand) -> bool:
    """Whether the opcode has rules for its registers that make `renamable` void."""
    opcode = operand.instr.opcode
    return opcode.has_extra_def_alloc_req if operand.is_def else opcode.has_extra_src_alloc_req


def _role_faults(instr: Instruction, index: int) -> Iterator[str]:
    opcode, operand = instr.opcode, instr.operands[index]
    declared = len(opcode.operands)
    is_register = isinstance(operand, RegOperand)
    if index >= declared:
        if not (opcode.is_variadic or _may_be_extra(operand)):
            yield "Extra explicit operand on non-variadic instruction"
    elif index < opcode.num_defs and (is_register or opcode.name != "PATCHPOINT"):
        if not isinstance(operand, RegOperand):
            yield "Explicit definition must be a register"
        elif not (operand.is_def or opcode.operands[index].is_optional_def):
            yield "Explicit definition marked as use"
        elif operand.is_implicit:
            yield "Explicit definition marked as implicit"
    elif not (opcode.is_variadic and index == declared - 1):
        yield from _use_faults(instr, index)


def _use_faults(instr: Instruction, index: int) -> Iterator[str]:
    operand, info = instr.operands[index], instr.opcode.operands[index]
    if not isinstance(operand, RegOperand):
        if info.type == REGISTER_OPERAND and not isinstance(operand, FrameOperand):
            yield "Expected a register operand."
        return
    if operand.is_def and not (info.is_optional_def or instr.opcode.variadic_operands_are_defs):
        yield "Explicit operand marked as def"
    if operand.is_implicit:
        yield "Explicit operand marked as implicit"
    checks = instr.function.target.hooks(InstructionChecks)
    is_relative = info.type == PC_RELATIVE_OPERAND and not checks.allows_relative_registers
    if info.type == IMMEDIATE_OPERAND or is_relative:
        yield "Expected a non-register operand."


def _may_be_extra(operand: Operand) -> bool:
    if isinstance(operand, RegOperand):
        return operand.is_implicit
    is_label = isinstance(operand, SymbolOperand) and operand.kind == "mcsymbol"
    return is_label or isinstance(operand, (MaskOperand, MetadataOperand))


def _constraint_faults(instr: Instruction, index: int) -> Iterator[tuple[str, int]]:
    """Each with the index of the operand to blame."""
    operand, info = instr.operands[index], instr.opcode.operands[index]
    if not isinstance(operand, RegOperand):
        if info.tied_to >= 0:
            yield "Tied use must be a register", index
        if info.is_early_clobber:
            yield "Early clobber must be a register", index
        return
    if info.tied_to < 0:
        if operand.tied is not None and index >= instr.opcode.num_defs:
            yield "Explicit operand should not be tied", index
    elif operand.tied is None:
        yield "Operand should be tied", index
    elif operand.tied is not instr.operands[info.tied_to]:
        yield "Tied def doesn't match MCInstrDesc", index
    elif (
        operand.reg != operand.tied.reg
        and is_physical(operand.reg)
        and is_physical(operand.tied.reg)
    ):
        yield "Tied physical registers must match.", info.tied_to
    if info.is_early_clobber and not operand.is_early_clobber:
        yield "Missing earlyClobber flag", index
