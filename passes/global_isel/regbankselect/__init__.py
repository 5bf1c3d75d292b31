"""Gives each generic register a bank.

Blocks are taken in reverse post-order, so most inputs have their banks when an instruction's turn
comes. The target's `Banks` maps the instruction: it names a bank for each operand. A register with
no bank gets that one. One that is on another is repaired, by a copy or by a split into halves:

    %2:_(s32) = G_FADD %0:gpr, %1:fpr    =>    %3:fpr(s32) = COPY %0
                                               %2:fpr(s32) = G_FADD %3, %1

The target then has the last word, and may rewrite the instruction for the banks that it got. The
fast mode takes the target's mapping. The greedy mode takes the cheapest of that and its
alternatives, with the repairs counted in.
"""

from __future__ import annotations

from typing import ClassVar, Final

from mirkit.analysis.generic_values import HINTS
from mirkit.analysis.order import reverse_postorder
from mirkit.errors import Unsupported
from mirkit.hooks.banks import BankMapping, Banks, size_of
from mirkit.ir import Instruction, MachineFunction, Property, RegOperand
from mirkit.pipeline import Context, Pass

from ..failure import FAILURE_OPTIONS, FailurePolicy
from .repairs import Repair, repair

# The opcodes without a G_ that take generic registers. The others' registers have classes.
_MAPPED_NAMES: Final = """
    COPY PHI REG_SEQUENCE INSERT_SUBREG SUBREG_TO_REG DBG_VALUE DBG_VALUE_LIST FAKE_USE STACKMAP
    PATCHPOINT STATEPOINT
"""
_MAPPED: Final = frozenset(_MAPPED_NAMES.split())
_HALVING_COST: Final = 10


class RegBankSelect(Pass):
    """Give each generic register a bank."""

    name = "regbankselect"
    options: ClassVar = {
        **FAILURE_OPTIONS,
        "regbankselect-fast": "Take the target's first choice of banks: the default",
        "regbankselect-greedy": "Take the choice that costs least, with the copies that it needs",
    }
    requires = (Property.IS_SSA,)
    establishes = (Property.REG_BANK_SELECTED,)
    clears = (Property.NO_PHIS,)
    keeps_computations = False

    def __init__(self, context: Context | None = None, parameter: str = "") -> None:
        super().__init__(context, parameter)
        self._policy = FailurePolicy(self, "gisel-regbankselect")
        self._is_greedy = self.context.option("regbankselect-greedy", False)
        self._location = ""

    def run(self, function: MachineFunction) -> None:
        if Property.FAILED_ISEL in function.properties:
            return
        banks = function.target.hooks(Banks)
        if not banks.homes():
            name = function.target.name
            raise Unsupported(f"mirkit does not know the register banks of '{name}'")
        is_greedy = self._is_greedy and "optnone" not in function.ir.attributes
        self._location = ""
        for block in reverse_postorder(function):
            for instr in list(block):
                is_due = instr.opcode.is_generic or instr.opcode.name in _MAPPED
                if is_due and instr.reg_operands and not self._map(banks, instr, is_greedy):
                    self._policy.fail(instr, "unable to map instruction")
                    return

    def _map(self, banks: Banks, instr: Instruction, is_greedy: bool) -> bool:
        registers = instr.function.registers
        if instr.opcode.name in HINTS:
            bank = banks.bank(instr.reg_operand(1))
            if bank:
                _assign(instr.reg_operand(0), bank)
            return bool(bank)
        if not (instr.opcode.is_copy or any(registers[e.reg].type for e in instr.reg_operands)):
            return True
        mapping = _cheapest(banks, instr) if is_greedy else banks.mapping(instr)
        if mapping is None:
            return False
        before = str(instr) if self.is_traced else ""
        fresh, repairs = _needs(banks, instr, mapping)
        if any(each.operand.is_def and instr.opcode.is_terminator for each in repairs):
            return False
        for operand, bank in fresh:
            _assign(operand, bank)
        if instr.opcode.is_debug:
            return True
        if before and (repairs or not instr.opcode.is_copy):
            self._explain(banks, instr, before, mapping, repairs)
        results = [each.reg for each in instr.defs()] if before else []
        stand_ins = {each.operand: repair(each, self._location) for each in repairs}
        if banks.locates_repairs:
            self._location = instr.debug_location
        rewrite = banks.apply(instr, mapping, stand_ins)
        if rewrite and before:
            self.decide(instr.function, "rewrote", f"{before}: {rewrite}", *results, at=instr)
        return True

    def _explain(
        self,
        banks: Banks,
        instr: Instruction,
        text: str,
        mapping: BankMapping,
        repairs: list[Repair],
    ) -> None:
        function, chosen = instr.function, ", ".join(bank or "-" for bank in mapping.banks)
        results = [each.reg for each in instr.defs()]
        reason = f"{text}: to {chosen}, because {mapping.reason}"
        self.decide(function, "mapped", reason, *results, at=instr)
        for operand, bank, is_halved in repairs:
            name, role = (
                function.registers.name(operand.reg),
                "writes" if operand.is_def else "reads",
            )
            wish = f"{instr.opcode.name} {role} it {'in halves ' * is_halved}on {bank}"
            fact = f" is on {current}, but" if (current := banks.bank(operand)) else ":"
            self.decide(function, "repaired", f"{name}{fact} {wish}", operand.reg, at=instr)


def _assign(operand: RegOperand, bank: str) -> None:
    function = operand.instr.function
    entry = function.registers[operand.reg]
    entry.reg_class, entry.bank = None, function.target.register_bank(bank)


def _needs(
    banks: Banks, instr: Instruction, mapping: BankMapping
) -> tuple[list[tuple[RegOperand, str]], list[Repair]]:
    """The operands that only lack their bank, and those that must be repaired."""
    fresh, repairs, registers = [], [], instr.function.registers
    for place, (operand, bank) in enumerate(zip(instr.reg_operands, mapping.banks, strict=False)):
        if bank and registers[operand.reg].type is not None:
            current, is_halved = banks.bank(operand), place in mapping.halved
            if is_halved or (current and current != bank):
                repairs.append(Repair(operand, bank, is_halved))
            elif not current:
                fresh.append((operand, bank))
    return fresh, repairs


def _cheapest(banks: Banks, instr: Instruction) -> BankMapping | None:
    best, least = None, 0
    for mapping in filter(None, (banks.mapping(instr), *banks.alternatives(instr))):
        cost = _cost(banks, instr, mapping)
        if cost is not None and (best is None or cost < least):
            best, least = mapping, cost
    return best


def _cost(banks: Banks, instr: Instruction, mapping: BankMapping) -> int | None:
    """None if a repair is impossible."""
    total = mapping.cost
    for operand, bank, is_halved in _needs(banks, instr, mapping)[1]:
        current = banks.bank(operand)
        to, source = (current, bank) if operand.is_def else (bank, current)
        cost = _HALVING_COST if is_halved else banks.copy_cost(to, source, size_of(operand))
        if cost is None:
            return None
        total += cost
    return total
