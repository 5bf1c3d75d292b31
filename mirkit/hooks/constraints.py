"""The register classes that a register's operands allow it."""

from mirkit.description import RegisterClass
from mirkit.hooks.registers import RegisterHooks
from mirkit.ir import MachineFunction, RegOperand, inline_asm


def demanded_class(operand: RegOperand) -> RegisterClass | None:
    """The class that its instruction asks of it, if any."""
    instr = operand.instr
    target = instr.function.target
    if not instr.opcode.is_inline_asm:
        return target.hooks(RegisterHooks).operand_class(instr, operand.index)
    definition = operand if operand.is_def or operand.tied is None else operand.tied
    group = inline_asm.group_of(instr, definition.index)
    if group is not None and group.kind == inline_asm.MEMORY:
        # Whatever class an address needs, the present one satisfies it.
        return instr.function.registers[operand.reg].reg_class
    number = None if group is None else group.class_number
    return None if number is None else target.description.classes[number]


def narrowed_by(operand: RegOperand, rc: RegisterClass) -> RegisterClass | None:
    """The largest class within `rc` that the operand's register could have."""
    target, demanded = operand.instr.function.target, demanded_class(operand)
    if demanded is None:
        return target.subclass_with_subreg(rc, operand.subreg)
    if operand.subreg:
        return target.matching_superclass(rc, demanded, operand.subreg)
    return target.common_subclass(rc, demanded)


def widen_class(function: MachineFunction, reg: int) -> bool:
    """Give a virtual register the largest class that its operands allow. True if that is new."""
    old = function.registers.class_of(reg)
    new = function.target.hooks(RegisterHooks).largest_legal_superclass(function, old)
    for operand in function.registers.operands(reg):
        narrowed = None if new is old else narrowed_by(operand, new)
        if narrowed is None:
            return False
        new = narrowed
    function.registers.set_class(reg, new)
    return new is not old
